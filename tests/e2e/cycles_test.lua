-- Where samples end up, and when CPI is withheld.
local analysis = require("analysis")
local t = require("harness")

local ask = analysis.ask

t.test("pointer chasing puts its cycles on the load and its line", function()
  t.not_in_guest("no load stalls")
  analysis.record("stalls", "chase")
  local found = ask([[
    local chase, load = named("chase"), nil
    for _, instruction in ipairs(chase:loops()[1]:instructions()) do
      load = instruction.loads and instruction or load
    end
    local line = chase:lines()[1]
    return {
      load = load.cycles / chase.cycles, line = line.cycles / chase.cycles,
      file = line.file, number = line.line, raw = chase.raw_samples - chase.samples,
      error = load.cpi_error / load.cpi * math.sqrt(load.samples),
    }]])
  t.between(found.load, 0.9, 1, "the load's share")
  t.between(found.line, 0.9, 1, "the line's share")
  t.between(found.raw, -3, 3, "samples that left the function")
  t.between(found.error, 1.95, 1.97, "standard errors")
  t.contains(t.ok(("sed -n %dp %s"):format(found.number, t.quote(found.file))), "// the load")
  analysis.check_sums()
end)

t.test("a fused compare and a string copy keep their samples", function()
  t.needs_arch("x86_64")
  analysis.record("skids")
  local shares = ask([[return each({ "compares", "copies" }, function(name)
    for _, instruction in ipairs(named(name):instructions()) do
      if instruction.loads then return instruction.cycles / named(name).cycles end
    end
  end)]])
  t.between(shares[1], 0.6, 1, "the compare's share")
  t.between(shares[2], 0.9, 1, "the copy's share")
end)

for _, choice in ipairs({ "shallow", "deep" }) do
  t.test("total cycles follow calls and tail calls on a " .. choice .. " stack", function()
    analysis.record("stalls", choice)
    local found = ask([[
      local function share(row) return row.total_cycles / named("square").cycles end
      return {
        main = share(named("main")), light = share(named("light")), heavy = share(named("heavy")),
        tail = share(named("by_tail_call")), loop = share(named("heavy"):loops()[1]),
        call = share(named("square"):callers()[1]),
        cpi = named("by_tail_call").total_cpi / named("square").cpi,
      }]])
    t.between(found.main, 1, 1.1, "main")
    t.between(found.light + found.heavy, 1, 1.02, "both callers")
    t.between(found.heavy, 0.6, 0.9, "heavy")
    t.between(found.cpi, 0.8, 1.2, "total CPI")
    for _, name in ipairs({ "tail", "loop", "call" }) do
      t.between(found[name], found.heavy - 0.02, found.heavy, name)
    end
  end)
end

t.test("repeats and merges keep CPI right", function()
  local function figures(options)
    return ask([[local square = named("square")
      return { executed = square.executed, cycles = square.cycles, samples = square.samples }
    ]], options)
  end
  analysis.record("stalls", "", "-o once")
  analysis.record("stalls", "", "-o thrice --repeat 3")
  analysis.record("stalls", "", "-o counts --collect counts,totals")
  analysis.record("stalls", "", "-o samples --collect samples")
  local once, thrice, counts, samples =
    figures("-i once"), figures("-i thrice"), figures("-i counts"), figures("-i samples")
  t.equal({ thrice.executed, counts.executed }, { once.executed, once.executed })
  t.equal({ counts.cycles, samples.executed }, {})
  t.between(thrice.cycles / once.cycles, 0.6, 1.6, "cycles with --repeat")
  t.between(thrice.samples / once.samples, 1.8, 5, "samples with --repeat")

  t.equal(figures("-i once -i thrice"), {
    executed = 2 * once.executed,
    cycles = once.cycles + thrice.cycles,
    samples = once.samples + thrice.samples,
  })
  samples.executed = counts.executed
  t.equal(figures("-i counts -i samples"), samples)
  t.equal(figures("-i counts -i samples -i counts").cycles, 2 * samples.cycles)
  t.between(ask("return profile.cpi", "-i samples -i counts"), 0.2, 5, "CPI")
  analysis.check_sums("-i once -i thrice -i samples")
end)

t.test("samples alone give functions, callers, lines and instructions", function()
  analysis.record("stalls", "", "--collect samples")
  t.equal(ask([[local top, line = profile:instructions()[1], profile:lines()[1]
    return {
      top.func.name, line.file:match("[^/]*$"), named("square"):callers()[1].name,
      named("main").total_share > 0.9, #profile:loops(),
      executed = top.executed or top.func.executed or line.executed or profile.executed or top.cpi,
    }]]), { "square", "stalls.c", "heavy", true, 0 })
  analysis.check_sums()
  t.contains(t.ok("luacpi report"), "Nothing was counted")
end)

