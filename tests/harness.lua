-- What an end-to-end test uses: `local t = require("harness")`, then `t.test(name, function)`.
-- Each test runs in an empty scratch folder of its own.
local t = { tests = {} }

t.root = assert(os.getenv("LUACPI_ROOT"), "run the tests through ./dev test")
t.build = assert(os.getenv("LUACPI_BUILD"), "run the tests through ./dev test")
t.binary = t.build .. "/luacpi"

local uname <close> = assert(io.popen("uname -m"))
t.arch = uname:read("l")

function t.test(name, body)
  table.insert(t.tests, { name = name, body = body })
end

function t.skip(reason)
  error({ skipped = reason }, 0)
end

-- An AArch64 guest is some fifty times slower than its host, and has no caches or pipeline.
t.in_guest = os.getenv("LUACPI_GUEST_DEADLINE") ~= nil

function t.not_in_guest(reason)
  if t.in_guest then
    t.skip("not in a guest: " .. reason)
  end
end

-- Chooses how much work a test does.
function t.size(usual, in_guest)
  return t.in_guest and in_guest or usual
end

function t.quote(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

-- The absolute path of a name in the scratch folder.
function t.path(name)
  return name:sub(1, 1) == "/" and name or t.scratch .. "/" .. name
end

-- The contents of a file, or nil if there is none.
function t.read(name)
  local file <close> = io.open(t.path(name), "rb")
  return file and file:read("a")
end

function t.write(name, text)
  local file <close> = assert(io.open(t.path(name), "wb"))
  assert(file:write(text))
  return t.path(name)
end

-- Runs a shell command in the scratch folder, with `luacpi` on the PATH and no standard input.
-- Returns { status, out, err }.
function t.shell(command, seconds)
  local out, err = t.scratch .. ".out", t.scratch .. ".err"
  local line = "cd %s && PATH=%s:$PATH timeout -k 2 %d bash -c %s </dev/null >%s 2>%s"
  local _, _, status = os.execute(
    line:format(t.quote(t.scratch), t.quote(t.build), seconds or 120, t.quote(command), out, err)
  )
  return { status = status, out = t.read(out), err = t.read(err), command = command }
end

-- Like t.shell, for a command that must succeed. Returns its output and its error output.
function t.ok(command, seconds)
  local result = t.shell(command, seconds)
  if result.status == 127 and not result.err:find(t.build, 1, true) then
    t.not_in_guest(result.err:match("[^\n]*")) -- it has few commands
  end
  if result.status ~= 0 then
    error(("`%s` exited %d\n%s%s"):format(command, result.status, result.out, result.err), 2)
  end
  return result.out, result.err
end

-- Skips the test unless these commands are installed.
function t.needs(...)
  for _, command in ipairs({ ... }) do
    if t.shell("command -v " .. command).status ~= 0 then
      t.skip(command .. " is not installed")
    end
  end
end

function t.needs_arch(arch)
  if t.arch ~= arch then
    t.skip("only for " .. arch)
  end
end

-- A program of tests/programs, quoted for the shell.
function t.program(name)
  return t.quote(t.build .. "/tests/programs/" .. name)
end

-- Runs `body` as a script on the `profile` in the scratch folder. Returns the lines it printed.
function t.query(body, options)
  t.write("query.lua", "return { needs = {}, report = function(profile)\n" .. body .. "\nend }")
  local lines = {}
  for line in t.ok("luacpi report " .. (options or "") .. " ./query.lua"):gmatch("[^\n]+") do
    lines[#lines + 1] = line
  end
  return lines
end

local function show(value)
  if type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = ("%s = %s"):format(key, show(item))
  end
  table.sort(parts)
  return "{ " .. table.concat(parts, ", ") .. " }"
end

local function complain(label, format, ...)
  error((label and label .. ": " or "") .. format:format(...), 3)
end

-- Tables are compared by their contents.
function t.equal(actual, expected, label)
  if actual ~= expected and show(actual) ~= show(expected) then
    complain(label, "expected %s, got %s", show(expected), show(actual))
  end
end

function t.between(actual, low, high, label)
  if not (actual and actual >= low and actual <= high) then
    complain(label, "expected %s to %s, got %s", low, high, actual)
  end
end

function t.contains(text, part, label)
  if not text:find(part, 1, true) then
    complain(label, "expected %s in:\n%s", show(part), text)
  end
end

function t.lacks(text, part, label)
  if text:find(part, 1, true) then
    complain(label, "did not expect %s in:\n%s", show(part), text)
  end
end

-- Returns a command that runs another without address randomisation, or else skips.
function t.fixed_addresses()
  if t.shell("setarch -R true").status ~= 0 then
    t.skip("address randomisation cannot be turned off here")
  end
  return "setarch -R"
end

return t
