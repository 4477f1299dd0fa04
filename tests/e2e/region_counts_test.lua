-- Regions in the counted run: what is narrowed, and the exact figures of each pass.
local counting = require("counting")
local t = require("harness")

local CAPTURES = [[
local tables = profile.tables
for _, region, executed, branches, abandoned in
  tables.captures:rows("region", "executed", "branches", "abandoned") do
  local cost = ("%d/%d%s"):format(executed, branches, abandoned and " abandoned" or "")
  print(tables.regions:get(region, "name"), cost)
end
]]

-- As counting.record, with `captures`: for each region, a list of "instructions/branches".
local function record(engine, options, program, arguments)
  local command = t.program(program) .. " " .. (arguments or "")
  local result = counting.record(engine .. " " .. options, command)
  result.captures, result.captured = {}, 0
  for _, line in ipairs(t.query(CAPTURES)) do
    local name, cost = line:match("(.*)\t(.*)")
    result.captures[name] = result.captures[name] or {}
    table.insert(result.captures[name], cost)
    result.captured = result.captured + tonumber(cost:match("%d+"))
  end
  return result
end

local function repeated(value, times)
  local list = {}
  for index = 1, times do
    list[index] = value
  end
  return list
end

local function fates(captures)
  return (table.concat(captures, ","):gsub("%d+/%d+ ?", "."))
end

local function total_executed(name)
  local query = "for _, f in ipairs(profile:functions()) do print(f.name, f.total_executed) end"
  return tonumber(("\n" .. table.concat(t.query(query), "\n")):match("\n" .. name .. "\t(%d+)"))
end

