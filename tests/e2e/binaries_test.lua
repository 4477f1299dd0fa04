-- Executables of every make.
local counting = require("counting")
local t = require("harness")

local function build(compiler, source)
  local line = "%s -O2 -D_GNU_SOURCE -pthread -o program %s/tests/programs/count/%s.c"
  t.needs(compiler:match("%S+"))
  local result = t.shell(line:format(compiler, t.quote(t.root), source))
  if result.status ~= 0 and result.err:find("cannot find") then
    t.skip(result.err:match("cannot find[^\n]*"))
  end
  t.equal(result.status, 0, result.err)
end

local compilers = { "gcc -static-pie", "gcc -no-pie -fno-pie", "musl-gcc", "musl-gcc -static" }
for _, compiler in ipairs(compilers) do
  for _, source in ipairs({ "threads", "children" }) do
    t.test(("%s built by %s"):format(source, compiler), function()
      build(compiler, source)
      local result = counting.record("inline", "./program 1000")
      t.equal(counting.calls(result, "tick"), tonumber(result.out))
      counting.check_balance(result, 1)
    end)
  end
end

t.test("stripping a program changes no count", function()
  build("gcc -static", "calls")
  -- strlen takes another path where a string lies near the end of a page.
  local options = { collect = "counts", wrapper = 'env -i PATH="$PATH" ' .. t.fixed_addresses() }
  local whole = counting.record("inline", "./program", options)
  t.ok("strip program")
  local stripped = counting.record("inline", "./program", options)
  t.equal(stripped.symbol.tick, nil)
  t.equal(stripped.instruction[whole.symbol.tick], 1)
  t.equal(stripped.executed, whole.executed)
end)

for _, options in ipairs({ "--sampler auto", "--sampler ptrace", "--once" }) do
  t.test("AddressSanitizer still finds leaks, and only those: " .. options, function()
    build("gcc -fsanitize=address", "sanitized")
    if t.shell("./program").status ~= 0 then
      t.skip("AddressSanitizer does not work on this machine")
    end
    local query = [[
      for _, func in ipairs(profile:functions()) do
        if func.name == "tick" then print(func.calls) end
      end
      for _, run in ipairs(profile.tables.runs:column("exit_status")) do assert(run == %d) end]]
    local line = "env -u ASAN_OPTIONS luacpi record " .. options .. " -- ./program"
    t.equal(t.ok(line), "100\n")
    t.equal(t.query(query:format(0)), { "100" })
    local leaking = t.shell(line .. " leak")
    t.contains(leaking.err, "10000 byte(s) leaked in 100 allocation(s)")
    t.equal(t.query(query:format(1)), { "100" })
  end)
end

for _, engine in ipairs(counting.engines) do
  t.test("a packed program has the counts of the original under " .. engine, function()
    local line = "cp %s packed && ./packed pack %s >payload && cat payload >>packed"
    t.ok(line:format(t.program("packer"), t.program("paper")))
    local options = { status = t.shell(t.program("paper")).status }
    local original = counting.record(engine, t.program("paper"), options)
    local packed = counting.record(engine, "./packed", options)
    for key, count in pairs(original.instruction) do
      t.equal(packed.instruction[key:gsub("^paper", "[generated]")], count, key)
    end
  end)

  t.test("libraries that take turns at one address stay apart under " .. engine, function()
    local plugins = t.program("sample") .. "/{first,second}_plugin.so"
    counting.record(engine, t.program("reloading") .. " " .. plugins)
    local calls = t.query([[
      for _, func in ipairs(profile:functions()) do
        if func.name == "plugin_work" then print(func.module.name, func.calls) end
      end]])
    t.equal(calls, { "second_plugin.so\t6", "first_plugin.so\t3" })
  end)
end
