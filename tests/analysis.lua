-- What the tests of the Lua library share.
local t = require("harness")

local analysis = {}

-- Records a program of tests/programs/analysis.
function analysis.record(name, arguments, options)
  local program = t.program("analysis_" .. name)
  local command = ("luacpi record %s -- %s %s"):format(options or "", program, arguments or "")
  local result = t.shell(command)
  assert(result.status ~= 125, result.err)
  return result
end

local PRELUDE = [[
local function named(name, within)
  for _, func in ipairs((within or profile):functions({ all = true })) do
    if func.name == name then return func end
  end
  error("no function " .. name)
end
local function each(rows, describe)
  local list = {}
  for index, row in ipairs(rows) do list[index] = describe(row) end
  return list
end
local function literal(value)
  if type(value) ~= "table" then return ("%q"):format(value) end
  local parts = {}
  for key, item in pairs(value) do parts[#parts + 1] = ("[%q]=%s"):format(key, literal(item)) end
  return "{" .. table.concat(parts, ",") .. "}"
end
]]

-- The value that `body` returns in a script, where it has `profile`, `named(NAME)` for a function,
-- and `each(ROWS, FUNCTION)` to map an array.
function analysis.ask(body, options)
  local lines = t.query(PRELUDE .. "print(literal((function()\n" .. body .. "\nend)()))", options)
  return assert(load("return " .. table.concat(lines, "\n")))()
end

-- Fails unless every level of the profile adds up to its totals.
function analysis.check_sums(options)
  local differences = analysis.ask([[
    local differences = {}
    local levels = "modules functions blocks instructions lines threads processes stacks"
    for level in levels:gmatch("%a+") do
      local rows = profile[level](profile)
      for field in ("executed samples cycles raw_samples"):gmatch("%S+") do
        local sum = 0
        for _, row in ipairs(rows) do sum = sum + (row[field] or 0) end
        local applies = level ~= "stacks" or field == "samples" or field == "cycles"
        differences[level .. " " .. field] = applies and sum ~= (profile[field] or 0) and sum or nil
      end
    end
    return differences]], options)
  t.equal(differences, {}, "levels that differ from the total")
end

return analysis
