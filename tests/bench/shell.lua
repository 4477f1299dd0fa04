-- Running and timing commands in the benchmark's folder.
local harness = require("harness")

local shell = { quote = harness.quote, folder = harness.build .. "/bench" }

---@param name string
---@return string
function shell.path(name)
  return shell.folder .. "/" .. name
end

---Runs a bash command that must succeed, and returns its output.
---@param command string
---@return string
function shell.run(command)
  local line = ("mkdir -p %s && cd %s && %s"):format(
    shell.quote(shell.folder), shell.quote(shell.folder), command)
  local pipe = assert(io.popen("bash -c " .. shell.quote(line) .. " </dev/null"))
  local output = pipe:read("a")
  if not pipe:close() then
    error(("`%s` failed in %s"):format(command, shell.folder), 0)
  end
  return output
end

---@param name string of a file in tests/bench/programs
---@return string # quoted
function shell.source(name)
  return shell.quote(harness.root .. "/tests/bench/programs/" .. name)
end

---@param compiler string
---@param name string of a file in tests/bench/programs
---@return string # the command that runs it
function shell.build(compiler, name)
  local program, source = "./" .. name:match("[^.]*"), shell.source(name)
  shell.run(("test %s -nt %s || %s -O2 -pthread -I%s -o %s %s"):format(
    program, source, compiler, shell.quote(harness.root .. "/core/include"), program, source))
  return program
end

---@class Timing
---@field seconds number of wall time
---@field megabytes number the peak memory of the largest process
---@field checksum string of the standard output

---@param command string a simple command
---@return Timing
function shell.time(command)
  local output = shell.run(([[
    export LC_NUMERIC=C; start=$EPOCHREALTIME
    /usr/bin/time -f %%M -o memory %s >output 2>errors || { cat errors >&2; exit 1; }
    echo $start $EPOCHREALTIME $(<memory) $(cksum <output)]]):format(command))
  local start, finish, kilobytes, checksum = output:match("(%S+) (%S+) (%d+) (.+)\n")
  return { seconds = finish - start, megabytes = kilobytes / 1024, checksum = checksum }
end

---@param command string
---@param rounds integer
---@return Timing
function shell.best(command, rounds)
  local best = shell.time(command)
  for _ = 2, rounds do
    local timing = shell.time(command)
    best = timing.seconds < best.seconds and timing or best
  end
  return best
end

return shell
