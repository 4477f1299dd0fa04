-- One screen that says where the cycles go. Copy it as the start of a report of your own.
local columns = require("luacpi.columns")
local layout = require("luacpi.table")
local luacpi = require("luacpi")
local summary = require("luacpi.summary")

---@type luacpi.Script
return {
  about = "A summary, then the top functions, loops, blocks and instructions",
  wants = { "counts", "totals", "samples" },
  options = { top = { default = 6, help = "rows in each table" } },
  report = function(profile, options)
    if not profile then
      luacpi.fail("there is no profile to report on; make one with `luacpi record -- PROGRAM`")
    end
    local top = { limit = options.top }
    local function show(title, rows, names)
      layout.print(title, rows, columns(profile, names))
    end

    summary.print(profile)
    show("Functions", profile:functions(top),
      "share total_share cpi cpi_error executed calls events func module")
    if profile.collectors.counts then
      show("Loops", profile:loops(top),
        "share total_share cpi iterations trips cycles_per_iteration address func place")
      show("Blocks", profile:blocks(top), "share cpi cpi_error count length address func place")
    end
    show("Instructions", profile:instructions(top), "share cpi count events address text func source")
  end,
}
