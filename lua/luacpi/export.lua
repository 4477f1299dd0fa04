-- What the exports say about each row, described once for CSV and JSON.
local native = require("luacpi.native")
local simulated = require("luacpi.simulated")
local text = require("luacpi.text")

local export = {}

---A field's name; or a title, then the field (perhaps dotted) or the function that gives its
---value, then perhaps a function that formats it.
---@alias luacpi.ExportColumn string|{ [1]: string, [2]: string|luacpi.Getter, [3]: function? }

---@alias luacpi.Getter fun(row: any): any

export.COSTS =
  { "executed", "samples", "cycles", "share", "cpi", "cpi_error", "ipc", "cpi_withheld" }
export.TOTALS = { "total_executed", "total_samples", "total_cycles", "total_cpi" }

---@param field string
---@return luacpi.Getter
local function getter_of(field)
  local outer, last = field:match("^(.*)%.(.*)")
  if not outer then
    return function(row) return row[field] end
  end
  local get_outer = getter_of(outer)
  return function(row)
    local part = get_outer(row)
    return part and part[last]
  end
end

---One column for each simulated figure, and for each further event that was sampled.
---@param profile luacpi.Profile
---@return luacpi.ExportColumn[]
function export.events(profile)
  local list = {}
  for index, figure in ipairs(profile.collectors.cache and simulated.FIGURES or {}) do
    list[index] = figure.field
  end
  for _, name in ipairs(profile.event_names) do
    list[#list + 1] = { "event:" .. name, function(row) return row.events[name] end }
  end
  return list
end

local REMEMBERED = 20000

---Remembers the results of `encode`, as `encoded[value]`, since most values recur. The table is
---emptied now and then, so that it stays small.
---@param encode fun(value: any): string
---@return table<any, string>
local function encoder(encode)
  local count = 0
  return setmetatable({}, {
    __index = function(known, value)
      -- As keys, 2.0 and 2 are the same, and a count must never come out as "2.0".
      local result = encode(math.type(value) and math.tointeger(value) or value)
      if count == REMEMBERED then
        count = 0
        for key in pairs(known) do
          known[key] = nil
        end
      end
      if value == value and type(value) ~= "table" then
        known[value], count = result, count + 1
      end
      return result
    end,
  })
end

---@class luacpi.ExportFormat
---@field encode fun(value: any): string must write integers in plain digits
---@field before fun(title: string, index: integer): string what stands ahead of a cell
---@field ending string of a row

---@param column luacpi.ExportColumn
---@param index integer
---@param format luacpi.ExportFormat
---@return luacpi.WriterColumn
local function compile(column, index, format)
  local title, source, convert = column[1] or column, column[2] or column, column[3]
  local is_hex_bare = format.encode("0x1") == "0x1"
  local compiled = {
    before = format.before(title, index),
    absent = format.encode(nil),
    cells = encoder(function(value)
      return format.encode(convert and value and convert(value) or value)
    end),
    base = not convert and 10 or convert == text.hex and is_hex_bare and 16 or nil,
  }
  if type(source) == "string" then
    local rest = source:match("%.(.*)")
    compiled.field, compiled.get = source:match("^[^.]*"), rest and getter_of(rest)
  else
    compiled.get = source --[[@as luacpi.Getter]]
  end
  return compiled
end

---@param file file*
---@param format luacpi.ExportFormat
---@param ... luacpi.ExportColumn[]
---@return fun(row: any) write
---@return string[] titles
function export.writer(file, format, ...)
  local titles, columns = {}, {}
  for _, list in ipairs({ ... }) do
    for _, column in ipairs(list) do
      table.insert(titles, column[1] or column)
      table.insert(columns, compile(column, #titles, format))
    end
  end
  return native.row_writer(file, columns, format.ending), titles
end

---@param rows any[]|fun(): any an array or an iterator
---@return fun(): any
function export.each(rows)
  if type(rows) == "function" then
    return rows
  end
  local index = 0
  return function()
    index = index + 1
    return rows[index]
  end
end

return export
