-- The profile file as Lua tables, written from docs/file-format.md alone. A file is
-- { texts, tables = { { name, rows, columns = { { name, type, target, cells } } } } }.
local codec = {}

local HEADER = "<c8I4I4I8"

local CRC = {}
for byte = 0, 255 do
  local sum = byte
  for _ = 1, 8 do
    sum = sum >> 1 ~ (sum & 1) * 0xedb88320
  end
  CRC[byte] = sum
end

-- Puts a header that suits it before a body.
function codec.seal(body)
  local sum = 0xffffffff
  for index = 1, #body do
    sum = sum >> 8 ~ CRC[(sum ~ body:byte(index)) & 0xff]
  end
  return HEADER:pack("\x89luacpi\n", 1, sum ~ 0xffffffff, #body) .. body
end

function codec.body(bytes)
  return bytes:sub(HEADER:packsize() + 1)
end

local function reader(bytes)
  local at = 1
  local function number()
    local value, shift = 0, 0
    repeat
      local byte = bytes:byte(at)
      value, shift, at = value | (byte & 0x7f) << shift, shift + 7, at + 1
    until byte < 0x80
    return value
  end
  return number, function()
    local size = number()
    at = at + size
    return bytes:sub(at - size, at - 1)
  end
end

function codec.decode(bytes)
  local file, number, text = { texts = {}, tables = {} }, reader(codec.body(bytes))
  for id = 1, number() do
    file.texts[id] = text()
  end
  for index = 1, number() do
    local name, rows, columns = text(), number(), {}
    for position = 1, number() do
      local column = { name = text(), type = number(), target = text(), cells = {} }
      local next_cell = reader(text())
      for row = 1, rows do
        local zigzag = next_cell()
        column.cells[row] = (column.cells[row - 1] or 0) + (zigzag >> 1 ~ -(zigzag & 1))
      end
      columns[position] = column
    end
    file.tables[index] = { name = name, rows = rows, columns = columns }
  end
  return file
end

local function number(value)
  return value >> 7 == 0 and string.char(value)
    or string.char(value & 0x7f | 0x80) .. number(value >> 7)
end

local function text(bytes)
  return number(#bytes) .. bytes
end

function codec.encode(file)
  local parts = { number(#file.texts) }
  for _, bytes in ipairs(file.texts) do
    parts[#parts + 1] = text(bytes)
  end
  parts[#parts + 1] = number(#file.tables)
  for _, each in ipairs(file.tables) do
    parts[#parts + 1] = text(each.name) .. number(each.rows) .. number(#each.columns)
    for _, column in ipairs(each.columns) do
      local cells = {}
      for row = 1, each.rows do
        local difference = column.cells[row] - (column.cells[row - 1] or 0)
        cells[row] = number(difference << 1 ~ -(difference >> 63))
      end
      parts[#parts + 1] = text(column.name) .. number(column.type) .. text(column.target)
      parts[#parts + 1] = text(table.concat(cells))
    end
  end
  return codec.seal(table.concat(parts))
end

-- The table or column of this name, and its position in the list.
function codec.named(list, name)
  for index, each in ipairs(list) do
    if each.name == name then
      return each, index
    end
  end
end

function codec.cells(file, table_name, column_name)
  return codec.named(codec.named(file.tables, table_name).columns, column_name).cells
end

return codec
