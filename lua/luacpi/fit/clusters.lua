-- The levels at which costs gather, when no feature says which call is at which.
local collections = require("luacpi.collections")
local regression = require("luacpi.fit.regression")
local statistics = require("luacpi.fit.statistics")

local clusters = {}

---@class luacpi.Cluster
---@field level number
---@field spread number
---@field calls integer[]

local MOST_LEVELS, FEWEST_CALLS = 8, 4
local DENSE = 0.03 -- the share of the calls that makes a level
local OUTLYING = 3.5 -- standard deviations

---Runs of costs, each within a narrow band of many others.
---@param sample luacpi.Sample
---@return number[][]
local function dense_runs(sample)
  local costs = collections.pick(sample.costs, statistics.order(sample.costs))
  local enough = math.min(#costs, math.max(FEWEST_CALLS, math.ceil(DENSE * #costs)))
  local runs, taken = {}, 0
  for first = 1, #costs - enough + 1 do
    local last = first + enough - 1
    local band = sample.settings.band * math.abs(costs[first]) + 2 * sample.settings.resolution
    if costs[last] - costs[first] <= band then
      if taken == 0 or costs[first] - costs[taken] > band then
        table.insert(runs, {})
      end
      table.move(costs, math.max(first, taken + 1), last, #runs[#runs] + 1, runs[#runs])
      taken = last
    end
  end
  return runs
end

---@param sample luacpi.Sample
---@return luacpi.Cluster[]? # from the cheapest up; nil unless a few narrow levels hold most calls
function clusters.find(sample)
  local settings, found, taken, count = sample.settings, {}, {}, 0
  for index, run in ipairs(dense_runs(sample)) do
    local middle = statistics.median(run)
    local reach = OUTLYING * statistics.spread(run, middle)
    local low, high = math.min(run[1], middle - reach), math.max(run[#run], middle + reach)
    local calls = collections.positions(sample.costs, function(cost, call)
      return not taken[call] and cost >= low and cost <= high
    end)
    for _, call in ipairs(calls) do
      taken[call], count = true, count + 1
    end
    if calls[1] then
      local costs = collections.pick(sample.costs, calls)
      local level, spread = statistics.mean(costs), statistics.deviation(costs)
      if index > MOST_LEVELS
        or spread > settings.widest_level * math.abs(level) + 2 * settings.resolution then
        return nil
      end
      table.insert(found, { level = level, spread = spread, calls = calls })
    end
  end
  return count >= settings.least_covered * #sample.costs and found or nil
end

---@param sample luacpi.Sample
---@param levels luacpi.Cluster[]
---@return number # the BIC
function clusters.score(sample, levels)
  local count, members = #sample.costs, 0
  for _, level in ipairs(levels) do
    members = members + #level.calls
  end
  local score = (3 * #levels - 1) * math.log(count)
  for _, cost in ipairs(sample.costs) do
    local likelihood = 0
    for _, level in ipairs(levels) do
      local deviation = level.spread + sample:negligible(level.level)
      local surprise =
        regression.surprise(cost - level.level, deviation, (members + 1) / (count + 2))
      likelihood = likelihood + #level.calls / members * math.exp(-surprise / 2)
    end
    score = score - 2 * math.log(likelihood)
  end
  return score
end

return clusters
