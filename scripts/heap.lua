local luacpi = require("luacpi")
local report = require("luacpi.heap_report")
local summary = require("luacpi.summary")

---@type luacpi.Script
return {
  about = "Allocations, the peak and leaks, by call stack and thread; heap.svg and heap.pdf",
  needs = { "heap" },
  options = {
    top = { default = 5, least = 1, help = "rows in each table" },
    depth = { default = 4, least = 1, help = "frames to show of each stack" },
    lines = { default = false, help = "add up the stacks of each line that allocates" },
  },
  report = function(profile, options)
    local heap = profile.heap
    summary.print_heading(profile)
    if heap then
      report.print_totals(heap)
    end
    summary.notes(profile, summary.print_entry)
    if not heap then
      local advice = " To run the program again all the same, use --prepare CMD or --twice."
      return print("The heap was not measured." .. (profile.collectors.heap and "" or advice))
    end
    if heap.peak_bytes > 0 then
      report.print_plot(profile:heap_timeline(), heap.peak_bytes)
    end

    local function show(title, ...)
      report.print_table(title, profile, { ... }, options)
    end
    show("Held at the peak", "bytes", "peak_bytes", "blocks", "peak_blocks")
    show("Most allocations", "blocks", "allocations", "bytes", "allocated_bytes")
    show("Most bytes", "bytes", "allocated_bytes", "blocks", "allocations")
    show("Short-lived", "blocks", "short_lived", "out of", "allocations")
    show("Leaked", "bytes", "leaked_bytes", "blocks", "leaked_blocks")
    report.print_threads(profile, 2 * options.top)
    luacpi.note("wrote %s and %s", report.write_plot(profile, "svg"),
      report.write_plot(profile, "pdf"))
  end,
}
