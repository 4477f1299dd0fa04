-- Real programs and language runtimes give the output that they give natively.
local t = require("harness")

local sources = t.quote(t.root .. "/tests/programs/runtimes")
local SECONDS = 400

local function needs(...)
  if not os.getenv("LUACPI_ALL") then
    t.skip("it is slow: use ./dev test --all")
  end
  t.needs(...)
end

-- `ticks` is how often the program calls a function whose name ends in "tick".
local function check(command, ticks)
  local native = t.ok(command)
  assert(#native > 0, "no output to compare")
  t.equal(t.ok("luacpi record -q --twice -- " .. command, SECONDS), native)
  local facts = t.query([[
    print(profile.engine, table.concat(profile.tables.runs:column("exit_status"), " "))
    for _, func in ipairs(]] .. (ticks and "profile:functions()" or "{}") .. [[) do
      if func.name:find("[.:]tick$") then print(func.calls) end
    end]])
  t.equal(facts, { "inline\t0 0", ticks and tostring(ticks) })
end

t.test("Go, with preemption", function()
  needs("go")
  t.ok("GOCACHE=$PWD/cache go build -o program " .. sources .. "/preempted.go", SECONDS)
  check("./program", 1000)
  local whole = t.query([[local share = 0
    for _, stack in ipairs(profile:stacks()) do
      local is_whole = not stack.truncated and stack.frames[1].func.name:find("^runtime%.goexit")
      share = share + (is_whole and stack.share or 0)
    end
    print(share)]])
  t.between(tonumber(whole[1]), 0.7, 1.001, "the share of whole goroutine stacks")
end)

t.test("Rust", function()
  needs("rustc")
  t.ok("rustc -O -o program " .. sources .. "/panics.rs", SECONDS)
  check("./program", 1000)
end)

t.test("Node.js", function()
  needs("node")
  check("node " .. sources .. "/compiled.js")
end)

t.test("the JVM", function()
  needs("java", "javac")
  t.ok("javac -d . " .. sources .. "/Compiled.java")
  check("java Compiled")
end)

t.test("threaded Python", function()
  needs("/usr/bin/python3")
  check("/usr/bin/python3 " .. sources .. "/threaded.py")
end)

t.test("perl", function()
  needs("perl")
  check([[perl -e 'my %seen; $seen{$_ * $_ % 997}++ for 1 .. 1e6; eval { die "caught\n" };
    print $@, scalar(keys %seen), `echo child`']])
end)

t.test("openssl, which keeps data in its text", function()
  needs("openssl")
  t.ok("seq 300000 >data")
  check("sh -c 'openssl enc -aes-256-ctr -K 1 -iv 1 -in data 2>&1 | openssl dgst -sha512'")
end)

t.test("git", function()
  needs("git")
  t.ok("git init -q && seq 20000 | split -l 500 && git add . && seq 7 20000 | split -l 500")
  check("sh -c 'git diff --stat; git grep -c --threads 4 99; git write-tree'")
end)

t.test("gcc", function()
  needs("gcc")
  local source = t.quote(t.root .. "/tests/programs/count/sorting.c")
  check(("sh -c \"gcc -O2 -o program %s && cksum program && ./program\""):format(source))
end)

t.test("CPython's own tests of signals, threads and subprocesses", function()
  needs("/usr/bin/python3")
  if t.shell("/usr/bin/python3 -c 'import test.test_signal'").status ~= 0 then
    t.skip("CPython's test suite is not installed")
  end
  local suites = "test_signal.ItimerTest test_signal.RaiseSignalTest test_signal.PosixTests "
    .. "test_threading.LockTests test_threading.ConditionTests test_threading.ThreadJoinOnShutdown "
    .. "test_subprocess.RunFuncTestCase"
  local tests = "/usr/bin/python3 -m unittest -v " .. suites:gsub("test_", "test.test_")
  check(("sh -c '%s 2>&1 | grep -v ^Ran'"):format(tests))
end)
