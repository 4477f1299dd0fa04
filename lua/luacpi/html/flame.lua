-- The tree of the flame graph: sampled stacks, with the loops that each frame was in. Without
-- samples it holds instructions executed, by module, function and loop.
local flame = {}

local SMALLEST = 1 / 20000 -- of the whole; a smaller frame counts as a part of its parent
local TRUNCATED = { kind = "truncated" }

---@class luacpi.FlameNode
---@field row table?
---@field weight integer
---@field children luacpi.FlameNode[]
---@field by_row table<table, luacpi.FlameNode>

---@param row table?
---@return luacpi.FlameNode
local function new_node(row)
  return { row = row, weight = 0, children = {}, by_row = {} }
end

---@param node luacpi.FlameNode
---@param row table
---@param weight integer
---@return luacpi.FlameNode # the child for that row, which gains the weight
local function descend(node, row, weight)
  local child = node.by_row[row]
  if not child then
    child = new_node(row)
    node.by_row[row], node.children[#node.children + 1] = child, child
  end
  child.weight = child.weight + weight
  return child
end

---@param node luacpi.FlameNode
---@param loop luacpi.Loop?
---@param weight integer
---@return luacpi.FlameNode
local function descend_loops(node, loop, weight)
  return loop and descend(descend_loops(node, loop.parent, weight), loop, weight) or node
end

---@param root luacpi.FlameNode
---@param profile luacpi.Profile
local function add_stacks(root, profile)
  for _, stack in ipairs(profile:stacks()) do
    local weight = stack.cycles
    local node = stack.truncated and descend(root, TRUNCATED, weight) or root
    root.weight = root.weight + weight
    for _, frame in ipairs(stack.frames) do
      node = descend_loops(descend(node, frame.func, weight), frame.loop, weight)
    end
  end
end

---@param root luacpi.FlameNode
---@param profile luacpi.Profile
local function add_counts(root, profile)
  for _, func in ipairs(profile:functions()) do
    local weight = func.executed or 0
    local node = descend(descend(root, func.module, weight), func, weight)
    root.weight = root.weight + weight
    for _, loop in ipairs(func:loops({ all = true })) do
      descend(descend_loops(node, loop.parent, 0), loop, loop.executed or 0)
    end
  end
end

---@param catalog luacpi.Catalog
---@return table # columns with an entry for each frame; the root is first, and parents lead
function flame.describe(catalog)
  local root = new_node()
  local add = catalog.metric == "cycles" and add_stacks or add_counts
  add(root, catalog.profile)
  local numberings =
    { module = catalog.modules, ["function"] = catalog.functions, loop = catalog.loops }
  local nodes, parents, kinds, items, weights = { root }, { -1 }, {}, {}, {}
  for index, node in ipairs(nodes) do
    local kind = node.row and node.row.kind or "all"
    kinds[index], weights[index] = kind:sub(1, 1), node.weight
    items[index] = numberings[kind] and numberings[kind].number[node.row] or 0
    for _, child in ipairs(node.children) do
      if child.weight > SMALLEST * root.weight then
        nodes[#nodes + 1], parents[#nodes + 1] = child, index - 1
      end
    end
  end
  return { parents = parents, kinds = table.concat(kinds), items = items, weights = weights }
end

return flame
