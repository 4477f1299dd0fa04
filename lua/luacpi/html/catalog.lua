-- What the parts of the page's data share: numbers for the things that they refer to, and the way
-- costs are written. web/page/types.js describes the result.
local collections = require("luacpi.collections")
local simulated = require("luacpi.simulated")
local summary = require("luacpi.summary")
local text = require("luacpi.text")

local catalog = {}

---`number[item]` counts from 0, in the order of first use.
---@class luacpi.Numbering
---@field items any[]
---@field number table<any, integer>

---@class luacpi.Catalog
---@field profile luacpi.Profile
---@field metric "cycles"|"executed" what shares are of
---@field figures luacpi.SimulatedFigure[]
---@field modules luacpi.Numbering
---@field functions luacpi.Numbering
---@field loops luacpi.Numbering
---@field files luacpi.Numbering paths
---@field described table<string, true> the paths of the modules that have lines
local Catalog = {}
Catalog.__index = Catalog

---@param first? any[] numbered at once
---@return luacpi.Numbering
local function numbering(first)
  local items = {}
  local number = collections.memo(function(item)
    items[#items + 1] = item
    return #items - 1
  end)
  for _, item in ipairs(first or {}) do
    local _ = number[item]
  end
  return { items = items, number = number }
end

---@param module luacpi.Module
---@return boolean
function Catalog:has_lines(module)
  return self.described[module.path] or false
end

---@param row luacpi.Costs
---@return boolean # whether it has costs beyond its count
function Catalog:is_sampled(row)
  for _, name in ipairs(self.profile.event_names) do
    if (row.events[name] or 0) > 0 then
      return true
    end
  end
  for _, figure in ipairs(self.figures) do
    if row[figure.field] > 0 then
      return true
    end
  end
  return (row.cycles or 0) > 0
end

---Adds a row's own costs to a record. As in report.lua, a CPI takes a sample.
---@param row luacpi.Costs
---@param record table
---@return table record
function Catalog:costs(row, record)
  record.executed = row.executed
  record.cycles = self.metric == "cycles" and row.cycles or nil
  if (record.cycles or 0) > 0 then
    record.samples, record.few_samples = row.samples, row.few_samples or nil
    record.cpi, record.cpi_error = row.cpi, row.cpi_error
    record.cpi_withheld = row.cpi_withheld and text.escape(row.cpi_withheld)
  end
  for index, name in ipairs(self.profile.event_names) do
    record.events = record.events or {}
    record.events[index] = row.events[name]
  end
  for index, figure in ipairs(row.reads and self.figures or {}) do
    record.simulated = record.simulated or {}
    record.simulated[index] = row[figure.field]
  end
  return record
end

---Adds a row's costs with callees to a record.
---@param row luacpi.Totals
---@param record table
---@return table record
function Catalog:totals(row, record)
  record.total_executed = row.total_executed
  record.total_cycles = self.metric == "cycles" and row.total_cycles or nil
  record.total_cpi = (record.total_cycles or 0) > 0 and row.total_cpi or nil
  return record
end

---@param row luacpi.Totals
---@return integer? # its cost with callees, in what shares are of
function Catalog:total(row)
  return row["total_" .. self.metric]
end

---@param profile luacpi.Profile
---@return luacpi.Catalog
function catalog.new(profile)
  local metric = summary.is_timed(profile) and "cycles" or "executed"
  local everything = { all = true, by = metric }
  local tables, described = profile.tables, {}
  for module in pairs(collections.set(tables.lines:column("module"))) do
    described[tables.modules:get(module, "path")] = true
  end
  return setmetatable({
    profile = profile,
    metric = metric,
    figures = simulated.figures(profile),
    modules = numbering(profile:modules(everything)),
    functions = numbering(profile:functions(everything)),
    loops = numbering(profile:loops(everything)),
    files = numbering(),
    described = described,
  }, Catalog)
end

return catalog
