-- The most promising ways to divide a sample: by a category, by whether a feature is there, and at
-- a threshold. Features are screened on ranks, which outliers do not sway.
local collections = require("luacpi.collections")
local least_squares = require("luacpi.fit.least_squares")
local selection = require("luacpi.fit.selection")
local statistics = require("luacpi.fit.statistics")

local splits = {}

---@class luacpi.Branch
---@field condition luacpi.Condition
---@field calls integer[]

---@alias luacpi.Split luacpi.Branch[]

local PROPOSED = 2 -- splits of each kind
local SCANNED, REGRESSORS = 5, 3 -- features
local MOST_CATEGORIES = 64
local FEWEST_CALLS, SMALLEST_SHARE = 5, 0.02 -- on either side of a threshold

---@param variable luacpi.Variable
---@param count integer
---@return luacpi.Split
local function by_category(variable, count)
  local groups, split = {}, {}
  for call = 1, count do
    local label = tostring(variable.values[call])
    if not groups[label] then
      groups[label] = { condition = { feature = variable.name, labels = { label } }, calls = {} }
      table.insert(split, groups[label])
    end
    table.insert(groups[label].calls, call)
  end
  table.sort(split, function(a, b) return a.condition.labels[1] < b.condition.labels[1] end)
  return split
end

---@param variable luacpi.Variable
---@param count integer
---@return luacpi.Split
local function by_presence(variable, count)
  local present = { condition = { feature = variable.name, present = true }, calls = {} }
  local missing = { condition = { feature = variable.name, labels = { "nil" } }, calls = {} }
  for call = 1, count do
    table.insert((variable.values[call] == nil and missing or present).calls, call)
  end
  return { present, missing }
end

