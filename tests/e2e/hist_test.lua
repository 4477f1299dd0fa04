-- hist.lua, as qpdf, pdftotext and xmllint read what it draws.
local refused = require("recordings").refused
local t = require("harness")

local CSV, HEADER = "vanilla_core_pc_hist.csv", "instance,pc,operation,cycles\n"

-- Two tiles, and four blocks: 0x100-0x108, 0x10c, 0x200 and 0x204. 2,000 cycles in all.
local SIMULATED = HEADER .. [[
x[0].y[0],0x00000104,stall_depend_dram,1100
x[0].y[0],0x00000100,instr,60
x[1].y[0],0x00000100,instr,40
x[0].y[0],0x00000104,fp_instr,100
x[0].y[0],0x00000108,instr,100
x[1].y[0],0x00000108,branch_miss,100
x[0].y[0],0x0000010c,instr,10
x[0].y[0],0x0000010c,stall_of_a_new_kind,390
x[0].y[0],0x00000200,instr,10
x[1].y[0],0x00000204,icache_miss,90
]]
local BLOCKS = {
  "0x00000100-0x00000108 (75% @ 0.200)", "0x0000010c-0x0000010c (20% @ 0.025)",
  "0x00000200-0x00000200 (0% @ 1.000)", "0x00000204-0x00000204 (4% @ 0.000)",
}

-- The text of a PDF that qpdf finds sound, with single spaces.
local function pdf_text(path)
  t.needs("qpdf", "pdftotext")
  t.ok("qpdf --check " .. t.quote(path))
  local out, err = t.ok("pdftotext -layout " .. t.quote(path) .. " -")
  t.equal(err, "")
  return (out:gsub(" +", " "))
end

local function xpath(path, expression)
  t.needs("xmllint")
  return (t.ok(("xmllint --xpath %s %s"):format(t.quote(expression), t.quote(path))))
end

