-- The costs of the whole program, or of some of its threads, summed at each level of the code.
-- A metric is "executed", "samples", "cycles", "raw_samples", "raw_cycles", "event NAME", or
-- one of the simulated figures.
local blocks = require("luacpi.analysis.blocks")
local collections = require("luacpi.collections")
local simulated = require("luacpi.simulated")

local scope = {}

---@alias luacpi.Level "node"|"subtree"|"instruction"|"block"|"function"|"module"|"profile"|"thread"

---@class luacpi.Scope
---@field analysis luacpi.Analysis
---@field threads table<integer, true>? nil for the whole program
---@field count table<integer, integer> by block
---@field known table<string, table<string, table>> sums, by level and metric
---@field rows table<string, table<any, table>> by kind and id
local Scope = {}
Scope.__index = Scope

---@param self luacpi.Scope
---@param level luacpi.Level # "node" or "thread"
---@param metric string
---@return table<integer, integer>
local function sum_hits(self, level, metric)
  local analysis, sums = self.analysis, {}
  local name, is_raw = metric:gsub("^raw_", "")
  local list = is_raw > 0 and analysis.skid.raw or analysis.skid.corrected
  local values = name == "samples" and list.count or list.weight
  local wanted, samples = name == "samples" and "cycles" or name, analysis.tables.samples
  for hit, node in ipairs(list.node) do
    local event, thread = samples:get(list.sample[hit], "event", "thread")
    thread = (self.threads or level == "thread") and analysis.threads.of[thread] or 0
    local is_ours = not self.threads or self.threads[thread]
    if is_ours and analysis.runs.events[event].metric == wanted then
      local id = level == "thread" and thread or node
      sums[id] = (sums[id] or 0) + values[hit]
    end
  end
  return sums
end

---@param self luacpi.Scope
---@param metric string
---@return table<integer, integer>
local function sum_subtrees(self, metric)
  local parent, own, sums = self.analysis.skid.parent, self:sums("node", metric), {}
  for node = 1, #parent do
    sums[node] = own[node] or 0
  end
  for node = #parent, 1, -1 do
    sums[parent[node]] = (sums[parent[node]] or 0) + sums[node]
  end
  return sums
end

---@param self luacpi.Scope
---@return table<integer, integer>
local function executed_by_block(self)
  local length, executed = self.analysis.blocks.length, {}
  for block, count in pairs(self.count) do
    executed[block] = count * length[block]
  end
  return executed
end

-- For each level, the one below it, and how an id there leads to one here.
---@type table<luacpi.Level, any[]>
local ROLL_UPS = {
  instruction = { "node", function(analysis, node) return analysis.skid.instruction[node] end },
  block = { "instruction", function(_, instruction) return (blocks.split(instruction)) end },
  ["function"] = { "block", function(analysis, block) return analysis.functions.of[block] end },
  module = {
    "function",
    function(analysis, func) return analysis.modules.of[analysis.functions.all[func].module] end,
  },
  profile = { "module", function() return 1 end },
}

---@param self luacpi.Scope
---@param level luacpi.Level
---@param metric string
---@return table<integer, integer>
local function compute(self, level, metric)
  if simulated.BY_FIELD[metric] and (level == "instruction" or level == "thread") then
    return self.analysis.misses:sums(level --[[@as "thread"]], metric, self.threads)
  elseif level == "node" or level == "thread" then
    return sum_hits(self, level, metric)
  elseif level == "subtree" then
    return sum_subtrees(self, metric)
  elseif level == "block" and metric == "executed" then
    return executed_by_block(self)
  end
  local sums, below, above = {}, table.unpack(ROLL_UPS[level])
  for part, value in pairs(self:sums(below, metric)) do
    local id = above(self.analysis, part)
    sums[id] = (sums[id] or 0) + value
  end
  return sums
end

---@param level luacpi.Level
---@param metric string
---@return table<integer, integer> # by id; nil where there is nothing
function Scope:sums(level, metric)
  local known = self.known[level]
  known[metric] = known[metric] or compute(self, level, metric)
  return known[metric]
