-- Just enough of what instructions do to tell what a loop's exit depends on, read from their text.
-- A place is a register, by one name for all its widths, or a memory operand.
local blocks = require("luacpi.analysis.blocks")
local collections = require("luacpi.collections")
local matches = require("luacpi.text").matches

local operations = {}

---@class luacpi.Operation
---@field reads string[] places; "flags" is one
---@field writes string[]
---@field steps boolean? it adds a constant to what it writes
---@field role ("pause"|"swap"|"clock")?

---@class luacpi.Dialect
---@field place fun(operand: string, after: integer): string? nil for a constant
---@field registers fun(memory: string): string[] those that its address is made of
---@field destination_last boolean
---@field arguments string[] the first registers in which functions take values
---@field results string[] the registers in which functions return values
---@field stack table<string, true> the registers that address local variables
---@field [string] string[] patterns of mnemonics

---@param register string
---@return string
local function x86_register(register)
  return register:match("^(r%d+)") or register:match("^[xyz](mm%d+)")
    or register:match("^[re]?([abcd])[xlh]$") or register:match("^[re]?(%a%a)l?$") or register
end

---@type table<string, luacpi.Dialect>
local DIALECTS = {}

DIALECTS.x86_64 = {
  destination_last = true,
  arguments = { "di", "si", "d", "c", "mm0", "mm1" },
  results = { "a", "d", "mm0" },
  stack = collections.set("sp bp"),
  place = function(operand, after)
    local displacement = tonumber(operand:match("^(.*)%(%%rip%)") or "")
    if displacement then
      return ("[%d]"):format(after + displacement)
    end
    local register = operand:match("^%%(%w+)$")
    return register and x86_register(register) or not operand:find("^%$") and "[" .. operand or nil
  end,
  registers = function(memory)
    local registers = {}
    for register in memory:gmatch("%%(%w+)") do
      registers[#registers + 1] = x86_register(register)
    end
    return registers
  end,
  ignored = { "^nop", "^endbr", "^jmp", "^call", "^ret", "^push", "^prefetch", "fence$" },
  compares = { "^cmp[bwlq]?$", "^test", "^bt[wlq]?$", "comis", "^v?ptest" },
  conditional = { "^j", "^set", "^cmov" },
  branches = { "^j" },
  overwrites = { "^v?mov", "^lea", "^v?cvt", "^set", "^pop[wq]?$" },
  keeps_flags = { "^v", "^c?mov", "^lea", "^cvt", "^set", "[sp][sd]$", "^p", "^xchg" },
  steps = { "^add[bwlq]?$", "^sub[bwlq]?$", "^inc", "^dec" },
  pause = { "^pause", "^umwait", "^tpause" },
  swap = { "^xchg", "^cmpxchg" },
  clock = { "^rdtsc" },
}

---@param operand string
---@return string?
local function aarch64_register(operand)
  return operand:match("^[wx](%d+)$") or operand:match("^sp$")
    or operand:match("^[bhsdqv]%d") and "v" .. operand:match("%d+")
end

DIALECTS.aarch64 = {
  destination_last = false,
  arguments = { "0", "1", "2", "3", "v0", "v1" },
  results = { "0", "1", "v0" },
  stack = collections.set("sp 29"),
  place = function(operand)
    return operand:match("^%[.*%]") or aarch64_register(operand)
  end,
  registers = function(memory)
    local registers = {}
    for word in memory:gmatch("%w+") do
      registers[#registers + 1] = aarch64_register(word)
    end
    return registers
  end,
  ignored = { "^nop", "^b$", "^blr?$", "^br$", "^ret", "^prfm", "^d[ms]b", "^bti" },
  compares = { "^f?c?cm[pn]e?$", "^tst" },
  conditional = { "^b%.", "^f?cs" },
  branches = { "^b%.", "^[ct]bn?z" },
  overwrites = { "" },
  keeps_flags = { "[^s]$" },
  stores = { "^st" },
  steps = { "^adds?$", "^subs?$" },
  pause = { "^yield", "^isb", "^wfe" },
  swap = { "^swp", "^cas", "^lda?xr" },
  clock = { "^mrs" },
}

---@param text string
---@return string mnemonic
---@return string[] operands
local function split(text)
  local mnemonic, rest = text:gsub("^lock ", ""):gsub("^notrack ", ""):match("^(%S*)%s*(.*)")
  local operands = {}
  local function hide_commas(group)
    return (group:gsub(",", ";"))
  end
  for operand in rest:gsub("%b()", hide_commas):gsub("%b[]", hide_commas):gmatch("[^,]+") do
    operands[#operands + 1] = operand:match("^%s*(.-)%s*$")
  end
  return mnemonic, operands
end

---@param dialect luacpi.Dialect
---@param operation luacpi.Operation
---@param name string
---@param places string[] its operands that are not constants
local function add_result(dialect, operation, name, places)
  local is_last = dialect.destination_last or matches(name, dialect.stores or {})
  local result = table.remove(places, is_last and #places or math.min(#places, 1))
  if name:find("^lea") and places[1] then
    places = dialect.registers(places[1])
  end
  operation.writes = { result }
  collections.extend(operation.reads, places)
  if not matches(name, dialect.overwrites) then
    table.insert(operation.reads, result)
  end
  if not matches(name, dialect.keeps_flags) then
    table.insert(operation.writes, "flags")
  end
  local reads_only_itself = #operation.reads == 1 and operation.reads[1] == result
  operation.steps = reads_only_itself and (matches(name, dialect.steps) or name:find("^lea") ~= nil)
end

---@param dialect luacpi.Dialect
---@param text string
---@param after integer the address of the next instruction
---@return luacpi.Operation
local function parse(dialect, text, after)
  local name, operands = split(text)
  local operation, places = { reads = {}, writes = {} }, {}
  for _, operand in ipairs(operands) do
    places[#places + 1] = not tonumber(operand) and dialect.place(operand, after) or nil
  end
  for _, role in ipairs({ "pause", "swap", "clock" }) do
    operation.role = matches(name, dialect[role]) and role or operation.role
  end
  if matches(name, dialect.ignored) then
    return operation
  end
  operation.reads = { matches(name, dialect.conditional) and "flags" or nil }
  if matches(name, dialect.branches) then
    collections.extend(operation.reads, places)
  elseif matches(name, dialect.compares) then
    operation.reads, operation.writes = places, { "flags" }
  elseif #places > 0 then
    add_result(dialect, operation, name, places)
  end
  return operation
end

---@param place string
---@return boolean
function operations.is_memory(place)
  return place:sub(1, 1) == "["
end

---@param all luacpi.Blocks
---@return luacpi.Dialect? # nil for an architecture that this file does not know
---@return table<integer, luacpi.Operation[]> by_block
function operations.of(all)
  local dialect = DIALECTS[all.arch]
  return dialect, collections.memo(function(block)
    local list = {}
    for index = 1, all.length[block] do
      local instruction = blocks.instruction(block, index)
      local after = all:address_of(instruction) + (all:size_at(block, index) or 0)
      list[index] = parse(dialect, all:disassemble(instruction) or "", after)
    end
    return list
  end)
end

return operations
