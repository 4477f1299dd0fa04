-- Runs the tests of one file, or those whose names contain the second argument, and prints a line
-- for each that starts with "ok", "FAIL" or "skip".
local t = require("harness")

local file, wanted = arg[1], arg[2] or ""

local function with_traceback(problem)
  return type(problem) == "table" and problem or debug.traceback(tostring(problem), 2)
end

-- A guest's own clock counts instructions. Its real-time clock is the host's.
local function is_past_deadline()
  local deadline = tonumber(os.getenv("LUACPI_GUEST_DEADLINE") or "")
  local clock <close> = deadline and assert(io.open("/sys/class/rtc/rtc0/since_epoch"))
  return deadline and clock:read("n") > deadline
end

local function run(test, label)
  if is_past_deadline() then
    return ("skip  %s (the guests' time is spent: see tests/arm64-plan)"):format(label)
  end
  t.scratch = os.tmpname()
  assert(os.remove(t.scratch) and os.execute("mkdir " .. t.scratch))
  local passed, problem = xpcall(test.body, with_traceback)
  os.execute((("chmod -R u+rwx @; rm -rf @ @.out @.err"):gsub("@", t.scratch)))

  if passed then
    return "ok    " .. label
  elseif problem.skipped then
    return ("skip  %s (%s)"):format(label, problem.skipped)
  end
  return ("FAIL  %s\n      %s"):format(label, (problem:gsub("\n", "\n      ")))
end

dofile(file)
for _, test in ipairs(t.tests) do
  local label = file:match("([^/]+)_test%.lua$") .. ": " .. test.name
  if file:find(wanted, 1, true) or label:find(wanted, 1, true) then
    io.write(run(test, label), "\n"):flush()
  end
end
