local html = require("luacpi.html")
local luacpi = require("luacpi")

---@type luacpi.Script
return {
  about = "index.html, to explore in a browser",
  wants = { "counts", "totals", "samples" },
  options = {
    graphs = { default = 500, least = 0, help = "how many functions get a control-flow graph" },
    instructions = { default = 1000000, least = 0, help = "leave out colder code past so many" },
    source = { default = true, help = "include source text; --no-source leaves it out" },
    source_path = { many = true, value = "DIR", help = "look for source files here first" },
  },
  report = function(profile, options)
    local file, path = luacpi.create("index.html")
    luacpi.note("writing %s", path)
    html.write(file, profile, options)
  end,
}
