-- The script protocol, --filter, report.lua's layout, and the guide's examples.
local analysis = require("analysis")
local t = require("harness")

local function record_counts()
  analysis.record("library_calls", "", "--collect counts,totals")
end

-- Runs a command that luacpi must refuse, and gives its message.
local function refusal(command)
  local result = t.shell(command)
  t.equal(result.status, 125, command)
  return result.err
end

t.test("a script's warnings show only while they are turned on", function()
  record_counts()
  t.write("warns.lua", [[return { needs = {}, report = function()
    warn("early") warn("@on") warn("in ", "time") warn("@off") warn("late")
  end }]])
  t.equal(select(2, t.ok("luacpi report ./warns.lua")), "in time\n")
end)

t.test("the guide's examples run", function()
  analysis.record("stalls")
  local expected = {
    ["hot.lua"] = "^square\t%d+\t%d",
    ["stalls.lua"] = "stalls%.c:%d+  CPI %d",
    ["callers.lua"] = "^by_tail_call calls square 3 times, for %d+ instructions\nlight calls",
    ["threads.lua"] = "^analysis_stalls\t1\t%d+\tsquare\n$",
    ["lines.lua"] = "Hot lines\ncycles  line  file\n.*stalls%.c",
    ["raw.lua"] = "^true\n$",
  }
  for source, name in t.read(t.root .. "/docs/scripting.md"):gmatch("```lua\n(%-%- (%S+).-)```") do
    t.write(name, source)
    local output = t.ok("luacpi report ./" .. name)
    assert(output:find(expected[name]), name .. " printed " .. output)
    expected[name] = nil
  end
  t.equal(expected, {})
  t.contains(t.read("luacpi.out/hottest.txt"), "stalls.c:")
  t.equal(t.shell("luacpi report ./stalls.lua --max-cpi 0.01").status, 1)
end)

