-- Functions and loops as one tree. Each stands once, under its immediate dominator: the innermost
-- function or loop through which every way to it passes.
local collections = require("luacpi.collections")

local structure = {}

---@class luacpi.Node
---@field row luacpi.Function|luacpi.Loop
---@field children luacpi.Node[] the most expensive first, callees included

---@alias luacpi.Links table<any, any[]>

---@param profile luacpi.Profile
---@return luacpi.Links successors
---@return luacpi.Links predecessors
local function graph_of(profile)
  local successors, predecessors = {}, {}
  local function connect(from, to)
    if to and to ~= from then
      collections.append(successors, from, to)
      collections.append(predecessors, to, from)
    end
  end
  for _, loop in ipairs(profile:loops({ all = true })) do
    connect(loop.parent or loop.func, loop)
  end
  for _, func in ipairs(profile:functions({ all = true })) do
    for _, call in ipairs(func:callees()) do
      for _, site in ipairs(call.sites) do
        connect(site.instruction.loop or func, call.callee)
        connect(site.instruction.loop or func, site.via)
      end
    end
  end
  return successors, predecessors
end

---Appends what `start` reaches to `order`, in postorder.
---@param successors luacpi.Links
---@param start any
---@param order any[]
---@param rank table<any, integer> each node's place in `order`; 0 while it is being searched
local function search(successors, start, order, rank)
  rank[start] = 0
  for _, successor in ipairs(successors[start] or {}) do
    if not rank[successor] then
      search(successors, successor, order, rank)
    end
  end
  table.insert(order, start)
  rank[start] = #order
end

---The profile itself is the root. It leads to what nothing calls, then to any cycle left over.
---@param profile luacpi.Profile
---@return any[] order
---@return table<any, integer> rank
---@return luacpi.Links predecessors
local function postorder(profile)
  local successors, predecessors = graph_of(profile)
  local functions, order, rank = profile:functions({ all = true }), {}, {}
  for _, uncalled_only in ipairs({ true, false }) do
    for _, func in ipairs(functions) do
      if not rank[func] and not (uncalled_only and predecessors[func]) then
        collections.append(predecessors, func, profile)
        search(successors, func, order, rank)
      end
    end
  end
  table.insert(order, profile)
  rank[profile] = #order
  return order, rank, predecessors
end

---The iteration of Cooper, Harvey and Kennedy, on ranks.
---@param order any[]
---@param rank table<any, integer>
---@param predecessors luacpi.Links
---@return integer[]
local function dominators(order, rank, predecessors)
  local dominator = { [#order] = #order }
  local function meet(left, right)
    while left ~= right do
      left, right = math.max(left, right), dominator[math.min(left, right)]
    end
    return left
  end
  repeat
    local settled = true
    for index = #order - 1, 1, -1 do
      local common
      for _, predecessor in ipairs(predecessors[order[index]]) do
        local other = rank[predecessor]
        common = dominator[other] and meet(common or other, other) or common
      end
      settled = settled and dominator[index] == common
      dominator[index] = common
    end
  until settled
  return dominator
end

---@param nodes luacpi.Node[]
---@param rank table<any, integer>
local function sort(nodes, rank)
  local cycles, executed = {}, {}
  for _, node in ipairs(nodes) do
    cycles[node] = node.row.total_cycles or 0
    executed[node] = node.row.total_executed or node.row.executed or 0
  end
  table.sort(nodes, function(left, right)
    if cycles[left] ~= cycles[right] then
      return cycles[left] > cycles[right]
    elseif executed[left] ~= executed[right] then
      return executed[left] > executed[right]
    end
    return rank[left.row] < rank[right.row]
  end)
end

---A row that fails --filter gives its place to the rows beneath it.
---@param profile luacpi.Profile
---@return luacpi.Node[] roots
function structure.tree(profile)
  local order, rank, predecessors = postorder(profile)
  local dominator = dominators(order, rank, predecessors)
  local shown = {}
  for _, rows in ipairs({ profile:functions(), profile:loops() }) do
    for _, row in ipairs(rows) do
      shown[row] = true
    end
  end
  local children = { [#order] = {} }
  local lists = { children[#order] }
  for index = #order - 1, 1, -1 do
    local siblings = children[dominator[index]]
    children[index] = shown[order[index]] and {} or siblings
    if shown[order[index]] then
      table.insert(siblings, { row = order[index], children = children[index] })
      table.insert(lists, children[index])
    end
  end
  for _, list in ipairs(lists) do
    sort(list, rank)
  end
  return children[#order]
end

return structure
