-- Finds the loops of a control-flow graph in one depth-first search, in near-linear time.
--
-- When the search leaves a node that back edges lead to, the nodes that reach those edges form a
-- loop, and collapse into that node. Other edges wait at the nearest common ancestor of their ends,
-- so a side entry into an irreducible cycle is not followed until a loop can hold both its ends.
local collections = require("luacpi.collections")

local append = collections.append

local forest = {}

local INNER_LOOP_RATIO = 3

---Nodes count from 1. The search starts at node 1, then at each that it has not reached.
---@class luacpi.FlowGraph
---@field executions integer[] by node
---@field outgoing integer[][] edges, by node
---@field from integer[]
---@field to integer[]
---@field count integer[]

---@class luacpi.Cycle
---@field header integer
---@field nodes integer[] those in no nested loop
---@field back_edges integer[]
---@field parent luacpi.Cycle?
---@field children luacpi.Cycle[]
---@field depth integer
---@field invocations integer
---@field iterations integer
---@field header_entries integer the invocations that began at the header
---@field irreducible boolean
---@field dissolved boolean?

---@class luacpi.Search
---@field graph luacpi.FlowGraph
---@field collapsed table<integer, integer> union-find: the node that stands for a node
---@field outermost table<integer, luacpi.Cycle> the loop that a node stands for
---@field incoming table<integer, integer[]> the edges to follow backwards from such a node
---@field found luacpi.Cycle[] inner ones first

---@param links table<integer, integer>
---@param node integer
---@return integer root
local function find(links, node)
  local root = node
  while links[root] do
    root = links[root]
  end
  while node ~= root do
    links[node], node = root, links[node]
  end
  return root
end

---@param search luacpi.Search
---@param header integer
---@param back_edges integer[]
---@return integer[] body the collapsed nodes that reach the edges, without the header
local function body_of(search, header, back_edges)
  local body, seen, edges, visited = {}, { [header] = true }, back_edges, 0
  while edges do
    for _, edge in ipairs(edges) do
      local node = find(search.collapsed, search.graph.from[edge])
      body[#body + 1], seen[node] = not seen[node] and node or nil, true
    end
    visited = visited + 1
    edges = body[visited] and (search.incoming[body[visited]] or {})
  end
  return body
end

---@param search luacpi.Search
---@param header integer
---@param back_edges integer[]
local function collapse(search, header, back_edges)
  local graph, sharing = search.graph, search.outermost[header]
  local repeats = collections.sum(back_edges, graph.count)
  local loop = { header = header, nodes = {}, children = {}, back_edges = back_edges }
  local members, entries = body_of(search, header, back_edges), -repeats
  for _, node in ipairs(members) do
    entries = entries - collections.sum(search.incoming[node] or {}, graph.count)
    search.collapsed[node] = header
  end
  table.insert(members, header)
  for _, node in ipairs(members) do
    local inner = search.outermost[node]
    entries = entries + (inner and inner.invocations or graph.executions[node])
    if inner then
      inner.parent = loop
    else
      table.insert(loop.nodes, node)
    end
  end
  loop.iterations = sharing and sharing.header_entries or graph.executions[header]
  loop.header_entries = math.max(loop.iterations - repeats, 0)
  loop.invocations = math.max(entries, loop.header_entries, 1)
  loop.irreducible = entries > loop.header_entries
  search.outermost[header] = loop
  table.insert(search.found, loop)
end

---Whether the first back edge closes an inner loop on the header that it shares with the others.
---@param search luacpi.Search
---@param header integer
---@param hottest integer
---@param others integer[]
---@return boolean
local function is_inner(search, header, hottest, others)
  local count = search.graph.count
  if #others == 0 or count[hottest] < INNER_LOOP_RATIO * collections.sum(others, count) then
    return false
  end
  local own, theirs = body_of(search, header, { hottest }), body_of(search, header, others)
  local is_new = #own > 0 or not search.outermost[header]
  return is_new and #own < #theirs and (#own == 0 or collections.set(theirs)[own[1]] == true)
end

---@param search luacpi.Search
---@param header integer
---@param back_edges integer[]
local function close_loops(search, header, back_edges)
  local count = search.graph.count
  table.sort(back_edges, function(a, b)
    return count[a] > count[b] or count[a] == count[b] and a < b
  end)
  local others = table.move(back_edges, 2, #back_edges, 1, {})
  while is_inner(search, header, back_edges[1], others) do
    collapse(search, header, { back_edges[1] })
    back_edges, others = others, table.move(others, 2, #others, 1, {})
  end
  collapse(search, header, back_edges)
end

---@param search luacpi.Search
---@param root integer
---@param taken table<integer, integer> how many of its edges each node that was reached has had
---@param left table<integer, integer> union-find from a finished node to its open ancestor, or 0
local function search_from(search, root, taken, left)
  local graph, path, waiting, back_edges = search.graph, { root }, {}, {}
  taken[root] = 0
  while #path > 0 do
    local node = path[#path]
    taken[node] = taken[node] + 1
    local edge = graph.outgoing[node][taken[node]]
    local to = graph.to[edge]
    if not edge then
      for _, ready in ipairs(waiting[node] or {}) do
        append(search.incoming, find(search.collapsed, graph.to[ready]), ready)
      end
      if back_edges[node] then
        close_loops(search, node, back_edges[node])
      end
      path[#path] = nil
      left[node] = path[#path] or 0
    elseif not taken[to] then
      append(waiting, node, edge)
      path[#path + 1], taken[to] = to, 0
    elseif left[to] then
      append(waiting, find(left, to), edge)
    else
      append(back_edges, to, edge)
    end
  end
end

---An irreducible cycle has no true header, and taking one away mostly leaves another such cycle: a
---threaded interpreter would nest once for each opcode. Those directly within another join it.
---@param found luacpi.Cycle[]
---@return luacpi.Cycle[] # outer ones first
local function arrange(found)
  local loops = {}
  for index = #found, 1, -1 do
    local loop = found[index]
    local parent = loop.parent and loop.parent.dissolved and loop.parent.parent or loop.parent
    loop.parent, loop.depth = parent, parent and parent.depth + 1 or 1
    if parent and parent.irreducible and loop.irreducible then
      loop.dissolved = true
      collections.extend(parent.nodes, loop.nodes)
    else
      table.insert(loops, loop)
      table.insert(parent and parent.children or {}, loop)
    end
  end
  return loops
end

---@param graph luacpi.FlowGraph
---@return luacpi.Cycle[] # each after its parent
function forest.find(graph)
  local search = { graph = graph, collapsed = {}, outermost = {}, incoming = {}, found = {} }
  local taken, left = {}, {}
  for root = 1, #graph.executions do
    if not taken[root] then
      search_from(search, root, taken, left)
    end
  end
  return arrange(search.found)
end

return forest