t.test("the stubs, the filter and the format's page know every field", function()
  analysis.record("stalls")
  local fields = analysis.ask([[
    local found, square = { columns = {}, code = {}, other = {} }, named("square")
    for name, view in pairs(profile.tables) do
      found.columns[name] = "`" .. table.concat(view:columns(), "`, `") .. "`"
    end
    local call = square:callers()[1]
    for group, rows in pairs({
      code = { square, square.module, square:loops()[1], square:blocks()[1], square:lines()[1],
        square:instructions()[1], profile:threads()[1], profile:processes()[1] },
      other = { profile, call, call.sites[1], profile:stacks()[1] },
    }) do
      for _, row in ipairs(rows) do
        for name in pairs(row) do found[group][name] = true end
      end
    end
    return found]])
  local stubs = t.read(t.root .. "/lua/types/rows.lua")
  local page = t.read(t.root .. "/docs/file-format.md")
  for name, columns in pairs(fields.columns) do
    t.contains(page:match("\n| `" .. name .. "` [^\n]*") or "", columns, name)
  end
  local names = {}
  for name in pairs(fields.code) do
    names[#names + 1], fields.other[name] = name, true
  end
  for name in pairs(fields.other) do
    assert(stubs:find("---@field " .. name .. " ", 1, true), "no stub for " .. name)
  end
  t.ok("luacpi report --filter " .. t.quote(table.concat(names, " or ")))
end)

t.test("options have types, defaults and help", function()
  t.write("options.lua", [[return {
    about = "Shows its options", needs = {},
    options = {
      top_count = { default = 2, help = "how many" }, quiet = { default = true },
      tag = { type = "string", many = true }, name = { required = true, help = "who" },
    },
    report = function(profile, o)
      print(profile, o.top_count, o.quiet, table.concat(o.tag, "+"), o.name)
    end,
  }]])
  t.equal(t.ok("luacpi report options --name x"), "nil\t2\ttrue\t\tx\n")
  t.equal(
    t.ok("luacpi report options.lua --top-count=0x10 --no-quiet --tag a --tag -b --name=c=d"),
    "nil\t16\tfalse\ta+-b\tc=d\n"
  )
  t.contains(refusal("luacpi run options -- touch ran"), "needs --name: who")
  t.contains(refusal("luacpi report options --top-count many"), "needs a number, not 'many'")
  t.contains(refusal("luacpi run options --name -- touch ran"), "--name needs a value")
  t.contains(refusal("luacpi report options --quiet=1"), "takes no value")
  t.contains(t.ok("luacpi help options.lua"), "--top-count N          how many (default: 2)")
  t.equal(t.read("ran"), nil)
end)

t.test("a number of rows must be whole, and is refused before the program runs", function()
  for _, option in ipairs({
    "report --top", "cache --top", "ranks --top", "heap --depth", "annotate --limit", "mix --limit",
    "diff --limit", "stat --limit",
  }) do
    for _, value in ipairs({ "-1", "2.5", "1e400" }) do
      t.contains(refusal(("luacpi run %s %s -- touch ran"):format(option, value)), "a whole number")
    end
  end
  t.equal(t.read("ran"), nil)
  record_counts()
  t.equal(t.ok("luacpi report mix --limit 1e18"), (t.ok("luacpi report mix --limit 9999")))
end)

t.test("scripts are found by name, with modules beside them", function()
  record_counts()
  t.write("report.lua", "return { needs = {}, report = function() print('mine') end }")
  local output, errors = t.ok("luacpi report report.lua")
  t.contains(output, "Functions")
  t.contains(errors, "./report.lua")
  t.equal(t.ok("luacpi report ./report.lua"), "mine\n")

  t.ok("mkdir 'my %1 tools'")
  t.write("my %1 tools/helper.lua", "return 'beside'")
  t.write("my %1 tools/saved.lua", "\xef\xbb\xbf#!/usr/bin/env luacpi\r\nreturn { needs = {},\r\n"
    .. "report = function() io.write(require('helper'), '\\n') end }\r\n")
  t.ok("luacpi report --report-to printed 'my %1 tools/saved.lua'")
  t.equal(t.read("printed"), "beside\n")
end)

t.test("a script runs however its editor saved it, and may come through a pipe", function()
  local source = "-- first\nreturn { needs = {}, report = function() print(#[[a\nb]]) end }\n"
  for name, saved in pairs({
    CR = source:gsub("\n", "\r"),
    ["shebang and CRLF"] = "#!/usr/bin/env lua\r\n" .. source:gsub("\n", "\r\n"),
    ["UTF-16"] = "\xff\xfe" .. source:gsub(".", "%0\0"),
  }) do
    t.write("saved.lua", saved)
    t.equal(t.ok("luacpi report saved.lua; cat saved.lua | luacpi report /dev/stdin"), "3\n3\n",
      name)
  end
  t.ok("truncate -s 17M saved.lua")
  t.contains(refusal("luacpi report saved.lua"), "at most 16 MiB")
end)

t.test("a faulty script is named with its line", function()
  for source, message in pairs({
    ["return function(\n\n)) end"] = "bad.lua:3:",
    ["local x\nreturn x.y"] = "bad.lua:2: attempt to index",
    ["\27Lua"] = "bad.lua is not Lua source",
    ["return 5"] = "must return a function, or a table",
    ["return { report = print, needs = 'counts' }"] = "`needs` must be a table or function",
    ["return { report = print, needs = { 'cycles' } }"] = "the collectors are counts, totals",
    ["return { report = print, options = { x = 1 } }"] = "declare each option",
  }) do
    t.write("bad.lua", source)
    t.contains(refusal("luacpi run bad.lua -- touch ran"), message)
  end
  t.contains(refusal("luacpi run absent -- touch ran"), "there is no script 'absent'")
  t.contains(refusal("luacpi run /bin/ls -- touch ran"), "not a Lua script")
  t.equal(t.read("ran"), nil)

  t.write("late.lua", "local function inner() error('boom') end\nreturn function() inner() end")
  local errors = refusal("luacpi run late.lua report.lua -- true")
  t.contains(errors, "late.lua:1: boom\nstack traceback:")
  t.contains(errors, "late.lua:2:")
  t.lacks(errors, "luacpi/host.lua")
  t.contains(errors, "Functions")
end)

t.test("a missing collector is an error, unless luacpi withheld the run", function()
  t.write("cycles.lua", "return function(profile) print('cycles', profile.cycles) end")
  record_counts()
  t.contains(refusal("luacpi report cycles.lua"), "luacpi record --collect counts,totals,samples")
  local _, report = t.ok("echo > log; luacpi run cycles.lua report.lua -- sh -c 'echo >> log'")
  t.contains(report, "cycles\tnil")
  t.contains(report, "Side effect")
  for _, option in ipairs({ "--prepare", "--twice", "--once" }) do
    t.contains(report, option)
  end
end)

t.test("scripts load other profiles, and cannot lose a write", function()
  record_counts()
  t.equal(analysis.ask([[local luacpi = require("luacpi")
    local spans = luacpi.load("luacpi.out").tables.spans
    collectgarbage()
    local twice = luacpi.load("luacpi.out", "luacpi.out")
    return { twice.executed - 2 * profile.executed, spans[1].count }
  ]]), { 0, analysis.ask("return profile.tables.spans:get(1, 'count')") })
  t.write("full.lua", [[return { needs = {}, report = function()
    require("luacpi").create("full"):write("text")
  end }]])
  t.ok("ln -s /dev/full luacpi.out/full")
  t.contains(refusal("luacpi report full.lua"), "cannot write luacpi.out/full: No space left")
end)

t.test("report.lua fits one screen", function()
  analysis.record("stalls")
  local function lines(output)
    t.contains(output, "Functions")
    t.contains(output, "Blocks")
    return select(2, output:gsub("\n", ""))
  end
  t.equal(lines(t.ok("luacpi report")), 32)
  for _, rows in ipairs({ 24, 30, 40 }) do
    t.equal(lines(require("recordings").on_terminal(rows, "luacpi report").out), rows - 2)
  end
  t.between(lines(t.ok("luacpi report --top 10")), 50, 70)
end)

t.test("--filter chooses rows and leaves totals alone", function()
  record_counts()
  local query = [[return {
    names = each(profile:functions(), function(func) return func.name end),
    blocks = #profile:blocks(), own = #named("main"):blocks({ all = true }), all = profile.executed,
  }]]
  local whole = analysis.ask(query)
  t.equal(
    analysis.ask(query, [[--filter 'func.name == "main" and module.name ~= "no.such cpii"']]),
    { names = { "main" }, blocks = whole.own, own = whole.own, all = whole.all }
  )
  t.equal(analysis.ask(query, "--filter 'cpi > 0'").names, {})
  t.equal(analysis.ask(query, [[--filter 'name:find("^only_") and calls >= 2e0']]).names, {
    "only_jumps",
  })
  for expression, message in pairs({
    ["cpii > 2"] = "no row has a field `cpii`",
    ["module.nmae == 'x'"] = "no row has a field `nmae`",
    ["cpi >"] = "write a Lua expression",
    ["cpi = 2"] = "write a Lua expression",
  }) do
    t.contains(refusal("luacpi run --filter " .. t.quote(expression) .. " -- touch ran"), message)
  end
  t.equal(t.read("ran"), nil)
  t.contains(refusal("luacpi report --filter 'name > 2'"), "attempt to compare")
end)

t.test("the report fits the page, and shows names as text", function()
  local name = t.quote("\27[31m漢字\n\xff-a-long-name-for-a-program")
  t.ok(("cp %s %s && luacpi record -- ./%s"):format(t.program("analysis_stalls"), name, name))
  for _, width in ipairs({ 60, 80, 200 }) do
    local report = t.ok(("COLUMNS=%d luacpi report"):format(width))
    t.contains(report, "\\x1b[31m漢字\\x0a\\xff")
    t.lacks(report, "\27")
    for line in report:gmatch("[^\n]+") do
      t.between(utf8.len((line:gsub("漢", ".."):gsub("字", ".."))), 1, width, line)
    end
    for title in ("Functions Loops Blocks Instructions"):gmatch("%a+") do
      assert(report:find("\n" .. title .. "\ncycles[^\n]*CPI[^\n]*\n[^\n]*square"), report)
    end
  end
end)

t.test("the report is coloured only on a terminal", function()
  t.needs("script")
  record_counts()
  local command = "script -qec 'TERM=xterm NO_COLOR=%s luacpi report' /dev/null"
  t.contains(t.ok(command:format("")), "\27[1mFunctions\27[0m")
  t.lacks(t.ok(command:format("1")), "\27")
end)

t.test("a run too short to sample shows exact counts", function()
  local _, report = t.ok("luacpi run -F 100 -- /bin/echo")
  local executed = report:match("Instructions +([%d,]+), counted exactly"):gsub(",", "")
  t.equal(tonumber(executed), analysis.ask("return profile.executed"))
  t.contains(report, "too short to sample")
  t.contains(report, "--repeat")
  t.lacks(report, "CPI")
end)

t.test("no CPI is shown on so few samples that its margin exceeds it", function()
  t.ok("luacpi record --collect counts -- true")
  local shown = t.query([[for _, samples in ipairs({ 1, 3, 4, 30 }) do
    print(require("luacpi.text").cpi({ cpi = 2, samples = samples, few_samples = samples < 30 }))
  end]])
  t.equal(shown, { "nil", "nil", "~2.00", "2.00" })
end)
