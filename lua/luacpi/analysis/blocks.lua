-- Blocks, and the instructions in them. A sampled address that no span holds becomes a block of
-- one instruction without a count. An instruction's id is its block's id and its index there.
local collections = require("luacpi.collections")
local native = require("luacpi.native")
local ranges = require("luacpi.analysis.ranges")
local spans = require("luacpi.analysis.spans")

local INDEX_BITS = 24

---@class luacpi.Blocks
---@field arch string
---@field spans luacpi.Spans
---@field module integer[] a row of the `modules` table
---@field address integer[]
---@field length integer[] instructions
---@field size integer[] bytes; this and the next four only for counted blocks
---@field count integer[]
---@field ending (string|false)[] false where its span goes on
---@field span integer[] one that holds its code
---@field skipped integer[] the instructions of that span before it
---@field counted luacpi.Ranges
---@field first_of_span integer[]
---@field parts_of_span table<integer, integer[]> only where they are not consecutive
---@field of_frame integer[] the instruction of each row of `frames`
local Blocks = {}
Blocks.__index = Blocks

local blocks = {}

---@param block integer
---@param index integer from 1
---@return integer instruction
function blocks.instruction(block, index)
  return block << INDEX_BITS | index
end

---@param instruction integer
---@return integer block
---@return integer index
function blocks.split(instruction)
  return instruction >> INDEX_BITS, instruction & (1 << INDEX_BITS) - 1
end

---@param span integer
---@param skipped integer
---@param length integer
---@param address integer
---@param size integer
---@return integer block
function Blocks:add(span, skipped, length, address, size)
  local block = #self.module + 1
  self.module[block], self.address[block] = self.spans.module[span], address
  self.span[block], self.skipped[block] = span, skipped
  self.length[block], self.size[block] = length, size
  return block
end

---@param block integer
---@param index integer
---@return integer? # the size of that instruction, if it was counted
function Blocks:size_at(block, index)
  local span = self.span[block]
  return span and self.spans.lengths[span]:byte(self.skipped[block] + index)
end

---@param block integer
---@return integer # the instruction that ends it
function Blocks:last(block)
  return blocks.instruction(block, self.length[block])
end

---@param block_ids integer[]
---@return integer[]
function Blocks:instructions_of(block_ids)
  local ids = {}
  for _, block in ipairs(block_ids) do
    for instruction = blocks.instruction(block, 1), self:last(block) do
      ids[#ids + 1] = instruction
    end
  end
  return ids
end

---@param instruction integer
---@return integer
function Blocks:address_of(instruction)
  local block, index = blocks.split(instruction)
  local addresses = self.known_addresses
  if not addresses or addresses.block ~= block then -- callers mostly go block by block
    addresses = { self.address[block], block = block }
    for earlier = 1, self.length[block] - 1 do
      addresses[earlier + 1] = addresses[earlier] + self:size_at(block, earlier)
    end
    self.known_addresses = addresses
  end
  return addresses[index]
end

---@param instruction integer
---@return string?
function Blocks:bytes_of(instruction)
  local block, index = blocks.split(instruction)
  local span = self.span[block]
  local offset = span and self:address_of(instruction) - self.spans.address[span]
  return span and self.spans.bytes[span]:sub(offset + 1, offset + self:size_at(block, index))
end

---@param instruction integer
---@return string? text
---@return string? category
---@return boolean? loads
---@return boolean? stores
---@return boolean? repeats
function Blocks:disassemble(instruction)
  local bytes = self:bytes_of(instruction)
  if bytes then
    return native.disassemble(self.arch, bytes, self:address_of(instruction))
  end
end

---Appends the text and the size of each of a block's instructions, unless it was not counted.
---@param block integer
---@param texts string[]
---@param sizes integer[]
function Blocks:list_code(block, texts, sizes)
  local span, address, skipped = self.span[block], self.address[block], self.skipped[block]
  local bytes, lengths = self.spans.bytes[span], self.spans.lengths[span]
  for index = 1, span and self.length[block] or 0 do
    local offset, size = address - self.spans.address[span], lengths:byte(skipped + index)
    local text = native.disassemble(self.arch, bytes:sub(offset + 1, offset + size), address)
    texts[#texts + 1], sizes[#sizes + 1], address = text or "(unknown)", size, address + size
  end
end

---@param span integer
---@return integer[] blocks
function Blocks:of_span(span)
  local parts = self.parts_of_span[span]
  if not parts then
    parts = { self.first_of_span[span] }
    while not self.ending[parts[#parts]] do
      parts[#parts + 1] = parts[#parts] + 1
    end
  end
  return parts
end

---@param self luacpi.Blocks
---@param module integer
---@param address integer
---@return integer instruction that holds the address; a new one if none was counted
local function locate(self, module, address)
  local block = self.counted:find(module, address)
  if not block then
    block = #self.module + 1
    self.module[block], self.address[block], self.length[block] = module, address, 1
    return blocks.instruction(block, 1)
  end
  local index, finish = 0, self.address[block]
  repeat
    index = index + 1
    finish = finish + self:size_at(block, index)
  until finish - address > 0
  return blocks.instruction(block, index)
end

---@param analysis luacpi.Analysis
---@return luacpi.Blocks
function blocks.build(analysis)
  local self = setmetatable({}, Blocks)
  self.arch, self.spans = analysis.runs.arch, spans.read(analysis.tables.spans)
  self.module, self.address, self.length, self.size, self.count = {}, {}, {}, {}, {}
  self.ending, self.span, self.skipped = {}, {}, {}
  self.first_of_span, self.parts_of_span, self.of_frame = {}, {}, {}
  spans.cut(self, analysis.symbols)
  self.counted = ranges.new(self.module, self.address, self.size)

  local located = collections.groups()
  for frame, module, address in analysis.tables.frames:rows("module", "address") do
    local instruction = located[module][address] or locate(self, module, address)
    located[module][address], self.of_frame[frame] = instruction, instruction
  end
  return self
end

return blocks
