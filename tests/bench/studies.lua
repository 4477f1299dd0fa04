-- Measurements of one thing each: the accuracy of CPI, and the cost of a report.
local counting = require("bench.counting")
local harness = require("harness")
local inputs = require("bench.inputs")
local luacpi = require("bench.luacpi")
local results = require("bench.results")
local shell = require("bench.shell")
local survey = require("bench.survey")
local workloads = require("bench.workloads")

-- In cycles, on Intel cores since Nehalem and AMD's since Zen.
local CHAINS = { { name = "add_chain", latency = 1 }, { name = "multiply_chain", latency = 3 } }

local function chains()
  for _, sampler in ipairs({ "perf", "ptrace" }) do
    if luacpi.can_use(sampler) then
      shell.run(("%s record --sampler %s -- %s 20000000"):format(
        luacpi.binary, sampler, harness.program("chains")))
      for _, chain in ipairs(CHAINS) do
        local cpi = luacpi.number(([[(function()
          for _, func in ipairs(profile:functions()) do
            if func.name == %q then return func.cpi end
          end
        end)()]]):format(chain.name))
        local label = ("CPI of %s, by %s"):format(chain.name, sampler)
        if cpi then
          results.target(label, cpi, chain.latency * 0.9, chain.latency * 1.1)
        else
          results.fault("there is no " .. label)
        end
      end
    end
  end
end

local function time_report(command, rounds)
  shell.time(luacpi.binary .. " record -- " .. command)
  return shell.best(luacpi.binary .. " report report.lua", rounds)
end

local function report(rounds)
  local compile = workloads[#workloads].command()
  local timing = time_report(compile, rounds)
  local ratio = timing.seconds / shell.best(compile, rounds).seconds
  results.target(("report.lua on cc1 (%.2f s) over native"):format(timing.seconds), ratio, nil, 2)
  results.target("its peak memory, in MB", timing.megabytes, nil, 500)
end

local function html(rounds)
  shell.time(luacpi.binary .. " record -- " .. workloads[#workloads].command())
  local timing = shell.best(luacpi.binary .. " report html.lua", rounds)
  local label = ("cc1's index.html (%.1f s to write), in MB"):format(timing.seconds)
  results.target(label, shell.run("wc -c <luacpi.out/index.html") / 1e6, nil, 20)
  local timer = shell.quote(harness.root .. "/web/tests/time-opening.js")
  local seconds = tonumber(shell.run(("node %s luacpi.out/index.html"):format(timer)))
  results.target("seconds to open it in Chromium", seconds, nil, 2)
end

local function scaling(rounds)
  local timings, spans = {}, {}
  for index, functions in ipairs({ 1000, 10000 }) do
    local program, source = "./functions-" .. functions, inputs.file("c_program", functions, "c")
    shell.run(("test -x %s || gcc -g -o %s %s"):format(program, program, source))
    timings[index] = time_report(program, rounds)
    spans[index] = luacpi.number("#profile.tables.spans")
  end
  local growth = spans[2] / spans[1]
  local label = ("report.lua on a profile %.1f times the size: "):format(growth)
  results.target(label .. "time", timings[2].seconds / timings[1].seconds, nil, 12)
  results.target(label .. "memory", timings[2].megabytes / timings[1].megabytes, nil, 12)
end

local function cache_memory()
  local megabytes = {}
  for index, passes in ipairs({ 100, 10000 }) do
    megabytes[index] = shell.time(("%s record --collect cache -- %s sweep 1048576 64 %d"):format(
      luacpi.binary, harness.program("cache_kernels"), passes)).megabytes
  end
  local label = ("cache's memory (%.0f MB) on a run 100 times as long"):format(megabytes[1])
  results.target(label, megabytes[2] / megabytes[1], nil, 1.1)
end

---@type { name: string, measure: fun(rounds: integer) }[]
return {
  { name = "chains", measure = chains },
  { name = "threads", measure = counting.threads },
  { name = "echo", measure = counting.echo },
  { name = "engines", measure = counting.engines },
  { name = "memory", measure = counting.memory },
  { name = "regions", measure = require("bench.regions") },
  { name = "cache-memory", measure = cache_memory },
  { name = "report", measure = report },
  { name = "html", measure = html },
  { name = "scaling", measure = scaling },
  { name = "heap", measure = require("bench.heap") },
  { name = "collectors", measure = survey.collectors },
  { name = "scripts", measure = survey.scripts },
}
