-- A function's source and instructions as rows to print, with the cold stretches folded away.
local collections = require("luacpi.collections")
local simulated = require("luacpi.simulated")
local source = require("luacpi.source")
local text = require("luacpi.text")

local listing = {}

local SHORT = 60 -- a listing of no more rows is shown whole
local COLD = 0.005 -- of a function's cost
local LEAST_FOLDED = 4 -- instructions
local CONTEXT, TAB_WIDTH, DEEPEST_BAR = 2, 4, 6
local FOLDED_FIELDS = { "executed", table.unpack(collections.keys(simulated.BY_FIELD)) }

---@class luacpi.ListingRow
---@field label string a line number or an address
---@field text string
---@field source string? where it comes from, unless the row before or the heading says so
---@field costs luacpi.Costs|{ executed: integer? }|nil nil for a row that is only there to be read
---@field part number 0 to 1 of the function's cycles, or of its instructions if it has no cycles
---@field inlined number? likewise, for the inlined code that a line calls
---@field folded boolean? whether it stands for a cold stretch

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
    rows[#rows + 1] = { label = "…", text = "", part = 0, folded = true }
  end
  local row = rows[#rows]
  row.part = row.part + part_of(func, costs)
  if costs then
    local sums = row.costs or {}
    for _, field in ipairs(FOLDED_FIELDS) do
      sums[field] = costs[field] and (sums[field] or 0) + costs[field] or sums[field]
    end
    row.costs = sums
  end
end

---@param line string
---@return string
local function expand_tabs(line)
  return (line:gsub("([^\t]*)\t", function(before)
    return before .. (" "):rep(TAB_WIDTH - #before % TAB_WIDTH)
  end))
end

---@class luacpi.SourceLine
---@field number integer
---@field costs luacpi.Line? nil if all of its code is inlined calls
---@field inlined number?
---@field warm boolean?

---@param func luacpi.Function
---@return table<string, table<integer, luacpi.SourceLine>> # by file and number
---@return string[] files the most expensive first
local function gather_lines(func)
  local files, by_file = {}, {}
  local function line_at(file, number)
    files[#files + 1] = not by_file[file] and file or nil
    by_file[file] = by_file[file] or {}
    by_file[file][number] = by_file[file][number] or { number = number }
    return by_file[file][number]
  end
  for _, costs in ipairs(func:lines({ all = true })) do
    if costs.file then
      local line = line_at(costs.file, costs.line)
      line.costs, line.warm = costs, is_warm(func, costs)
    end
  end
  for _, instruction in ipairs(func:instructions({ all = true })) do
    local part, seen = part_of(func, instruction), {}
    for _, call in ipairs(part > 0 and instruction.inlines or {}) do
      local line = call.call_file and call.call_line and line_at(call.call_file, call.call_line)
      if line and not seen[line] then
        line.inlined, seen[line] = (line.inlined or 0) + part, true
        line.warm = line.warm or line.inlined >= COLD
      end
    end
  end
  return by_file, files
end

---@param func luacpi.Function
---@param line luacpi.SourceLine?
---@param label string
---@param content string?
---@return luacpi.ListingRow
local function source_row(func, line, label, content)
  local costs = line and line.costs
  return {
    label = label,
    text = expand_tabs(content or ""),
    costs = costs,
    part = part_of(func, costs),
    inlined = line and line.inlined,
  }
end

---@param func luacpi.Function
---@param lines table<integer, luacpi.SourceLine> of one file
---@param texts string[]? the file's lines
---@param all boolean?
---@return luacpi.ListingRow[]
local function source_rows(func, lines, texts, all)
  local wanted, reach = {}, texts and CONTEXT or 0
  for _, line in pairs(lines) do
    for number = math.max(line.number - reach, 1), line.number + reach do
      wanted[number] = wanted[number] or all or line.warm or false
    end
  end
  local rows, numbers = {}, collections.keys(wanted)
  table.sort(numbers)
  for index, number in ipairs(numbers) do
    local line, content = lines[number], texts and texts[number]
    if line and not wanted[number] then
      fold(rows, func, line.costs)
    elseif texts and index > 1 and number > numbers[index - 1] + 1 then
      fold(rows, func, nil)
    end
    if wanted[number] and (line or content) then
      rows[#rows + 1] = source_row(func, line, tostring(number), content)
    end
  end
  return rows
end

---@param lines table<integer, luacpi.SourceLine>
---@param func luacpi.Function
---@return boolean
local function has_warm_code(lines, func)
  for _, line in pairs(lines) do
    if line.costs and is_warm(func, line.costs) then
      return true
    end
  end
  return false
end

---@param func luacpi.Function
---@param lines table<integer, luacpi.SourceLine>
---@param path string
---@param rows luacpi.ListingRow[] gains the warm ones
local function add_sourceless(func, lines, path, rows)
  for _, row in ipairs(source_rows(func, lines)) do
    if row.costs and not row.folded then
      row.source = path
      table.insert(rows, row)
    end
  end
end

---The lines of each file that the function's code comes from, its own file first. Unless `all`,
---other files are left out if they are cold, and listed together if they are missing.
---@param func luacpi.Function
---@param all boolean?
---@param folders string[]? to search for the files
---@return luacpi.SourceListing[]
function listing.source(func, all, folders)
  local by_file, paths = gather_lines(func)
  local files, sourceless = {}, {}
  for _, path in ipairs(paths) do
    local lines, is_own = by_file[path], path == func.file
    local is_wanted = all or is_own or has_warm_code(lines, func)
    local file = is_wanted and source.read(path, folders) or nil
    if file or all or is_own then
      local whole = all or is_own and #collections.keys(lines) <= SHORT / 2
      table.insert(files, is_own and 1 or #files + 1, {
        path = file and file.path or path,
        problem = source.problem(file, func.module),
        rows = source_rows(func, lines, file and file.lines, whole),
      })
    elseif is_wanted then
      add_sourceless(func, lines, path, sourceless)
    end
  end
  if sourceless[1] then
    local problem = source.problem(nil, func.module)
    table.insert(files, { path = "other files", problem = problem, rows = sourceless })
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

---@param func luacpi.Function
---@param instructions luacpi.Instruction[]
---@return table<integer, integer> # the length of the cold stretch that each index is in
local function cold_stretches(func, instructions)
  local lengths, first = {}, 1
  for index = 1, #instructions + 1 do
    if index > #instructions or is_warm(func, instructions[index].block) then
      for cold = first, index - first >= LEAST_FOLDED and index - 1 or 0 do
        lengths[cold] = index - first
      end
      first = index + 1
    end
  end
  return lengths
end

---The instructions that ran, in address order. Unless `all`, a long function shows only its warm
---blocks.
---@param func luacpi.Function
---@param all boolean?
---@return luacpi.ListingRow[]
function listing.code(func, all)
  local instructions, callees = func:instructions({ all = true }), callee_names(func)
  local cold = (all or #instructions <= SHORT) and {} or cold_stretches(func, instructions)
  local rows, last_place = {}, nil
  for index, instruction in ipairs(instructions) do
    local place = instruction.file and text.file_name(instruction.file) .. ":" .. instruction.line
      or func.file and "?"
    if cold[index] then
      fold(rows, func, instruction)
      rows[#rows].text, place = cold[index] .. " cold instructions", nil
    else
      rows[#rows + 1] = {
        label = ("%x"):format(instruction.address),
        text = loop_bars(instruction.loop, instruction.address) .. (instruction.text or "")
          .. (callees[instruction] and " <" .. callees[instruction] .. ">" or ""),
        costs = instruction,
        part = part_of(func, instruction),
      }
    end
    rows[#rows].source, last_place = place ~= last_place and place or nil, place
  end
  return rows
end

return listing
