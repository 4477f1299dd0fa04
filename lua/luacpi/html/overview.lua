-- The part of the page's data that is read at once: the summary and the tables.
local collections = require("luacpi.collections")
local flame = require("luacpi.html.flame")
local heap = require("luacpi.html.heap")
local listing = require("luacpi.rows.listing")
local luacpi = require("luacpi")
local models = require("luacpi.html.models")
local regions = require("luacpi.html.regions")
local summary = require("luacpi.summary")
local text = require("luacpi.text")

local overview = {}

local MOST_LINES, MOST_INSTRUCTIONS = 10000, 1000

---@param row table
---@param names string[]
---@return table # a record of those fields
local function pick(row, names)
  local record = {}
  for _, name in ipairs(names) do
    local value = row[name]
    record[name] = type(value) == "string" and text.escape(value) or value or nil
  end
  return record
end

---@param row { address: integer }
---@return string # since JavaScript's numbers cannot hold every address
local function address_of(row)
  return ("%x"):format(row.address)
end

---@param rows any[] which may grow meanwhile
---@param describe fun(catalog: luacpi.Catalog, row: any): table
---@param catalog luacpi.Catalog
---@return table[]
local function records(rows, describe, catalog)
  local list = {}
  for index, row in ipairs(rows) do
    list[index] = catalog:costs(row, describe(catalog, row))
  end
  return list
end

---@param catalog luacpi.Catalog
---@param row luacpi.Function|luacpi.Loop|luacpi.Line|luacpi.Instruction
---@param names string[]
---@return table # those fields, and where the row lies
local function placed(catalog, row, names)
  local record = pick(row, names)
  local file = row.file
  record.file, record.line = file and catalog.files.number[file], row.line
  record.func = row.kind ~= "function" and catalog.functions.number[row.func] or nil
  record.address = row.kind ~= "line" and address_of(row --[[@as luacpi.Loop]]) or nil
  return record
end

---@type table<string, fun(catalog: luacpi.Catalog, row: any): table>
local describe = {}

function describe.functions(catalog, func)
  local record = placed(catalog, func, { "name", "calls" })
  record.module = catalog.modules.number[func.module]
  return catalog:totals(func, record)
end

function describe.loops(catalog, loop)
  local record = placed(catalog, loop, { "depth", "last_line", "invocations", "iterations" })
  record.parent = loop.parent and catalog.loops.number[loop.parent]
  catalog:totals(loop, record)
  record.cycles_per_iteration = (record.total_cycles or 0) > 0 and loop.cycles_per_iteration or nil
  return record
end

function describe.lines(catalog, line)
  return placed(catalog, line, {})
end

function describe.instructions(catalog, instruction)
  return placed(catalog, instruction, { "text" })
end

function describe.modules(_, module)
  return pick(module, { "name", "path" })
end

function describe.threads(_, thread)
  local process = thread.process
  local name = thread.name or process.name or "?"
  return { name = text.escape(name), process = process.index, index = thread.index }
end

---@param catalog luacpi.Catalog
---@return table
local function describe_run(catalog)
  local profile = catalog.profile
  local run = catalog:costs(profile, pick(profile, {
    "command", "arch", "engine", "sampler", "frequency", "clock_hz", "exit_status", "wall_ns",
    "user_ns", "system_ns",
  }))
  run.version, run.metric, run.event_names = luacpi.version, catalog.metric, profile.event_names
  run.figures = catalog.figures
  run.cycles_estimated, run.counted = profile.cycles_estimated, profile.collectors.counts
  run.program, run.notices = text.escape(text.file_name(profile.arguments[1] or "")), {}
  summary.notices(profile, function(label, notice)
    table.insert(run.notices, { label = text.escape(label), text = text.escape(notice) })
  end)
  return run
end

---The rows of each table: those that pass --filter.
---@param catalog luacpi.Catalog
---@return table<string, any[]>
function overview.rows(catalog)
  local profile, by = catalog.profile, catalog.metric
  local rows = {}
  for _, name in ipairs({ "modules", "functions", "loops", "threads" }) do
    rows[name] = profile[name](profile, { by = by })
  end
  rows.instructions = profile:instructions({ by = by, limit = MOST_INSTRUCTIONS })
  local lines = {}
  for _, module in ipairs(catalog.modules.items) do
    for _, line in ipairs(catalog:has_lines(module) and module:lines({ by = by }) or {}) do
      lines[#lines + 1] = line.file and line or nil
    end
  end
  rows.lines = table.move(listing.ranked(lines, by, "executed"), 1, MOST_LINES, 1, {})
  return rows
end

---Call it after all else that numbers functions, loops and modules.
---@param catalog luacpi.Catalog
---@param rows table<string, any[]> from `overview.rows`
---@return table
function overview.describe(catalog, rows)
  local data = { run = describe_run(catalog), flame = flame.describe(catalog) }
  data.limits = { lines = MOST_LINES, instructions = MOST_INSTRUCTIONS }
  data.lines = records(rows.lines, describe.lines, catalog)
  data.instructions = records(rows.instructions, describe.instructions, catalog)
  data.threads = records(rows.threads, describe.threads, catalog)
  data.heap = heap.describe(catalog.profile)
  data.regions = regions.describe(catalog.profile)
  data.models = models.describe(catalog.profile)
  for _, name in ipairs({ "loops", "functions", "modules" }) do
    local all, passing = catalog[name].items, collections.set(rows[name])
    data[name] = records(all, describe[name], catalog)
    for index, record in ipairs(data[name]) do
      record.filtered = not passing[all[index]] or nil
    end
  end
  return data
end

return overview
