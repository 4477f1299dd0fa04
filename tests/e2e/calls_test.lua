-- The calls collector: the features that it reads, the costs that it measures, and its sample.
local models = require("models")
local recordings = require("recordings")
local t = require("harness")

local RESOURCES = t.program("models_resources")

local function record(options, program)
  local out = t.ok(("luacpi record -q --collect calls %s -- %s"):format(options, program))
  return models.recorded(), out
end

local FEATURES = {}

FEATURES["arguments.c"] = {
  scalars = { a = -3, b = 65535, c = "true", d = "RED", e = 1.5, f = -2.25, g = 1 << 40,
    unnamed = "9" },
  spilled = {
    a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, i = 9, j = 10.5, k = 11, l = 12,
    ["h.low"] = 8, ["h.ratio"] = 0.5, ["h.scale"] = 0.25,
  },
  small_structs = {
    ["p.low"] = 1, ["p.ratio"] = 2.5, ["p.scale"] = 3.5, ["f.x"] = 4.0, ["f.y"] = 5.0,
    ["f.z"] = 6.0,
    ["b.low"] = 5, ["b.signed_field"] = -20, ["b.set"] = "true", ["b.as_short"] = -7, last = 8,
  },
  large_struct = {
    ["l.first"] = 8, ["l.name.length"] = 5, ["l.counts.length"] = 3, ["l.counts.sum"] = 7, last = 9,
  },
  pointers = { -- and nothing through the null and wild ones, round the cycle, or too deep
    ["cycle.value"] = 1, ["cycle.next.value"] = 2, twice = 10,
    ["chain.value"] = 1, ["chain.next.value"] = 2, ["chain.next.next.value"] = 3,
  },
  arrays = {
    items = 1, ["items.sum"] = 39, count = 3, ["r.size"] = 3, ["r.sum"] = 60,
    ["first.size"] = 2, ["first.sum"] = 1.75,
  },
}

FEATURES["classes.cpp"] = {
  by_value = { ["v.size"] = 3, ["v.sum"] = 18, ["o.handle"] = 8, ["s.length"] = 35, last = 9 },
  hierarchy = {
    ["typeid(object)"] = "store::box<long>",
    ["object.item"] = 4, ["object.uses"] = 2, ["object.id"] = 3, ["object.id'"] = 1,
  },
  library = {
    ["tree.size"] = 2, ["table.size"] = 1, ["unique.id"] = 1, ["shared.id"] = 1,
    ["fixed.length"] = 2, ["fixed.sum"] = 30, ["words.size"] = 4,
  },
  iterators = { ["first.size"] = 2, ["first.sum"] = 11 },
}

