-- Annotations in words and formulas, for the terminal, the plots and the page alike.
local collections = require("luacpi.collections")
local model = require("luacpi.model")
local statistics = require("luacpi.fit.statistics")
local text = require("luacpi.text")

local wording = {}

local FEW_CALLS = 8

---@param number number
---@return string # with four significant digits, or all before the point
function wording.number(number)
  local size = math.abs(number)
  return size >= 1000 and size < 1e15 and text.count(collections.round(number))
    or ("%.4g"):format(number + 0.0)
end

---@param formula luacpi.Formula
---@return string # such as "3*n^2 - 4*n + 7"
function wording.formula(formula)
  local parts = {}
  local function add(coefficient, factor)
    local sign = parts[1] and (coefficient < 0 and " - " or " + ") or coefficient < 0 and "-" or ""
    table.insert(parts, sign .. wording.number(math.abs(coefficient)) .. factor)
  end
  for index, term in ipairs(formula.terms) do
    add(formula.coefficients[index], "*" .. term.name)
  end
  if formula.intercept ~= 0 or not parts[1] then
    add(formula.intercept, "")
  end
  return table.concat(parts)
end

---@param metric luacpi.Metric
---@return string # with its unit, where the name does not give that
function wording.metric(metric)
  return model.IS_TIME[metric] and metric .. " (ns)" or metric
end

---@class luacpi.CaseWords
---@field when string? nil for a case that has all calls
---@field cost string
---@field quality string

---@param annotation luacpi.Annotation
---@param case luacpi.Case
---@return string cost
---@return string quality
local function unexplained(annotation, case)
  local costs = collections.pick(annotation.costs, case.calls)
  local reason = #costs < FEW_CALLS and "too few calls"
    or case.r2 > 0 and ("the best has R² %.2f"):format(math.floor(100 * case.r2) / 100)
    or "no feature explains it"
  local low, middle, high = statistics.quantile(costs, 0.05), statistics.median(costs),
    statistics.quantile(costs, 0.95)
  return "no formula: " .. reason, ("median %s, 90%% from %s to %s")
    :format(wording.number(middle), wording.number(low), wording.number(high))
end

---@param annotation luacpi.Annotation
---@param case luacpi.Case
---@return luacpi.CaseWords
function wording.case(annotation, case)
  local share, words = ("%.3g%%"):format(100 * case.share), {}
  local when = case.when ~= "" and "when " .. case.when or nil
  if case.kind == "cluster" then
    words.when = (when and when .. ", " or "") .. "with probability " .. share
  else
    words.when = when and ("%s (%s)"):format(when, share)
  end
  if not case.formula then
    words.cost, words.quality = unexplained(annotation, case)
    return words
  end
  local outliers = #case.calls - #case.inliers
  local remarks = { case.kind == "formula" and ("R² %.3f"):format(case.r2) or nil }
  table.insert(remarks, case.spread < 1e-6 and "exact"
    or "±" .. wording.number(tonumber(("%.2g"):format(case.spread)) or 0))
  remarks[#remarks + 1] = outliers > 0
    and ("%.2g%% outliers"):format(100 * outliers / #case.calls) or nil
  words.cost = wording.formula(case.formula)
  words.quality = table.concat(remarks, ", ")
  return words
end

---@param func luacpi.Watched
---@return string # "300 calls, in libz.so.1"
function wording.extent(func)
  local calls = text.counted(func.count or 0, "call")
  return ("%s, in %s"):format(calls, func.module and func.module.name)
end

---@param func luacpi.Watched
---@return string? # why it has no calls
local function absence(func)
  if not func.module then
    local advice = func.similar and ("; did you mean '%s'?"):format(func.similar)
      or ". In a stripped program only exported functions have names."
    return func.inlined and "was always inlined, so there are no calls to record. Mark it "
      .. "__attribute__((noinline)), or name a function that calls it."
      or "is no function of the program or its libraries" .. advice
  elseif not func.count then
    return "could not be probed in a native run; the metric `executed` needs none."
  elseif func.count == 0 then
    return func.inlined and "was always inlined: its own copy never ran, so there are no calls to "
      .. "record. Mark it __attribute__((noinline)), or name a function that calls it."
      or "was never called."
  end
end

---@param func luacpi.Watched
---@return string[] # sentences that follow its name, on what limits its annotations
function wording.limits(func)
  local missing = absence(func)
  if missing then
    return { missing }
  end
  local said = {}
  local function add(condition, sentence, ...)
    said[#said + 1] = condition and sentence:format(...) or nil
  end
  add(not func.debug_info, "has no debug information, so its only features are the argument "
    .. "registers. Build %s with -g, or install its debug symbols.", func.module.name)
  add(func.debug_info == "declaration", "has no debug information. Its parameters are as the "
    .. "program declares them, and are called arg1, arg2 and so on.")
  add(func.inlined, "was also inlined in places, and those calls are not seen.")
  add(func.unreadable, "has parameters that the compiler removed or split up: %s. Argument "
    .. "registers stand in for them; gcc's -fno-ipa-sra keeps their names.", func.unreadable)
  add((func.abandoned or 0) > 0, "did not return from %s of the sample; those are left out.",
    text.counted(func.abandoned or 0, "call"))
  return said
end

return wording
