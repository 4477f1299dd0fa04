-- One screen that says where the cycles go. Copy it as the start of a report of your own.
local columns = require("luacpi.columns")
local layout = require("luacpi.table")
local luacpi = require("luacpi")
local summary = require("luacpi.summary")

---@type luacpi.Script
return {
  about = "A summary, then the top functions, loops, blocks and instructions",
  wants = { "counts", "totals", "samples" },
  options = {
    top = { least = 0, help = "rows in each table (default: what fits on the screen)" },
  },
  report = function(profile, options)
    if not profile then
      luacpi.fail("there is no profile to report on; make one with `luacpi record -- PROGRAM`")
    end
    local by = summary.is_timed(profile) and "cycles" or "executed"
    local sections = {}
    local function show(title, list, limit, names)
      local rows = list(profile, { limit = options.top or limit, by = by })
      local chosen = columns(profile, "share " .. names)
      if options.top then
        layout.print(title, rows, chosen)
      else
        table.insert(sections, { title = title, rows = rows, columns = chosen })
      end
    end

    summary.print(profile)
    show("Functions", profile.functions, 10,
      "total_share cpi cpi_error executed total_executed calls events func module")
    if profile.collectors.counts then
      show("Loops", profile.loops, 5,
        "total_share cpi own_executed iterations trips cycles_per_iteration address func place")
      show("Blocks", profile.blocks, 5, "cpi cpi_error count length address func place")
    end
    show("Instructions", profile.instructions, 5, "cpi count events address text func place")
    layout.print_on_screen(sections)
  end,
}
