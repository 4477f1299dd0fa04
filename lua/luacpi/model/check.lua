-- Tests new calls against a saved annotation: each of its cases, on the calls that fall under it.
local collections = require("luacpi.collections")
local conditions = require("luacpi.fit.conditions")
local fit = require("luacpi.fit")
local regression = require("luacpi.fit.regression")
local statistics = require("luacpi.fit.statistics")
local terms = require("luacpi.fit.terms")
local wording = require("luacpi.model.wording")

local check = {}

---@class luacpi.Trial
---@field saved luacpi.SavedCase
---@field saved_calls number how many it was fitted to
---@field tolerance number 0.05 for 5%
---@field options luacpi.FitOptions
---@field costs number[]
---@field features luacpi.Features[]
---@field sample luacpi.Sample
---@field expected number[] by call
---@field refit luacpi.Regression the saved terms with new coefficients
local Trial = {}
Trial.__index = Trial

local CHANCE = 4 -- standard errors that are put down to it
local LARGEST_SHARE = 0.1 -- of the calls: those in which a term is largest

---@param calls integer[]
---@param costs? number[] in place of the measured ones
---@return number? # by what factor they cost more than was saved, if that is beyond doubt
function Trial:excess(calls, costs)
  local now = statistics.mean(collections.pick(costs or self.costs, calls))
  local before = statistics.mean(collections.pick(self.expected, calls))
  local doubt = CHANCE * self.saved.spread * math.sqrt(1 / #calls + 1 / self.saved_calls)
  local limit = before + self.tolerance * math.abs(before) + doubt + self.sample.settings.resolution
  return now > limit and now / math.max(before, self.sample.settings.resolution) or nil
end

---@param term luacpi.Term
---@param calls integer[]
---@return integer[] # those in which it is largest
function Trial:largest(term, calls)
  return statistics.best(calls, math.ceil(LARGEST_SHARE * #calls), function(call)
    return terms.value(term, self.features[call]) or 0
  end)
end

---@param term luacpi.Term
---@return boolean allowed whether a saved term grows as fast
---@return boolean familiar whether the saved terms have all its features
function Trial:knows(term)
  local allowed, features = false, {}
  for _, bound in ipairs(self.saved.formula.terms) do
    allowed = allowed or terms.is_within(term, bound)
    for _, factor in ipairs(bound.factors) do
      features[factor.feature] = true
    end
  end
  local strange = collections.filter(term.factors, function(part)
    return not features[part.feature]
  end)
  return allowed, not strange[1]
end

---Whether the saved terms, with any coefficients, miss what this case explains.
---@param case luacpi.Case
---@return boolean
function Trial:outdoes(case)
  local misses = collections.map(case.inliers, function(call)
    return (self.costs[call] - self.refit.predictions[call]) ^ 2
  end)
  return math.sqrt(statistics.mean(misses)) > 2 * case.spread + 0.01 * math.abs(case.mean)
end

---An exact count that grows faster fails even where it has not yet caught up.
---@param cases luacpi.Case[]
---@return string?
function Trial:worse_class(cases)
  for _, case in ipairs(cases) do
    for index, term in ipairs(case.formula and case.formula.terms or {}) do
      local allowed, familiar = self:knows(term)
      if not allowed and case.formula.coefficients[index] > 0 and self:outdoes(case)
        and (familiar and not self.options.noisy
          or self:excess(self:largest(term, case.inliers))) then
        local before = self.saved.formula.terms[1] and self.saved.formula.terms[1].name
          or "constant"
        return ("the class got worse, from %s to %s: it was %s and is %s%s"):format(before,
          term.name, wording.formula(self.saved.formula), wording.formula(case.formula),
          case.when ~= "" and " when " .. case.when or "")
      end
    end
  end
end

---@return string?
function Trial:worse_coefficient()
  local before, now, inliers = self.saved.formula, self.refit.formula, self.refit.inliers
  for index, term in ipairs(before.terms) do
    local old, new = before.coefficients[index], now.coefficients[index]
    if new > old + self.tolerance * math.abs(old) and self:excess(self:largest(term, inliers)) then
      return ("the coefficient of %s got worse, from %s to %s"):format(term.name,
        wording.number(old), wording.number(new))
    end
  end
  local factor = self:excess(inliers)
  return factor and ("calls cost %.3g times as much: it was %s and is %s")
    :format(factor, wording.formula(before), wording.formula(now))
end

---Measured times have outliers at the machine's whim, so only exact counts are held to this.
---@return string?
function Trial:more_outliers()
  local before, count = self.saved.outliers, #self.costs
  local dear = collections.positions(self.costs, function(cost, call)
    local expected = self.expected[call]
    local margin = (self.sample.settings.slack + self.tolerance) * math.abs(expected)
    return cost > expected + margin + 2 * CHANCE * self.saved.spread + 1
  end)
  local doubt = CHANCE * math.sqrt((before + 1 / count) * (1 / count + 1 / self.saved_calls))
  return not self.options.noisy and #dear / count > before + doubt + 0.01
    and self:excess(collections.sequence(count))
    and ("%.3g%% of the calls cost more than %s, where %.3g%% did")
      :format(100 * #dear / count, wording.formula(self.saved.formula), 100 * before) or nil
end

---@return string?
function Trial:worse_mean()
  local cap = statistics.quantile(self.costs, self.options.noisy and 0.75 or 1)
  local costs = collections.map(self.costs, function(cost) return math.min(cost, cap) end)
  return self:excess(collections.sequence(#costs), costs) and ("the mean got worse, from %s to %s")
    :format(wording.number(self.saved.formula.intercept),
      wording.number(statistics.mean(self.costs)))
end

---@param annotation luacpi.Annotation
---@param case luacpi.SavedCase
---@return integer[] # the calls that it says something about
local function calls_under(annotation, case)
  return collections.positions(annotation.features, function(features)
    local expected = conditions.hold(case.conditions, features)
      and fit.predict(case.formula, features)
    return expected and math.abs(expected) < math.huge
  end)
end

---@param annotation luacpi.Annotation
---@param calls integer[]
---@param trial { saved: luacpi.SavedCase, saved_calls: number, tolerance: number }
---@return string?
local function try(annotation, calls, trial)
  local self = setmetatable(trial, Trial) --[[@as luacpi.Trial]]
  self.options, self.costs = annotation.options, collections.pick(annotation.costs, calls)
  self.features = collections.pick(annotation.features, calls)
  self.sample = fit.sample(self.costs, self.features, self.options)
  self.expected = collections.map(self.features, function(features)
    return fit.predict(self.saved.formula, features)
  end)
  if self.saved.is_mean or not self.sample:has_terms(self.saved.formula.terms) then
    return self:worse_mean()
  end
  self.refit = regression.fit(self.sample, self.saved.formula.terms)
  local cases = #calls == #annotation.calls and annotation.cases
    or fit.cases(self.costs, self.features, self.options)
  return self:worse_class(cases) or self:worse_coefficient() or self:more_outliers()
end

---@param saved luacpi.SavedAnnotation
---@param annotation luacpi.Annotation of the new run
---@param tolerance number 0.05 for 5%
---@return string[] # what got worse, or why nothing could be checked
function check.compare(saved, annotation, tolerance)
  local reasons, checked = {}, false
  for _, case in ipairs(saved.cases) do
    local calls = calls_under(annotation, case)
    local trial = { saved = case, tolerance = tolerance }
    trial.saved_calls = case.share > 0 and math.max(1, saved.recorded * case.share) or 1
    local reason = calls[1] and try(annotation, calls, trial)
    reasons[#reasons + 1] = reason
      and (case.when ~= "" and "when " .. case.when .. ", " or "") .. reason
    checked = checked or calls[1] ~= nil
  end
  return checked and reasons
    or { "no call has the features and meets the conditions of the saved annotation" }
end

return check
