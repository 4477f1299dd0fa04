-- Whether the counted and the sampled runs did the same work. CPI divides one by the other, so it
-- is withheld where the evidence puts them more than TOLERANCE apart.
local collections = require("luacpi.collections")
local functions = require("luacpi.analysis.functions")
local runs = require("luacpi.analysis.runs")
local text = require("luacpi.text")

local agreement = {}

local TOLERANCE = 0.05

-- Smaller differences are ordinary: a printed time, or a program that reads its own memory map.
local BYTE_COLUMNS = {
  { column = "bytes_read", verb = "read", slack = 4096 },
  { column = "bytes_written", verb = "wrote", slack = 256 },
}
local INSTRUCTION_SLACK = 1000000
local ENDED_FROM_OUTSIDE = collections.set({ 129, 130, 131, 137, 142, 143, 152, 154, 155 })

local HIGHEST_IPC = 12
local LONG_STRETCH = 200 -- instructions between calls, in which a sample must land if one is due

---@class luacpi.Doubt
---@field reason string
---@field cycles integer of the function's, that the other run may not match
---@field executed integer

---@class luacpi.Agreement
---@field analysis luacpi.Analysis
---@field reasons string[]
---@field everywhere string? the reason that holds for every row
---@field overall string? one that holds for the whole run, but not for each function
---@field doubts table<integer, luacpi.Doubt> by function
---@field above table<integer, true>? the functions that call those, however indirectly
local Agreement = {}
Agreement.__index = Agreement

---@param first number?
---@param second number?
---@param slack number
---@return boolean
local function differ(first, second, slack)
  local gap = first and second and math.min(first, second) >= 0 and math.abs(first - second) or 0
  return gap > slack and gap > TOLERANCE * math.max(first, second)
end

---@param group luacpi.RunGroup
---@return string?
local function compare_outcomes(group)
  local statuses = {}
  for _, run in ipairs(group.counted) do
    statuses[run.exit_status or false] = true
  end
  for _, run in ipairs(group.sampled) do
    if not statuses[run.exit_status or false] then
      local reason = "the counted run exited with status %s, and a sampled run with %s"
      return reason:format(group.counted[1].exit_status, run.exit_status)
    elseif ENDED_FROM_OUTSIDE[run.exit_status] then
      return ("signal %d ended both runs, each at its own point"):format(run.exit_status - 128)
    end
  end
  for _, bytes in ipairs(BYTE_COLUMNS) do
    local first, second = runs.mean(group.counted, bytes.column), runs.mean(group.sampled, bytes.column)
    if differ(first, second, bytes.slack) then
      local reason = "the counted run %s %s bytes, and the sampled run %s"
      return reason:format(bytes.verb, text.count(first), text.count(second))
    end
  end
end

---@param analysis luacpi.Analysis
---@return string?
local function compare_instructions(analysis)
  local counted, hardware = analysis.scope:total("executed"), 0
  for _, group in ipairs(analysis.runs.groups) do
    local mean = runs.mean(group.sampled, "hardware_instructions")
    if not mean or mean <= 0 then
      return nil
    end
    hardware = hardware + mean * #group.counted
  end
  if differ(counted, hardware, INSTRUCTION_SLACK) then
    local reason = "the counted run executed %s instructions, and the sampled run %s"
    return reason:format(text.short(counted), text.short(hardware))
  end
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
  if not self.listed[reason] then
    self.listed[reason] = true
    table.insert(self.reasons, reason)
  end
end

---Doubts each function that has more than TOLERANCE of its calls along these edges, and so on down.
---@param edges integer[]
---@param reason string
function Agreement:doubt_callees(edges, reason)
  local analysis, doubted_calls = self.analysis, {}
  for _, edge in ipairs(edges) do
    local callee = analysis.functions.of[analysis.graph.to[edge]]
    doubted_calls[callee] = (doubted_calls[callee] or 0) + analysis.graph.count[edge]
    if not self.doubts[callee] and doubted_calls[callee] > TOLERANCE * analysis.calls.count[callee] then
      self:doubt(callee, reason)
      collections.extend(edges, analysis.calls.outgoing[callee])
    end
  end
end

---Whether so many samples of so many are over TOLERANCE by more than chance.
---@param some integer
---@param all integer
---@return boolean
local function is_significant(some, all)
  return some > 3 and some - math.sqrt(some) > TOLERANCE * all
end

