-- Runs the tests of one file, or those whose names contain the second argument, and prints a line
-- for each that starts with "ok", "FAIL" or "skip".
local t = require("harness")

local file, wanted = arg[1], arg[2] or ""

local function with_traceback(problem)
  return type(problem) == "table" and problem or debug.traceback(tostring(problem), 2)
end

local function run(test)
  t.scratch = os.tmpname()
  assert(os.remove(t.scratch) and os.execute("mkdir " .. t.scratch))
  local passed, problem = xpcall(test.body, with_traceback)
  os.execute((("chmod -R u+rwx @; rm -rf @ @.out @.err"):gsub("@", t.scratch)))

  local label = file:match("([^/]+)_test%.lua$") .. ": " .. test.name
  if passed then
    return "ok    " .. label
  elseif problem.skipped then
    return ("skip  %s (%s)"):format(label, problem.skipped)
  end
  return ("FAIL  %s\n      %s"):format(label, (problem:gsub("\n", "\n      ")))
end

dofile(file)
for _, test in ipairs(t.tests) do
  if file:find(wanted, 1, true) or test.name:find(wanted, 1, true) then
    io.write(run(test), "\n"):flush()
  end
end
