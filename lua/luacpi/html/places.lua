-- Where a function's instructions come from. A place is a source line, together with the name of
-- the inlined function that holds it and the lines of the calls that inlined it.
local collections = require("luacpi.collections")
local text = require("luacpi.text")

local places = {}

---@class luacpi.Places
---@field catalog luacpi.Catalog
---@field lines { file: integer, line: integer }[] with their costs, if they were sampled
---@field all (string|integer)[][] an inlined name, then the numbers of lines, innermost first
---@field line_numbers table<string, table<integer, integer>> by path and line
---@field numbers table<string, integer> of places, by their contents
local Places = {}
Places.__index = Places

---@param self luacpi.Places
---@param path string?
---@param line integer?
---@return integer? # from 0; nil for line 0, which compilers give to code of no one line
local function line_number(self, path, line)
  if not path or not line or line <= 0 then
    return nil
  end
  local known = self.line_numbers[path]
  if not known[line] then
    known[line] = #self.lines
    table.insert(self.lines, { file = self.catalog.files.number[path], line = line })
  end
  return known[line]
end

---@param instruction luacpi.Instruction
---@return integer? # of its place, from 0
function Places:number_of(instruction)
  local own_line = line_number(self, instruction.file, instruction.line)
  if not own_line then
    return nil
  end
  local inlines = instruction.inlines
  local place = { inlines[1] and inlines[1].name or "", own_line }
  for _, inline in ipairs(inlines) do
    place[#place + 1] = line_number(self, inline.call_file, inline.call_line)
  end
  local key = table.concat(place, " ")
  if not self.numbers[key] then
    self.numbers[key], place[1] = #self.all, text.escape(place[1])
    table.insert(self.all, place)
  end
  return self.numbers[key]
end

---@param catalog luacpi.Catalog
---@param func luacpi.Function
---@return luacpi.Places
function places.new(catalog, func)
  local self = { catalog = catalog, lines = {}, all = {}, numbers = {} }
  self.line_numbers = collections.groups()
  for _, line in ipairs(func:lines({ all = true })) do
    local number = line_number(self, line.file, line.line)
    if number and catalog:is_sampled(line) then
      catalog:costs(line, self.lines[number + 1])
    end
  end
  return setmetatable(self, Places)
end

return places
