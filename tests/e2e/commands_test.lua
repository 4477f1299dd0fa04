-- Commands, options, exit statuses, the output folder, and bad input.
local t = require("harness")
local recordings = require("recordings")

local column, refused = recordings.column, recordings.refused

t.test("help and version", function()
  assert(t.ok("luacpi --version"):match("^luacpi %d+%.%d+%.%d+\n$"))
  local overview = t.ok("luacpi help")
  t.equal(t.ok("luacpi -h"), overview)
  t.equal(t.ok("luacpi --help"), overview)
  for _, command in ipairs({ "run", "record", "report", "list", "doctor" }) do
    t.contains(overview, "luacpi " .. command)
    t.equal(t.ok(("luacpi %s --help"):format(command)), t.ok("luacpi help " .. command))
  end
  t.contains(t.ok("luacpi help record"), "--engine")
  t.lacks(t.ok("luacpi help report"), "--engine")
  t.contains(t.ok("luacpi list scripts"), "report.lua")
  t.write("s.lua", "return { options = { limit = { default = 2, help = 'mine' } }, report = print}")
  t.contains(t.ok("luacpi help ./s.lua"), "--limit")
  t.contains(t.ok("luacpi run ./s.lua --help"), "--limit")
end)

t.test("the manual names every option", function()
  local manual = t.read(t.root .. "/docs/commands.md")
  for option in t.ok("luacpi help"):gmatch("%-%-%a[%a-]+") do
    t.contains(manual, option)
  end
end)

t.test("a mistyped name gets the nearest valid one", function()
  refused("luacpi recrod -- true", 125, "'recrod'", "'record'")
  refused("luacpi run --colect counts -- true", 125, "'--colect'", "'--collect'")
  refused("luacpi record --freq=10 -- true", 125, "'--freq'", "'--frequency'")
  refused("luacpi record --engine inlin -- true", 125, "Did you mean 'inline'")
  refused("luacpi record --sampler=prace -- true", 125, "Did you mean 'ptrace'")
  refused("luacpi record --collect counts,sample -- true", 125, "Did you mean 'samples'")
  refused("luacpi list script", 125, "Did you mean 'scripts'")
end)

t.test("a malformed command line is refused before anything runs", function()
  for arguments, part in pairs({
    [""] = "no command",
    ["run touch ran"] = "after `--`",
    ["run --"] = "no program",
    ["record"] = "no program",
    ["record report.lua -- touch ran"] = "only options",
    ["report -- touch ran"] = "runs no program",
    ["report --engine step"] = "not of `luacpi report`",
    ["run -i x -- touch ran"] = "not of `luacpi run`",
    ["record -o -- touch ran"] = "needs a value",
    ["record --output= -- touch ran"] = "needs a value",
    ["record --twice=yes -- touch ran"] = "takes no value",
    ["record -F0 -- touch ran"] = "whole number",
    ["record -F 1k -- touch ran"] = "whole number",
    ["record --repeat 99999999999999999999 -- touch ran"] = "whole number",
    ["record --repeat 2 --collect counts -- touch ran"] = "sampled runs",
    ["record --pin 3-1 -- touch ran"] = "CPU numbers",
    ["record --pin 0, -- touch ran"] = "CPU numbers",
    ["record --pin 1023 -- touch ran"] = "is available",
    ["record -e no-such-event -- touch ran"] = "no-such-event",
    ["run --filter 'cpi >' -- touch ran"] = "filter",
    ["run --report-to no/such/file -- touch ran"] = "no/such/file",
    ["run no-such-script.lua -- touch ran"] = "no-such-script.lua",
  }) do
    refused("luacpi " .. arguments, 125, part)
  end
  t.equal(t.ok("ls -A"), "")
end)

