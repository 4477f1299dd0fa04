-- Samples are statistics, so the bounds here are wide enough for a busy machine.
local t = require("harness")

local UNIT = 200e6 -- the cycles of `light` in tests/programs/sample/workloads.c
local workloads = t.program("workloads")

local needs_perf = require("recordings").needs_perf

-- `record` samples a command with the sampler under test.
local function test_both(name, body)
  for _, sampler in ipairs({ "perf", "ptrace" }) do
    t.test(("%s: %s"):format(sampler, name), function()
      if sampler == "perf" then
        needs_perf()
      end
      body(function(command, options)
        local line = "luacpi record -q --collect samples --sampler %s %s -- %s"
        return t.ok(line:format(sampler, options or "", command), 60)
      end, sampler)
    end)
  end
end

-- For cycles against known work. A host that pauses the machine charges the pause to whatever was
-- running, so one run may be off.
local function test_amounts(name, body)
  test_both(name, function(...)
    if not pcall(body, ...) then
      body(...)
    end
  end)
end

-- The cycles of the stacks that match a pattern, where a stack reads ";_start;...;main;light;" and
-- starts with "?" if it is truncated.
local function cycles_reader()
  local lines = t.query([[
    for _, stack in ipairs(profile:stacks()) do
      local names = { stack.truncated and "?" or "" }
      for _, frame in ipairs(stack.frames) do names[#names + 1] = frame.func.name end
      print(stack.cycles .. " " .. table.concat(names, ";") .. ";")
    end]])
  return function(pattern)
    local sum = 0
    for _, line in ipairs(lines) do
      local cycles, stack = line:match("(%S+) (.*)")
      sum = sum + (stack:find(pattern) and tonumber(cycles) or 0)
    end
    return sum
  end
end

local function share_of(pattern)
  local cycles = cycles_reader()
  return cycles(pattern) / cycles("")
end

local function expect_one_to_three(light, heavy)
  t.between(light / (light + heavy), 0.12, 0.4, "share of the light work")
  t.between((light + heavy) / (4 * UNIT), 0.7, 1.4, "cycles over the known number")
end

test_amounts("cycles follow the work", function(record, sampler)
  record(workloads .. " shares")
  local cycles = cycles_reader()
  expect_one_to_three(cycles("^;.*;main;run_shares;light;$"), cycles("^;.*;main;.*;heavy;$"))
  t.equal(t.query("print(profile.sampler)"), { sampler })
end)

test_amounts("each thread has its own samples, and a sleeping one has none", function(record)
  record(workloads .. " threads")
  local cycles = {}
  local query = "for _, row in ipairs(profile:threads()) do print(row.name, row.cycles) end"
  for _, line in ipairs(t.query(query)) do
    local name, number = line:match("(%S+)%s+(%S+)")
    cycles[name] = tonumber(number)
  end
  expect_one_to_three(cycles.light, cycles.heavy)
  t.between(cycles.asleep + cycles.workloads, 0, UNIT / 10, "cycles of the sleepers")
  t.between(share_of("^;.*;in_thread;"), 0.95, 1, "whole stacks")
end)

test_amounts("children are followed through fork and exec", function(record)
  record(workloads .. " children")
  local cycles = cycles_reader()
  expect_one_to_three(cycles(";run_children;light;$"), cycles(";run_heavy;heavy;$"))
  local query = [[for _, row in ipairs(profile:processes()) do
    print(row.name .. " " .. (row.parent and row.parent.index or "first")) end]]
  t.equal(t.query(query), { "workloads 1", "workloads 1", "workloads first" })
end)

test_amounts("a library is told from the one that was at its address before", function(record)
  local plugin = t.program("sample/%s_plugin.so")
  record(("%s plugins %s %s"):format(workloads, plugin:format("first"), plugin:format("second")))
  local lines = t.query([[for _, row in ipairs(profile:modules { limit = 2 }) do
    print(row.name) print(row.cycles) end]])
  t.equal({ lines[1], lines[3] }, { "second_plugin.so", "first_plugin.so" })
  expect_one_to_three(tonumber(lines[4]), tonumber(lines[2]))
end)

test_amounts("work between naps is neither lost nor inflated", function(record)
  record(workloads .. " naps")
  t.between(cycles_reader()("") / (2 * UNIT), 0.6, 1.5, "cycles over the known number")
end)

test_amounts("page faults are not taken for cycles", function(record)
  record(workloads .. " faults")
  local cycles = cycles_reader()
  local kernel = t.query("print(profile.system_ns * (profile.clock_hz or 3e9) / 1e9)")[1]
  t.between(cycles(";touch_pages;$") / tonumber(kernel), 0, 0.35, "store over kernel time")
  t.between(cycles(";light;$") / (2 * UNIT), 0.55, 1.6, "honest code over its known cycles")
end)

test_both("stacks pass through libc", function(record)
  record(workloads .. " qsort")
  t.between(share_of("^;.*;main;run_qsort;.+;compare;light;$"), 0.9, 1)
end)

test_both("stacks pass through signal handlers, on either stack", function(record)
  record(workloads .. " signal")
  t.between(share_of("^;.*;main;run_signal;.+;handler;light;$"), 0.9, 1)
end)

test_both("stacks pass through the vDSO and the PLT", function(record)
  record(workloads .. " clock")
  t.between(share_of("^;.*;main;run_clock;"), 0.9, 1)
end)

test_both("frame pointers serve where there is no CFI", function(record)
  record(t.program("workloads_without_cfi") .. " qsort")
  t.between(share_of("^;.*;main;run_qsort;.+;compare;light;$"), 0.9, 1)
end)

for _, depth in ipairs({ 3000, 100000 }) do
  test_both(("main gets the cycles beneath %d calls"):format(depth), function(record)
    record(("%s recursion %d"):format(workloads, depth), t.size("", "-F 200"))
    t.between(share_of("^;.*;main;run_recursion;descend;"), 0.8, 1)
    t.between(tonumber(t.query("print(#profile.tables.frames)")[1]), 1, 20000, "frames")
  end)
end

test_both("a daemon is neither waited for nor killed", function(record)
  record(workloads .. " daemon survived go")
  t.equal(t.read("survived"), nil)
  t.ok("touch go; until [ -e survived ]; do sleep 0.01; done", 20)
end)

for calls in ("pipe socket terminal devices waits ignored handled broken_pipe"):gmatch("%S+") do
  test_both("system calls are undisturbed: " .. calls, function(record)
    local command = t.program("system_calls") .. " " .. calls .. t.size("", " 6")
    local _, complaints = record(command, "-F 5000")
    t.equal(complaints, "")
  end)
end

t.test("ptrace: a thread that is sampled takes no signal from one that waits", function()
  local program = t.program("system_calls") .. " ignored_with_threads"
  -- A few runs in a hundred hit the instant that docs/sampling.md lists among its limits.
  local command = "luacpi record -q --collect samples --sampler ptrace -- " .. program
  t.ok(("%s || %s"):format(command, command))
end)

t.test("ptrace: ignored signals wake no wait of a user who is in 500 groups", function()
  t.needs("setpriv")
  local in_groups = "setpriv --groups $(seq -s, 1000000001 1000000500) "
  if t.shell(in_groups .. "true").status ~= 0 then
    t.skip("this user may not join groups")
  end
  local program = t.program("system_calls") .. " ignored"
  t.ok(in_groups .. "luacpi record -q --collect samples --sampler ptrace -- " .. program)
end)

t.test("perf: a stack that cannot be completed says so", function()
  needs_perf()
  local line = "ASAN_OPTIONS=detect_leaks=0 " -- a sanitized build checks for leaks by ptrace
    .. "%s process_vm_readv,ptrace EPERM -- luacpi record --collect samples -- %s %s"
  t.ok(line:format(t.program("refuse"), workloads, "recursion 100000"))
  t.between(share_of("^%?;descend;"), 0.9, 1)
end)

t.test("perf: rings fit the least locked memory that a user has", function()
  needs_perf()
  t.needs("setpriv")
  local limit = "ulimit -l 0; [ $UID = 0 ] && drop='setpriv --bounding-set -ipc_lock'; "
  local line = "$drop luacpi record --collect samples --sampler perf -- " .. workloads .. " shares"
  local result = t.shell(limit .. line)
  if result.err:find("no locked memory left") then
    t.skip("another profiler holds this user's locked memory")
  end
  t.equal(result.status, 0, result.err)
  local cycles = cycles_reader()
  expect_one_to_three(cycles(";main;.*;light;$"), cycles(";main;.*;heavy;$"))
end)

t.test("perf: lost samples are counted, and made up for", function()
  needs_perf()
  local script = "kill -STOP $PPID; %s heavy; kill -CONT $PPID; sleep 0.1; %s heavy"
  local command = "sh -c " .. t.quote(script:format(workloads, workloads))
  t.ok("luacpi record --collect samples --sampler perf -F 5000 -- " .. command)
  t.between(tonumber(t.query("print(profile.lost_samples)")[1]), 1, math.huge, "lost")
  t.between(cycles_reader()("") / (6 * UNIT), 0.7, 1.4, "cycles over the known number")
end)

t.test("perf: a further event goes to the code that causes it", function()
  needs_perf()
  t.ok("luacpi record --collect samples -e page-faults -- " .. workloads .. " faults")
  local faults = t.query([[for _, row in ipairs(profile:functions()) do
    if row.name == "touch_pages" then print(row.events["page-faults"]) end end]])[1]
  local pages = 400 * (2 << 20) // tonumber((t.ok("getconf PAGESIZE")))
  t.between(tonumber(faults) / pages, 0.7, 1.3, "faults over the known number")
  t.contains(t.ok("luacpi list events"), "page-faults")
end)

t.test("what cannot be sampled is refused before the program runs", function()
  local refuse = t.program("refuse") .. " perf_event_open EPERM -- "
  for command, advice in pairs({
    ["luacpi record -e no-such-event"] = "unknown event 'no-such-event'",
    ["luacpi record --sampler ptrace -e page-faults"] = "use --sampler perf",
    [refuse .. "luacpi record --sampler perf"] = "use --sampler ptrace",
    [refuse .. "luacpi record -e page-faults"] = "cannot sample 'page-faults'",
  }) do
    local result = t.shell(command .. " -- touch ran")
    t.equal(result.status, 125, command)
    t.contains(result.err, advice)
    t.equal(t.read("ran"), nil)
  end
end)

for _, refusal in ipairs({ "EPERM", "ENOSYS" }) do
  t.test("auto takes ptrace when perf_event_open says " .. refusal, function()
    local line = "%s perf_event_open %s -- luacpi record --collect samples -- %s heavy"
    local _, notes = t.ok(line:format(t.program("refuse"), refusal, workloads))
    t.equal(select(2, notes:gsub("sampling with ptrace, because [^\n]*perf_event_open", "")), 1)
    t.equal(t.query("print(profile.sampler)"), { "ptrace" })
    t.between(share_of(";heavy;$"), 0.9, 1)
  end)
end
