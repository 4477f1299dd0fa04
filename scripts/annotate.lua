local choice = require("luacpi.choice")
local layout = require("luacpi.table")
local listing = require("luacpi.listing")
local luacpi = require("luacpi")
local simulated = require("luacpi.simulated")
local text = require("luacpi.text")

local HOT, WARM = 0.1, 0.02 -- parts of a function's cost
local TRIFLE = 0.01

---@param profile luacpi.Profile
---@param names string[]
---@return luacpi.Function[]
local function named(profile, names)
  local chosen, unmatched = choice.named(profile:functions(), names)
  if unmatched then
    luacpi.fail("no function named like '%s' ran; report.lua lists those that did", unmatched)
  end
  return chosen
end

---@param profile luacpi.Profile
---@return luacpi.Function[] # without those that cost next to nothing beside the first
local function hottest(profile)
  local functions = profile:functions({ limit = 3 })
  local field = functions[1] and (functions[1].cycles or 0) > 0 and "cycles" or "executed"
  local least = TRIFLE * (functions[1] and functions[1][field] or 0)
  while #functions > 1 and (functions[#functions][field] or 0) < least do
    table.remove(functions)
  end
  return functions
end

---@param func luacpi.Function
---@return string
local function summary(func)
  local parts = { text.escape(func.module.name) }
  local function add(format, value)
    parts[#parts + 1] = value and format:format(value)
  end
  add("%s", func.calls and text.counted(func.calls, "call"))
  add("%s instructions", text.count(func.executed))
  if (func.samples or 0) > 0 then
    add("%s of cycles", text.percent(func.share))
    add("CPI %s", text.cpi(func))
    add("no CPI: %s", func.cpi_withheld and text.escape(func.cpi_withheld))
  end
  return table.concat(parts, ", ")
end

---@param row luacpi.ListingRow
---@return luacpi.Style?
local function heat(row)
  return row.part >= HOT and "red" or row.part >= WARM and "yellow" or nil
end

---@param row luacpi.ListingRow
---@return string?
local function cpi(row)
  return text.cpi(row.costs --[[@as luacpi.Costs?]] or {})
end

---@param func luacpi.Function
---@param rows luacpi.ListingRow[]
---@param label string the title of the column that tells rows apart
local function show(func, rows, label)
  local columns = {
    { title = (func.cycles or 0) > 0 and "cycles" or "share", format = text.percent, style = heat,
      value = function(row) return row.part > 0 and row.part or nil end },
    { title = "inlined", value = "inlined", format = text.percent },
    { title = "CPI", value = cpi, style = heat },
    { title = "executed", format = text.count,
      value = function(row) return row.costs and row.costs.executed end },
    { title = label, value = "label", style = "dim" },
    { title = "", value = function(row) return row.text ~= "" and row.text or nil end,
      shorten = "end" },
    { title = "source", value = "source", shorten = "start", style = "dim" },
  }
  for index, column in ipairs(simulated.columns(func)) do
    local field = column.value
    column.value = function(row)
      return row.costs and row.costs[field] ~= 0 and row.costs[field] or nil
    end
    table.insert(columns, 4 + index, column)
  end
  for _, column in ipairs(columns) do
    column.missing = ""
  end
  layout.print(nil, rows, columns)
end

---@type luacpi.Script
return {
  about = "Source and disassembly with counts and CPI",
  wants = { "counts", "samples" },
  options = {
    ["function"] = { many = true, value = "NAME", help = "a function, or a part of its name" },
    limit = { least = 1, help = "how many functions, the hottest first (default: up to 3)" },
    all = { default = false, help = "show the cold parts of long functions too" },
    source = { default = true, help = "show source; --no-source leaves it out" },
    assembly = { default = true, help = "show instructions; --no-assembly leaves them out" },
    source_path = { many = true, value = "DIR", help = "look for source files here first" },
  },
  report = function(profile, options)
    local functions = options["function"][1] and named(profile, options["function"])
      or options.limit and profile:functions({ limit = options.limit }) or hottest(profile)
    if #functions == 0 then
      print("No function matches.")
    end
    if profile.collectors.cache then
      print(text.paint(simulated.sentence(profile), "dim") .. "\n")
    end
    for index, func in ipairs(functions) do
      print((index > 1 and "\n\n" or "") .. text.paint(text.escape(func.name), "bold"))
      print(summary(func))
      local files = options.source and listing.source(func, options.all, options.source_path)
      for _, file in ipairs(files or {}) do
        local problem = file.problem and text.paint(" (" .. file.problem .. ")", "yellow") or ""
        print("\n" .. text.paint(text.escape(file.path), "cyan") .. problem)
        show(func, file.rows, "line")
      end
      if options.assembly then
        print()
        show(func, listing.code(func, options.all), "address")
      end
    end
  end,
}
