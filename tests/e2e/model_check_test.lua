-- model.lua --check, and its reading of models.json.
local models = require("models")
local recordings = require("recordings")
local t = require("harness")

local RESOURCES = t.program("models_resources")
local WRITTEN_BY_HAND = [[
[{ "function": "changing", "metric": "executed", "calls": 100,
   "cases": [{ "when": "n <= 50", "share": 0.5, "intercept": 40, "r2": 1,
               "terms": [{ "term": "n", "coefficient": 20 }] },
             { "when": "n > 50", "share": 0.5, "intercept": 40, "r2": 1,
               "terms": [{ "term": "n", "coefficient": 15.0 }] }] }]
]]

local function record(change)
  local command = "luacpi run -q model.lua --function changing --metric executed -- %s wander %d"
  t.ok(command:format(RESOURCES, change))
end

local function check(options, change)
  local command = "COLUMNS=300 luacpi run -q model.lua --check %s -- %s wander %d"
  return t.shell(command:format(options, RESOURCES, change))
end

t.test("a run passes unless its class, a coefficient or its outliers got worse", function()
  record(0)
  t.ok("cp luacpi.out/models.json saved.json")
  for change, expected in pairs({
    [0] = "Passed: 1 of 1", [-1] = "Passed: 1 of 1",
    [1] = "changing, executed: the coefficient of n got worse, from 20 to 26\n",
    [2] = "changing, executed: the class got worse, from n to n^2",
    [3] = "% of the calls cost more than 20*n + ",
  }) do
    local result = check("saved.json", change)
    t.contains(result.err, expected)
    t.equal(result.status, change > 0 and 1 or 0, result.err)
  end
  t.equal(check("saved.json --tolerance 40", 1).status, 0)
end)

t.test("the annotations that are checked against are not overwritten", function()
  record(0)
  local before = t.read("luacpi.out/models.json")
  t.equal(check("luacpi.out/models.json", 1).status, 1)
  t.equal(t.read("luacpi.out/models.json"), before)
  t.contains(t.read("luacpi.out/models.new.json"), '"coefficient": 26')
end)

t.test("cases, clusters, outliers and unexplained costs all hold against themselves", function()
  local names =
    models.options("enumeration dynamic_type threshold levels outliers unrelated sorting")
  t.ok(("luacpi run -q model.lua --metric executed %s -- %s")
    :format(names, t.program("models_suite")), 600)
  t.ok("cp luacpi.out/models.json saved.json")
  t.contains(t.ok("luacpi report model.lua --check saved.json", 600), "Passed: 7 of 7")
  t.write("saved.json", (t.read("saved.json"):gsub('"intercept": 90%d%d', '"intercept": 900')))
  local result = t.shell("luacpi report model.lua --function levels --check saved.json")
  t.equal(result.status, 1)
  t.contains(result.out, "levels, executed: the mean got worse")
end)

t.test("what cannot be checked does not pass", function()
  t.write("gone.json", (WRITTEN_BY_HAND:gsub("changing", "never_called")))
  t.write("renamed.json", (WRITTEN_BY_HAND:gsub('"n', '"size')))
  for name, reason in pairs({ gone = "no such calls", renamed = "no call has" }) do
    local result = check(name .. ".json", 0)
    t.equal(result.status, 1)
    t.contains(result.err, reason)
  end
end)

t.test("a file means the same however an editor saved it", function()
  record(0)
  local function verdict(contents)
    t.write("saved.json", contents)
    return t.shell("COLUMNS=300 luacpi report model.lua --check saved.json").out
  end
  local clean = verdict(WRITTEN_BY_HAND)
  t.contains(clean, "executed: when n > 50, the coefficient of n got worse, from 15 to 20\nFailed")
  for name, contents in pairs({
    mark = "\u{feff}" .. WRITTEN_BY_HAND,
    crlf = WRITTEN_BY_HAND:gsub("\n", "\r\n"),
    utf16 = "\xff\xfe" .. WRITTEN_BY_HAND:gsub(".", "%0\0"),
    escapes = WRITTEN_BY_HAND:gsub(">", "\\u003e"):gsub("<", "\\u003C"),
    hard_spaces = WRITTEN_BY_HAND:gsub("n > ", "n\u{a0}>\u{a0}"),
    exponents = WRITTEN_BY_HAND:gsub("15%.0", "1.5E+1"),
    last_commas = WRITTEN_BY_HAND:gsub("}%]", "},]"),
    one_object = WRITTEN_BY_HAND:match("%[(.*)%]"),
    other_fields = WRITTEN_BY_HAND:gsub('"r2": 1', '"r2": null, "why": {"reviewed": [true]}'),
  }) do
    t.equal(verdict(contents), clean, name)
  end
end)

t.test("a wrong file is refused with its line, before the program runs", function()
  local function refused(contents, ...)
    t.write("saved.json", contents)
    recordings.refused("luacpi run model.lua --check saved.json -- echo ran", 125, ...)
  end
  refused("", "saved.json:1:", "the end of the file")
  refused("[]", "no annotations")
  refused(WRITTEN_BY_HAND:gsub("15%.0", "15,5"), "saved.json:5:")
  refused(WRITTEN_BY_HAND:gsub("15%.0", '"15"'), "saved.json:5:", '"coefficient" must be a number')
  refused(WRITTEN_BY_HAND:gsub("15%.0", "1e999"), "saved.json:5:", "must be below")
  refused(WRITTEN_BY_HAND:gsub('"term": "n"', '"term": "n^9"'), "saved.json:3:", "no term")
  refused(WRITTEN_BY_HAND:gsub("n > 50", "n >= 50"), "saved.json:4:", "no condition")
  refused(WRITTEN_BY_HAND:gsub("executed", "cycles"), "saved.json:1:", "no metric")
  refused(WRITTEN_BY_HAND:gsub('"r2"', '"share"'), "saved.json:2:", "given twice")
  refused(("["):rep(100000), "at most 32 deep")
  refused((" "):rep(4 << 20) .. WRITTEN_BY_HAND, "at most 4 MiB")
  recordings.refused("luacpi run model.lua --check /dev/zero -- echo ran", 125, "at most 4 MiB")
  recordings.refused("luacpi run model.lua --check absent.json -- echo ran", 125, "absent.json")
end)

t.test("seeded damage to a file gives a verdict or a message, never a traceback", function()
  t.not_in_guest("it is all in Lua")
  local names = models.options("enumeration threshold levels unrelated")
  t.ok(("luacpi run -q --calls 30 model.lua --metric executed %s -- %s")
    :format(names, t.program("models_suite")))
  local out = t.ok(("luacpi report %s/tests/scripts/damaged_models.lua"):format(t.quote(t.root)))
  local checked, refused = out:match("^(%d+) checked, (%d+) refused\n$")
  t.between(tonumber(checked), 30, 1000, out)
  t.between(tonumber(refused), 300, 1000, out)
end)
