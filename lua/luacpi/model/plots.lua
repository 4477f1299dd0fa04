-- Scatter plots of calls, with the fitted curves. Cases with the same axis share a panel.
local chart = require("luacpi.chart")
local collections = require("luacpi.collections")
local fit = require("luacpi.fit")
local scatter = require("luacpi.chart.scatter")
local statistics = require("luacpi.fit.statistics")
local wording = require("luacpi.model.wording")

local plots = {}

local CURVE_STEPS, MOST_POINTS = 60, 1500
local BY_FORMULA, BY_NUMBER = "what the formula gives", "number of the call"

---@param case luacpi.Case
---@return string? # the feature to plot it against, or BY_FORMULA; nil if any will do
local function axis_of(case)
  local axis
  for _, term in ipairs(case.formula and case.formula.terms or {}) do
    for _, factor in ipairs(term.factors) do
      axis = (axis or factor.feature) == factor.feature and factor.feature or BY_FORMULA
    end
  end
  return axis
end

---@param call luacpi.SingleCall
---@param case luacpi.Case
---@param axis string
---@return number?
local function abscissa(call, case, axis)
  if axis == BY_FORMULA then
    return case.formula and fit.predict(case.formula, call.features)
  end
  local value = axis == BY_NUMBER and call.number or call.features[axis]
  return type(value) == "number" and value or nil
end

---@param annotation luacpi.Annotation
---@param case luacpi.Case
---@param axis string
---@return luacpi.ScatterSeries? # nil unless all its calls have a place on that axis
local function series_of(annotation, case, axis)
  local words, is_inlier = wording.case(annotation, case), collections.set(case.inliers)
  local series = { points = {}, outliers = {}, curve = {}, remark = words.quality }
  series.name = (words.when and words.when .. ": " or "") .. words.cost
  local low, high = math.huge, -math.huge
  for _, index in ipairs(collections.thin(case.calls, math.max(50, MOST_POINTS * case.share))) do
    local x = abscissa(annotation.calls[index], case, axis)
    if not x then
      return nil
    end
    table.insert(is_inlier[index] and series.points or series.outliers,
      { x, annotation.costs[index] })
    low, high = math.min(low, x + 0.0), math.max(high, x + 0.0)
  end
  for step = 0, case.formula and CURVE_STEPS or -1 do
    local x = low + (high - low) * step / CURVE_STEPS
    table.insert(series.curve,
      { x, axis == BY_FORMULA and x or fit.predict(case.formula, { [axis] = x }) })
  end
  return series
end

---@param annotation luacpi.Annotation
---@return number # a height that leaves out only what would flatten the rest
local function ceiling_of(annotation)
  local top = 0
  for _, case in ipairs(annotation.cases) do
    local costs = collections.pick(annotation.costs, case.inliers)
    top = math.max(top, statistics.quantile(costs, case.formula and 1 or 0.95))
  end
  return 2 * top
end

---@param annotation luacpi.Annotation
---@return luacpi.Scatter[]
function plots.panels(annotation)
  local panels, by_axis, axes = {}, {}, {}
  for _, case in ipairs(annotation.cases) do
    axes[#axes + 1] = axis_of(case)
  end
  table.insert(axes, BY_NUMBER)
  for index, case in ipairs(annotation.cases) do
    local axis, position = axis_of(case) or axes[1], 0
    local series = series_of(annotation, case, axis)
    while not series do
      position = position + 1
      axis, series = axes[position], series_of(annotation, case, axes[position])
    end
    if not by_axis[axis] then
      by_axis[axis] = {
        title = annotation.func.label, remark = wording.extent(annotation.func), series = {},
        x_label = axis, y_label = wording.metric(annotation.metric),
        ceiling = ceiling_of(annotation),
      }
      table.insert(panels, by_axis[axis])
    end
    series.colour = chart.colour(index)
    table.insert(by_axis[axis].series, series)
  end
  return panels
end

---@param file file*
---@param format "pdf"|"svg"
---@param annotations luacpi.Annotation[]
function plots.write(file, format, annotations)
  local canvas = chart.canvas(format, file, "Performance annotations")
  for _, annotation in ipairs(annotations) do
    for _, panel in ipairs(plots.panels(annotation)) do
      scatter.draw(canvas, panel)
    end
  end
  canvas:finish()
end

return plots
