-- What the exports say about each row, described once for CSV and JSON.
local export = {}

---A field's name, or a title with the field (perhaps dotted) or the function that gives its value.
---@alias luacpi.ExportColumn string|{ [1]: string, [2]: string|fun(row: any): any }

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

---Joins lists of columns.
---@param ... luacpi.ExportColumn[]
---@return string[] titles
---@return luacpi.Getter[] getters
function export.compile(...)
  local titles, getters = {}, {}
  for _, list in ipairs({ ... }) do
    for _, column in ipairs(list) do
      local value = column[2] or column
      table.insert(titles, column[1] or column)
      table.insert(getters, type(value) == "string" and getter_of(value) or value)
    end
  end
  return titles, getters
end

---One column for each further event that was sampled.
---@param profile luacpi.Profile
---@return luacpi.ExportColumn[]
function export.events(profile)
  local list = {}
  for index, name in ipairs(profile.event_names) do
    list[index] = { "event:" .. name, function(row) return row.events[name] end }
  end
  return list
end

local REMEMBERED = 50000

---Remembers the results of `encode`, as `encoded[value]`, since most values recur. The table is
---emptied now and then, so that it stays small.
---@param encode fun(value: any): string
---@return table<any, string>
function export.encoder(encode)
  local count = 0
  return setmetatable({}, {
    __index = function(known, value)
      local result = encode(value)
      if count == REMEMBERED then
        count = 0
        for key in pairs(known) do
          known[key] = nil
        end
      end
      if value ~= nil and value == value and type(value) ~= "table" then
        known[value], count = result, count + 1
      end
      return result
    end,
  })
end

---Passes the instructions or blocks of a whole profile to `consume`, a function's worth at a time,
---so that they are never all in memory. They come in address order, the hottest function first.
---@param profile luacpi.Profile
---@param method "instructions"|"blocks"
---@param consume fun(rows: any[])
function export.stream(profile, method, consume)
  for _, func in ipairs(profile:functions({ all = true })) do
    consume(func[method](func))
  end
end

return export
