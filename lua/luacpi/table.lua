-- Prints rows as aligned columns that fit the page.
local session = require("luacpi.session")
local text = require("luacpi.text")

local layout = {}

local GAP = "  "
local MISSING = "-"
local ROOMY_TABLE = 5 -- lines: an empty one, the title, the header and two rows
local COMFORTABLE, NARROWEST = 22, 8 -- widths for a column of names

---@class luacpi.Column
---@field title string
---@field value string|fun(row: any): any a field's name, or a function; nil shows as "-"
---@field format? fun(value: any): string? for values that are not nil; `tostring` by default
---@field missing? string what nil shows as instead
---@field left? boolean align to the left
---@field shorten? "end"|"start" what to cut when the page is narrow; also aligns to the left
---@field optional? integer may be left out when the page is narrow, the highest number first
---@field style? luacpi.Style|fun(row: any): luacpi.Style?

---@class luacpi.FilledColumn: luacpi.Column
---@field cells string[]
---@field width integer

---@param column luacpi.Column
---@param rows any[]
---@return luacpi.FilledColumn? # nil if no row has a value
local function fill(column, rows)
  local title = text.escape(column.title)
  local cells, width, any = {}, text.width(title), false
  for index, row in ipairs(rows) do
    local value = column.value
    if type(value) == "function" then
      value = value(row)
    else
      value = row[value]
    end
    any = any or value ~= nil
    local cell = value ~= nil and (column.format or tostring)(value)
    cells[index] = text.escape(cell or column.missing or MISSING)
    width = math.max(width, text.width(cells[index]))
  end
  local filled = setmetatable({ title = title, cells = cells, width = width }, { __index = column })
  return any and filled --[[@as luacpi.FilledColumn]] or nil
end

---@param columns luacpi.FilledColumn[]
---@param cap integer on the width of those that can be shortened
---@return integer
local function width_with(columns, cap)
  local width = -#GAP
  for _, column in ipairs(columns) do
    width = width + #GAP + (column.shorten and math.min(column.width, cap) or column.width)
  end
  return width
end

---@param columns luacpi.FilledColumn[]
---@return boolean # whether there was one to drop
local function drop_least_needed(columns)
  local least, rank = nil, 0
  for index, column in ipairs(columns) do
    if column.optional and column.optional >= rank then
      least, rank = index, column.optional
    end
  end
  return least ~= nil and table.remove(columns, least) ~= nil
end

---@param columns luacpi.FilledColumn[]
---@param page integer
local function fit(columns, page)
  repeat
    local settled = width_with(columns, COMFORTABLE) <= page or not drop_least_needed(columns)
  until settled
  local cap = page
  while cap > NARROWEST and width_with(columns, cap) > page do
    cap = cap - 1
  end
  for _, column in ipairs(columns) do
    column.width = column.shorten and math.min(column.width, cap) or column.width
  end
end

---@param column luacpi.FilledColumn
---@param cell string
---@param style luacpi.Style?
---@return string
local function align(column, cell, style)
  cell = text.shorten(cell, column.width, column.shorten)
  local padding = (" "):rep(column.width - text.width(cell))
  cell = text.paint(cell, style)
  return (column.left or column.shorten) and cell .. padding or padding .. cell
end

---@param columns luacpi.FilledColumn[]
---@param cell_of fun(column: luacpi.FilledColumn): string, luacpi.Style?
local function print_line(columns, cell_of)
  local cells = {}
  for index, column in ipairs(columns) do
    cells[index] = align(column, cell_of(column))
  end
  print((table.concat(cells, GAP):gsub("%f[ ] +$", "")))
end

---Prints a table, or nothing if there are no rows. A column in which every value is nil is left
---out. Cells are escaped.
---@param title string? goes above it, after an empty line
---@param rows any[]
---@param columns luacpi.Column[]
---@param is_tight boolean? whether to do without that line
function layout.print(title, rows, columns, is_tight)
  if #rows == 0 then
    return
  end
  local filled = {}
  for _, column in ipairs(columns) do
    filled[#filled + 1] = fill(column, rows)
  end
  fit(filled, text.page_width())
  if title then
    print((is_tight and "" or "\n") .. text.paint(text.escape(title), "bold"))
  end
  print_line(filled, function(column) return column.title, "dim" end)
  for index, row in ipairs(rows) do
    print_line(filled, function(column)
      local style = column.style
      if type(style) == "function" then
        return column.cells[index], style(row)
      end
      return column.cells[index], style
    end)
  end
end

---@class luacpi.Section
---@field title string
---@field rows any[]
---@field columns luacpi.Column[]

---Prints tables with as many of their rows as the screen still has room for, and one at least.
---Each keeps about the same part of its rows.
---@param sections luacpi.Section[]
function layout.print_on_screen(sections)
  local room, tables, shown = text.page_height() - session.prints, 0, {}
  for _, section in ipairs(sections) do
    shown[section] = math.min(#section.rows, 1)
    tables = tables + shown[section]
  end
  local is_tight = room < ROOMY_TABLE * tables
  for _ = 1, room - tables * (is_tight and 3 or 4) do
    local neediest, least = nil, 1.0
    for _, section in ipairs(sections) do
      if shown[section] < least * #section.rows then
        neediest, least = section, shown[section] / #section.rows
      end
    end
    if neediest then
      shown[neediest] = math.min(shown[neediest] + 1, #neediest.rows)
    end
  end
  for _, section in ipairs(sections) do
    local rows = table.move(section.rows, 1, shown[section], 1, {})
    layout.print(section.title, rows, section.columns, is_tight)
  end
end

return layout
