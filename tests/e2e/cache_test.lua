-- The simulator's figures, against answers that were worked out in other ways.
local simulating = require("simulating")
local t = require("harness")

local KIB, LINE = 1024, 64
local PAGE = tonumber(io.popen("getconf PAGESIZE 2>/dev/null"):read("l")) or 4096

local function kernel(options, name, ...)
  local command = ("%s %s %s"):format(t.program("cache_kernels"), name, table.concat({ ... }, " "))
  local memory = tonumber(simulating.record(options, command))
  return simulating.busiest(name), memory
end

t.test("a sweep misses once in a level that holds it, and otherwise every time", function()
  for size, passes_missed in pairs({
    [32 * KIB] = { 1, 1, 1 },
    [64 * KIB] = { 5, 1, 1 },
    [512 * KIB] = { 5, 5, 1 },
    [4096 * KIB] = { 5, 5, 5 },
  }) do
    local load, lines = kernel("", "sweep", size, LINE // 2, 5), size // LINE
    t.equal({ load.reads, load.writes }, { 5 * 2 * lines, 0 })
    t.equal({ load.l1d_misses / lines, load.l2_misses / lines, load.ll_misses / lines },
      { passes_missed[1] + 0.0, passes_missed[2] + 0.0, passes_missed[3] + 0.0 }, size)
  end
end)

t.test("lines that share a set evict each other once there are more than its ways", function()
  t.equal(kernel("", "sweep", 8 * 4096, 4096, 10).l1d_misses, 8)
  t.equal(kernel("", "sweep", 9 * 4096, 4096, 10).l1d_misses, 90)
end)

t.test("a page stride misses in the TLB once it outgrows the last level", function()
  t.equal(kernel("", "sweep", 64 * PAGE, PAGE, 10).dtlb_misses, 64)
  t.equal(kernel("", "sweep", 128 * PAGE, PAGE, 10).dtlb_misses, 1280)
  t.equal(kernel("--dtlb 16,16", "sweep", 16 * PAGE, PAGE, 10).dtlb_misses, 16)
  t.equal(kernel("--dtlb 16,16", "sweep", 17 * PAGE, PAGE, 10).dtlb_misses, 170)
end)

t.test("row order misses once a line, and column order every time", function()
  local rows, columns = kernel("", "by_rows", 512), kernel("", "by_columns", 512)
  t.equal({ rows.writes, rows.l1d_misses }, { 512 * 512, 512 * 512 // 8 })
  t.equal({ columns.writes, columns.l1d_misses }, { 512 * 512, 512 * 512 })
end)

local function next_random(state)
  return (state * 1664525 + 1013904223) & 0xffffffff
end

-- Returns a function that says whether an address misses.
local function plain_cache(lines, ways, line_size, drops_oldest)
  local sets = {}
  return function(address)
    local line = address // line_size
    local set = sets[line % (lines // ways)] or {}
    sets[line % (lines // ways)] = set
    local place = 1
    while set[place] and set[place] ~= line do
      place = place + 1
    end
    if set[place] and drops_oldest then
      return false
    end
    local misses = table.remove(set, place) == nil
    table.insert(set, 1, line)
    set[ways + 1] = nil
    return misses
  end
end

t.test("random accesses to random geometries miss as in a plain model", function()
  for seed = 1, 8 do
    math.randomseed(seed)
    local options, levels = "", {}
    for index, name in ipairs({ "l1d", "l2", "ll" }) do
      local ways, line = math.random(12), 8 << math.random(4)
      local lines = ways * math.random(8 ^ index // 1)
      options = ("%s --%s %d,%d,%d"):format(options, name, lines * line, ways, line)
      levels[index] = plain_cache(lines, ways, line)
    end
    local ways = math.random(4)
    local tlbs = { plain_cache(2 * ways, ways, PAGE, true), plain_cache(24, 6, PAGE) }
    options = ("%s --dtlb %d,%d,24,6"):format(options, 2 * ways, ways)
    local size, state = 1 << math.random(12, 18), seed
    local load, memory = kernel(options, "scatter", seed, size, 50000)
    local missed = { 0, 0, 0, 0 }
    for _ = 1, 50000 do
      state = next_random(state)
      local address, depth = memory + (state >> 8) % size, 1
      while levels[depth] and levels[depth](address) do
        missed[depth], depth = missed[depth] + 1, depth + 1
      end
      missed[4] = missed[4] + (tlbs[1](address) and tlbs[2](address) and 1 or 0)
    end
    t.equal({ load.l1d_misses, load.dtlb_misses }, { missed[1], missed[4] }, options)
    -- The kernel's own code, of at most 128 bytes, passes through the lower levels too.
    t.between(load.l2_misses - missed[2], 0, 8, options)
    t.between(load.ll_misses - missed[3], -8, 8, options)
  end
end)

t.test("sorted branches are predicted, and half of random ones are not", function()
  local function mispredicted(count, sorted)
    kernel("", "choose", count, sorted)
    return simulating.functions().choose.branch_misses
  end
  local sorted = mispredicted(100000, 1)
  t.between(sorted, 2, 40)
  t.equal(mispredicted(400000, 1), sorted, "only the start and the turn cost anything")
  t.between(mispredicted(100000, 0), 49000, 51000)
end)

local EXTENSIONS = {
  x86_64 = { { "avx2", "avx2" }, { "avx512", "avx512bw" } },
  aarch64 = { { "lse", "atomics" }, { "sve", "sve" } },
}

for _, engine in ipairs({ "inline", "step" }) do
  t.test(engine .. " sees every form of access at its address", function()
    local arch, command, lacking = t.arch, t.program("access_forms"), {}
    for _, extension in ipairs(EXTENSIONS[arch]) do
      if next(lacking) or not t.read("/proc/cpuinfo"):find(" " .. extension[2] .. "%s") then
        lacking[extension[1]] = true
      else
        command = command .. " more"
      end
    end
    simulating.record("--l1d 1M,16,64 --engine " .. engine, command)
    local figures, place, checked = simulating.instructions(), {}, 0
    for address, label in t.ok("nm " .. t.program("access_forms")):gmatch("(%x+) . (%S+)") do
      place[label] = tostring(tonumber(address, 16))
    end
    local source = t.read(("%s/tests/programs/cache/%s/forms.S"):format(t.root, arch))
    for label, expected in source:gmatch("\n([%w_]+): +// ([%d ]+)") do
      if not lacking[label:match("%w+")] then
        local row = figures[place[label]]
        t.equal(("%d %d %d"):format(row.reads, row.writes, row.l1d_misses), expected, label)
        checked = checked + 1
      end
    end
    t.between(checked, 20, 100, "labels")
  end)
end

-- So small that nearly any change to the stream of addresses changes some figure.
local TINY = "--l1i 64,2,16 --l1d 32,2,8 --l2 192,3,16 --ll 512,4,32 --dtlb 1,1,2,2"

local function check_engines_agree(command, engines, status, options)
  options = ("%s %s --engine "):format(TINY, options or "")
  local out = simulating.record(options .. "step", command, status)
  local reference = simulating.instructions()
  assert(next(reference), "nothing ran")
  for _, engine in ipairs(engines) do
    t.equal(simulating.record(options .. engine, command, status), out, "output")
    local figures = simulating.instructions()
    for address, expected in pairs(reference) do
      t.equal(figures[address], expected, ("%s under %s at %x"):format(command, engine, address))
    end
  end
end

for first = 0, 23, 6 do
  t.test(("inline simulates random programs %d to %d as step does"):format(first, first + 5),
    function()
      for seed = first, first + 5 do
        local long_lines = seed % 2 == 1 and "--l1d 64,1,64 --l2 128,2,64" or nil
        check_engines_agree(t.program("random_" .. seed), { "inline" }, 0, long_lines)
      end
    end)
end

t.test("the engines simulate odd code, faults and handlers alike", function()
  simulating.wrapper = t.fixed_addresses()
  check_engines_agree(t.program("oddities"), { "inline", "breakpoint" })
  check_engines_agree(t.program("own_traps"), { "inline" })
  check_engines_agree(t.program("crash"), { "inline" }, 128 + 11)
  local seen = {}
  for _, engine in ipairs({ "inline", "step" }) do
    simulating.record(TINY .. " --engine " .. engine, t.program("faults"))
    local all = simulating.functions()
    all.overflow.ll_misses = nil -- it races with the main thread there
    seen[engine] = { all.repair, all.step_over, all.overflow }
  end
  t.equal(seen.inline, seen.step)
  simulating.wrapper = ""
end)

t.test("signals and faults in the middle of a copy lose and repeat no access", function()
  local bytes = tonumber(simulating.record("", t.program("interrupted_copies")))
  for _, name in ipairs({ "copy_by_loop", "copy_by_string" }) do
    local copy = simulating.functions()[name]
    t.equal(copy.writes, bytes, name)
    t.between(copy.reads - bytes, 0, 8, name .. ": reads, with its returns")
    t.between(copy.l1d_misses / (2 * bytes / LINE), 1, 1.01, name)
  end
end)

for _, hazard in ipairs({
  "threads 100000", "many_threads 1 100", "busy_exit 1000000", "children", "timer 20000",
  "queued_signals", "interrupted_calls", "generated_code", "coroutines", "exceptions",
}) do
  t.test("accesses follow the counts in " .. hazard, function()
    local name, arguments = hazard:match("(%S+)(.*)")
    simulating.record("", t.program(name) .. arguments)
    local lines = t.query([[
      local checked, wrong = 0, 0
      for row in profile:scan("instructions") do
        if row.text:find("^mov[bwlq] .*%(") or row.text:find("^ldr ") or row.text:find("^str ") then
          checked, wrong = checked + 1, wrong + math.abs(row.reads + row.writes - row.count)
        end
      end
      print(checked) print(wrong)]])
    t.between(tonumber(lines[1]), 300, math.huge, "instructions checked")
    -- Its threads are killed at any point, and may be out by a block each.
    t.between(tonumber(lines[2]), 0, name == "busy_exit" and 8 or 0, "accesses out of step")
  end)
end

t.test("a region has the same figures in every engine, and finds the caches warm", function()
  simulating.record("", t.program("random_3"))
  local ran = t.query("for _, f in ipairs(profile:functions()) do print(f.name:match('^f%d')) end")
  for _, name in ipairs({ assert(table.concat(ran):match("(f%d).*(f%d)")) }) do
    check_engines_agree(t.program("random_3"), { "inline", "breakpoint" }, 0, "--region " .. name)
  end
  kernel("", "choose", 20000, 0)
  local figures = simulating.functions().choose
  t.equal(kernel("--region choose", "choose", 20000, 0).l1d_misses, 0)
  t.equal(simulating.functions(), { choose = figures })
end)

t.test("one parallel loop is measured alone, thread by thread", function()
  local function by_thread(options)
    simulating.record(options, t.program("parallel_loops"))
    local threads, misses = simulating.figures([[
      for _, thread in ipairs(profile:threads()) do
        local row = thread:loops({ by = "l1d_misses" })[1] or thread
        assert(thread.reads >= row.reads)]], "thread.index"), {}
    for index, loop in pairs(threads) do
      t.equal(loop.reads, loop.l1d_misses)
      misses[tonumber(index)] = loop.l1d_misses
    end
    return misses
  end
  t.equal(by_thread(""), { 40000, 50000, 60000 })
  t.equal(by_thread("--region second --region-threads all"), { 10000, 20000, 30000 })
  t.equal(by_thread("--region second"), { 10000, 0, 0 })
end)

t.test("exclusive loads and stores succeed, and are simulated", function()
  t.needs_arch("aarch64")
  simulating.record("", t.program("atomics") .. " 500")
  local lines = t.query([[
    for row in profile:scan("instructions") do
      if row.text:find("^lda?xr") or row.text:find("^stl?xr") then
        print(row.reads + row.writes - row.count)
      end
    end]])
  assert(#lines >= 4 and table.concat(lines):find("^0+$"), table.concat(lines, " "))
end)

-- Debian's programs have no line numbers, and its C library does once valgrind is installed.
local function own_figures_by_cachegrind(command)
  t.ok("valgrind -q --tool=cachegrind --cache-sim=yes --I1=32768,8,64 --D1=32768,8,64 "
    .. "--LL=2097152,16,64 --cachegrind-out-file=theirs " .. command)
  local sums, is_own = { reads = 0, writes = 0, l1d_misses = 0 }, false
  for line in t.read("theirs"):gmatch("[^\n]+") do
    is_own = line == "fl=???" or is_own and not line:find("^fl=")
    local reads, missed, writes, more = line:match("^%d+ %d+ %d+ %d+ (%d+) (%d+) %d+ (%d+) (%d+)")
    if is_own and reads then
      sums.reads, sums.writes = sums.reads + reads, sums.writes + writes
      sums.l1d_misses = sums.l1d_misses + missed + more
    end
  end
  return sums
end

for program, arguments in pairs({ gzip = "-c text", ["lua5.4"] = "sort.lua" }) do
  t.test("the figures agree with cachegrind's on " .. program, function()
    t.needs("valgrind", program)
    t.ok("seq 1 3 200000 >text")
    t.write("sort.lua", [[
      local points = {}
      for index = 1, 20000 do points[index] = { index * 7919 % 10007, index } end
      table.sort(points, function(one, other) return one[1] < other[1] end)]])
    local theirs = own_figures_by_cachegrind(program .. " " .. arguments)
    simulating.record("--l2 none", program .. " " .. arguments)
    local ours =
      simulating.figures("for _, row in ipairs(profile:modules()) do", "row.name")[program]
    t.equal(ours.l2_misses, nil)
    for field, margin in pairs({ reads = 0.005, writes = 0.005, l1d_misses = 0.03 }) do
      t.between(ours[field] / theirs[field], 1 - margin, 1 + margin, field)
    end
  end)
end
