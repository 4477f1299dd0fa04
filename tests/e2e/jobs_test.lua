-- luacpi as a shell's job: stopped, continued, interrupted and killed, in every kind of run.
local counting = require("counting")
local recordings = require("recordings")
local t = require("harness")

local stopper = t.program("stopper")

-- `await STATES PID` waits until every thread of a process is in one of those states, or gone.
local PRELUDE = [[
await() { while grep -qsE "^State:.[^$1]" /proc/$2/task/*/status; do sleep 0.02; done; }
await_start() { until [ -s pid ]; do sleep 0.02; done; }
]]

local function expect_exact_ticks(out)
  local body = [[for _, func in ipairs(profile:functions()) do
    if func.name == "tick" and profile.collectors.counts then print(func.calls) end end]]
  local printed = out:match("(%d+)%s*$")
  assert(printed, out)
  t.equal(t.query(body)[1] or printed, printed, "calls of tick")
end

local function test_modes(name, body)
  local modes = { "--collect samples --sampler ptrace", "--collect samples --sampler perf" }
  for _, engine in ipairs(counting.engines) do
    modes[#modes + 1] = "--collect totals --engine " .. engine
  end
  for _, mode in ipairs(modes) do
    t.test(("%s (%s)"):format(name, mode:match("%S+$")), function()
      if mode:find("perf") then
        recordings.needs_perf()
      end
      body(("luacpi record -q %s -- %s"):format(mode, stopper))
    end)
  end
end

test_modes("Ctrl-Z stops the job and fg resumes it", function(command)
  local line = "set -m; %s; echo status $?; await Tt $(<pid); touch go; fg >/dev/null"
  local result = recordings.on_terminal(24, PRELUDE .. line:format(command), "ready", "\26")
  t.equal(result.status, 0, result.out)
  t.contains(result.out, "status 148")
  expect_exact_ticks(result.out)
end)

test_modes("a SIGTSTP handler finishes before the shell takes over", function(command)
  local line = "set -m; %s handlers; echo paused; (sleep 0.3; touch go) & fg %%luacpi >/dev/null"
  local result = recordings.on_terminal(24, line:format(command), "ready", "\26")
  t.equal(result.status, 0, result.out)
  assert(result.out:find("tidied.*paused.*redrawn"), result.out)
end)

test_modes("SIGSTOP and SIGCONT, to the program or to the job", function(command)
  local line = [[set -m; %s & await_start; set +m; trap "kill -KILL $! 2>/dev/null" EXIT
    for target in $(<pid) -$! $(<pid); do
      kill -STOP -- $target; await T $!
      [ $target = -$! ] || await Tt $(<pid)
      kill -CONT -- $target; await RSD $!
    done
    touch go; wait -f $!]]
  expect_exact_ticks(t.ok(PRELUDE .. line:format(command), 30))
end)

test_modes("Ctrl-C ends the program, and what was gathered is saved", function(command)
  t.equal(recordings.on_terminal(24, command, "ready", "\3").status, 130)
  t.equal(recordings.column("runs", "exit_status"), { "130" })
  local result = recordings.on_terminal(24, command .. " handlers", "ready", "\3")
  t.equal({ result.status, select(2, result.out:gsub("farewell", "")) }, { 3, 1 })
  t.equal(recordings.column("runs", "exit_status"), { "3" })
end)

test_modes("SIGTERM to luacpi alone reaches the program", function(command)
  t.equal(t.shell(PRELUDE .. command .. " & await_start; kill $!; wait $!", 30).status, 143)
  t.equal(recordings.column("runs", "exit_status"), { "143" })
end)

test_modes("killing luacpi leaves no process, running or stopped", function(command)
  for _, before in ipairs({ "", "kill -STOP $(<pid); await T $!;" }) do
    local line = "rm -f pid; %s & await_start; %s kill -KILL $!; await ZX $(<pid)"
    t.ok(PRELUDE .. line:format(command, before), 30)
  end
end)

t.test("killing luacpi ends the children that it was counting", function()
  local line = "luacpi record -- sh -c %s & await_start; kill -KILL $!; await ZX $(<pid)"
  t.ok(PRELUDE .. line:format(t.quote(stopper .. " & wait")), 30)
end)

t.test("after Ctrl-C there is a report and no further run, even if the program copes", function()
  local command = "luacpi run -- " .. stopper .. " handlers"
  local result = recordings.on_terminal(24, command, "ready", "\3")
  t.equal({ result.status, recordings.runs() }, { 3, 1 })
  t.contains(result.out, "counted exactly")
  t.contains(result.out, "made 1 of 2 runs")
end)

t.test("a later run that is interrupted does not spoil the earlier ones", function()
  t.write("third", "echo >>runs; [ $(wc -l <runs) = 3 ] && echo ready >/dev/tty && exec sleep 9; :")
  local command = "luacpi run --twice --repeat 5 -- sh third"
  local result = recordings.on_terminal(24, command, "ready", "\3")
  t.contains(result.out, "made 2 of 6 runs")
  t.equal({ recordings.column("runs", "exit_status"), t.read("runs") }, { { "0", "0" }, "\n\n\n" })
end)
