-- The probe layer, through tests/programs/probe/watch.c.
local t = require("harness")

local NO_NEW_CODE = t.program("refuse") .. " new_code EPERM -- "

local function expect(wanted, way, name, scene, options)
  options = options or {}
  local out = t.ok(("%s%s %s %s %s %s"):format(options.under or "", t.program("probe/watch"), way,
    t.quote(name), t.program(options.program or "probed"), scene))
  local seen = {}
  for key, value in out:gmatch("(%w+)=(%d+)") do
    seen[key] = wanted[key] and tonumber(value)
  end
  t.equal(seen, wanted, ("%s %s in %s"):format(way, name, scene))
end

for label, options in pairs({
  ["a dynamic program"] = {},
  ["a static program"] = { program = "probed_static" },
  ["a program that can map no code"] = { under = NO_NEW_CODE },
}) do
  for _, way in ipairs({ "hook", "wrap" }) do
    t.test(("a %s sees every call and result in %s"):format(way, label), function()
      local stubs = way == "wrap" and not options.under and 1 or 0
      expect({ arguments = 45, results = 90, stubs = stubs }, way, "twice", "plain", options)
      expect({ calls = 400, results = 4 * 9900, abandoned = 0 }, way, "twice", "threads", options)
      expect({ calls = 30, results = 270 }, way, "twice", "children", options)
      expect({ calls = 200, results = 200 * 199 }, way, "twice", "ticking", options)
      expect({ calls = 21, results = 210, asked = stubs }, way, "descend", "recursion", options)
    end)
  end

  t.test("exceptions and longjmp end a call at once in " .. label, function()
    expect({ calls = 9, abandoned = 6, deepest = 1 }, "hook", "escape", "escapes", options)
    expect({ calls = 6, asked = options.under and 0 or 6 }, "wrap", "escape", "throws", options)
  end)

  t.test("an indirect function is hooked in the version that runs, in " .. label, function()
    local out = t.ok(("%s%s hook memrchr %s indirect"):format(options.under or "",
      t.program("probe/watch"), t.program(options.program or "probed")))
    t.between(tonumber(out:match("calls=(%d+)")), 1, 3)
  end)
end

t.test("a stub chooses the calls that stop", function()
  expect({ stubs = 1, calls = 5, arguments = 25, results = 50 }, "redirect", "twice", "plain")
  expect({ calls = 200, results = 4 * 5000 }, "redirect", "twice", "threads")
end)

t.test("a library is probed each time that it is loaded", function()
  expect({ functions = 2, calls = 2 }, "hook", "zlibVersion", "libraries")
  expect({ stubs = 2, calls = 2 }, "wrap", "zlibVersion", "libraries")
end)

t.test("a function is found by each of its names", function()
  for name, count in pairs({
    ["area"] = 2,
    ["box::area"] = 2,
    ["shapes::box<int>::area"] = 1,
    ["shapes::box<long>::area(long) const"] = 1,
    ["shapes::box::operator()"] = 2,
    ["shapes::*"] = 4,
    ["a?ea"] = 2,
    ["_ZL5twicel"] = 1,
    ["twice(long)"] = 1,
    ["rea"] = 0,
    ["ox::area"] = 0,
  }) do
    expect({ functions = count }, "hook", name, "names")
  end
end)

t.test("stubs refer to nothing outside their section", function()
  t.needs("objdump")
  local inside = {}
  for name in t.ok("objdump -t -j luacpi_stubs " .. t.binary):gmatch("(%S+)\n") do
    inside[name] = true
  end
  local relocations = t.ok("objdump -r -j luacpi_stubs " .. t.build .. "/libstubs.a.p/*.o")
  t.contains(relocations, "R_")
  for name in relocations:gmatch(" R_%S+%s+([%w_.]+)") do
    t.equal(inside[name], true, name)
  end
end)
