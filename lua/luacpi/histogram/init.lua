-- What the sources of histograms have in common: ranges of addresses, and blocks within them.
local costs = require("luacpi.rows.costs")

local histogram = {}

---@class luacpi.AddressRange
---@field first integer
---@field last integer inclusive; both are unsigned

---@class luacpi.CostSeries: luacpi.Series
---@field is_stall? boolean

---The code that is to be plotted.
---@class luacpi.Selection
---@field blocks luacpi.Block[] in the order of their bars
---@field metric "cycles"|"executed" what the bars measure
---@field whole integer how much of that there is in all the code
---@field series luacpi.CostSeries[]
---@field kind_of? fun(instruction: luacpi.Instruction): string its series, unless it has `parts`
---@field method? string how the metric was measured
---@field problem? string a name that chose nothing

---@param word string
---@return integer? # nil unless it is hexadecimal, with or without 0x, and fits in 64 bits
function histogram.address(word)
  local digits = word:gsub("^0[xX]", ""):match("^0*(%x+)$")
  return digits and #digits <= 16 and tonumber(digits, 16) or nil
end

---@param range luacpi.AddressRange
---@param address integer
---@return boolean
function histogram.holds(range, address)
  return not (math.ult(address, range.first) or math.ult(range.last, address))
end

---@param instructions table[]
---@param field string
---@return number? # nil if it was not measured
local function sum(instructions, field)
  local total
  for _, instruction in ipairs(instructions) do
    total = instruction[field] and (total or 0) + instruction[field] or total
  end
  return total
end

---Makes adjacent instructions into something that serves as a block.
---@param instructions table[]
---@param origin luacpi.Block? the block that they are a part of, which supplies the other fields
---@return luacpi.Block
function histogram.block_of(instructions, origin)
  local block = {
    kind = "block", address = instructions[1].address, count = instructions[1].count,
    length = #instructions, instructions = function() return instructions end,
  }
  for _, field in ipairs({ "cycles", "executed", "share", "samples" }) do
    block[field] = sum(instructions, field)
  end
  if not origin or origin.cpi then
    block.cpi = block.executed > 0 and block.cycles / block.executed
    block.ipc = block.cycles > 0 and block.executed / block.cycles
    block.few_samples = block.samples and block.samples < costs.FEW_SAMPLES
  end
  return setmetatable(block, { __index = origin })
end

return histogram
