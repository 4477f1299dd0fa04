-- model.lua: the annotations of functions whose cost is known, and its outputs.
local models = require("models")
local t = require("harness")

local RESOURCES = t.program("models_resources")

-- Coefficients are twice the units of work in tests/programs/models/suite.cpp.
local ORACLE = {
  integer = { { "", "n", 6 } },
  pointee = { { "", "p", 8 } },
  real = { { "", "x", 1000 } },
  string_length = { { "", "s.length", 120 } },
  field = { { "", "cfg.depth", 14 } },
  ["queue::private_field"] = { { "", "this.backlog", 16 } },
  by_value = { { "", "e.height", 18 } },
  global = { { "", "setting", 20 } },
  vector_size = { { "", "v.size", 22 } },
  array_sum = { { "", "a.sum", 24 } },
  derived_field = { { "", "s.corners", 26 } },
  std_string = { { "", "s.length", 28 } },
  quadratic = { { "", "n^2", 6 } },
  noisy_quadratic = { { "", "n^2", 6 } },
  n_log_n = { { "", "n*log(n)", 40 } },
  product = { { "", "a*b^2", 4 } },
  threshold = { { "mode <= 10", "n", 250 }, { "mode > 10", "b^2", 6 } },
  enumeration =
    { { "how == constant", 600 }, { "how == linear", "n", 30 }, { "how == quadratic", "n^2", 4 } },
  dynamic_type = { { "typeid(s) == polygon", "s.corners", 26 }, { "typeid(s) == shape", 80 } },
  levels = { { "", 1000, 0.3 }, { "", 3000, 0.4 }, { "", 9000, 0.3 } },
  outliers = { { "", "n", 50 } },
  unrelated = {},
}

local function model(options, program)
  local _, err =
    t.ok(("COLUMNS=200 luacpi run -q model.lua %s -- %s"):format(options, program), 600)
  return err
end

