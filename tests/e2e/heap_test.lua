-- The heap collector and heap.lua, on programs whose allocations are known.
local t = require("harness")

local function refusing(what)
  return ("%s %s EPERM -- "):format(t.program("refuse"), what)
end

local function record(program, arguments, prefix)
  return t.ok(("%sluacpi record --collect heap -- %s %s"):format(prefix or "", t.program(program),
    arguments or ""))
end

local FIGURES = "allocations allocated_bytes peak_bytes leaked_bytes short_lived"

-- Some figures of each of a list of rows, as a line.
local function figures(rows, names, options)
  return t.query(([[
    for _, row in ipairs(%s) do
      print((("%s"):gsub("%%S+", function(name) return tostring(row[name]) end)))
    end]]):format(rows, names or FIGURES), options)
end

-- The totals of the stacks through main, or through another function.
local function beneath(name)
  return t.query(([[
    local sums = { 0, 0, 0 }
    for _, site in ipairs(profile:allocation_sites()) do
      for _, frame in ipairs(site.frames) do
        if frame.name:find("^%s") then
          sums = { sums[1] + site.allocations, sums[2] + site.allocated_bytes,
            sums[3] + site.leaked_bytes }
          break
        end
      end
    end
    print(table.concat(sums, " "))]]):format(name))[1]
end

local function allocator(name)
  local path = t.shell("ls /usr/lib/*/" .. name).out:match("[^\n]+")
  return path and "env LD_PRELOAD=" .. path .. " " or t.skip(name .. " is not installed")
end

for label, setting in pairs({
  ["with perf_event refused"] = { prefix = refusing("perf_event_open") },
  ["in a static program"] = { suffix = "_static" },
  ["where no code can be mapped"] = { prefix = refusing("new_code"), rounds = t.size(100, 5) },
  ["without memfd or writable code"] = { prefix = refusing("memfd_create,writable_code") },
}) do
  local function play(program, arguments)
    record(program .. (setting.suffix or ""), arguments, setting.prefix)
  end

  t.test("each line's allocations, peak, leaks and short lives are exact " .. label, function()
    play("allocating", "basics")
    t.equal(figures("profile:allocating_lines()", "name " .. FIGURES,
      [[--filter 'file:find("allocating.c")']]),
      { "hold 2 5000 5000 0 1", "churn 50 500 0 0 50", "leak 2 200 100 200 0" })
    t.equal(figures("{ profile.heap }", "leaked_bytes leaked_blocks"), { "200 2" })
  end)

  t.test("every form of malloc and new is counted once, and no failure, " .. label, function()
    play("allocating", "forms")
    t.equal(beneath("forms"), "7 2611 0")
    play("newing", "failing")
    t.equal(beneath("every_form"), "5 566 12")
    t.equal(figures("{ profile.heap }", "leaked_bytes"), { "12" })
  end)

  t.test("threads that free each other's blocks have exact figures " .. label, function()
    local rounds = setting.rounds or t.size(30000, 10000)
    play("allocating", "threads " .. rounds)
    local expected = {}
    for index = 1, 4 do
      expected[index] = ("%d %d %d 0"):format(2 * rounds, 2 * rounds, rounds * (10 * index + 1))
    end
    t.equal(figures([[(function()
      local heaps = {}
      for _, thread in ipairs(profile:threads()) do heaps[thread.index - 1] = thread.heap end
      return heaps
    end)()]], "allocations frees allocated_bytes leaked_bytes"), expected)
  end)

  t.test("stacks are whole through signals and aligned frames " .. label, function()
    play("allocating", "stacks 20")
    t.equal({ beneath("main"), beneath("realigned"), beneath("on_signal") },
      { "101 1100 100", "50 500 0", "1 100 100" })
    t.equal(figures("profile:allocation_sites({ by = 'allocations', limit = 2 })",
      "allocations truncated"), { "50 false", "50 false" })
  end)
end

t.test("a program's own operator new is counted, and can throw", function()
  record("newing_own", "failing")
  t.equal({ beneath("every_form"), beneath("fill_vector") }, { "5 566 12", "1 1000 0" })
  t.equal(figures("profile:allocating_lines({ by = 'leaked_bytes', limit = 1 })",
    "name leaked_bytes"), { "every_form() 12" })
end)

t.test("musl and libc++ programs are counted too", function()
  t.needs("musl-gcc", "clang++")
  local sources = t.quote(t.root .. "/tests/programs/heap")
  for _, linking in ipairs({ "", "-static" }) do
    t.ok(("musl-gcc -O1 -g -D_GNU_SOURCE %s %s/allocating.c"):format(linking, sources))
    t.ok("luacpi record --collect heap -- ./a.out forms")
    t.equal(beneath("forms"), "7 2611 0")
  end
  local built = t.shell(("clang++ -g -std=c++17 -stdlib=libc++ %s/newing.cpp"):format(sources))
  if built.status ~= 0 then
    t.skip("libc++ is not installed")
  end
  t.ok("luacpi record --collect heap -- ./a.out failing")
  t.equal(beneath("every_form"), "5 566 12")
end)

for _, name in ipairs({ "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.*" }) do
  t.test("allocations are the same under " .. name, function()
    local prefix = allocator(name)
    t.ok("luacpi record --collect heap -- " .. prefix .. t.program("allocating") .. " forms")
    t.equal(beneath("forms"), "7 2611 0")
    -- mimalloc's operator new aborts instead of throwing.
    t.ok(("luacpi record --collect heap -- %s%s %s"):format(prefix, t.program("newing"),
      name:find("mimalloc") and "" or "failing"))
    t.equal({ beneath("every_form"), beneath("fill_vector") }, { "5 566 12", "1 1000 0" })
  end)
