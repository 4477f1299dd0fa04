-- The PC histograms of the HammerBlade simulator: cycles by PC and operation, summed over tiles.
local chart = require("luacpi.chart")
local collections = require("luacpi.collections")
local histogram = require("luacpi.histogram")
local luacpi = require("luacpi")
local native = require("luacpi.native")
local spreadsheet = require("luacpi.spreadsheet")
local text = require("luacpi.text")

local hammerblade = { FILE_NAME = "vanilla_core_pc_hist.csv" }

local INSTRUCTION_SIZE, MOST_OPERATIONS = 4, 100
local TOO_MANY = "the cycles add up to more than the limit of " .. text.count(math.maxinteger)
local EXECUTING = { instr = "#3d9a5f", fp_instr = "#9ad3a5" } -- with their colours

---@class luacpi.Tally
---@field at table<integer, table<string, integer>> cycles by PC and operation
---@field operations table<string, integer> cycles by operation
---@field total integer

---@return luacpi.Tally
local function new_tally()
  return { at = collections.groups(), operations = {}, total = 0 }
end

---@param tally luacpi.Tally
---@param pc integer
---@param operation string
---@param cycles integer
local function add(tally, pc, operation, cycles)
  local parts, operations = tally.at[pc], tally.operations
  parts[operation] = (parts[operation] or 0) + cycles
  operations[operation] = (operations[operation] or 0) + cycles
  tally.total = tally.total + cycles
end

---@param sheet luacpi.Sheet
---@return table<string, integer|false> # the PC in a cell; false for the title of its column
local function pc_reader(sheet)
  return collections.memo(function(cell)
    local word = spreadsheet.word(cell)
    local pc = word:find("^0x") and histogram.address(word)
    if not pc and word ~= "pc" then
      sheet:fail("the pc is %s, not an address such as 0x000001a4", spreadsheet.quoted(cell))
    end
    return pc or false
  end)
end

---@param sheet luacpi.Sheet
---@return table<string, string> # the operation in a cell
local function operation_reader(sheet)
  local known = {}
  return collections.memo(function(cell)
    local word = spreadsheet.word(cell)
    known[word] = true
    if not word:find("[%a\x80-\xff]") then
      sheet:fail("the operation is %s, not a name such as instr", spreadsheet.quoted(cell))
    elseif #collections.keys(known) > MOST_OPERATIONS then
      sheet:fail("there are more than %d different operations, which is the limit", MOST_OPERATIONS)
    end
    return word
  end)
end

---@param path string
---@return luacpi.Tally
function hammerblade.read(path)
  local sheet = spreadsheet.open(path, { "pc", "operation", "cycles" })
  local tally, pcs, operations = new_tally(), pc_reader(sheet), operation_reader(sheet)
  local columns, width = sheet.columns, sheet.width
  local needed = math.max(columns.pc, columns.operation, columns.cycles)
  local starts_with_instance = columns.instance == 1 and needed == width
  for cells, count in sheet:rows() do
    -- The simulator does not quote an instance's name, even if it has commas.
    local shift = starts_with_instance and count > width and count - width or 0
    local is_misfit = count > width and not cells[columns.pc + shift]:find("0[xX]")
    if count < needed or count - shift > width or is_misfit then
      sheet:fail("the header has %d cells, but this row has %d", width, count)
    end
    local pc = pcs[cells[columns.pc + shift]]
    if pc then -- files that were joined repeat the header
      local operation = operations[cells[columns.operation + shift]]
      local cell = cells[columns.cycles + shift]
      local cycles = sheet:count(cell)
      if not cycles then
        sheet:fail("the cycles are %s; write a count in plain digits", spreadsheet.quoted(cell))
      elseif cycles > math.maxinteger - tally.total then
        sheet:fail(TOO_MANY)
      elseif cycles > 0 then
        add(tally, pc, operation, cycles)
      end
    end
  end
  if tally.total == 0 then
    luacpi.fail("%s has no row with any cycles; did the simulation finish?", text.escape(path))
  end
  return tally
end

---@param tallies luacpi.Tally[]
---@return luacpi.Tally
function hammerblade.sum(tallies)
  local sum = new_tally()
  for _, tally in ipairs(tallies) do
    if tally.total > math.maxinteger - sum.total then
      luacpi.fail(TOO_MANY)
    end
    for pc, parts in pairs(tally.at) do
      for operation, cycles in pairs(parts) do
        add(sum, pc, operation, cycles)
      end
    end
  end
  return sum
end

---Execution in green, then the stalls from the costliest.
---@param tally luacpi.Tally
---@return luacpi.CostSeries[]
function hammerblade.series(tally)
  local cycles, stalls = tally.operations, {}
  for name in pairs(cycles) do
    stalls[#stalls + 1] = not EXECUTING[name] and name or nil
  end
  table.sort(stalls, function(a, b)
    return cycles[a] > cycles[b] or cycles[a] == cycles[b] and a < b
  end)
  local series = {
    { name = "instr", colour = EXECUTING.instr },
    { name = "fp_instr", colour = EXECUTING.fp_instr },
  }
  for index, name in ipairs(stalls) do
    series[#series + 1] = { name = name, colour = chart.colour(index), is_stall = true }
  end
  return series
end

---@param pc integer
---@param tally luacpi.Tally
---@return table # with the fields of an instruction, as far as they are known
local function instruction_at(pc, tally)
  local parts, cycles = tally.at[pc], 0
  for _, part in pairs(parts) do
    cycles = cycles + part
  end
  local count = (parts.instr or 0) + (parts.fp_instr or 0)
  return {
    kind = "instruction", address = pc, parts = parts, cycles = cycles, count = count,
    executed = count, share = cycles / tally.total, ipc = count / cycles,
    cpi = count > 0 and cycles / count or nil,
  }
end

---@param tally luacpi.Tally
---@param range luacpi.AddressRange
---@param series luacpi.CostSeries[]
---@return luacpi.Selection
function hammerblade.select(tally, range, series)
  local runs, last = {}, nil
  for _, pc in ipairs(native.sort(collections.keys(tally.at), "ascending")) do
    if histogram.holds(range, pc) then
      local instruction = instruction_at(pc, tally)
      if not last or pc ~= last.address + INSTRUCTION_SIZE or instruction.count ~= last.count then
        runs[#runs + 1] = {}
      end
      table.insert(runs[#runs], instruction)
      last = instruction
    end
  end
  local blocks = {}
  for index, run in ipairs(runs) do
    blocks[index] = histogram.block_of(run)
  end
  return { blocks = blocks, metric = "cycles", whole = tally.total, series = series }
end

return hammerblade
