-- The runs of a profile, and how their samples scale to the work that was counted.
local collections = require("luacpi.collections")

local runs = {}

---@class luacpi.Run a row of the `runs` table, with every column
---@field collectors table<string, true>
---@field source integer
---@field [string] any

---@class luacpi.Event
---@field run luacpi.Run
---@field name string
---@field metric string "cycles", or "event NAME"
---@field precise boolean
---@field scale number from its weights to the counted work

---Counted runs, and the sampled runs that should have done the same work.
---@class luacpi.RunGroup
---@field counted luacpi.Run[]
---@field sampled luacpi.Run[]

---@class luacpi.Runs: luacpi.RunGroup
---@field all luacpi.Run[]
---@field groups luacpi.RunGroup[]
---@field by_rank luacpi.RunGroup[] in order; empty unless every run has a rank
---@field misfit string? why the ranks of the launches cannot be paired
---@field events luacpi.Event[]
---@field event_names string[] of the further events
---@field collectors table<string, true?>
---@field arch string

---@param view luacpi.RawTable
---@return luacpi.Run[]
local function read_runs(view)
  local all = {}
  for id = 1, #view do
    local run = {}
    for _, name in ipairs(view:columns()) do
      run[name] = view:get(id, name)
    end
    run.source = run.source or 0
    run.collectors = collections.set(((run.collectors or ""):gsub(",", " ")))
    all[id] = run
  end
  return all
end

---@param all luacpi.Run[]
---@return luacpi.RunGroup
local function group_of(all)
  local group = { counted = {}, sampled = {} }
  for _, run in ipairs(all) do
    group.counted[#group.counted + 1] = run.collectors.counts and run or nil
    group.sampled[#group.sampled + 1] = run.collectors.samples and run or nil
  end
  return group
end

---@param all luacpi.Run[]
---@return luacpi.RunGroup[]
local function group_by_rank(all)
  local members, groups = {}, {}
  for _, run in ipairs(all) do
    if not run.rank then
      return {}
    elseif run.collectors.counts or run.collectors.samples then
      collections.append(members, run.rank, run)
    end
  end
  local numbers = collections.keys(members)
  table.sort(numbers)
  for index, number in ipairs(numbers) do
    groups[index] = group_of(members[number])
  end
  return groups
end

---@param result luacpi.Runs
---@return string?
local function find_misfit(result)
  for _, group in ipairs(result.counted[1] and result.sampled[1] and result.by_rank or {}) do
    local counted, sampled = group.counted[1], group.sampled[1]
    if not counted or not sampled then
      local reason = "rank %d was %s, and has no profile from the other launch"
      return reason:format((counted or sampled).rank, counted and "counted" or "sampled")
    elseif counted.ranks ~= sampled.ranks then
      local reason = "the counted job had %s ranks, and the sampled job %s"
      return reason:format(counted.ranks, sampled.ranks)
    end
  end
end

---Each merged recording stands alone if it can, since each may have had its own input and its own
---number of repeats. Recordings that need each other's runs are paired by rank, or else pooled.
---@param all luacpi.Run[]
---@param pooled luacpi.Runs
---@return luacpi.RunGroup[]
local function form_groups(all, pooled)
  local groups, first = {}, 1
  for last, run in ipairs(all) do
    if last == #all or all[last + 1].source ~= run.source then
      local group = group_of(table.move(all, first, last, 1, {}))
      if #pooled.counted > 0 and (#group.counted == 0 or #group.sampled == 0) then
        local is_paired = pooled.by_rank[1] and pooled.sampled[1] and not pooled.misfit
        return is_paired and pooled.by_rank or { pooled }
      end
      groups[#groups + 1], first = group, last + 1
    end
  end
  return groups
end

---@param result luacpi.Runs
---@param view luacpi.RawTable
local function read_events(result, view)
  local has_cycles, named = {}, {}
  for id, run, name, precise in view:rows("run", "name", "precise") do
    local metric = has_cycles[run] and "event " .. name or "cycles"
    if has_cycles[run] and not named[name] then
      table.insert(result.event_names, name)
      named[name] = true
    end
    has_cycles[run] = true
    result.events[id] =
      { run = result.all[run], name = name, metric = metric, precise = precise, scale = 1 }
  end
end

---The mean over a group's sampled runs, times the number of its counted runs.
---@param result luacpi.Runs
local function scale_events(result)
  local group_of_run, alike = {}, collections.groups()
  for _, group in ipairs(result.groups) do
    for _, run in ipairs(group.sampled) do
      group_of_run[run] = group
    end
  end
  for _, event in ipairs(result.events) do
    collections.append(alike[group_of_run[event.run] or result], event.metric, event)
  end
  for group, by_metric in pairs(alike) do
    for _, events in pairs(by_metric) do
      for _, event in ipairs(events) do
        event.scale = math.max(#group.counted, 1) / #events
      end
    end
  end
end

---@param some luacpi.Run[]
---@param column string
---@return integer? # nil unless every run has a value
function runs.mean(some, column)
  local sum = 0.0
  for _, run in ipairs(some) do
    if not run[column] then
      return nil
    end
    sum = sum + run[column]
  end
  return #some > 0 and collections.round(sum / #some) or nil
end

---@param analysis luacpi.Analysis
---@return luacpi.Runs
function runs.build(analysis)
  local all = read_runs(analysis.tables.runs)
  local result = group_of(all) --[[@as luacpi.Runs]]
  result.all, result.events, result.event_names = all, {}, {}
  result.arch = all[1] and all[1].arch or "unknown"
  result.by_rank = group_by_rank(all)
  result.misfit = find_misfit(result)
  result.groups = form_groups(all, result)
  result.collectors = {
    counts = #result.counted > 0 or nil,
    totals = #result.counted > 0 or nil,
    cache = #result.counted > 0 or nil,
    samples = #result.sampled > 0 or nil,
    regions = #analysis.tables.regions > 0 or nil,
  }
  for _, run in ipairs(result.counted) do
    result.collectors.totals = result.collectors.totals and run.collectors.totals
    result.collectors.cache = result.collectors.cache and run.collectors.cache
  end
  for _, run in ipairs(all) do
    result.collectors.heap = result.collectors.heap or run.collectors.heap
    result.collectors.calls = result.collectors.calls or run.collectors.calls
  end
  read_events(result, analysis.tables.events)
  scale_events(result)
  return result
end

return runs
