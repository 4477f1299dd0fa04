-- Finds loops whose work depends on time, and so differs between a counted and a sampled run: those
-- that run until a deadline, and those that spin until another thread is ready.
local collections = require("luacpi.collections")
local exits = require("luacpi.analysis.exits")
local functions = require("luacpi.analysis.functions")
local loops = require("luacpi.analysis.loops")
local native = require("luacpi.native")
local runs = require("luacpi.analysis.runs")

local waiting = {}

local TIMERS = collections.set([[
  alarm ualarm setitimer timer_settime sleep usleep nanosleep clock_nanosleep
]])
local YIELDS = collections.set("sched_yield")

local NOTABLE = 0.005 -- of the whole run
local SIGNIFICANT = 0.05 -- of a function
local TELLING = 0.25 -- of the run: with less, the runs' times say nothing about a loop
local LARGEST_LOOP, LARGEST_SPIN, LARGEST_POLL, LARGEST_LOCK = 2000, 100, 32, 16 -- instructions
local RETRIES = 4 -- per entry, beyond which a lock is being waited for
local POLLS, DISPATCH_SHARE = 100, 0.002 -- clock readings; indirect jumps among all instructions

-- A counted run kept pace if it took no longer than these allow.
local PACE, ORDINARY_SLOWDOWN = 1.15, 4
local START_NS, NS_PER_SPAN, USER_NS_PER_SPAN = 100e6, 30e3, 3e3
local ABSURD_CPI = 200 -- what a deadline leaves under an engine that stops all the time

