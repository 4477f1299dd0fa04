-- Writes models.json, and the calls as CSV.
local collections = require("luacpi.collections")
local csv = require("luacpi.csv")
local json = require("luacpi.json")
local model = require("luacpi.model")
local statistics = require("luacpi.fit.statistics")

local files = {}

---@param ... any names and values in turn; a nil value is left out
---@return string # the members of an object
local function in_order(...)
  local fields, parts = table.pack(...), {}
  for index = 1, fields.n, 2 do
    local name, value = fields[index], fields[index + 1]
    parts[#parts + 1] = value ~= nil and ('"%s": %s'):format(name, json.encode(value)) or nil
  end
  return table.concat(parts, ", ")
end

---@param case luacpi.Case
---@return string
local function encode_case(case)
  local formula = case.formula
  local coefficients = formula and formula.coefficients or {}
  local terms = collections.map(formula and formula.terms or {}, function(term, index)
    return "{" .. in_order("term", term.name, "coefficient", coefficients[index]) .. "}"
  end)
  return ('\n    {%s,\n     "terms": [%s]}'):format(in_order(
    "when", case.when, "kind", case.kind, "share", case.share,
    "intercept", formula and formula.intercept, "r2", formula and case.r2 + 0.0,
    "mean", not formula and case.mean or nil, "spread", case.spread < 1e-6 and 0.0 or case.spread,
    "outliers", 1 - #case.inliers / #case.calls), table.concat(terms, ", "))
end

---@param annotation luacpi.Annotation
---@return string
local function encode_annotation(annotation)
  local func, cases = annotation.func, annotation.cases
  local shown = (cases[2] or cases[1].formula) and cases or {}
  return ('\n  {%s,\n   "cases": [%s]}'):format(in_order(
    "function", func.label, "module", func.module.name, "metric", annotation.metric,
    "calls", func.count, "recorded", #annotation.calls,
    "mean", statistics.mean(annotation.costs), "spread", statistics.deviation(annotation.costs)
  ), table.concat(collections.map(shown, encode_case), ","))
end

---@param file file*
---@param annotations luacpi.Annotation[]
function files.write_models(file, annotations)
  file:write("[", table.concat(collections.map(annotations, encode_annotation), ","), "\n]\n")
end

---@param functions luacpi.Watched[]
---@return string[] metrics
---@return string[] features those that were recorded, then those that a script added
local function columns_of(functions)
  local has, features, derived = {}, {}, {}
  for _, func in ipairs(functions) do
    for _, name in ipairs(func.feature_names) do
      features[#features + 1], has[name] = not has[name] and name or nil, true
    end
  end
  local measured = {}
  for _, func in ipairs(functions) do
    for _, call in ipairs(func.calls) do
      for name in pairs(call.features) do
        derived[#derived + 1], has[name] = not has[name] and name or nil, true
      end
    end
    for metric in pairs(func.metrics) do
      measured[metric] = true
    end
  end
  table.sort(derived)
  collections.extend(features, derived)
  return collections.filter(model.METRICS, function(metric) return measured[metric] end), features
end

---@param file file*
---@param functions luacpi.Watched[]
function files.write_calls(file, functions)
  local metrics, features = columns_of(functions)
  local columns = { { "function", "func.label" }, "thread", { "call", "number" } }
  local taken = collections.set("function thread call")
  for _, metric in ipairs(metrics) do
    table.insert(columns, metric)
    taken[metric] = true
  end
  for _, name in ipairs(features) do
    local title = taken[name] and "feature:" .. name or name
    table.insert(columns, { title, function(call) return call.features[name] end })
  end
  local add = csv.writer(file, columns)
  for _, func in ipairs(functions) do
    add(func.calls)
  end
end

return files
