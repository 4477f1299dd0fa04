-- The page's data on performance annotations: their words, and each plot as an SVG image.
local chart = require("luacpi.chart")
local collections = require("luacpi.collections")
local model = require("luacpi.model")
local plots = require("luacpi.model.plots")
local scatter = require("luacpi.chart.scatter")
local statistics = require("luacpi.fit.statistics")
local wording = require("luacpi.model.wording")

local models = {}

local MOST_FUNCTIONS = 50

---@param panel luacpi.Scatter
---@return string
local function as_svg(panel)
  local parts = {}
  local file = { write = function(_, ...) collections.extend(parts, { ... }) end }
  local canvas = chart.canvas("svg", file --[[@as file*]], panel.title)
  scatter.draw(canvas, panel)
  canvas:finish()
  return table.concat(parts)
end

---@param func luacpi.Watched
---@return table
local function describe(func)
  local record = { name = func.label, remarks = wording.limits(func), cases = {}, plots = {} }
  record.extent = func.calls[1] and wording.extent(func)
  for _, annotation in ipairs(model.annotate_all({ func })) do
    for _, case in ipairs(annotation.cases) do
      local words = wording.case(annotation, case) --[[@as table]]
      words.metric = wording.metric(annotation.metric)
      table.insert(record.cases, words)
    end
    collections.extend(record.plots, collections.map(plots.panels(annotation), as_svg))
  end
  return record
end

---@param profile luacpi.Profile
---@return table[] # for the functions that were called most
function models.describe(profile)
  local functions = statistics.best(profile:watched(), MOST_FUNCTIONS, function(func)
    return func.count or 0
  end)
  return collections.map(functions, describe)
end

return models
