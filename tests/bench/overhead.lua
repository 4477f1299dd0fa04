-- How much longer the workloads take under each way of profiling them.
local luacpi = require("bench.luacpi")
local results = require("bench.results")
local shell = require("bench.shell")

local overhead = {}

---@class Way
---@field name string
---@field prefix string goes before the workload's command
---@field sampler string? if set, only the program's own time counts
---@field once boolean? too slow to repeat
---@field highest number? the target for the geometric mean

local COUNT = luacpi.binary .. " record --collect counts"

local function sampling(sampler, highest)
  local prefix = ("%s record --collect samples --sampler %s --"):format(luacpi.binary, sampler)
  return { name = sampler, prefix = prefix, sampler = sampler, highest = highest }
end

---@type Way[]
overhead.ways = {
  { name = "counts", prefix = COUNT .. " --", highest = 1.6 },
  { name = "totals", prefix = COUNT .. ",totals --", highest = 2.3 },
  sampling("perf", 1.05),
  sampling("ptrace", 1.10),
  { name = "run", prefix = luacpi.binary .. " run report.lua --", highest = 4 },
  {
    name = "callgrind",
    prefix = "valgrind --tool=callgrind --callgrind-out-file=/dev/null",
    once = true,
  },
  { name = "cache", prefix = COUNT .. ",cache --", once = true },
  {
    name = "cachegrind",
    prefix = "valgrind --tool=cachegrind --cache-sim=yes --branch-sim=yes "
      .. "--cachegrind-out-file=/dev/null",
    once = true,
  },
}

---@type Way[]
overhead.untuned_ways = {
  { name = "counts", prefix = overhead.ways[1].prefix, highest = 2.5 },
  { name = "totals", prefix = overhead.ways[2].prefix },
}

local function time_way(way, workload, native)
  local timing = shell.time(way.prefix .. " " .. workload.command())
  if timing.checksum ~= native.checksum then
    results.fault(("%s changed the output of %s"):format(way.name, workload.name))
  end
  if way.name == "run" and not luacpi.number("profile.cpi") then
    results.fault(("the profile of %s has no CPI"):format(workload.name))
  end
  return way.sampler and luacpi.number("profile.tables.runs[1].wall_ns") / 1e9 or timing.seconds
end

-- The ways take turns, so that a slow spell of the machine does not fall on just one.
local function best_seconds(workload, ways, rounds)
  local best = {}
  for round = 1, rounds do
    local native = shell.time(workload.command())
    best.native = math.min(best.native or math.huge, native.seconds)
    for _, way in ipairs(ways) do
      if round == 1 or not way.once then
        best[way.name] = math.min(best[way.name] or math.huge, time_way(way, workload, native))
      end
    end
  end
  return best
end

local function print_row(first, second, ways, cell)
  local cells = { first, second }
  for _, way in ipairs(ways) do
    cells[#cells + 1] = cell(way.name)
  end
  results.row(cells)
end

---@param workloads { name: string, command: fun(): string }[]
---@param ways Way[]
---@param rounds integer
function overhead.measure(workloads, ways, rounds)
  if #workloads == 0 or #ways == 0 then
    return
  end
  print(("\nTime over native, best of %d\n"):format(rounds))
  print_row("", "native", ways, tostring)
  local means = {}
  for _, workload in ipairs(workloads) do
    local best = best_seconds(workload, ways, rounds)
    print_row(workload.name, ("%.2f s"):format(best.native), ways, function(name)
      local ratio = best[name] / best.native
      means[name] = (means[name] or 1) * ratio ^ (1 / #workloads)
      return ("%.2fx"):format(ratio)
    end)
  end
  print_row("geomean", "", ways, function(name)
    return ("%.2fx"):format(means[name])
  end)

  print()
  for _, way in ipairs(ways) do
    if way.highest then
      results.target(way.name .. " over native", means[way.name], nil, way.highest)
    end
  end
  if means.callgrind and means.totals then
    results.target("callgrind over totals", means.callgrind / means.totals, 10)
  end
  if means.cachegrind and means.cache then
    results.target("cachegrind over cache", means.cachegrind / means.cache, 3)
  end
end

return overhead
