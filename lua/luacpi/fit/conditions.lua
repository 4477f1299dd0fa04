-- When a case applies: conditions on features, their spelling, and their truth for a call.
local collections = require("luacpi.collections")

local conditions = {}

---Has exactly one of the optional fields.
---@class luacpi.Condition
---@field feature string
---@field labels? string[] the values that it may have, as text; "nil" stands for missing
---@field present? true
---@field at_most? number
---@field above? number

---@param label string
---@return string
local function quote(label)
  return label:find("^%-?[%w_:.]+$") and label or '"' .. label:gsub('["\\]', "\\%0") .. '"'
end

---@param number number
---@return string # that reads back as the same number
local function numeral(number)
  return tonumber(tostring(number)) == number and tostring(number) or ("%.17g"):format(number)
end

---@param condition luacpi.Condition
---@return string
local function spell(condition)
  local labels = condition.labels and collections.map(condition.labels, quote)
  if labels then
    return labels[2] and ("in {%s}"):format(table.concat(labels, ", ")) or "== " .. labels[1]
  end
  local limit = condition.above or condition.at_most
  return limit and (condition.above and "> " or "<= ") .. numeral(limit) or "~= nil"
end

---Leaves out what a later condition implies.
---@param list luacpi.Condition[]
---@return string # such as "mode > 10 and kind in {A, B}"
function conditions.spell(list)
  local parts = {}
  for index, condition in ipairs(list) do
    local is_implied = false
    for _, later in ipairs({ table.unpack(list, index + 1) }) do
      is_implied = is_implied or later.feature == condition.feature
        and (condition.present or condition.above and later.above
          or condition.at_most and later.at_most or condition.labels and later.labels) ~= nil
    end
    parts[#parts + 1] = not is_implied and condition.feature .. " " .. spell(condition) or nil
  end
  return table.concat(parts, " and ")
end

---@param source string
---@param at integer
---@return string? label
---@return integer? following
local function parse_label(source, at)
  local position = source:match('^%s*"()', at)
  if not position then
    return source:match('^%s*([^%s,{}"]+)%s*()', at)
  end
  local start = position
  while position and source:sub(position, position) ~= '"' do
    position = source:match('^\\.()', position) or source:match('^[^"\\]+()', position)
  end
  return position and (source:sub(start, position - 1):gsub("\\(.)", "%1")),
    position and source:match('^"%s*()', position)
end

---@param source string
---@param at integer
---@return luacpi.Condition?
---@return integer? following
local function parse_one(source, at)
  local feature, after = source:match("^%s*([^%s<>=~!]+)%s*()", at)
  local operator, position = source:match("^([<>=~!]=?)()", after or #source + 1)
  if operator then
    local label, following = parse_label(source, position)
    local number = tonumber(label or "")
    return label and operator == "==" and { feature = feature, labels = { label } }
      or label == "nil" and operator:find("[~!]=") and { feature = feature, present = true }
      or number and operator == "<=" and { feature = feature, at_most = number }
      or number and operator == ">" and { feature = feature, above = number } or nil, following
  end
  local labels = {}
  position = feature and source:match("^in%s*{()", after)
  while position do
    local label, following = parse_label(source, position)
    if not following then
      return nil
    end
    table.insert(labels, label)
    if source:find("^}", following) then
      return { feature = feature, labels = labels }, source:match("^}%s*()", following)
    end
    position = source:match("^,()", following)
  end
end

---@param source string
---@return luacpi.Condition[]? # nil if `spell` could not have written it
function conditions.parse(source)
  local list, position = {}, source:find("%S")
  while position do
    local condition, following = parse_one(source, position)
    if not (condition and following) then
      return nil
    end
    table.insert(list, condition)
    position = source:match("^and%s()", following)
    if not position and following <= #source then
      return nil
    end
  end
  return list
end

---@param condition luacpi.Condition
---@param value any
---@return boolean
local function is_met(condition, value)
  if condition.labels then
    return collections.set(condition.labels)[tostring(value)] or false
  elseif condition.present or type(value) ~= "number" then
    return condition.present and value ~= nil or false
  end
  return value <= (condition.at_most or math.huge) and value > (condition.above or -math.huge)
end

---@param list luacpi.Condition[]
---@param features luacpi.Features
---@return boolean
function conditions.hold(list, features)
  for _, condition in ipairs(list) do
    if not is_met(condition, features[condition.feature]) then
      return false
    end
  end
  return true
end

return conditions
