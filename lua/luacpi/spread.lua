-- How a figure is spread across the ranks of a parallel job.
local collections = require("luacpi.collections")

---@class luacpi.Spread
---@field least number
---@field median number
---@field mean number
---@field most number
---@field least_rank integer
---@field most_rank integer
---@field imbalance number? the most over the mean

---@param values table<integer, number>? by rank
---@return luacpi.Spread? # nil if there are none
return function(values)
  if not values or not next(values) then
    return nil
  end
  local ranks, sum = collections.keys(values), 0.0
  table.sort(ranks, function(a, b)
    return values[a] < values[b] or values[a] == values[b] and a < b
  end)
  for _, value in pairs(values) do
    sum = sum + value
  end
  local count = #ranks
  return {
    least = values[ranks[1]],
    median = values[ranks[(count + 1) // 2]] / 2 + values[ranks[count // 2 + 1]] / 2,
    mean = sum / count,
    most = values[ranks[count]],
    least_rank = ranks[1],
    most_rank = ranks[count],
    imbalance = sum > 0 and values[ranks[count]] * count / sum or nil,
  }
end
