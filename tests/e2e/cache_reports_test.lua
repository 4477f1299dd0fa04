-- The cache collector's options, and its figures in rows, reports and exports.
local simulating = require("simulating")
local t = require("harness")

local SWEEP = t.program("cache_kernels") .. " sweep 65536 64 300" -- 307,200 reads, which all miss

t.test("every kind of row adds up to the profile", function()
  simulating.record("", t.program("threads") .. " 1000")
  local whole = simulating.figures("do local row = profile", "'all'").all
  for _, level in ipairs({
    "modules", "functions", "blocks", "instructions", "lines", "threads", "processes",
  }) do
    local sums, loop = {}, ("for index, row in ipairs(profile:%s()) do"):format(level)
    for _, figures in pairs(simulating.figures(loop, "index")) do
      for field, count in pairs(figures) do
        sums[field] = (sums[field] or 0) + count
      end
    end
    t.equal(sums, whole, level)
  end
  t.between(whole.ll_misses, 100, whole.l2_misses)
end)

t.test("without the collector the figures are nil, and cache.lua says how to get them", function()
  t.ok("luacpi record -q --collect counts -- " .. SWEEP)
  t.equal(simulating.functions().sweep, {})
  t.contains(t.shell("luacpi report cache.lua").err, "--collect counts,cache")
end)

t.test("cache.lua states the geometry, and ranks code by any figure", function()
  local _, report = t.ok(("luacpi run -q %s cache.lua -- %s"):format(simulating.USUAL, SWEEP))
  t.contains(report, "simulated")
  t.contains(report, "256 KiB, 8-way, 64 B lines, as given")
  t.contains(report, "16 entries, 4-way")
  t.contains(report:match("Functions, by L1D misses\n[^\n]*\n([^\n]*)"), "sweep")
  t.contains(report:match("Lines, by L1D misses\n[^\n]*\n([^\n]*)"), "kernels.c:")
  t.contains(t.ok("luacpi report cache.lua --by branch"), "Loops, by mispredicted branches")
  t.contains(t.shell("luacpi report cache.lua --by l4").err, "--by takes one of")
  t.equal(t.query("print(#profile:functions())", "--filter 'l1d_misses > 100000'"), { "1" })
end)

t.test("a sampled event has a column beside the simulated ones", function()
  require("recordings").needs_perf()
  local line = "luacpi run -q -e page-faults cache.lua -- %s faults"
  local _, report = t.ok(line:format(t.program("workloads")))
  local heading, row = report:match("Functions, by L1D misses\n([^\n]*)\n([^\n]*)")
  assert(heading:match("L1D.*page%-faults"), heading)
  t.contains(row, "touch_pages")
  local query = [[local row = profile:functions({ by = "l1d_misses" })[1]
    print(row.events["page-faults"] / row.l1d_misses)]]
  local misses_per_page = tonumber((t.ok("getconf PAGESIZE"))) // 4096
  t.between(tonumber(t.query(query)[1]) * misses_per_page, 0.7, 1.3, "faults for each page")
end)

t.test("annotate.lua and the exports carry the figures", function()
  simulating.record("", SWEEP)
  local listing = t.ok("luacpi report annotate.lua --function sweep")
  assert(listing:find("executed +reads +L1D"), listing)
  assert(listing:find("307k +307k [^\n]*memory%[at%]"), listing)
  t.ok("luacpi report csv.lua json.lua yaml.lua callgrind.lua")
  for _, name in ipairs({ "inst", "block", "loop", "function", "line" }) do
    local file = t.read(("luacpi.out/%s.csv"):format(name))
    t.contains(file, table.concat(simulating.FIELDS, ","), name)
    assert(file:find(",30720[01],0,30720[01],"), name)
  end
  t.contains(t.read("luacpi.out/profile.json"), '"reads":307200,"writes":0,"l1d_misses":307200')
  t.contains(t.read("luacpi.out/structure.yaml"), "l1d_misses: 307200")
  t.contains(t.read("luacpi.out/callgrind.out"), "events: Ir Dr Dw D1m I1m L2m LLm DTLBm Bm\n")
  t.contains(t.read("luacpi.out/callgrind.out"), " 307200 307200 0 307200 ")
end)

t.test("merged profiles add up, unless one lacks the figures", function()
  simulating.record("-o one", SWEEP)
  simulating.record("-o two", SWEEP)
  t.ok("luacpi record -q -o three --collect counts -- " .. SWEEP)
  t.between(simulating.functions("-i one -i two").sweep.l1d_misses, 614400, 614402)
  t.equal(t.query("print(#profile.caches)", "-i one -i two"), { "6" })
  t.equal(simulating.functions("-i one -i three").sweep, {})
end)

t.test("a size may be written in any usual way", function()
  for _, value in ipairs({ "49152,12,64", "48K,12,64", "48kb,12,64B", "48 KiB, 12, 64" }) do
    t.ok(("luacpi record -q --collect counts --l1d '%s' -- %s"):format(value, t.program("paper")))
    local level = t.query("local l = profile.caches[2] print(l.name, l.size, l.ways, l.origin)")
    t.equal(level, { "l1d\t49152\t12\toption" }, value)
  end
end)

t.test("an impossible geometry is refused before the program runs", function()
  for option, cause in pairs({
    ["--l1d 32K,8"] = "takes SIZE,WAYS,LINE",
    ["--l1d 32K,8,64,"] = "takes SIZE,WAYS,LINE",
    ["--l1d -32K,8,64"] = "takes SIZE,WAYS,LINE",
    ["--l1d none"] = "takes SIZE,WAYS,LINE",
    ["--l1i 32K,0,64"] = "WAYS must be from 1",
    ["--l1i 32K,8,48"] = "power of two",
    ["--l2 1000,1,64"] = "not a whole number of 64-byte lines",
    ["--l2 32K,7,64"] = "512 lines do not divide into sets of 7",
    ["--ll 0,8,64"] = "must have from 1 to",
    ["--ll 99999999999999999999G,8,64"] = "must have from 1 to",
    ["--dtlb 64"] = "takes ENTRIES,WAYS",
    ["--dtlb 64,4,100,8"] = "100 entries do not divide into sets of 8",
  }) do
    local result = t.shell(("luacpi run %s cache.lua -- touch ran"):format(option))
    t.equal(result.status, 125, option)
    t.contains(result.err, cause, option)
    t.equal(t.read("ran"), nil)
  end
end)

t.test("--once simulates, and takes no samples of the slowed program", function()
  t.ok("luacpi run -q --once cache.lua -- " .. SWEEP)
  t.equal(t.query("print(profile.collectors.cache, profile.samples)"), { "true\tnil" })
  local result = t.shell("luacpi record --once --collect cache,samples -- " .. SWEEP)
  t.contains(result.err, "--once cannot")
end)
