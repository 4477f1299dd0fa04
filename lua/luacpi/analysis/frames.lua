-- Turns the sampled frames into nodes of the call tree.
--
-- A stack that was too deep to unwind lacks its outer frames, whose totals would then come out too
-- low. It is hung where its outermost function mostly ran in whole stacks; failing that, beneath
-- the callers that counted most.
local blocks = require("luacpi.analysis.blocks")
local collections = require("luacpi.collections")

---@alias luacpi.NodeFinder fun(parent: integer, instruction: integer): integer

---@param analysis luacpi.Analysis
---@param frame integer
---@return integer
local function function_of(analysis, frame)
  return analysis.functions.of[blocks.split(analysis.blocks.of_frame[frame])]
end

---@param analysis luacpi.Analysis
---@param callers integer[]
---@param node_of integer[] only for the frames of whole stacks
---@return table<integer, integer> # by function, its frame with the most samples beneath
local function heaviest_frames(analysis, callers, node_of)
  local beneath, heaviest = {}, {}
  for _, frame, count in analysis.tables.samples:rows("frame", "count") do
    beneath[frame] = (beneath[frame] or 0) + count
  end
  for frame = #analysis.tables.frames, 1, -1 do
    local caller, count = callers[frame] or 0, beneath[frame] or 0
    local func = function_of(analysis, frame)
    beneath[caller], beneath[frame] = (beneath[caller] or 0) + count, count
    if node_of[frame] and count >= (beneath[heaviest[func]] or 0) then
      heaviest[func] = frame
    end
  end
  return heaviest
end

---@param analysis luacpi.Analysis
---@param func integer
---@param passed table<integer, true> functions to leave out
---@return integer? edge
local function heaviest_call(analysis, func, passed)
  local graph, best, most = analysis.graph, nil, 0
  for _, edge in ipairs(analysis.calls.incoming[func]) do
    local weight = analysis.totals:weight_of_edge(edge)
    if weight > most and not passed[analysis.functions.of[graph.from[edge]]] then
      best, most = edge, weight
    end
  end
  return best
end

---@param analysis luacpi.Analysis
---@param func integer
---@param heaviest table<integer, integer>
---@return integer[] calls the instructions that likely led to the function, innermost first
---@return integer? frame of a whole stack, that is in the function of the last of them
local function likely_callers(analysis, func, heaviest)
  local graph, calls, passed = analysis.graph, {}, {}
  while not heaviest[func] do
    passed[func] = true
    local edge = heaviest_call(analysis, func, passed)
    if not edge then
      break
    end
    calls[#calls + 1] = graph.kind[edge] == "call" and analysis.blocks:last(graph.from[edge]) or nil
    func = analysis.functions.of[graph.from[edge]]
  end
  return calls, heaviest[func]
end

---@param analysis luacpi.Analysis
---@param hits luacpi.Hits
---@param node_at luacpi.NodeFinder
---@return integer[] node_of_frame
return function(analysis, hits, node_at)
  local view, of_frame, node_of, cut_off = analysis.tables.frames, analysis.blocks.of_frame, {}, {}
  for frame, caller, truncated in view:rows("caller", "truncated") do
    if caller and node_of[caller] or not caller and not truncated then
      node_of[frame] = node_at(node_of[caller] or 0, of_frame[frame])
    else
      cut_off[#cut_off + 1] = frame
    end
  end

  local callers = view:column("caller")
  local heaviest = cut_off[1] and heaviest_frames(analysis, callers, node_of)
  local parents = collections.memo(function(func)
    local calls, frame = likely_callers(analysis, func, heaviest)
    local parent = node_of[callers[frame]] or 0
    for index = #calls, 1, -1 do
      parent = node_at(parent, calls[index])
    end
    return parent
  end)
  for _, frame in ipairs(cut_off) do
    if callers[frame] then
      node_of[frame] = node_at(node_of[callers[frame]], of_frame[frame])
    else -- a node of its own, so that whole stacks are not taken for truncated ones
      local parent = parents[function_of(analysis, frame)]
      local node = #hits.parent + 1
      hits.parent[node], hits.instruction[node] = parent, of_frame[frame]
      node_of[frame], hits.truncated[node] = node, true
    end
  end
  return node_of
end
