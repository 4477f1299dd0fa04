-- Whether the counted and the sampled runs did the same work. CPI divides one by the other, so it
-- is withheld where the evidence puts them more than TOLERANCE apart.
local collections = require("luacpi.collections")
local outcomes = require("luacpi.analysis.outcomes")

local agreement = {}

local TOLERANCE = outcomes.TOLERANCE
local SHORTEST_WAIT = 5 -- samples: with fewer, `cpi_error` is about as large as the CPI anyway

---@class luacpi.Doubt
---@field reason string
---@field cycles integer of the function's, that the other run may not match
---@field executed integer

---@class luacpi.Agreement
---@field analysis luacpi.Analysis
---@field reasons string[]
---@field listed table<string, true> the same
---@field everywhere string? the reason that holds for every row
---@field overall string? one that holds for the whole run, but not for each function
---@field doubts table<integer, luacpi.Doubt> by function
---@field above table<integer, true>? the functions that call those, however indirectly
---@field cycles integer of all doubts, once `above` is known
---@field executed integer
local Agreement = {}
Agreement.__index = Agreement

---@param reason string
function Agreement:list(reason)
  self.reasons[#self.reasons + 1] = not self.listed[reason] and reason or nil
  self.listed[reason] = true
end

---@param func integer
---@param reason string
---@param cycles integer? all of the function's by default
---@param executed integer?
function Agreement:doubt(func, reason, cycles, executed)
  local scope = self.analysis.scope
  self.doubts[func] = self.doubts[func]
    or {
      reason = reason,
      cycles = cycles or scope:sums("function", "cycles")[func] or 0,
      executed = executed or scope:sums("function", "executed")[func] or 0,
    }
  self:list(reason)
end

---Doubts each function that has more than TOLERANCE of its calls along these edges, and so on down.
---@param edges integer[]
---@param reason string
function Agreement:doubt_callees(edges, reason)
  local analysis, doubted_calls = self.analysis, {}
  for _, edge in ipairs(edges) do
    local callee = analysis.functions.of[analysis.graph.to[edge]]
    doubted_calls[callee] = (doubted_calls[callee] or 0) + analysis.graph.count[edge]
    local matters = doubted_calls[callee] > TOLERANCE * analysis.calls.count[callee]
    -- From one stub to another is lazy binding, which leads on to every function that it binds.
    local caller, all = analysis.functions.of[analysis.graph.from[edge]], analysis.functions.all
    local binds = all[caller].stub and all[callee].stub
    if matters and not binds and not self.doubts[callee] then
      self:doubt(callee, reason)
      collections.extend(edges, analysis.calls.outgoing[callee])
    end
  end
end

---@param func integer
---@return string?
function Agreement:about_function(func)
  return self.everywhere or self.doubts[func] and self.doubts[func].reason
end

---@param scope luacpi.Scope
---@param module integer? nil for the whole scope
---@return string? # the weightiest reason, if the doubts are over TOLERANCE of the part
function Agreement:about_part(scope, module)
  local analysis = self.analysis
  if self.everywhere or self.overall and not module then
    return self.everywhere or self.overall
  end
  for _, metric in ipairs({ "cycles", "executed" }) do
    local sum, most, reason = 0, 0, nil
    for func, doubt in pairs(self.doubts) do
      local value = math.min(doubt[metric], scope:sums("function", metric)[func] or 0)
      if not module or analysis.modules.of[analysis.functions.all[func].module] == module then
        reason = value > most and doubt.reason or reason
        sum, most = sum + value, math.max(most, value)
      end
    end
    local whole = module and (scope:sums("module", metric)[module] or 0) or scope:total(metric)
    if sum > TOLERANCE * whole then
      return reason
    end
  end
end

---@param self luacpi.Agreement
local function find_callers(self)
  local analysis, queue = self.analysis, collections.keys(self.doubts)
  self.above, self.cycles, self.executed = collections.set(queue), 0, 0
  for _, func in ipairs(queue) do
    local doubt = self.doubts[func] or { cycles = 0, executed = 0 }
    self.cycles, self.executed = self.cycles + doubt.cycles, self.executed + doubt.executed
    local callers = {}
    for _, edge in ipairs(analysis.calls.incoming[func]) do
      callers[#callers + 1] = analysis.graph.from[edge]
    end
    for _, node in ipairs(analysis.stacks.nodes_of[func] or {}) do
      callers[#callers + 1] = analysis.stacks.block[analysis.skid.parent[node]]
    end
    for _, block in ipairs(callers) do
      local caller = analysis.functions.of[block]
      queue[#queue + 1], self.above[caller] = not self.above[caller] and caller or nil, true
    end
  end
end

---Whether a total beneath a function is sound even if all doubted work is part of it.
---@param func integer
---@param cycles integer
---@param executed integer
---@return boolean
function Agreement:trusts_total(func, cycles, executed)
  if not self.above then
    find_callers(self)
  end
  local is_small = self.cycles <= TOLERANCE * cycles and self.executed <= TOLERANCE * executed
  return not self.everywhere and (not self.above[func] or is_small)
end

---@param self luacpi.Agreement
---@return string?
local function compare_runs(self)
  local analysis = self.analysis
  for _, group in ipairs(analysis.runs.groups) do
    local reason = outcomes.compare(group)
    if reason then
      return reason
    end
  end
  local samples = analysis.scope:total("samples")
  local reason = samples >= SHORTEST_WAIT and require("luacpi.analysis.waiting").examine(self)
  if reason then
    return reason
  elseif samples > 0 then
    require("luacpi.analysis.coverage").examine(self)
  end
  -- A difference that the doubted functions explain leaves the others their CPI.
  return not self:about_part(analysis.scope) and outcomes.compare_instructions(analysis) or nil
end

---@param analysis luacpi.Analysis
---@return luacpi.Agreement
function agreement.build(analysis)
  local self = setmetatable({ analysis = analysis }, Agreement)
  self.reasons, self.listed, self.doubts = {}, {}, {}
  local counted, sampled = analysis.runs.counted[1], analysis.runs.sampled[1]
  if counted and sampled and counted ~= sampled then
    self.everywhere = analysis.runs.misfit or compare_runs(self)
    self.reasons = self.everywhere and { self.everywhere } or self.reasons
  end
  return self
end

return agreement