local function test_features(source, flags, build)
  t.test(("the features of %s, built with %s"):format(source, flags), function()
    local names = { "specialised" }
    for name in pairs(FEATURES[source]) do
      table.insert(names, name)
    end
    local functions = record(models.options(table.concat(names, " ")), build())
    for name, expected in pairs(FEATURES[source]) do
      local calls = functions[name].calls
      assert(#calls == 1 and calls[1].executed and calls[1].time, name .. ": the two runs differ")
      local features = calls[1].features
      t.equal(features.budget, source == "arguments.c" and 77 or nil, "a global")
      features.budget, features.sink, features.one = nil, nil, nil
      t.equal(features, expected, name)
    end
    if source == "arguments.c" then
      t.equal(functions.specialised.calls[1].features.n, 42)
    end
    t.equal(recordings.column("runs", "exit_status"), { "0", "0" })
  end)
end

for _, source in ipairs({ "arguments.c", "classes.cpp" }) do
  for _, build in ipairs(models.builds(source)) do
    test_features(source, build[1], build[2])
  end
end

t.test("--depth says how far fields are followed", function()
  local program = t.program("models_arguments")
  local deep = record("--function pointers --metric executed --depth 9", program).pointers
  t.equal(deep.calls[1].features["chain.next.next.next.next.value"], 5)
  t.equal(deep.calls[1].features["cycle.next.next.value"], nil)
  local shallow = record("--function pointers --metric executed --depth 1", program).pointers
  t.equal(shallow.calls[1].features["chain.value"], 1)
  t.equal(shallow.calls[1].features["chain.next.value"], nil)
end)

t.test("every engine gives the same calls, through recursion and longjmp", function()
  t.not_in_guest("a dynamic program takes too long to step through")
  local results = {}
  for index, engine in ipairs({ "inline", "breakpoint" }) do
    local options = "--function recursive --function jumping --metric executed --calls 40 --engine "
    results[index] = record(options .. engine, RESOURCES)
  end
  t.equal(results[1], results[2])
  local calls = results[1].recursive.calls
  t.equal(#calls, 31)
  for index = 2, 29 do
    t.equal(calls[index].executed - calls[index + 1].executed,
      calls[1].executed - calls[2].executed)
    t.equal(calls[index].features.depth, 31 - index)
  end
  local jumping = results[1].jumping
  t.equal({ jumping.count, #jumping.calls + jumping.abandoned }, { 100, 40 })
  for _, call in ipairs(jumping.calls) do
    t.equal({ call.features.n, call.number % 4 ~= 0 }, { call.number, true })
  end
end)

t.test("calls that a longjmp leaves are not timed", function()
  local jumping = record("--function jumping --metric time", RESOURCES).jumping
  t.equal({ jumping.count, jumping.abandoned, #jumping.calls }, { 100, 25, 75 })
end)

t.test("an exception passes through a call as it would natively", function()
  for _, metric in ipairs({ "executed", "time", "minor_faults" }) do
    local options = "--function throwing --function main --metric " .. metric
    local functions = record(options, t.program("models_classes"))
    local throwing = functions.throwing
    t.equal({ throwing.count, throwing.abandoned, #throwing.calls }, { 10, 5, 5 }, metric)
    t.equal({ throwing.calls[5].features.n, #functions.main.calls }, { 8, 1 }, metric)
  end
end)

t.test("the turns of a loop that starts at the entry are no calls", function()
  for _, metric in ipairs({ "executed", "time" }) do
    local looping = record("--function looping --metric " .. metric, RESOURCES).looping
    t.equal({ looping.count, #looping.calls, looping.calls[70].features.n }, { 100, 100, 70 })
  end
end)

-- A stop for each call would take minutes.
for _, metric in ipairs({ "executed", "time" }) do
  t.test(("a hot function gets a uniform sample of its %s"):format(metric), function()
    local count = t.size(10000000, 100000)
    local hot =
      record("--function hot --calls 400 --metric " .. metric, RESOURCES .. " hot " .. count).hot
    t.equal({ hot.count, #hot.calls }, { count, 400 })
    local quarters = { 0, 0, 0, 0 }
    for _, call in ipairs(hot.calls) do
      t.equal(call.features.n, call.number)
      local quarter = (call.number - 1) * 4 // count + 1
      quarters[quarter] = quarters[quarter] + 1
    end
    for _, size in ipairs(quarters) do
      t.between(size, 70, 130)
    end
  end)

  t.test(("the calls of threads and children all count for %s"):format(metric), function()
    local functions, out =
      record("--function hot --calls 50 --metric " .. metric, RESOURCES .. " spread 5000")
    t.equal({ functions.hot.count, #functions.hot.calls, out }, { 15000, 50, "done\n" })
    for _, call in ipairs(functions.hot.calls) do
      t.equal(call.features.n, call.number)
    end
  end)
end

t.test("allocated bytes and page faults are exact, though features are read", function()
  local options = "--function allocating --function touching --metric allocated_bytes,minor_faults"
  local functions = record(options .. " --metric major_faults", RESOURCES .. " allocate")
  t.equal(#functions.allocating.calls, 40)
  for _, call in ipairs(functions.allocating.calls) do
    t.equal(call.allocated_bytes, 48 * call.features.n)
  end
  local checked = 0
  for _, call in ipairs(functions.touching.calls) do
    if call.minor_faults then
      t.equal({ call.minor_faults, call.major_faults }, { call.features.count, 0 })
      checked = checked + 1
    end
  end
  t.equal(checked, 40)
end)

-- A busy machine can only make a sleep longer, so only lower bounds are sure.
t.test("time includes sleep, and locks are timed as waited for and as held", function()
  local options = models.options("sleeping variadic holding waiting")
    .. " --metric time,lock_wait,lock_hold"
  local functions, waited = record(options, RESOURCES .. " contend"), 0
  for index = 1, 5 do
    local least = 0.98 * 20e6 * index
    t.between(functions.sleeping.calls[index].time, least, 60e9)
    t.between(functions.variadic.calls[index].time, least / 2, 60e9)
    t.equal(functions.sleeping.calls[index].lock_wait, 0)
    t.equal(functions.sleeping.calls[index].lock_hold, 0)
    t.between(functions.holding.calls[index].lock_hold, least, 60e9)
    waited = waited + functions.waiting.calls[index].lock_wait
  end
  t.between(waited, 10e6, 60e9)
end)

t.test("a time leaves out the stops for the calls inside it", function()
  t.not_in_guest("its times say nothing")
  local quickest = math.huge
  for _ = 1, 3 do
    quickest = math.min(quickest,
      record("--function recursive --metric time", RESOURCES).recursive.calls[1].time)
  end
  t.between(quickest, 0, 100e3) -- its 60 stops take a millisecond or more
end)

t.test("a library's function without DWARF has the parameters that the program declares", function()
  local adler32 = record("--function adler32", RESOURCES).adler32
  if adler32.debug_info ~= "declaration" then
    t.skip("zlib has debug information, or the compiler describes no declarations")
  end
  t.equal(adler32.count, 100)
  t.equal(adler32.calls[1].features.arg1, 1)
  t.between(adler32.calls[1].features.arg3, 100, 20000)
end)

t.test("--once and --region leave the metric that one counted run gives", function()
  t.equal(record("--function hot --once", RESOURCES .. " hot 5").hot.metrics, { executed = 0 })
  local inside = record("--function adler32 --function hot --region checksum", RESOURCES)
  t.equal({ inside.adler32.count, inside.adler32.metrics }, { 100, { executed = 0 } })
  t.equal(record("--function changing --region checksum", RESOURCES), {})
end)

t.test("wrong options are refused before the program runs", function()
  for options, message in pairs({
    ["--collect calls"] = "--function NAME", ["--metric time"] = "--function NAME",
    ["--function f --metric tim"] = "'time'", ["--function f --calls 0"] = "1 to 100000",
    ["--function f --depth 99"] = "1 to 16", ["--function f --metric time --once"] = "--once",
    ["--function f --metric time --region g"] = "--region",
  }) do
    recordings.refused(("luacpi record %s -- echo ran"):format(options), 125, message)
  end
end)