for _, engine in ipairs(counting.engines) do
  t.test(engine .. " counts a function however it is entered, and nothing else", function()
    local result = record(engine, "--region spin", "passes", "plain")
    t.equal(result.captures, { spin = { "3/2", "21/11", "41/21", "61/31" } })
    t.equal(result.executed, 126)
    counting.check_balance(result)
    result = record(engine, "--region spin_by_jump", "passes", "plain")
    t.equal(result.captures, { spin_by_jump = { "42/22" } })
    t.equal(total_executed("spin_by_jump"), 42)
  end)

  t.test(engine .. " counts what lies between markers", function()
    local inner = 'inner, 100% "quoted"'
    local options = "--region empty --region outer --region tick --region " .. t.quote(inner)
    local result = record(engine, options, "passes", "plain 3")
    t.equal(result.captures, {
      empty = repeated("0/0", 3),
      [inner] = { "15/7" },
      outer = { "28/12" }, -- with the two inner markers
      tick = { "5/2" },
    })
    t.equal(result.executed, 33)
    counting.check_balance(result)
  end)

  t.test(engine .. " makes one pass of a recursion, and ends one at a longjmp", function()
    counting.record(engine, t.program("passes") .. " nested")
    local expected = { recurse = total_executed("recurse"), dive = total_executed("dive") }
    for name, fate in pairs({ recurse = ".", dive = ".abandoned" }) do
      local result = record(engine, "--region " .. name, "passes", "nested")
      t.equal(fates(result.captures[name]), table.concat(repeated(fate, 3), ","))
      t.equal({ result.executed, result.captured }, repeated(expected[name], 2), name)
      t.equal(total_executed(name), expected[name])
    end
    local result = record(engine, "--region recursive --region diving", "passes", "nested")
    t.equal(fates(result.captures.recursive), ".,.,.")
    t.equal(fates(result.captures.diving), ".abandoned,.abandoned,.abandoned")
    t.equal(result.captured, result.executed)
    t.equal(counting.calls(result, "tick"), 0)
  end)

  t.test(engine .. " ends a pass at an exception, and knows C++ names", function()
    for _, name in ipairs({ "fail_if", "relay", "risky" }) do
      local result = record(engine, "--region " .. name, "shapes")
      t.equal(fates(result.captures[name]), ".,.abandoned,.", name)
      t.equal(counting.calls(result, "afterwards()"), 0)
      t.equal(result.captured, result.executed)
    end
    local options = "--region measure --region 'shapes::measure(double)'"
      .. " --region _ZN6shapes7measureEi"
    t.equal(record(engine, options, "shapes").captures, {
      measure = { "8/4", "12/6" },
      ["shapes::measure(double)"] = { "12/6" },
      _ZN6shapes7measureEi = { "8/4" },
    })
  end)

  t.test(engine .. " loses no pass when threads race, and covers only their own", function()
    local turns = engine == "inline" and 20000 or 200
    local result = record(engine, "--region spin", "passes", "threads " .. turns)
    t.equal(result.captures.spin, repeated("9/5", 3 * turns))
    t.equal(result.executed, 27 * turns)
    result = record(engine, "--region round_of_work", "passes", "pool 3")
    t.equal(counting.calls(result, "spin"), 0)
  end)

  t.test(engine .. " covers all threads for just as long as a region is open", function()
    local rounds = engine == "inline" and 300 or 5
    for _, name in ipairs({ "round", "round_of_work" }) do
      local options = "--region-threads all --region " .. name
      local result = record(engine, options, "passes", "pool " .. rounds)
      t.equal(counting.calls(result, "spin"), 3 * 25 * rounds, name)
      t.equal(counting.calls(result, "tick"), 0, name)
      t.equal(#result.captures[name], rounds)
      t.equal(result.captured, result.executed)
    end
  end)

  t.test(engine .. " keeps to regions through signals and forks", function()
    local result = record(engine, "--region spin_by_jump", "passes", "signals 30")
    t.equal(#result.captures.spin_by_jump, tonumber(result.out:match("%d+")))
    t.equal(counting.calls(result, "spin"), 2 * #result.captures.spin_by_jump)
    t.equal(result.captured, result.executed)
    result = record(engine, "--region on_alarm", "passes", "signals 30")
    t.equal(#result.captures.on_alarm, tonumber(result.out:match(" (%d+)")))
    t.equal(counting.calls(result, "spin"), 0)

    result = record(engine, "--region spin --region leave", "passes", "children")
    table.sort(result.captures.spin)
    t.equal(result.captures.spin, { "5/3", "7/4", "9/5" })
    t.equal(fates(result.captures.leave), ".abandoned")
    t.equal(result.captured, result.executed)
  end)
end

t.test("a library's function is a region, even one that is chosen at run time", function()
  for _, program in ipairs({ "passes", "passes_dynamic" }) do
    local first = record("inline", "--region strcspn --region printf", program, "strings 7")
    t.equal(#first.captures.printf, 1)
    t.between(#first.captures.strcspn, 7, 20) -- the loader has one of its own
    local second = record("breakpoint", "--region strcspn", program, "strings 7")
    t.equal(second.captures.strcspn, first.captures.strcspn)
  end
end)

for first = 0, 23, 8 do
  t.test(("a region is its function's total, in random programs from %d"):format(first), function()
    for seed = first, first + 7 do
      local program, name = "random_" .. seed, "f" .. seed % 5 + 2
      counting.record("inline", t.program(program))
      local expected = total_executed(name) or 0
      local reference = record("step", "--region " .. name, program)
      t.equal({ reference.executed, reference.captured }, repeated(expected, 2), program)
      for _, engine in ipairs({ "inline", "breakpoint" }) do
        local result = record(engine, "--region " .. name, program)
        counting.check_agreement(result, reference, engine .. " " .. seed)
        t.equal(result.captures, reference.captures)
      end
    end
  end)
end

t.test("an unknown region is an error that suggests near names, and loses nothing", function()
  t.ok("luacpi record --collect counts -- true && cp -r luacpi.out before")
  for typed, advice in pairs({ spinn = "Did you mean 'spin'", emtpy = "Did you mean 'empty'" }) do
    local result = t.shell(("luacpi run --region %s -- %s"):format(typed, t.program("passes")))
    t.equal(result.status, 125)
    t.contains(result.err, "unknown region '" .. typed .. "'")
    t.contains(result.err, advice)
  end
  t.ok("diff -r before luacpi.out")
end)

-- Each of these programs checks its own behaviour, and prints how often it called tick().
for _, engine in ipairs({ "inline", "breakpoint" }) do
  t.test(engine .. " finds every pass in programs that are hard to count", function()
    local programs = "threads children timer queued_signals faults own_traps coroutines"
    for program in programs:gmatch("%S+") do
      local result = record(engine, "--region tick", program)
      t.equal(counting.calls(result, "tick"), tonumber(result.out), program)
      t.equal(result.captured, result.executed, program)
    end
  end)
end

t.test("inline counts the same with a region that covers everything as with none", function()
  for program in ("sorting exceptions generated_code faults oddities"):gmatch("%S+") do
    local options = { wrapper = t.fixed_addresses(), collect = "counts" }
    local plain = counting.record("inline", t.program(program), options)
    options.collect = "regions" -- with no markers, that is the whole program
    local traced = counting.record("inline --once", t.program(program), options)
    counting.check_agreement(traced, plain, program)
  end
end)
