-- The ranks of a parallel job: what each executed, and where its cycles went.
local blocks = require("luacpi.analysis.blocks")
local collections = require("luacpi.collections")
local runs = require("luacpi.analysis.runs")

local ranks = {}

---@class luacpi.Ranks
---@field analysis luacpi.Analysis
---@field all luacpi.Rank[] in order of their numbers
---@field of table<integer, luacpi.Rank> by number
---@field has_detail boolean whether every sample still says which rank it is from
---@field by_function table<integer, table<integer, integer>>?
local Ranks = {}
Ranks.__index = Ranks

---@param self luacpi.Ranks
local function add_instructions(self)
  local tables, all_runs = self.analysis.tables, self.analysis.runs.all
  for _, process, executed in tables.threads:rows("process", "executed") do
    local run = all_runs[tables.processes:get(process, "run")]
    local rank = self.of[run.rank]
    if rank and executed and run.collectors.counts then
      rank.executed = (rank.executed or 0) + executed
    end
  end
end

---@param self luacpi.Ranks
local function add_cycles(self)
  local tables, kept = self.analysis.tables, {}
  for _, event, weight in tables.samples:rows("event", "weight") do
    kept[event] = (kept[event] or 0) + weight
  end
  for id, weight in tables.events:rows("weight") do
    local event = self.analysis.runs.events[id]
    local rank = self.of[event.run.rank]
    weight = weight or kept[id] or 0
    self.has_detail = self.has_detail and weight == (kept[id] or 0)
    if rank and event.metric == "cycles" then
      rank.cycles = (rank.cycles or 0) + collections.round(weight * event.scale)
    end
  end
end

---@param self luacpi.Ranks
---@return table<integer, table<integer, integer>> # cycles, by function and the rank's number
local function sum_functions(self)
  local analysis, sums = self.analysis, collections.groups()
  local hits = analysis.skid.corrected
  for hit, node in ipairs(hits.node) do
    local event = analysis.runs.events[analysis.tables.samples:get(hits.sample[hit], "event")]
    if event.metric == "cycles" and event.run.rank then
      local by_rank = sums[analysis.functions.of[blocks.split(analysis.skid.instruction[node])]]
      by_rank[event.run.rank] = (by_rank[event.run.rank] or 0) + hits.weight[hit]
    end
  end
  return sums
end

---@param func integer
---@return table<integer, integer>? # by the number of each sampled rank
function Ranks:cycles_of(func)
  if not self.has_detail or not self.all[1] or not self.analysis.runs.collectors.samples then
    return nil
  end
  self.by_function = self.by_function or sum_functions(self)
  local cycles = {}
  for _, rank in ipairs(self.all) do
    cycles[rank.rank] = rank.cycles and (self.by_function[func][rank.rank] or 0)
  end
  return cycles
end

---@param analysis luacpi.Analysis
---@return luacpi.Ranks
function ranks.build(analysis)
  local self = setmetatable({ analysis = analysis, all = {}, of = {}, has_detail = true }, Ranks)
  for _, group in ipairs(analysis.runs.by_rank) do
    local run = group.sampled[1] or group.counted[1]
    local rank = { rank = run.rank, host = run.host, wall_ns = runs.mean(group.sampled, "wall_ns") }
    self.all[#self.all + 1], self.of[run.rank] = rank, rank
  end
  if self.all[1] then
    add_instructions(self)
    add_cycles(self)
  end
  for _, rank in ipairs(self.all) do
    local has_cpi = (rank.cycles or 0) > 0 and (rank.executed or 0) > 0
      and not analysis.agreement:about_part(analysis.scope)
    rank.cpi = has_cpi and rank.cycles / rank.executed or nil
  end
  return self
end

return ranks
