-- Which instruction ran just before the first of a block, and how often.
local collections = require("luacpi.collections")

local TAIL_CALL_DEPTH = 8

---A block from whose end control came, and how the stack was then.
---@class luacpi.Origin
---@field block integer? nil for the call that the sampled stack shows
---@field weight number
---@field beneath integer? the block whose call it returned from
---@field above boolean? it is a caller that the stack does not show

---@param analysis luacpi.Analysis
---@return table<integer, table<integer, number>> # by function: each returning block's share
local function exit_finder(analysis)
  local graph, functions, all = analysis.graph, analysis.functions, analysis.blocks
  local exits, depth = {}, 0
  local function find(_, func)
    local shares, calls = {}, math.max(analysis.calls.count[func], 1)
    exits[func], depth = {}, depth + 1 -- ends cycles of tail calls
    for _, block in ipairs(functions.all[func].blocks) do
      shares[block] = all.ending[block] == "return" and all.count[block] / calls or nil
    end
    for _, edge in ipairs(depth < TAIL_CALL_DEPTH and analysis.calls.tails_out[func] or {}) do
      for block, share in pairs(exits[functions.of[graph.to[edge]]]) do
        shares[block] = (shares[block] or 0) + share * graph.count[edge] / calls
      end
    end
    exits[func], depth = shares, depth - 1
    return shares
  end
  return setmetatable(exits, { __index = find })
end

---@param origins luacpi.Origin[]
---@param more luacpi.Origin[]
---@param weight number that they are to have together
local function add_scaled(origins, more, weight)
  local sum = 0
  for _, origin in ipairs(more) do
    sum = sum + origin.weight
  end
  for _, origin in ipairs(sum > 0 and more or {}) do
    origin.weight = origin.weight * weight / sum
    origins[#origins + 1] = origin
  end
end

---@param analysis luacpi.Analysis
---@param exits table<integer, table<integer, number>>
---@param call integer a block
---@return luacpi.Origin[]
local function returns_to(analysis, exits, call)
  local graph, weights, origins = analysis.graph, {}, {}
  for edge in graph:outgoing(call) do
    local callee = graph.kind[edge] == "call" and analysis.functions.of[graph.to[edge]]
    for block, share in pairs(callee and exits[callee] or {}) do
      weights[block] = (weights[block] or 0) + share * graph.count[edge]
    end
  end
  for block, weight in pairs(weights) do
    origins[#origins + 1] = { block = block, weight = weight, beneath = call }
  end
  table.sort(origins, function(a, b) return a.block < b.block end)
  return origins
end

---@param analysis luacpi.Analysis
---@param exits table<integer, table<integer, number>>
---@param block integer
---@param stack_shows_call boolean whether the sample's caller is one that calls the block
---@return luacpi.Origin[] # whose weights add up to 1
local function origins_of(analysis, exits, block, stack_shows_call)
  local graph, of = analysis.graph, analysis.functions.of
  local origins, calls, jumps, entered = {}, {}, {}, 0
  for edge in graph:incoming(block) do
    local from, kind, count = graph.from[edge], graph.kind[edge], graph.count[edge]
    if kind == "return" then
      add_scaled(origins, returns_to(analysis, exits, from --[[@as integer]]), count)
    elseif kind == "call" or of[from] ~= of[block] then
      entered = entered + count
      local origin = { block = from, weight = count, above = kind == "call" }
      table.insert(origin.above and calls or jumps, origin)
    else
      table.insert(origins, { block = from, weight = count })
    end
  end
  local entries, shares = stack_shows_call and { { weight = 1 } } or jumps[1] and jumps or calls, {}
  add_scaled(origins, entries, entered)
  add_scaled(shares, origins, 1)
  return shares
end

---@param analysis luacpi.Analysis
---@return fun(block: integer, caller: integer?): luacpi.Origin[] # `caller` is a block on the stack
return function(analysis)
  local graph, exits = analysis.graph, exit_finder(analysis)
  local callers = collections.memo(function(block)
    local set = {}
    for edge in graph:incoming(block) do
      set[graph.from[edge]] = graph.kind[edge] == "call" or set[graph.from[edge]]
    end
    return set
  end)
  local known = collections.memo(function(key) -- a block, negated if the stack shows its call
    return origins_of(analysis, exits, math.abs(key), key < 0)
  end)
  return function(block, caller)
    return known[callers[block][caller] and -block or block]
  end
end
