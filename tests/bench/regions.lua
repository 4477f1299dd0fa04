-- How well regions are timed, and what they cost.
local luacpi = require("bench.luacpi")
local results = require("bench.results")
local shell = require("bench.shell")

local function median(figure)
  return luacpi.number(("profile:regions()[1]:statistics(%q).median"):format(figure))
end

local function accuracy(marked)
  local record = luacpi.binary .. " record --collect regions --region %s -- " .. marked .. " %s"
  shell.run(record:format("empty", "empty 100000"))
  if median("executed") ~= 0 then
    results.fault("an empty pair of markers has instructions")
  end
  results.target("an empty pair of markers, in instructions", median("executed"), nil, 0)
  results.target("an empty pair of markers, in ns (median)", median("ns"), nil, 10)

  local own = tonumber(shell.run(marked .. " clock"))
  shell.run(record:format("clock", "clock"))
  local label = ("ten gettimeofday (%.0f ns) over their own timing"):format(median("ns"))
  results.target(label, median("ns") / own, 0.8, 1.2)
end

local function cost(marked, rounds)
  local stat = ("%s run stat.lua -- %s empty "):format(luacpi.binary, marked)
  local added = shell.best(stat .. 1000000, rounds).seconds - shell.best(stat .. 1, rounds).seconds
  results.target("seconds that a million captures add to stat.lua", added, nil, 2)

  local record = "%s record --engine breakpoint --collect counts,totals --region small -- %s busy"
  local native = shell.best(marked .. " busy", rounds)
  local counted = shell.best(record:format(luacpi.binary, marked), rounds)
  if counted.checksum ~= native.checksum then
    results.fault("the output differs under breakpoint")
  end
  local label = ("a small region under breakpoint over native (%.1f s)"):format(native.seconds)
  results.target(label, counted.seconds / native.seconds, nil, 1.1)
end

local function example()
  local program = shell.build("g++", "calls.cpp")
  shell.run(("%s record --collect regions -- %s"):format(luacpi.binary, program))
  io.write(shell.run(luacpi.binary .. " report stat.lua --warmup 1 --per 100 --median"))
end

---@param rounds integer
return function(rounds)
  local marked = shell.build("gcc", "marked.c")
  accuracy(marked)
  cost(marked, rounds)
  example()
end
