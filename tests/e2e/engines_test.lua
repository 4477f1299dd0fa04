local counting = require("counting")
local t = require("harness")

local function source(name)
  return t.read(("%s/tests/programs/count/%s/%s"):format(t.root, t.arch, name))
end

for _, engine in ipairs(counting.engines) do
  t.test(engine .. " gives the counts that were worked out on paper", function()
    local result, text = counting.record(engine, t.program("paper")), source("paper.S")
    local place, checked = counting.labels("paper"), 0
    for label, count, rest in text:gmatch("\n([%w_]+): +// (%d+)([^\n]*)") do
      t.equal(result.instruction[place[label]] or 0, tonumber(count), label)
      for target, times in rest:gmatch("%-> ([%w_]+) (%d+)") do
        t.equal(result.edge[place[label] .. ">" .. place[target]], tonumber(times), target)
      end
      checked = checked + 1
    end
    t.between(checked, 15, 100, "labels")
    t.equal(result.executed, tonumber(text:match("// total (%d+)")))
    counting.check_balance(result)
  end)
end

t.test("the engines agree on code that no compiler writes", function()
  local reference = counting.record("step", t.program("oddities"))
  for _, engine in ipairs({ "inline", "breakpoint" }) do
    counting.check_agreement(counting.record(engine, t.program("oddities")), reference, engine)
  end
end)

t.test("a straight line may be longer than any block", function()
  local command = t.program("oddities") .. " long"
  local result = counting.record("inline", command)
  counting.check_agreement(result, counting.record("breakpoint", command), "breakpoint")
  t.between(result.executed, 40000, 41000)
end)

t.test("the engines agree on a dynamically linked program, the loader and vDSO included", function()
  local options = { wrapper = t.fixed_addresses() }
  local others = t.size({ "step", "inline", "breakpoint" }, { "breakpoint", "inline" })
  local reference = counting.record(table.remove(others, 1), t.program("sorting"), options)
  for _, engine in ipairs(others) do
    local result = counting.record(engine, t.program("sorting"), options)
    counting.check_agreement(result, reference, engine)
  end
  counting.check_balance(reference)
  t.equal(counting.calls(reference, "tick"), tonumber(reference.out))
  local modules = {}
  for key in pairs(reference.span) do
    modules[key:match("^%[?%a+")] = true
  end
  t.equal(modules, { ld = true, libc = true, sorting = true, ["[vdso"] = true })
end)

t.test("each function's count agrees with callgrind's", function()
  t.needs("valgrind", "callgrind_annotate")
  for program, names in pairs({
    sorting = { "main", "compare", "classify", "tick" },
    calls = { "recurse", "ping", "pong", "tail_start", "tail_end", "dive", "catch_jump" },
  }) do
    local command = t.program(program) .. " 1000"
    t.ok(
      "valgrind -q --tool=callgrind --skip-plt=no --separate-recs=1 --callgrind-out-file=theirs "
        .. command
    )
    local theirs = t.ok("callgrind_annotate --threshold=100 --auto=no theirs")
    counting.record("inline", command)
    local ours = table.concat(
      t.query("for _, f in ipairs(profile:functions()) do print('=' .. f.name, f.executed) end"),
      "\n"
    )
    for _, name in ipairs(names) do
      local expected = 0 -- cold parts, and code inlined from another file, have lines of their own
      for count in theirs:gmatch("([%d,]+) %([^\n]*:" .. name .. "%f[%s.]") do
        expected = expected + tonumber((count:gsub(",", "")))
      end
      t.equal(tonumber(ours:match("=" .. name .. "\t(%d+)")), expected, name)
    end
  end
end)
