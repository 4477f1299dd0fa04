-- --once samples the counted run.
local counting = require("counting")
local t = require("harness")

t.test("a program with a side effect runs once, and has disturbed cycles", function()
  t.write("log", "")
  local command = ("sh -c \"echo ran >>log; exec %s shares\""):format(t.program("workloads"))
  local _, report = t.ok("luacpi run --once -- " .. command)
  t.equal(t.read("log"), "ran\n")
  t.contains(report, "Disturbed")
  local facts = t.query([[
    local top = profile:functions()[1]
    print(profile.cycles_disturbed, #profile.tables.runs, top.module.name, top.cpi ~= nil)
    for _, row in ipairs(profile:instructions()) do
      assert(row.samples == 0 or row.count > 0, "a sample in code that never ran")
    end
    for _, func in ipairs(profile:functions()) do
      if func.name == "run_shares" then print(func.total_cycles / profile.cycles > 0.5) end
    end]])
  t.equal(facts, { "true\t1\tworkloads\ttrue", "true" })
end)

for _, program in ipairs({ "threads 1000000", "timer 100000", "faults", "children" }) do
  t.test("counts stay exact while they are sampled: " .. program, function()
    local name, size = program:match("(%S+)(.*)")
    local options = { collect = "counts,totals,samples --once -F 10000" }
    local result = counting.record("inline", t.program(name) .. size, options)
    t.equal(counting.calls(result, "tick"), tonumber(result.out))
    counting.check_balance(result, 1)
  end)
end

t.test("a slow engine gives no cycles rather than wrong ones", function()
  local report = t.shell("luacpi run --once --engine breakpoint -- " .. t.program("threads")).err
  t.contains(report, "Not sampled")
  t.equal(t.query("print(profile.cycles, profile.cycles_disturbed)"), { "nil\tnil" })
end)

t.test("--once refuses what needs another run", function()
  for _, option in ipairs({ "--twice", "--repeat 2", "--sampler perf", "--event cycles" }) do
    local result = t.shell("luacpi record --once " .. option .. " -- true")
    t.equal(result.status, 125)
    t.contains(result.err, option:match("%S+"))
  end
end)
