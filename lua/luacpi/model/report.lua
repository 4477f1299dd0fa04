-- All that model.lua prints and writes, for it and for scripts that derive features first.
local check = require("luacpi.model.check")
local collections = require("luacpi.collections")
local files = require("luacpi.model.files")
local luacpi = require("luacpi")
local model = require("luacpi.model")
local native = require("luacpi.native")
local plots = require("luacpi.model.plots")
local session = require("luacpi.session")
local text = require("luacpi.text")
local wording = require("luacpi.model.wording")

local report = {}

local NAMED_AT_MOST = 5 -- functions that a pattern took in, and that were never called

---@param sentence string
---@param indent string
---@param style luacpi.Style?
local function print_wrapped(sentence, indent, style)
  for _, line in ipairs(text.wrap(text.escape(sentence), text.page_width() - #indent)) do
    print(indent .. text.paint(line, style))
  end
end

---@param start string
---@param quality string
local function print_case(start, quality)
  start = text.escape(start)
  local fits = text.width(start) + 3 + text.width(quality) <= text.page_width()
  print(start .. (fits and "   " or "\n      ") .. text.paint(quality, "dim"))
end

---@param annotation luacpi.Annotation
local function print_annotation(annotation)
  local metric = "  " .. wording.metric(annotation.metric)
  if annotation.cases[2] then
    print(metric)
  end
  for _, case in ipairs(annotation.cases) do
    local words = wording.case(annotation, case)
    local start = words.when and "    " .. words.when .. ": "
      or metric .. (case.formula and " = " or ": ")
    print_case(start .. words.cost, words.quality)
  end
end

---@param func luacpi.Watched
---@param annotations luacpi.Annotation[] of all functions
---@param metrics luacpi.Metric[]
local function print_function(func, annotations, metrics)
  local own = collections.filter(annotations, function(each) return each.func == func end)
  local sampled = own[1] and #own[1].calls < func.count
    and ("; %s recorded"):format(text.count(#own[1].calls)) or ""
  print(("\n%s  %s"):format(text.paint(text.escape(func.label), "bold"),
    text.paint(text.escape(wording.extent(func)) .. sampled, "dim")))
  local fitted = {}
  for _, annotation in ipairs(own) do
    print_annotation(annotation)
    fitted[annotation.metric] = true
  end
  for _, metric in ipairs(func.calls[1] and metrics or {}) do
    if func.metrics[metric] and not fitted[metric] then
      print(("  %s: could not be measured here"):format(metric))
    end
  end
  for _, sentence in ipairs(wording.limits(func)) do
    print_wrapped("It " .. sentence, "  ", "yellow")
  end
end

---@param functions luacpi.Watched[]
local function print_uncalled(functions)
  local by_pattern, is_called = collections.groups(), {}
  for _, func in ipairs(functions) do
    for _, name in ipairs((func.count or 0) > 0 and { func.name, func.pattern } or {}) do
      is_called[name] = true
    end
  end
  local uncalled = collections.filter(functions, function(func)
    return not is_called[func.name] and not is_called[func.pattern]
  end)
  for _, func in ipairs(uncalled) do
    table.insert(by_pattern[func.pattern], func)
  end
  for _, func in ipairs(uncalled) do
    local others = by_pattern[func.pattern]
    local sentence = #others <= NAMED_AT_MOST and func.label .. " " .. wording.limits(func)[1]
      or func == others[1]
        and ("%d functions that '%s' names were never called."):format(#others, func.pattern)
    if sentence then
      print()
      print_wrapped(sentence, "", "yellow")
    end
  end
end

---@param functions luacpi.Watched[]
---@param annotations luacpi.Annotation[]
---@param metrics? luacpi.Metric[] those that were asked for
function report.print(functions, annotations, metrics)
  for _, func in ipairs(functions) do
    if (func.count or 0) > 0 then
      print_function(func, annotations, metrics or model.METRICS)
    end
  end
  print_uncalled(functions)
end

---@param path string?
---@return string?
local function identity(path)
  return path and select(2, native.modified(path))
end

---@param functions luacpi.Watched[]
---@param annotations luacpi.Annotation[]
---@param baseline? string a file that must not be overwritten
function report.write(functions, annotations, baseline)
  local is_baseline = identity(baseline)
    and identity(baseline) == identity(session.folder .. "/models.json")
  local name = is_baseline and "models.new.json" or "models.json"
  files.write_models(luacpi.create(name), annotations)
  files.write_calls(luacpi.create("calls.csv"), functions)
  plots.write(luacpi.create("models.pdf"), "pdf", annotations)
  plots.write(luacpi.create("models.svg"), "svg", annotations)
  print(("\nWrote %s, calls.csv, models.pdf and models.svg in %s")
    :format(name, text.escape(session.folder)))
end

---@param saved luacpi.SavedAnnotation[]
---@param annotations luacpi.Annotation[]
---@param tolerances { exact: number, time: number } in percent
---@return boolean passed
function report.check(saved, annotations, tolerances)
  local by_name, failed = collections.groups(), 0
  for _, annotation in ipairs(annotations) do
    local func = annotation.func
    for _, name in ipairs({ func.label, func.name, func.plain_name }) do
      local known = by_name[text.repair(name)]
      known[annotation.metric] = name ~= func.label and known[annotation.metric] or annotation
    end
  end
  print()
  for _, expected in ipairs(saved) do
    local annotation = by_name[expected.name][expected.metric]
    local tolerance = tolerances[model.IS_TIME[expected.metric] and "time" or "exact"] / 100
    local reasons = annotation and check.compare(expected, annotation, tolerance)
      or { "this run has no such calls to check" }
    for _, reason in ipairs(reasons) do
      print_wrapped(("%s, %s: %s"):format(expected.name, expected.metric, reason), "", "red")
    end
    failed = failed + (reasons[1] and 1 or 0)
  end
  print(failed > 0 and text.paint(("Failed: %d of %d annotations"):format(failed, #saved), "red")
    or text.paint(("Passed: %d of %d annotations hold"):format(#saved, #saved), "green"))
  return failed == 0
end

return report