end

---@param metric string
---@return integer # over the whole scope
function Scope:total(metric)
  return self:sums("profile", metric)[1] or 0
end

---@param instruction integer
---@param metric string
---@return integer?
function Scope:instruction_sum(instruction, metric)
  if metric == "executed" then
    return self.count[blocks.split(instruction)]
  end
  return self:sums("instruction", metric)[instruction]
end

---@param loop luacpi.LoopFacts
---@param metric string
---@return integer # with its nested loops
function Scope:loop_sum(loop, metric)
  if loop.whole then
    return collections.sum(loop.nodes, self:sums("block", metric))
  end
  local sums = self.known.loop[metric] or {}
  if not sums[loop] then
    local all, by_block = self.analysis.loops[loop.func].all, self:sums("block", metric)
    for index = #all, 1, -1 do
      local inner = all[index]
      sums[inner] = collections.sum(inner.nodes, by_block) + collections.sum(inner.children, sums)
    end
    self.known.loop[metric] = sums
  end
  return sums[loop]
end

---@return table<integer, true> blocks that a sample of any event landed on or was moved to
function Scope:sampled_blocks()
  if self.sampled then
    return self.sampled
  end
  local metrics, set = { "samples", "raw_samples" }, {}
  for _, name in ipairs(self.analysis.runs.event_names) do
    metrics[#metrics + 1] = "event " .. name
  end
  for _, metric in ipairs(metrics) do
    for block in pairs(self:sums("block", metric)) do
      set[block] = true
    end
  end
  self.sampled = set
  return set
end

---@param ids integer[] blocks
---@return integer[] # those that ran or were sampled here
function Scope:present(ids)
  local present, count, sampled = {}, self.count, self:sampled_blocks()
  for _, block in ipairs(ids) do
    present[#present + 1] = ((count[block] or 0) ~= 0 or sampled[block]) and block or nil
  end
  return present
end

---The one row for a thing in this scope.
---@param kind string a module of luacpi.rows
---@param id any
---@return any row nil if `id` is
function Scope:row(kind, id)
  return id and self.rows[kind][id]
end

---@param analysis luacpi.Analysis
---@param count table<integer, integer>
---@param threads table<integer, true>?
---@return luacpi.Scope
local function new(analysis, count, threads)
  local self = setmetatable({ analysis = analysis, count = count, threads = threads }, Scope)
  self.known = collections.groups()
  self.rows = collections.memo(function(kind)
    local class = require("luacpi.rows." .. kind)
    return collections.memo(function(id)
      return setmetatable({ _scope = self, _id = id }, class)
    end)
  end)
  return self
end

---@param analysis luacpi.Analysis
---@param ids integer[] threads
---@return table<integer, integer> # empty unless the profile has all of their counts
local function counts_of_threads(analysis, ids)
  local threads, all, count, missing = analysis.threads, analysis.blocks, {}, 0
  for _, thread in ipairs(ids) do
    missing = missing + (threads.all[thread].executed or 0)
  end
  if missing == analysis.scope:total("executed") then
    return all.count
  end
  for _, thread in ipairs(ids) do
    for _, row in ipairs(threads.span_rows[thread] or {}) do
      local span, part = analysis.tables.thread_spans:get(row, "span", "count")
      missing = missing - part * #all.spans.lengths[span]
      for _, block in ipairs(all:of_span(span)) do
        count[block] = (count[block] or 0) + part
      end
    end
  end
  return missing == 0 and count or {}
end

---@param analysis luacpi.Analysis
---@param ids integer[]
---@return luacpi.Scope
function scope.of_threads(analysis, ids)
  return new(analysis, counts_of_threads(analysis, ids), collections.set(ids))
end

---@param analysis luacpi.Analysis
---@return luacpi.Scope
function scope.build(analysis)
  return new(analysis, analysis.blocks.count)
end

return scope
