-- Writes CSV (RFC 4180, in UTF-8) that is safe to open in a spreadsheet.
local export = require("luacpi.export")
local text = require("luacpi.text")

local csv = {}

---@param value any
---@return string # empty for nil
function csv.cell(value)
  if type(value) == "number" then
    return text.decimal(value) or ""
  end
  local cell = value == nil and "" or text.repair(tostring(value))
  if cell:find("^ *[=+%-@%c]") then
    cell = "'" .. cell -- or a spreadsheet could take it for a formula
  end
  return cell:find('[,;"%c]') and '"' .. cell:gsub('"', '""') .. '"' or cell
end

---@type luacpi.ExportFormat
local FORMAT = {
  encode = csv.cell,
  before = function(_, index) return index > 1 and "," or "" end,
  ending = "\n",
}

---Writes the header.
---@param file file*
---@param ... luacpi.ExportColumn[]
---@return fun(rows: any[]|function) # adds rows
function csv.writer(file, ...)
  local write, titles = export.writer(file, FORMAT, ...)
  for index, title in ipairs(titles) do
    file:write(csv.cell(title), index < #titles and "," or "\n")
  end
  return function(rows)
    for row in export.each(rows) do
      write(row)
    end
  end
end

return csv
