-- Writes JSON. Its scalars are valid YAML too.
local collections = require("luacpi.collections")
local export = require("luacpi.export")
local native = require("luacpi.native")
local text = require("luacpi.text")

local json = {}

local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\t"] = "\\t" }

---@param character string
---@return string?
local function escape(character)
  local code = utf8.codepoint(character)
  return ESCAPES[character] or code <= 0xffff and ("\\u%04x"):format(code) or nil
end

---@type table<any, string>
local member_starts = collections.memo(function(key) return json.encode(tostring(key)) .. ":" end)

---@param value table
---@return string
local function encode_table(value)
  local parts = {}
  if value[1] ~= nil or next(value) == nil then
    for index, item in ipairs(value) do
      parts[index] = json.encode(item)
    end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, item in pairs(value) do
    parts[#parts + 1] = member_starts[key] .. json.encode(item)
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

---Bytes that are not UTF-8 become the text `\xNN`. An empty table is an array.
---@param value nil|boolean|number|string|table
---@return string
function json.encode(value)
  local plain = native.plain_json(value)
  if plain then
    return plain
  elseif type(value) == "string" then
    return '"' .. text.repair(value):gsub('[%c"\\\xc2-\xf4][\x80-\xbf]*', escape) .. '"'
  elseif type(value) == "number" then
    return text.decimal(value) or "null"
  elseif type(value) == "table" then
    return encode_table(value)
  end
  return value == nil and "null" or tostring(value)
end

---@type luacpi.ExportFormat
local FORMAT = {
  encode = json.encode,
  before = function(title, index) return (index > 1 and "," or "") .. member_starts[title] end,
  ending = "",
}

---@param file file*
---@param ... luacpi.ExportColumn[]
---@return fun(row: any) # writes the members of a row's object, in order, without the braces
function json.members(file, ...)
  return (export.writer(file, FORMAT, ...))
end

---Writes the items of an array, an object to a line. The brackets are the caller's.
---@param file file*
---@param ... luacpi.ExportColumn[]
---@return fun(rows: any[]|function) # adds rows
function json.writer(file, ...)
  local members, opening = json.members(file, ...), "\n{"
  return function(rows)
    for row in export.each(rows) do
      file:write(opening)
      members(row)
      file:write("}")
      opening = ",\n{"
    end
  end
end

return json
