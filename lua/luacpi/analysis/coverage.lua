-- Evidence that one run worked in code where the other did not.
local collections = require("luacpi.collections")
local functions = require("luacpi.analysis.functions")
local outcomes = require("luacpi.analysis.outcomes")
local text = require("luacpi.text")

local coverage = {}

local HIGHEST_IPC = 12
local HIGHEST_CPI = 10 -- that a call may have, and still be taken for the twin of a counted one
local LONG_STRETCH = 200 -- instructions between calls, in which a sample must land if one is due

---Whether so many samples of so many are over the tolerance by more than chance.
---@param some integer
---@param all integer
---@return boolean
local function is_significant(some, all)
  return some > 3 and some - math.sqrt(some) > outcomes.TOLERANCE * all
end

---@param analysis luacpi.Analysis
---@param func integer
---@return integer[] edges the calls that led to it, also by way of tail calls
local function calls_to(analysis, func)
  local graph, edges, queue, seen = analysis.graph, {}, { func }, { [func] = true }
  for _, callee in ipairs(queue) do
    for _, edge in ipairs(analysis.calls.incoming[callee]) do
      local caller = analysis.functions.of[graph.from[edge]]
      if graph.kind[edge] == "call" then
        edges[#edges + 1] = edge
      elseif not seen[caller] then
        queue[#queue + 1], seen[caller] = caller, true
      end
    end
  end
  return edges
end

---A compiler may copy a call into both arms of a branch. So an uncounted call does no new work if
---it stands in for a counted one: of the same caller and callee, large enough, and never sampled.
---@param analysis luacpi.Analysis
---@return fun(node: integer): boolean # of the callee
local function twin_finder(analysis)
  local graph, of, block_of = analysis.graph, analysis.functions.of, analysis.stacks.block
  local is_sampled = collections.set(block_of)
  local calls = collections.memo(function(func) return calls_to(analysis, func) end)
  return function(node)
    local parent, counted = analysis.skid.parent[node], 0
    for _, edge in ipairs(calls[of[block_of[node]]]) do
      local site = graph.from[edge]
      if of[site] == of[block_of[parent]] and graph.count[edge] > 0 and not is_sampled[site] then
        counted = counted + analysis.totals:weight_of_edge(edge)
      end
    end
    return counted > 0 and analysis.scope:sums("subtree", "cycles")[parent] <= HIGHEST_CPI * counted
  end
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
  local has_twin = twin_finder(analysis)
  for node, parent in ipairs(analysis.skid.parent) do
    anchored[node] = anchored[parent] or all.count[block_of[node]] ~= nil
    beneath[node] = beneath[parent]
      or anchored[parent] and is_new_call[block_of[parent]] and not has_twin(node)
      or nil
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

---@param agreement luacpi.Agreement
local function find_uncounted_work(agreement)
  local analysis, scope = agreement.analysis, agreement.analysis.scope
  local beneath = nodes_beneath_uncounted_calls(analysis)
  local in_all = uncounted(analysis, "samples", beneath)[0]
  if is_significant(in_all, scope:total("samples")) then
    local reason = "%s of the samples are in or beneath code that the counted run never reached"
    agreement.overall = reason:format(text.percent(in_all / scope:total("samples")))
    agreement:list(agreement.overall)
  else
    beneath = {} -- a little work reached by another path is likelier the same work
  end
  local samples = uncounted(analysis, "samples", beneath)
  local cycles = uncounted(analysis, "cycles", beneath)
  for func, facts in ipairs(analysis.functions.all) do
    if samples[func] and is_significant(samples[func], scope:sums("function", "samples")[func]) then
      local reason = "the sampled run spent time in code of %s that the counted run never reached"
      reason = agreement.overall or reason:format(functions.name(facts))
      agreement:doubt(func, reason, cycles[func], 0)
    end
  end
end

---Finds functions with far too few samples for their instructions on any processor.
---@param agreement luacpi.Agreement
local function find_unsampled_work(agreement)
  local analysis, scope = agreement.analysis, agreement.analysis.scope
  local period = scope:total("cycles") / scope:total("samples")
  for func, facts in ipairs(analysis.functions.all) do
    local executed = scope:sums("function", "executed")[func] or 0
    local samples = scope:sums("function", "samples")[func] or 0
    local most_due = samples + 4 * math.sqrt(samples) + 10 -- far beyond chance
    if executed > HIGHEST_IPC * period * most_due then
      local calls_made = collections.sum(analysis.calls.outgoing[func], analysis.graph.count)
      if executed > LONG_STRETCH * (analysis.calls.count[func] + calls_made) then
        local reason = "%s has too few samples to have run its %s counted instructions again"
        agreement:doubt(func, reason:format(functions.name(facts), text.short(executed)))
      end
    end
  end
end

---@param agreement luacpi.Agreement
function coverage.examine(agreement)
  local blocks = agreement.analysis.blocks
  if #blocks.module > #blocks.count then
    find_uncounted_work(agreement)
  end
  find_unsampled_work(agreement)
end

return coverage
