-- What the profile, a process or a thread allocated. The `_ids` of a row are those of `heap_sites`
-- that it stands for.
local FIGURES = require("luacpi.analysis.heap").FIGURES
local class = require("luacpi.rows.class")
local collections = require("luacpi.collections")
local listing = require("luacpi.rows.listing")
local native = require("luacpi.native")

local heap = {}

---@type luacpi.Getters
local shared, stack_fields = {}, {}

for _, name in ipairs(FIGURES) do
  shared[name] = function(row)
    return collections.sum(row._ids, row._scope.analysis.heap.figures[name])
  end
end

---@param row luacpi.Row
---@return integer?
local function frame_of(row)
  return row._scope.analysis.heap.frame[row._ids[1]]
end

function shared.origin(row)
  return row._scope.analysis.heap_frames:origin(frame_of(row))
end

for _, name in ipairs({ "name", "module", "file", "line", "address" }) do
  shared[name] = function(row) return (row.origin or {})[name] end
end

function stack_fields.index(row)
  return frame_of(row) or 0
end

class.keep(stack_fields, { "frames", "truncated" }, function(row)
  return row._scope.analysis.heap_frames:stack(frame_of(row))
end)

local Site = class.new("allocation site", { fields = shared }, { fields = stack_fields })

---@param scope luacpi.Scope
---@param ids integer[]
---@param key_of fun(frame: integer?): any
---@param row_class metatable
---@param options luacpi.HeapListing?
---@return luacpi.Row[]
local function list(scope, ids, key_of, row_class, options)
  local all, by = scope.analysis.heap, options and options.by or "allocated_bytes"
  local column = all.figures[by]
    or error(("`by` must be one of %s"):format(table.concat(FIGURES, ", ")), 3)
  local groups, index_of, weights, counts = {}, {}, {}, {}
  for _, id in ipairs(ids) do
    local key = key_of(all.frame[id]) or 0
    local index = index_of[key] or #groups + 1
    index_of[key], weights[index] = index, (weights[index] or 0) + (column[id] or 0)
    counts[index] = (counts[index] or 0) + all.figures.allocations[id]
    collections.append(groups, index, id)
  end
  local rows = listing.new(scope, options --[[@as luacpi.Listing]])
  local order = native.sort(collections.sequence(#groups), "descending", weights, counts)
  for _, index in ipairs(order) do
    if rows:is_full() then
      break
    end
    rows:offer(setmetatable({ _scope = scope, _ids = groups[index] }, row_class))
  end
  return rows.rows
end

---@param scope luacpi.Scope
---@param ids integer[]
---@param options luacpi.HeapListing?
---@return luacpi.Row[]
local function list_sites(scope, ids, options)
  return list(scope, ids, function(frame) return frame end, Site, options)
end

local Line = class.new("allocating line", {
  fields = shared,
  methods = {
    allocation_sites = function(row, options) return list_sites(row._scope, row._ids, options) end,
  },
})

---@param part luacpi.Row
---@return integer[]
local function ids_of(part)
  local ids = {}
  for _, thread in ipairs(part:_threads()) do
    collections.extend(ids, part._scope.analysis.heap.of_thread[thread] or {})
  end
  return ids
end

---@param part luacpi.Row
---@return luacpi.HeapFigures?
function heap.totals(part)
  local analysis = part._scope.analysis
  if not analysis.runs.collectors.heap or not analysis.heap.peak_run then
    return nil
  end
  local totals, ids = {}, ids_of(part)
  for _, name in ipairs(FIGURES) do
    totals[name] = collections.sum(ids, analysis.heap.figures[name])
  end
  rawset(part, "heap", totals)
  return totals
end

---@param part luacpi.Row
---@param options luacpi.HeapListing?
---@return luacpi.Row[]
function heap.sites(part, options)
  return list_sites(part._scope, ids_of(part), options)
end

---@param part luacpi.Row
---@param options luacpi.HeapListing?
---@return luacpi.Row[]
function heap.lines(part, options)
  local frames = part._scope.analysis.heap_frames
  local keys = collections.memo(function(frame)
    local place = frame.line and frame.file .. ":" .. frame.line or frame.address
    return ("%d %s %s"):format(frame.module.index, frame.name, place)
  end)
  local function key_of(row) return row and keys[frames:origin(row)] end
  return list(part._scope, ids_of(part), key_of, Line, options)
end

return heap
