-- Gives every block a function: by the symbols where there are any, else by how control arrived.
local collections = require("luacpi.collections")
local native = require("luacpi.native")

local functions = {}

---@class luacpi.FunctionFacts
---@field module integer a row of the `modules` table
---@field address integer
---@field size integer
---@field name string? nil if the binary has none
---@field mangled string?
---@field stub boolean
---@field bounded boolean whether a symbol gives its extent
---@field entry integer? the block at its address
---@field blocks integer[] in address order; empty once it proves to be another's cold part

---@class luacpi.Functions
---@field all luacpi.FunctionFacts[]
---@field of integer[] by block
---@field adopted table<integer, integer> the nameless cold part that a block lies in

---@param result luacpi.Functions
---@param view luacpi.RawTable
---@return table<integer, integer> # the function of each symbol, made on first use
local function functions_of_symbols(result, view)
  local of_symbol
  of_symbol = collections.memo(function(symbol)
    local whole = view:get(symbol, "whole")
    if whole and not view:get(whole, "whole") then
      return of_symbol[whole]
    end
    local func = { bounded = true, blocks = {} }
    func.module, func.address, func.size, func.name, func.mangled, func.stub =
      view:get(symbol, "module", "address", "size", "name", "mangled", "stub")
    table.insert(result.all, func)
    return #result.all
  end)
  return of_symbol
end

---Whether a block outside all symbols is called, or is entered from nowhere or from a stub.
---@param analysis luacpi.Analysis
---@param block integer
---@return boolean
local function starts_function(analysis, block)
  local graph, blocks, symbols = analysis.graph, analysis.blocks, analysis.symbols
  for edge in graph:incoming(block) do
    local from = graph.from[edge]
    local symbol = symbols:find(blocks.module[from], blocks.address[from])
    local from_stub = symbol and analysis.tables.symbols:get(symbol, "stub")
    if graph.kind[edge] == "call" or from_stub or blocks.module[from] ~= blocks.module[block] then
      return true
    end
  end
  return not graph.first_in[block] and (blocks.count[block] or 0) > 0
end

---@param analysis luacpi.Analysis
---@param block integer
---@return integer? # the block before it, if nothing else leads here
local function only_falls_from(analysis, block)
  local graph = analysis.graph
  local edge = graph.first_in[block]
  local alone = edge and not graph.next_in[edge] and graph.kind[edge] == "fallthrough"
  return alone and graph.from[edge] or nil
end

---@param analysis luacpi.Analysis
---@param block integer
---@param label integer? the last label before the block, unless a function lies between
---@return luacpi.FunctionFacts
local function unbounded_function(analysis, block, label)
  local blocks = analysis.blocks
  local func = { module = blocks.module[block], address = blocks.address[block] }
  if label and (not blocks.count[block] or analysis.symbols.address[label] == func.address) then
    func.address, func.name, func.mangled =
      analysis.tables.symbols:get(label, "address", "name", "mangled")
  end
  func.size, func.stub, func.bounded, func.blocks = 0, false, false, {}
  return func
end

---Follows the symbols along with blocks that come in order.
---@param symbols luacpi.Ranges
---@return fun(module: integer, address: integer): integer?, integer? # the symbol, and a new label
local function symbol_cursor(symbols)
  local order, modules, addresses = symbols.order, symbols.module, symbols.address
  local sizes, position, current = symbols.size, 1, nil
  return function(module, address)
    local label
    local id = order[position]
    while id and (modules[id] < module or modules[id] == module and addresses[id] <= address) do
      current = sizes[id] > 0 and id or current
      label = sizes[id] <= 0 and modules[id] == module and id or nil
      position = position + 1
      id = order[position]
    end
    local inside = modules[current] == module and address - addresses[current] < sizes[current]
    return inside and current or nil, label
  end
end

