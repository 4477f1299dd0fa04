-- Regions and their captures. Merged profiles share a region by its name.
local collections = require("luacpi.collections")

local regions = {}

regions.FIGURES =
  { "ns", "executed", "branches", "allocations", "allocated_bytes", "frees", "page_faults" }

---@class luacpi.RegionFacts
---@field name string
---@field narrows boolean
---@field all_threads boolean
---@field timed_by_stops boolean
---@field probe_ns integer?
---@field passes integer
---@field executed integer
---@field branches integer
---@field captures integer[] rows

---@class luacpi.EventColumn
---@field counts table<integer, integer> by capture
---@field scaled table<integer, true>

---@class luacpi.Regions
---@field all luacpi.RegionFacts[]
---@field columns table<string, any[]> of `captures`
---@field events table<string, luacpi.EventColumn>
---@field event_names string[]
---@field unavailable table<string, string> the reason, by event
local Regions = {}
Regions.__index = Regions

---Runs that did not pair up each have their own rows, and so their own first passes.
---@param self luacpi.Regions
---@param capture integer
---@return integer
local function series_of(self, capture)
  local columns = self.columns
  local run = columns.executed[capture] and 0
    or columns.ns[capture] and 1
    or columns.allocations[capture] and 2
    or 3
  return (columns.thread[capture] or 0) * 4 + run
end

---@param region luacpi.RegionFacts
---@param warmup integer how many of each thread's first passes to leave out
---@return integer[] captures
function Regions:after_warmup(region, warmup)
  if warmup == 0 then
    return region.captures
  end
  local kept, seen = {}, {}
  for _, capture in ipairs(region.captures) do
    local series = series_of(self, capture)
    seen[series] = (seen[series] or 0) + 1
    kept[#kept + 1] = seen[series] > warmup and capture or nil
  end
  return kept
end

---@param name string a figure or an event
---@return table<integer, integer> # by capture
function Regions:values(name)
  local event = self.events[name]
  local is_figure = collections.set(regions.FIGURES)[name]
  return is_figure and self.columns[name] or event and event.counts or {}
end

---@param sorted integer[] the distinct values
---@param times table<integer, integer>
---@param rank integer from 1
---@return integer
local function value_at(sorted, times, rank)
  local index = 0
  repeat
    index = index + 1
    rank = rank - times[sorted[index]]
  until rank <= 0
  return sorted[index]
end

---Most values recur, so it is quicker to tally them than to sort them.
---@param captures integer[]
---@param values table<integer, integer>
---@return luacpi.Statistics? # nil if no capture has a value
function regions.statistics(captures, values)
  local times = {}
  for index = 1, #captures do
    local value = values[captures[index]]
    if value then
      times[value] = (times[value] or 0) + 1
    end
  end
  local sorted, count, sum, squares = collections.keys(times), 0, 0.0, 0.0
  table.sort(sorted)
  for _, value in ipairs(sorted) do
    count, sum = count + times[value], sum + times[value] * (value + 0.0)
  end
  for _, value in ipairs(sorted) do
    squares = squares + times[value] * (value - sum / count) ^ 2
  end
  if count == 0 then
    return nil
  end
  local lower = value_at(sorted, times, (count + 1) // 2)
  return {
    count = count,
    mean = sum / count,
    median = (lower + value_at(sorted, times, count // 2 + 1)) / 2,
    minimum = sorted[1],
    maximum = sorted[#sorted],
    deviation = count > 1 and math.sqrt(squares / (count - 1)) or nil,
  }
end

---@param view luacpi.RawTable
---@return luacpi.RegionFacts[] all
---@return luacpi.RegionFacts[] by_row
local function merge_by_name(view)
  local all, by_row, by_name = {}, {}, {}
  for id = 1, #view do
    local row = view[id]
    local name = row.name or ""
    local region = by_name[name]
      or { name = name, passes = 0, executed = 0, branches = 0, captures = {} }
    all[#all + 1] = not by_name[name] and region or nil
    by_name[name], by_row[id] = region, region
    for _, field in ipairs({ "passes", "executed", "branches" }) do
      region[field] = region[field] + (row[field] or 0)
    end
    for _, field in ipairs({ "narrows", "all_threads", "timed_by_stops", "probe_ns" }) do
      region[field] = region[field] or row[field]
    end
  end
  return all, by_row
end

---@param self luacpi.Regions
---@param tables luacpi.Tables
local function read_events(self, tables)
  local of_counter = {}
  for id, name, unavailable in tables.counters:rows("name", "unavailable") do
    name = name or ""
    self.event_names[#self.event_names + 1] = not self.events[name] and name or nil
    self.events[name] = self.events[name] or { counts = {}, scaled = {} }
    self.unavailable[name], of_counter[id] = unavailable, self.events[name]
  end
  for _, capture, counter, count, scaled in
    tables.capture_events:rows("capture", "counter", "count", "scaled")
  do
    local event = capture and of_counter[counter]
    if event then
      event.counts[capture], event.scaled[capture] = count, scaled or nil
    end
  end
end

---@param analysis luacpi.Analysis
---@return luacpi.Regions
function regions.build(analysis)
  local tables = analysis.tables
  local all, by_row = merge_by_name(tables.regions)
  local self = setmetatable({ all = all, events = {}, event_names = {}, unavailable = {} }, Regions)
  self.columns = collections.memo(function(name) return tables.captures:column(name) end)
  for capture, row in ipairs(tables.captures:column("region")) do
    local captures = by_row[row].captures
    captures[#captures + 1] = capture
  end
  read_events(self, tables)
  return self
end

return regions
