local html = require("luacpi.html")
local luacpi = require("luacpi")

---@type luacpi.Script
return {
  about = "index.html, to explore in a browser",
  wants = { "counts", "totals", "samples" },
  options = {
    graphs = { default = 500, help = "how many functions get a control-flow graph" },
    instructions = { default = 1000000, help = "leave out colder code past so many instructions" },
    source = { default = true, help = "include source text; --no-source leaves it out" },
    source_path = { many = true, value = "DIR", help = "look for source files here first" },
  },
  setup = function(options)
    for _, name in ipairs({ "graphs", "instructions" }) do
      if options[name] < 0 or not math.tointeger(options[name]) then
        luacpi.fail("--%s takes a whole number from 0, not %s", name, options[name])
      end
    end
  end,
  report = function(profile, options)
    local file, path = luacpi.create("index.html")
    luacpi.note("writing %s", path)
    html.write(file, profile, options)
  end,
}
