-- Regions in native runs: times, allocations, events, narrowed samples, and stat.lua.
local t = require("harness")

local REFUSE = t.program("refuse") .. " "

local function record(options, arguments, wrapper)
  local line = "%s luacpi record -q %s -- %s %s"
  return t.ok(line:format(wrapper or "", options, t.program("costs"), arguments))
end

-- One figure of each capture of a region, with false where it is nil.
local function figures(region, expression)
  local query = [[
    for _, region in ipairs(profile:regions()) do
      for _, c in ipairs(region.name == %q and region.captures or {}) do print(%s) end
    end]]
  local values = {}
  for index, line in ipairs(t.query(query:format(region, expression))) do
    values[index] = tonumber(line) or false
  end
  return values
end

local function value(expression)
  return tonumber(t.query("print(" .. expression .. ")")[1])
end

local function check_memory(region)
  t.equal(figures(region, "c.allocations"), { 2, 4, 6 }, region)
  t.equal(figures(region, "c.allocated_bytes"), { 200, 400, 600 })
  t.equal(figures(region, "c.frees"), { 1, 3, 5 })
end

for _, engine in ipairs({ "inline", "breakpoint", "step" }) do
  t.test("captures are exact under " .. engine .. ", with perf_event refused", function()
    local options = "--collect regions --region blocks --region allocate_blocks --region pages"
    record(options .. " --engine " .. engine, "memory", REFUSE .. "perf_event_open EPERM --")
    check_memory("blocks")
    check_memory("allocate_blocks")
    t.equal(figures("pages", "c.page_faults"), { 10, 20, 30 })
    local executed = figures("pages", "c.executed")
    t.equal(executed[3] - executed[2], executed[2] - executed[1])
  end)
end

t.test("markers work by breakpoints where no code can be mapped", function()
  record("--collect regions", "memory", REFUSE .. "memfd_create,shmget EPERM --")
  t.equal(figures("pages", "c.page_faults"), { 10, 20, 30 })
  t.between(figures("pages", "c.ns")[1], 0, math.huge)
end)

