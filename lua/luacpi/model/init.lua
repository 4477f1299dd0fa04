-- Performance annotations: the cost of a function's calls as formulas of their features.
local collections = require("luacpi.collections")
local fit = require("luacpi.fit")
local watched = require("luacpi.rows.watched")

local model = {}

---@class luacpi.Observations
---@field func luacpi.Watched
---@field metric luacpi.Metric
---@field calls luacpi.SingleCall[] those that have the metric
---@field costs number[]
---@field features luacpi.Features[]
---@field options luacpi.FitOptions

---@class luacpi.Annotation: luacpi.Observations
---@field cases luacpi.Case[]

model.METRICS = watched.METRICS
model.IS_TIME = collections.set("time lock_wait lock_hold")

---@param func luacpi.Watched
---@param metric luacpi.Metric
---@param min_r2? number
---@return luacpi.Annotation? # nil if no call has the metric
function model.annotate(func, metric, min_r2)
  local calls = collections.filter(func.calls, function(call) return call[metric] end)
  if not calls[1] then
    return nil
  end
  local costs = collections.map(calls, function(call) return call[metric] end)
  local features = collections.map(calls, function(call) return call.features end)
  local options = {
    min_r2 = min_r2, order = func.feature_names,
    noisy = model.IS_TIME[metric], resolution = func.metrics[metric],
  }
  return {
    func = func, metric = metric, calls = calls, costs = costs, features = features,
    options = options, cases = fit.cases(costs, features, options),
  }
end

---@param functions luacpi.Watched[]
---@param options? { metrics: luacpi.Metric[]?, min_r2: number? } by default, all that were recorded
---@return luacpi.Annotation[]
function model.annotate_all(functions, options)
  options = options or {}
  local annotations = {}
  for _, func in ipairs(functions) do
    for _, metric in ipairs(options.metrics or model.METRICS) do
      annotations[#annotations + 1] = model.annotate(func, metric, options.min_r2)
    end
  end
  return annotations
end

return model
