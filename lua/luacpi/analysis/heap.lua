-- The figures of each row of `heap_sites`. Those of merged profiles add up, but the peak and the
-- timeline are those of the run with the highest peak.
local collections = require("luacpi.collections")

local heap = {}

---@class luacpi.HeapAnalysis
---@field analysis luacpi.Analysis
---@field peak_run integer? nil if no heap was measured
---@field figures table<string, integer[]> a column for each of `heap.FIGURES`
---@field frame integer[]
---@field of_thread table<integer, integer[]>
local Heap = {}
Heap.__index = Heap

heap.FIGURES = {
  "allocations", "allocated_bytes", "frees", "short_lived", "peak_blocks", "peak_bytes",
  "leaked_blocks", "leaked_bytes", "kept_blocks", "kept_bytes",
}

---@return luacpi.HeapPeriod[]
function Heap:timeline()
  local periods, view = {}, self.analysis.tables.heap_periods
  for _, run, end_ns, bytes, allocations in view:rows("run", "end_ns", "bytes", "allocations") do
    if run == self.peak_run then
      periods[#periods + 1] = { end_ns = end_ns, bytes = bytes, allocations = allocations }
    end
  end
  return periods
end

---@param view luacpi.RawTable
---@return integer?
local function run_with_highest_peak(view)
  local best, highest = nil, -1
  for _, run, bytes in view:rows("run", "bytes") do
    if bytes > highest then
      best, highest = run, bytes
    end
  end
  return best
end

---@param analysis luacpi.Analysis
---@return luacpi.HeapAnalysis
function heap.build(analysis)
  local tables, figures = analysis.tables, {}
  local view = tables.heap_sites
  local self = { analysis = analysis, figures = figures, of_thread = {} }
  self.frame, self.peak_run = view:column("frame"), run_with_highest_peak(tables.heap_periods)
  for _, name in ipairs(heap.FIGURES) do
    local is_stored = not name:find("^leaked") and not name:find("^kept")
    figures[name] = is_stored and view:column(name) or {}
  end
  local run_of = collections.memo(function(thread)
    return tables.processes:get(tables.threads:get(thread, "process"), "run")
  end)
  for id, thread, blocks, bytes in view:rows("thread", "unfreed_blocks", "unfreed_bytes") do
    collections.append(self.of_thread, analysis.threads.of[thread], id)
    if blocks > 0 then
      local fate = analysis.heap_frames:is_runtimes_own(self.frame[id]) and "kept" or "leaked"
      figures[fate .. "_blocks"][id], figures[fate .. "_bytes"][id] = blocks, bytes
    end
    if run_of[thread] ~= self.peak_run then
      figures.peak_blocks[id], figures.peak_bytes[id] = 0, 0
    end
  end
  return setmetatable(self, Heap)
end

return heap
