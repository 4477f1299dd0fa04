-- Summaries of arrays of numbers, which must not be empty.
local collections = require("luacpi.collections")

local statistics = {}

local DEVIATION_PER_MEDIAN_DISTANCE = 1.4826 -- in a normal distribution

---@param values number[]
---@return number
function statistics.mean(values)
  local sum = 0.0
  for index = 1, #values do
    sum = sum + values[index]
  end
  return sum / #values
end

---@param values number[]
---@return number
function statistics.deviation(values)
  local mean, sum = statistics.mean(values), 0
  for index = 1, #values do
    sum = sum + (values[index] - mean) ^ 2
  end
  return math.sqrt(sum / #values)
end

---@param values number[]
---@param share number 0 to 1
---@return number # the least value that this share of them does not exceed
function statistics.quantile(values, share)
  local sorted = table.move(values, 1, #values, 1, {})
  table.sort(sorted)
  return sorted[math.max(1, math.ceil(share * #sorted))]
end

---@param values number[]
---@return number
function statistics.median(values)
  return statistics.quantile(values, 0.5)
end

---The standard deviation as the median distance from `centre` gives it, whatever the outliers.
---@param values number[]
---@param centre number
---@return number
function statistics.spread(values, centre)
  local distances = collections.map(values, function(value) return math.abs(value - centre) end)
  return DEVIATION_PER_MEDIAN_DISTANCE * statistics.median(distances)
end

---@param values number[]
---@return integer[] # their positions, from the lowest value up
function statistics.order(values)
  local order = collections.sequence(#values)
  table.sort(order, function(left, right)
    return values[left] < values[right] or values[left] == values[right] and left < right
  end)
  return order
end

---@param values number[]
---@return number[] # with a mean of 0 and a deviation of 1, unless all are equal
function statistics.standardise(values)
  local mean, deviation = statistics.mean(values), statistics.deviation(values)
  local scale, standard = deviation > 0 and 1 / deviation or 0, {}
  for index = 1, #values do
    standard[index] = (values[index] - mean) * scale
  end
  return standard
end

---@param values number[]
---@return number[] # standardised; equal values share one
function statistics.ranks(values)
  local order, ranks, first = statistics.order(values), {}, 1
  for last = 1, #order do
    if last == #order or values[order[last + 1]] ~= values[order[last]] then
      for position = first, last do
        ranks[order[position]] = (first + last) / 2
      end
      first = last + 1
    end
  end
  return statistics.standardise(ranks)
end

---@param left number[]
---@param right number[]
---@return number
function statistics.dot(left, right)
  local sum = 0.0
  for index = 1, #left do
    sum = sum + left[index] * right[index]
  end
  return sum
end

---@generic T
---@param items T[]
---@param count integer
---@param merit fun(item: T): number
---@return T[] # those of most merit, the best first
function statistics.best(items, count, merit)
  local order = statistics.order(collections.map(items, function(item) return -merit(item) end))
  return collections.pick(items, table.move(order, 1, count, 1, {}))
end

return statistics
