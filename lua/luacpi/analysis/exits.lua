-- What makes a loop end: a counter, something that it computes, a clock, or a location in memory
-- that it only rereads.
local collections = require("luacpi.collections")
local loops = require("luacpi.analysis.loops")
local operations = require("luacpi.analysis.operations")

local exits = {}

local TRACE_BLOCKS = 24 -- how far back from an exit to look for a clock
local HELPER_SIZE = 200 -- instructions per call

---@class luacpi.LoopBody
---@field analysis luacpi.Analysis
---@field dialect luacpi.Dialect
---@field operations table<integer, luacpi.Operation[]> by block
---@field inside table<integer, true> blocks
---@field exits integer[] the blocks by which it was left
---@field calls integer[] edges
---@field size integer instructions
---@field changes table<string, "steps"|"varies"> by place
---@field roles table<string, true>
local Body = {}
Body.__index = Body

---@param self luacpi.LoopBody
---@param operation luacpi.Operation
local function note_changes(self, operation)
  self.roles[operation.role or "none"] = true
  for _, place in ipairs(operation.writes) do
    local only_steps = operation.steps and self.changes[place] ~= "varies"
    self.changes[place] = only_steps and "steps" or "varies"
  end
end

---@param analysis luacpi.Analysis
---@param loop luacpi.LoopFacts
---@return luacpi.LoopBody?
function exits.examine(analysis, loop)
  local graph, ids = analysis.graph, loops.blocks(loop)
  local self = setmetatable({ analysis = analysis, exits = {}, changes = {}, roles = {} }, Body)
  local dialect, by_block = operations.of(analysis.blocks)
  if not dialect then
    return nil
  end
  self.dialect, self.operations, self.inside = dialect, by_block, collections.set(ids)
  self.calls, self.size = loops.calls(analysis, loop), collections.sum(ids, analysis.blocks.length)
  for _, block in ipairs(ids) do
    for _, operation in ipairs(by_block[block]) do
      note_changes(self, operation)
    end
    for edge in graph:outgoing(block) do
      local leaves = graph.kind[edge] ~= "call" and not self.inside[graph.to[edge]]
      self.exits[#self.exits + 1] = leaves and block or nil
    end
  end
  for _, register in ipairs((self.calls[1] or self.roles.clock) and dialect.results or {}) do
    self.changes[register] = "varies"
  end
  return self
end

---Steps back over an operation: what was wanted after it, in terms of what there was before.
---@param wanted table<string, true>
---@param operation luacpi.Operation
local function step_back(wanted, operation)
  local matters = false
  for _, place in ipairs(operation.writes) do
    matters, wanted[place] = matters or wanted[place], nil
  end
  for _, place in ipairs(matters and operation.reads or {}) do
    wanted[place] = true
  end
end

---@param self luacpi.LoopBody
---@param block integer
---@return integer? edge by which it was mostly reached from within the loop
local function way_in(self, block)
  local graph = self.analysis.graph
  for edge in graph:incoming(block) do
    if self.inside[graph.from[edge]] and graph.kind[edge] ~= "call" then
      return edge
    end
  end
end

---@param self luacpi.LoopBody
---@param memory string
---@return boolean
local function has_fixed_address(self, memory)
  for _, register in ipairs(self.dialect.registers(memory)) do
    if self.changes[register] then
      return false
    end
  end
  return true
end

---@param self luacpi.LoopBody
---@param exit integer
---@return table<string, true> # the places, at the start of the test, that decide the exit
local function tested_places(self, exit)
  local list = self.operations[exit]
  local wanted = collections.set(list[#list].reads)
  for index = #list - 1, 1, -1 do
    step_back(wanted, list[index])
  end
  return wanted
end

---@param exit integer
---@return "counter"|"computed"|"memory" # the last if the loop itself changes nothing in the test
function Body:cause(exit)
  local cause
  for place in pairs(tested_places(self, exit)) do
    local is_memory = operations.is_memory(place)
    if self.changes[place] == "steps" and (not is_memory or has_fixed_address(self, place)) then
      return "counter"
    elseif self.changes[place] or is_memory and not has_fixed_address(self, place) then
      cause = "computed"
    elseif is_memory then
      cause = cause or "memory"
    end
  end
  return cause or "computed"
end

---@return boolean # whether it might change a location without naming it
function Body:writes_blindly()
  for place in pairs(self.changes) do
    if operations.is_memory(place) and not has_fixed_address(self, place) then
      return true
    end
  end
  for block in pairs(self.inside) do
    if self.analysis.blocks.ending[block] == "system call" then
      return true
    end
  end
  return #self.calls > 0
end

---@param self luacpi.LoopBody
---@param wanted table<string, true>
---@return ("result"|"variable")? # how a call just before could have given one of these places
local function given_by_call(self, wanted)
  for _, register in ipairs(self.dialect.results) do
    if wanted[register] then
      return "result"
    end
  end
  for place in pairs(wanted) do
    local base = operations.is_memory(place) and (self.dialect.registers(place)[1] or "global")
    if base == "global" or self.dialect.stack[base or place] then
      return "variable"
    end
  end
end

---@param analysis luacpi.Analysis
---@param call integer a block
---@return integer? func that it calls, if that is as small as `difftime`
local function helper_called(analysis, call)
  for edge in analysis.graph:outgoing(call) do
    if analysis.graph.kind[edge] == "call" then
      local callee = analysis.functions.of[analysis.graph.to[edge]]
      callee = analysis.stubs.target[callee] or callee
      local executed = analysis.runs.collectors.totals and analysis.totals:of_function(callee)
        or analysis.scope:sums("function", "executed")[callee]
      return executed <= HELPER_SIZE * analysis.calls.count[callee] and callee or nil
    end
  end
end

---Steps back over a call: its result stands for the arguments that the helper reads.
---@param self luacpi.LoopBody
---@param wanted table<string, true>
---@param helper integer
local function step_back_over_call(self, wanted, helper)
  local first_use = {}
  for _, block in ipairs(self.analysis.functions.all[helper].blocks) do
    for _, operation in ipairs(self.operations[block]) do
      for _, place in ipairs(operation.reads) do
        local registers = operations.is_memory(place) and self.dialect.registers(place) or { place }
        for _, register in ipairs(registers) do
          first_use[register] = first_use[register] or "read"
        end
      end
      for _, place in ipairs(operation.writes) do
        first_use[place] = first_use[place] or "write"
      end
    end
  end
  local arguments = {}
  for _, register in ipairs(self.dialect.arguments) do
    arguments[#arguments + 1] = first_use[register] == "read" and register or nil
  end
  step_back(wanted, { reads = arguments, writes = self.dialect.results })
end

---@param self luacpi.LoopBody
---@param block integer
---@return boolean # whether it reads no clock, and changes only registers and the stack
local function is_harmless(self, block)
  for _, operation in ipairs(self.operations[block]) do
    local place = operation.writes[1] or ""
    local base = operations.is_memory(place) and (self.dialect.registers(place)[1] or "global")
    if base and not self.dialect.stack[base] or operation.role == "clock" then
      return false
    end
  end
  return self.analysis.blocks.ending[block] ~= "system call"
end

---@param self luacpi.LoopBody
---@param helper integer
---@return boolean # whether it and its callees leave nothing changed behind
local function only_reads(self, helper)
  local analysis, queue, seen = self.analysis, { helper }, { [helper] = true }
  for _, func in ipairs(queue) do
    for _, block in ipairs(analysis.functions.all[func].blocks) do
      if not is_harmless(self, block) then
        return false
      end
    end
    for _, edge in ipairs(analysis.calls.outgoing[func]) do
      local callee = analysis.functions.of[analysis.graph.to[edge]]
      queue[#queue + 1], seen[callee] = not seen[callee] and callee or nil, true
    end
  end
  return true
end

---Whether all that the loop does is put the same question to a getter: `while (!flag.load())`.
---@return boolean
function Body:repeats_question()
  local call = #self.calls == 1 and self.analysis.graph.from[self.calls[1]]
  local helper = call and helper_called(self.analysis, call)
  if not call or not helper or #self.exits ~= 1 or self:cause(self.exits[1]) == "counter" then
    return false
  end
  local wanted = collections.set(self.dialect.results)
  step_back_over_call(self, wanted, helper)
  for index = #self.operations[call], 1, -1 do
    step_back(wanted, self.operations[call][index])
  end
  for place in pairs(tested_places(self, self.exits[1])) do
    wanted[place] = not collections.set(self.dialect.results)[place] or wanted[place] or nil
  end
  for place in pairs(self.changes) do
    if wanted[place] or operations.is_memory(place) then
      return false
    end
  end
  return only_reads(self, helper)
end

---Follows an exit's test back to the reading of a clock.
---@param exit integer
---@param clock_calls table<integer, true> blocks
---@return ("result"|"variable")? # "variable" is a hint only: it may not be what the clock filled
function Body:clock_behind(exit, clock_calls)
  local graph, list = self.analysis.graph, self.operations[exit]
  local block, wanted = exit, collections.set(list[#list].reads)
  for _ = 1, TRACE_BLOCKS do
    for index = #self.operations[block], 1, -1 do
      local operation = self.operations[block][index]
      local is_wanted = wanted[operation.writes[1]] or given_by_call(self, wanted) == "result"
      if operation.role == "clock" and is_wanted then
        return "result"
      end
      step_back(wanted, operation)
    end
    local edge = way_in(self, block)
    block = graph.from[edge] --[[@as integer]]
    if clock_calls[block] then
      return given_by_call(self, wanted)
    end
    local helper = graph.kind[edge] == "return" and helper_called(self.analysis, block)
    if helper then
      step_back_over_call(self, wanted, helper)
    elseif not edge or graph.kind[edge] == "return" then
      return nil
    end
  end
end

return exits
