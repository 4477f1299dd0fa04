-- The executed edges between blocks. An edge of the `edges` table keeps its id; after those come
-- the edges within spans, and from each call to its return site. Lists run from the most frequent.
local collections = require("luacpi.collections")
local native = require("luacpi.native")

local graph = {}

---@class luacpi.BlockGraph
---@field from (integer|false)[] false for an edge whose ends never ran
---@field to (integer|false)[]
---@field count integer[]
---@field kind luacpi.EdgeKind[]
---@field first_out (integer|false)[] by block
---@field next_out (integer|false)[] by edge
---@field first_in (integer|false)[]
---@field next_in (integer|false)[]
local Graph = {}
Graph.__index = Graph

local KIND_OF_ENDING = {
  branch = "branch",
  jump = "jump",
  ["indirect jump"] = "jump",
  call = "call",
  ["indirect call"] = "call",
}

---@param first (integer|false)[]
---@param following (integer|false)[]
---@param block integer
---@return fun(): integer?
local function walk(first, following, block)
  local pending = first[block]
  return function()
    local edge = pending
    pending = edge and following[edge]
    return edge or nil
  end
end

---@param block integer
---@return fun(): integer? edges
function Graph:outgoing(block)
  return walk(self.first_out, self.next_out, block)
end

---@param block integer
---@return fun(): integer? edges
function Graph:incoming(block)
  return walk(self.first_in, self.next_in, block)
end

---@param self luacpi.BlockGraph
---@param from integer?
---@param to integer?
---@param count integer
---@param kind luacpi.EdgeKind
---@return integer edge
local function add(self, from, to, count, kind)
  local edge = #self.kind + 1
  self.from[edge], self.to[edge] = to and from or false, from and to or false
  self.count[edge], self.kind[edge] = count, kind
  self.next_out[edge], self.next_in[edge] = false, false
  return edge
end

---@param self luacpi.BlockGraph
---@param edge integer
local function link(self, edge)
  local from, to = self.from[edge], self.to[edge]
  if from and to then
    self.next_out[edge], self.first_out[from] = self.first_out[from], edge
    self.next_in[edge], self.first_in[to] = self.first_in[to], edge
  end
end

---@param blocks luacpi.Blocks
---@return table<integer, table<integer, integer>> starting by module and address
---@return table<integer, table<integer, integer>> ending by module and last instruction's address
local function index_blocks(blocks)
  local starting, ending = collections.groups(), collections.groups()
  for block, count in ipairs(blocks.count) do
    local module, address = blocks.module[block], blocks.address[block]
    if count > 0 then
      starting[module][address] = block
      if blocks.ending[block] then
        local last = address + blocks.size[block] - blocks:size_at(block, blocks.length[block])
        ending[module][last] = block
      end
    end
  end
  return starting, ending
end

---@param self luacpi.BlockGraph
---@param analysis luacpi.Analysis
local function add_counted_edges(self, analysis)
  local blocks = analysis.blocks
  local starting, ending = index_blocks(blocks)
  local rows = analysis.tables.edges:rows("module", "address", "to_module", "to_address", "count")
  for _, module, address, to_module, to_address, count in rows do
    local from, to = ending[module][address], starting[to_module][to_address]
    local kind = KIND_OF_ENDING[blocks.ending[from]] or "fallthrough"
    if kind == "branch" and to_address == blocks.address[from] + blocks.size[from] then
      kind = "fallthrough"
    end
    add(self, count > 0 and from or nil, to, count, kind)
  end

  local returns = {}
  for span, count in analysis.tables.spans:rows("returns") do
    local block = blocks.first_of_span[span]
    returns[block] = count > 0 and count + (returns[block] or 0) or returns[block]
  end
  for block, count in ipairs(blocks.count) do
    local after = starting[blocks.module[block]][blocks.address[block] + blocks.size[block]]
    if after and count > 0 and not blocks.ending[block] then
      add(self, block, after, math.min(count, blocks.count[after]), "fallthrough")
    elseif returns[after] and KIND_OF_ENDING[blocks.ending[block]] == "call" then
      add(self, block, after, returns[after], "return")
    end
  end
end

---Adds a call that only sampled stacks show.
---@param from integer
---@param to integer
function Graph:add_uncounted_call(from, to)
  link(self, add(self, from, to, 0, "call"))
end

---@param analysis luacpi.Analysis
---@return luacpi.BlockGraph
function graph.build(analysis)
  local self = setmetatable({ from = {}, to = {}, count = {}, kind = {} }, Graph)
  self.first_out, self.next_out, self.first_in, self.next_in = {}, {}, {}, {}
  for block = 1, #analysis.blocks.module do
    self.first_out[block], self.first_in[block] = false, false
  end
  add_counted_edges(self, analysis)
  -- Ties go by block, so that no list depends on the order in which an engine met the edges.
  local order = collections.sequence(#self.kind)
  native.sort(order, "descending", self.count, self.to, self.from)
  for position = #order, 1, -1 do
    link(self, order[position])
  end
  return self
end

return graph
