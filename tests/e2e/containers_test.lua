-- luacpi as an ordinary user, under the limits that containers set.
local counting = require("counting")
local recordings = require("recordings")
local t = require("harness")

-- Each adds to those before it.
local DOCKER = "perf_event_open,personality"
local HARDENED = DOCKER .. ",writable_code,process_vm_readv,memfd_create"
local NO_NEW_CODE = HARDENED .. ",new_code"
local NO_CODE_WRITES = NO_NEW_CODE .. ",code_writes"
local NO_PTRACE = NO_CODE_WRITES .. ",ptrace"

-- The words that put a command under limits. An ordinary user may be unable to reach the build
-- folder, so luacpi and the programs are copied.
local function under(limits, error_name)
  local copies = { t.quote(t.binary), t.program("chains"), t.program("stopper") }
  for _, name in ipairs({ "paper", "threads", "children", "own_traps" }) do
    copies[#copies + 1] = t.program(name)
  end
  t.ok(("cp %s . && chmod a+rwx . && chmod a+rx *"):format(table.concat(copies, " ")))
  local words = ("%s %s,privileges %s -- env PATH=.:/usr/bin:/bin ASAN_OPTIONS=detect_leaks=0 ")
    :format(t.program("refuse"), limits, error_name or "EPERM")
  local trial = t.shell(words .. "true")
  if trial.status == 77 then
    t.skip("cannot impose " .. trial.err:match("[^\n]*"))
  end
  return words
end

local function lines_with(text, part)
  local count = 0
  for line in text:gmatch("[^\n]+") do
    count = count + (line:find("^luacpi: ") and line:find(part, 1, true) and 1 or 0)
  end
  return count
end

local function expect_cpi(sampler)
  local facts = t.query([[
    print(profile.engine) print(profile.sampler)
    for _, func in ipairs(profile:functions()) do
      if func.name == "multiply_chain" then print(func.cpi > 0) end
    end]])
  t.equal(facts, { "inline", sampler or facts[2], "true" })
end

for _, error_name in ipairs({ "EPERM", "ENOSYS" }) do
  for name, limits in pairs({ Docker = DOCKER, ["a hardened service"] = HARDENED }) do
    t.test(("a full report under %s, by %s"):format(name, error_name), function()
      local _, report = t.ok(under(limits, error_name) .. "luacpi run -- chains 500000")
      t.equal({ lines_with(report, ""), lines_with(report, "with ptrace, because") }, { 1, 1 })
      t.contains(report, "multiply_chain")
      expect_cpi("ptrace")
    end)
  end
end

for _, row in ipairs({
  { HARDENED, "inline" },
  { NO_NEW_CODE, "breakpoint", "shared executable memory" },
  { NO_CODE_WRITES, "step", "writing to the program's code" },
}) do
  local limits, engine, cause = table.unpack(row)
  t.test(("auto finds the %s engine, and its counts are exact"):format(engine), function()
    local words = under(limits)
    local _, notes = t.ok(words .. "luacpi run -- paper")
    t.equal(t.query("print(profile.engine)"), { engine })
    t.equal(lines_with(notes, "counting with"), cause and 1 or 0)
    for _, part in ipairs(cause and { engine, cause, "slower", "--region" } or {}) do
      t.contains(notes:match("counting with[^\n]*"), part)
    end
    local limited = counting.record("auto", "paper", { wrapper = words })
    counting.check_agreement(limited, counting.record("inline", "./paper"), engine)
    for _, program in ipairs({ "threads", "children", "own_traps" }) do
      local result = counting.record("auto", "./" .. program, { wrapper = words })
      t.equal(counting.calls(result, "tick"), tonumber(result.out), program)
    end
  end)
end

t.test("a slow engine that nobody asked for shows its progress, even in a log", function()
  local line = "luacpi record --collect counts -- stopper 2>log & "
    .. "until grep -q 'so far' log; do sleep 0.1; done; touch go; wait $!"
  t.ok(under(NO_NEW_CODE) .. line)
  assert(t.read("log"):find(" [1-9]%d* instructions so far by the breakpoint engine"))
end)

t.test("an engine that was named and cannot work is an error", function()
  local line = "luacpi record -q --engine %s -- touch ran"
  for engine, limits in pairs({ inline = NO_NEW_CODE, breakpoint = NO_CODE_WRITES }) do
    recordings.refused(under(limits) .. line:format(engine), 125, engine, "--engine auto")
  end
  recordings.refused(under("ptrace") .. line:format("step"), 125, "ptrace")
  t.equal(t.read("ran"), nil)
end)

t.test("with neither ptrace nor perf_event_open, the error names the flag", function()
  for _, options in ipairs({ "", "--collect samples", "--collect counts" }) do
    local line = under(NO_PTRACE) .. "luacpi run " .. options .. " -- touch ran"
    recordings.refused(line, 125, "seccomp", "--cap-add SYS_PTRACE")
  end
  t.equal(t.read("ran"), nil)
end)

t.test("where only ptrace is refused, there are samples alone", function()
  local words = under("ptrace")
  if not t.ok(words .. "luacpi doctor"):find("perf_event_open +allowed") then
    t.skip("perf_event_open is refused")
  end
  local _, report = t.ok(words .. "luacpi run -- chains 500000")
  t.equal({ lines_with(report, ""), lines_with(report, "SYS_PTRACE") }, { 1, 1 })
  t.contains(report, "multiply_chain")
  local facts = t.query("print(profile.executed, profile.cpi, profile.samples > 0)")
  t.equal(facts, { "nil\tnil\ttrue" })

  t.ok(words .. "luacpi record --repeat 3 -- sh -c 'echo line >>log'")
  t.equal(t.read("log"), "line\n")
  recordings.refused(words .. "luacpi record --collect counts,samples -- true", 125, "SYS_PTRACE")
end)

t.test("a program that may be executed but not read is refused", function()
  local words = under("personality")
  recordings.refused("chmod 111 chains; " .. words .. "luacpi run -- ./chains", 126, "chmod +r")
end)

t.test("under another tracer, the error names it", function()
  t.needs("strace")
  local line = "ASAN_OPTIONS=detect_leaks=0 strace -f -o log luacpi record --collect counts -- true"
  recordings.refused(line, 125, "strace (process")
end)

for name, limits in pairs({ plain = "personality", hardened = HARDENED .. ",process_vm_writev" }) do
  t.test("a read-only root and no temporary folder, HOME or locked memory: " .. name, function()
    local words = under("file_writes," .. limits) .. "env -u HOME -u TMPDIR "
    t.contains(t.shell(words .. "mktemp").err, "Read-only")
    local line = "ulimit -l 0; echo 500000 | %s luacpi run -- xargs -t chains >output 2>report"
    t.ok(line:format(words))
    t.equal(recordings.column("runs", "exit_status"), { "0", "0" })
    expect_cpi()
    t.equal(t.ok("find . -name '.?*'"), "")
  end)
end

t.test("luacpi can be a container's first process, but not with another's /proc", function()
  if t.shell("unshare -rpf --mount-proc true").status ~= 0 then
    t.skip("cannot make a PID namespace")
  end
  local line = "unshare -rpf %s luacpi record -q -- sh -c '(true &); exit 3'"
  t.equal({ t.shell(line:format("--mount-proc")).status, recordings.runs() }, { 3, 2 })
  recordings.refused(line:format(""), 125, "/proc", "--mount-proc")
end)

t.test("doctor says what is refused, what will be used, and how to get more", function()
  for _, case in ipairs({
    { DOCKER, 2, "the inline engine and the ptrace sampler", "For the perf sampler" },
    { HARDENED, 5, "the inline engine and the ptrace sampler", "For the perf sampler" },
    { NO_NEW_CODE, 6, "the breakpoint engine", "For fast counts" },
    { NO_CODE_WRITES, 7, "the step engine", "For fast counts" },
    { NO_PTRACE, 6, "cannot record", "--cap-add SYS_PTRACE" },
  }) do
    local out, err = t.ok(under(case[1]) .. "luacpi doctor")
    t.equal({ select(2, out:gsub(" refused  ", "")), err }, { case[2], "" }, out)
    t.contains(out, case[3])
    t.contains(out, case[4])
  end
end)
