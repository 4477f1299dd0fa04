-- Exact instructions beneath functions, loops and calls, from the `totals` table.
local collections = require("luacpi.collections")
local loops = require("luacpi.analysis.loops")
local stubs = require("luacpi.analysis.stubs")

local totals = {}

local RECURSION_SEARCH_LIMIT = 1000 -- functions

---@class luacpi.ExactTotals
---@field analysis luacpi.Analysis
---@field edge integer[] this and the next four are the table's columns
---@field outer integer[]
---@field outer_unknown boolean[]
---@field beneath integer[]
---@field elsewhere integer[]
---@field rows_of_edge table<integer, integer[]>
---@field rows_of_function table<integer, integer[]> without those of adopted cold parts
---@field unseen_total table<integer, integer|false> by function
---@field weight_of_function table<integer, integer> on the scale of `weight_of_edge`
local Totals = {}
Totals.__index = Totals

---Whether an edge of the set was open further out. "unknown" if the chain is cut short first.
---@param self luacpi.ExactTotals
---@param row integer
---@param set table<integer, true>
---@param known table<integer, boolean|"unknown"> earlier answers, by row
---@return boolean|"unknown"
local function is_nested(self, row, set, known)
  local path, answer = {}, known[row]
  while answer == nil do
    local outer = self.outer[row]
    path[#path + 1] = row
    if outer then
      row, answer = outer, set[self.edge[outer]] or known[outer]
    else
      answer = self.outer_unknown[row] and "unknown"
    end
  end
  for _, passed in ipairs(path) do
    known[passed] = answer
  end
  return answer
end

---Whether the set has every edge beneath which the function ran again: any open edge is then in it.
---@param self luacpi.ExactTotals
---@param func integer
---@param set table<integer, true>
---@return boolean
local function holds_all_recursion(self, func, set)
  for _, row in ipairs(self.rows_of_function[func] or {}) do
    if self.beneath[row] ~= self.elsewhere[row] and not set[self.edge[row]] then
      return false
    end
  end
  return true
end

---@param self luacpi.ExactTotals
---@param func integer
---@param edges integer[] of that function
---@param column integer[]
---@return integer?
local function sum_outermost(self, func, edges, column)
  local set, known, sum, is_uncertain = collections.set(edges), {}, 0, false
  for _, edge in ipairs(edges) do
    for _, row in ipairs(self.rows_of_edge[edge] or {}) do
      local nested = is_nested(self, row, set, known)
      sum = nested and sum or sum + column[row]
      is_uncertain = is_uncertain or nested == "unknown"
    end
  end
  return (not is_uncertain or holds_all_recursion(self, func, set)) and sum or nil
end

---The collector sees no transfer where one function runs on into the next, as `__memcpy_chk` does,
---nor a jump within code that has no known bounds.
---@param self luacpi.ExactTotals
---@param edge integer
---@return boolean
local function is_unseen(self, edge)
  if self.rows_of_edge[edge] then
    return false
  end
  local graph, functions = self.analysis.graph, self.analysis.functions
  local kind, callee = graph.kind[edge], functions.all[functions.of[graph.to[edge]]]
  return kind ~= "call"
    and (kind == "fallthrough" or graph.to[edge] == callee.entry or not callee.bounded)
end

---@param analysis luacpi.Analysis
---@param func integer
---@return boolean
local function may_recurse(analysis, func)
  local queue, queued = { func }, {}
  for _, caller in ipairs(queue) do
    for _, edge in ipairs(analysis.calls.outgoing[caller]) do
      local callee = analysis.functions.of[analysis.graph.to[edge]]
      if callee == func or #queue > RECURSION_SEARCH_LIMIT then
        return true
      end
      queue[#queue + 1], queued[callee] = not queued[callee] and callee or nil, true
    end
  end
  return false
end

---To the collector an adopted cold part is a callee, so it is already in `elsewhere`.
---@param self luacpi.ExactTotals
---@param func integer
---@return integer # its total, less what lies beneath unseen edges
local function seen_total(self, func)
  local functions, executed = self.analysis.functions, self.analysis.scope:sums("block", "executed")
  local sum = 0
  for _, block in ipairs(functions.all[func].blocks) do
    sum = functions.adopted[block] and sum or sum + (executed[block] or 0)
  end
  for _, row in ipairs(self.rows_of_function[func] or {}) do
    sum = (self.outer[row] or self.outer_unknown[row]) and sum or sum + self.elsewhere[row]
  end
  return sum
end

---@param self luacpi.ExactTotals
---@param edges integer[]
---@return integer[]
local function unseen_among(self, edges)
  local unseen = {}
  for _, edge in ipairs(edges) do
    unseen[#unseen + 1] = is_unseen(self, edge) and edge or nil
  end
  return unseen
end

---What lies beneath a function's unseen edges is what its callers saw, and it did not.
---@param self luacpi.ExactTotals
---@param func integer
---@return integer?
local function unseen_total(self, func)
  local analysis = self.analysis
  local incoming, sum = analysis.calls.incoming[func], 0
  if collections.sum(incoming, analysis.graph.count) ~= analysis.calls.count[func]
    or may_recurse(analysis, func) then
    return nil
  end
  for _, edge in ipairs(incoming) do
    local beneath = self:beneath_calls(analysis.functions.of[analysis.graph.from[edge]], { edge })
    if not beneath then
      return nil
    end
    sum = sum + beneath
  end
  return math.max(sum - seen_total(self, func), 0)
end

---@param func integer
---@param edges integer[] calls that it makes
---@return integer?
function Totals:beneath_calls(func, edges)
  local sum, unseen = sum_outermost(self, func, edges, self.beneath), unseen_among(self, edges)
  if not unseen[1] or not sum then
    return sum
  end
  local has_all = #unseen == #unseen_among(self, self.analysis.calls.tails_out[func])
  local rest = has_all and self.unseen_total[func]
  return rest and sum + rest or nil
end

---@param func integer
---@return integer?
function Totals:of_function(func)
  local analysis = self.analysis
  if analysis.stubs.binders[func] then
    local edges = stubs.without_bindings(analysis, analysis.calls.outgoing[func])
    local called = sum_outermost(self, func, edges, self.elsewhere)
    return called and called + analysis.scope:sums("function", "executed")[func]
  end
  local rest = not unseen_among(self, analysis.calls.tails_out[func])[1] and 0
    or self.unseen_total[func]
  return rest and seen_total(self, func) + rest or nil
end

---How much ran beneath a call edge, for telling the likely path from the unlikely. Without totals
---it is the number of calls.
---@param edge integer
---@return integer # at least 1
function Totals:weight_of_edge(edge)
  local analysis = self.analysis
  local beneath = analysis.runs.collectors.totals
    and collections.sum(self.rows_of_edge[edge] or {}, self.beneath)
  return math.max(beneath or analysis.graph.count[edge] or 1, 1)
end

---@param loop luacpi.LoopFacts
---@return integer?
function Totals:of_loop(loop)
  local analysis = self.analysis
  local own = analysis.scope:loop_sum(loop, "executed")
  local called = self.rows_of_function[loop.func] and loops.calls(analysis, loop) or {}
  local elsewhere = sum_outermost(self, loop.func, called, self.elsewhere)
  return elsewhere and own + elsewhere
end

---@param analysis luacpi.Analysis
---@return luacpi.ExactTotals
function totals.build(analysis)
  local self = setmetatable({ analysis = analysis }, Totals)
  self.rows_of_edge, self.rows_of_function = {}, {}
  self.unseen_total = collections.memo(function(func) return unseen_total(self, func) or false end)
  self.weight_of_function = collections.memo(function(func)
    local has_totals = analysis.runs.collectors.totals
    return math.max(has_totals and seen_total(self, func) or analysis.calls.count[func], 1)
  end)
  for _, name in ipairs({ "edge", "outer", "outer_unknown", "beneath", "elsewhere" }) do
    self[name] = analysis.tables.totals:column(name)
  end
  local functions, from = analysis.functions, analysis.graph.from
  for row, edge in ipairs(self.edge) do
    collections.append(self.rows_of_edge, edge, row)
    if from[edge] and not functions.adopted[from[edge]] then
      collections.append(self.rows_of_function, functions.of[from[edge]], row)
    end
  end
  return self
end

return totals
