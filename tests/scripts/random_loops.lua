-- Holds the loop finder against a slow one that follows the definition, on random walks through
-- random graphs. Then gives it a nest too deep for recursion or for quadratic time.
local forest = require("luacpi.analysis.forest")

local function add_edge(graph, from, to)
  local edge = #graph.from + 1
  graph.from[edge], graph.to[edge], graph.count[edge] = from, to, 0
  table.insert(graph.outgoing[from], edge)
  return edge
end

local function new_graph()
  return { executions = {}, outgoing = {}, from = {}, to = {}, count = {} }
end

local function random_walk()
  local size, targets, graph, node_of, edge_of = math.random(2, 12), {}, new_graph(), {}, {}
  for place = 1, size do
    targets[place] = { place % size + 1, math.random(size), math.random(place) }
  end
  local place, previous, trail = 1, nil, {}
  for step = 1, math.random(5, 300) do
    local node = node_of[place] or #graph.executions + 1
    node_of[place], trail[step] = node, node
    graph.executions[node] = (graph.executions[node] or 0) + 1
    graph.outgoing[node] = graph.outgoing[node] or {}
    if previous then
      local key = previous * 100 + node
      edge_of[key] = edge_of[key] or add_edge(graph, previous, node)
      graph.count[edge_of[key]] = graph.count[edge_of[key]] + 1
    end
    previous, place = node, targets[place][math.random(math.random(3))]
  end
  return graph, trail
end

local function preorder(graph, node, order)
  order.count = order.count + 1
  order[node] = order.count
  for _, edge in ipairs(graph.outgoing[node]) do
    if not order[graph.to[edge]] then
      preorder(graph, graph.to[edge], order)
    end
  end
  return order
end

local function closure(sources, targets, start, allowed)
  local set, grew = start, true
  while grew do
    grew = false
    for edge, from in ipairs(sources) do
      if set[from] and not set[targets[edge]] and allowed(edge) then
        set[targets[edge]], grew = true, true
      end
    end
  end
  return set
end

local function size_of(set)
  local size = 0
  for _ in pairs(set) do
    size = size + 1
  end
  return size
end

