-- Blocks, functions, loops, calls and exact totals, on programs whose answers are known.
local analysis = require("analysis")
local t = require("harness")

local ask = analysis.ask
local COUNTED = "--collect counts,totals"

-- Each loop as { depth, invocations, iterations, executed, total_executed }.
local LOOPS = [[
  local function loops(func)
    return each(func:loops(), function(loop)
      return { loop.depth, loop.invocations, loop.iterations, loop.executed, loop.total_executed }
    end)
  end
]]

local function loops_of(name)
  return ask(LOOPS .. ("return loops(named(%q))"):format(name))
end

-- Each call as { name, count, total_executed }.
local function calls_of(name, direction)
  return ask(([[return each(named(%q):%s(), function(call)
    return { call.name, call.count, call.total_executed }
  end)]]):format(name, direction))
end

local function costs_of(name)
  return ask(("local f = named(%q) return { f.calls, f.executed, f.total_executed }"):format(name))
end

t.test("loops have exact invocations, iterations and totals", function()
  analysis.record("shapes", "", COUNTED)
  t.equal(loops_of("nested"), { { 1, 1, 10, 830, 1630 }, { 2, 10, 200, 800, 1600 } })
  t.equal(loops_of("shared_header"), { { 1, 1, 10, 260, 260 }, { 2, 10, 80, 240, 240 } })
  t.equal(loops_of("two_back_edges"), { { 1, 1, 20, 80, 80 } })
  t.equal(loops_of("with_cold_part"), { { 1, 1, 16, 76, 100 } })
  t.equal(ask([[return each(named("irreducible"):loops(), function(loop)
    return { loop.irreducible, loop.invocations, loop.executed, loop.parent ~= nil }
  end)]]), { { false, 1, 78, false }, { true, 4, 58, true } })
end)

t.test("one callee costs 10 from one caller and 10,000 from another", function()
  for _, engine in ipairs({ "inline", "breakpoint", "step" }) do
    analysis.record("shapes", "", COUNTED .. " --engine " .. engine)
    t.equal(calls_of("work", "callers"), {
      { "dear_caller", 1, 10000 },
      { "nested", 200, 800 },
      { "tail_caller", 1, 100 },
      { "recursive", 15, 60 },
      { "with_cold_part", 5, 44 },
      { "cheap_caller", 1, 10 },
    }, engine)
    t.equal(costs_of("cheap_caller"), { 1, 3, 13 })
    t.equal(costs_of("dear_caller"), { 1, 3, 10003 })
    t.equal(costs_of("tail_caller"), { 1, 2, 102 })
    t.equal(costs_of("work"), { 223, 11014, 11014 })
    t.equal(ask([[return named("_start").total_executed - profile.executed]]), 0)
  end
end)

t.test("under recursion each instruction counts once", function()
  analysis.record("shapes", "", COUNTED)
  t.equal(costs_of("recursive"), { 15, 213, 273 })
  t.equal(loops_of("recursive"), { { 1, 7, 14, 56, 56 + 14 * 4 } })
  local outermost_call = 10 + 1 + 8 + 4
  t.equal(calls_of("recursive", "callees"), {
    { "recursive", 14, 273 - outermost_call },
    { "work", 15, 60 },
  })
end)

t.test("a cold part belongs to its function, in a stripped binary too", function()
  local listing = LOOPS .. [[return each(profile:functions(), function(f)
    return { f.address, f.calls, f.executed, f.total_executed, loops(f) }
  end)]]
  analysis.record("shapes", "", COUNTED)
  t.equal(costs_of("with_cold_part"), { 1, 80, 124 })
  local with_symbols = ask(listing)
  analysis.record("shapes_stripped", "", COUNTED)
  t.equal(ask(listing), with_symbols)
  t.equal(ask("return profile:functions()[1].name"), ("(0x%x)"):format(with_symbols[1][1]))
end)