---The nodes beneath a call that only the sampled run made. An outermost frame proves nothing, nor
---does one just before counted code: start-up code and signals plant such return addresses.
---@param analysis luacpi.Analysis
---@return table<integer, true>
local function nodes_beneath_uncounted_calls(analysis)
  local all, block_of, beneath, anchored = analysis.blocks, analysis.stacks.block, {}, {}
  local is_new_call = collections.memo(function(block)
    local module = all.module[block]
    return not all.count[block]
      and not all.counted:find(module, all.address[block] + 1)
      and analysis.tables.modules:get(module, "path") ~= "[generated]"
  end)
  for node, parent in ipairs(analysis.skid.parent) do
    anchored[node] = anchored[parent] or all.count[block_of[node]] ~= nil
    beneath[node] = beneath[parent] or anchored[parent] and is_new_call[block_of[parent]] or nil
  end
  return beneath
end

---@param analysis luacpi.Analysis
---@param metric string
---@param also table<integer, true> nodes
---@return table<integer, integer> # by function, and in all at 0
local function uncounted(analysis, metric, also)
  local sums = { [0] = 0 }
  for node, value in pairs(analysis.scope:sums("node", metric)) do
    local block = analysis.stacks.block[node]
    if also[node] or not analysis.blocks.count[block] then
      local func = analysis.functions.of[block]
      sums[func], sums[0] = (sums[func] or 0) + value, sums[0] + value
    end
  end
  return sums
end

---@param self luacpi.Agreement
local function find_uncounted_work(self)
  local analysis, scope = self.analysis, self.analysis.scope
  local beneath = nodes_beneath_uncounted_calls(analysis)
  local in_all = uncounted(analysis, "samples", beneath)[0]
  if is_significant(in_all, scope:total("samples")) then
    local reason = "%s of the samples are in or beneath code that the counted run never reached"
    self.overall = reason:format(text.percent(in_all / scope:total("samples")))
    self.listed[self.overall] = true
    table.insert(self.reasons, self.overall)
  else
    beneath = {} -- a little work reached by another path is likelier the same work
  end
  local samples, cycles = uncounted(analysis, "samples", beneath), uncounted(analysis, "cycles", beneath)
  for func, facts in ipairs(analysis.functions.all) do
    if samples[func] and is_significant(samples[func], scope:sums("function", "samples")[func]) then
      local reason = "the sampled run spent time in code of %s that the counted run never reached"
      self:doubt(func, self.overall or reason:format(functions.name(facts)), cycles[func], 0)
    end
  end
end

---Finds functions with far too few samples for their instructions on any processor.
---@param self luacpi.Agreement
local function find_unsampled_work(self)
  local analysis, scope = self.analysis, self.analysis.scope
  local period = scope:total("cycles") / scope:total("samples")
  local executed_by, samples_of = scope:sums("function", "executed"), scope:sums("function", "samples")
  for func, facts in ipairs(analysis.functions.all) do
    local executed, samples = executed_by[func] or 0, samples_of[func] or 0
    if executed > HIGHEST_IPC * period * (samples + 4 * math.sqrt(samples) + 10) then
      local calls = analysis.calls
      local stretches = calls.count[func] + collections.sum(calls.outgoing[func], analysis.graph.count)
      if executed > LONG_STRETCH * stretches then
        local reason = "%s has too few samples to have run its %s counted instructions again"
        self:doubt(func, reason:format(functions.name(facts), text.short(executed)))
      end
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
        sum, most, reason = sum + value, math.max(most, value), value > most and doubt.reason or reason
      end
    end
    if sum > TOLERANCE * (scope:sums(module and "module" or "profile", metric)[module or 1] or 0) then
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
    local reason = compare_outcomes(group)
    if reason then
      return reason
    end
  end
  if analysis.scope:total("samples") > 0 then
    local reason = require("luacpi.analysis.waiting").examine(self)
    if reason then
      return reason
    end
    find_uncounted_work(self)
    find_unsampled_work(self)
  end
  -- A difference that the doubted functions explain leaves the others their CPI.
  return not self:about_part(analysis.scope) and compare_instructions(analysis) or nil
end

---@param analysis luacpi.Analysis
---@return luacpi.Agreement
function agreement.build(analysis)
  local self = setmetatable({ analysis = analysis, reasons = {}, listed = {}, doubts = {} }, Agreement)
  local counted, sampled = analysis.runs.counted[1], analysis.runs.sampled[1]
  if counted and sampled and counted ~= sampled then
    self.everywhere = compare_runs(self)
    self.reasons = self.everywhere and { self.everywhere } or self.reasons
  end
  return self
end

return agreement
