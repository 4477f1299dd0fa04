local counting = require("counting")
local t = require("harness")

-- Each function's own and total instructions, by name.
local function costs(engine, command)
  counting.record(engine, command)
  local own, total = {}, {}
  local query = [[
    for _, f in ipairs(profile:functions()) do print(f.name, f.executed, f.total_executed) end]]
  for _, line in ipairs(t.query(query)) do
    local name, executed, total_executed = line:match("(.*)\t(%d+)\t(%d+)")
    own[name], total[name] = tonumber(executed), tonumber(total_executed)
  end
  return own, total
end

local function sum(own, pattern)
  local result = 0
  for name, executed in pairs(own) do
    result = result + (name:find(pattern) and executed or 0)
  end
  return result
end

for _, engine in ipairs(counting.engines) do
  t.test(engine .. " counts recursion once, and follows tail calls and longjmp", function()
    local depth = engine == "inline" and " 100000" or " 300"
    local own, total = costs(engine, t.program("calls") .. depth)
    t.equal(total.recurse, own.recurse + own.tick + sum(own, "^__aarch64_ldadd"))
    t.equal(total.ping, own.ping + own.pong)
    t.between(total.pong, own.pong + 1, total.ping - 1)
    t.equal(total.tail_start, own.tail_start + own.tail_middle + own.tail_end)
    t.equal(total.tail_middle, own.tail_middle + own.tail_end)
    t.equal(total.dive, own.dive + sum(own, "longjmp") + sum(own, "pthread_cleanup_upto"))
    t.between(total.catch_jump - own.catch_jump - total.dive - own.after_landing, 1, 200, "setjmp")
  end)

  t.test(engine .. " ends calls at the exception that abandons them", function()
    local own, total = costs(engine, t.program("exceptions"))
    t.equal(total.after_catching, own.after_catching)
    local catching = total.catcher - own.catcher - total.thrower - own.after_catching
    t.equal(catching, total.__cxa_begin_catch + total.__cxa_end_catch)
  end)

  t.test(engine .. " gives a coroutine what ran beneath it, each time it resumes", function()
    local own, total = costs(engine, t.program("coroutines"))
    t.between(total.coroutine, own.coroutine + total.tick * 2 // 3, total.pass_turn + own.coroutine)
  end)
end

t.test("100,000 levels of recursion give the same totals under breakpoint", function()
  local own, total = costs("breakpoint", t.program("calls") .. " 100000")
  t.equal(total.recurse, own.recurse + total.tick)
end)

t.test("a call through the PLT has the callee beneath it, lazy binding aside", function()
  local own, total = costs("inline", t.program("sorting"))
  t.between(total.qsort, total.compare + 1, total["qsort@plt"] - own["qsort@plt"])
  t.between(total.main, total["qsort@plt"] + total["snprintf@plt"], total._start)
end)
