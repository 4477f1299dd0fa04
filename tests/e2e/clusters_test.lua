-- Ranks of a parallel job: their folders, the merging of launches, and the spread.
local analysis = require("analysis")
local codec = require("profile_codec")
local t = require("harness")

local ask = analysis.ask

local function as_rank(rank, size, options, program)
  local line = "PMI_RANK=%d PMI_SIZE=%d luacpi record %s -- %s"
  return t.ok(line:format(rank, size, options, program or t.program("paper")))
end

t.test("-o expands the host, the pid and the rank", function()
  local record = "luacpi record --collect counts -o %s -- " .. t.program("paper")
  local host = t.ok("uname -n"):match("%S+")
  local variables = { "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID" }
  for rank, variable in ipairs(variables) do
    t.ok(("SLURM_PROCID=9 %s=%d "):format(variable, rank) .. record:format("%h/%r.%%r.5%"))
    assert(t.read(("%s/%d.%%r.5%%/profile.luacpi"):format(host, rank)), variable)
  end
  local _, note = t.ok(record:format("alone/%p-%r"))
  assert(t.ok("ls alone"):find("^(%d+)%-%1\n$"))
  t.contains(note, "no launcher gave a rank")
end)

t.test("ranks and launches that are given one folder do not overwrite each other", function()
  for rank = 0, 2 do
    as_rank(rank, 3, "--collect counts")
    as_rank(rank, 3, "--collect samples")
  end
  t.equal(t.ok("ls luacpi.out | grep 2-"), "rank-2-of-3.counts\nrank-2-of-3.samples\n")
  local query = "return { #profile:ranks(), profile.counted_runs, profile.sampled_runs }"
  t.equal(ask(query), { 3, 3, 3 })
  t.equal(ask(query, "-i 'luacpi.out/*.counts'"), { 3, 3, 0 })

  local part = t.ok("luacpi report -i 'luacpi.out/*.counts' -i 'luacpi.out/rank-[01]*.samples'")
  t.contains(part, "rank 2 was counted, and has no profile from the other launch")
  t.contains(t.ok("luacpi report -i luacpi.out/rank-1-of-3.counts"), "only 1 of 3")

  as_rank(0, 2, "--collect counts")
  as_rank(1, 2, "--collect counts")
  t.equal(ask(query), { 2, 2, 0 }, "a later job of another size")
  t.ok("SLURM_JOB_ID=1 SLURM_PROCID=0 luacpi record -- " .. t.program("paper"))
  t.equal(ask(query), { 1, 1, 1 }, "a batch script")
  assert(t.read("luacpi.out/profile.luacpi"))
end)

t.test("a rank runs once, unless told otherwise", function()
  local program = "sh -c 'echo ran >>log'"
  t.contains(select(2, as_rank(0, 2, "", program)), "again with --collect samples")
  t.equal({ as_rank(1, 2, "", program) }, { "", "" })
  t.equal(t.read("log"), "ran\nran\n")
  t.contains(t.ok("luacpi report"), "One launch")
  as_rank(0, 2, "--twice", program)
  t.equal(t.read("log"), ("ran\n"):rep(4))
end)

t.test("two launches of an MPI job give one CPI profile", function()
  t.needs("mpicc.mpich", "mpiexec.hydra")
  local source = t.quote(t.root .. "/tests/programs/cluster/uneven.c")
  t.ok("mpicc.mpich -O2 -o uneven " .. source)
  local launch = "UCX_TLS=self,sm mpiexec.hydra -launcher fork -hosts 127.0.0.1 -iface lo -n 2 "
    .. "luacpi record --collect %s -- ./uneven 100000"
  t.equal(t.ok(launch:format("samples")), "300000 steps\n")
  t.equal(t.ok(launch:format("counts,totals")), "300000 steps\n")

  local found = ask([[local step, sums = named("step"), { executed = 0, cycles = 0 }
    for _, rank in ipairs(profile:ranks()) do
      sums.executed, sums.cycles = sums.executed + rank.executed, sums.cycles + rank.cycles
    end
    return {
      exact = { step.calls, sums.executed - profile.executed, sums.cycles - profile.cycles },
      cpi = step.cpi, ratio = step.cycles_by_rank[1] / step.cycles_by_rank[0],
    }]], "-i 'luacpi.out/rank-*'")
  t.equal(found.exact, { 300000, 0, 0 })
  t.between(found.cpi, 0.4, 3, "CPI")
  t.between(found.ratio, 1.3, 3, "rank 1 over rank 0")
  t.contains(t.ok("luacpi report"), "2, summed")
  assert(t.ok("luacpi report ranks"):find(" 0 [^\n]* 1 +1%.%d%d  step\n"))
end)

t.test("1,000 profiles merge in bounded memory", function()
  t.needs("/usr/bin/time")
  as_rank(0, 1000, "--twice -o one%r", t.program("chains") .. " 200000")
  local one = ask("return profile.executed", "-i one0")
  local file = codec.decode(t.read("one0/profile.luacpi"))
  local function peak_kib(count)
    t.ok(("/usr/bin/time -f %%M -o peak luacpi report -i 'p%d.*' report ranks"):format(count))
    return tonumber(t.read("peak"))
  end
  for rank = 0, 9 do
    local cells = codec.cells(file, "runs", "rank")
    cells[1], cells[2] = rank, rank
    t.write("p10." .. rank, codec.encode(file))
  end
  t.ok("for copy in $(seq 100); do for file in p10.*; do ln $file p1000.$copy.$file; done; done")
  t.equal(ask("return profile.executed", "-i 'p1000.*'"), 1000 * one)
  t.between(peak_kib(1000) - peak_kib(10), -4096, 32 * 1024, "KiB more than for 10")
end)
