-- The edges by which one function calls another, tail calls included.
local blocks = require("luacpi.analysis.blocks")
local collections = require("luacpi.collections")

local calls = {}

---Each of these is indexed by function, and filled on demand.
---@class luacpi.Calls
---@field outgoing table<integer, integer[]> edges
---@field incoming table<integer, integer[]> edges
---@field tails_out table<integer, integer[]> those of `outgoing` that are jumps
---@field tails_in table<integer, integer[]>
---@field count table<integer, integer> how often it was entered

---An indirect jump into the middle of a function is `longjmp` or an exception, and no call.
---@param analysis luacpi.Analysis
---@param edge integer
---@return boolean
local function is_call(analysis, edge)
  local graph, functions = analysis.graph, analysis.functions
  local kind, from, to = graph.kind[edge], graph.from[edge], graph.to[edge]
  local to_entry = to == functions.all[functions.of[to]].entry
  if functions.of[from] == functions.of[to] then
    return kind == "call" and (to_entry or graph.count[edge] == 0)
  end
  return kind ~= "return" and (to_entry or analysis.blocks.ending[from] ~= "indirect jump")
end

---@param analysis luacpi.Analysis
---@param first (integer|false)[]
---@param following (integer|false)[]
---@return table<integer, integer[]>
local function calls_along(analysis, first, following)
  return collections.memo(function(func)
    local edges = {}
    for _, block in ipairs(analysis.functions.all[func].blocks) do
      local edge = first[block]
      while edge do
        edges[#edges + 1] = is_call(analysis, edge) and edge or nil
        edge = following[edge]
      end
    end
    return edges
  end)
end

---@param graph luacpi.BlockGraph
---@param edges_of table<integer, integer[]>
---@return table<integer, integer[]>
local function only_jumps(graph, edges_of)
  return collections.memo(function(func)
    local jumps = {}
    for _, edge in ipairs(edges_of[func]) do
      jumps[#jumps + 1] = graph.kind[edge] ~= "call" and edge or nil
    end
    return jumps
  end)
end

---How often no edge led to a function: the kernel enters the first one, and signal handlers.
---@param analysis luacpi.Analysis
---@param func integer
---@return integer
local function entries_from_nowhere(analysis, func)
  local entry = analysis.functions.all[func].entry
  if not entry then
    return 0
  end
  local count = analysis.blocks.count[entry] or 0
  for edge in analysis.graph:incoming(entry) do
    count = count - analysis.graph.count[edge]
  end
  return math.max(count, 0)
end

---Without counts, the sampled stacks are all that shows who calls whom.
---@param analysis luacpi.Analysis
local function add_sampled_calls(analysis)
  local of_frame, functions = analysis.blocks.of_frame, analysis.functions
  local known = collections.groups()
  for frame, caller in analysis.tables.frames:rows("caller") do
    local site, block = caller and blocks.split(of_frame[caller]), blocks.split(of_frame[frame])
    if site and not known[site][functions.of[block]] then
      known[site][functions.of[block]] = true
      analysis.graph:add_uncounted_call(site, block)
    end
  end
end

---@param analysis luacpi.Analysis
---@return luacpi.Calls
function calls.build(analysis)
  local graph = analysis.graph
  if not analysis.runs.collectors.counts then
    add_sampled_calls(analysis)
  end
  local outgoing = calls_along(analysis, graph.first_out, graph.next_out)
  local incoming = calls_along(analysis, graph.first_in, graph.next_in)
  return {
    outgoing = outgoing,
    incoming = incoming,
    tails_out = only_jumps(graph, outgoing),
    tails_in = only_jumps(graph, incoming),
    count = collections.memo(function(func)
      return collections.sum(incoming[func], graph.count) + entries_from_nowhere(analysis, func)
    end),
  }
end

return calls
