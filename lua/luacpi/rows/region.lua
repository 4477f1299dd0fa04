-- The rows of regions. Their captures are plain tables.
local class = require("luacpi.rows.class")
local regions = require("luacpi.analysis.regions")

-- A time by stops is good to a fraction of what the stops take.
local SHORTEST_BY_STOPS = 2

---@param row luacpi.Row
---@return luacpi.Regions
local function all_of(row)
  return row._scope.analysis.regions
end

---@param row luacpi.Row
---@return luacpi.RegionFacts
local function facts(row)
  return all_of(row).all[row._id]
end

---@param row luacpi.Row
---@param options luacpi.CaptureChoice?
---@return integer[]
local function chosen(row, options)
  return all_of(row):after_warmup(facts(row), options and options.warmup or 0)
end

---@param row luacpi.Row
---@param id integer
---@return luacpi.Capture
local function capture_at(row, id)
  local all, threads = all_of(row), row._scope.analysis.threads
  local thread = threads.of[all.columns.thread[id]]
  local capture = { events = {}, scaled = {}, abandoned = all.columns.abandoned[id] }
  capture.thread = thread and row._scope:row("thread", thread)
  for _, name in ipairs(regions.FIGURES) do
    capture[name] = all.columns[name][id]
  end
  for name, event in pairs(all.events) do
    capture.events[name], capture.scaled[name] = event.counts[id], event.scaled[id]
  end
  return capture
end

---@type luacpi.Getters
local fields = {
  truncated = function(row) return #facts(row).captures < facts(row).passes end,
  event_names = function(row) return all_of(row).event_names end,
  unavailable = function(row) return all_of(row).unavailable end,
}

for name in ("name narrows all_threads passes executed branches probe_ns"):gmatch("%S+") do
  fields[name] = function(row) return facts(row)[name] end
end

function fields.too_short(row)
  local ns = facts(row).timed_by_stops and row:statistics("ns")
  return ns and ns.median < SHORTEST_BY_STOPS * row.probe_ns or false
end

function fields.paired(row)
  local captures = facts(row).captures
  return not captures[1] or all_of(row).columns.executed[captures[#captures]] ~= nil
end

class.keep(fields, { "captures" }, function(row)
  local captures = {}
  for capture in row:scan() do
    captures[#captures + 1] = capture
  end
  return captures
end)

local methods = {}

function methods.scan(row, options)
  local ids, index = chosen(row, options), 0
  return function()
    index = index + 1
    return ids[index] and capture_at(row, ids[index])
  end
end

function methods.statistics(row, name, options)
  local ids, event = chosen(row, options), all_of(row).events[name]
  local statistics = regions.statistics(ids, all_of(row):values(name))
  if statistics and event then
    for _, id in ipairs(ids) do
      statistics.scaled = statistics.scaled or event.scaled[id]
    end
  end
  return statistics
end

return class.new("region", { fields = fields, methods = methods })
