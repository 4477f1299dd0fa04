-- Reads models.json, as luacpi wrote it or as someone edited it.
local collections = require("luacpi.collections")
local conditions = require("luacpi.fit.conditions")
local json_reader = require("luacpi.json_reader")
local model = require("luacpi.model")
local terms = require("luacpi.fit.terms")

local saved = {}

---What is expected of the calls under one condition. Clusters come to one of these together.
---@class luacpi.SavedCase
---@field when string
---@field conditions luacpi.Condition[]
---@field formula luacpi.Formula for clusters and unexplained costs, just their mean
---@field is_mean boolean
---@field spread number
---@field outliers number
---@field share number

---@class luacpi.SavedAnnotation
---@field name string
---@field metric luacpi.Metric
---@field recorded number calls
---@field cases luacpi.SavedCase[]

local LARGEST_MIB, MOST_CASES, MOST_TERMS, LONGEST_TEXT = 4, 1000, 16, 1 << 16
local LARGEST_NUMBER = 1e100
local KINDS = { string = "text in double quotes", number = "a number", array = "an array" }

---@param document luacpi.JsonDocument
---@param object table
---@param name string
---@param kind "string"|"number"|"array"
---@param default? any without one the field is required
---@return any
local function field(document, object, name, kind, default)
  local value = object[name]
  if value == nil and default == nil then
    document:fail(object, 'this object needs "%s", which is %s', name, KINDS[kind])
  elseif value == nil then
    return default
  elseif (document:is_array(value) and "array" or type(value)) ~= kind then
    document:fail(object, '"%s" must be %s', name, KINDS[kind])
  elseif kind == "string" and #value > LONGEST_TEXT then
    document:fail(object, '"%s" may have at most %d bytes', name, LONGEST_TEXT)
  elseif kind == "number" and math.abs(value) > LARGEST_NUMBER then
    document:fail(object, '"%s" must be below %g in size', name, LARGEST_NUMBER)
  end
  return kind == "number" and value + 0.0
    or type(value) == "string" and value:gsub("\u{a0}", " "):match("%S.*%f[%s\0]") or value
end

---@param document luacpi.JsonDocument
---@param array table
---@param what string
---@param most number
---@return table[]
local function objects(document, array, what, most)
  if #array > most then
    document:fail(array, "there may be at most %d %s here", most, what)
  end
  for _, item in ipairs(array) do
    if type(item) ~= "table" or document:is_array(item) then
      document:fail(array, "each of the %s must be an object", what)
    end
  end
  return array
end

---@param document luacpi.JsonDocument
---@param object table
---@param name string
---@return number # 0 if it is absent
local function amount(document, object, name)
  local value = field(document, object, name, "number", 0.0)
  if value < 0 then
    document:fail(object, '"%s" cannot be negative', name)
  end
  return value
end

---@param document luacpi.JsonDocument
---@param object table
---@return luacpi.SavedCase
local function read_case(document, object)
  local when = field(document, object, "when", "string"):match("%S.*") or ""
  local is_mean = object.intercept == nil and object.mean ~= nil
  local formula = { terms = {}, coefficients = {} }
  formula.intercept = field(document, object, is_mean and "mean" or "intercept", "number")
  local listed = objects(document, field(document, object, "terms", "array"), "terms", MOST_TERMS)
  for index, item in ipairs(listed) do
    local spelling = field(document, item, "term", "string")
    formula.coefficients[index] = field(document, item, "coefficient", "number")
    formula.terms[index] = terms.parse(spelling)
      or document:fail(item, "'%s' is no term like n, n^2, n*log(n) or a*b^2", spelling:sub(1, 80))
  end
  return {
    when = when, formula = formula, is_mean = is_mean,
    conditions = conditions.parse(when) or document:fail(object,
      "'%s' is no condition like n <= 10, n > 10, kind == A, kind in {A, B} or p.n ~= nil, "
      .. "or several joined by 'and'", when:sub(1, 80)),
    spread = amount(document, object, "spread"), outliers = amount(document, object, "outliers"),
    share = object.share == nil and 1.0 or amount(document, object, "share"),
  }
end

---@param sum luacpi.SavedCase takes in the other
---@param level luacpi.SavedCase
local function pool(sum, level)
  local share = sum.share + level.share
  local part, gap = level.share / share, level.formula.intercept - sum.formula.intercept
  sum.spread = math.sqrt((1 - part) * sum.spread ^ 2 + part * level.spread ^ 2
    + part * (1 - part) * gap ^ 2)
  sum.formula.intercept, sum.share, sum.is_mean = sum.formula.intercept + part * gap, share, true
end

---@param document luacpi.JsonDocument
---@param object table
---@return luacpi.SavedCase[]
local function read_cases(document, object)
  local listed = objects(document, field(document, object, "cases", "array"), "cases", MOST_CASES)
  if not listed[1] then
    listed = { { when = "", terms = listed, mean = field(document, object, "mean", "number"),
      spread = amount(document, object, "spread") } }
  end
  local cases, by_condition = {}, {}
  for _, item in ipairs(listed) do
    local case = read_case(document, item)
    local earlier = by_condition[case.when]
    if not earlier then
      by_condition[case.when] = case
      table.insert(cases, case)
    elseif earlier.formula.terms[1] or case.formula.terms[1] or earlier.share + case.share == 0 then
      document:fail(item,
        'cases with the same "when" are clusters, which have a share and no terms')
    else
      pool(earlier, case)
    end
  end
  return cases
end

---Ends the script with a message that names the line, if anything is wrong.
---@param path string
---@return luacpi.SavedAnnotation[]
function saved.read(path)
  local document = json_reader.read(path, LARGEST_MIB)
  local root, is_metric = document.root, collections.set(model.METRICS)
  if type(root) ~= "table" or next(root) == nil then
    document:fail(1, "there are no annotations here; model.lua writes them as an array of objects")
  end
  local listed = document:is_array(root) and objects(document, root, "annotations", math.huge)
  return collections.map(listed or { root }, function(object)
    local name = field(document, object, "function", "string")
    local metric = field(document, object, "metric", "string")
    if not name:find("^[^%c]+$") then
      document:fail(object, '"function" must be a name')
    elseif not is_metric[metric:lower()] then
      document:fail(object, "'%s' is no metric; there are %s", metric:sub(1, 80),
        table.concat(model.METRICS, ", "))
    end
    local recorded = amount(document, object, "recorded")
    return {
      name = name, metric = metric:lower(), cases = read_cases(document, object),
      recorded = recorded > 0 and recorded or math.huge,
    }
  end)
end

return saved
