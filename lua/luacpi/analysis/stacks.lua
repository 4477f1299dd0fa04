-- Which nodes of the sampled call tree lie beneath a function, a loop or a call.
--
-- A function that made a tail call is on no stack, yet its exact totals hold what it jumped to. So
-- between a call and the next frame the counted edges are filled in. Where several chains of them
-- fit, each takes a share of the node by how much ran beneath it.
local blocks = require("luacpi.analysis.blocks")
local collections = require("luacpi.collections")
local loops = require("luacpi.analysis.loops")
local native = require("luacpi.native")
local stubs = require("luacpi.analysis.stubs")

local stacks = {}

local CHAIN_SEARCH_LIMIT = 200 -- tail calls to try for one pair of frames

---@class luacpi.Stacks
---@field analysis luacpi.Analysis
---@field block integer[] by node
---@field position integer[] by node, in preorder
---@field size integer[] by node: the nodes in its subtree
---@field nodes_of table<integer, integer[]> by function, in preorder
---@field shares_of table<integer, table<integer, number>> by call edge, then by the node it led to
local Stacks = {}
Stacks.__index = Stacks

---@param self luacpi.Stacks
---@param parent integer[]
local function number_nodes(self, parent)
  local size, position, free = self.size, self.position, { [0] = 1 }
  for node = 1, #parent do
    size[node] = 1
  end
  for node = #parent, 1, -1 do
    size[parent[node]] = (size[parent[node]] or 0) + size[node]
  end
  for node, above in ipairs(parent) do
    position[node] = free[above]
    free[above], free[node] = free[above] + size[node], free[above] + 1
  end
end

---Searches backwards from a function through tail calls, to the edges of a call site.
---@param analysis luacpi.Analysis
---@param site_edges table<integer, integer>? by callee; nil to search for where a thread began
---@param func integer
---@return table<integer, number> # the share of each edge on the way
local function chains_to(analysis, site_edges, func)
  local graph, calls, of = analysis.graph, analysis.calls, analysis.functions.of
  local totals, shares, sum, queue = analysis.totals, {}, 0, { { func = func, chance = 1 } }
  for _, step in ipairs(queue) do
    local first = site_edges and site_edges[step.func]
    if first or not site_edges and #calls.incoming[step.func] == 0 then
      first = first or 0
      local weight, link = totals:weight_of_edge(first) * step.chance, step
      sum, shares[first] = sum + weight, (shares[first] or 0) + weight
      while link.edge do
        shares[link.edge], link = (shares[link.edge] or 0) + weight, link.rest
      end
    end
    for _, edge in ipairs(calls.tails_in[step.func]) do
      local source = of[graph.from[edge]]
      if #queue < CHAIN_SEARCH_LIMIT then
        local chance = step.chance * totals:weight_of_edge(edge) / totals.weight_of_function[source]
        queue[#queue + 1] = { func = source, chance = chance, edge = edge, rest = step }
      end
    end
  end
  for edge, weight in pairs(shares) do
    shares[edge] = sum > 0 and weight / sum or nil
  end
  return shares
end

---@param self luacpi.Stacks
---@param parent integer[]
local function find_edges(self, parent)
  local analysis = self.analysis
  local graph, of = analysis.graph, analysis.functions.of
  local chains = collections.memo(function(site)
    local site_edges = {}
    for edge in graph:outgoing(site) do
      local callee = of[graph.to[edge]]
      site_edges[callee] = site_edges[callee] or graph.kind[edge] == "call" and edge or nil
    end
    return collections.memo(function(func) return chains_to(analysis, site_edges, func) end)
  end)
  chains[0] = collections.memo(function(func) return chains_to(analysis, nil, func) end)
  for node, above in ipairs(parent) do
    for edge, share in pairs(chains[self.block[above] or 0][of[self.block[node]]]) do
      self.shares_of[edge][node] = share
    end
  end
end

---The weight beneath some nodes, of which each counts by its share, and nothing counts twice.
---@param self luacpi.Stacks
---@param shares table<integer, number>
---@param subtree table<integer, integer>
---@return integer
local function cover(self, shares, subtree)
  local sum, ends, uncovered, depth = 0, { [0] = math.huge }, { [0] = 1 }, 0
  for _, node in ipairs(native.sort(collections.keys(shares), "ascending", self.position)) do
    while self.position[node] >= ends[depth] do
      depth = depth - 1
    end
    local gain = uncovered[depth] * math.min(shares[node], 1)
    sum, depth = sum + collections.round(gain * (subtree[node] or 0)), depth + 1
    ends[depth] = self.position[node] + self.size[node]
    uncovered[depth] = uncovered[depth - 1] - gain
  end
  return sum
end

---@param self luacpi.Stacks
---@param edges integer[]
---@return table<integer, number> shares by node
local function nodes_behind(self, edges)
  local shares = {}
  for _, edge in ipairs(edges) do
    for node, share in pairs(rawget(self.shares_of, edge) or {}) do
      shares[node] = (shares[node] or 0) + share
    end
  end
  return shares
end

---@param scope luacpi.Scope
---@param metric string
---@param edges integer[]
---@return integer
function Stacks:beneath_calls(scope, metric, edges)
  return cover(self, nodes_behind(self, edges), scope:sums("subtree", metric))
end

---@param scope luacpi.Scope
---@param metric string
---@param func integer
---@return integer
function Stacks:of_function(scope, metric, func)
  local tails = stubs.without_bindings(self.analysis, self.analysis.calls.tails_out[func])
  local shares = nodes_behind(self, tails)
  for _, node in ipairs(self.nodes_of[func] or {}) do
    shares[node] = 1
  end
  return cover(self, shares, scope:sums("subtree", metric))
end

---Its own weight, and that of other functions beneath it.
---@param scope luacpi.Scope
---@param metric string
---@param loop luacpi.LoopFacts
---@return integer
function Stacks:of_loop(scope, metric, loop)
  local own, subtree = scope:sums("node", metric), scope:sums("subtree", metric)
  local nest = collections.set(loop.whole and { loop.whole } or loops.nest(loop))
  local innermost = self.analysis.loops[loop.func].innermost
  local sum, finish = scope:loop_sum(loop, metric), 0
  for _, node in ipairs(self.nodes_of[loop.func] or {}) do
    if self.position[node] >= finish and nest[innermost[self.block[node]]] then
      sum, finish = sum + (subtree[node] or 0), self.position[node] + self.size[node]
    end
    sum = self.position[node] < finish and sum - (own[node] or 0) or sum
  end
  return sum
end

---@param analysis luacpi.Analysis
---@return luacpi.Stacks
function stacks.build(analysis)
  local self = setmetatable({ analysis = analysis, block = {}, position = {}, size = {} }, Stacks)
  local hits, in_preorder = analysis.skid, {}
  self.nodes_of, self.shares_of = {}, collections.groups()
  number_nodes(self, hits.parent)
  for node, instruction in ipairs(hits.instruction) do
    self.block[node], in_preorder[self.position[node]] = blocks.split(instruction), node
  end
  for _, node in ipairs(in_preorder) do
    collections.append(self.nodes_of, analysis.functions.of[self.block[node]], node)
  end
  assert(analysis.calls) -- without counts, this is what adds the sampled calls to the graph
  find_edges(self, hits.parent)
  return self
end

return stacks
