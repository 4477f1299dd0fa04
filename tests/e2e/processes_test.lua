-- Programs of many threads and processes.
local counting = require("counting")
local t = require("harness")

local function processes()
  local names = t.query([[
    for _, process in ipairs(profile:processes()) do
      if process.executed > 0 then print(process.path:match("[^/]*$")) end
    end]])
  table.sort(names)
  return names
end

t.test("both sides of a pipe in a #! script are counted", function()
  local script = "#!/bin/sh\n%s 1 | { read -r ticks; %s $ticks; }\n"
  t.write("script", script:format(t.program("threads"), t.program("threads")))
  t.ok("chmod +x script")
  local result = counting.record("inline", "./script")
  t.equal(result.out, "10000\n")
  t.equal(counting.calls(result, "tick"), 10100)
  counting.check_balance(result)
end)

t.test("make -j2 has every recipe counted", function()
  t.needs("make")
  t.write("Makefile", ("all: 1 2 3 4\n1 2 3 4:\n\t@%s $@\n"):format(t.program("threads")))
  local result = counting.record("inline", "make -j2")
  t.equal(counting.calls(result, "tick"), 1000)
  t.equal(processes(), { "make", "threads", "threads", "threads", "threads" })
end)

t.test("a 32-bit child runs unharmed, and is named", function()
  t.write("old.s", ".globl _start\n_start: mov $1, %eax; mov $42, %ebx; int $0x80\n")
  if t.shell("as --32 -o old.o old.s && ld -m elf_i386 -o old old.o && ./old").status ~= 42 then
    t.skip("this machine cannot build and run a 32-bit x86 program")
  end
  for _, options in ipairs({ "", "--sampler ptrace", "--engine breakpoint" }) do
    local out, report = t.ok("COLUMNS=999 luacpi run " .. options .. " -- sh -c './old; echo $?'")
    t.equal(out, "42\n")
    t.contains(report, "/old is not a 64-bit")
  end
end)

local ways = { "--collect samples --sampler ptrace", "--collect samples", "--once" }
for _, engine in ipairs(counting.engines) do
  table.insert(ways, "--collect counts,totals --engine " .. engine)
end
for _, options in ipairs(ways) do
  t.test("a daemon neither hangs luacpi nor dies: " .. options, function()
    local _, notes = t.ok(("luacpi record %s -- %s"):format(options, t.program("daemon")))
    t.equal(t.read("done"), nil)
    t.ok("touch go; until [ -e done ]; do sleep 0.02; done", 20)
    if options:find("counts") then
      t.contains(notes, "/daemon before its end, because it outlived the program")
    end
  end)
end

t.test("the ptrace sampler makes way for a program that traces its children", function()
  local line = "luacpi record --collect samples --sampler ptrace -- "
  t.equal(t.ok(line .. t.program("dynamic_debugger")), "21\n")
end)

t.test("an ordinary user can count the children of an undumpable program", function()
  t.ok(("cp %s %s . && chmod a+rwx . *"):format(t.quote(t.binary), t.program("sandboxed")))
  local wrapper = t.program("refuse") .. " privileges EPERM -- env PATH=."
  local result = counting.record("inline", "./sandboxed", { wrapper = wrapper })
  t.equal(counting.calls(result, "tick"), 120)
end)

t.test("100,000 short-lived threads take bounded memory", function()
  t.needs("/usr/bin/time")
  if not os.getenv("LUACPI_ALL") then
    t.skip("it is slow: use ./dev test --all")
  end
  local line = "/usr/bin/time -f %%M -o kib luacpi record -q --collect counts,totals -- %s 25000 4"
  t.equal(t.ok(line:format(t.program("many_threads")), 400), "100000\n")
  t.between(tonumber(t.read("kib")), 0, 300 * 1024, "KiB")
  local facts = t.query([[
    print(#profile:threads())
    for _, func in ipairs(profile:functions()) do
      if func.name == "tick" then print(func.calls) end
    end]])
  t.equal(facts, { "100001", "100000" })
end)
