-- The ways in which luacpi reaches a user: installed, static, from a tarball and from a clone.
local t = require("harness")

local build, root = t.quote(t.build), t.quote(t.root)
local SECONDS = 900

local function check_main_job(luacpi)
  t.ok(("cp %s ."):format(t.program("chains")))
  local _, report = t.ok(luacpi .. " run report csv html -- ./chains 500000")
  assert(report:find("\nCPI +%d"), report)
  t.contains(report, "multiply_chain")
end

local function needs_checkout()
  t.needs("git", "meson")
  if t.shell(("test -e %s/.git"):format(root)).status ~= 0 then
    t.skip("this is not a git checkout")
  end
end

t.test("meson install gives the program, the header, the scripts and the stubs", function()
  t.needs("meson", "cc")
  t.ok(("meson install -C %s --no-rebuild --quiet --destdir $PWD/root"):format(build))
  t.ok("ln -s $(dirname $(dirname $(find root -type f -path '*/bin/luacpi'))) prefix")
  check_main_job("prefix/bin/luacpi")
  t.equal(t.ok("luacpi report prefix/share/luacpi/scripts/mix.lua"), t.ok("luacpi report mix"))
  t.write("marked.c", '#include <luacpi.h>\nint main() { LUACPI_BEGIN("a"); LUACPI_END("a"); }\n')
  t.ok("cc -Iprefix/include -o marked marked.c && ./marked")
  t.ok("cd prefix/share && ls luacpi/lua/types/rows.lua man/man1/luacpi.1 "
    .. "bash-completion/completions/luacpi doc/luacpi/docs/commands.md")
end)

t.test("the man page has every command, script and option", function()
  t.needs("man")
  local page, warnings = t.ok("MANWIDTH=200 man --warnings -l " .. build .. "/packaging/luacpi.1")
  t.equal(warnings, "")
  local help = t.ok([[luacpi help; luacpi list scripts | cut -d' ' -f1 | xargs -n1 luacpi help]])
  for _, pattern in ipairs({ "\n +%-?%a?,? ?(%-%-[%w-]+)", "\n  (luacpi %l+)", "\n(%l+%.lua):" }) do
    assert(help:find(pattern), pattern)
    for name in help:gmatch(pattern) do
      t.contains(page, name)
    end
  end
end)

t.test("bash completes commands, scripts, options and their values", function()
  t.write("mine.lua", "io.open('ran', 'w')")
  for line, expected in pairs({
    ["re"] = "record report",
    ["run ann"] = "annotate.lua",
    ["run --eng"] = "--engine",
    ["report --eng"] = "",
    ["run --to"] = "--top",
    ["report diff --base"] = "--baseline",
    ["report ./mine.lua --inp"] = "--input",
    ["record --engine ''"] = "auto inline breakpoint step",
    ["record --sampler = p"] = "perf ptrace",
    ["record --collect counts,sa"] = "counts,samples",
    ["record -o --eng"] = "",
    ["record --twice --eng"] = "--engine",
    ["run -- luacp"] = "luacpi",
    ["list e"] = "events",
  }) do
    local script = ". %s/packaging/completion.bash; COMP_WORDS=(luacpi %s); "
      .. "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _luacpi; echo ${COMPREPLY[@]}"
    local offered = t.ok(script:format(root, line)):gsub("luacpi luacpi", "luacpi")
    t.equal(offered, expected .. "\n", line)
  end
  t.equal(t.read("ran"), nil)
end)

t.test("the static executable works in an empty root, for an ordinary user", function()
  t.needs("apt-get", "unshare", "cc")
  if t.shell("unshare -mpf --mount-proc chroot --userspec=65534:65534 / true").status ~= 0 then
    t.skip("making an empty root takes root, and namespaces")
  end
  local made = t.shell(("LUACPI_BUILD=%s %s/dev static"):format(build, root), SECONDS)
  if made.err:find("cannot fetch the source") then
    t.skip("Debian's source package of Zydis cannot be fetched")
  end
  t.equal(made.status, 0, made.err)
  t.ok("mkdir -p root/proc && chmod 777 root")
  t.ok("cp " .. t.quote(made.out:match("[^\n]+")) .. " root")
  t.ok(("cc -O2 -static -o root/chains %s/tests/programs/sample/chains.c"):format(root))
  local inside = "unshare -mpf --mount-proc=root/proc chroot --userspec=65534:65534 root /luacpi "
  for _, sampler in ipairs({ "auto", "ptrace" }) do
    local job = ("run --sampler %s report csv html hist -- /chains 500000"):format(sampler)
    local _, report = t.ok(inside .. job)
    assert(report:find("\nCPI +%d") and report:find("inline engine"), report)
    t.contains(t.read("root/luacpi.out/function.csv"), "multiply_chain")
  end
  t.equal(t.ok("ls -A root"), "chains\nluacpi\nluacpi.out\nproc\n")
  t.equal(t.ok("stat -c %u root/luacpi.out"), "65534\n")
end)

t.test("the tarball of meson dist builds, and runs outside the checkout", function()
  needs_checkout()
  t.ok(("git clone -q %s clone && meson setup made clone"):format(t.quote("file://" .. t.root)))
  t.ok("meson dist -C made --no-tests --formats gztar && tar xf made/meson-dist/*.tar.gz")
  t.ok("rm -rf clone made && meson setup --buildtype plain build luacpi-*/")
  t.ok("ninja -C build luacpi && mv build/luacpi program && rm -r build luacpi-*/", SECONDS)
  check_main_job("./program")
end)

t.test("./dev run works in a fresh clone, from outside it", function()
  needs_checkout()
  if not os.getenv("LUACPI_ALL") then
    t.skip("it is slow: use ./dev test --all")
  end
  t.ok(("git clone -q %s clone"):format(t.quote("file://" .. t.root)))
  t.ok("env -u LUACPI_BUILD clone/dev run -- true", SECONDS)
  check_main_job("env -u LUACPI_BUILD clone/dev")
end)
