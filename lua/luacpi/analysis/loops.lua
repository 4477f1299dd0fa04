-- The loops of each function, found when they are first asked for.
local collections = require("luacpi.collections")
local forest = require("luacpi.analysis.forest")
local landings = require("luacpi.analysis.landings")

local loops = {}

---A loop whose `header`, `nodes` and `back_edges` are blocks.
---@class luacpi.LoopFacts: luacpi.Cycle
---@field func integer
---@field parent luacpi.LoopFacts?
---@field children luacpi.LoopFacts[]
---@field whole? luacpi.LoopFacts where these facts are those of a loop without its children

---@class luacpi.Forest
---@field all luacpi.LoopFacts[] each after its parent
---@field innermost table<integer, luacpi.LoopFacts> by block

local NONE = { all = {}, innermost = {} }

---@param analysis luacpi.Analysis
---@param func integer
---@return luacpi.FlowGraph
---@return integer[] block_of_node
local function flow_graph(analysis, func)
  local facts, whole, counts = analysis.functions.all[func], analysis.graph, analysis.blocks.count
  local block_of, node_of = { counts[facts.entry] and facts.entry or nil }, {}
  for _, block in ipairs(facts.blocks) do
    block_of[#block_of + 1] = block ~= facts.entry and counts[block] and block or nil
  end
  for node, block in ipairs(block_of) do
    node_of[block] = node
  end
  local graph = { executions = {}, outgoing = {}, from = {}, to = {}, count = {} }
  for node, block in ipairs(block_of) do
    local outgoing = {}
    for edge in whole:outgoing(block) do
      local to, id = node_of[whole.to[edge]], #graph.from + 1
      if to and whole.kind[edge] ~= "call" then
        graph.from[id], graph.to[id], graph.count[id] = node, to, whole.count[edge]
        outgoing[#outgoing + 1] = id
      end
    end
    graph.executions[node], graph.outgoing[node] = counts[block], outgoing
  end
  return graph, block_of
end

---@param analysis luacpi.Analysis
---@param block integer
---@return integer count of arrivals that no ordinary edge explains
---@return boolean is_return_site
local function unexplained_arrivals(analysis, block)
  local graph, of = analysis.graph, analysis.functions.of
  local count, is_return_site = analysis.blocks.count[block], false
  for edge in graph:incoming(block) do
    local from, kind = graph.from[edge], graph.kind[edge]
    if analysis.blocks.ending[from] == "system call" then
      return 0, false -- a new thread or process starts here
    end
    local unwinds = of[from] ~= of[block] and analysis.blocks.ending[from] == "indirect jump"
    count = (unwinds or kind == "call") and count or count - graph.count[edge]
    is_return_site = is_return_site or kind == "return"
  end
  return count, is_return_site
end

---@param analysis luacpi.Analysis
---@param graph luacpi.FlowGraph
---@param block_of integer[]
local function connect_landings(analysis, graph, block_of)
  local unreturned, arrivals = {}, {}
  for node, block in ipairs(block_of) do
    local ending = analysis.blocks.ending[block]
    if ending == "call" or ending == "indirect call" then
      local missing = graph.executions[node] - collections.sum(graph.outgoing[node], graph.count)
      unreturned[node] = missing > 0 and missing or nil
    end
  end
  for node = 2, next(unreturned) and #block_of or 0 do
    local count, is_return_site = unexplained_arrivals(analysis, block_of[node])
    if count > 0 then
      table.insert(arrivals, { node = node, count = count, is_return_site = is_return_site })
    end
  end
  if #arrivals > 0 then
    landings.connect(graph, arrivals, unreturned)
  end
end

---@param analysis luacpi.Analysis
---@param func integer
---@return luacpi.Forest
local function find_loops(analysis, func)
  local graph, block_of = flow_graph(analysis, func)
  connect_landings(analysis, graph, block_of)
  local all, innermost = forest.find(graph) --[=[@as luacpi.LoopFacts[]]=], {}
  for _, loop in ipairs(all) do
    loop.func, loop.header = func, block_of[loop.header]
    for index, node in ipairs(loop.nodes) do
      loop.nodes[index], innermost[block_of[node]] = block_of[node], loop
    end
    for index, edge in ipairs(loop.back_edges) do
      loop.back_edges[index] = block_of[graph.from[edge]]
    end
  end
  return #all > 0 and { all = all, innermost = innermost } or NONE
end

---@param analysis luacpi.Analysis
---@return table<integer, luacpi.Forest>
function loops.build(analysis)
  return collections.memo(function(func) return find_loops(analysis, func) end)
end

---@param loop luacpi.LoopFacts
---@return luacpi.LoopFacts[] # the loop, and all that are nested in it
function loops.nest(loop)
  local nest = { loop }
  for _, outer in ipairs(nest) do
    collections.extend(nest, outer.children)
  end
  return nest
end

---@param loop luacpi.LoopFacts
---@return integer[] blocks with those of nested loops, in no order
function loops.blocks(loop)
  local blocks = {}
  for _, member in ipairs(loops.nest(loop)) do
    collections.extend(blocks, member.nodes)
  end
  return blocks
end

---@param analysis luacpi.Analysis
---@param loop luacpi.LoopFacts
---@return integer[] edges the calls in it; a tail call leaves a loop, and is not in it
function loops.calls(analysis, loop)
  local graph, edges = analysis.graph, {}
  for _, block in ipairs(loops.blocks(loop)) do
    for edge in graph:outgoing(block) do
      edges[#edges + 1] = graph.kind[edge] == "call" and edge or nil
    end
  end
  return edges
end

return loops
