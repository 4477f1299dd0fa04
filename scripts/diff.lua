local compare = require("luacpi.compare")
local layout = require("luacpi.table")
local luacpi = require("luacpi")
local text = require("luacpi.text")

local TITLES = { cycles = "Cycles", executed = "Instructions executed" }

---@class luacpi.Change
---@field name string
---@field module string?
---@field old integer
---@field new integer
---@field before luacpi.Side?
---@field after luacpi.Side?

---@type luacpi.Profile
local baseline

---@param row luacpi.Change
---@return string
local function percent(row)
  if row.old == row.new then
    return "0%"
  elseif row.old == 0 or row.new == 0 then
    return row.old == 0 and "new" or "gone"
  elseif row.new >= 10 * row.old then
    return "×" .. text.ratio(row.new / row.old)
  end
  return ("%+.2f%%"):format(100 * (row.new - row.old) / row.old)
end

---@param row luacpi.Change
---@return luacpi.Style?
local function style(row)
  return row.new > row.old and "red" or row.new < row.old and "green" or nil
end

---One column, so that a narrow page keeps both figures or neither.
---@param row luacpi.Change
---@return string?
local function cpi_change(row)
  local function cpi(side)
    return side and (side.cycles or 0) > 0 and text.ratio(side.cpi)
  end
  local before, after = cpi(row.before), cpi(row.after)
  return (before or after) and ("%s → %4s"):format(before or "-", after or "-") or nil
end

---@param title string
---@param rows luacpi.Change[]
local function show(title, rows)
  layout.print(title, rows, {
    { title = "before", value = "old", format = text.count, optional = 1 },
    { title = "after", value = "new", format = text.count },
    { title = "change", style = style, value = function(row)
      return (row.new > row.old and "+" or "") .. text.count(row.new - row.old)
    end },
    { title = "", value = percent, style = style },
    { title = "CPI", value = cpi_change, optional = 3 },
    { title = "", value = "name", shorten = "end" },
    { title = "module", value = "module", shorten = "end", optional = 2, style = "dim" },
  })
end

---@param profile luacpi.Profile
---@param field "executed"|"cycles"
---@return luacpi.Change[] changed the largest change first
---@return luacpi.Change sum of the functions that pass --filter
local function changes(profile, field)
  local changed, sum = {}, { name = "functions that pass the filter", old = 0, new = 0 }
  for _, pair in ipairs(compare.functions(baseline, profile)) do
    local row = pair --[[@as luacpi.Change]]
    row.old, row.new = row.before and row.before[field] or 0, row.after and row.after[field] or 0
    sum.old, sum.new = sum.old + row.old, sum.new + row.new
    changed[#changed + 1] = row.old ~= row.new and row or nil
  end
  table.sort(changed, function(left, right)
    local first, second = math.abs(left.new - left.old), math.abs(right.new - right.old)
    return first > second or first == second and left.name < right.name
  end)
  return changed, sum
end

---@param sum luacpi.Change
---@param limit number
---@return boolean
local function gate(sum, limit)
  local passed = (sum.new - sum.old) * 100 <= limit * sum.old
  local growth = 100 * (sum.new - sum.old) / math.max(sum.old, 1)
  local verdict = ("%s: executed instructions changed by %+.4g%%, and the limit is %+g%%")
    :format(passed and "Passed" or "Failed", growth, limit)
  print("\n" .. text.paint(verdict, passed and "green" or "red"))
  return passed
end

---@type luacpi.Script
return {
  about = "What changed since another profile, by function",
  wants = function(options)
    return options.fail_above and not options.cycles and { "counts" } or { "counts", "samples" }
  end,
  options = {
    baseline = { required = true, value = "DIR", help = "the profile to compare with" },
    fail_above = {
      type = "number",
      value = "PERCENT",
      help = "exit 1 if executed instructions grew by more",
    },
    cycles = { default = false, help = "compare cycles, not executed instructions" },
    limit = { default = 20, least = 0, help = "how many functions to show" },
  },
  setup = function(options) -- before a new recording can replace it
    baseline = luacpi.load(options.baseline)
  end,
  report = function(profile, options)
    local counted = baseline.executed and profile.executed
    local field = counted and not options.cycles and "executed" or "cycles"
    if options.fail_above and not counted then
      luacpi.fail("--fail-above needs counts in both profiles; record them with --collect counts")
    elseif not (baseline[field] and profile[field]) then
      local wanted = options.cycles and "samples" or "counts"
      luacpi.fail("one of the profiles has no %s; record both with --collect %s", wanted, wanted)
    end

    print("before: " .. text.escape(baseline.command))
    print("after:  " .. text.escape(profile.command))
    local changed, sum = changes(profile, field)
    local whole = { name = "whole program", old = baseline[field], new = profile[field] }
    whole.before, whole.after = baseline, profile
    show(TITLES[field], { whole, profile.filter and sum })
    local shown = math.min(options.limit, #changed)
    show(("Functions that changed (%d of %d)"):format(shown, #changed),
      table.move(changed, 1, shown, 1, {}))
    if options.fail_above then
      sum = field == "executed" and sum or select(2, changes(profile, "executed"))
      return gate(sum, options.fail_above)
    end
  end,
}
