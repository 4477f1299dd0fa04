-- Joins the calls that did not return to the places where an exception or `longjmp` came down, so
-- that a loop which catches them stays whole. No table says which call led where: counts decide.
local landings = {}

---@param graph luacpi.FlowGraph
---@param start integer
---@param reached table<integer, integer> gains each node that `start` leads to, with its distance
---@param distance integer
local function spread(graph, start, reached, distance)
  local queue = { start }
  reached[start] = reached[start] or distance
  for _, node in ipairs(queue) do
    for _, edge in ipairs(graph.outgoing[node]) do
      local to = graph.to[edge]
      if not reached[to] then
        queue[#queue + 1], reached[to] = to, reached[node] + 1
      end
    end
  end
end

---The reached call that was left as often as wanted, else most often; the earliest of equals.
---@param unreturned table<integer, integer>
---@param reached table<integer, integer>
---@param wanted integer
---@return integer? node
local function likeliest_call(unreturned, reached, wanted)
  local best, best_score = nil, 0
  for node, count in pairs(unreturned) do
    local score = not reached[node] and 0 or count == wanted and math.maxinteger or count
    local lead = best and score == best_score and reached[best] - reached[node]
    if score > best_score or lead and (lead > 0 or lead == 0 and node < best) then
      best, best_score = node, score
    end
  end
  return best
end

---`setjmp` returns a second time to take its other branch. An edge to its return site would make a
---loop of every `longjmp`, so the edge goes to that branch, unless every branch leads to the call.
---@param graph luacpi.FlowGraph
---@param landing integer
---@param call integer
---@return integer node
local function other_branch(graph, landing, call)
  for _, edge in ipairs(graph.outgoing[landing]) do
    local reached = { [landing] = 0 }
    spread(graph, graph.to[edge], reached, 0)
    if not reached[call] then
      return graph.to[edge]
    end
  end
  return landing
end

---@class luacpi.Landing
---@field node integer
---@field count integer
---@field is_return_site boolean

---@param graph luacpi.FlowGraph
---@param arrivals luacpi.Landing[]
---@param unreturned table<integer, integer> by node that ends in a call
function landings.connect(graph, arrivals, unreturned)
  local reached = {}
  spread(graph, 1, reached, 0)
  for _, landing in ipairs(arrivals) do
    local wanted = landing.count
    local call = likeliest_call(unreturned, reached, wanted)
    while call do
      local edge, count = #graph.from + 1, math.min(wanted, unreturned[call])
      local to = landing.is_return_site and other_branch(graph, landing.node, call) or landing.node
      graph.from[edge], graph.to[edge], graph.count[edge] = call, to, count
      table.insert(graph.outgoing[call], edge)
      spread(graph, to, reached, reached[call] + 1)
      wanted, unreturned[call] = wanted - count, unreturned[call] - count
      call = wanted > 0 and likeliest_call(unreturned, reached, wanted) or nil
    end
  end
end

return landings
