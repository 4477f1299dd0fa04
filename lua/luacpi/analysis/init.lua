-- What is worked out from a profile's tables. Each part is built by the module of its name when it
-- is first used, and keeps its data in arrays indexed by id. The rows of luacpi.rows sit on top.
local collections = require("luacpi.collections")

---@class luacpi.Analysis
---@field tables luacpi.Tables
---@field filter luacpi.Filter?
---@field runs luacpi.Runs
---@field ranks luacpi.Ranks
---@field modules luacpi.Modules
---@field threads luacpi.Threads
---@field symbols luacpi.Ranges
---@field blocks luacpi.Blocks
---@field graph luacpi.BlockGraph
---@field functions luacpi.Functions
---@field calls luacpi.Calls
---@field stubs luacpi.Stubs
---@field loops table<integer, luacpi.Forest> by function
---@field lines luacpi.Lines
---@field totals luacpi.ExactTotals
---@field skid luacpi.Hits
---@field stacks luacpi.Stacks
---@field scope luacpi.Scope the whole program
---@field misses luacpi.Misses
---@field heap luacpi.HeapAnalysis
---@field heap_frames luacpi.HeapFrames
---@field regions luacpi.Regions
---@field clocks luacpi.Clocks
---@field agreement luacpi.Agreement

local analysis = {}

---@param tables luacpi.Tables
---@param filter luacpi.Filter?
---@return luacpi.Analysis
function analysis.new(tables, filter)
  local parts
  parts = collections.memo(function(name)
    return require("luacpi.analysis." .. name).build(parts)
  end)
  rawset(parts, "tables", tables)
  rawset(parts, "filter", filter or false)
  return parts --[[@as luacpi.Analysis]]
end

return analysis