---@param low number
---@param high number
---@return number # the one with the fewest digits that is at least `low` and below `high`
local function roundest(low, high)
  for exponent = math.ceil(math.log(math.max(math.abs(low), math.abs(high)), 10)), -15, -1 do
    local round = tonumber(("%.0fe%d"):format(-(-low // 10 ^ exponent), exponent)) or low
    if round >= low and round < high then
      return math.tointeger(round) or round
    end
  end
  return low
end

---@param variable luacpi.Variable
---@param order integer[] the calls, by its value
---@param cut integer how many of them are on the low side
---@return luacpi.Split
local function by_threshold(variable, order, cut)
  local threshold = roundest(variable.values[order[cut]], variable.values[order[cut + 1]])
  local low, high = table.move(order, 1, cut, 1, {}), table.move(order, cut + 1, #order, 1, {})
  table.sort(low)
  table.sort(high)
  return {
    { condition = { feature = variable.name, at_most = threshold }, calls = low },
    { condition = { feature = variable.name, above = threshold }, calls = high },
  }
end

---@param variable luacpi.Variable
---@param order integer[]
---@param merit fun(cut: integer): number
---@return number merit of the best cut
---@return integer? cut
local function best_cut(variable, order, merit)
  local fewest = math.max(FEWEST_CALLS, math.ceil(SMALLEST_SHARE * #order))
  local most, best = -math.huge, nil
  for cut = fewest, #order - fewest do
    local gained = variable.values[order[cut]] ~= variable.values[order[cut + 1]] and merit(cut)
    if gained and gained > most then
      most, best = gained, cut
    end
  end
  return most, best
end

---@param values number[] by call
---@param order integer[]
---@return number[] # the sum of the first so many
local function running_sums(values, order)
  local sums, sum = {}, 0
  for position, call in ipairs(order) do
    sum = sum + values[call]
    sums[position] = sum
  end
  return sums
end

---How well the same terms fit the first so many calls, with coefficients of their own.
---@param sample luacpi.Sample
---@param columns number[][]
---@param order integer[]
---@param step 1|-1
---@return number[] # by the number of calls; lower is better
local function running_scores(sample, columns, order, step)
  local solver = least_squares.new(columns, sample.costs, sample:relative_weights())
  local scores, floor = {}, (10 * sample.settings.precision) ^ 2
  for count = 1, #order do
    solver:add(order[step > 0 and count or #order + 1 - count])
    local freedom = count - #columns - 1
    scores[count] = freedom > 1 and count * math.log(solver.squares / freedom + floor) or 0
  end
  return scores
end

---@param sample luacpi.Sample
---@param signals number[][]
---@return luacpi.Split[]
local function thresholds(sample, signals)
  local count, orders, columns = #sample.costs, {}, {}
  local scanned = statistics.best(sample:numbers(), SCANNED, function(variable)
    local order, most = statistics.order(variable.values), -math.huge
    for _, signal in ipairs(signals) do
      local sums = running_sums(signal, order)
      most = math.max(most, (best_cut(variable, order, function(cut)
        return sums[cut] ^ 2 / (cut * (count - cut))
      end)))
    end
    orders[variable] = order
    return most
  end)
  for index = 1, math.min(#scanned, REGRESSORS) do
    collections.extend(columns, sample:columns_of({ selection.plain_terms(scanned[index]) }))
  end
  local cuts, found = {}, {}
  for _, variable in ipairs(statistics.best(scanned, PROPOSED, function(variable)
    local low = running_scores(sample, columns, orders[variable], 1)
    local high = running_scores(sample, columns, orders[variable], -1)
    local merit, cut = best_cut(variable, orders[variable], function(cut)
      return -low[cut] - high[count - cut]
    end)
    cuts[variable] = cut
    return merit
  end)) do
    found[#found + 1] = cuts[variable] and by_threshold(variable, orders[variable], cuts[variable])
  end
  return found
end

---@param split luacpi.Split
---@param signals number[][]
---@return number # by how much its branches differ more than chance would have it
local function contrast(split, signals)
  local most = 0
  for _, signal in ipairs(signals) do
    local between = 0
    for _, branch in ipairs(split) do
      between = between + collections.sum(branch.calls, signal) ^ 2 / #branch.calls
    end
    most = math.max(most, between)
  end
  return most - 2 * #split
end

---@param sample luacpi.Sample
---@param signals number[][]
---@return luacpi.Split[]
local function presences(sample, signals)
  local count, merits, by_calls, found = #sample.costs, {}, {}, {}
  for _, variable in ipairs(sample.variables) do
    if variable.present < count then
      local split = by_presence(variable, count)
      local calls, key = split[1].calls, table.concat(split[2].calls, " ")
      local values = collections.pick(variable.values, calls)
      local merit = contrast(split, signals) + (variable.categorical and 0
        or statistics.dot(statistics.ranks(values),
          collections.pick(signals[1], calls)) ^ 2 / #calls)
      -- Of the features that go missing together, the one that matters most names the split.
      by_calls[key] = by_calls[key] or #found + 1
      local known = found[by_calls[key]]
      if not known or merit > merits[known] then
        found[by_calls[key]], merits[split] = split, merit
      end
    end
  end
  return statistics.best(found, PROPOSED, function(split) return merits[split] end)
end

---@param sample luacpi.Sample
---@param whole luacpi.Regression
---@return luacpi.Split[]
function splits.propose(sample, whole)
  local misses, categories = sample:relative_weights(), {}
  for call, cost in ipairs(sample.costs) do
    misses[call] = misses[call] * (cost - whole.predictions[call])
  end
  local signals = collections.map({ sample.costs, misses, collections.map(misses, math.abs) },
    statistics.ranks)
  for _, variable in ipairs(sample.variables) do
    if variable.categorical and variable.distinct <= math.min(MOST_CATEGORIES, #misses / 2) then
      table.insert(categories, by_category(variable, #misses))
    end
  end
  local found = statistics.best(categories, PROPOSED, function(split)
    return contrast(split, signals)
  end)
  collections.extend(found, presences(sample, signals))
  collections.extend(found, thresholds(sample, signals))
  return found
end

---Moves a threshold to where the formulas of its two sides suit the calls best.
---@param sample luacpi.Sample
---@param split luacpi.Split
---@param low luacpi.Formula
---@param high luacpi.Formula
---@return luacpi.Split? # nil if it is there already
function splits.adjust(sample, split, low, high)
  local variable = sample.by_name[split[1].condition.feature]
  for _, formula in ipairs({ low, high }) do
    if not sample:has_terms(formula.terms) then
      return nil
    end
  end
  local below, above, gains = sample:predict(low), sample:predict(high), {}
  for call, cost in ipairs(sample.costs) do
    local floor = sample:negligible(cost)
    gains[call] =
      math.log((math.abs(cost - above[call]) + floor) / (math.abs(cost - below[call]) + floor))
  end
  local order = statistics.order(variable.values)
  local sums = running_sums(gains, order)
  local _, cut = best_cut(variable, order, function(cut) return sums[cut] end)
  return cut and cut ~= #split[1].calls and by_threshold(variable, order, cut) or nil
end

return splits
