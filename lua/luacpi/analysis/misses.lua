-- What the simulator saw, by instruction and by thread.
local blocks = require("luacpi.analysis.blocks")

local misses = {}

---@class luacpi.Misses
---@field analysis luacpi.Analysis
---@field instruction (integer|false)[] of each row of the `misses` table
---@field thread (integer|false)[] likewise
---@field pooled table<integer, true> the threads whose figures were not kept apart
---@field lacks_l2 boolean
local Misses = {}
Misses.__index = Misses

---@param level "instruction"|"thread"
---@param metric string
---@param threads table<integer, true>? all of them if nil
---@return table<integer, integer>
function Misses:sums(level, metric, threads)
  local sums, ids, thread = {}, self[level], self.thread
  for row, value in ipairs(self.analysis.tables.misses:column(metric)) do
    local id = value ~= 0 and self.instruction[row] and (not threads or threads[thread[row]])
      and ids[row]
    if id then
      sums[id] = (sums[id] or 0) + value
    end
  end
  return sums
end

---@param metric string
---@param threads table<integer, true>?
---@return boolean
function Misses:has(metric, threads)
  for thread in pairs(threads and next(self.pooled) and threads or {}) do
    if self.pooled[thread] then
      return false
    end
  end
  return not (metric == "l2_misses" and self.lacks_l2)
end

---Rows come in runs of rising addresses, so most lie in the block of the row before.
---@param analysis luacpi.Analysis
---@return (integer|false)[]
local function find_instructions(analysis)
  local all, found = analysis.blocks, {}
  local block, index, at = nil, 0, 0
  for row, module, address in analysis.tables.misses:rows("module", "address") do
    local goes_on = block and all.module[block] == module and address > at
    if not (goes_on and address - all.address[block] < all.size[block]) then
      block = all.counted:find(module, address)
      index, at = 1, all.address[block]
    end
    while block and at + all:size_at(block, index) <= address do
      index, at = index + 1, at + all:size_at(block, index)
    end
    found[row] = block and blocks.instruction(block, index) or false
  end
  return found
end

---@param analysis luacpi.Analysis
---@return luacpi.Misses
function misses.build(analysis)
  local tables, thread_of = analysis.tables, analysis.threads.of
  local self = { analysis = analysis, thread = {}, pooled = {}, lacks_l2 = false }
  self.instruction = find_instructions(analysis)
  local has_rows = {}
  for row, thread in tables.misses:rows("thread") do
    self.thread[row], has_rows[thread or "pool"] = thread_of[thread] or false, true
  end
  for row, executed in tables.threads:rows("executed") do
    if has_rows.pool and (executed or 0) > 0 and not has_rows[row] then
      self.pooled[thread_of[row]] = true
    end
  end
  for _, name, lines in tables.caches:rows("name", "lines") do
    self.lacks_l2 = self.lacks_l2 or name == "l2" and lines == 0
  end
  return setmetatable(self, Misses)
end

return misses
