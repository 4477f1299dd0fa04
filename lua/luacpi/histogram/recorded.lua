-- The part of a luacpi profile that a histogram shows.
local chart = require("luacpi.chart")
local choice = require("luacpi.choice")
local collections = require("luacpi.collections")
local histogram = require("luacpi.histogram")
local summary = require("luacpi.summary")
local text = require("luacpi.text")

local recorded = {}

local ALL = { all = true } -- --filter applies to bars, and leaves percentages as they are

local SERIES = {
  { name = "load", colour = chart.colour(2) },
  { name = "store", colour = chart.colour(3) },
  { name = "branch", colour = chart.colour(4) },
  { name = "other", colour = chart.colour(1) },
  { name = "not counted", colour = chart.colour(11) },
}
local SAMPLED = { { name = "sampled", colour = chart.colour(1) } }

---@param instruction luacpi.Instruction
---@return string # the name of its series
local function kind_of(instruction)
  local block = instruction.block
  if not instruction.size then
    return "not counted"
  end
  local is_last = instruction.address + instruction.size == block.address + block.size
  if is_last and block.ending ~= "none" and block.ending ~= "system call" then
    return "branch"
  end
  return instruction.loads and "load" or instruction.stores and "store" or "other"
end

---@param profile luacpi.Profile
---@param options table<string, any>
---@return luacpi.Function[] # the costliest first
---@return string? problem
local function chosen_functions(profile, options)
  local functions = profile:functions(ALL)
  local modules, no_module = choice.named(profile:modules(ALL), options.module)
  local named, no_function = choice.named(functions, options["function"])
  local in_modules, in_named, chosen = collections.set(modules), collections.set(named), {}
  for _, func in ipairs(functions) do
    if (not options.module[1] or in_modules[func.module])
      and (not options["function"][1] or in_named[func]) then
      chosen[#chosen + 1] = func
    end
  end
  local problem = "no %s named like '%s' ran; report.lua lists those that did"
  return chosen, no_module and problem:format("module", no_module)
    or no_function and problem:format("function", no_function)
end

---@param block luacpi.Block
---@param range luacpi.AddressRange
---@return luacpi.Block? # or as much of it as is in the range
local function clipped(block, range)
  local first, last = block.address, block.address + (block.size or 1) - 1
  if histogram.holds(range, first) and histogram.holds(range, last) then
    return block
  elseif math.ult(last, range.first) or math.ult(range.last, first) then
    return nil
  end
  local inside = {}
  for _, instruction in ipairs(block:instructions(ALL)) do
    inside[#inside + 1] = histogram.holds(range, instruction.address) and instruction or nil
  end
  return inside[1] and histogram.block_of(inside, block)
end

---@param profile luacpi.Profile
---@param metric string
---@return string
local function method_of(profile, metric)
  if metric == "executed" then
    local cause = (profile.samples or 0) == 0 and "There are no samples"
      or "Too few samples fell here"
    return cause .. ", so the bars show instructions executed."
  end
  local source = profile.cycles_estimated and "CPU time" or "the cycle counter"
  local method = ("From %s samples of %s"):format(text.count(profile.samples), source)
  return method .. (profile.collectors.counts and ". ~ marks a CPI or IPC that rests on few."
    or ". Without counts there is no disassembly, and each PC is a block.")
end

---@param profile luacpi.Profile
---@param range luacpi.AddressRange
---@param options table<string, any>
---@return luacpi.Selection
function recorded.select(profile, range, options)
  local functions, problem = chosen_functions(profile, options)
  local blocks, has_cycles = {}, false
  for _, func in ipairs(functions) do
    for _, block in ipairs(func:blocks(ALL)) do
      local inside = clipped(block, range)
      blocks[#blocks + 1] = inside
      has_cycles = has_cycles or inside ~= nil and (inside.cycles or 0) > 0
    end
  end
  local is_timed = has_cycles and summary.is_timed(profile) or not profile.collectors.counts
  local metric = is_timed and "cycles" or "executed"
  return {
    blocks = blocks, metric = metric, whole = profile[metric] or 0, problem = problem,
    series = profile.collectors.counts and SERIES or SAMPLED,
    kind_of = profile.collectors.counts and kind_of or function() return "sampled" end,
    method = method_of(profile, metric),
  }
end

return recorded
