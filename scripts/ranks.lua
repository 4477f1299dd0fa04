-- Compares the ranks of a parallel job: which is slow, and in which functions.
local layout = require("luacpi.table")
local luacpi = require("luacpi")
local rank_report = require("luacpi.rank_report")
local summary = require("luacpi.summary")

---@type luacpi.Script
return {
  about = "The ranks of an MPI or Slurm job, and the imbalance of each function",
  wants = { "counts", "totals", "samples" },
  options = { top = { default = 16, least = 0, help = "ranks and functions to list" } },
  report = function(profile, options)
    if not profile then
      luacpi.fail("there is no profile to report on; make one with `mpirun luacpi record`")
    end
    local ranks = profile:ranks()
    summary.print(profile)
    if #ranks == 0 then
      return summary.print_entry("No ranks", "No launcher, such as mpirun or srun, started this.")
    end
    local by = profile.collectors.samples and "cycles" or "executed"
    table.sort(ranks, function(a, b)
      return (a[by] or 0) > (b[by] or 0) or (a[by] or 0) == (b[by] or 0) and a.rank < b.rank
    end)
    local columns = { { title = "rank", value = "rank" }, table.unpack(rank_report.FIGURES) }
    table.insert(columns, { title = "host", value = "host", shorten = "end" })

    rank_report.print_spread(ranks)
    local busiest = table.move(ranks, 1, math.min(options.top, #ranks), 1, {})
    layout.print("Busiest ranks", busiest, columns)
    rank_report.print_functions(profile:functions({ limit = options.top }))
  end,
}
