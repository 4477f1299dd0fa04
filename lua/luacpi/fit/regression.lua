-- One formula for a sample, in spite of outliers and of errors that grow with the cost.
--
-- Calls are taken for a mixture: normal errors around the formula, and outliers at any distance.
-- One search starts from all calls and another from the cheap side; the likelier result wins.
local collections = require("luacpi.collections")
local selection = require("luacpi.fit.selection")
local statistics = require("luacpi.fit.statistics")

local regression = {}

---@class luacpi.Regression
---@field formula luacpi.Formula
---@field predictions number[] by call
---@field errors number[] the standard deviation expected of each call
---@field inliers integer[]
---@field score number the BIC
---@field r2 number of the inliers
---@field spread number their residuals' standard deviation

local OUTLYING = 3.5 -- standard deviations
local OUTLIER_RANGE = 12 -- the natural logarithm of the ratio of an outlier's extreme distances
local CORE = 0.35 -- the share of the calls that the second search starts from
local FEWEST_FOR_CORE = 30
local SEARCHED = 250 -- calls that are enough to choose terms with
local ERROR_POWERS = { 0, 0.5, 1 } -- of the cost, to which errors may be proportional

---@param sample luacpi.Sample
---@param predictions number[]
---@param inliers integer[]
---@return number[] # the likeliest standard deviation of each call
local function expected_errors(sample, predictions, inliers)
  local costs, best = sample.costs, { score = math.huge }
  for _, power in ipairs(ERROR_POWERS) do
    local squares, logs = 0, 0
    for _, call in ipairs(inliers) do
      local shape = (math.abs(predictions[call]) + sample.offset) ^ power
      squares = squares + ((costs[call] - predictions[call]) / shape) ^ 2
      logs = logs + math.log(shape)
    end
    local score = #inliers * math.log(squares + 1e-300) + 2 * logs
    if score < best.score then
      best = { score = score, power = power, scale = math.sqrt(squares / #inliers) }
    end
  end
  return collections.map(predictions, function(prediction)
    return best.scale * (math.abs(prediction) + sample.offset) ^ best.power
      + sample:negligible(prediction)
  end)
end

---@param errors number[]
---@return number[]
local function weights_for(errors)
  return collections.map(errors, function(deviation) return 1 / deviation end)
end

---@param sample luacpi.Sample
---@param formula luacpi.Formula
---@param inliers integer[]
---@return luacpi.Regression # with the calls that are close to the formula as its inliers
local function assess(sample, formula, inliers)
  local predictions = sample:predict(formula)
  local errors, close = expected_errors(sample, predictions, inliers), {}
  for call, cost in ipairs(sample.costs) do
    local reach = OUTLYING * errors[call] + sample.settings.slack * math.abs(predictions[call])
    close[#close + 1] = math.abs(cost - predictions[call]) <= reach and call or nil
  end
  return { formula = formula, predictions = predictions, errors = errors, inliers = close }
end

---Refits the coefficients until the same calls stay close.
---@param sample luacpi.Sample
---@param formula luacpi.Formula
---@param inliers integer[]
---@return luacpi.Regression
local function settle(sample, formula, inliers)
  local fit = assess(sample, formula, inliers)
  for _ = 1, 12 do
    inliers = fit.inliers
    formula = selection.solve(sample, formula.terms, inliers, weights_for(fit.errors))
    fit = assess(sample, formula, inliers)
    if #fit.inliers == #inliers then
      break
    end
  end
  return fit
end

---@param residual number
---@param deviation number
---@param inlying number the share of the calls that are no outliers
---@return number # what the call adds to the BIC
function regression.surprise(residual, deviation, inlying)
  local near = math.exp(-(residual / deviation) ^ 2 / 2) / math.sqrt(2 * math.pi)
  local far = 1 / (OUTLIER_RANGE * (math.abs(residual) / deviation + OUTLYING))
  return -2 * math.log((inlying * near + (1 - inlying) * far) / deviation)
end

---@param sample luacpi.Sample
---@param fit luacpi.Regression gains `score`, `r2` and `spread`
---@return luacpi.Regression
local function grade(sample, fit)
  local count, residuals = #sample.costs, {}
  local inlying = (#fit.inliers + 1) / (count + 2)
  fit.score = 2 * math.log(count)
  for call, cost in ipairs(sample.costs) do
    residuals[call] = cost - fit.predictions[call]
    fit.score = fit.score + regression.surprise(residuals[call], fit.errors[call], inlying)
  end
  for _, term in ipairs(fit.formula.terms) do
    fit.score = fit.score + selection.penalty(sample, term, count)
  end
  residuals = collections.pick(residuals, fit.inliers)
  fit.spread = math.sqrt(statistics.dot(residuals, residuals) / #residuals)
  local deviation = statistics.deviation(collections.pick(sample.costs, fit.inliers))
  fit.r2 = deviation > 0 and math.max(0, 1 - (fit.spread / deviation) ^ 2) or 1
  return fit
end

---@param sample luacpi.Sample
---@param fit luacpi.Regression
---@return luacpi.Regression # with terms chosen afresh for its inliers
local function reconsider(sample, fit)
  local calls = collections.thin(fit.inliers, SEARCHED)
  return settle(sample, selection.choose(sample, calls, weights_for(fit.errors)), fit.inliers)
end

---@param sample luacpi.Sample
---@param formula luacpi.Formula
---@param share number
---@param distance fun(relative_error: number): number
---@return integer[] # the calls that are nearest
local function nearest(sample, formula, share, distance)
  local distances = {}
  for call, prediction in ipairs(sample:predict(formula)) do
    local size = math.abs(prediction) + sample.offset
    distances[call] = distance((sample.costs[call] - prediction) / size)
  end
  local limit = statistics.quantile(distances, share)
  return collections.positions(distances, function(value) return value <= limit end)
end

---Whatever disturbs a call makes it dearer, so this peels calls off from above. Then it closes in
---on the core, as least trimmed squares does.
---@param sample luacpi.Sample
---@param list? luacpi.Term[] the terms, if they are not to be chosen
---@return luacpi.Regression
local function from_below(sample, list)
  local weights, calls = sample:relative_weights(), collections.sequence(#sample.costs)
  local formula
  for _, share in ipairs({ 0.6, 0.45, CORE }) do
    formula = list and selection.solve(sample, list, calls, weights)
      or selection.choose(sample, collections.thin(calls, SEARCHED), weights)
    calls = nearest(sample, formula, share, function(relative_error) return relative_error end)
    for _ = 1, 3 do
      formula = selection.solve(sample, formula.terms, calls, weights)
      calls = nearest(sample, formula, share, math.abs)
    end
  end
  local fit = settle(sample, formula, calls)
  return list and fit or reconsider(sample, fit)
end

---@param sample luacpi.Sample
---@param fit luacpi.Regression
---@return boolean # whether nothing is left to explain
function regression.is_exact(sample, fit)
  local missed = 0
  for call, cost in ipairs(sample.costs) do
    local is_off = math.abs(cost - fit.predictions[call]) > OUTLYING * sample:negligible(cost)
    missed = missed + (is_off and 1 or 0)
  end
  return missed <= 0.01 * #sample.costs
end

---@param sample luacpi.Sample
---@param list? luacpi.Term[] the terms, if they are not to be chosen
---@return luacpi.Regression
function regression.fit(sample, list)
  local all = collections.sequence(#sample.costs)
  local even = collections.map(all, function() return 1.0 end)
  local best = settle(sample, list and selection.solve(sample, list, all, even)
    or selection.choose(sample, collections.thin(all, SEARCHED), even), all)
  best = grade(sample, list and best or reconsider(sample, best))
  if #all >= FEWEST_FOR_CORE and not regression.is_exact(sample, best) then
    local other = grade(sample, from_below(sample, list))
    best = other.score < best.score and #other.inliers >= CORE * #all and other or best
  end
  return best
end

return regression
