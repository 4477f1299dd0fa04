-- Real programs, against the hardware's counters. A guest that counts instructions has exact ones,
-- and takes one cycle for each instruction.
local t = require("harness")

-- Lua seeds its hashes and large sorts with the time, so this looks up no string and sorts little.
local MIXED = [[
local sort, char, byte, sum = table.sort, string.char, string.byte, 0
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
for round = 1, 400 do
  local numbers = {}
  for index = 1, 90 do numbers[index] = (index + round) * 7919 % 10007 / 3 end
  sort(numbers, function(one, other) return one > other end)
  sum = sum + numbers[45] + fibonacci(12) + byte(char(round % 100))
end
print(sum)
]]
local COMMANDS = { gzip = "gzip -c /usr/bin/bash", lua = "lua5.4 mixed.lua" }

local function prepare()
  if not t.in_guest then
    t.skip("only a guest's counters are exact")
  end
  t.write("mixed.lua", MIXED)
end

-- What the hardware counted in the one sampled run of the profile.
local function hardware_instructions()
  return tonumber(t.query([[
    for _, count in profile.tables.runs:rows("hardware_instructions") do
      if count then print(count) end
    end]])[1])
end

for _, name in ipairs({ "gzip", "lua" }) do
  t.test(name .. " keeps its output, and its counts and CPI are the hardware's", function()
    prepare()
    local native = t.ok(COMMANDS[name])
    assert(t.ok("luacpi record -q -- " .. COMMANDS[name]) == native, "the output changed")
    local executed, cpi, estimated = table.unpack(
      t.query("print(profile.executed) print(profile.cpi) print(profile.cycles_estimated)")
    )
    t.between(tonumber(executed) / hardware_instructions(), 0.999, 1.001, "over the hardware's")
    t.between(tonumber(cpi), 0.95, 1.05, "CPI")
    t.equal(estimated, "false")
  end)
end

-- One luacpi samples another, so the figure includes the tracer's own instructions.
t.test("inline counts gzip and lua in at most 2.5 times their native instructions", function()
  prepare()
  local product = 1
  for _, command in pairs(COMMANDS) do
    t.ok("luacpi record --collect samples -- " .. command)
    local native = hardware_instructions()
    t.ok("luacpi record --collect samples -- luacpi record -o in --collect counts -- " .. command)
    product = product * hardware_instructions() / native
  end
  t.between(math.sqrt(product), 1, 2.5, "the geometric mean")
end)
