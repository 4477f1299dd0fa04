-- The methods that list what a row contains. They build on the row's own methods: a small row has
-- `_blocks()`, in address order, or `_instructions()`; a large one has `_functions()`.
local blocks = require("luacpi.analysis.blocks")
local collections = require("luacpi.collections")
local listing = require("luacpi.rows.listing")
local native = require("luacpi.native")

local code = { small = { methods = {} }, large = { methods = {} } }
local small, large = code.small.methods, code.large.methods

---@param row luacpi.Row
---@return luacpi.Scope # of the rows that it lists
local function scope_of(row)
  return row._inner_scope and row:_inner_scope() or row._scope
end

---@param ids integer[]
---@param map fun(id: integer): any
---@return any[] # the distinct results, in order
local function distinct(ids, map)
  local results, seen = {}, {}
  for _, id in ipairs(ids) do
    local result = map(id)
    if result and not seen[result] then
      results[#results + 1], seen[result] = result, true
    end
  end
  return results
end

function small._functions(row)
  local of = row._scope.analysis.functions.of
  return distinct(row:_blocks(), function(block) return of[block] end)
end

function small._blocks(row)
  return distinct(row:_instructions(), blocks.split)
end

function small._instructions(row)
  return row._scope.analysis.blocks:instructions_of(row:_blocks())
end

function small._loops()
  return {}
end

function small.modules(row, options)
  local scope = scope_of(row)
  local modules, all = scope.analysis.modules, scope.analysis.functions.all
  local ids = distinct(row:_functions(), function(func) return modules.of[all[func].module] end)
  return listing.new(scope, options):take_ranked("module", ids)
end

function small.functions(row, options)
  return listing.new(scope_of(row), options):take_ranked("function", row:_functions())
end

---@param scope luacpi.Scope
---@param loops luacpi.LoopFacts[]
---@param rows luacpi.Row[] gains those that ran in the scope
---@return luacpi.Row[] rows
local function add_loop_rows(scope, loops, rows)
  for _, loop in ipairs(loops) do
    if scope:loop_sum(loop, "executed") > 0 or scope:loop_sum(loop, "samples") > 0 then
      rows[#rows + 1] = scope:row("loop", loop)
    end
  end
  return rows
end

function small.loops(row, options)
  local scope = row._scope
  return listing.new(scope, options):take_ranked_rows(add_loop_rows(scope, row:_loops(), {}))
end

function small.blocks(row, options)
  return listing.new(row._scope, options):take("block", row:_blocks())
end

function small.instructions(row, options)
  return listing.new(row._scope, options):take("instruction", row:_instructions())
end

function small.lines(row, options)
  local scope, has_whole_blocks = scope_of(row), row._instructions == small._instructions
  local lines = require("luacpi.rows.line").group(scope,
    has_whole_blocks and row:_blocks() or {}, has_whole_blocks and {} or row:_instructions())
  return listing.new(scope, options):take_ranked_rows(lines)
end

---@param row luacpi.Row a function, or something that holds whole ones
local function scan(row, level, options)
  local kind = ({ blocks = "block", instructions = "instruction" })[level]
    or error('scan takes "blocks" or "instructions"', 2)
  local scope = scope_of(row)
  local functions, filter = row:functions({ all = true }), listing.new(scope, options).filter
  return require("luacpi.rows.scan").rows(scope, kind, functions, filter)
end

code.scan, large.scan = scan, scan
large.modules, large.functions, large.lines = small.modules, small.functions, small.lines
large._instructions = small._instructions

---@param scope luacpi.Scope
---@param func integer
---@return boolean # whether it ran, or was on a sampled stack
local function is_present(scope, func)
  local analysis = scope.analysis
  return (scope:sums("function", "executed")[func] or 0) ~= 0
    or #scope:present(analysis.functions.all[func].blocks) > 0
    or analysis.stacks.nodes_of[func] ~= nil
      and analysis.stacks:of_function(scope, "samples", func) > 0
end

function large._functions(row)
  local scope, ids, holds = scope_of(row), {}, row._holds
  for func, facts in ipairs(scope.analysis.functions.all) do
    ids[#ids + 1] = (not holds or holds(row, facts)) and is_present(scope, func) and func or nil
  end
  return ids
end

function large._blocks(row)
  local scope, ids = scope_of(row), {}
  for _, func in ipairs(row:_functions()) do
    collections.extend(ids, scope.analysis.functions.all[func].blocks)
  end
  return scope:present(ids)
end

function large.blocks(row, options)
  return listing.new(scope_of(row), options):take_ranked("block", row:_blocks())
end

---No loop costs more than its function, so a short list needs the loops of only a few.
function large.loops(row, options)
  local scope, candidates = scope_of(row), {}
  local list = listing.new(scope, options)
  local costs, executed = scope:sums("function", list.by), scope:sums("function", "executed")
  local next_check = list.limit
  for _, func in ipairs(native.sort(row:_functions(), "descending", costs, executed)) do
    if #candidates >= next_check then
      local last = list:take_ranked_rows(candidates)[#list.rows]
      local lead = last and (last[list.by] or 0) - (costs[func] or 0) or 1
      lead = lead == 0 and (last.executed or 0) - (executed[func] or 0) or lead
      if list:is_full() and lead >= 0 then
        return list.rows
      end
      next_check, list.rows = 2 * #candidates, {}
    end
    add_loop_rows(scope, scope.analysis.loops[func].all, candidates)
  end
  return list:take_ranked_rows(candidates)
end

---The sampled instructions, then the others block by block, which spares sorting them all.
function large.instructions(row, options)
  local scope, block_ids = scope_of(row), row:_blocks()
  local list = listing.new(scope, options)
  local cycles = list.by ~= "executed" and scope:sums("instruction", list.by) or {}
  local inside, sampled, counts = collections.set(block_ids), {}, {}
  for instruction in pairs(cycles) do
    if inside[blocks.split(instruction)] then
      sampled[#sampled + 1] = instruction
      counts[instruction] = scope:instruction_sum(instruction, "executed")
    end
  end
  list:take("instruction", native.sort(sampled, "descending", cycles, counts))
  block_ids = list:is_full() and {} or native.sort(block_ids, "descending", scope.count)
  for _, block in ipairs(block_ids) do
    for index = 1, list:is_full() and 0 or scope.analysis.blocks.length[block] do
      local instruction = blocks.instruction(block, index)
      if not cycles[instruction] then
        list:offer(scope:row("instruction", instruction))
      end
    end
  end
  return list.rows
end

return code
