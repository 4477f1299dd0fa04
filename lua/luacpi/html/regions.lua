-- The page's data about regions: a summary of each figure, and the first captures.
local captures = require("luacpi.captures")
local text = require("luacpi.text")

local regions = {}

local MOST_CAPTURES = 1000

---@param region luacpi.Region
---@param figures luacpi.Figure[]
---@return table[]
local function first_captures(region, figures)
  local list = {}
  for capture in region:scan() do
    local record = { thread = captures.thread_name(capture.thread), values = {} }
    record.abandoned = capture.abandoned or nil
    for index, figure in ipairs(figures) do
      record.values[index] = captures.value(capture, figure) or -1
    end
    list[#list + 1] = record
    if #list == MOST_CAPTURES then
      break
    end
  end
  return list
end

---@param region luacpi.Region
---@return table
local function describe(region)
  local statistics, figures, summaries = {}, captures.figures(region), {}
  for index, figure in ipairs(figures) do
    statistics[figure.name] = region:statistics(figure.name)
    summaries[index] = { figure = text.escape(figure.title), summary = statistics[figure.name] }
  end
  local remarks = captures.remarks(region, statistics)
  for index, remark in ipairs(remarks) do
    remarks[index] = text.escape(remark)
  end
  return {
    name = text.escape(region.name),
    figures = summaries,
    remarks = remarks,
    captures = first_captures(region, figures),
  }
end

---@param profile luacpi.Profile
---@return table[]
function regions.describe(profile)
  local list = {}
  for index, region in ipairs(profile:regions()) do
    list[index] = describe(region)
  end
  return list
end

return regions
