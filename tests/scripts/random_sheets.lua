-- Writes random tables in random dialects of CSV and reads them back, whole and then damaged.
local hammerblade = require("luacpi.histogram.hammerblade")
local spreadsheet = require("luacpi.spreadsheet")

local PATH, ROUNDS = "random.csv", 400
local PIECES = { "a", "0", "é", ",", ";", "\t", "|", '"', '""', "\n", " x" }
local DAMAGE = { "", "\0", "\r", "\xff\xfe", "-", ".", "0x", "99999999999", table.unpack(PIECES) }

local function pick(choices)
  return choices[math.random(#choices)]
end

local function save(contents)
  local file <close> = assert(io.open(PATH, "wb"))
  file:write(contents)
end

-- Returns the text, the rows with the lines that they start on, and the cycles by PC.
local function random_sheet()
  local separator, lines, rows, cycles_at = pick({ ",", ";", "\t" }), {}, {}, {}
  local function add(cells)
    local written = {}
    for index, cell in ipairs(cells) do
      local is_quoted = cell:find('^ ') or cell:find('["\n' .. separator .. "]")
        or math.random(4) == 1
      written[index] = is_quoted and '"' .. cell:gsub('"', '""') .. '"' or cell
    end
    cells.line = select(2, table.concat(lines):gsub("\n", "")) + 1
    lines[#lines + 1] = table.concat(written, separator) .. pick({ "\n", "\n", "\n\n" })
    return cells
  end
  add({ "instance", "pc", "operation", "cycles" })
  for index = 1, math.random(8) do
    local name = ("."):rep(math.random(0, 4)):gsub(".", function() return pick(PIECES) end)
    local pc, cycles = 4 * math.random(4), math.random(1 << math.random(40))
    rows[index] = add({ name, ("0x%x"):format(pc), "instr", tostring(cycles) })
    cycles_at[pc] = (cycles_at[pc] or 0) + cycles
  end
  local contents = table.concat(lines):gsub("\n+$", pick({ "", "\n" }))
  contents = contents:gsub("\n", pick({ "\n", "\r\n", "\r" }))
  return pick({ "", "\u{feff}" }) .. contents, rows, cycles_at
end

local function check_whole(rows, cycles_at)
  local sheet, index = spreadsheet.open(PATH, { "pc" }), 0
  for cells, count in sheet:rows() do
    index = index + 1
    assert(table.concat(cells, "\0", 1, count) == table.concat(rows[index], "\0"), "cells")
    assert(sheet.line == rows[index].line, "line")
  end
  assert(index == #rows, "rows")
  local tally = hammerblade.read(PATH)
  for pc, cycles in pairs(cycles_at) do
    assert(tally.at[pc].instr == cycles, "cycles")
  end
end

return {
  needs = {},
  report = function()
    math.randomseed(6)
    for _ = 1, ROUNDS do
      local contents, rows, cycles_at = random_sheet()
      save(contents)
      local passed, problem = pcall(check_whole, rows, cycles_at)
      problem = type(problem) == "table" and problem.message or problem
      assert(passed, ("%s in %q"):format(problem, contents))
      for _ = 1, 5 do
        local place = math.random(#contents + 1)
        contents = contents:sub(1, place - 1) .. pick(DAMAGE)
          .. contents:sub(place + math.random(0, 2))
        save(contents)
        local was_read, refusal = pcall(hammerblade.read, PATH)
        assert(was_read or type(refusal) == "table" and refusal.message:find(PATH, 1, true),
          ("%s in %q"):format(refusal, contents))
      end
    end
  end,
}
