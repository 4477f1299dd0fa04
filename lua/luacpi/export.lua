-- What the exports say about each row, described once for CSV and JSON.
local collections = require("luacpi.collections")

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

-- The fields that are the same throughout a block that drew no sample, as nearly all blocks are.
local UNIFORM = collections.set([[
  module func block loop count executed samples raw_samples cycles raw_cycles share cpi cpi_error
  ipc cpi_withheld
]])

---@class luacpi.CompiledColumn
---@field index integer
---@field get luacpi.Getter
---@field encoded table<any, string>
---@field absent string

---@param lists luacpi.ExportColumn[][]
---@param encode fun(value: any, title: string): string
---@return string[] titles
---@return luacpi.CompiledColumn[] all
---@return luacpi.CompiledColumn[] varying
local function compile(lists, encode)
  local titles, all, varying = {}, {}, {}
  for _, list in ipairs(lists) do
    for _, column in ipairs(list) do
      local title, field, format = column[1] or column, column[2] or column, column[3]
      local is_named = type(field) == "string"
      table.insert(titles, title)
      table.insert(all, {
        index = #titles,
        get = is_named and getter_of(field --[[@as string]]) or field,
        encoded = encoder(function(value)
          return encode(format and value and format(value) or value, title)
        end),
        absent = encode(nil, title),
      })
      varying[#varying + 1] = not (is_named and UNIFORM[field:match("[^.]*")]) and all[#all] or nil
    end
  end
  return titles, all, varying
end

---@param block luacpi.Block
---@return boolean
local function is_unsampled(block)
  return (block.samples or 0) + (block.cycles or 0) + (block.raw_samples or 0) == 0
end

---@param encode fun(value: any, title: string): string
---@param ... luacpi.ExportColumn[]
---@return fun(row: any): string # a row's encoded values, between commas
---@return string[] titles
function export.formatter(encode, ...)
  local titles, all, varying = compile({ ... }, encode)
  local cells, last_block, is_uniform = {}, nil, false
  return function(row)
    local block = row.block
    local columns = is_uniform and block == last_block and varying or all
    if block ~= last_block then
      last_block, is_uniform = block, block and is_unsampled(block)
    end
    for position = 1, #columns do
      local column = columns[position]
      local value = column.get(row)
      cells[column.index] = value == nil and column.absent or column.encoded[value]
    end
    return table.concat(cells, ",")
  end, titles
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