t.test("recursion through a cold part has the same totals once the binary is stripped", function()
  local source = t.quote(t.root .. "/tests/programs/analysis/cold_recursion.c")
  t.ok(("gcc -O2 -freorder-blocks-and-partition -o program %s"):format(source))
  t.contains(t.ok("nm program"), "descend.cold")
  local listing = [[return each(profile:functions(), function(f)
    return { f.address, f.calls, f.executed, f.total_executed }
  end)]]
  local function functions(program)
    t.ok(("luacpi record %s -- ./%s"):format(COUNTED, program))
    return ask(listing, "--filter 'module.name:find(\"^prog\") and executed > 40'")
  end
  local expected = functions("program")
  t.equal({ #expected, expected[1][2], expected[2][2] }, { 2, 5, 6 })
  t.equal(expected[2][4], expected[1][3] + expected[2][3])
  t.ok("strip program")
  t.equal(functions("program"), expected)
end)

t.test("a function that runs on into the next has it as a callee", function()
  analysis.record("shapes", "", COUNTED)
  t.equal(costs_of("runs_on"), { 1, 2, 5 })
  t.equal(calls_of("runs_on", "callees"), { { "run_into", 1, 3 } })
end)

t.test("a loop's source range is its own lines", function()
  t.write("product.c", [[
    __attribute__((noipa)) void product(double **a, double **b, double **c, int n) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
          double sum = 0;
          for (int k = 0; k < n; k++)
            sum += (*a)[i * n + k] * (*b)[k * n + j];
          (*c)[i * n + j] = sum;
        }
    }
    int main(void) { static double m[3][64]; double *a = m[0], *b = m[1], *c = m[2];
      product(&a, &b, &c, 8); }]])
  t.ok(("gcc -O2 -g -o product product.c && luacpi record %s -- ./product"):format(COUNTED))
  t.equal(ask([[return each(named("product"):loops(), function(loop)
    return { loop.first_line, loop.last_line, loop.iterations }
  end)]]), { { 2, 7, 8 }, { 3, 7, 64 }, { 5, 6, 512 } })
end)

t.test("blocks split where streams join", function()
  t.needs_arch("x86_64")
  analysis.record("shapes", "", COUNTED)
  t.equal(loops_of("skips_prefix"), { { 1, 1, 6, 30, 30 } })
  t.equal(ask([[return each(named("skips_prefix"):blocks(), function(block)
    return { block.count, block.length, block:instructions()[1].text:match("%a+") }
  end)]]), {
    { 1, 1, "movl" },
    { 6, 2, "testl" },
    { 3, 1, "lock" },
    { 3, 1, "incl" },
    { 6, 2, "decl" },
    { 1, 1, "retq" },
  })
end)

t.test("blocks split where functions meet", function()
  analysis.record("shapes", "", COUNTED)
  t.equal(ask([[return { named("runs_on").executed, named("run_into").executed }]]), { 2, 3 })
  analysis.check_sums()
end)

t.test("successors have kinds and counts", function()
  analysis.record("shapes", "", COUNTED)
  t.equal(ask([[return each(named("nested"):loops()[2]:blocks(), function(block)
    local found = {}
    for _, edge in ipairs(block:successors()) do found[edge.kind] = edge.count end
    return found
  end)]]), { { call = 200, ["return"] = 200 }, { branch = 190, fallthrough = 10 } })
end)

t.test("code without symbols splits at calls, and a crash counts only what ran", function()
  t.equal(analysis.record("labels", "", COUNTED).status, 139)
  t.equal(ask([[return each(profile:functions(), function(f)
    return { f.name:gsub("0x%x+", "address"), f.calls, f.executed, f.total_executed }
  end)]]), { { "first", 2, 16, 16 }, { "_start", 1, 3, 21 }, { "(address)", 1, 2, 10 } })
  t.equal(loops_of("first"), { { 1, 2, 6, 12, 12 } })
  analysis.check_sums()
end)

t.test("calls see through PLT stubs", function()
  analysis.record("library_calls", "", COUNTED)
  local function names(name, direction)
    local found = {}
    for _, call in ipairs(calls_of(name, direction)) do
      found[call[1]] = call[2]
    end
    return found
  end
  t.equal(names("calls_library", "callees"), { getppid = 5 })
  t.equal(names("getppid", "callers"), { calls_library = 5 })
  t.equal(names("labs", "callers"), { only_jumps = 2 })
  t.equal(names("getpgrp", "callers"), { main = 1 })
  t.equal(ask([[return { named("getppid").calls, named("getppid@plt").calls }]]), { 5, 5 })
  t.equal(ask([[for _, binder in ipairs(profile:functions()) do
    for _, call in ipairs(binder:callers()) do
      if call.name == ".plt" and call.count > 2 then
        local sum = binder.executed
        for _, made in ipairs(binder:callees()) do sum = sum + made.total_executed end
        return binder.total_executed - sum
      end
    end
  end]]), 0, "the lazy binder's total, beyond its own work")
  t.equal(ask([[local site = named("only_jumps"):callees()[1].sites[1]
    return { site.tail, site.via.name, site.count }]]), { true, "labs@plt", 2 })
end)

