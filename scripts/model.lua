local collections = require("luacpi.collections")
local fit = require("luacpi.fit")
local luacpi = require("luacpi")
local model = require("luacpi.model")
local native = require("luacpi.native")
local report = require("luacpi.model.report")
local summary = require("luacpi.summary")
local text = require("luacpi.text")

local SIDE_EFFECT_ADVICE = "Any metric but executed takes another run: allow that with "
  .. "--prepare CMD or --twice."

---@type luacpi.SavedAnnotation[]?
local saved
---@type luacpi.Metric[]?
local metrics

---@param label string
---@return string # without the file that tells it from a namesake
local function without_file(label)
  return (label:gsub(" %([^()]*%)$", ""))
end

---@param patterns string[]
---@param name string
---@return boolean # also if there are no patterns
local function is_chosen(patterns, name)
  return not patterns[1] or collections.filter(patterns, function(pattern)
    return native.function_is_named(name, pattern)
  end)[1] ~= nil
end

---@param options table<string, any>
local function set_up(options)
  if options.min_r2 < 0 or options.min_r2 > 1 then
    luacpi.fail("model.lua: --min-r2 takes a number from 0 to 1, not %s", options.min_r2)
  elseif options.tolerance < 0 or options.time_tolerance < 0 then
    luacpi.fail("model.lua: a tolerance cannot be negative")
  end
  local wanted = collections.set((table.concat(options.metric, " "):gsub(",", " ")))
  metrics = next(wanted)
    and collections.filter(model.METRICS, function(name) return wanted[name] end)
  for _, name in ipairs(collections.keys(wanted)) do
    if not collections.set(model.METRICS)[name] then
      luacpi.fail("unknown metric '%s'; there are %s", text.escape(name),
        table.concat(model.METRICS, ", "))
    end
  end
  saved = options.check and collections.filter(require("luacpi.model.saved").read(options.check),
    function(annotation)
      return (not metrics or wanted[annotation.metric])
        and is_chosen(options["function"], without_file(annotation.name))
    end)
  if saved and not saved[1] then
    luacpi.fail("%s has no annotation for these functions and metrics", text.escape(options.check))
  end
end

---With --check, what is not given is taken from the saved annotations.
---@param options table<string, any>
---@return string[]
local function recording(options)
  local words, seen = {}, {}
  local function add(option, value)
    local word = option .. value
    words[#words + 1], seen[word] = not seen[word] and word or nil, true
  end
  for _, pattern in ipairs(options["function"]) do
    add("--function=", pattern)
  end
  for _, metric in ipairs(metrics or {}) do
    add("--metric=", metric)
  end
  for _, annotation in ipairs(saved or {}) do
    add("--metric=", annotation.metric)
    if not options["function"][1] then
      add("--function=", without_file(annotation.name))
    end
  end
  return words
end

---@param profile luacpi.Profile
---@param patterns string[]
---@return luacpi.Watched[]
local function chosen_functions(profile, patterns)
  local all, is_given = profile:watched(), collections.set(patterns)
  local chosen = collections.filter(all, function(func)
    return is_given[func.pattern] or is_chosen(patterns, func.name)
  end)
  if not chosen[1] then
    luacpi.fail("this profile has no calls of such a function; record them with --function")
  end
  return chosen
end

---@type luacpi.Script
return {
  about = "The cost of functions as formulas of their inputs",
  needs = { "calls" },
  options = {
    ["function"] = { many = true, value = "NAME", help = "a function to model; patterns allowed" },
    metric = { many = true, value = "LIST", help = "any of " .. table.concat(model.METRICS, ",") },
    min_r2 = { default = fit.MIN_R2, help = "the least R² that a formula must have" },
    check = { value = "FILE", help = "exit 1 if a cost got worse than in this models.json" },
    tolerance = { default = 5, value = "PERCENT", help = "how far --check lets a count grow" },
    time_tolerance = { default = 100, value = "PERCENT", help = "likewise for times" },
  },
  setup = set_up, -- before a new recording can replace the saved annotations
  recording = recording,
  report = function(profile, options)
    local functions = chosen_functions(profile, options["function"])
    local annotations =
      model.annotate_all(functions, { metrics = metrics, min_r2 = options.min_r2 })
    summary.print_heading(profile)
    if summary.notes(profile, summary.print_entry)["side effect"] then
      summary.print_entry("", SIDE_EFFECT_ADVICE)
    end
    report.print(functions, annotations, metrics)
    if annotations[1] then
      report.write(functions, annotations, options.check)
    end
    if saved then
      return report.check(saved, annotations,
        { exact = options.tolerance, time = options.time_tolerance })
    end
    for _, func in ipairs(functions) do
      if not func.module and not func.inlined then
        luacpi.fail("unknown function '%s'", text.escape(func.name))
      end
    end
  end,
}