t.test("no seeded jumble of words crashes the parser", function()
  local words = { "-o", "-i", "-q", "-", "-F", "-F9", "--pin", "--pin=0-", "--collect", ",", "''",
    "--filter", "report", "--repeat=2", "--=", "---", "-qq", "--engine", "step", "$'\\xff'" }
  math.randomseed(2)
  for _ = 1, 60 do
    local line = { "luacpi", ({ "run", "record", "report", "list", "help" })[math.random(5)] }
    for index = 3, math.random(3, 7) do
      line[index] = words[math.random(#words)]
    end
    local command = table.concat(line, " ") .. " -- ./missing"
    t.between(t.shell(command).status, 125, 127, command)
  end
end)

t.test("options take three forms, before or after scripts, whose own options win", function()
  t.write("own.lua", [[return { needs = { "samples" }, options = { frequency = { default = 1 } },
    report = function(_, options) print("own " .. options.frequency) end }]])
  local out = t.ok("luacpi run -F321 ./own.lua --frequency=7 --output=a --report-to - -- true")
  t.equal(out, "own 7\n")
  t.equal(column("events", "frequency", "-ia"), { "321" })
  t.equal(column("runs", "collectors", "--input a"), { "samples" })
end)

t.test("the plan of runs follows --collect and --repeat", function()
  for options, expected in pairs({
    [""] = { "counts,totals", "samples" },
    ["--collect counts"] = { "counts" },
    ["--collect totals"] = { "counts,totals" },
    ["--collect samples,counts --repeat 2"] = { "counts", "samples", "samples" },
    ["--collect samples --repeat 2"] = { "counts", "samples", "samples" },
    ["--collect samples --repeat 2 --twice"] = { "samples", "samples" },
  }) do
    t.equal(t.ok("luacpi record " .. options .. " -- echo 'a b' c"), "a b c\n")
    t.equal(column("runs", "collectors"), expected, options)
  end
  t.equal(column("arguments", "text"), { "echo", "a b", "c" })
  t.equal(column("runs", "bytes_written")[1], "6")
end)

t.test("--prepare comes before each run, and may build the program", function()
  local out, err = t.ok([[echo input | luacpi record --repeat 2 \
    --prepare 'cat; echo noise; cp /bin/sh shell; echo p >>log' -- ./shell -c 'cat; echo r >>log']])
  t.equal(t.read("log"), "p\nr\np\nr\np\nr\n")
  t.equal(out, "input\n")
  t.contains(err, "noise")
end)

t.test("a --prepare that fails stops the runs and keeps what was recorded", function()
  refused("luacpi record --prepare 'exit 3' -- touch ran", 125, "status 3")
  t.equal(t.read("ran"), nil)
  refused("luacpi record -q --prepare 'test ! -e ran' -- touch ran", 125, "status 1")
  t.equal(recordings.runs(), 1)
end)

t.test("--pin holds in every run", function()
  local cpu = t.ok("grep Cpus_allowed_list /proc/self/status"):match("(%d+)\n")
  t.ok(("luacpi record --twice --pin %s -- sh -c 'nproc >>cpus'"):format(cpu))
  t.equal(t.read("cpus"), "1\n1\n")
end)

t.test("the exit status is the program's, then the scripts'", function()
  t.write("fails.lua", "return function() print('checked') return false end")
  for command, status in pairs({
    ["luacpi run -- sh -c 'exit 7'"] = 7,
    ["luacpi record sh -c 'exit 7'"] = 7,
    ["luacpi run ./fails.lua -- sh -c 'kill -SEGV $$'"] = 139,
    ["luacpi run ./fails.lua -- sh -c 'exit 7'"] = 7,
    ["luacpi run ./fails.lua -- true"] = 1,
  }) do
    local result = t.shell("ulimit -c 0; " .. command)
    t.equal(result.status, status, command)
    t.equal(result.err:find("checked") ~= nil, command:find("fails") ~= nil, command)
  end
  t.equal(t.shell("luacpi report ./fails.lua").status, 1)
end)

t.test("reports stay out of the program's output", function()
  t.write("say.lua", "return function() print('report') end")
  t.equal({ t.ok("luacpi run ./say.lua -- echo program") }, { "program\n", "report\n" })
  t.equal({ t.ok("luacpi report ./say.lua") }, { "report\n", "" })
  t.equal({ t.ok("luacpi run --report-to file ./say.lua -- echo program") }, { "program\n", "" })
  t.equal(t.read("file"), "report\n")
  t.equal(t.shell("luacpi report ./say.lua >/dev/full").status, 125)
end)

t.test("an interrupted program is reported on and not run again", function()
  local result = recordings.on_terminal(24,
    "luacpi run -- sh -c 'echo started; exec sleep 60'", "started", "\3")
  t.equal(result.status, 130)
  t.equal(column("runs", "exit_status"), { "130" })
  t.equal(t.shell("luacpi record -- sh -c 'kill $$'").status, 143)
  t.equal(recordings.runs(), 1)
end)

t.test("programs are found as env finds them", function()
  t.ok([[mkdir -p a/tool b c && touch b/tool && echo 'echo plain "$@"' >c/tool &&
    printf '#! /bin/sh -e\necho marked "$@"\n' >marked && chmod +x c/tool marked]])
  t.equal(t.ok("PATH=a:b:c:$PATH luacpi record -- tool 1"), "plain 1\n")
  for _, line in ipairs({ "sh", "-S sh -e", "/bin/sh " }) do
    t.ok("chmod +x " .. t.write("by_env", "#!/usr/bin/env " .. line .. "\necho ran"))
    t.equal(t.ok("luacpi record -- ./by_env"), "ran\n", line)
  end
  t.equal(t.ok("PATH=:$PATH luacpi record -- marked 2"), "marked 2\n")
  refused("PATH=b:$PATH luacpi run -- tool", 126, "b/tool", "not executable")
  refused("luacpi run -- marked", 127, "./marked")
end)

t.test("a program that cannot run gets one message", function()
  local function executable(name, bytes)
    t.ok("chmod +x " .. t.write(name, bytes))
    return "luacpi run -- ./" .. name
  end
  local elf = t.read("/bin/true")
  local function patched(offset, bytes)
    return elf:sub(1, offset) .. bytes .. elf:sub(offset + #bytes + 1)
  end
  refused("luacpi run -- no-such-program", 127, "no-such-program")
  refused("luacpi run -- ''", 127, "no such program")
  refused("luacpi run -- ./missing", 127, "./missing")
  refused("luacpi run -- /", 126, "folder")
  refused("touch plain; luacpi run -- ./plain", 126, "not executable")
  refused(executable("narrow", patched(4, "\1")), 126, "32-bit")
  refused(executable("riscv", patched(18, "\243\0")), 126, "another architecture")
  refused(executable("object", patched(16, "\1\0")), 126, "not a linked program")
  refused(executable("cut", elf:sub(1, 20)), 126, "damaged")
  refused(executable("noise", "\0\1\2"), 126, "neither")
  refused(executable("lost", (elf:gsub("/ld%-linux", "/no-linux", 1))), 127, "no-linux")
  refused(executable("script", "#!/no/shell\n"), 127, "/no/shell")
  refused(executable("dos", "#!/bin/sh\r\n"), 127, "carriage return")
  refused(executable("by_env", "#!/usr/bin/env no-shell \n"), 127, "no-shell", "PATH")
  refused(executable("dos_env", "#!/usr/bin/env sh\r\n"), 127, "carriage return")
  refused(executable("circle", "#!./circle\n"), 126, "back to itself")
  refused(executable("half", elf:sub(1, 3000)), 126, "cut short")
  refused(executable("indirect", "#!./narrow\n"), 126, "32-bit")
  t.equal(t.shell("test -e luacpi.out").status, 1)
end)

t.test("a script that does not load stops luacpi before the program runs", function()
  t.write("bad.lua", "\nreturn function(")
  local result = t.shell("luacpi run ./bad.lua -- touch ran")
  t.equal(result.status, 125)
  t.contains(result.err, "bad.lua:2")
  t.equal(t.read("ran"), nil)
end)

t.test("a script that fails later gives a traceback and loses no profile", function()
  t.write("late.lua", "return function()\n  error('oops')\nend")
  local result = t.shell("luacpi run ./late.lua -- true")
  t.equal(result.status, 125)
  t.contains(result.err, "late.lua:2: oops")
  t.contains(result.err, "traceback")
  t.equal(recordings.runs(), 2)
end)

t.test("an unwritable output folder is refused before the program runs", function()
  t.write("file", "mine")
  for _, folder in ipairs({ "/proc/luacpi", "file", "file/below" }) do
    refused(("luacpi run -o %s -- touch ran"):format(folder), 125, folder, "-o DIR")
  end
  t.equal(t.ok("ls -A; cat file"), "file\nmine")
end)

t.test("the program does not see a new output folder", function()
  t.equal(t.ok("luacpi record -o deep/er -- ls -A"), "")
  t.equal(t.ok("ls -A deep/er"), "profile.luacpi\n")
end)

t.test("the last profile is kept, and so is every file that is not ours", function()
  t.ok("for word in 1 2 3; do luacpi record --collect counts -- true $word; done")
  t.equal(column("arguments", "text"), { "true", "3" })
  t.equal(column("arguments", "text", "-i luacpi.out/profile.luacpi.old"), { "true", "2" })
  t.write("luacpi.out/profile.luacpi.old", "mine")
  t.ok("luacpi record --collect counts -- true 4")
  t.equal(t.read("luacpi.out/profile.luacpi.old"), "mine")
  t.equal(column("arguments", "text", "-i luacpi.out/profile.luacpi.old.1"), { "true", "3" })
end)

t.test("a profile that cannot be saved costs neither the earlier one nor the report", function()
  t.ok("luacpi record -- true")
  local earlier = t.read("luacpi.out/profile.luacpi")
  t.write("say.lua", "return function() print('report') end")
  local result = t.shell("ulimit -f 1; luacpi run --engine breakpoint ./say.lua -- true")
  t.equal(result.status, 125)
  t.contains(result.err, "report\nluacpi: cannot save the profile")
  t.equal(t.read("luacpi.out/profile.luacpi"), earlier)
  t.equal(t.ok("ls -A luacpi.out"), "profile.luacpi\n")
end)

t.test("a missing, truncated or corrupt profile gets one message", function()
  refused("luacpi report -i nowhere", 125, "nowhere")
  refused("luacpi report -i 'no*match'", 125, "no*match")
  refused("luacpi report", 125, "luacpi record")
  t.equal(t.ok("ls -A"), "")
  t.ok("luacpi record -- true")
  local whole = t.read("luacpi.out/profile.luacpi")
  t.write("cut", whole:sub(1, #whole // 2))
  refused("luacpi report -i cut", 125, "truncated")
  t.write("changed", whole:sub(1, 99) .. string.char(whole:byte(100) ~ 1) .. whole:sub(101))
  refused("luacpi report -i changed", 125, "corrupt")
end)

t.test("several inputs and quoted globs merge, and files go beside the first", function()
  t.ok("for name in p1 p2 'p[3]'; do luacpi record --collect counts -o $name -- true; done")
  t.equal(recordings.runs("-i p1 -i p2"), 2)
  t.equal(recordings.runs("-i 'p*'"), 3)
  t.equal(recordings.runs("-i 'p[3]'"), 1)
  t.write("make.lua", [[return { needs = {},
    report = function() require("luacpi").create("made"):close() end }]])
  t.ok("luacpi report -i p2/profile.luacpi ./make.lua && luacpi report -i p1 -o new ./make.lua")
  t.equal(t.ok("ls */made"), "new/made\np2/made\n")
end)
