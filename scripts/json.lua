local export = require("luacpi.export")
local json = require("luacpi.json")
local luacpi = require("luacpi")

local PROFILE = {
  { "format", function() return 1 end }, "command", "arguments", "arch", "exit_status",
  "collectors", "engine", "sampler", "cycles_estimated", "clock_hz", "frequency", "lost_samples",
  "cycles_disturbed",
  "counted_runs", "sampled_runs", "wall_ns", "user_ns", "system_ns", "notes", "disagreements",
  "filter", "caches",
}
local WITHIN = { { "module", "module.path" }, { "func", "func.name" }, "address", "file", "line" }
local MODULE = { "name", "path", "build_id" }
local FUNCTION = {
  { "module", "module.path" }, "name", "mangled", "address", "size", "stub", "file", "line",
  "calls",
}
local CALL = {
  { "caller_module", "caller.module.path" }, { "caller", "caller.name" },
  { "caller_address", "caller.address" },
  { "module", "module.path" }, { "callee", "name" }, "address", "count",
}
local LOOP = {
  "last_line", "depth", { "parent", "parent.address" }, "irreducible", "invocations", "iterations",
}
local BLOCK = { { "loop", "loop.address" }, "length", "ending", "count" }
local INSTRUCTION = { { "block", "block.address" }, "text", "inlined", "count" }
local LINE = { { "module", "module.path" }, { "func", "func.name" }, "file", "line" }
local PROCESS = { "index", "path", { "parent", "parent.index" } }
local THREAD = { { "process", "process.index" }, "index", "name" }

---@type luacpi.Script
return {
  about = "The whole profile as profile.json",
  wants = { "counts", "totals", "samples" },
  options = {
    brief = { default = false, help = "leave out blocks and instructions, which are most of it" },
  },
  report = function(profile, options)
    local file, path = luacpi.create("profile.json")
    luacpi.note("writing %s", path)
    local costs, totals, events = export.COSTS, export.TOTALS, export.events(profile)
    local closing = ""
    local function array(name, ...)
      file:write(closing, ',\n"', name, '":[')
      closing = "\n]"
      return json.writer(file, ...)
    end

    file:write("{")
    json.members(file, PROFILE, costs, events)(profile)
    array("processes", PROCESS, costs, events)(profile:processes())
    array("threads", THREAD, costs, events)(profile:threads())
    array("modules", MODULE, costs, events)(profile:modules())
    array("functions", FUNCTION, costs, totals, events)(profile:functions())
    local add_calls = array("calls", CALL, totals)
    for _, func in ipairs(profile:functions()) do
      add_calls(func:callees())
    end
    array("loops", WITHIN, LOOP, costs, totals, events)(profile:loops())
    array("lines", LINE, costs, events)(profile:lines())
    if not options.brief then
      array("blocks", WITHIN, BLOCK, costs, events)(profile:scan("blocks"))
      array("instructions", WITHIN, INSTRUCTION, costs, events)(profile:scan("instructions"))
    end
    file:write(closing, "}\n")
  end,
}
