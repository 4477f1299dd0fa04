-- ./dev bench: times luacpi on real programs, beside callgrind.
package.path = os.getenv("LUACPI_ROOT") .. "/tests/?.lua;" .. package.path

local luacpi = require("bench.luacpi")
local overhead = require("bench.overhead")
local results = require("bench.results")
local studies = require("bench.studies")
local untuned = require("bench.untuned")
local workloads = require("bench.workloads")

local function names_of(items)
  local names = {}
  for index, item in ipairs(items) do
    names[index] = item.name
  end
  return table.concat(names, ",")
end

local PROGRAMS = names_of(workloads) .. "," .. names_of(untuned)
local MEASURES = names_of(overhead.ways) .. "," .. names_of(studies)
local USAGE = ([[
usage: ./dev bench [OPTION]...
  --only LIST      some of %s
  --measure LIST   some of %s
  --rounds N       take the best of N timings (3)
  --commands       print each workload's command line, and time nothing
]]):format(PROGRAMS, MEASURES)

local function refuse(problem)
  io.stderr:write(problem, "\n", USAGE)
  os.exit(125)
end

local function set_of(list, allowed)
  local set = {}
  for name in list:gmatch("[^,]*") do
    set[name] = ("," .. allowed .. ","):find("," .. name .. ",", 1, true)
      or refuse(("unknown name '%s'"):format(name))
  end
  return set
end

local function parse(words)
  local given = { only = PROGRAMS, measure = MEASURES, rounds = "3" }
  local commands = false
  while words[1] do
    local word = table.remove(words, 1)
    local name, value = word:match("^%-%-(%a+)=?(.*)")
    if word == "-h" or name == "help" then
      io.write(USAGE)
      os.exit(0)
    elseif name == "commands" then
      commands = true
    elseif given[name] then
      given[name] = value ~= "" and value or table.remove(words, 1)
        or refuse(word .. " needs a value")
    else
      refuse(("unknown option '%s'"):format(word))
    end
  end
  return {
    commands = commands,
    only = set_of(given.only, PROGRAMS),
    measure = set_of(given.measure, MEASURES),
    rounds = tonumber(given.rounds:match("^[1-9]%d*$") or refuse("--rounds takes a count")),
  }
end

local function chosen(items, wanted)
  local kept = {}
  for _, item in ipairs(items) do
    if wanted[item.name] and (not item.sampler or luacpi.can_use(item.sampler)) then
      kept[#kept + 1] = item
    end
  end
  return kept
end

local options = parse({ ... })
if options.commands then
  for _, group in ipairs({ workloads, untuned }) do
    for _, workload in ipairs(chosen(group, options.only)) do
      print(workload.command())
    end
  end
  return
end

for _, group in ipairs({ { workloads, overhead.ways }, { untuned, overhead.untuned_ways } }) do
  local programs, ways = chosen(group[1], options.only), chosen(group[2], options.measure)
  overhead.measure(programs, ways, options.rounds)
end
for _, study in ipairs(chosen(studies, options.measure)) do
  study.measure(options.rounds)
end
os.exit(results.faults == 0)
