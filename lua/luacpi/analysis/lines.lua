-- The source positions of instructions.
local blocks = require("luacpi.analysis.blocks")
local collections = require("luacpi.collections")
local ranges = require("luacpi.analysis.ranges")

local lines = {}

---@class luacpi.Lines
---@field analysis luacpi.Analysis
---@field ranges luacpi.Ranges
---@field view luacpi.RawTable
---@field described table<integer, true> the modules that have any line
---@field heads table<integer, table<string, integer>> by function
---@field recent integer? the row found last
local Lines = {}
Lines.__index = Lines

---@param module integer
---@param address integer
---@return string? file
---@return integer? line
---@return integer? inlined a row of the `inlines` table
function Lines:at(module, address)
  local known, row = self.ranges, self.recent
  if known.module[row] ~= module or not math.ult(address - known.address[row], known.size[row]) then
    row = self.described[module] and known:find(module, address)
  end
  if row then
    self.recent = row
    return self.view:get(row, "file", "line", "inlined")
  end
  return nil, nil, nil
end

---@param instruction integer
---@return string? file
---@return integer? line
---@return integer? inlined
function Lines:of(instruction)
  local all = self.analysis.blocks
  local module = all.module[blocks.split(instruction)]
  if not self.described[module] then
    return nil, nil, nil
  end
  return self:at(module, all:address_of(instruction))
end

---@param row integer? of the `inlines` table
---@return string?
function Lines:name_of(row)
  return row and self.analysis.tables.inlines:get(row, "name")
end

---@param row integer? of the `inlines` table
---@return luacpi.Inline[] # innermost first
function Lines:inlines_from(row)
  local inlines = {}
  while row do
    local inline = {}
    inline.name, inline.call_file, inline.call_line, row =
      self.analysis.tables.inlines:get(row, "name", "call_file", "call_line", "outer")
    inlines[#inlines + 1] = inline
  end
  return inlines
end

---@param self luacpi.Lines
---@param instruction integer
---@return luacpi.Inline[]? # the calls that inlined it, outermost first, then its own position
local function path_of(self, instruction)
  local file, line, inlined = self:of(instruction)
  if not file or (line or 0) <= 0 then
    return nil
  end
  local path = { { call_file = file, call_line = line } }
  for _, inline in ipairs(self:inlines_from(inlined)) do
    table.insert(path, 1, inline)
  end
  return path
end

---@param paths luacpi.Inline[][]
---@return integer # the first level at which the paths are not all the same inlined call
local function parting_level(paths)
  local model = paths[1] or {}
  local level = #model
  for _, path in ipairs(paths) do
    level = math.min(level, #path)
    for outer = level - 1, 1, -1 do
      local same = path[outer].name == model[outer].name
        and path[outer].call_line == model[outer].call_line
      level = same and level or outer
    end
  end
  return level
end

---@param self luacpi.Lines
---@param func integer
---@return table<string, integer> # by file, the first line of its own code outside loops
local function heads_of(self, func)
  local analysis, heads = self.analysis, {}
  local innermost = analysis.loops[func].innermost
  for _, block in ipairs(analysis.functions.all[func].blocks) do
    for index = 1, innermost[block] and 0 or analysis.blocks.length[block] do
      local file, line, inlined = self:of(blocks.instruction(block, index))
      if file and line and line > 0 and not inlined then
        heads[file] = math.min(heads[file] or line, line)
      end
    end
  end
  return heads
end

---The source range of some blocks. A loop within an inlined function lies there, and one around
---such a function lies in its caller.
---@param block_ids integer[] the first of which settles the file
---@return string? file
---@return integer? first
---@return integer? last
function Lines:range_of(block_ids)
  local all, paths = self.analysis.blocks, {}
  if not self.described[all.module[block_ids[1]]] then
    return nil, nil, nil
  end
  local heads = self.heads[self.analysis.functions.of[block_ids[1]]]
  for _, block in ipairs(block_ids) do
    for index = 1, all.length[block] do
      local path = path_of(self, blocks.instruction(block, index))
      -- GCC puts copies between registers, wherever they are, on the function's first line.
      local is_stray = path and not path[2] and index < all.length[block]
        and path[1].call_line == heads[path[1].call_file]
      paths[#paths + 1] = not is_stray and path or nil
    end
  end
  local level, file, first, last = parting_level(paths), nil, nil, nil
  for _, path in ipairs(paths) do
    local line = path[level].call_line
    file = file or path[level].call_file
    if line and path[level].call_file == file then
      first, last = math.min(first or line, line), math.max(last or line, line)
    end
  end
  return file, first, last
end

---@param analysis luacpi.Analysis
---@return luacpi.Lines
function lines.build(analysis)
  local view = analysis.tables.lines
  local self = { analysis = analysis, view = view, ranges = ranges.of_table(view), described = {} }
  for _, module in view:rows("module") do
    self.described[module] = true
  end
  self.heads = collections.memo(function(func) return heads_of(self, func) end)
  return setmetatable(self, Lines)
end

return lines
