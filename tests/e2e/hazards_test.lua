-- Each program checks that it behaves as it does natively, and prints how often it called tick().
local counting = require("counting")
local t = require("harness")

local function by_generated_code(result)
  local executed = 0
  for key, count in pairs(result.instruction) do
    executed = executed + (key:find("^%[generated") and count or 0)
  end
  t.equal(executed, 3 * tonumber(result.out), "instructions in generated code")
end

local function by_thread(result)
  local ticks = t.query([[
    for _, thread in ipairs(profile:threads()) do
      for _, func in ipairs(thread:functions()) do
        if func.name == "tick" then print(func:blocks()[1].count) end
      end
    end]])
  table.sort(ticks, function(one, other)
    return tonumber(one) < tonumber(other)
  end)
  for index = 1, 4 do
    t.equal(tonumber(ticks[index]), tonumber(result.out) // 10 * index, "thread " .. index)
  end
end

local hazards = {
  { "threads", large = t.size("1000000", "3000"), check = by_thread },
  { "many_threads", large = t.size("3 1000", "2 30") },
  { "busy_exit", large = t.size("10000000", "100000"), slack = 2 },
  { "children", slack = 1 },
  { "timer", large = t.size("100000", "1000") },
  {
    "parallel_loop",
    large = t.size("1000000", "3000"),
    check = by_thread,
    slack = 3,
    dynamic = true,
  },
  { "debugger", slack = 1 },
  { "sandboxed" },
  { "restartable" },
  { "queued_signals", large = "2" },
  { "faults" },
  { "own_traps" },
  { "interrupted_calls" },
  { "generated_code", large = "2", check = by_generated_code, slack = math.huge },
  { "coroutines", large = "2" },
  { "crash", status = 128 + 11 },
}

for _, hazard in ipairs(hazards) do
  for _, engine in ipairs(counting.engines) do
    t.test(("%s under %s"):format(hazard[1], engine), function()
      if hazard.dynamic and engine ~= "inline" then
        t.not_in_guest("the dynamic loader takes too many stops")
      end
      local size = engine == "inline" and hazard.large or "1"
      local result = counting.record(engine, t.program(hazard[1]) .. " " .. size, hazard)
      t.equal(counting.calls(result, "tick"), tonumber(result.out), "calls of tick")
      counting.check_balance(result, hazard.slack)
      if hazard.check then
        hazard.check(result)
      end
    end)
  end
end

t.test("a crash counts up to the faulting instruction, in every engine", function()
  local counts = {}
  for _, engine in ipairs(counting.engines) do
    counting.record(engine, t.program("crash"), { status = 128 + 11 })
    counts[engine] = t.query([[
      for _, func in ipairs(profile:functions()) do
        for _, row in ipairs(func.name == "crash" and func:instructions() or {}) do
          if row.stores then print(row.count) end
        end
      end]])
  end
  t.equal(counts, { inline = { "1" }, breakpoint = { "1" }, step = { "1" } })
end)

local cases = "ignored ignored_with_threads ignored_in_transfers handled broken_pipe"
for calls in cases:gmatch("%S+") do
  t.test("counting leaves system calls undisturbed: " .. calls, function()
    local command = t.program("system_calls") .. " " .. calls .. t.size("", " 6")
    local result = counting.record("inline", command)
    counting.check_balance(result, 2)
  end)
end