end

t.test("random calls add up to the program's own account", function()
  for seed = 1, 3 do
    local account = record("allocating", "random_calls " .. seed)
    t.equal(figures("{ profile.heap }", "allocations allocated_bytes peak_bytes leaked_bytes"),
      { (account:gsub("\n", "")) })
  end
end)

t.test("random stacks are each the one that the program took", function()
  for seed, program in ipairs({ "allocating", "allocating_static" }) do
    record(program, "random_stacks " .. seed)
    t.equal(t.query([[
      local digits, sites, wrong = { narrow = 1, wide = 2, varying = 3 }, 0, 0
      for _, site in ipairs(profile:allocation_sites()) do
        local path = 0
        for index = #site.frames, 1, -1 do
          local digit = digits[site.frames[index].name]
          path = digit and path * 4 + digit or path
        end
        sites = sites + 1
        if site.allocated_bytes ~= path * site.allocations and site.name == "wander" then
          wrong = wrong + 1
        end
      end
      print(sites > 1000, wrong)]]), { "true\t0" })
  end
end)

t.test("the totals are valgrind's", function()
  t.needs("valgrind")
  for _, command in ipairs({ t.program("allocating") .. " prints", t.program("newing"),
    t.program("allocating") .. " basics" }) do
    local _, log = t.ok("valgrind --undef-value-errors=no " .. command)
    log = log:gsub(",", "")
    local allocations, bytes = log:match("usage: (%d+) allocs %d+ frees (%d+) bytes")
    local leaked, blocks = log:match("at exit: (%d+) bytes in (%d+)")
    t.ok("luacpi record --collect heap -- " .. command)
    t.equal(figures("{ profile.heap }", "allocations allocated_bytes leaked_bytes leaked_blocks"),
      { table.concat({ allocations, bytes, leaked, blocks }, " ") }, command)
  end
end)

t.test("a child counts for what it allocates itself, and leaks nothing by exec", function()
  record("allocating", "children")
  t.equal(figures([[(function()
    local heaps = {}
    for _, process in ipairs(profile:processes()) do heaps[process.index] = process.heap end
    return heaps
  end)()]], "allocations allocated_bytes peak_bytes leaked_bytes"),
    { "1 1000 1000 0", "1 7 0 7", "55 5707 5100 200" })
end)

t.test("a killed program, a deep stack and a huge block lose nothing", function()
  t.equal(t.shell("luacpi record --collect heap -- " .. t.program("allocating") .. " crash").status,
    137)
  t.equal(figures("{ profile.heap }"), { "1 100 100 100 0" })
  record("allocating", "stacks 500")
  t.equal(figures("profile:allocation_sites()", "allocations truncated"),
    { "50 true", "50 false", "1 false" })
  if t.shell(t.program("allocating") .. " huge").status == 0 then
    record("allocating", "huge")
    t.equal(figures("{ profile.heap }"), { "1 5368709120 5368709120 0 1" })
  end
end)

t.test("heap.lua prints the figures and stacks, and plots the timeline", function()
  local out, err = t.ok("luacpi run heap.lua -- " .. t.program("allocating") .. " prints")
  t.equal(out, "hello\n")
  t.contains(err, "Leaked        100 B in 1 block; the runtime libraries kept 4.00 KiB")
  t.contains(err:match("\nLeaked\n.*"):gsub(" +", " "), "100.0% 100 B 1 leak allocating.c:")
  t.contains(err, "← prints")
  t.contains(t.read("luacpi.out/heap.svg"), "Held, with a peak of 4.10 KiB")
  t.contains(t.read("luacpi.out/heap.pdf"), "%PDF")
  t.equal(t.query([[
    local highest, count = 0, 0
    for _, period in ipairs(profile:heap_timeline()) do
      highest, count = math.max(highest, period.bytes), count + period.allocations
    end
    print(highest, count)]]), { "4196\t2" })
  t.contains(t.shell("luacpi report heap.lua --top 0").err, "--top takes a whole number from 1")
end)

t.test("merged profiles add up, and keep the highest peak", function()
  t.ok(("luacpi record --collect heap -o one -- %s basics"):format(t.program("allocating")))
  record("allocating", "prints")
  t.equal(figures("{ profile.heap }", FIGURES, "-i one -i luacpi.out"), { "56 9896 5100 300 51" })
end)

t.test("a heap that cannot be seen is nil, and the report says why", function()
  t.needs("strip")
  t.ok("strip -o bare " .. t.program("allocating_static"))
  t.contains(select(2, t.ok("luacpi run heap.lua -- ./bare basics")), "no function named malloc")
  t.equal(t.query("print(profile.heap)"), { "nil" })
  local _, err = t.ok(("COLUMNS=300 %sluacpi run heap.lua -- %s basics"):format(
    refusing("code_writes"), t.program("allocating")))
  t.contains(err, "forbids writing to its code")
end)

t.test("the heap has a run of its own, but not after a side effect", function()
  t.ok(("luacpi run report.lua heap.lua -- %s basics"):format(t.program("allocating")))
  t.equal(t.query("print(#profile.tables.runs, profile.heap.allocations)"), { "3\t54" })
  t.contains(t.shell("luacpi run --once report.lua heap.lua -- true").err, "cannot share one")
  t.write("log", "")
  local _, err = t.ok("luacpi run report.lua heap.lua -- sh -c 'echo once >>log'")
  t.equal(t.read("log"), "once\n")
  t.contains(err, "The heap was not measured")
end)
