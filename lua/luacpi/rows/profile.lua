-- The row of the whole profile, which is what a script is given.
local analyses = require("luacpi.analysis")
local class = require("luacpi.rows.class")
local code = require("luacpi.rows.code")
local collections = require("luacpi.collections")
local costs = require("luacpi.rows.costs")
local part = require("luacpi.rows.part")
local runs = require("luacpi.analysis.runs")
local shell_word = require("luacpi.text").shell_word

local profile = {}

---@param row luacpi.Row
---@return luacpi.Runs
local function runs_of(row)
  return row._scope.analysis.runs
end

---@type luacpi.Getters
local fields = {
  tables = function(row) return row._scope.analysis.tables end,
  filter = function(row) return (row._scope.analysis.filter or {}).expression end,
  arguments = function(row) return row.tables.arguments:column("text") end,
  engine = function(row) return (runs_of(row).counted[1] or {}).engine end,
  sampler = function(row) return (runs_of(row).sampled[1] or {}).sampler end,
  job_size = function(row) return (runs_of(row).all[1] or {}).ranks end,
  counted_runs = function(row) return #runs_of(row).counted end,
  sampled_runs = function(row) return #runs_of(row).sampled end,
  disagreements = function(row) return row._scope.analysis.agreement.reasons end,
  cpi_withheld = function(row) return row._scope.analysis.agreement:about_part(row._scope) end,
}

for _, name in ipairs({ "arch", "collectors", "event_names" }) do
  fields[name] = function(row) return runs_of(row)[name] end
end

for _, name in ipairs({ "wall_ns", "user_ns", "system_ns" }) do
  fields[name] = function(row) return runs.mean(runs_of(row).sampled, name) end
end

function fields.command(row)
  local words = row.arguments
  for index, word in ipairs(words) do
    words[index] = shell_word(word)
  end
  return table.concat(words, " ")
end

---Of merged profiles, the first that is not 0.
function fields.exit_status(row)
  local status
  for _, run in ipairs(runs_of(row).counted[1] and runs_of(row).counted or runs_of(row).all) do
    status = (status or 0) == 0 and run.exit_status or status
  end
  return status
end

function fields.caches(row)
  local levels, view = {}, row.tables.caches
  for id, name, lines, ways, size, origin in
    view:rows("name", "lines", "ways", "line_size", "origin") do
    levels[id] = { name = name, lines = lines, ways = ways, line_size = size, origin = origin }
    levels[id].size = lines * size
  end
  return row.collectors.cache and levels
end

function fields.notes(row)
  local notes, has_further_launch = {}, #runs_of(row).all > math.max(#runs_of(row).by_rank, 1)
  for _, topic, text in row.tables.notes:rows("topic", "text") do
    notes[#notes + 1] = (topic ~= "one launch" or not has_further_launch)
      and { topic = topic, text = text } or nil
  end
  return notes
end

function fields.cycles_disturbed(row)
  local disturbed
  for _, run in ipairs(runs_of(row).sampled) do
    disturbed = disturbed or run.collectors.counts or false
  end
  return disturbed
end

class.keep(fields, { "cycles_estimated", "clock_hz", "frequency", "lost_samples" }, function(row)
  if not row.collectors.samples then
    return nil
  end
  local estimated, frequency, lost = {}, nil, 0
  for id, hz, asked, dropped in row.tables.events:rows("clock_hz", "frequency", "lost") do
    if runs_of(row).events[id].metric == "cycles" then
      estimated[#estimated + 1] = (hz or 0) > 0 and { clock_hz = hz } or nil
      frequency, lost = frequency or asked, lost + (dropped or 0)
    end
  end
  return #estimated > 0, runs.mean(estimated, "clock_hz"), frequency, lost
end)

local methods = {}

function methods.heap_timeline(row)
  return row._scope.analysis.heap:timeline()
end

function methods.regions(row, options)
  local ids = collections.sequence(#row._scope.analysis.regions.all)
  return part.list(row, "region", ids, options)
end

function methods.ranks(row)
  local all = row._scope.analysis.ranks.all
  return table.move(all, 1, #all, 1, {})
end

function methods._inner_scope(row)
  return row._scope
end

function methods._threads(row)
  return collections.sequence(#row._scope.analysis.threads.all)
end

function methods.watched(row)
  local analysis = row._scope.analysis
  row._watched = row._watched
    or require("luacpi.rows.watched").read(analysis.tables, analysis.filter)
  return table.move(row._watched, 1, #row._watched, 1, {})
end

function methods.processes(row, options)
  local ids = collections.sequence(#row._scope.analysis.threads.processes)
  return part.list(row, "process", ids, options)
end

local own = { fields = fields, methods = methods }
local Profile = class.new("profile", part, costs.at("profile"), code.large, own)

---@param tables luacpi.Tables
---@param filter luacpi.Filter?
---@return luacpi.Profile
function profile.new(tables, filter)
  return setmetatable({ _scope = analyses.new(tables, filter).scope, _id = 1 }, Profile)
end

return profile