---@param analysis luacpi.Analysis
---@param share number of the run that would have taken a fixed time
---@return boolean # whether the counted run's CPU time or its elapsed time allows that
local function kept_pace(analysis, share)
  local slowdown = PACE * share + ORDINARY_SLOWDOWN * (1 - share)
  local function allows(column, allowance)
    local counted = runs.mean(analysis.runs.counted, column)
    local sampled = runs.mean(analysis.runs.sampled, column)
    return counted ~= nil and sampled ~= nil and counted <= slowdown * sampled + allowance
  end
  return allows("user_ns", 0) or allows("wall_ns", START_NS + NS_PER_SPAN * #analysis.tables.spans)
end

---@param analysis luacpi.Analysis
---@param loop luacpi.LoopFacts
---@return number share of the run's cycles or instructions, whichever is more
---@return boolean took_fixed_time as far as the runs' times can tell
local function weigh(analysis, loop)
  local scope = analysis.scope
  local cycles = analysis.stacks:of_loop(scope, "cycles", loop)
  local executed = analysis.runs.collectors.totals and analysis.totals:of_loop(loop)
    or scope:loop_sum(loop, "executed")
  local share = cycles / math.max(scope:total("cycles"), 1)
  local is_absurd = analysis.runs.counted[1].engine ~= "inline" and cycles > ABSURD_CPI * executed
  local took_fixed_time = share >= TELLING and (kept_pace(analysis, share) or is_absurd)
  return math.max(share, executed / scope:total("executed")), took_fixed_time
end

---@param analysis luacpi.Analysis
---@param loop luacpi.LoopFacts
---@param largest integer
---@return luacpi.LoopBody?
local function body_of(analysis, loop, largest)
  local size = collections.sum(loops.blocks(loop), analysis.blocks.length)
  return size <= largest and exits.examine(analysis, loop) or nil
end

---@param agreement luacpi.Agreement
---@param loop luacpi.LoopFacts
---@param deed string
local function doubt_loop(agreement, loop, deed)
  local analysis, scope = agreement.analysis, agreement.analysis.scope
  local name = functions.name(analysis.functions.all[loop.func])
  local reason = ("the loop at 0x%x in %s %s, so each run does a different amount of work")
    :format(analysis.blocks.address[loop.header], name, deed)
  local cycles, executed = scope:loop_sum(loop, "cycles"), scope:loop_sum(loop, "executed")
  agreement:doubt(loop.func, reason, cycles, executed)
  agreement:doubt_callees(loops.calls(analysis, loop), reason)
end

---@param analysis luacpi.Analysis
---@param loop luacpi.LoopFacts
---@return boolean
local function has_deadline(analysis, loop)
  local share, took_fixed_time = weigh(analysis, loop)
  local body = share >= NOTABLE and body_of(analysis, loop, LARGEST_LOOP)
  if not body then
    return false
  end
  local only_polls = body.size <= LARGEST_POLL and #body.calls == 1
  for _, exit in ipairs(body.exits) do
    local clock = body:cause(exit) ~= "counter" and body:clock_behind(exit, analysis.clocks.calls)
    if clock == "result" or clock and (took_fixed_time or only_polls) then
      return true
    end
  end
  return false
end

---@param agreement luacpi.Agreement
local function find_deadlines(agreement)
  local analysis, seen = agreement.analysis, {}
  for _, block in ipairs(analysis.clocks.blocks) do
    local func = analysis.functions.of[block]
    local loop = analysis.blocks.count[block] > 1 and analysis.loops[func].innermost[block] or nil
    while loop and not seen[loop] do
      if has_deadline(analysis, loop) then
        doubt_loop(agreement, loop, "runs until the clock says so")
      end
      seen[loop], loop = true, loop.parent
    end
  end
end

---@param body luacpi.LoopBody
---@return table<string, integer> # how many of its exits have each cause
local function causes_of(body)
  local causes = { counter = 0, computed = 0, memory = 0 }
  for _, exit in ipairs(body.exits) do
    local cause = body:cause(exit)
    causes[cause] = causes[cause] + 1
  end
  return causes
end

---@param body luacpi.LoopBody
---@param loop luacpi.LoopFacts
---@param yields table<integer, true> functions
---@return boolean
local function spins(body, loop, yields)
  local analysis, causes, pauses = body.analysis, causes_of(body), body.roles.pause
  for _, edge in ipairs(body.calls) do
    pauses = pauses or yields[analysis.functions.of[analysis.graph.to[edge]]]
  end
  local is_lock = body.roles.swap and body.size <= LARGEST_LOCK
  if pauses or is_lock and loop.iterations > RETRIES * loop.invocations then
    return causes.counter < #body.exits
  end
  return causes.memory > 0 and causes.memory == #body.exits and not body:writes_blindly()
    or body:repeats_question()
end

---@param agreement luacpi.Agreement
---@param func integer
---@param yields table<integer, true>
local function find_spins(agreement, func, yields)
  local analysis, scope = agreement.analysis, agreement.analysis.scope
  for _, loop in ipairs(analysis.loops[func].all) do
    local matters = false
    for _, metric in ipairs({ "cycles", "executed" }) do
      local whole = scope:sums("function", metric)[func] or 0
      matters = matters or scope:loop_sum(loop, metric) > SIGNIFICANT * whole
    end
    local body = matters and body_of(analysis, loop, LARGEST_SPIN)
    if body and spins(body, loop, yields) then
      doubt_loop(agreement, loop, "spins until something else happens")
    end
  end
end

---In a program that sets a timer or sleeps: loops that end on a flag, or are never left at all.
---@param agreement luacpi.Agreement
---@param func integer
local function find_timed_loops(agreement, func)
  local analysis = agreement.analysis
  for _, loop in ipairs(analysis.loops[func].all) do
    local _, took_fixed_time = weigh(analysis, loop)
    local body = took_fixed_time and body_of(analysis, loop, LARGEST_LOOP)
    if body and causes_of(body).memory == #body.exits then
      doubt_loop(agreement, loop, "runs until a timer or another thread stops it")
    end
  end
end

---An interpreted loop cannot be examined. But counting slows an interpreter down a good deal, so
---one that kept pace while it polled the clock was running to a deadline.
---@param analysis luacpi.Analysis
---@return boolean
local function interprets_until_deadline(analysis)
  local counted = runs.mean(analysis.runs.counted, "user_ns") or math.huge
  local sampled = runs.mean(analysis.runs.sampled, "user_ns") or 0
  local start = math.min(USER_NS_PER_SPAN * #analysis.tables.spans, sampled / 4)
  if analysis.clocks.readings < POLLS or sampled < START_NS or counted > PACE * sampled + start then
    return false
  end
  local dispatches, functions_found = 0, analysis.functions
  for block, count in ipairs(analysis.blocks.count) do
    local is_dispatch = analysis.blocks.ending[block] == "indirect jump"
      and not functions_found.all[functions_found.of[block]].stub
    dispatches = is_dispatch and dispatches + count or dispatches
  end
  return dispatches > DISPATCH_SHARE * analysis.scope:total("executed")
end

---@param scope luacpi.Scope
---@return integer[] functions with a notable part of the cycles or instructions
local function notable_functions(scope)
  local set = {}
  for _, metric in ipairs({ "cycles", "executed" }) do
    for func, value in pairs(scope:sums("function", metric)) do
      set[func] = value >= NOTABLE * scope:total(metric) or set[func]
    end
  end
  return native.sort(collections.keys(set), "ascending")
end

---Doubts the functions that wait.
---@param agreement luacpi.Agreement
---@return string? # a reason to doubt the whole run
function waiting.examine(agreement)
  local analysis = agreement.analysis
  local scope, stacks = analysis.scope, analysis.stacks
  find_deadlines(agreement)
  local yields = collections.set(functions.named(analysis, YIELDS))
  for _, func in ipairs(notable_functions(scope)) do
    find_spins(agreement, func, yields)
  end
  for func = 1, functions.named(analysis, TIMERS)[1] and #analysis.functions.all or 0 do
    local cycles = stacks.nodes_of[func] and stacks:of_function(scope, "cycles", func)
    if cycles and cycles >= TELLING * scope:total("cycles") then
      find_timed_loops(agreement, func)
    end
  end
  if not agreement.reasons[1] and interprets_until_deadline(analysis) then
    return "the program polls the clock and took no longer when counted: it runs for a fixed time"
  end
end

return waiting
