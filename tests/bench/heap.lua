-- The time that heap.lua adds to programs that allocate much, beside the time that heaptrack adds.
local luacpi = require("bench.luacpi")
local results = require("bench.results")
local shell = require("bench.shell")
local workloads = require("bench.workloads")

-- heaptrack 1.4 needs 19 GB for cc1, so that is left out.
-- Python has a pool of its own for small objects, unless it is told otherwise.
local ENVIRONMENTS = { lua = "", python = "env PYTHONMALLOC=malloc ", sqlite = "" }

-- heap.lua's time includes its report. heaptrack's does not.
local WAYS = {
  native = "",
  luacpi = luacpi.binary .. " run heap.lua --",
  heaptrack = "env -u DISPLAY -u WAYLAND_DISPLAY heaptrack -o heaptrack",
}

local function best_timings(workload, rounds)
  local best = {}
  for _ = 1, rounds do
    for name, prefix in pairs(WAYS) do
      local timing =
        shell.time(("%s%s %s"):format(ENVIRONMENTS[workload.name], prefix, workload.command()))
      best[name] = best[name] and best[name].seconds < timing.seconds and best[name] or timing
    end
  end
  return best
end

---@param rounds integer
return function(rounds)
  print(("\nSeconds added by watching the heap, best of %d.\n"):format(rounds))
  results.row({ "", "blocks", "native", "heap.lua", "heaptrack", "ratio" })
  local worst = 0
  for _, workload in ipairs(workloads) do
    if ENVIRONMENTS[workload.name] then
      local best = best_timings(workload, rounds)
      if best.luacpi.checksum ~= best.native.checksum then
        results.fault("heap.lua changed the output of " .. workload.name)
      end
      local native = best.native.seconds
      local ours, theirs = best.luacpi.seconds - native, best.heaptrack.seconds - native
      worst = math.max(worst, ours / theirs)
      local millions = luacpi.number("profile.heap.allocations") / 1e6
      results.row({ workload.name, ("%.1fM"):format(millions), ("%.2f"):format(native),
        ("%+.2f"):format(ours), ("%+.2f"):format(theirs), ("%.2f"):format(ours / theirs) })
    end
  end
  results.target("time added, over heaptrack's, at worst", worst, nil, 0.5)
end