---@param result luacpi.Functions
---@param analysis luacpi.Analysis
---@param order integer[] all blocks
local function assign_blocks(result, analysis, order)
  local blocks, all, of = analysis.blocks, result.all, result.of
  local of_symbol = functions_of_symbols(result, analysis.tables.symbols)
  local symbol_at, previous = symbol_cursor(analysis.symbols), nil
  for _, block in ipairs(order) do
    local module, address = blocks.module[block], blocks.address[block]
    local symbol, label = symbol_at(module, address)
    local id = symbol and of_symbol[symbol] or of[only_falls_from(analysis, block)]
    if not id then
      local goes_on = previous and not all[previous].bounded and all[previous].module == module
      if not goes_on or starts_function(analysis, block) or label and not blocks.count[block] then
        table.insert(all, unbounded_function(analysis, block, label))
        previous = #all
      end
      id = previous --[[@as integer]]
    end
    if not all[id].bounded then
      all[id].size = address + (blocks.size[block] or 1) - all[id].address
    end
    of[block], previous = id, id
    table.insert(all[id].blocks, block)
    all[id].entry = all[id].entry or address == all[id].address and block or nil
  end
end

---@param result luacpi.Functions
---@param graph luacpi.BlockGraph
---@param part integer
---@return integer? # the one function that enters it, if only by jumps
local function sole_jumper(result, graph, part)
  local jumper
  for _, block in ipairs(result.all[part].blocks) do
    for edge in graph:incoming(block) do
      local source = result.of[graph.from[edge]]
      if graph.kind[edge] == "call" or source ~= part and source ~= (jumper or source) then
        return nil
      end
      jumper = source ~= part and source or jumper
    end
  end
  return jumper
end

---@param result luacpi.Functions
---@param graph luacpi.BlockGraph
---@param part integer
---@param whole integer
---@return boolean
local function jumps_back(result, graph, part, whole)
  for _, block in ipairs(result.all[part].blocks) do
    for edge in graph:outgoing(block) do
      local to = graph.to[edge]
      local is_middle = result.of[to] == whole and to ~= result.all[whole].entry
      if is_middle and graph.kind[edge] ~= "call" then
        return true
      end
    end
  end
  return false
end

---In a stripped binary a cold part has unwind tables of its own, and nothing ties it to its whole.
---@param result luacpi.Functions
---@param analysis luacpi.Analysis
local function adopt_cold_parts(result, analysis)
  local has_adopted = {}
  for part, func in ipairs(result.all) do
    local nameless = func.bounded and not func.name and not func.stub and not has_adopted[part]
    local whole = nameless and sole_jumper(result, analysis.graph, part)
    if whole and jumps_back(result, analysis.graph, part, whole) then
      for _, block in ipairs(func.blocks) do
        result.of[block], result.adopted[block] = whole, part
      end
      collections.extend(result.all[whole].blocks, func.blocks)
      native.sort(result.all[whole].blocks, "ascending", analysis.blocks.address)
      func.blocks, has_adopted[whole] = {}, true
    end
  end
end

---@param analysis luacpi.Analysis
---@return luacpi.Functions
function functions.build(analysis)
  local blocks = analysis.blocks
  local result = { all = {}, of = {}, adopted = {} }
  local order = collections.sequence(#blocks.module)
  assign_blocks(result, analysis, native.sort(order, "ascending", blocks.module, blocks.address))
  adopt_cold_parts(result, analysis)
  return result
end

---@param func luacpi.FunctionFacts
---@return string
function functions.name(func)
  return func.name or ("(0x%x)"):format(func.address)
end

---@param analysis luacpi.Analysis
---@param names table<string, true> of the C library
---@return integer[] # the functions that ran by those names, their aliases, and their stubs
function functions.named(analysis, names)
  local found, executed = {}, analysis.scope:sums("function", "executed")
  for func, facts in ipairs(analysis.functions.all) do
    local name = executed[func] and facts.name and facts.name:match("^[^@]*")
    local plain = name and (name:match("^__%a+_+(.*)") or name)
    found[#found + 1] = name and (names[plain] or names[name:match("^_*(.*)")]) and func or nil
  end
  return found
end

return functions