local function all(text, pattern)
  local found = {}
  for match in text:gmatch(pattern) do
    found[#found + 1] = match
  end
  return found
end

local function labels(text)
  return all(text, "0x%x+%-0x%x+ %(.-%)")
end

local function simulate(folder, contents)
  t.ok("mkdir -p " .. t.quote(folder))
  t.write(folder .. "/" .. CSV, contents)
end

-- Both SVG files of a CSV file.
local function drawn(contents)
  t.write(CSV, contents)
  t.ok("luacpi report hist --svg --all")
  return t.read("pc_hist.svg") .. t.read("bb_hist.svg")
end

local function build(flags)
  local source = t.quote(t.root .. "/tests/programs/symbols/exported.c")
  t.ok(("cc -O1 -g %s -o program %s"):format(flags, source))
end

local function executed(name, options)
  return tonumber(t.query(([[
    for _, func in ipairs(profile:functions()) do
      if func.name == %q then print(func.executed) end
    end]]):format(name), options)[1])
end

local function total_of(text)
  return tonumber((text:match("\n ?([%d,]+) %a+"):gsub(",", "")))
end

t.test("a HammerBlade file gives blocks with their shares and IPC, and a legend", function()
  t.write(CSV, SIMULATED)
  t.ok("luacpi report hist.lua")
  local by_block, by_pc = pdf_text("bb_hist.pdf"), pdf_text("pc_hist.pdf")
  t.equal(labels(by_block), BLOCKS)
  t.contains(by_pc, "2,000 cycles")
  t.contains(by_pc, "0x00000104 100 12.0 60.0% 1,200 stall_depend_dram")
  for _, entry in ipairs({ "instr 11.0%", "fp_instr 5.0%", "stall_of_a_new_kind 19.5%" }) do
    t.contains(by_pc, entry)
    t.contains(by_block, entry)
  end
  t.equal(t.ok("ls"), "bb_hist.pdf\npc_hist.pdf\n" .. CSV .. "\n")
end)

t.test("the parts of a bar are as long as their cycles", function()
  drawn(SIMULATED)
  local widths = all(t.read("bb_hist.svg"), '<rect [^>]*width="([%d.]+)" height="9.00"')
  local cycles = { 200, 100, 1100, 100, 10, 390, 10, 90 }
  local legend = #widths - #cycles
  t.equal(legend, 6)
  for index, value in ipairs(cycles) do
    local drawn_value = widths[legend + index] / widths[legend + 3] * 1100
    t.between(drawn_value, value - 0.1, value + 0.1)
  end
end)

t.test("--start and --end are inclusive, and shares are of that range", function()
  t.write(CSV, SIMULATED)
  t.ok("luacpi report hist --start 104 --end 0X10C")
  local text = pdf_text("bb_hist.pdf")
  t.equal(labels(text),
    { "0x00000104-0x00000108 (78% @ 0.143)", "0x0000010c-0x0000010c (22% @ 0.025)" })
  t.contains(text, "1,800 cycles (90.0% of all)")
  t.equal(all(pdf_text("pc_hist.pdf"), "\n ?(0x%x+)"), { "0x00000104", "0x00000108", "0x0000010c" })
  refused("luacpi report hist --start 0x300", 125, "nothing ran", "0x300")
  refused("luacpi report hist --start main", 125, "--start", "hexadecimal", "'main'")
  refused("luacpi report hist --start 20 --end 10", 125, "beyond")
  refused("luacpi report hist --function main", 125, "names no modules or functions")
  refused("luacpi report hist --cold 101", 125, "--cold")
end)

t.test("--pathpat plots each folder, and their sum", function()
  simulate("block 1", HEADER .. "a,0x10,instr,10\na,0x10,stall_fence,30\n")
  simulate("block[2]", HEADER .. "a,0x10,instr,40\na,0x20,instr,20\n")
  t.ok("mkdir block3; ln -s 'block 1' block_again")
  t.contains(select(2, t.ok("luacpi report hist.lua --pathpat './block*'")), "./block3")
  t.equal(labels(pdf_text("block 1/bb_hist.pdf")), { "0x00000010-0x00000010 (100% @ 0.250)" })
  t.equal(labels(pdf_text("block[2]/bb_hist.pdf")),
    { "0x00000010-0x00000010 (67% @ 1.000)", "0x00000020-0x00000020 (33% @ 1.000)" })
  local sum = { "0x00000010-0x00000010 (80% @ 0.625)", "0x00000020-0x00000020 (20% @ 1.000)" }
  t.equal(labels(pdf_text("bb_hist.pdf")), sum)
  t.contains(pdf_text("pc_hist.pdf"), "Sum of 2 folders")

  t.ok("luacpi report -o sums hist --pathpat 'block 1' --pathpat 'block[2]' --start 20")
  t.equal(labels(pdf_text("sums/bb_hist.pdf")), { "0x00000020-0x00000020 (100% @ 1.000)" })
  t.contains(pdf_text("block 1/pc_hist.pdf"), "No code matches")
  refused("luacpi report hist --pathpat './absent*'", 125, "./absent*", "matches no folder")
  refused("luacpi report hist --pathpat ./block*", 125, "is a folder", "in quotes")
  refused("luacpi report -i block3 hist --pathpat './block*'", 125, "-i and --pathpat")
end)

t.test("cold code is folded into one bar, and long plots run over pages", function()
  local rows = { HEADER, "a,0x0,instr,1000000\n" }
  for index = 1, 300 do
    rows[#rows + 1] = ("a,0x%x,instr,%d\n"):format(4 * index, 100 + index % 2)
  end
  t.write(CSV, table.concat(rows))
  t.ok("luacpi report hist")
  local text = pdf_text("pc_hist.pdf")
  t.contains(text, "300 PCs in one bar")
  t.contains(text, "cold code 2.9% 30.1k")
  t.equal(#all(text, "\f"), 1)
  t.ok("luacpi report hist --all --svg")
  text = pdf_text("pc_hist.pdf")
  local pcs = all(text, "\n ?(0x%x+)")
  t.equal(#pcs, 301)
  for index, pc in ipairs(pcs) do
    t.equal(tonumber(pc), 4 * (index - 1))
  end
  t.equal(#all(text, "page %d of 5"), 5)
  t.equal(#labels(t.read("bb_hist.svg")), 301)
end)

local function utf16(value, order)
  return order:pack(0xfeff) .. value:gsub(".", function(byte) return order:pack(byte:byte()) end)
end

t.test("a file gives the same plots however it was saved", function()
  local clean, semicolons = drawn(SIMULATED), SIMULATED:gsub(",", ";")
  for name, contents in pairs({
    ["byte-order mark"] = "\u{feff}" .. SIMULATED,
    CRLF = SIMULATED:gsub("\n", "\r\n"),
    CR = SIMULATED:gsub("\n", "\r"),
    ["CR CR LF"] = SIMULATED:gsub("\n", "\r\r\n"),
    ["no final newline"] = SIMULATED:sub(1, -2),
    ["UTF-16LE with tabs"] = utf16(SIMULATED:gsub(",", "\t"), "<I2"),
    ["UTF-16BE"] = utf16(SIMULATED, ">I2"),
    quotes = SIMULATED:gsub("[^,\n]+", '"%0"'),
    semicolons = semicolons,
    ["sep="] = "sep=;\n" .. semicolons,
    capitals = SIMULATED:upper(),
    spaces = SIMULATED:gsub("[^,\n]+", " %0 "),
    ["blank rows"] = SIMULATED:gsub("\n", "\n\n,,,\n \n"),
    title = "Run 7,,,\n\n" .. SIMULATED,
    ["empty columns"] = SIMULATED:gsub("[^\n]+", ",%0,,"),
    ["columns in another order"] = SIMULATED:gsub("([^\n]*),([^,\n]*)", "%2,%1"),
    thousands = SIMULATED:gsub("1100", '"1,100"'),
    ["thousands in German"] = semicolons:gsub("1100", "1.100"),
    exponent = SIMULATED:gsub("1100", "1.1000E+03"),
    decimals = SIMULATED:gsub("(%d)\n", "%1.00\n"),
    ["commas in an instance"] = SIMULATED:gsub("%]%.y", "],y"),
    ["two files joined"] = SIMULATED:gsub("1100\n", "%0\u{feff}" .. HEADER),
  }) do
    assert(drawn(contents) == clean, name)
  end
end)

t.test("a bad row is named by file and line, and nothing is written", function()
  simulate("block1", SIMULATED)
  for row, cause in pairs({
    ["a,0x10,instr"] = "this row has 3",
    ["a,0x1g,instr,1"] = "'0x1g'",
    ["a,256,instr,1"] = "'256'",
    ["a,0x10,,1"] = "operation",
    ["a,0x10,instr,-1"] = "'-1'",
    ["a,0x10,instr,1.5"] = "'1.5'",
    ["a,0x10,instr,1.000"] = "'1.000'",
    ["a,0x10,instr,1.23E+11"] = "'1.23E+11'",
    ["a,0x10,instr,1,100"] = "this row has 5",
    ["a,0x10,instr,99999999999999999999"] = "'9999",
    ["a,0x10,instr," .. math.maxinteger] = "limit",
    ['a,0x10,"instr,1'] = "quote",
    ["a,0x10,instr,\27[2J"] = "\\x1b[2J",
  }) do
    simulate("block2", HEADER .. '"two\r\nlines",0x10,instr,1\r\n\r\n' .. row .. "\n")
    refused("luacpi report hist --pathpat 'block*'", 125, "block2/" .. CSV .. ":5: ", cause)
  end
  for contents, cause in pairs({
    [""] = "no header", ["a,0x10,instr,1\n"] = "no header", [HEADER] = "no row",
    ["PK\3\4\0\0"] = "not text", ["pc,operation,cycles,Cycles\n"] = "two columns",
  }) do
    simulate("block2", contents)
    refused("luacpi report hist --pathpat 'block*'", 125, "block2/" .. CSV, cause)
  end
  t.ok("truncate -s 2G block2/" .. CSV)
  refused("luacpi report hist --pathpat 'block*'", 125, "limit of 1 GiB")
  t.equal(t.ok("find . -name '*.pdf'"), "")
end)

t.test("the CSV reader returns what was written, and survives damage", function()
  t.ok("luacpi report " .. t.quote(t.root .. "/tests/scripts/random_sheets.lua"))
end)

t.test("a profile without samples is plotted by instructions executed", function()
  build("-DSPINS=1")
  t.ok("luacpi run -q --collect counts hist --function nest --function=recurse -- ./program")
  local text = pdf_text("luacpi.out/pc_hist.pdf")
  t.contains(text, "There are no samples")
  t.equal(total_of(text), executed("nest") + executed("recurse"))
  local listing = t.query([[
    for _, func in ipairs(profile:functions()) do
      for _, row in ipairs(func.name == "nest" and func:instructions() or {}) do
        print(("0x%08x %s exported.c:%d"):format(row.address, row.text, row.line))
      end
    end]])
  for _, line in ipairs(listing) do
    t.contains(text, line)
  end
  t.lacks(pdf_text("luacpi.out/bb_hist.pdf"), " @ 0")

  local first, last = listing[2]:match("%S+"), listing[3]:match("%S+")
  t.ok(("luacpi report hist --module program --start %s --end %s"):format(first, last))
  t.equal(all(pdf_text("luacpi.out/pc_hist.pdf"), "\n ?(0x%x+)"), { first, last })
  t.ok("luacpi report hist --function nest --filter 'count == 1000'")
  text = pdf_text("luacpi.out/pc_hist.pdf")
  t.equal(#all(text, "\n ?0x%x+"), #all(text, "%% 1,000\n"))
  t.contains(text, "% 1,000\n")
  refused("luacpi report hist --function absent", 125, "no function named like 'absent'")
  refused("luacpi report hist --module absent", 125, "no module named like 'absent'")
end)

t.test("a sampled profile's block has its share and IPC", function()
  build("-DSPINS=200000000")
  t.ok("luacpi run -q hist -- ./program")
  local label = t.query([[
    local block = profile:blocks()[1]
    local rows = block:instructions()
    print(("0x%08x-0x%08x (%.0f%% @ %.3f)"):format(block.address, rows[#rows].address,
      100 * block.share, block.ipc))]])[1]
  local text = pdf_text("luacpi.out/bb_hist.pdf")
  t.contains(text, label)
  t.contains(text, "spin program")
  t.contains(t.ok("qpdf --json --json-key=outlines luacpi.out/bb_hist.pdf"), '"title": "spin"')
  t.ok("luacpi run -q --collect samples hist -- ./program")
  t.contains(pdf_text("luacpi.out/pc_hist.pdf"), "spin program")
end)

t.test("--pathpat sums profiles, and keeps them apart from simulations", function()
  build("-DSPINS=1000")
  t.ok("luacpi record -q --collect counts -o block1 -- ./program; mkdir block2; cd block2; "
    .. "luacpi record -q --collect counts -- sh -c '../program; ../program'")
  t.ok("luacpi report hist --pathpat './block*' --function spin")
  local once = executed("spin", "-i block1")
  t.equal(total_of(pdf_text("block1/pc_hist.pdf")), once)
  t.equal(total_of(pdf_text("block2/pc_hist.pdf")), 2 * once)
  t.equal(total_of(pdf_text("pc_hist.pdf")), 3 * once)
  simulate("block3", SIMULATED)
  refused("luacpi report hist --pathpat './block*'", 125, "cannot be summed")
end)

t.test("hostile names stay text in PDF and SVG", function()
  local names = {
    left = { "</text><script>alert(1)</script>&amp;" },
    right = { ") Tj ET endstream \\( %%EOF" },
    nest = { "größe_α" },
    shared = { "bad\xff\n\27[2J", "bad\\xff\\x0a\\x1b[2J" },
  }
  build("-DSPINS=1")
  for old, name in pairs(names) do
    t.ok("objcopy program --redefine-sym " .. t.quote(old .. "=" .. name[1]))
  end
  t.ok("luacpi run -q --collect counts hist --svg --all --module program "
    .. "-- ./program '<a>\u{ffff}'")
  for _, plot in ipairs({ "luacpi.out/pc_hist", "luacpi.out/bb_hist" }) do
    local in_pdf, in_svg = pdf_text(plot .. ".pdf"), xpath(plot .. ".svg", "string(/)")
    for _, name in pairs(names) do
      t.contains(in_pdf, name[#name])
      t.contains(in_svg, name[#name])
    end
    t.equal(tonumber(xpath(plot .. ".svg", "count(//*[local-name()='script'])")), 0)
  end
  drawn(HEADER .. "a,0x10,<b>(\\&,1\n")
  t.contains(pdf_text("pc_hist.pdf"), "<b>(\\&")
  t.contains(xpath("pc_hist.svg", "string(/)"), "<b>(\\&")
end)

t.test("the manual's scatter plot draws the same points in PDF and SVG", function()
  t.write("scatter.lua", t.read(t.root .. "/docs/histograms.md"):match("```lua\n(.-)```"))
  t.ok("luacpi run --collect counts,totals,samples ./scatter.lua -- true")
  local text = pdf_text("luacpi.out/scatter.pdf")
  t.contains(text, "log size")
  t.contains(text, "log executed")
  local functions = tonumber(t.query("print(#profile:functions())")[1])
  t.equal(tonumber(xpath("luacpi.out/scatter.svg", "count(//*[local-name()='circle'])")), functions)
  t.equal(#all(t.read("luacpi.out/scatter.pdf"), "RG 4%.00 w"), functions)
end)