-- The strongly connected components of `nodes`, without the edges into `header`, that hold a cycle.
local function components(graph, nodes, header)
  local function allowed(edge)
    return nodes[graph.from[edge]] and nodes[graph.to[edge]] and graph.to[edge] ~= header
  end
  local found, placed = {}, {}
  for edge, node in ipairs(graph.to) do
    local after = closure(graph.from, graph.to, { [node] = true }, allowed)
    if allowed(edge) and after[graph.from[edge]] and not placed[node] then
      local component = {}
      for member in pairs(closure(graph.to, graph.from, { [node] = true }, allowed)) do
        component[member], placed[member] = after[member], after[member] or placed[member]
      end
      found[#found + 1] = component
    end
  end
  return found
end

-- The bodies of the loops on one header, innermost first, each with its back edges.
local function share_header(graph, component, header)
  local edges, levels = {}, {}
  for edge, to in ipairs(graph.to) do
    edges[#edges + 1] = to == header and component[graph.from[edge]] and edge or nil
  end
  table.sort(edges, function(a, b)
    return graph.count[a] > graph.count[b] or graph.count[a] == graph.count[b] and a < b
  end)
  local function body(first, last)
    local set = { [header] = true }
    for index = 1, #edges do
      local is_wanted = index <= #levels or index >= first and index <= last
      set[graph.from[edges[index]]] = is_wanted or set[graph.from[edges[index]]] or nil
    end
    return closure(graph.to, graph.from, set, function(edge)
      return graph.to[edge] ~= header and component[graph.from[edge]]
    end)
  end
  for index = 1, #edges - 1 do
    local others = 0
    for later = index + 1, #edges do
      others = others + graph.count[edges[later]]
    end
    local own, theirs = body(index, index), body(index + 1, #edges)
    local is_subset = size_of(theirs) == size_of(component) and size_of(own) < size_of(theirs)
    local grows = index == 1 or size_of(own) > size_of(levels[#levels])
    if graph.count[edges[index]] < 3 * others or not is_subset or not grows then
      break
    end
    levels[index] = own
  end
  levels[#levels + 1] = component
  return levels
end

local function describe(header, body, depth, invocations)
  local nodes = {}
  for node in pairs(body) do
    nodes[#nodes + 1] = node
  end
  table.sort(nodes)
  local members = table.concat(nodes, " ")
  return ("%d {%s} depth %d, entered %d"):format(header, members, depth, invocations)
end

-- Replays the walk. A loop on a shared header is entered afresh by the outer loop's back edges.
local function entries(trail, body, header, is_inner_edge)
  local all, at_side = 0, false
  for step, node in ipairs(trail) do
    local previous = trail[step - 1]
    if body[node] and (not body[previous] or node == header and not is_inner_edge(previous)) then
      all, at_side = all + 1, at_side or node ~= header
    end
  end
  return all, at_side
end

local function naive(graph, trail, nodes, outer_header, above, found)
  for _, component in ipairs(components(graph, nodes, outer_header)) do
    local header
    for node in pairs(component) do
      header = (not header or graph.order[node] < graph.order[header]) and node or header
    end
    local levels, sources = share_header(graph, component, header), {}
    for edge, to in ipairs(graph.to) do
      sources[graph.from[edge]] = to == header and edge or sources[graph.from[edge]]
    end
    local function rank(node) -- of its back edge, from the hottest
      local position = 1
      for other, edge in pairs(sources) do
        local lead = graph.count[edge] - graph.count[sources[node]]
        local is_ahead = component[other] and (lead > 0 or lead == 0 and edge < sources[node])
        position = is_ahead and position + 1 or position
      end
      return position
    end
    local outer = above
    for level = #levels, 1, -1 do
      local invocations, irreducible = entries(trail, levels[level], header, function(node)
        return level == #levels or rank(node) <= level
      end)
      if not (irreducible and outer.irreducible) then
        outer = { depth = outer.depth + 1, irreducible = irreducible }
        found[#found + 1] = describe(header, levels[level], outer.depth, invocations)
      end
      local own = {}
      for node in pairs(levels[level]) do
        own[node] = not (levels[level - 1] or {})[node] or nil
      end
      naive(graph, trail, own, header, outer, found)
    end
  end
  return found
end

local function body_of(loop, body)
  for _, node in ipairs(loop.nodes) do
    body[node] = true
  end
  for _, child in ipairs(loop.children) do
    body_of(child, body)
  end
  return body
end

local function compare(seed)
  math.randomseed(seed)
  local graph, trail = random_walk()
  graph.order = preorder(graph, 1, { count = 0 })
  local expected, actual = naive(graph, trail, graph.executions, nil, { depth = 0 }, {}), {}
  for index, loop in ipairs(forest.find(graph)) do
    actual[index] = describe(loop.header, body_of(loop, {}), loop.depth, loop.invocations)
  end
  table.sort(expected)
  table.sort(actual)
  local wanted, got = table.concat(expected, "\n"), table.concat(actual, "\n")
  assert(wanted == got, ("seed %d: expected\n%s\ngot\n%s"):format(seed, wanted, got))
  return #actual
end

-- Each level's loop goes round once more than it is entered.
local function check_deep_nest(depth)
  local graph = new_graph()
  for node = 1, 2 * depth do
    graph.executions[node], graph.outgoing[node] = math.min(node, 2 * depth + 1 - node) + 1, {}
  end
  for node = 1, 2 * depth - 1 do
    graph.count[add_edge(graph, node, node + 1)] =
      math.min(graph.executions[node], graph.executions[node + 1])
  end
  for level = 1, depth do
    graph.count[add_edge(graph, 2 * depth + 1 - level, level)] = 1
  end
  local loops = forest.find(graph)
  assert(#loops == depth and loops[depth].depth == depth and loops[depth].invocations == depth)
end

return {
  needs = {},
  report = function()
    local loops = 0
    for seed = 1, 1500 do
      loops = loops + compare(seed)
    end
    check_deep_nest(50000)
    print(("agreed on %d loops"):format(loops))
  end,
}
