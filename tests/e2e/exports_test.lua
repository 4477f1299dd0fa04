-- The built-in scripts, as real parsers and callgrind_annotate read them.
local t = require("harness")

local SOURCE = t.root .. "/tests/programs/symbols/exported.c"
local LONG = 50000000 -- spins, to draw samples

local function build(name, flags, spins)
  t.ok(("cp -n %s exported.c; cc -O1 -g -DSPINS=%d %s -o %s exported.c"):format(
    t.quote(SOURCE), spins or 1, flags or "", t.quote(name)))
end

local function record(collectors, spins)
  build("program", "", spins)
  t.ok(("luacpi record -q --collect %s -- ./program"):format(collectors))
end

local PRELUDE = [[
import csv, json, yaml
def table(name):
    with open(f"luacpi.out/{name}.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, strict=True))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows
def total(rows, key): return sum(int(row[key] or 0) for row in rows)
def where(rows, key, value): return [row for row in rows if row.get(key) == value]
def refuse(word): raise ValueError(word)
def profile():
    return json.load(open("luacpi.out/profile.json", encoding="utf-8"), parse_constant=refuse)
def structure(): return yaml.safe_load(open("luacpi.out/structure.yaml", "rb"))
def walk(node):
    return [found for child in node["nodes"] for found in [child] + walk(child)]
def shape(node):
    inner = sorted(shape(child) for child in node["nodes"])
    return node.get("function", "loop") + (f"({' '.join(inner)})" if inner else "")
]]

local function python(code)
  if t.shell("/usr/bin/python3 -c 'import yaml'").status ~= 0 then
    t.skip("python3-yaml is not installed")
  end
  t.write("check.py", PRELUDE .. code)
  return (t.ok("/usr/bin/python3 check.py"):gsub("\n$", ""))
end

-- A field of a function, or of the profile, as the library gives it.
local function field(name, func)
  return t.query(([[
    local row = profile
    for _, func in ipairs(profile:functions()) do row = func.name == %q and func or row end
    print(row.%s)]]):format(func or "", name))[1]
end

local function annotated(options)
  t.needs("callgrind_annotate")
  local out, err = t.ok("callgrind_annotate --threshold=100 --show-percs=no --auto=no "
    .. options .. " luacpi.out/callgrind.out")
  t.equal(err, "")
  return (out:gsub("(%d),", "%1"))
end

t.test("CSV has OptiWISE's columns, and every level adds up", function()
  record("counts,totals,samples", LONG)
  t.ok("luacpi report csv")
  t.contains("\n" .. t.read("luacpi.out/inst.csv"), "\npath,inst_addr_hex,samples,execution_count,"
    .. "cpu_cycle,CPI,disassembly,func_name,inlined_func,line,")
  t.contains("\n" .. t.read("luacpi.out/loop.csv"), "\nfile,head_addr,tail_addr,size,self_size,"
    .. "iters,invocs,iter_per_invoc,samples,cycles,insts,cyc_per_iter,inst_per_iter,cover,IPC,"
    .. "self_cyc_per_iter,self_inst_per_iter,self_cover,self_IPC,loop_func,source,")
  t.equal(python([[
sums = {(total(table(name), "executed"), total(table(name), "cycles"))
        for name in ["block", "function", "line"]}
sums.add((total(table("inst"), "execution_count"), total(table("inst"), "cpu_cycle")))
print(*[number for pair in sums for number in pair])
]]), field("executed") .. " " .. field("cycles"))
  t.equal(python([[
rows = where(table("inst"), "inlined_func", "bump")
print(*{(row["func_name"], row["line"], row["execution_count"]) for row in rows})
assert all(abs(float(row["CPI"]) * 5e7 - int(row["cpu_cycle"])) < 2 for row in rows if row["CPI"])
]]), ("('spin', '%s:12', '%d')"):format(t.path("exported.c"), LONG))
end)

t.test("a loop's self columns keep its callees and leave out nested loops", function()
  record("counts,totals")
  t.ok("luacpi report csv")
  t.equal(python([[
inner, outer = sorted(where(table("loop"), "loop_func", "nest"), key=lambda row: int(row["size"]))
right = int(where(table("function"), "name", "right")[0]["total_executed"])
assert int(outer["self_size"]) == int(outer["size"]) - int(inner["size"])
assert float(outer["self_inst_per_iter"]) == int(outer["self_size"]) + right / 10
assert int(outer["insts"]) == int(inner["insts"]) + 10 * float(outer["self_inst_per_iter"])
assert int(outer["tail_addr"], 16) > int(inner["tail_addr"], 16) >= int(inner["head_addr"], 16)
for row in inner, outer:
    print(row["iters"], row["invocs"], row["iter_per_invoc"], row["source"][-5:],
          row["cycles"] + ".")
]]), "1000 10 100 44-45 .\n10 1 10 42-47 .")
end)

t.test("YAML has each function once, under what dominates it", function()
  record("counts,totals,samples", LONG)
  t.ok("luacpi report yaml csv")
  t.equal(python([[
nodes = walk(structure())
main, shared = where(nodes, "function", "main")[0], where(nodes, "function", "shared")[0]
print(shape(main))
print(main["nodes"][0]["function"], shared["invocations"])
print(sorted(site["count"] for caller in shared["callers"] for site in caller["sites"]))
print(*main, *main["address"], *main["stats-inclusive"])
loop = where(nodes, "function", "nest")[0]["nodes"][0]
print(*loop, *loop["stats"].values(), *loop["stats-exclusive"])
assert set(loop["blocks-exclusive"]) < set(loop["blocks-inclusive"]) > set(loop["back-edges"])
assert 0.9 < main["stats-inclusive"]["cover"] <= 1
assert len(nodes) == len(table("function")) + len(table("loop"))
assert sum(len(node["blocks-exclusive"]) for node in nodes) == len(table("block"))
paths = {module["module"]: module["path"] for module in structure()["modules"]}
print(paths[main["address"]["module"] ])
]]), table.concat({
    "main(nest(loop(loop(left) right(only_right) shared)) recurse spin(loop))",
    "spin 1010",
    "[10, 1000]",
    "function address invocations stats-inclusive blocks-exclusive callers callees nodes "
      .. "module offset length ipc cover cycles samples",
    "loop back-edges invocations stats stats-inclusive stats-exclusive blocks-exclusive "
      .. "blocks-inclusive callees nodes 10 10.0 "
      .. "ipc cover cycles samples cyc-per-iter inst-per-iter",
    t.path("program"),
  }, "\n"))
end)

t.test("the tree's parents are the dominators of random call graphs", function()
  record("counts")
  t.query([[
    local structure = require("luacpi.structure")
    math.randomseed(5)
    for _ = 1, 200 do
      local functions, calls = {}, {}
      for index = 1, 12 do
        calls[index] = {}
        functions[index] = { index = index, callees = function() return calls[index] end }
      end
      local function add(from, to)
        table.insert(calls[from], { callee = functions[to], sites = { { instruction = {} } } })
      end
      for index = 2, 12 do
        add(math.random(index - 1), index)
        add(math.random(12), math.random(2, 12))
      end
      local function reach(index, seen)
        for _, call in ipairs(not seen[index] and calls[index] or {}) do
          seen[index] = true
          reach(call.callee.index, seen)
        end
        seen[index] = true
        return seen
      end
      local function check(node) -- without it, exactly its descendants are out of reach
        local beneath, reached = {}, reach(1, { [node.row.index] = true })
        for _, child in ipairs(node.children) do
          for index in pairs(check(child)) do beneath[index] = true end
        end
        for index = 1, 12 do assert(not reached[index] == (beneath[index] or false)) end
        beneath[node.row.index] = true
        return beneath
      end
      local roots = structure.tree({
        functions = function() return functions end, loops = function() return {} end })
      assert(#roots == 1 and #check(roots[1]) == 12)
    end]])
end)

t.test("JSON adds up, and has null for what was not measured", function()
  record("counts")
  t.ok("luacpi report json")
  t.equal(python([[
whole = profile()
levels = "processes threads modules functions blocks instructions lines".split()
print(*{total(whole[level], "executed") for level in levels} | {whole["executed"]})
shared = where(whole["functions"], "name", "shared")[0]
print(shared["calls"], shared["cycles"], shared["cpi"], shared["total_executed"],
      whole["arguments"])
print(sorted((call["caller"], call["count"]) for call in where(whole["calls"], "callee", "shared")))
assert all(type(row["executed"]) is int for row in whole["instructions"])
]]), field("executed") .. "\n1010 None None None ['./program']\n[('left', 1000), ('right', 10)]")
  t.ok("luacpi report json --brief")
  t.equal(python("print('instructions' in profile(), 'loops' in profile())"), "False True")
end)

t.test("callgrind_annotate finds the own and inclusive costs", function()
  record("counts,totals,samples", LONG)
  t.ok("luacpi report callgrind")
  local own, inclusive = annotated(""), annotated("--inclusive=yes")
  local function costs(listing, name)
    return { listing:match("\n *(%d+) +(%d+) +%d+ +" .. name) }
  end
  t.equal(costs(own, "PROGRAM TOTALS"), { field("executed"), field("cycles") })
  for _, name in ipairs({ "spin", "nest", "shared", "recurse", "main" }) do
    local row = "exported.c:" .. name .. "%s"
    t.equal(costs(own, row), { field("executed", name), field("cycles", name) }, name)
    t.equal(costs(inclusive, row)[1], field("total_executed", name), name)
  end
  t.contains(annotated("--tree=caller"), "< exported.c:left (1000x)")
end)

t.test("folded stacks hold every sample", function()
  record("samples", LONG)
  for option, name in pairs({ [""] = "cycles", ["--samples"] = "samples" }) do
    t.ok("luacpi report folded " .. option)
    local sum = 0
    for weight in t.read("luacpi.out/stacks.folded"):gmatch(" (%d+)\n") do
      sum = sum + tonumber(weight)
    end
    t.equal(tostring(sum), field(name))
  end
  t.contains(t.read("luacpi.out/stacks.folded"), ";main;spin ")
  t.ok("luacpi report folded --inlined")
  t.contains(t.read("luacpi.out/stacks.folded"), ";main;spin;bump_[i] ")
end)

t.test("hostile names stay text in every format", function()
  local names = {
    left = 'a,b "c";d\ne\\',
    right = "=SUM(1)",
    shared = "bad\xff\xc3 é\u{85}\u{2028}\u{fffe}😀\27[2J",
    nest = "+1",
    recurse = "-2: {x} #",
    only_right = "@cmd",
  }
  local program, renames = "./odd, \"name\"\n\xfe", ""
  build(program, t.quote("-fdebug-prefix-map=" .. t.scratch .. "=/=odd,\"\n\xfd"))
  for old, new in pairs(names) do
    renames = renames .. " --redefine-sym " .. t.quote(old .. "=" .. new)
  end
  t.ok("objcopy" .. renames .. " " .. t.quote(program))
  t.ok("luacpi record -q --collect counts,totals -- " .. t.quote(program))
  local out = t.ok("luacpi report csv json yaml callgrind folded mix annotate --limit 999 "
    .. "diff --baseline luacpi.out")
  python([[
plain = {'a,b "c";d\ne\\', "bad\\xff\\xc3 é\x85\u2028\ufffe😀\x1b[2J"}
formulas = {"=SUM(1)", "+1", "-2: {x} #", "@cmd"}
assert plain | formulas < {row["name"] for row in profile()["functions"]}
assert plain | formulas < {node.get("function") for node in walk(structure())}
assert plain | {"'" + name for name in formulas} < {row["name"] for row in table("function")}
assert any(row["path"].endswith('/odd, "name"\n\\xfe') for row in table("inst"))
for name in "inst block loop function line".split():
    assert not any(cell[:1] in list("=+-@") for row in table(name) for cell in row.values())
]])
  t.contains(annotated(""), ':a,b "c";d\\x0ae\\')
  t.contains(t.read("luacpi.out/stacks.folded"), ';a,b "c":d\\x0ae\\ ')
  t.lacks(out, "\27")
  t.equal(utf8.len(out) ~= nil, true, "valid UTF-8")
end)

for _, collectors in ipairs({ "counts", "counts,totals,samples", "samples" }) do
  t.test("every script copes with a short run of " .. collectors, function()
    t.ok(("luacpi record -q --collect %s -- /bin/true"):format(collectors))
    local scripts = "annotate callgrind csv folded json yaml diff --baseline luacpi.out"
    scripts = scripts .. (collectors:find("counts") and " mix" or "")
    for _, filter in ipairs({ "--filter false ", "" }) do
      local out = t.ok("luacpi report " .. filter .. scripts)
      t.equal(out:match("%f[%w]-?nan%f[%W]") or out:match("%f[%w]nil%f[%W]"), nil)
      t.equal(python("print(len({len(table('function')), len(profile()['functions']), "
        .. "len([node for node in walk(structure()) if 'function' in node])}))"), "1")
      annotated("")
    end
  end)
end

t.test("every script honours --filter", function()
  record("counts,totals")
  local out = t.ok([[luacpi report --filter 'func.name == "nest" or func.name == "shared"' ]]
    .. "csv json yaml callgrind folded annotate mix")
  t.equal(python([[
print(*sorted({row["func_name"] for name in ["inst", "block", "line"] for row in table(name)}
              | {row["func"] for row in profile()["instructions"]}))
print(*map(shape, structure()["nodes"]))
]]), "nest shared\nnest(loop(loop shared))")
  t.lacks(annotated(""), "exported.c:left")
  t.equal(t.read("luacpi.out/stacks.folded"), ("program;nest %s\nprogram;shared %s\n"):format(
    field("executed", "nest"), field("executed", "shared")))
  t.lacks(out, "\nleft\n")
  t.equal(out:match("\ncall +([%d,]+)"), "1,010")
  t.equal(out:match("\nreturn +([%d,]+)"), "1,011")
end)

t.test("each table of the mix adds up", function()
  record("counts")
  local sums = {}
  for line in t.ok("luacpi report mix --limit 9999"):gmatch("[^\n]+") do
    local count = line:match(" ([%d,]+) +[%d.]+%%$")
    if count then
      sums[#sums] = sums[#sums] + tonumber((count:gsub(",", "")))
    elseif line:find("of all$") then
      sums[#sums + 1] = 0
    end
  end
  local executed = tonumber(field("executed"))
  t.equal(sums, { executed, executed, executed })
end)

t.test("annotate shows source and instructions with their counts", function()
  record("counts,samples", LONG)
  local out = t.ok("luacpi report annotate")
  t.equal(out:match("^[^\n]*"), "spin")
  t.equal(out:match("[%d.]+%% +~?[%d.]+ +[%d,]+ +(%d+) +sink = sink %* 3 %+ 1;"), "12")
  t.equal(out:match("%d%%[^\n]* (%d+) +bump%(%);"), "60", "the line that calls inlined code")
  t.lacks(out, "changed")
  out = t.ok("luacpi report annotate --function nest --no-source")
  t.equal(out:match("([%d,]+) +%x+  │┌ [^\n]*<left>"), "1,000")
  t.lacks(out, "while")
  t.lacks(t.ok("luacpi report annotate --function nes --no-assembly"), "<left>")
  local result = t.shell("luacpi report annotate --function absent")
  t.equal(result.status, 125)
  t.contains(result.err, "no function named like 'absent'")
end)

t.test("annotate says when the source has changed, gone or moved", function()
  record("counts")
  local function annotate(options)
    return t.ok("luacpi report annotate --function nest " .. (options or ""))
  end
  t.ok("mkdir moved && mv exported.c moved && mkfifo exported.c")
  t.contains(annotate(), "not found")
  t.contains(annotate("--source-path moved"), "while (++step < steps);")
  t.ok("rm exported.c && echo short > exported.c")
  t.contains(annotate(), "changed since the build")
end)

t.test("diff matches functions across a rebuild, and gates on growth", function()
  build("old")
  build("new", "-DROUNDS=20 -falign-functions=64")
  t.ok("luacpi record -q --collect counts -o before -- ./old")
  t.ok("luacpi record -q --collect counts -- ./new")
  local out = t.ok("luacpi report diff --baseline before")
  t.equal(out:match("(%S+) +shared "), "+100.00%")
  t.lacks(out, "recurse")
  local function status(options)
    return t.shell("luacpi report " .. options).status
  end
  t.equal(status("diff --baseline before --fail-above 1"), 1)
  t.equal(status("diff --baseline before --fail-above 50"), 0)
  t.equal(status("-i before diff --baseline luacpi.out --fail-above 0"), 0)
  t.equal(status("diff --baseline luacpi.out --fail-above 0"), 0)
  local only = [[--filter 'name == "shared"' diff --baseline before --fail-above ]]
  t.equal({ status(only .. "99.9"), status(only .. "100") }, { 1, 0 })
  t.equal(status("diff --baseline absent"), 125)
  t.ok("luacpi record -q --collect samples -o sampled -- ./old")
  t.contains(t.shell("luacpi report diff --baseline sampled --fail-above 1").err, "needs counts")
end)

t.test("diff's baseline may be the profile that the run replaces", function()
  build("old")
  build("new", "-DROUNDS=20")
  t.ok("luacpi record -q --collect counts -- ./old")
  t.equal(t.shell("luacpi run diff --baseline luacpi.out --fail-above 1 -- ./new").status, 1)
end)

t.test("a recording has the names and lines of a program that was then overwritten", function()
  t.needs("ld.lld")
  build("program", "-fuse-ld=lld")
  t.ok("luacpi record -q --collect counts -- sh -c './program; cp /bin/true program; ./program'")
  t.equal({ field("calls", "shared"), field("line", "shared") }, { "1010", "17" })
end)

t.test("the manual's exporter works", function()
  record("counts,totals,samples")
  t.write("calls.lua", t.read(t.root .. "/docs/reports.md"):match("```lua\n(.-)```"))
  t.ok("luacpi report ./calls.lua")
  t.contains(t.read("luacpi.out/calls.csv"), "\nshared,program,1010\n")
end)
