-- A function's control flow in the DOT language. Graphviz is given boxes and numbers, never a
-- name: the page draws the graph at the places that it finds.
local code = require("luacpi.html.code")
local collections = require("luacpi.collections")
local listing = require("luacpi.rows.listing")
local native = require("luacpi.native")
local text = require("luacpi.text")

local graph = {}

-- Layout time grows steeply with these. A larger function shows its hottest part.
local FULLY_DRAWN = 50 -- functions, the hottest
local MOST_BLOCKS, MOST_BLOCKS_OF_OTHERS, EDGES_PER_BLOCK = 100, 40, 2
local WEIGHT_SCALE = 1e12 -- makes integers of shares
local HEAVIEST = 8 -- how much more than a rare edge the most frequent one pulls

-- Lengths are in inches of 72 pixels. web/page/graph-pane.js has the size of a box too.
-- Without `newrank`, Graphviz 2.43 corrupts its heap on some graphs with clusters.
local STYLE = [[
graph [nodesep=0.22 ranksep=0.2 newrank=true fontsize=11 labeljust=l]
node [shape=box fixedsize=true label="" width=2.3 height=0.58]
edge [fontsize=11 arrowsize=0.6]
]]

---@param func luacpi.Function
---@param blocks luacpi.Block[]
---@param most integer
---@return integer[] # the positions, from 0, of the entry and of the blocks hot by either measure
local function hottest(func, blocks, most)
  local weights = {}
  for index, block in ipairs(blocks) do
    local part = (block.cycles or 0) / math.max(func.cycles or 0, 1)
      + (block.executed or 0) / math.max(func.executed or 0, 1)
    weights[index] = collections.round((block.address == func.address and 3 or part) * WEIGHT_SCALE)
  end
  local order, kept = native.sort(collections.sequence(#blocks), "descending", weights), {}
  for rank = 1, math.min(#order, most) do
    kept[rank] = order[rank] - 1
  end
  table.sort(kept)
  return kept
end

---@alias luacpi.DrawnEdge { from: integer, to: integer, count: integer, is_direct: boolean }

---The edges between the kept blocks. One that leads elsewhere is followed along the most frequent
---way until it comes back, and then has no count of its own.
---@param all luacpi.FlowEdge[]
---@param kept table<integer, true>
---@return luacpi.DrawnEdge[] # the most frequent first
local function edges_among(all, kept)
  local usual, found, by_ends = {}, {}, {}
  for _, edge in ipairs(all) do
    usual[edge[1]] = usual[edge[1]] or edge[2]
  end
  for _, edge in ipairs(all) do
    local from, to, passed = edge[1], edge[2], {}
    while kept[from] and to and not kept[to] and not passed[to] do
      passed[to], to = true, usual[to]
    end
    if kept[from] and kept[to] then
      local is_direct = to == edge[2]
      local ends = ("%d %d %s"):format(from, to, is_direct)
      if not by_ends[ends] then
        by_ends[ends] = { from = from, to = to, count = 0, is_direct = is_direct }
        found[#found + 1] = by_ends[ends]
      end
      by_ends[ends].count = by_ends[ends].count + edge[3]
    end
  end
  return listing.ranked(found, "count", "to")
end

---@param catalog luacpi.Catalog
---@param blocks luacpi.Block[]
---@param kept integer[]
---@return string # the blocks, each within the clusters of its loops
local function nodes_in_loops(catalog, blocks, kept)
  local lines = {}
  for index, position in ipairs(kept) do
    local line, loop = ('%d [id="block %d"]'):format(position, position), blocks[position + 1].loop
    while loop do
      local number = catalog.loops.number[loop]
      line = ('subgraph cluster%d { id="loop %d" label=loop %s }'):format(number, number, line)
      loop = loop.parent
    end
    lines[index] = line
  end
  return table.concat(lines, "\n")
end

---@param block luacpi.Block
---@param target luacpi.Block
---@return boolean
local function is_back_edge(block, target)
  local loop = block.loop
  while loop and loop.header ~= target do
    loop = loop.parent
  end
  return loop ~= nil
end

---Frequent edges stay straight. A back edge is reversed, to keep its loop's header on top.
---@param edge luacpi.DrawnEdge
---@param blocks luacpi.Block[]
---@param highest_count integer
---@return string
local function edge_statement(edge, blocks, highest_count)
  local from, to, count = edge.from, edge.to, edge.is_direct and edge.count
  local label = count and " " .. text.short(count) .. "  " or ""
  local attributes = ('id="edge %d %d %d" label="%s"'):format(from, to, count or -1, label)
  if is_back_edge(blocks[from + 1], blocks[to + 1]) then
    return ("%d -> %d [dir=back %s]"):format(to, from, attributes)
  end
  local weight = 1 + HEAVIEST * edge.count // highest_count
  return ("%d -> %d [weight=%d %s]"):format(from, to, weight, attributes)
end

---@param catalog luacpi.Catalog
---@param func luacpi.Function
---@param heat_rank integer the function's, from 1
---@return string
function graph.dot(catalog, func, heat_rank)
  local blocks = func:blocks({ all = true })
  local most = heat_rank <= FULLY_DRAWN and MOST_BLOCKS or MOST_BLOCKS_OF_OTHERS
  local kept = hottest(func, blocks, most)
  local lines = { "digraph {", STYLE, nodes_in_loops(catalog, blocks, kept) }
  local edges = edges_among(code.edges(blocks), collections.set(kept))
  for rank = 1, math.min(#edges, EDGES_PER_BLOCK * most) do
    lines[#lines + 1] = edge_statement(edges[rank], blocks, edges[1].count)
  end
  return table.concat(lines, "\n") .. "\n}\n"
end

return graph
