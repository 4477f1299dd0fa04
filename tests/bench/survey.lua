-- Times every collector and every script, on a small input and on a large one.
local inputs = require("bench.inputs")
local luacpi = require("bench.luacpi")
local results = require("bench.results")
local shell = require("bench.shell")
local workloads = require("bench.workloads")

local survey = {}

local SIZES = { "small", "large" }

local function requests(count)
  return function()
    return shell.build("gcc -g", "requests.c") .. " " .. count
  end
end

local FEW, MANY, COMPILER = requests(1000), requests(1000000), workloads[#workloads].command

---@class Recording
---@field name string
---@field options string
---@field small fun(): string the program's command
---@field large fun(): string
---@field once boolean? too slow to repeat

---@type Recording[]
local RECORDINGS = {
  { name = "counts", options = "--collect counts", large = COMPILER },
  { name = "totals", options = "--collect counts,totals", large = COMPILER },
  { name = "samples", options = "--collect samples", large = COMPILER },
  { name = "default", options = "", large = COMPILER },
  { name = "cache", options = "--collect counts,cache", large = COMPILER, once = true },
  { name = "heap", options = "--collect heap", large = COMPILER },
  { name = "regions", options = "--collect regions", large = MANY },
  { name = "calls", options = "--collect calls --function 'serve_*'", large = MANY },
}
for _, recording in ipairs(RECORDINGS) do
  recording.small, RECORDINGS[recording.name] = FEW, recording
end

local recorded = {} -- the folders that this run of the benchmark has filled

---@return Timing, string # and the profile's folder
local function record(recording, size, rounds)
  local folder = ("%s-%s"):format(recording.name, size)
  recorded[folder] = recorded[folder] or shell.best(("%s record -o %s %s -- %s"):format(
    luacpi.binary, folder, recording.options, recording[size]()), recording.once and 1 or rounds)
  return recorded[folder], folder
end

local function print_table(title, names, measure)
  print(("\n%s\n"):format(title))
  results.row({ "", "small, s", "MB", "large, s", "MB" })
  for _, name in ipairs(names) do
    local cells = { name }
    for _, size in ipairs(SIZES) do
      local timing = measure(name, size)
      table.insert(cells, ("%.2f"):format(timing.seconds))
      table.insert(cells, ("%.0f"):format(timing.megabytes))
    end
    results.row(cells)
  end
end

---@param rounds integer
function survey.collectors(rounds)
  local names, native = {}, {}
  for index, recording in ipairs(RECORDINGS) do
    names[index] = recording.name
  end
  print_table("`luacpi record`, with all its runs", names, function(name, size)
    local program = RECORDINGS[name][size]
    native[program] = native[program] or shell.best(program(), rounds)
    local timing = record(RECORDINGS[name], size, rounds)
    if timing.checksum ~= native[program].checksum then
      results.fault(("%s changed the output of %s"):format(name, program()))
    end
    return timing
  end)
  print(("\nNatively, cc1 takes %.2f s, and the million requests of regions and calls %.2f s.")
    :format(native[COMPILER].seconds, native[MANY].seconds))
end

local function profile_of(name, script)
  return function(size)
    local _, folder = record(RECORDINGS[name], size, 1)
    return ("-i %s %s"):format(folder, (script:gsub("FOLDER", folder)))
  end
end

local function ranks(size)
  local count = size == "small" and 2 or 100
  shell.run(([[rm -rf ranks; for rank in $(seq 0 %d); do
    PMI_RANK=$rank PMI_SIZE=%d %s record -q -o ranks/%%r -- %s
  done]]):format(count - 1, count, luacpi.binary, FEW()))
  return "-i 'ranks/*' ranks"
end

local function hammerblade(size)
  local file = inputs.file("pc_histogram", size == "small" and 10000 or 1000000, "csv")
  shell.run(("mkdir -p tiles && ln -sf %s tiles/vanilla_core_pc_hist.csv"):format(file))
  return "hist --pathpat tiles"
end

-- The arguments of `luacpi report`, where a script needs more than the default profile.
local ARGUMENTS = {
  cache = profile_of("cache", "cache"),
  heap = profile_of("heap", "heap"),
  stat = profile_of("regions", "stat"),
  model = profile_of("calls", "model"),
  diff = profile_of("default", "diff --baseline FOLDER"),
  ranks = ranks,
  ["hist CSV"] = hammerblade,
}

---@param rounds integer
function survey.scripts(rounds)
  local names = { "hist CSV" }
  for name in shell.run(luacpi.binary .. " list scripts"):gmatch("(%S+)%.lua [^\n]*") do
    table.insert(names, name)
  end
  table.sort(names)
  print_table("`luacpi report`", names, function(name, size)
    local arguments = ARGUMENTS[name] or profile_of("default", name)
    return shell.best(("%s report -o reports %s"):format(luacpi.binary, arguments(size)), rounds)
  end)
end

return survey
