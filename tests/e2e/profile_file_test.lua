-- Profiles of other versions, damaged ones, and a full disk.
local analysis = require("analysis")
local codec = require("profile_codec")
local recordings = require("recordings")
local t = require("harness")

local FIXTURE = t.root .. "/tests/fixtures/0.1.0.luacpi"
local NIL, INTEGER, FLAG, TEXT = math.mininteger, 0, 1, 2

local function built_in_scripts(baseline)
  local scripts = {}
  for name in t.ok("luacpi list scripts"):gmatch("(%S+)[^\n]*") do
    local options = { ["diff.lua"] = " --baseline " .. baseline, ["html.lua"] = " --graphs 0" }
    scripts[#scripts + 1] = name .. (options[name] or "")
  end
  return table.concat(scripts, " ")
end

local function check_figures(path)
  local found = analysis.ask([[local work = named("work")
    return {
      work.calls, work:loops()[1].iterations, work:lines()[1].file, work.cpi > 0, work.reads,
      named("descend").calls > 0, #profile:processes(), #profile:regions()[1].captures,
      profile.heap.allocated_bytes, profile.heap.leaked_bytes,
      profile:ranks()[1].cycles - profile.cycles,
    }]], "-o . -i " .. t.quote(path))
  t.equal(found, { 5, 60000000, "tiny.c", true, 10, true, 2, 5, 960, 64, 0 })
end

t.test("the profile of the first release opens, with every built-in script", function()
  check_figures(FIXTURE)
  t.write("old", t.read(FIXTURE))
  t.contains(t.ok("luacpi report -q -i old " .. built_in_scripts("old")), "imulq")
  t.contains(t.read("function.csv"), "descend")
end)

t.test("tables and columns that a later version adds are skipped", function()
  local file = codec.decode(t.read(FIXTURE))
  t.equal(codec.encode(file), t.read(FIXTURE), "the format as documented")
  local column = { name = "later", type = 9, target = "newer", cells = { -5 } }
  table.insert(file.tables, 1, { name = "newer", rows = 1, columns = { column } })
  table.insert(codec.named(file.tables, "modules").columns, 1, column)
  check_figures(t.write("later", codec.encode(file)))
end)

t.test("a profile past the size limit is refused", function()
  t.write("huge", t.read(FIXTURE))
  recordings.refused("truncate -s 1025M huge; luacpi report -i huge", 125, "1024 MiB")
end)

t.test("a profile that was copied as text says so", function()
  t.write("converted", (t.read(FIXTURE):gsub("\n", "\r\n")))
  recordings.refused("luacpi report -i converted", 125, "line ends")
end)

t.test("a full disk loses no earlier profile", function()
  if t.shell("mkdir disk && unshare -rm mount -t tmpfs none disk").status ~= 0 then
    t.skip("cannot mount a small file system")
  end
  t.write("fill", ([[mount -t tmpfs -o size=256k none disk
    record() { luacpi record --collect counts -o disk -- %s; }
    record; record; before=$(cksum disk/*)
    cat /dev/zero >disk/.filler 2>/dev/null
    record; echo $?
    [ "$before" = "$(cksum disk/*)" ] && ls -A disk]]):format(t.program("paper")))
  local out, err = t.ok("LC_ALL=C unshare -rm sh fill")
  t.equal(out, "125\n.filler\nprofile.luacpi\nprofile.luacpi.old\n")
  t.contains(err, "No space left on device. Any earlier profile is still there")
end)

local function pick(list)
  return list[math.random(#list)]
end

local function odd_cell(file, column, row)
  local value = column.cells[row]
  if column.type == FLAG then
    return 1 - value
  elseif column.type == INTEGER then
    local near = { value + 1, value - 1, -value, pick(column.cells), math.random(1000) }
    return pick(pick({ near, { 0, 1, -1, NIL, NIL + 1, math.maxinteger, 1 << 32, 1 << 62 } }))
  end
  local count = column.type == TEXT and #file.texts or codec.named(file.tables, column.target).rows
  return math.random(0, count)
end

local function pick_cell(file)
  local each
  repeat
    each = pick(file.tables)
  until each.rows > 0
  return each, pick(each.columns), math.random(each.rows)
end

local function describe_cell(each, column, row)
  return ("%s[%d].%s = %d"):format(each.name, row, column.name, column.cells[row])
end

-- Each changes the tables, and says what it did. The checksum is then made right.
local MUTATIONS = {}

function MUTATIONS.cell(file)
  local each, column, row = pick_cell(file)
  column.cells[row] = odd_cell(file, column, row)
  return describe_cell(each, column, row)
end

function MUTATIONS.column(file)
  local each, column, row = pick_cell(file)
  local value = odd_cell(file, column, row)
  for index = 1, each.rows do
    column.cells[index] = value
  end
  return ("every %s.%s = %d"):format(each.name, column.name, value)
end

function MUTATIONS.rows(file)
  local each, _, row = pick_cell(file)
  each.rows = pick({ 0, row - 1 })
  return ("%s has %d rows"):format(each.name, each.rows)
end

function MUTATIONS.text(file)
  local id = math.random(#file.texts)
  local old = file.texts[id]
  local texts = { "", '%s\0\n\xff<"', ("\xe2"):rep(#old), ("long "):rep(2000), old:reverse() }
  file.texts[id] = pick(texts)
  return ("text %q is %q"):format(old, file.texts[id]:sub(1, 20))
end

local function damaged(seed, bytes)
  math.randomseed(seed)
  if seed % 10 == 0 then
    local body = codec.body(bytes)
    local at = math.random(#body)
    body = body:sub(1, at - 1) .. string.char(math.random(0, 255)) .. body:sub(at + 1)
    return codec.seal(body), "byte " .. at
  end
  local file = codec.decode(bytes)
  local changes = { MUTATIONS[pick({ "cell", "column", "rows", "text" })](file) }
  for _ = 1, math.random(0, 12) do -- these pass the reader, so many can be tried at once
    local each, column, row = pick_cell(file)
    local value = column.type <= FLAG and odd_cell(file, column, row) or NIL
    if value ~= NIL then
      column.cells[row] = value
      changes[#changes + 1] = describe_cell(each, column, row)
    end
  end
  return codec.encode(file), table.concat(changes, ", ")
end

-- LUACPI_FUZZ=FIRST-LAST tries other seeds.
t.test("a damaged profile gives reports or a plain message", function()
  local first, last = (os.getenv("LUACPI_FUZZ") or "1-120"):match("(%d+)-(%d+)")
  local bytes, faults, reported = t.read(FIXTURE), {}, 0
  t.write("sound", bytes)
  local scripts = built_in_scripts("sound")
  for seed = tonumber(first), tonumber(last) do
    local content, change = damaged(seed, bytes)
    t.write("damaged", content)
    local inputs = seed % 4 == 0 and "-i sound -i damaged" or "-i damaged"
    local line = "ulimit -t 3 -f 100000; luacpi report -q %s %s"
    local result = t.shell(line:format(inputs, scripts))
    local lua_error = result.err:match("[^\n]*%.lua:%d+: [^\n]*") or result.err:match(".*memory.*")
    reported = reported + (result.status == 0 and 1 or 0)
    if lua_error or result.status ~= 0 and result.status ~= 125 then
      local fault = "seed %d: status %d, %s\n  after %s"
      faults[#faults + 1] = fault:format(seed, result.status, lua_error or result.err, change)
    end
  end
  assert(#faults == 0, "\n" .. table.concat(faults, "\n"))
  assert(reported > (last - first) // 3, "too few got past the reader to test the scripts")
end)
