-- The terms of a formula: their spelling, their values and how fast they grow.
local terms = {}

---@class luacpi.Factor
---@field feature string
---@field power integer 0 to 3
---@field log boolean whether it is also multiplied by the feature's natural logarithm

---@class luacpi.Term
---@field name string such as "a*b^2"
---@field factors luacpi.Factor[]

---@param factor luacpi.Factor
---@return string
local function spell(factor)
  local parts = {}
  if factor.power > 0 then
    parts[1] = factor.feature .. (factor.power > 1 and "^" .. factor.power or "")
  end
  parts[#parts + 1] = factor.log and "log(" .. factor.feature .. ")" or nil
  return table.concat(parts, "*")
end

---@param factor luacpi.Factor
---@return number
local function growth(factor)
  return factor.power + (factor.log and 0.5 or 0)
end

---@param factors luacpi.Factor[]
---@return luacpi.Term
function terms.new(factors)
  table.sort(factors, function(left, right)
    if (left.power == 0) ~= (right.power == 0) then
      return right.power == 0
    end
    return growth(left) < growth(right)
      or growth(left) == growth(right) and left.feature < right.feature
  end)
  local names = {}
  for index, factor in ipairs(factors) do
    names[index] = spell(factor)
  end
  return { name = table.concat(names, "*"), factors = factors }
end

---@param spelling string
---@return luacpi.Term? # nil if it is not a product of powers and logarithms of features
function terms.parse(spelling)
  local factors, by_feature = {}, {}
  for part in (spelling:gsub("%s", "") .. "*"):gmatch("([^*]*)%*") do
    local logged = part:match("^log%((.*)%)$")
    local base, power = part:match("^(.*)%^([1-3])$")
    local feature = logged or base or part
    if not feature:find("^[%a_:$\x80-\xff][^()^+/-]*$") then
      return nil
    elseif not by_feature[feature] then
      by_feature[feature] = { feature = feature, power = 0, log = false }
      table.insert(factors, by_feature[feature])
    end
    local factor = by_feature[feature]
    factor.power = factor.power + (logged and 0 or tonumber(power or 1))
    if factor.power > 3 or logged and factor.log then
      return nil
    end
    factor.log = factor.log or logged ~= nil
  end
  return terms.new(factors)
end

---The logarithm of anything below 1 counts as 0.
---@param factor luacpi.Factor
---@param value number
---@return number
function terms.factor_value(factor, value)
  local power = value ^ factor.power
  return factor.log and (value > 1 and power * math.log(value) or 0.0) or power
end

---@param term luacpi.Term
---@param features luacpi.Features
---@return number? # nil if a feature is missing
function terms.value(term, features)
  local product = 1.0
  for _, factor in ipairs(term.factors) do
    local value = features[factor.feature]
    if type(value) ~= "number" then
      return nil
    end
    product = product * terms.factor_value(factor, value)
  end
  return product
end

---@param term luacpi.Term
---@return number # its degree, with a logarithm as a half
function terms.degree(term)
  local degree = 0
  for _, factor in ipairs(term.factors) do
    degree = degree + growth(factor)
  end
  return degree
end

---Whether `term` grows no faster than `bound` in any feature.
---@param term luacpi.Term
---@param bound luacpi.Term
---@return boolean
function terms.is_within(term, bound)
  local allowed = {}
  for _, factor in ipairs(bound.factors) do
    allowed[factor.feature] = growth(factor)
  end
  for _, factor in ipairs(term.factors) do
    if growth(factor) > (allowed[factor.feature] or 0) then
      return false
    end
  end
  return true
end

return terms
