-- Symbols, lines and inlined calls, for files built in many ways. binutils is the second opinion.
local t = require("harness")

local sources = t.root .. "/tests/programs/symbols/"

local function build(command, ...)
  t.needs(command:match("%S+"))
  for _, name in ipairs({ ... }) do
    command = command .. " " .. t.quote(sources .. name)
  end
  t.ok(command)
end

local function describe(file)
  local found = { symbols = {}, named = {}, lines = {}, frames = {} }
  found.text = t.ok(t.program("symbols/describe_file") .. " " .. file)
  for row in found.text:gmatch("[^\n]+") do
    local fields = {}
    for field in row:gmatch("[^\t]+") do
      fields[#fields + 1] = math.tointeger(tonumber(field)) or field
    end
    local kind, address, size = table.unpack(fields)
    if kind == "symbol" then
      local symbol = { address = address, size = size, whole = fields[4], stub = fields[5] == 1 }
      symbol.name = fields[6]
      table.insert(found.symbols, symbol)
      found.named[symbol.name] = symbol
    elseif kind == "line" then
      local line = { address = address, size = size, file = fields[4], line = fields[5] }
      line.calls = table.concat(fields, " ", 6)
      table.insert(found.lines, line)
    elseif kind == "frame" then
      found.frames[address] = true
    end
  end
  table.sort(found.symbols, function(left, right)
    return left.address < right.address
  end)
  return found
end

local mark = {}
do
  local number = 0
  for line in io.lines(sources .. "inlined.c") do
    number = number + 1
    mark[line:match("mark: (%w+)") or ""] = number
  end
end

local function check_inlined(found)
  local outermost, seen = found.named.outermost, 0
  for _, line in ipairs(found.lines) do
    if line.line == mark.innermost and line.address < outermost.address + outermost.size then
      t.equal(line.file, sources .. "inlined.c")
      t.equal(line.calls, ("innermost %d middle %d"):format(mark.middle, mark.outermost))
      seen = seen + 1
    end
  end
  t.between(seen, 1, 20, "ranges of the innermost line")
end

local function check_against_addr2line(found, file)
  local addresses, expected = {}, {}
  for index, line in ipairs(found.lines) do
    addresses[index] = ("%x"):format(line.address + line.size - 1)
    expected[index] = ("%s:%d\n"):format(line.file:match("[^/]*$"), line.line)
  end
  t.write("addresses", table.concat(addresses, "\n"))
  local answer = t.ok("addr2line -s -e " .. file .. " < addresses"):gsub(" %(discr.-%)", "")
  t.equal(answer, table.concat(expected))
end

local FORMS = { "-gdwarf-4", "-gdwarf-5", "-g -gz", "-g -gdwarf64", "-g -gsplit-dwarf" }

for _, compiler in ipairs({ "gcc", "clang" }) do
  for _, flags in ipairs(FORMS) do
    t.test(("lines and inlined calls: %s %s"):format(compiler, flags), function()
      build(("%s -O2 %s -c -o program.o"):format(compiler, flags), "inlined.c")
      build(("%s %s -o program program.o"):format(compiler, flags))
      local found = describe("program")
      check_inlined(found)
      if flags:find("-gdwarf-", 1, true) then
        check_against_addr2line(found, "program")
      end
    end)
  end

  t.test("discarded functions lend no lines: " .. compiler, function()
    build(compiler .. " -O2 -g -ffunction-sections -Wl,--gc-sections -o program", "inlined.c")
    local found = describe("program")
    check_inlined(found)
    for _, line in ipairs(found.lines) do
      t.lacks(line.calls, "middle " .. mark.discarded)
      local start = found.named._start
      t.equal(math.ult(line.address - start.address, start.size), false, "a line in _start")
    end
  end)
end

t.test("relative source names become absolute", function()
  t.ok("mkdir src out && cp " .. t.quote(sources .. "inlined.c") .. " src")
  for _, version in ipairs({ 4, 5 }) do
    t.ok(("cd out && cc -gdwarf-%d -o program ../src/./inlined.c"):format(version))
    t.equal(describe("out/program").lines[1].file, t.path("src/inlined.c"))
  end
end)

t.test("every kind of compression gives the same tables", function()
  build("cc -O2 -g -o program", "inlined.c")
  for _, kind in ipairs({ "zlib", "zlib-gnu", "zstd" }) do
    if t.shell("objcopy --compress-debug-sections=" .. kind .. " program small").status ~= 0 then
      t.skip("objcopy cannot compress with " .. kind)
    end
    t.equal(describe("small").text, describe("program").text, kind)
  end
end)

for _, build_id in ipairs({ "sha1", "none" }) do
  t.test("a debuglink is followed only to the right file: build ID " .. build_id, function()
    build("cc -O2 -g -o program -Wl,--build-id=" .. build_id, "inlined.c")
    build("cc -O1 -g -o other -Wl,--build-id=" .. build_id, "inlined.c")
    local expected = describe("program").text
    t.ok("objcopy --only-keep-debug program program.debug && strip program")
    t.ok("objcopy --add-gnu-debuglink=program.debug program")
    t.equal(describe("program").text, expected)
    t.ok("mkdir .debug && mv program.debug .debug")
    t.equal(describe("program").text, expected)
    t.ok("objcopy --only-keep-debug other .debug/program.debug && mkfifo program.debug")
    t.equal(describe("program").lines, {})
    t.equal(describe("program").named.outermost, nil)
  end)
end

t.test("dwz's shared file names inlined functions", function()
  t.needs("dwz")
  build("gcc -O2 -g -o program", "inlined.c")
  t.ok("cp program other && dwz -m shared.debug program other")
  check_inlined(describe("program"))
  t.ok("rm shared.debug && mkfifo shared.debug")
  t.between(#describe("program").lines, 5, math.huge)
end)

t.test("the C library's debug file is found by its build ID", function()
  local library = t.ok("realpath $(cc -print-file-name=libc.so.6)"):gsub("\n", "")
  local head, tail = t.ok("readelf -n " .. library):match("Build ID: (..)(%x+)")
  local found = describe(library)
  for _, name in ipairs({ "malloc", "free", "printf", "strchr" }) do
    t.equal(found.named[name] ~= nil, true, name)
  end
  if not t.read(("/usr/lib/debug/.build-id/%s/%s.debug"):format(head, tail)) then
    t.skip("libc6-dbg is not installed")
  end
  t.contains(found.text, "\t_int_malloc\n")
  t.contains(found.text, "\ttcache_get\t")
end)

for _, flags in ipairs({ "", "-static", "-Wl,--no-eh-frame-hdr" }) do
  t.test("unwind tables bound the functions of a stripped program " .. flags, function()
    build("cc -O2 -o program " .. flags, "inlined.c")
    t.ok("strip -o stripped program")
    local whole, sizes = describe("program"), {}
    for _, symbol in ipairs(describe("stripped").symbols) do
      sizes[symbol.address] = symbol.name == "-" and symbol.size
    end
    for _, name in ipairs({ "main", "outermost", "discarded" }) do
      t.equal(sizes[whole.named[name].address], whole.named[name].size, name)
    end
  end)
end

t.test("call frames come from .eh_frame or .debug_frame", function()
  local without = "-fno-asynchronous-unwind-tables -fno-unwind-tables "
  for flags, expected in pairs({ [""] = true, [without .. "-g -gz"] = true, [without] = false }) do
    build("cc -O2 -o program " .. flags, "inlined.c")
    local found = describe("program")
    t.equal(found.frames[found.named.outermost.address] or false, expected, flags)
  end
end)

local cross = "clang --target=aarch64-linux-gnu -fuse-ld=lld"
for _, compiler in ipairs({ "cc", cross }) do
  t.test("aliases, sizeless symbols and cold parts: " .. compiler, function()
    t.needs(compiler == cross and "ld.lld" or "ld")
    build(compiler .. " -nostdlib -static -o program", "shapes.S", "shapes_twin.S")
    local found, rows = describe("program"), {}
    local base = found.named._start.address
    for index, symbol in ipairs(found.symbols) do
      local whole = symbol.whole > 0 and " of " .. symbol.whole - base or ""
      rows[index] = ("%d+%d %s%s"):format(symbol.address - base, symbol.size, symbol.name, whole)
    end
    t.equal(rows, {
      "0+16 _start",
      "16+16 untyped",
      "32+32 sizeless",
      "64+16 public_name",
      "80+16 outer",
      "96+16 nested",
      "112+16 outer of 80",
      "128+16 twin",
      "144+8 twin.cold of 128",
      "152+8 shared.cold.1 of 224",
      "160+8 orphan.cold",
      "168+8 twin.colder",
      "176+8 core::fmt::write",
      "184+8 mycrate::foo::bar",
      "192+8 _Z3badE",
      "200+8 twin.cold of 208",
      "208+16 twin",
      "224+16 shared",
      "240+24 last",
    })
  end)
end

for _, compiler in ipairs({ "g++", "clang++" }) do
  t.test("C++ names are demangled: " .. compiler, function()
    build(compiler .. " -O2 -g -fPIC -o program", "names.cpp")
    local found, callers = describe("program"), {}
    t.contains(found.text, "\tvoid shapes::draw<long>(long, char const*)")
    t.equal(found.named["operator new(unsigned long)@plt"].stub, true)
    for line in found.text:gmatch("\tshapes::square::store%(int%) const\t(%d+)") do
      callers[line] = true
    end
    t.equal(callers, { ["19"] = true, ["28"] = true })
  end)
end

-- Each stub must start where the linker sent the calls.
for _, linker in ipairs({
  { "cc" },
  { "cc -Wl,-z,now" },
  { "cc -fcf-protection -Wl,-z,ibtplt", only = "x86_64" },
  { "cc -fuse-ld=gold", needs = "ld.gold" },
  { "cc -fuse-ld=lld", needs = "ld.lld" },
  { cross, needs = "ld.lld", tools = "aarch64-linux-gnu-" },
  { cross .. " -Wl,-z,force-bti,-z,pac-plt", needs = "ld.lld", tools = "aarch64-linux-gnu-" },
  { cross:gsub("lld", "bfd"), tools = "aarch64-linux-gnu-" },
}) do
  t.test("PLT entries are named stubs: " .. linker[1], function()
    local objdump = (linker.tools or "") .. "objdump"
    t.needs(linker.needs or "ld", objdump)
    if linker.only and t.ok("uname -m") ~= linker.only .. "\n" then
      t.skip("it needs " .. linker.only)
    end
    build(linker[1] .. " -O1 -fPIC -shared -nostdlib -o library", "stubs.c")
    local stubs, called = {}, {}
    for _, symbol in ipairs(describe("library").symbols) do
      stubs[symbol.address] = symbol.stub and symbol.name
    end
    local listing = t.ok(objdump .. " --disassemble=caller library")
    for address in listing:gmatch("\t[cb]a?l+q?%s+(%x+)") do
      table.insert(called, stubs[tonumber(address, 16)] or address)
    end
    t.equal(called, { "imported@plt", "chosen@plt", "also_by_address@plt" })
  end)
end

-- The parts of a file that are worth damaging: its headers, and each section.
local function parts_of(file, image)
  local parts = { { 0, 64 }, { 64, 600 }, { string.unpack("<I8", image, 41), 2000 } }
  for offset, size in t.ok("readelf -SW " .. file):gmatch(" %x+ (%x+) (%x+) %x%x ") do
    table.insert(parts, { tonumber(offset, 16), math.max(tonumber(size, 16), 1) })
  end
  return parts
end

local function damage(image, parts, round)
  local damaged = round % 20 == 0 and image:sub(1, math.random(#image)) or image
  for _ = 1, math.random(30) do
    local part = parts[math.random(#parts)]
    local at = part[1] + math.random(part[2])
    local byte = string.char(({ 0, 1, 255, math.random(255) })[math.random(4)])
    damaged = damaged:sub(1, at - 1) .. byte .. damaged:sub(at + 1)
  end
  return damaged
end

t.test("a damaged program that still runs is counted exactly, sampled and reported on", function()
  local source = t.quote(t.root .. "/tests/programs/sample/chains.c")
  t.ok("gcc -O2 -g -static-pie -Wl,--build-id -o program " .. source)
  local image = t.read("program")
  local sections = { string.unpack("<I8", image, 41), 64 * string.unpack("<I2", image, 61) }
  local parts = { { 5, 11 }, { 40, 8 }, { 58, 6 }, sections, sections }
  for name, offset, size in t.ok("readelf -SW program"):gmatch("(%.%S+) +%S+ +%x+ (%x+) (%x+) ") do
    if name:find("^%.debug") or name:find("tab$") or name:find("^%.eh_") or name:find("build") then
      table.insert(parts, { tonumber(offset, 16), math.min(tonumber(size, 16), 2000) })
    end
  end
  local function executed(options)
    local scripts = " report annotate csv callgrind folded"
    t.ok("luacpi run -F 5000 " .. options .. scripts .. " -- ./program 60000")
    return t.query([[local in_loops = 0 -- start-up varies
      for _, row in ipairs(profile:blocks()) do
        in_loops = in_loops + ((row.count or 0) > 50000 and row.executed or 0)
      end
      print(in_loops)]])[1]
  end
  local expected, ran = executed(""), 0
  t.between(tonumber(expected), 2 * 128 * 60000, 3 * 128 * 60000, "instructions")
  math.randomseed(5)
  for round = 1, tonumber(os.getenv("LUACPI_ROUNDS")) or 24 do
    t.write("program", damage(image, parts, round))
    if t.shell("./program 1").status == 0 then
      ran = ran + 1
      t.equal(executed(round % 2 == 0 and "--sampler ptrace" or ""), expected, "round " .. round)
    end
  end
  t.between(ran, 10, math.huge, "programs that ran")
end)

for _, compiler in ipairs({ "g++ -g", "clang++ -gdwarf-4", "g++ -g -gz" }) do
  t.test("a damaged file costs only its names: " .. compiler, function()
    build(compiler .. " -O2 -o program", "names.cpp")
    local image = t.read("program")
    local parts = parts_of("program", image)
    math.randomseed(3)
    for round = 1, tonumber(os.getenv("LUACPI_ROUNDS")) or 200 do
      t.write("damaged" .. round, damage(image, parts, round))
    end
    t.ok("for file in damaged*; do " .. t.program("symbols/describe_file")
      .. " $file >/dev/null || { echo $file; exit 1; }; done")
  end)
end