t.test("exceptions and longjmp leave loops whole", function()
  t.equal(analysis.record("catching", "", COUNTED).status, 0)
  for _, name in ipairs({ "catches", "jumps" }) do
    local loops, total = loops_of(name), costs_of(name)[3]
    t.equal({ #loops, loops[1][2] }, { 1, 1 }, name)
    t.between(loops[1][3], 30, 31, name .. " iterations")
    t.between(loops[1][5], total - 30, total, name .. " total")
    t.equal(costs_of(name)[1], 1, name .. " calls")
  end
  t.equal(loops_of("jumps_without_loop"), {})
end)

t.test("threads and processes have rows of their own", function()
  analysis.record("threads")
  t.equal(ask([[return each(profile:threads({ by = "executed" }), function(thread)
    local work = named("work", thread)
    assert(work.cycles > 0 and work.cycles <= thread.cycles and work.calls == nil)
    return { thread.process.index, thread.index, work:loops()[1].iterations // 20000000 }
  end)]]), { { 1, 2, 3 }, { 2, 1, 2 }, { 1, 1, 1 } })
  t.equal(ask([[return each(profile:processes({ by = "executed" }), function(process)
    local iterations = named("work", process):loops()[1].iterations
    return { #process:threads(), iterations, process.parent ~= nil }
  end)]]), { { 2, 80000000, false }, { 1, 40000000, true } })
  analysis.check_sums()
end)

t.test("the start of a thread makes no loop", function()
  analysis.record("threads", "", "--collect counts")
  t.equal(ask([[local loops = {}
    for _, func in ipairs(profile:functions()) do
      loops[#loops + 1] = func.name:find("clone3?$") and #func:loops() or nil
    end
    return loops[1] ]]), 0)
end)

t.test("a limit gives the start of the full list", function()
  t.ok("seq 200000 > numbers && luacpi record -- sort -R numbers > /dev/null")
  t.equal(ask([[
    local wrong = {}
    for level in ("functions loops blocks instructions lines"):gmatch("%a+") do
      for _, by in ipairs({ "cycles", "executed" }) do
        local all = profile[level](profile, { by = by })
        local top = profile[level](profile, { by = by, limit = 9 })
        for index = 1, #all do
          local is_sorted = index == 1 or (all[index][by] or 0) <= (all[index - 1][by] or 0)
          if #top ~= 9 or not is_sorted or index <= 9 and top[index][by] ~= all[index][by] then
            wrong[level] = by
          end
        end
      end
    end
    return wrong]]), {})
  analysis.check_sums()
end)

t.test("a scan gives what the lists give, field for field", function()
  analysis.record("threads")
  local found = ask([[
    local wrong, compared = {}, 0
    local thread, module = profile:threads({ all = true })[2], named("work").module
    for _, whole in ipairs({ profile, thread, module, named("work") }) do
      for _, level in ipairs({ "blocks", "instructions" }) do
        local step = whole:scan(level)
        for _, func in ipairs(whole:functions({ all = true })) do
          for _, row in ipairs(func[level](func)) do
            local scanned = step()
            for name, value in pairs(row) do
              local is_list = name == "events" or name == "inlines"
              wrong[name] = wrong[name] or not is_list and scanned[name] ~= value or nil
            end
            for name in pairs(scanned) do wrong[name] = wrong[name] or row[name] == nil or nil end
            compared = compared + 1
          end
        end
        wrong.surplus = wrong.surplus or step() and true
      end
    end
    return { wrong, compared }]], "--filter 'address % 3 > 0'")
  t.equal(found[1], {})
  t.between(found[2], 1000, math.huge, "rows compared")
end)

t.test("the loop finder agrees with a naive one on random graphs", function()
  local script = t.quote(t.root .. "/tests/scripts/random_loops.lua")
  t.contains(t.ok("luacpi report " .. script), "agreed")
end)
