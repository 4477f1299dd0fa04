-- Ready-made columns for luacpi.table.
local text = require("luacpi.text")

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

---A figure from samples is left out when the whole run drew none.
---@param field string
---@return fun(row: table): any
local function if_sampled(field)
  return function(row)
    return row._scope.analysis.scope:total("samples") > 0 and row[field] or nil
  end
end

---@param row luacpi.Costs
---@return string?
local function marked_cpi(row)
  local cpi = (row.samples or 0) > 0 and text.ratio(row.cpi) or nil
  return cpi and (row.few_samples and "~" or "") .. cpi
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

---@type table<string, luacpi.Column>
local columns = {
  share = {
    title = "cycles",
    value = if_sampled("share"),
    format = text.percent,
    style = heat_of("share"),
  },
  total_share = {
    title = "+callees",
    value = if_sampled("total_share"),
    format = text.percent,
    optional = 2,
  },
  cpi = { title = "CPI", value = marked_cpi, style = cpi_style },
  cpi_error = {
    title = "±",
    value = function(row) return (row.samples or 0) > 0 and row.cpi_error or nil end,
    format = text.ratio,
    style = "dim",
    optional = 5,
  },
  executed = { title = "executed", value = "executed", format = text.short },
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
    value = function(loop) return (loop.total_samples or 0) > 0 and loop.cycles_per_iteration or nil end,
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
  source = { title = "source", value = source_of, shorten = "start", optional = 2 },
  place = {
    title = "source",
    value = function(row) return source_of(row) or row.module.name end,
    shorten = "start",
    optional = 1,
  },
}

---The columns of these names. "events" stands for one column for each further event.
---@param profile luacpi.Profile
---@param names string between spaces: "share cpi func"
---@return luacpi.Column[]
return function(profile, names)
  local chosen = {}
  for name in names:gmatch("%S+") do
    for _, event in ipairs(name == "events" and profile.event_names or {}) do
      local function value(row)
        return row.events[event]
      end
      chosen[#chosen + 1] = { title = text.escape(event), value = value, format = text.short }
    end
    if name ~= "events" then
      chosen[#chosen + 1] = columns[name] or error("there is no column `" .. name .. "`", 2)
    end
  end
  return chosen
end
