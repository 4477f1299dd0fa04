-- Further programs, which the engine was not tuned on.
local inputs = require("bench.inputs")
local shell = require("bench.shell")

local function on_text(command, megabytes)
  return function()
    return command .. " " .. inputs.file("text", megabytes << 20, "txt")
  end
end

local function shapes()
  return shell.build("g++", "shapes.cc")
end

local function build()
  local rules = "all: $(addsuffix .o,$(shell seq 30));\n%%.o:\n\tgcc -O1 -c -o /dev/null %s\n"
  local file <close> = assert(io.open(shell.path("Makefile"), "w"))
  file:write(rules:format(inputs.file("c_source", 3, "c")))
  return "make"
end

---@type { name: string, command: fun(): string }[]
return {
  { name = "c++", command = shapes },
  { name = "xz-2", command = on_text("xz -T2 -2 --block-size=1MiB -c", 24) },
  { name = "node", command = on_text("node " .. shell.source("words.js"), 10) },
  { name = "perl", command = on_text("perl " .. shell.source("words.pl"), 24) },
  { name = "make", command = build },
}
