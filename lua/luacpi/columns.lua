-- Ready-made columns for luacpi.table.
local collections = require("luacpi.collections")
local simulated = require("luacpi.simulated")
local summary = require("luacpi.summary")
local text = require("luacpi.text")

---@class luacpi.NamedColumn: luacpi.Column
---@field timed? boolean if given, shown only where `summary.is_timed` says the same

local HOT, WARM = 0.2, 0.05 -- shares of all cycles
local STALLED = 2 -- CPI

---@param field string
---@return fun(row: table): luacpi.Style?
local function heat_of(field)
  return function(row)
    local share = row[field] or 0
    return share >= HOT and "red" or share >= WARM and "yellow" or nil
  end
end

---@param row luacpi.Costs
---@return luacpi.Style?
local function cpi_style(row)
  return row.few_samples and "dim" or (row.cpi or 0) >= STALLED and "red" or "bold"
end

---@param row table
---@return string?
local function source_of(row)
  local last = row.last_line and row.last_line > row.line and "-" .. row.last_line or ""
  return row.file and ("%s:%s%s"):format(text.file_name(row.file), row.line or "?", last)
end

---@type table<string, luacpi.NamedColumn>
local columns = {
  share = {
    title = "cycles",
    value = "share",
    timed = true,
    format = text.percent,
    style = heat_of("share"),
  },
  total_share = {
    title = "+callees",
    value = "total_share",
    timed = true,
    format = text.percent,
    optional = 2,
  },
  cpi = { title = "CPI", value = text.cpi, style = cpi_style, timed = true },
  cpi_error = {
    title = "±",
    value = function(row) return text.shows_cpi(row.samples) and row.cpi_error or nil end,
    format = text.margin,
    style = "dim",
    optional = 5,
    timed = true,
  },
  executed = { title = "executed", value = "executed", format = text.short },
  own_executed = { title = "executed", value = "executed", format = text.short, timed = false },
  total_executed = {
    title = "+callees",
    value = "total_executed",
    format = text.short,
    optional = 2,
    timed = false,
  },
  calls = { title = "calls", value = "calls", format = text.short, optional = 3 },
  count = { title = "count", value = "count", format = text.short },
  length = { title = "length", value = "length", optional = 4 },
  iterations = { title = "iterations", value = "iterations", format = text.short },
  trips = {
    title = "per entry",
    value = "iterations_per_invocation",
    format = function(trips) return trips < 100 and ("%.1f"):format(trips) or text.short(trips) end,
    optional = 4,
  },
  cycles_per_iteration = {
    title = "cyc/iter",
    value = function(loop)
      return text.shows_cpi(loop.total_samples) and loop.cycles_per_iteration or nil
    end,
    timed = true,
    format = function(cycles) return cycles < 100 and text.ratio(cycles) or text.short(cycles) end,
    optional = 1,
  },
  address = { title = "address", value = "address", format = text.hex, style = "dim" },
  text = { title = "instruction", value = "text", shorten = "end" },
  name = { title = "name", value = "name", shorten = "end", style = "cyan" },
  func = {
    title = "function",
    value = function(row) return row.func.name end,
    shorten = "end",
    style = "cyan",
  },
  module = {
    title = "module",
    value = function(row) return row.module.name end,
    shorten = "end",
    optional = 1,
  },
  thread = {
    title = "thread",
    value = function(row)
      return ("%d.%d %s"):format(row.process.index, row.index, row.name or "")
    end,
    shorten = "end",
    style = "cyan",
  },
  source = { title = "line", value = source_of, shorten = "start" },
  place = {
    title = "where",
    value = function(row) return source_of(row) or row.module.name end,
    shorten = "start",
    optional = 1,
  },
}

---@param event string
---@return luacpi.Column
local function event_column(event)
  local function value(row)
    return row.events[event]
  end
  return { title = event, value = value, format = text.short }
end

---The columns of these names. "events" stands for one column for each further event, and "misses"
---for the simulated figures. Where counts are all that a profile has to show, they are shown in
---full.
---@param profile luacpi.Profile
---@param names string between spaces: "share cpi func"
---@return luacpi.Column[]
return function(profile, names)
  local chosen, is_timed = {}, summary.is_timed(profile)
  for name in names:gmatch("%S+") do
    local column = columns[name]
    if name == "events" then
      for _, event in ipairs(profile.event_names) do
        chosen[#chosen + 1] = event_column(event)
      end
    elseif name == "misses" then
      collections.extend(chosen, simulated.columns(profile))
    elseif not column then
      error("there is no column `" .. name .. "`", 2)
    elseif column.timed == nil or column.timed == is_timed then
      local in_full = column.format == text.short and not is_timed
      chosen[#chosen + 1] = setmetatable({ format = in_full and text.count or nil }, {
        __index = column,
      })
    end
  end
  return chosen
end