for _, build in ipairs(models.builds("suite.cpp")) do
  t.test("the suite's annotations, built with " .. build[1], function()
    if build[1] ~= "-O2" then
      t.not_in_guest("one build is enough there")
    end
    local names = { "sorting" }
    for name in pairs(ORACLE) do
      table.insert(names, name)
    end
    model("--metric executed " .. models.options(table.concat(names, " ")), build[2]())
    local written = models.written()
    for name, expected in pairs(ORACLE) do
      t.equal(written[name].executed.calls, 300, name)
      models.expect(written[name].executed, expected, 0.02)
    end
    local cases = written.sorting.executed.cases
    t.equal({ #cases, cases[1].terms[1].term }, { 1, "v.size*log(v.size)" }, "std::sort")
  end)
end

t.test("a zlib checksum is linear in its length", function()
  model("--function checksum --metric executed", RESOURCES)
  local cases = models.written().checksum.executed.cases
  t.equal({ #cases, #cases[1].terms, cases[1].terms[1].term }, { 1, 1, "length" })
  t.between(cases[1].r2, 0.99, 1)
end)

t.test("allocation and page faults have formulas too", function()
  model("--function allocating --function touching --metric allocated_bytes,minor_faults",
    RESOURCES .. " allocate")
  models.expect(models.written().allocating.allocated_bytes, { { "", "n", 48 } }, 1e-6)
  models.expect(models.written().touching.minor_faults, { { "", "count", 1 } }, 1e-6)
end)

-- A busy machine can spoil a run's sleeps, so there are three tries.
t.test("the time that a lock is held and waited for has a formula", function()
  local fits, problem
  for _ = 1, 3 do
    if not fits then
      model("--function holding --function waiting --metric lock_hold,lock_wait",
        RESOURCES .. " queue")
      fits, problem = pcall(function()
        models.expect(models.written().holding.lock_hold, { { "", "ms", 1e6 } }, 0.2)
        models.expect(models.written().waiting.lock_wait, { { "", "ms", 1e6 } }, 0.2)
      end)
    end
  end
  assert(fits, problem)
end)

t.test("the text, the CSV and the plots show the annotation, and the same again", function()
  t.needs("qpdf", "pdftotext", "xmllint", "python3")
  local report = model("--function 'thresh*' --function unrelated", t.program("models_suite"))
  assert(report:find("threshold  300 calls, in models_suite\n  executed\n"
    .. "    when mode <= 10 %(%S+%%%): 250%*n %+ %d+   R² 1.000, exact\n"
    .. "    when mode > 10 %(%S+%%%): 6%*b^2 %+ %d+   R² 1.000, exact\n  time %(ns%)"), report)
  t.contains(report, "  executed: no formula: no feature explains it   median ")
  t.ok("qpdf --check luacpi.out/models.pdf && xmllint --noout luacpi.out/models.svg")
  t.ok("python3 -m json.tool luacpi.out/models.json")
  t.contains(t.ok("pdftotext luacpi.out/models.pdf -"), "250*n + ")
  t.contains(t.read("luacpi.out/models.svg"), "when mode &lt;= 10")
  t.equal(t.ok([[python3 -c 'import csv
rows = [r for r in csv.DictReader(open("luacpi.out/calls.csv")) if r["function"] == "threshold"]
rests = {int(r["executed"]) - 250 * int(r["n"]) for r in rows if int(r["mode"]) <= 10}
print(len(rows), len(rests), all(r["time"] for r in rows))']]), "300 1 True\n")
  t.ok("luacpi report model.lua -o again")
  t.ok("for f in models.{json,pdf,svg} calls.csv; do cmp {luacpi.out,again}/$f || exit; done")
end)

t.test("a saved profile can be narrowed, and held to a higher R²", function()
  model("--metric executed --function '*quadratic' --function threshold", t.program("models_suite"))
  t.ok("luacpi report model.lua --function threshold --filter 'features.mode > 10'")
  t.equal(models.written().quadratic, nil)
  models.expect(models.written().threshold.executed, { { "", "b^2", 6 } }, 0.01)
  t.contains(t.ok("luacpi report model.lua --function noisy_quadratic --min-r2 0.9999"),
    "no formula: the best has R² 0.99")
end)

t.test("each reason for having no annotation is told apart", function()
  local report = model("--function always_inlined --function never_called", RESOURCES)
  t.contains(report, "always_inlined was always inlined")
  t.contains(report, "never_called was never called.")
  t.contains(model("--function changing", t.program("models_resources_without_dwarf")),
    "It has no debug information")
  local result = t.shell("COLUMNS=200 luacpi run model.lua --function chanigng -- " .. RESOURCES)
  t.equal(result.status, 125)
  t.contains(result.err,
    "chanigng is no function of the program or its libraries; did you mean 'changing'?")
end)

t.test("an external function whose every call was inlined is said to be so", function()
  t.needs("cc")
  t.write("small.c",
    "int twice(int n) { return 2 * n; }\nint main(int n) { return twice(n) - 2; }\n")
  t.ok("cc -O2 -g -w small.c -o small")
  t.contains(model("--function twice", "./small"), "twice was always inlined")
end)

t.test("a field that gcc passes in place of its struct is found in its register", function()
  t.needs("gcc")
  t.write("split.c", [[
    #include "work.h"
    struct config { int decoy, depth; };
    static __attribute__((noinline)) void walk(const struct config *cfg) { work(5L * cfg->depth); }
    int main(void) { for (int i = 0; i < 50; i++) walk(&(struct config){i % 7, i * 37 % 50}); }]])
  t.ok(("gcc -O2 -g -I%s/tests/programs/models/$(uname -m) split.c -o split")
    :format(t.quote(t.root)))
  model("--function walk --metric executed", "./split")
  local term = models.written().walk.executed.cases[1].terms[1]
  assert(term.term == "cfg.depth" or term.term == "$rdi" or term.term == "$x0", term.term)
  t.between(term.coefficient, 9.99, 10.01)
end)

t.test("the manual's script derives a feature of its own", function()
  local manual = t.read(t.root .. "/docs/models.md")
  t.write("area.lua", (assert(manual:match("```lua\n(%-%- area%.lua.-)```"))))
  local _, report = t.ok("luacpi run --function product --metric executed ./area.lua -- "
    .. t.program("models_suite"))
  t.contains(report, "executed = 4*volume + ")
end)

t.test("after a side effect there are still exact annotations, and advice", function()
  t.write("log", "")
  local report =
    model("--function changing", ("sh -c 'echo x >> log; \"$0\"' %s"):format(RESOURCES))
  t.equal(t.read("log"), "x\n")
  t.contains(report, "executed = 20*n + ")
  t.contains(report, "--twice")
  t.lacks(report, "time (ns)")
end)

local function synthetic(options)
  t.not_in_guest("it is all in Lua")
  local command = "luacpi report %s/tests/scripts/synthetic_costs.lua %s"
  local out = t.ok(command:format(t.quote(t.root), options))
  t.lacks(out, "wrong")
  return select(2, out:gsub("right", ""))
end

t.test("seeded exact costs get their feature, class and coefficient", function()
  t.equal(synthetic("--seeds 2"), 38)
end)

t.test("so do costs with the jitter and the outliers of measured time", function()
  t.equal(synthetic("--seeds 2 --noisy"), 36)
end)

t.test("least squares keep their accuracy where the normal equations have none", function()
  t.ok("luacpi record --collect counts -- true")
  local lines = t.query([[
    local xs, squares, costs, weights = {}, {}, {}, {}
    for index = 1, 50 do
      xs[index], squares[index], weights[index] = 1e5 + index, (1e5 + index) ^ 2, 1
      costs[index] = 3 * squares[index] + 5 * xs[index]
    end
    local solver = require("luacpi.fit.least_squares").new({ xs, squares }, costs, weights)
    for index = 1, 50 do solver:add(index) end
    print(table.concat(select(2, solver:solve()), "\n"))]])
  t.between(tonumber(lines[1]), 4.99, 5.01)
  t.between(tonumber(lines[2]), 3 - 1e-7, 3 + 1e-7)
end)
