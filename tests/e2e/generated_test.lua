-- Names for generated code, from perf-PID.map.
local recordings = require("recordings")
local t = require("harness")

local LIGHT, HEAVY = "JS:*light one.js:1", "<heavy>"

-- Returns the functions of generated code that were counted, by name.
local function record(manner, options)
  local line = "luacpi record -q --twice %s -- %s %s; status=$?; xargs rm <maps; exit $status"
  t.ok(line:format(options or "", t.program("jit"), manner))
  local found = {}
  for _, fact in ipairs(t.query([[for _, func in ipairs(profile:functions()) do
    if func.module.name == "[generated]" and (func.executed or 0) > 0 then
      print(func.name, func.executed, func.cpi)
    end end]])) do
    local name, executed, cpi = fact:match("(.*)\t(.*)\t(.*)")
    found[name:match("^%(0x") and #found + 1 or name] =
      { executed = tonumber(executed), cpi = tonumber(cpi) }
  end
  return found
end

local function expect_match(found)
  t.between(found[HEAVY].executed / found[LIGHT].executed, 2.999, 3.001, "instructions")
  t.between(found[HEAVY].cpi / found[LIGHT].cpi, 0.4, 2.5, "CPI") -- 1/9 if matched by address
end

for _, sampler in ipairs({ "perf", "ptrace" }) do
  for _, manner in ipairs({ "plain", "untidy", "forked" }) do
    t.test(("%s code is named, and matches by name under %s"):format(manner, sampler), function()
      if sampler == "perf" then
        recordings.needs_perf()
      end
      expect_match(record(manner, "--repeat 3 --sampler " .. sampler))
    end)
  end
end

t.test("an older process's map lends no names, and nameless code does not match", function()
  local found = record("stale")
  t.equal({ #found, found[HEAVY], found[LIGHT] }, { 2 })
  t.equal(t.query("print(profile.cpi)"), { "nil" })
end)

t.test("an address with two names shows both", function()
  local found = record("reused", "--collect counts")
  assert(found["earlier or " .. LIGHT] and found[HEAVY])
end)

t.test("writing a map is no side effect", function()
  t.ok([[luacpi record -- sh -c 'echo 1 1 f >>/tmp/perf-$$.map
    echo /tmp/perf-$$.map >map.$$'; cat map.* | xargs rm]])
  t.equal(recordings.runs(), 2)
end)

t.test("Node.js's optimised functions are named", function()
  t.needs("node")
  t.write("s.js", [[require("fs").writeFileSync("pid", "" + process.pid);
    function spin(n) { let x = 1; for (let i = 0; i < n; i++) x = (x * 31 + i) | 0; return x; }
    for (let round = 0; round < 3000; round++) spin(100000);]])
  t.ok("luacpi record --collect samples -- node --perf-basic-prof s.js; rm /tmp/perf-$(<pid).map")
  t.contains(t.query("print(profile:functions()[1].name)")[1], "s.js")
end)
