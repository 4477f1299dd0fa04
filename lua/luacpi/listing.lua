-- A function's source and instructions as rows to print, with the cold stretches folded away.
local source = require("luacpi.source")
local text = require("luacpi.text")

local listing = {}

local SHORT = 60 -- a listing of no more rows is shown whole
local COLD = 0.005 -- of a function's cost
local CONTEXT, TAB_WIDTH, DEEPEST_BAR = 2, 4, 6

---@class luacpi.ListingRow
---@field label string a line number or an address
---@field text string
---@field source string? "file:line", where that differs from the instruction before
---@field costs luacpi.Costs|{ executed: integer? }|nil nil for a row that is only there to be read
---@field part number 0 to 1 of the function's cycles, or of its instructions if it has no cycles
---@field folded integer? how many rows it stands for

---@class luacpi.SourceListing
---@field path string
---@field problem string? why the text is absent, or may be wrong
---@field rows luacpi.ListingRow[]

---@param func luacpi.Function
---@param row luacpi.Costs?
---@return number
local function part_of(func, row)
  local field = (func.cycles or 0) > 0 and "cycles" or "executed"
  return row and (row[field] or 0) / math.max(func[field] or 0, 1) or 0
end

---Code that is hot by either measure stays, so that a few samples do not decide what is seen.
---@param func luacpi.Function
---@param row luacpi.Costs
---@return boolean
local function is_warm(func, row)
  return part_of(func, row) >= COLD or (row.executed or 0) >= COLD * (func.executed or math.huge)
end

---Adds costs to the row that stands for a cold stretch.
---@param rows luacpi.ListingRow[]
---@param func luacpi.Function
---@param costs luacpi.Costs?
local function fold(rows, func, costs)
  if not (rows[1] and rows[#rows].folded) then
    rows[#rows + 1] = { label = "…", text = "", part = 0, folded = 0 }
  end
  local row = rows[#rows]
  row.part = row.part + part_of(func, costs)
  if costs then
    local before = row.costs and row.costs.executed
    row.costs = { executed = costs.executed and (before or 0) + costs.executed or before }
  end
end

---@param line string
---@return string
local function expand_tabs(line)
  return (line:gsub("([^\t]*)\t", function(before)
    return before .. (" "):rep(TAB_WIDTH - #before % TAB_WIDTH)
  end))
end

---@param func luacpi.Function
---@param lines luacpi.Line[] of one file, in order
---@param texts string[]? the file's lines
---@param whole boolean
---@return luacpi.ListingRow[]
local function source_rows(func, lines, texts, whole)
  local by_number, wanted, numbers = {}, {}, {}
  local reach = texts and CONTEXT or 0
  for _, line in ipairs(lines) do
    by_number[line.line] = line
    for number = math.max(line.line - reach, 1), line.line + reach do
      numbers[#numbers + 1] = number > (numbers[#numbers] or 0) and number or nil
      wanted[number] = wanted[number] or whole or is_warm(func, line)
    end
  end
  local rows = {}
  for index, number in ipairs(numbers) do
    local line, content = by_number[number], texts and texts[number]
    if texts and index > 1 and number > numbers[index - 1] + 1 or line and not wanted[number] then
      fold(rows, func, not wanted[number] and line or nil)
    end
    if wanted[number] and (line or content) then
      rows[#rows + 1] = {
        label = tostring(number),
        text = expand_tabs(content or ""),
        costs = line,
        part = part_of(func, line),
      }
    end
  end
  return rows
end

---@param func luacpi.Function
---@param file luacpi.Source?
---@return string?
local function problem_with(func, file)
  if not file then
    return "not found; try --source-path"
  elseif file.modified > (func.module.modified or math.maxinteger) then
    return "changed since the build, so its lines may have moved"
  end
end

---The lines of each file that the function's code comes from, its own file first. Unless `all`,
---other files are left out if they are cold.
---@param func luacpi.Function
---@param all boolean?
---@param folders string[]? to search for the files
---@return luacpi.SourceListing[]
function listing.source(func, all, folders)
  local lines, by_file, paths = func:lines({ all = true }), {}, { func.file }
  local whole, listed = all or #lines <= SHORT / 2, { [func.file or ""] = true }
  for _, line in ipairs(lines) do
    if line.file then
      by_file[line.file] = by_file[line.file] or {}
      table.insert(by_file[line.file], line)
      if not listed[line.file] and (all or is_warm(func, line)) then
        paths[#paths + 1], listed[line.file] = line.file, true
      end
    end
  end
  local files = {}
  for index, path in ipairs(paths) do
    local file, own = source.read(path, folders), by_file[path] or {}
    table.sort(own, function(left, right) return left.line < right.line end)
    files[index] = {
      path = file and file.path or path,
      problem = problem_with(func, file),
      rows = source_rows(func, own, file and file.lines, whole),
    }
  end
  return files
end

---@param func luacpi.Function
---@return table<luacpi.Instruction, string> # what each call led to
local function callee_names(func)
  local names = {}
  for _, call in ipairs(func:callees()) do
    for _, site in ipairs(call.sites) do
      local known = names[site.instruction]
      names[site.instruction] = known and known:gsub(", …$", "") .. ", …" or call.name
    end
  end
  return names
end

---@param loop luacpi.Loop?
---@param address integer
---@return string # a bar for each loop, which starts with a corner at its header
local function loop_bars(loop, address)
  local bars = {}
  while loop do
    bars[math.min(loop.depth, DEEPEST_BAR)] = loop.address == address and "┌" or "│"
    loop = loop.parent
  end
  return table.concat(bars) .. (bars[1] and " " or "")
end

---The instructions that ran, in address order. Unless `all`, a long function shows only its warm
---blocks.
---@param func luacpi.Function
---@param all boolean?
---@return luacpi.ListingRow[]
function listing.code(func, all)
  local instructions, callees = func:instructions({ all = true }), callee_names(func)
  local rows, last_place = {}, nil
  for _, instruction in ipairs(instructions) do
    if all or #instructions <= SHORT or is_warm(func, instruction.block) then
      local place = instruction.file and text.file_name(instruction.file) .. ":" .. instruction.line
      rows[#rows + 1] = {
        label = ("%x"):format(instruction.address),
        text = loop_bars(instruction.loop, instruction.address) .. (instruction.text or "")
          .. (callees[instruction] and " <" .. callees[instruction] .. ">" or ""),
        source = func.file and (place ~= last_place and place or ""),
        costs = instruction,
        part = part_of(func, instruction),
      }
      last_place = place
    else
      fold(rows, func, instruction)
      local row = rows[#rows]
      row.folded, row.source, last_place = row.folded + 1, func.file and "", nil
      row.text = row.folded == 1 and "1 cold instruction" or row.folded .. " cold instructions"
    end
  end
  return rows
end

return listing
