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
  if cell:find("^%s*[=+%-@]") or cell:find("^[\t\r]") then
    cell = "'" .. cell -- or a spreadsheet would take it for a formula
  end
  return cell:find('[,;"%c]') and '"' .. cell:gsub('"', '""') .. '"' or cell
end

---Writes the header.
---@param file file*
---@param ... luacpi.ExportColumn[]
---@return fun(rows: any[]) # adds rows
function csv.writer(file, ...)
  local titles, getters = export.compile(...)
  local encoded, cells = export.encoder(csv.cell), {}
  for index, title in ipairs(titles) do
    cells[index] = csv.cell(title)
  end
  file:write(table.concat(cells, ","), "\n")
  return function(rows)
    for _, row in ipairs(rows) do
      for index = 1, #getters do
        local value = getters[index](row)
        cells[index] = value == nil and "" or encoded[value]
      end
      file:write(table.concat(cells, ","), "\n")
    end
  end
end

return csv
