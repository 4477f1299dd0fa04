-- Studies of the counted run: threads, start-up, the slow engines and memory.
local harness = require("harness")
local inputs = require("bench.inputs")
local luacpi = require("bench.luacpi")
local results = require("bench.results")
local shell = require("bench.shell")

local counting = {}

local RECORD = luacpi.binary .. " record --collect counts"

---@param rounds integer
function counting.threads(rounds)
  local program, slowdowns = shell.build("gcc", "busy_threads.c"), {}
  for threads = 1, 2 do
    local command = program .. " " .. threads
    slowdowns[threads] = shell.best(RECORD .. ",totals -- " .. command, rounds).seconds
      / shell.best(command, rounds).seconds
  end
  local label = ("slowdown of two busy threads over that of one (%.2fx)"):format(slowdowns[1])
  results.target(label, slowdowns[2] / slowdowns[1], nil, 1.2)
end

---@param rounds integer
function counting.echo(rounds)
  local ours = shell.best(luacpi.binary .. " run report.lua -- /bin/echo", 5 * rounds).seconds
  local callgrind = "valgrind --tool=callgrind --callgrind-out-file=callgrind.out /bin/echo"
  local label = ("callgrind over run report.lua on echo (%.0f ms)"):format(ours * 1000)
  results.target(label, shell.best(callgrind, 5 * rounds).seconds / ours, 2)
end

---@param rounds integer
function counting.engines(rounds)
  local seconds = {}
  for _, engine in ipairs({ "breakpoint", "step" }) do
    local command = ("%s --engine %s -- %s"):format(RECORD, engine, harness.program("sorting"))
    seconds[engine] = shell.best(command, rounds).seconds
  end
  results.target("step over breakpoint", seconds.step / seconds.breakpoint, 4)
end

-- The compiler is given the same file ten times over, so that it runs little more code. It then
-- outgrows the tracer, whose own peak the program therefore has to read.
function counting.memory()
  local cc1, peaks = shell.run("gcc -print-prog-name=cc1"):match("[^\n]+"), {}
  local source = inputs.file("c_source", 150, "c")
  for index, copies in ipairs({ 1, 10 }) do
    shell.run(([[for copy in $(seq %d); do
      sed -E "s/\b(f[0-9]+|item|table)\b/\1_$copy/g" %s
    done >copies.c]]):format(copies, source))
    local script = "'$0 -quiet -O2 -o /dev/null copies.c; grep VmHWM /proc/$PPID/status'"
    local timing = shell.time(("%s,totals -- sh -c %s %s"):format(RECORD, script, shell.quote(cc1)))
    peaks[index] = tonumber(shell.run("cat output"):match("%d+")) / 1024
    if copies == 1 then
      results.target("peak memory of recording cc1, in MB", timing.megabytes, nil, 300)
    end
  end
  local label = ("the tracer's (%.0f MB) on ten times the run"):format(peaks[1])
  results.target(label, peaks[2] / peaks[1], nil, 1.2)
end

return counting
