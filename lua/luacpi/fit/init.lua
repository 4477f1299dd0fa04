-- Explains the cost of calls by their features. Nothing here is random, so results repeat.
local collections = require("luacpi.collections")
local conditions = require("luacpi.fit.conditions")
local samples = require("luacpi.fit.sample")
local statistics = require("luacpi.fit.statistics")
local terms = require("luacpi.fit.terms")
local tree = require("luacpi.fit.tree")

local fit = {}

---Numbers can be terms and have thresholds. Strings and booleans are categories.
---@alias luacpi.Features table<string, number|string|boolean>

---@class luacpi.FitOptions
---@field min_r2? number the least R² of a formula
---@field noisy? boolean whether costs are measured times, rather than exact counts
---@field resolution? number the least difference between costs that means anything
---@field order? string[] features, those to prefer first; any others come before them

---@class luacpi.FitSettings: luacpi.FitOptions
---@field min_r2 number
---@field resolution number
---@field precision number the relative error that is not worth explaining
---@field slack number the relative error that makes no outlier
---@field least_gain number the share of the remaining variance that a term must explain
---@field least_change number the relative difference that makes another case
---@field band number the relative width within which calls are at one level
---@field widest_level number relative standard deviation
---@field least_covered number the share of the calls that levels must hold

---@class luacpi.Case
---@field kind "formula"|"constant"|"cluster"|"unexplained"
---@field when string
---@field conditions luacpi.Condition[]
---@field calls integer[] positions in the arrays that were fitted, outliers included
---@field inliers integer[]
---@field share number of all calls
---@field formula? luacpi.Formula the fastest-growing term first; nil if unexplained
---@field r2 number if unexplained, that of the best formula
---@field spread number the standard deviation of what is not explained
---@field mean number of the inliers' costs

fit.MIN_R2 = 0.8
local EXACT = {
  resolution = 0.3, precision = 0.0001, slack = 0.05, least_gain = 0.1, least_change = 0.05,
  band = 0.04, widest_level = 0.1, least_covered = 0.9,
}
local NOISY = {
  resolution = 1, precision = 0.01, slack = 0.1, least_gain = 0.25, least_change = 0.75,
  band = 0.1, widest_level = 0.2, least_covered = 0.7,
}

---@param features luacpi.Features[]
---@param order string[]
---@return { name: string, rank: integer, values: any[] }[]
local function variables_of(features, order)
  local columns, positions = collections.groups(), {}
  for call, values in ipairs(features) do
    for name, value in pairs(values) do
      columns[name][call] = value
    end
  end
  for position, name in ipairs(order) do
    positions[name] = position
  end
  local names = collections.keys(columns)
  table.sort(names, function(left, right)
    local first, second = positions[left] or 0, positions[right] or 0
    return first < second or first == second and left < right
  end)
  return collections.map(names, function(name, rank)
    return { name = name, rank = rank, values = columns[name] }
  end)
end

---@param costs number[] at least one
---@param features luacpi.Features[] by call
---@param options? luacpi.FitOptions
---@return luacpi.Sample
function fit.sample(costs, features, options)
  options = options or {}
  local settings = setmetatable({ min_r2 = options.min_r2 or fit.MIN_R2 }, {
    __index = options.noisy and NOISY or EXACT,
  })
  settings.resolution = math.max(options.resolution or 0, settings.resolution)
  local variables = variables_of(features, options.order or {})
  return samples.new(costs, variables, collections.sequence(#costs), settings)
end

---@param formula luacpi.Formula
---@param size number of the costs
---@return luacpi.Formula # in order, and without the dust that rounding leaves for an intercept
local function tidy(formula, size)
  local order = collections.sequence(#formula.terms)
  table.sort(order, function(left, right)
    local first, second = formula.terms[left], formula.terms[right]
    local excess = terms.degree(first) - terms.degree(second)
    return excess > 0 or excess == 0 and first.name < second.name
  end)
  return {
    intercept = math.abs(formula.intercept) > 1e-10 * size and formula.intercept or 0.0,
    terms = collections.pick(formula.terms, order),
    coefficients = collections.pick(formula.coefficients, order),
  }
end

---@param node luacpi.FitNode
---@return table[] # cases, in part; their calls and shares are those of the node's sample
local function explain(node)
  local costs, best = node.sample.costs, node.fit
  local all, deviation = collections.sequence(#costs), statistics.deviation(costs)
  if node.has_formula then
    local formula = tidy(best.formula, math.abs(statistics.median(costs)))
    return { { kind = "formula", calls = all, inliers = best.inliers, formula = formula,
      r2 = best.r2, spread = best.spread } }
  end
  local levels = node.levels
  if not levels then
    local r2 = best.formula.terms[1] and best.r2 or 0
    return { { kind = "unexplained", calls = all, inliers = all, r2 = r2, spread = deviation } }
  end
  local members, squares = {}, 0
  for _, level in ipairs(levels) do
    collections.extend(members, level.calls)
    squares = squares + #level.calls * level.spread ^ 2
  end
  local variance = statistics.deviation(collections.pick(costs, members)) ^ 2
  return collections.map(levels, function(level)
    return {
      kind = levels[2] and "cluster" or "constant",
      calls = levels[2] and level.calls or all,
      inliers = level.calls,
      share = #level.calls / #members,
      formula = { intercept = level.level, terms = {}, coefficients = {} },
      r2 = squares == 0 and 1 or levels[2] and 1 - squares / #members / variance or 0,
      spread = level.spread,
    }
  end)
end

---@param node luacpi.FitNode
---@param calls integer[] the positions of its calls among all
---@param path luacpi.Condition[]
---@param cases luacpi.Case[] gains its own
local function add_cases(node, calls, path, cases)
  for _, child in ipairs(node.children or {}) do
    local longer = table.move(path, 1, #path, 1, {})
    table.insert(longer, child.condition)
    add_cases(child, collections.pick(calls, child.calls), longer, cases)
  end
  for _, case in ipairs(node.children and {} or explain(node)) do
    case.mean = statistics.mean(collections.pick(node.sample.costs, case.inliers))
    case.conditions, case.when = path, conditions.spell(path)
    case.calls = collections.pick(calls, case.calls)
    case.inliers = collections.pick(calls, case.inliers)
    case.share = (case.share or 1) * #calls
    table.insert(cases, case)
  end
end

---@param costs number[] at least one
---@param features luacpi.Features[] by call
---@param options? luacpi.FitOptions
---@return luacpi.Case[]
function fit.cases(costs, features, options)
  local cases = {}
  local root = tree.grow(fit.sample(costs, features, options))
  add_cases(root, collections.sequence(#costs), {}, cases)
  for _, case in ipairs(cases) do
    case.share = case.share / #costs
  end
  return cases
end

---@param formula luacpi.Formula
---@param features luacpi.Features
---@return number? # nil if a feature is missing
function fit.predict(formula, features)
  local sum = formula.intercept
  for index, term in ipairs(formula.terms) do
    local value = terms.value(term, features)
    if not value then
      return nil
    end
    sum = sum + formula.coefficients[index] * value
  end
  return sum
end

return fit