local function verdict(name)
  return ask(([[local func = named(%q)
    return {
      whole = profile.cpi ~= nil, func = func.cpi ~= nil, steady = named("steady").cpi ~= nil,
      main = named("main").total_cpi ~= nil, reason = func.cpi_withheld,
    }]]):format(name))
end

local function check_withheld(name, reason, steady_keeps_cpi)
  local found = verdict(name)
  t.contains(found.reason or "no reason", reason, name)
  found.reason = nil
  t.equal(found, { whole = false, func = false, main = false, steady = steady_keeps_cpi }, name)
end

for _, program in ipairs({ "timing", "timing_unoptimized" }) do
  t.test(program .. ": work that depends on time has no CPI", function()
    for name, reason in pairs({
      until_deadline = "until the clock",
      polls_clock = "until the clock",
      checks_seldom = "until the clock",
      until_alarm = "until a timer",
      spins = "spins until",
      spins_on_getter = "spins until",
      spins_on_lock = "spins until",
      yields = "spins until",
    }) do
      analysis.record(program, name)
      t.contains(verdict(name).reason or "no reason", reason, name)
      if name ~= "yields" then -- whose time goes to the kernel
        check_withheld(name, reason, true)
        t.contains(t.ok("luacpi report"), "CPI withheld")
      end
    end
  end)

  t.test(program .. ": fixed work that looks like waiting keeps its CPI", function()
    for _, name in ipairs({ "times_trials", "stamps_items", "follows_helper" }) do
      analysis.record(program, name)
      t.equal(verdict(name), { whole = true, func = true, steady = true, main = true }, name)
    end
  end)
end

t.test("the callees of a loop with a deadline have no CPI", function()
  analysis.record("timing", "until_deadline")
  check_withheld("chunk", "until_deadline", true)
end)

t.test("waiting on the processor's counter or spin hint has no CPI", function()
  analysis.record("cycle_counter")
  t.contains(ask([[return named("polls_counter").cpi_withheld or ""]]), "until the clock")
  t.contains(ask([[return named("pauses").cpi_withheld or ""]]), "spins until")
end)

t.test("an interpreter that runs for a fixed time has no CPI", function()
  t.write("wait.lua", "while os.clock() < 0.5 do for _ = 1, 10000 do end end")
  t.ok("luacpi record -- lua5.4 wait.lua")
  t.contains(ask([[return profile.cpi_withheld or ""]]), "fixed time")
end)

t.test("runs that differ have no CPI", function()
  for name, expected in pairs({
    other_path = { "never reached", true },
    cached = { "too few samples", true },
    other_status = { "exited with status 0, and a sampled run with 1", false },
    other_output = { "wrote 1,001 bytes, and the sampled run 2,001", false },
  }) do
    t.ok("rm -f ran")
    analysis.record("timing", name, "--twice")
    check_withheld(name, table.unpack(expected))
    analysis.check_sums()
  end
  analysis.record("timing", "other_path", "--prepare 'rm -f ran'")
  t.equal(ask("return profile.disagreements"), {})
end)

t.test("a call from another place is the same work, and one more call is not", function()
  analysis.record("timing", "twin_calls", "--twice")
  t.equal(ask("return { profile.disagreements, profile.cpi > 0 }"), { {}, true })
  t.ok("rm ran")
  analysis.record("timing", "further_call", "--twice")
  t.contains(ask([[return profile.cpi_withheld or ""]]), "never reached")
end)

t.test("runs that read different amounts have no CPI", function()
  t.ok("luacpi record --prepare 'head -c 1000000 /dev/zero >> data' -- cksum data")
  local reason = ask([[return profile.cpi_withheld or "none"]])
  assert(reason:find("read 1,0..,... bytes, and the sampled run 2,0"), reason)
end)

-- Few machines that run the tests have the counter, so its reading is put in by hand.
t.test("the hardware's instruction count may be 4% off, and not 7%", function()
  analysis.record("stalls")
  local function reason(factor)
    return ask(([[
      local run = profile._scope.analysis.runs.sampled[1]
      run.hardware_instructions = math.floor(profile.executed * %s)
      return profile.cpi and "kept" or profile.cpi_withheld]]):format(factor))
  end
  t.equal({ reason(0.96), reason(1.04) }, { "kept", "kept" })
  t.contains(reason(0.93), "the counted run executed")
  t.contains(reason(1.07), "the counted run executed")
end)
