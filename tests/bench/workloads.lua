-- The benchmark's programs. Each takes one to three seconds and prints the same every time.
local inputs = require("bench.inputs")
local shell = require("bench.shell")

local function compressor(command, megabytes)
  return function()
    return command .. " -c " .. inputs.file("text", megabytes << 20, "txt")
  end
end

local function interpreter(command, script)
  return function()
    return command:format(shell.source(script))
  end
end

local function compiler()
  local cc1 = shell.run("gcc -print-prog-name=cc1"):match("[^\n]+")
  return ("%s -quiet -O2 -o - %s"):format(shell.quote(cc1), inputs.file("c_source", 150, "c"))
end

---@type { name: string, command: fun(): string }[]
return {
  { name = "gzip", command = compressor("gzip", 36) },
  { name = "xz", command = compressor("xz -T1", 3) },
  { name = "bzip2", command = compressor("bzip2", 24) },
  { name = "lua", command = interpreter("lua5.4 %s", "mixed.lua") },
  { name = "python", command = interpreter("/usr/bin/python3 %s", "mixed.py") },
  { name = "sqlite", command = interpreter("sqlite3 -batch -init %s :memory: .quit", "mixed.sql") },
  { name = "cc1", command = compiler },
}
