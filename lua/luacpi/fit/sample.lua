-- The calls that one fit is about, as columns, without the features that cannot explain anything.
local collections = require("luacpi.collections")
local statistics = require("luacpi.fit.statistics")
local terms = require("luacpi.fit.terms")

local sample = {}

---@class luacpi.Variable
---@field name string
---@field values any[] by call, with holes where it is missing
---@field rank integer the lower, the sooner it is chosen among equals
---@field categorical boolean
---@field distinct integer
---@field present integer calls that have it
---@field lowest number

---@class luacpi.Sample
---@field costs number[]
---@field variables luacpi.Variable[]
---@field by_name table<string, luacpi.Variable>
---@field settings luacpi.FitSettings
---@field offset number added to a cost before anything is measured relative to it
---@field columns table<string, number[]>
local Sample = {}
Sample.__index = Sample

local LARGEST = 1e50 -- so that the square of a cube is finite

---@param value any
---@return boolean
local function is_usable(value)
  return value ~= nil and (type(value) ~= "number" or math.abs(value) < LARGEST)
end

---@param variable { name: string, rank: integer, values: any[] }
---@param calls integer[]
---@return luacpi.Variable
local function narrow(variable, calls)
  local values, seen, distinct, present, lowest, categorical = {}, {}, 0, 0, math.huge, false
  for index, call in ipairs(calls) do
    local value = variable.values[call]
    if is_usable(value) then
      values[index], present = value, present + 1
      if not seen[value] then
        seen[value], distinct = true, distinct + 1
        categorical = categorical or type(value) ~= "number"
        lowest = not categorical and value < lowest and value or lowest
      end
    end
  end
  return {
    name = variable.name, rank = variable.rank, values = values, categorical = categorical,
    distinct = distinct, present = present, lowest = lowest,
  }
end

---The same for features of which one is a linear function, or a renaming, of the other.
---@param variable luacpi.Variable
---@param count integer
---@return string
local function signature(variable, count)
  local codes, known, origin, unit, sum = {}, 0, nil, nil, 0.0
  local by_code = variable.categorical or variable.distinct <= 2
  for call = 1, count do
    local value = variable.values[call]
    if value ~= nil and by_code then
      if not codes[value] then
        codes[value], known = known, known + 1
      end
      value = codes[value]
    end
    origin = origin or value
    unit = unit or value ~= nil and value ~= origin and value + 0.0 - origin or nil
    sum = sum + math.sin(call) * (value == nil and math.pi or unit and (value - origin) / unit or 0)
  end
  return ("%s %d %.11g"):format(by_code, variable.distinct, sum)
end

---@param costs number[]
---@param variables { name: string, rank: integer, values: any[] }[] by rank
---@param calls integer[] those to take
---@param settings luacpi.FitSettings
---@return luacpi.Sample
function sample.new(costs, variables, calls, settings)
  local new = { costs = collections.pick(costs, calls), settings = settings }
  new.variables, new.by_name, new.columns = {}, {}, {}
  new.offset = 0.05 * math.abs(statistics.median(new.costs)) + 10 * settings.resolution
  local seen = {}
  for _, whole in ipairs(variables) do
    local variable = narrow(whole, calls)
    new.by_name[variable.name] = variable
    local varies = variable.distinct + (variable.present < #calls and 1 or 0) > 1
    local key = varies and signature(variable, #calls)
    if key and not seen[key] then
      seen[key] = true
      table.insert(new.variables, variable)
    end
  end
  return setmetatable(new, Sample)
end

---@param calls integer[]
---@return luacpi.Sample
function Sample:subset(calls)
  return sample.new(self.costs, self.variables, calls, self.settings)
end

---@return luacpi.Variable[] # the numbers that every call has
function Sample:numbers()
  return collections.filter(self.variables, function(variable)
    return not variable.categorical and variable.present == #self.costs
  end)
end

---@param list luacpi.Term[]
---@return boolean # whether every call has their features
function Sample:has_terms(list)
  for _, term in ipairs(list) do
    for _, factor in ipairs(term.factors) do
      local variable = self.by_name[factor.feature]
      if not variable or variable.categorical or variable.present < #self.costs then
        return false
      end
    end
  end
  return true
end

---@param term luacpi.Term
---@return number[] # its value in each call
function Sample:column(term)
  local column = self.columns[term.name]
  if not column then
    column = {}
    for _, factor in ipairs(term.factors) do
      local values, factor_value = self.by_name[factor.feature].values, terms.factor_value
      for call = 1, #self.costs do
        column[call] = (column[call] or 1.0) * factor_value(factor, values[call])
      end
    end
    self.columns[term.name] = column
  end
  return column
end

---@param list luacpi.Term[]
---@return number[][]
function Sample:columns_of(list)
  return collections.map(list, function(term) return self:column(term) end)
end

---@param formula luacpi.Formula
---@return number[]
function Sample:predict(formula)
  local predictions, columns = {}, self:columns_of(formula.terms)
  for call = 1, #self.costs do
    local sum = formula.intercept
    for index = 1, #columns do
      sum = sum + formula.coefficients[index] * columns[index][call]
    end
    predictions[call] = sum
  end
  return predictions
end

---@return number[] # weights under which errors are relative, and a cost far too high counts little
function Sample:relative_weights()
  return collections.map(self.costs, function(cost) return 1 / (math.abs(cost) + self.offset) end)
end

---@param cost number
---@return number # an error that is too small to be worth explaining
function Sample:negligible(cost)
  return self.settings.resolution + self.settings.precision * math.abs(cost)
end

return sample