t.test("a pass lasts at least as long as it sleeps", function()
  record("--collect regions --region nap --region naps", "naps")
  local naps = figures("nap", "c.ns")
  t.equal(#naps, 3)
  for turn, ns in ipairs(naps) do
    t.between(ns, turn * 9e6, math.huge)
  end
  t.between(figures("naps", "c.ns")[1], 0.9 * (naps[1] + naps[2] + naps[3]), math.huge)
end)

t.test("without --region it takes all markers, or else the whole program", function()
  record("--collect regions", "memory")
  check_memory("blocks")
  t.between(value("profile.executed"), 5000, math.huge, "not narrowed")
  record("--collect regions,heap -e page-faults", "hot 0")
  t.equal(figures("(whole program)", "c.executed"), { value("profile.executed") })
  t.equal(figures("(whole program)", "c.allocations"), { value("profile.heap.allocations") })
  t.between(figures("(whole program)", "c.page_faults")[1], 5, 1000)
end)

t.test("a region narrows the heap, for one thread or for all", function()
  for region, expected in pairs({ blocks = 12, allocate_blocks = 12, pages = 0 }) do
    record("--collect heap --region " .. region, "memory")
    t.equal(value("profile.heap.allocations"), expected, region)
    t.contains(t.ok("luacpi report heap.lua"), "Only inside")
  end
  for threads, expected in pairs({ own = 0, all = 5 }) do
    record("--collect heap,regions --region helped --region-threads " .. threads, "helper")
    t.equal(figures("helped", "c.allocations"), { expected })
    t.equal(value("profile.heap.allocations"), expected)
  end
end)

t.test("native runs end a pass at an exception or a longjmp too", function()
  for _, region in ipairs({ "risky", "relay" }) do
    t.ok("luacpi record --collect heap,regions --region " .. region .. " " .. t.program("shapes"))
    t.equal(figures(region, "c.allocations"), { 0, 1, 0 }, region) -- the exception itself
    t.equal(figures(region, "c.ns and 1"), { 1, 1, 1 })
    t.between(value("profile.heap.allocated_bytes"), 1, 999)
  end
  t.ok("luacpi record --collect regions --region diving -- " .. t.program("passes") .. " nested")
  t.equal(figures("diving", "c.abandoned and c.ns and 1"), { 1, 1, 1 })
end)

t.test("of frequent calls some are measured, and each is matched with its own counts", function()
  record("--collect regions --region allocate_blocks --region fibonacci", "hot 30000")
  local measured = 0
  for index, count in ipairs(figures("allocate_blocks", "c.allocations")) do
    assert(not count or count == (index - 1) % 3 + 1, index)
    measured = measured + (count and 1 or 0)
  end
  t.between(measured, 2000, 5000)
  t.equal(#figures("fibonacci", "c.ns"), 3)
  local report = t.ok("luacpi report stat.lua --limit 0")
  t.contains(report, "allocate_blocks, 30,000 passes")
  t.contains(report, "too short to time by breakpoints")
  t.contains(report, "that were measured: ns 2,")
end)

t.test("runs that make different passes are not paired", function()
  record("--collect regions --region nap --twice", "fickle")
  t.equal(#figures("nap", "c.executed and c.ns and 1"), 2 + 3 + 3)
  t.equal(value("profile:regions()[1]:statistics('executed').count"), 2)
  t.equal(value("profile:regions()[1]:statistics('ns').count"), 3)
  t.contains(t.ok("luacpi report stat.lua"), "The runs made different passes")
end)

local needs_perf = require("recordings").needs_perf

t.test("events are counted for each pass", function()
  needs_perf()
  record("--collect regions -e page-faults -e minor-faults -e page-faults", "memory")
  t.equal(figures("pages", "c.events['page-faults']"), { 10, 20, 30 })
  t.equal(figures("pages", "c.events['minor-faults']"), { 10, 20, 30 })
end)

local function needs_counters()
  if not t.ok("luacpi list events"):find("\ninstructions ") then
    t.skip("this machine has no hardware counters")
  end
end

t.test("hardware events that must take turns are scaled, and marked", function()
  needs_counters()
  local options = ""
  for capitals = 1, 12 do -- more spellings than there are counters
    options = options .. " -e " .. ("instructions"):gsub(".", string.upper, capitals)
  end
  local scene = "delegating " .. t.size(1000000, 50000)
  record("--collect regions --region burn_outside" .. options, scene)
  local exact = figures("burn_outside", "c.executed")[1]
  for _, name in ipairs({ "Instructions", "INSTRUCTIONS" }) do
    t.between(figures("burn_outside", "c.events." .. name)[1], exact * 0.7, exact * 1.3, name)
  end
  t.contains(t.ok("luacpi report stat.lua"), "~ marks a count scaled up")
end)

t.test("hardware events agree with the exact counts", function()
  needs_counters()
  record("--collect regions --region burning --region burn_outside -e instructions -e cycles",
    "burning 500")
  for _, region in ipairs({ "burning", "burn_outside" }) do
    local statistics = "profile:regions()[%d]:statistics(%q).median"
    local index = value(("profile:regions()[1].name == %q and 1 or 2"):format(region))
    local exact = value(statistics:format(index, "executed"))
    t.between(value(statistics:format(index, "instructions")), exact - 10, exact + 10, region)
    t.between(value(statistics:format(index, "cycles")), 1, math.huge)
  end
end)

t.test("an event that cannot be counted is shown as unavailable, with the reason", function()
  local events = "cycles bus-cycles branch-misses L1-dcache-load-misses L1-dcache-store-misses "
    .. "L1-icache-load-misses LLC-load-misses LLC-store-misses dTLB-load-misses iTLB-load-misses "
    .. "stalled-cycles-frontend stalled-cycles-backend"
  record("--collect regions,samples " .. events:gsub("%S+", "-e %0"), "memory",
    REFUSE .. "perf_event_open EPERM --")
  local report = t.ok("COLUMNS=999 luacpi report stat.lua --median")
  for event in events:gmatch("%S+") do
    t.contains(report, event .. " is unavailable: ")
  end
  t.contains(report, "perf_event_open")
  t.contains(t.ok("luacpi report stat.lua --format csv"), "blocks,unavailable,")
  t.contains(t.shell("luacpi run stat.lua -e cylces -- true").err, "unknown event 'cylces'")
end)

local function samples_by_function()
  local samples = {}
  for _, line in ipairs(t.query([[
    for _, f in ipairs(profile:functions()) do print(f.name, f.samples) end]])) do
    samples[line:match("^%S+")] = tonumber(line:match("%d+$"))
  end
  return samples
end

for _, sampler in ipairs({ "perf", "ptrace" }) do
  local function sample(options, scene)
    if sampler == "perf" then
      needs_perf()
    end
    local turns = t.size(150000, 50000)
    record(("--sampler %s -F 4000 %s"):format(sampler, options), scene .. " " .. turns)
    return samples_by_function()
  end

  t.test(sampler .. " keeps the samples beneath a function's tail call, or markers", function()
    local whole = sample("--collect samples", "burning").burn_shared
    for _, region in ipairs({ "burn_by_tail_call", "burning" }) do
      local samples = sample("--region " .. region, "burning")
      t.between(samples.burn_shared, whole / 10, whole / 2, region)
      t.equal({ samples.burn_outside, samples.main }, {}, region)
      t.equal(t.query("print(profile.cpi_withheld)"), { "nil" })
    end
  end)

  t.test(sampler .. " keeps the samples of other threads only if it is asked to", function()
    t.equal(sample("--region delegated", "delegating").burn_shared, nil)
    for _, region in ipairs({ "delegated", "in_thread" }) do
      local samples = sample("--region-threads all --region " .. region, "delegating")
      t.between(samples.burn_shared, 10, math.huge, region)
      t.equal(samples.burn_outside, nil)
    end
  end)
end

t.test("stat.lua gives each capture and the statistics, in three formats", function()
  record("--collect regions --region blocks", "memory")
  local function cells(options, pattern)
    local rows = {}
    for label, rest in t.ok("luacpi report stat.lua " .. options):gmatch(pattern) do
      local numbers = {}
      for number in rest:gmatch("[%d.]+") do
        numbers[#numbers + 1] = number
      end
      rows[#rows + 1] = label .. "=" .. tostring(tonumber(numbers[#numbers - 2]))
    end
    return table.concat(rows, " ")
  end
  local bytes = "1=200 2=400 3=600 mean=400 median=400 minimum=200 deviation=200"
  t.equal(cells("--format csv", "\nblocks,(%w+)([^\n]*)"), bytes)
  t.equal(cells("--format markdown", "\n| (%w+) | ([%d][^\n]*)"), bytes)
  t.equal(cells("", "\n *(%w+)  +(%d[^\n]*)"), bytes)
  t.equal(cells("--format csv --warmup 1 --per 100 --limit 1", "\nblocks,(%w+)([^\n]*)"),
    "1=4 mean=5 median=5 minimum=4 deviation=1.414213562")
  t.contains(t.ok("luacpi report stat.lua --warmup 3"), "No pass is left after --warmup 3")
  for options, complaint in pairs({
    ["--per 0"] = "above 0", ["--warmup 1.5"] = "whole number", ["--format xml"] = "text, markdown",
  }) do
    local result = t.shell("luacpi report stat.lua " .. options)
    t.equal(result.status, 125)
    t.contains(result.err, complaint)
  end
end)

t.test("merged profiles share their regions", function()
  record("--collect regions --region blocks -o one", "memory")
  record("--collect regions --region blocks -o two", "memory")
  local report = t.ok("luacpi report -i one -i two stat.lua --warmup 2 --format csv")
  t.equal(select(2, report:gsub("\nblocks,%d,1,[^\n]*,6,600,5,", "")), 2)
end)

t.test("statistics agree with their definitions on random values", function()
  record("--collect counts", "none")
  t.equal(t.query([[
    local statistics = require("luacpi.analysis.regions").statistics
    math.randomseed(7)
    for count = 2, 60 do
      local ids, values, sorted, sum, squares = {}, {}, {}, 0, 0
      for id = 1, count do
        ids[id], values[id] = id, math.random(0, count % 7 * 5)
        sorted[id], sum, squares = values[id], sum + values[id], squares + values[id] ^ 2
      end
      ids[count + 1] = count + 1 -- was not measured
      table.sort(sorted)
      local found = statistics(ids, values)
      assert(found.count == count and found.minimum == sorted[1] and found.mean == sum / count)
      assert(found.median == (sorted[(count + 1) // 2] + sorted[count // 2 + 1]) / 2)
      assert(math.abs(found.deviation ^ 2 - (squares - sum ^ 2 / count) / (count - 1)) < 1e-9)
    end
    print("agreed")]]), { "agreed" })
end)
