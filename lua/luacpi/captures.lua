-- What the reports say about a region's captures, whatever their format.
local text = require("luacpi.text")

local captures = {}

---@class luacpi.Figure
---@field name string a capture's field, or an event
---@field title string
---@field is_event boolean?

---@type luacpi.Figure[]
local FIGURES = {
  { name = "ns", title = "ns" },
  { name = "executed", title = "instructions" },
  { name = "branches", title = "branches" },
  { name = "allocations", title = "allocations" },
  { name = "allocated_bytes", title = "bytes" },
  { name = "frees", title = "frees" },
  { name = "page_faults", title = "page faults" },
}

---@param region luacpi.Region
---@return luacpi.Figure[]
function captures.figures(region)
  local figures = table.move(FIGURES, 1, #FIGURES, 1, {})
  for _, name in ipairs(region.event_names) do
    figures[#figures + 1] = { name = name, title = name, is_event = true }
  end
  return figures
end

---@param capture luacpi.Capture
---@param figure luacpi.Figure
---@return integer?
function captures.value(capture, figure)
  return (figure.is_event and capture.events or capture)[figure.name]
end

---@param thread luacpi.Thread?
---@return string? # "2", or "3.2" for the second thread of the third process
function captures.thread_name(thread)
  local process = thread and thread.process.index
  return thread and (process > 1 and process .. "." or "") .. thread.index
end

---@param region luacpi.Region
---@return string # "parse, 12 passes"
function captures.title(region)
  local passes = region.passes == 1 and "1 pass" or text.count(region.passes) .. " passes"
  local scope = region.all_threads and ", all threads" or ""
  return ("%s, %s%s"):format(region.name, region.passes > 0 and passes or "never entered", scope)
end

---What a reader should know about the figures.
---@param region luacpi.Region
---@param statistics table<string, luacpi.Statistics> by the figure's name
---@return string[]
function captures.remarks(region, statistics)
  local remarks, counted, partial, scaled = {}, statistics.executed, {}, false
  for _, figure in ipairs(captures.figures(region)) do
    local found, reason = statistics[figure.name], region.unavailable[figure.name]
    if reason and figure.is_event and counted then
      table.insert(remarks, ("%s is unavailable: %s."):format(figure.name, reason))
    elseif found and counted and found.count ~= counted.count then
      table.insert(partial, ("%s %s"):format(figure.title, text.count(found.count)))
    end
    scaled = scaled or found ~= nil and found.scaled == true
  end
  if region.too_short then
    local remark = "%s is too short to time by breakpoints, which take %s ns. "
      .. "Markers from luacpi.h give nanoseconds."
    table.insert(remarks, remark:format(region.name, text.count(region.probe_ns)))
  end
  if not region.paired then
    table.insert(remarks, "The runs made different passes, so each run's captures stand alone.")
  end
  if partial[1] then
    local remark = "Passes of %s that were measured: %s."
    table.insert(remarks, remark:format(region.name, table.concat(partial, ", ")))
  end
  if region.truncated then
    table.insert(remarks, ("Only the first passes of %s have captures."):format(region.name))
  end
  if scaled then
    table.insert(remarks, "~ marks a count scaled up, since events took turns on a counter.")
  end
  return remarks
end

return captures
