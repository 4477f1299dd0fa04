-- Skid correction. An imprecise sample lands on the instruction after the one that took the time,
-- so it moves back by one: at the start of a block, along the edges that led there, in proportion
-- to their counts. Samples move whole, and so every sum stays exact.
local add_frames = require("luacpi.analysis.frames")
local blocks = require("luacpi.analysis.blocks")
local collections = require("luacpi.collections")
local origin_finder = require("luacpi.analysis.origins")

local skid = {}

---Samples on the nodes of a tree of calls. A node's id is above its parent's.
---@class luacpi.Hits
---@field parent integer[] by node; 0 for a root
---@field instruction integer[] by node
---@field truncated table<integer, true> where unwinding stopped: the nodes above are inferred
---@field raw luacpi.HitList
---@field corrected luacpi.HitList

---@class luacpi.HitList
---@field node integer[]
---@field sample integer[] its row of the `samples` table
---@field count integer[]
---@field weight integer[] scaled to the counted work

local GOLDEN_RATIO = 0.6180339887498949 -- its multiples spread evenly between 0 and 1
local FUSES_WITH_BRANCH = collections.set("cmp test add sub and inc dec")

---@param hits luacpi.Hits
---@return luacpi.NodeFinder
local function node_finder(hits)
  local known = collections.groups()
  return function(parent, instruction)
    local node = known[instruction][parent] or #hits.parent + 1
    known[instruction][parent] = node
    hits.parent[node], hits.instruction[node] = parent, instruction
    return node
  end
end

---A compare that fuses with its branch retires with it. If it loads, the time is the compare's.
---@param all luacpi.Blocks
---@param block integer
---@return integer instruction
local function blame_at_end(all, block)
  local last = all:last(block)
  if all.arch == "x86_64" and all.ending[block] == "branch" and all.length[block] > 1 then
    local text, _, loads = all:disassemble(last - 1)
    local name = loads and text and text:match("^%a+")
    if name and (FUSES_WITH_BRANCH[name] or FUSES_WITH_BRANCH[name:sub(1, -2)]) then
      return last - 1
    end
  end
  return last
end

---Shares whole samples out among origins. The phase decides who gets those that do not divide.
---@param count integer
---@param origins luacpi.Origin[]
---@param phase number 0 to 1
---@param give fun(origin: luacpi.Origin, count: integer)
local function apportion(count, origins, phase, give)
  local given, share = 0, 0
  for position, origin in ipairs(origins) do
    share = share + origin.weight
    local due = position == #origins and count or math.min(math.floor(count * share + phase), count)
    if due > given then
      give(origin, due - given)
      given = due
    end
  end
end

---@param analysis luacpi.Analysis
---@param hits luacpi.Hits
---@param node_at luacpi.NodeFinder
---@return fun(node: integer, count: integer, emit: fun(node: integer, count: integer))
local function mover(analysis, hits, node_at)
  local all, origins_of, phases = analysis.blocks, origin_finder(analysis), {}
  local blamed = collections.memo(function(block) return blame_at_end(all, block) end)
  local repeats = collections.memo(function(instruction)
    return select(5, all:disassemble(instruction)) or false
  end)

  local function node_of(origin, parent)
    if origin.beneath then
      parent = node_at(parent, all:last(origin.beneath))
    elseif origin.above then
      parent = hits.parent[parent] or 0
    end
    return origin.block and node_at(parent, blamed[origin.block]) or parent
  end

  return function(node, count, emit)
    local parent, instruction = hits.parent[node], hits.instruction[node]
    local block, index = blocks.split(instruction)
    if repeats[instruction] then
      return emit(node, count)
    elseif index > 1 then
      return emit(node_at(parent, instruction - 1), count)
    end
    local origins = origins_of(block, parent > 0 and blocks.split(hits.instruction[parent]) or nil)
    if #origins == 0 then
      return emit(node, count)
    end
    phases[block] = ((phases[block] or 0) + GOLDEN_RATIO) % 1
    apportion(count, origins, phases[block], function(origin, part)
      emit(node_of(origin, parent), part)
    end)
  end
end

---@param list luacpi.HitList
---@param node integer
---@param sample integer
---@param count integer
---@param weight integer
local function add_hit(list, node, sample, count, weight)
  local hit = #list.node + 1
  list.node[hit], list.sample[hit], list.count[hit], list.weight[hit] = node, sample, count, weight
end

---@param analysis luacpi.Analysis
---@param hits luacpi.Hits
---@param node_at luacpi.NodeFinder
local function add_samples(analysis, hits, node_at)
  local node_of_frame = add_frames(analysis, hits, node_at)
  local move = mover(analysis, hits, node_at)
  local rows = analysis.tables.samples:rows("event", "frame", "count", "weight")
  for sample, event_id, frame, count, weight in rows do
    local event, node = analysis.runs.events[event_id], node_of_frame[frame]
    weight = collections.round(weight * event.scale)
    add_hit(hits.raw, node, sample, count, weight)
    if event.precise or count <= 0 then
      add_hit(hits.corrected, node, sample, count, weight)
    else
      move(node, count, function(to, part)
        local part_weight = part == count and weight or weight // count * part
        add_hit(hits.corrected, to, sample, part, part_weight)
        count, weight = count - part, weight - part_weight
      end)
    end
  end
end

---@param analysis luacpi.Analysis
---@return luacpi.Hits
function skid.build(analysis)
  local hits = { parent = {}, instruction = {}, truncated = {} }
  hits.raw = { node = {}, sample = {}, count = {}, weight = {} }
  hits.corrected = { node = {}, sample = {}, count = {}, weight = {} }
  add_samples(analysis, hits, node_finder(hits))
  return hits
end

return skid
