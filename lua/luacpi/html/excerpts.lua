-- The source text in the page: only the lines around the code that ran, each of them once.
local collections = require("luacpi.collections")
local source = require("luacpi.source")
local text = require("luacpi.text")

local excerpts = {}

local CONTEXT = 3 -- lines before and after one that ran
local BRIDGED = 12 -- a gap of no more lines is shown too
local LONGEST_LINE = 400 -- columns

---@class luacpi.Excerpts
---@field catalog luacpi.Catalog
---@field ranges table<string, integer[][]> by path
---@field module table<string, luacpi.Module> by path
local Excerpts = {}
Excerpts.__index = Excerpts

---@param func luacpi.Function
---@param lines { file: integer, line: integer }[] that its code comes from
---@return integer[][] # a file's number, a first and a last line; the function's own file leads
function Excerpts:add(func, lines)
  local paths, numbers, found = { func.file }, { [func.file or ""] = { func.line } }, {}
  for _, line in ipairs(lines) do
    local path = self.catalog.files.items[line.file + 1]
    paths[#paths + 1] = not numbers[path] and path or nil
    collections.append(numbers, path, line.line)
  end
  for _, path in ipairs(paths) do
    local range
    self.module[path] = func.module
    table.sort(numbers[path])
    for _, number in ipairs(numbers[path]) do
      if not range or number - CONTEXT > range[3] + BRIDGED then
        range = { self.catalog.files.number[path], math.max(number - CONTEXT, 1) }
        found[#found + 1] = range
        collections.append(self.ranges, path, range)
      end
      range[3] = number + CONTEXT
    end
  end
  return found
end

---@param line string
---@return string
local function tidy(line)
  local start = line:sub(1, 8 * LONGEST_LINE) -- more bytes than are shown
  return text.shorten((start:gsub("[^\t]+", text.escape)), LONGEST_LINE)
end

---@param ranges integer[][]
---@param lines string[]
---@return table<string, string> # by number; as strings, the keys make an object in JSON
local function lines_within(ranges, lines)
  local found = {}
  for _, range in ipairs(ranges) do
    for number = range[2], math.min(range[3], #lines) do
      found[tostring(number)] = tidy(lines[number])
    end
  end
  return found
end

---Call it after all else that numbers files.
---@param options { source: boolean, source_path: string[] }
---@return table[] # a record for each file
function Excerpts:describe(options)
  local files = {}
  for index, path in ipairs(self.catalog.files.items) do
    local record = { path = text.escape(path) }
    if not options.source then
      record.problem = "left out by --no-source"
    elseif self.ranges[path] then
      local file = source.read(path, options.source_path)
      record.problem = source.problem(file, self.module[path])
      record.lines = file and lines_within(self.ranges[path], file.lines)
    end
    files[index] = record
  end
  return files
end

---@param catalog luacpi.Catalog
---@return luacpi.Excerpts
function excerpts.new(catalog)
  return setmetatable({ catalog = catalog, ranges = {}, module = {} }, Excerpts)
end

return excerpts
