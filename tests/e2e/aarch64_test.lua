-- What only AArch64 has. On other hosts `./dev test --all` runs these in guests.
local analysis = require("analysis")
local counting = require("counting")
local recordings = require("recordings")
local t = require("harness")

local function has_features(...)
  local features = t.read("/proc/cpuinfo"):match("Features[^\n]*") .. " "
  for _, feature in ipairs({ ... }) do
    if not features:find(" " .. feature .. " ", 1, true) then
      return false
    end
  end
  return true
end

local function needs_features(...)
  t.needs_arch("aarch64")
  if not has_features(...) then
    t.skip("this CPU lacks " .. table.concat({ ... }, " or "))
  end
end

local function contend(engine)
  t.needs_arch("aarch64")
  local size = engine == "inline" and 5000 or 1
  local result = counting.record(engine, ("%s %d"):format(t.program("atomics"), size))
  local each, ways = 3 * 8 * size, { "by_exclusive_add", "by_exclusive_swap", "by_exclusive_pair" }
  if has_features("atomics") then
    table.move({ "by_lse_add", "by_lse_swap" }, 1, 2, #ways + 1, ways)
  end
  for _, way in ipairs(ways) do
    t.equal(counting.calls(result, way), each, way)
  end
  t.equal(counting.calls(result, "tick"), #ways * each, "calls of tick")
  t.equal(tonumber(result.out), #ways * each, "the program's own count")
  counting.check_balance(result)

  -- Every retry is an edge back to the load, and every early exit a return with no store.
  local place = counting.labels("atomics")
  local retries = result.edge[place.exclusive_retry .. ">" .. place.exclusive_add] or 0
  t.equal(result.instruction[place.exclusive_add], each + retries, "exclusive loads")
  local early = result.edge[place.swap_compared .. ">" .. place.swap_done]
  t.equal(early, counting.calls(result, "swap_if_equal") - each, "early exits")
  t.between(early, each, math.huge, "early exits")
end

for _, engine in ipairs(counting.engines) do
  t.test("contended atomics are counted exactly under " .. engine, function()
    contend(engine)
  end)
end

t.test("the engines agree on signed returns and landing pads", function()
  needs_features("paca", "bti")
  local program = t.program("protected")
  t.ok(program .. " refusals")
  counting.record("step", program .. " refusals")
  local reference = counting.record("step", program)
  t.equal(counting.calls(reference, "tick"), 300)
  counting.check_balance(reference)
  for _, engine in ipairs({ "inline", "breakpoint" }) do
    counting.check_agreement(counting.record(engine, program), reference, engine)
  end
end)

for _, sampler in ipairs({ "perf", "ptrace" }) do
  t.test(sampler .. ": totals and stacks pass through signed return addresses", function()
    needs_features("paca")
    if sampler == "perf" then
      recordings.needs_perf()
    end
    local program = t.program("workloads_protected")
    t.ok(("luacpi record --sampler %s -- %s qsort"):format(sampler, program))
    local shares = analysis.ask([[local main = named("main")
      return { cycles = main.total_share, executed = main.total_executed / profile.executed }]])
    t.between(shares.cycles, 0.9, 1, "cycles beneath main")
    t.between(shares.executed, 0.99, 1, "instructions beneath main")
  end)
end

t.test("instructions that Capstone lacks are counted and classified", function()
  needs_features("sve")
  counting.record("inline", t.program("oddities"))
  local found = t.query([[for _, row in ipairs(profile:instructions()) do
    if row.text == ".inst 0x04e14020" or row.text:find("^index") then
      print(row.count, row.category)
    end
  end]])
  t.equal(found, { "1\tvector" })
end)

t.test("SVE registers survive the system calls that luacpi adds", function()
  needs_features("sve")
  for _, engine in ipairs(counting.engines) do
    t.equal(counting.record(engine, t.program("vectors")).executed, 18, engine)
  end
end)
