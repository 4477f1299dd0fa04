local columns = require("luacpi.columns")
local layout = require("luacpi.table")
local luacpi = require("luacpi")
local simulated = require("luacpi.simulated")
local summary = require("luacpi.summary")
local text = require("luacpi.text")

---@param profile luacpi.Profile
local function print_levels(profile)
  layout.print("Simulated levels", profile.caches, {
    { title = "level", value = "name", format = string.upper, left = true },
    { title = "shape", value = simulated.describe, left = true },
  })
end

---@param profile luacpi.Profile
local function print_totals(profile)
  local function total(figure)
    return profile[figure.field]
  end
  local function per_thousand(figure)
    return ("%.2f"):format(1000 * total(figure) / math.max(profile.executed or 0, 1))
  end
  local function of_accesses(figure)
    local is_of_data = figure.field == "l1d_misses" or figure.field == "dtlb_misses"
    return is_of_data and total(figure) / math.max(profile.reads + profile.writes, 1) or nil
  end
  layout.print("Totals", simulated.figures(profile), {
    { title = "", value = "label", left = true },
    { title = "count", value = total, format = text.count, style = "bold" },
    { title = "per 1,000 instructions", value = per_thousand },
    { title = "of accesses", value = of_accesses, format = text.percent, missing = "" },
  })
end

---@param name string such as "l1d", "LL" or "branch_misses"
---@return luacpi.SimulatedFigure
local function figure_named(name)
  local names, found = {}, nil
  for index, figure in ipairs(simulated.FIGURES) do
    names[index] = figure.title:lower()
    found = (name:lower() == names[index] or name:lower() == figure.field) and figure or found
  end
  if not found then
    luacpi.fail("--by takes one of %s, not '%s'", table.concat(names, ", "), name)
  end
  return found --[[@as luacpi.SimulatedFigure]]
end

---@type luacpi.Script
return {
  about = "Simulated cache, TLB and branch misses, and the code that has them",
  needs = { "counts", "cache" },
  wants = { "samples" },
  options = {
    by = { default = "l1d", value = "NAME", help = "rank by l1d, l1i, l2, ll, dtlb or branch" },
    top = { least = 0, help = "rows in each table (default: 10 functions, 5 of the rest)" },
  },
  setup = function(options)
    figure_named(options.by)
  end,
  report = function(profile, options)
    local by = figure_named(options.by)
    if not profile[by.field] then
      luacpi.fail("this profile was simulated without an L2; try --by ll")
    end
    local function show(title, rows, names)
      while rows[1] and (rows[#rows][by.field] or 0) == 0 do
        table.remove(rows)
      end
      title = ("%s, by %s"):format(title, (by.label:gsub("^%u%l", string.lower)))
      local chosen = columns(profile, "cpi misses events " .. names)
      for _, column in ipairs(chosen) do
        if column.value == by.field then
          column.optional = nil
        end
      end
      layout.print(title, rows, chosen)
    end
    local function top(list, limit)
      return list(profile, { by = by.field, limit = options.top or limit })
    end

    summary.print(profile)
    print_levels(profile)
    print_totals(profile)
    if #profile:threads({ all = true, limit = 2 }) > 1 then
      show("Threads", top(profile.threads, 10), "thread")
    end
    show("Functions", top(profile.functions, 10), "func module")
    show("Loops", top(profile.loops, 5), "address func place")
    if #profile.tables.lines > 0 then
      local lines = {}
      for _, line in ipairs(profile:lines({ by = by.field })) do
        lines[#lines + 1] = line.file and #lines < (options.top or 5) and line or nil
      end
      show("Lines", lines, "func source")
    end
    show("Instructions", top(profile.instructions, 5), "address text func")
  end,
}
