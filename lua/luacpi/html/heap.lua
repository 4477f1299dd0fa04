-- The page's data about the heap: the totals, the timeline, the heaviest stacks and the threads.
local FIGURES = require("luacpi.analysis.heap").FIGURES
local collections = require("luacpi.collections")
local report = require("luacpi.heap_report")
local text = require("luacpi.text")

local heap = {}

local RANKINGS = { "allocated_bytes", "allocations", "peak_bytes", "leaked_bytes", "short_lived" }
local MOST_STACKS, MOST_FRAMES = 300, 40

---@param row luacpi.HeapFigures
---@param record table
---@return table
local function with_figures(row, record)
  for _, name in ipairs(FIGURES) do
    record[name] = row[name]
  end
  return record
end

---@param profile luacpi.Profile
---@return table[] stacks the first by each ranking
---@return string[][] frames which they refer to, as a name and a place
local function describe_stacks(profile)
  local stacks, frames, seen = {}, {}, {}
  local number = collections.memo(function(frame)
    table.insert(frames, { text.escape(frame.name), text.escape(report.place(frame) or "") })
    return #frames - 1
  end)
  for _, by in ipairs(RANKINGS) do
    for _, site in ipairs(profile:allocation_sites({ by = by, limit = MOST_STACKS })) do
      if site[by] > 0 and not seen[site.index] then
        local numbers, shown, through = {}, report.frames(site, MOST_FRAMES)
        for position, frame in ipairs(shown) do
          numbers[position] = number[frame]
        end
        local stack = { frames = numbers, through = through and text.escape(through) }
        seen[site.index], stacks[#stacks + 1] = true, with_figures(site, stack)
      end
    end
  end
  return stacks, frames
end

---@param profile luacpi.Profile
---@return table? # nil if no heap was measured
function heap.describe(profile)
  if not profile.heap then
    return nil
  end
  local data = with_figures(profile.heap, { periods = profile:heap_timeline(), threads = {} })
  data.limit, data.stacks, data.frames = MOST_STACKS, describe_stacks(profile)
  for index, thread in ipairs(report.threads(profile)) do
    data.threads[index] = with_figures(thread.heap, {
      name = text.escape(thread.name or "?"), process = thread.process.index, index = thread.index,
    })
  end
  return data
end

return heap
