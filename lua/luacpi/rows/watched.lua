-- The functions that --function named, and their single calls. These rows are plain tables.
local collections = require("luacpi.collections")
local text = require("luacpi.text")

local watched = {}

watched.METRICS = {
  "executed", "time", "allocated_bytes", "lock_wait", "lock_hold", "minor_faults", "major_faults",
}

local Watched = { __index = { kind = "watched" } }

---@param tables luacpi.Tables
---@param id integer
---@return luacpi.Watched
local function new_function(tables, id)
  local row = tables.watched[id]
  local path = row.module and tables.modules:get(row.module, "path")
  local func = { calls = {}, feature_names = {}, metrics = {} }
  for _, column in ipairs({ "name", "pattern", "file", "debug_info", "inlined", "similar" }) do
    func[column] = row[column]
  end
  func.unreadable, func.plain_name = row.unreadable, row.plain_name or row.name
  func.module = path and { name = text.file_name(path), path = path }
  return setmetatable(func, Watched)
end

---Gives each the shortest name that no other called function has. Overloads need their parameters,
---and static functions their file.
---@param functions luacpi.Watched[]
local function tell_apart(functions)
  local others = collections.groups()
  for _, func in ipairs(functions) do
    for _, name in ipairs((func.count or 0) > 0 and { func.plain_name, func.name } or {}) do
      others[name][func] = true
    end
  end
  for _, func in ipairs(functions) do
    local place = text.file_name(func.file or func.module and func.module.name or "")
    func.label = #collections.keys(others[func.plain_name]) < 2 and func.plain_name
      or #collections.keys(others[func.name]) < 2 and func.name
        or ("%s (%s)"):format(func.name, place)
  end
end

---@param tables luacpi.Tables
---@param functions luacpi.Watched[]
local function add_series(tables, functions)
  local counted = collections.groups()
  for id = 1, #tables.call_series do
    local series = tables.call_series[id]
    local func, source = functions[series.watched], tables.runs:get(series.run, "source") or 0
    for metric in series.metrics:gmatch("[^,]+") do
      func.metrics[metric] = math.max(func.metrics[metric] or 0, series.resolution_ns or 0)
    end
    if series.calls and not counted[func][source] then -- each recording's first run
      counted[func][source] = true
      func.count = (func.count or 0) + series.calls
      func.abandoned = (func.abandoned or 0) + series.abandoned
    end
  end
end

---@param tables luacpi.Tables
---@return integer[] # each thread's place in its run, in order of creation
local function thread_indexes(tables)
  local indexes, counts = {}, {}
  for id, process in tables.threads:rows("process") do
    local run = tables.processes:get(process, "run")
    counts[run] = (counts[run] or 0) + 1
    indexes[id] = counts[run]
  end
  return indexes
end

---@param tables luacpi.Tables
---@param functions luacpi.Watched[]
---@return luacpi.SingleCall[] # by id
---@return string[] # for each, what is the same if another run made the same call
local function read_calls(tables, functions)
  local calls, words, positions = {}, {}, collections.groups()
  local threads = thread_indexes(tables)
  for id, series, thread, number in tables.calls:rows("series", "thread", "number") do
    local func, run = tables.call_series:get(series, "watched", "run")
    calls[id] = { kind = "single call", func = functions[func], number = number, features = {} }
    for index, cost in pairs({ tables.calls:get(id, table.unpack(watched.METRICS)) }) do
      calls[id][watched.METRICS[index]] = cost
    end
    calls[id].thread = threads[thread]
    words[id] = { tables.runs:get(run, "source") or 0, func, threads[thread] or 0, number }
  end
  local rows = tables.features:rows("call", "name", "integer", "real", "label")
  for _, id, name, integer, real, label in rows do
    local func = calls[id].func
    local value = label or integer or real and string.unpack("d", string.pack("j", real))
    calls[id].features[name] = value
    table.insert(words[id], name .. "=" .. tostring(value))
    if not positions[func][name] then
      positions[func][name] = true
      table.insert(func.feature_names, name)
    end
  end
  return calls, collections.map(words, function(parts) return table.concat(parts, " ") end)
end

---@param call luacpi.SingleCall
---@param other luacpi.SingleCall gains its costs, unless it has one of them
---@return boolean
local function join(call, other)
  for _, metric in ipairs(watched.METRICS) do
    if call[metric] and other[metric] then
      return false
    end
  end
  for _, metric in ipairs(watched.METRICS) do
    other[metric] = other[metric] or call[metric]
  end
  return true
end

---@param tables luacpi.Tables
---@param filter luacpi.Filter?
---@return luacpi.Watched[]
function watched.read(tables, filter)
  local functions = collections.map(collections.sequence(#tables.watched), function(id)
    return new_function(tables, id)
  end)
  add_series(tables, functions)
  tell_apart(functions)
  local calls, identities = read_calls(tables, functions)
  local by_identity = {}
  for id, call in ipairs(calls) do
    local same = by_identity[identities[id]]
    if not (same and join(call, same)) then
      by_identity[identities[id]] = call
      table.insert(call.func.calls, call)
    end
  end
  if filter then
    for _, func in ipairs(functions) do
      func.calls = collections.filter(func.calls, filter.passes)
    end
  end
  return functions
end

return watched
