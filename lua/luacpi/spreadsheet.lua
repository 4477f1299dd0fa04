-- Reads CSV as programs write it and as spreadsheets save it again: with or without a byte-order
-- mark, quotes, blank rows or a title, and with any usual line ending, separator or letter case.
local luacpi = require("luacpi")
local native = require("luacpi.native")
local text = require("luacpi.text")

local spreadsheet = {}

local LARGEST_GIB, LAST_HEADER_LINE = 1, 100
local SEPARATORS = { ",", ";", "\t", "|" }
local QUOTE, SPACE = ('" '):byte(1, 2)
local BYTE_ORDER_MARK = "\u{feff}" -- where files were joined, it is in the middle
local GROUP_MARKS = { ",", ".", " ", "'", "\u{a0}", "\u{202f}", "\u{2019}" }

---@class luacpi.Sheet
---@field path string
---@field contents string with LF after every line
---@field position integer where the next row starts
---@field line integer where the last row started
---@field next_line integer
---@field separator string
---@field next_separator integer where the last search found one
---@field columns table<string, integer> by their titles, in lower case
---@field width integer how many columns the header has
local Sheet = {}
Sheet.__index = Sheet

---@param cell string
---@return string # in lower case, without the space around it
function spreadsheet.word(cell)
  return (cell:gsub(BYTE_ORDER_MARK, ""):gsub("\u{a0}", " "):match("%S.*%f[%s\0]") or ""):lower()
end

---@param cell string
---@return string # fit for a message
function spreadsheet.quoted(cell)
  return "'" .. text.shorten(text.escape(cell:sub(1, 200)), 40) .. "'"
end

---Ends the script with a message about the row that was read last.
---@param format string
---@param ... any
function Sheet:fail(format, ...)
  luacpi.fail("%s:%d: %s", text.escape(self.path), self.line, format:format(...))
end

---@param opening integer where its quote is
---@return string? cell nil unless a quote closes it at the end of the cell
---@return integer? after where the separator or line end that follows it is
function Sheet:quoted_cell(opening)
  local contents = self.contents
  local closing = contents:find('"', opening + 1, true)
  while closing and contents:byte(closing + 1) == QUOTE do
    closing = contents:find('"', closing + 2, true)
  end
  local after, following = contents:match("^ *()(.)", (closing or #contents) + 1)
  if following == self.separator or following == "\n" then
    local cell = contents:sub(opening + 1, closing - 1)
    return cell:find('"', 1, true) and cell:gsub('""', '"') or cell, after
  end
end

---@param cells string[] takes those of the next row
---@return integer? # how many, less the empty ones at the end; nil if a quote is not closed
function Sheet:split(cells)
  local contents, start, separator = self.contents, self.position, self.separator
  local find, byte, count, filled = string.find, string.byte, 0, 0
  local line_end = find(contents, "\n", start, true)
  self.line, self.next_line = self.next_line, self.next_line + 1
  repeat
    while byte(contents, start) == SPACE do
      start = start + 1
    end
    local cell, after
    if byte(contents, start) == QUOTE then
      cell, after = self:quoted_cell(start)
      if not after then
        return nil
      end
      while after > line_end do
        line_end, self.next_line = find(contents, "\n", line_end + 1, true), self.next_line + 1
      end
    else
      after = self.next_separator
      if after < start then -- kept, so that a file without any is not searched again and again
        after = find(contents, separator, start, true) or #contents
        self.next_separator = after
      end
      after = after < line_end and after or line_end
      cell = contents:sub(start, after - 1)
    end
    count, start = count + 1, after + 1
    cells[count], filled = cell, cell ~= "" and count or filled
  until after == line_end
  self.position = start
  return filled
end

---Iterates over the rows that are not blank. Each gives the same array, and its number of cells.
---@return fun(): string[]?, integer?
function Sheet:rows()
  local cells, size = {}, #self.contents
  return function()
    while self.position <= size do
      local count = self:split(cells)
      if not count then
        self:fail("a cell opens with a quote, and does not end with one")
      elseif count > 0 then
        return cells, count
      end
    end
  end
end

---@param digits string
---@param mark string
---@return string? # without the marks, if they part it into thousands
local function ungrouped(digits, mark)
  local escaped = mark:gsub("%p", "%%%0")
  local lead, groups = digits:gsub(escaped .. "%d%d%d%f[%D]", "")
  return groups > 0 and lead:find("^[1-9]%d?%d?$") and digits:gsub("%D", "") or nil
end

---@param word string
---@return string? # the digits of "1.730e+03", unless some have been rounded away
local function unscaled(word)
  local lead, fraction, power = word:match("^(%d)[.,]?(%d*)e%+?(%d%d?)$")
  local length = tonumber(power)
  local is_whole = length and #fraction >= length and not fraction:find("[^0]", length + 1)
  return is_whole and lead .. fraction:sub(1, length) or nil
end

---Reads a count, which may have separators of thousands, zeros after the point, or an exponent.
---@param cell string
---@return integer? # nil if it is none, or could be either of two, like 1.000
function Sheet:count(cell)
  local digits = cell:match("^%d+$")
  if not digits then
    local word = spreadsheet.word(cell):gsub("^%+", "")
    local mark, group = word:match("^%d%d?%d?([.,])(%d%d%d)$")
    if self.separator == "," and mark == "." or self.separator ~= "," and group == "000" then
      return nil
    end
    local whole = word:match("^(.*)[.,]00?$") or word
    digits = unscaled(word) or whole:match("^%d+$") or whole:match("^(%d+)[.,]0000+$")
    for _, candidate in ipairs(GROUP_MARKS) do
      digits = digits or ungrouped(whole, candidate)
    end
  end
  local count = digits and tonumber(digits)
  return math.type(count) == "integer" and count --[[@as integer]] or nil
end

---@param titles string[]
---@return boolean # whether the next row has them all
function Sheet:read_header(titles)
  local cells, repeated = {}, {}
  self.columns, self.width = {}, self:split(cells) or 0
  for index = 1, self.width do
    local title = spreadsheet.word(cells[index])
    repeated[title], self.columns[title] = self.columns[title], index
  end
  for _, title in ipairs(titles) do
    if not self.columns[title] then
      return false
    end
  end
  for _, title in ipairs(titles) do
    if repeated[title] then
      self:fail("two columns are called %s; remove or rename one", title)
    end
  end
  return true
end

---@param path string
---@return string
local function contents_of(path)
  local file <close>, problem = io.open(path, "rb")
  if not file or not native.modified(path) then
    luacpi.fail("cannot read %s", text.escape(problem or path .. ": it is not a regular file"))
  end
  ---@cast file -?
  local size = file:seek("end")
  if size > LARGEST_GIB << 30 then
    luacpi.fail("%s is over the limit of %d GiB; split it", text.escape(path), LARGEST_GIB)
  end
  file:seek("set")
  local contents = text.decode(file:read(size) or "")
  if contents:sub(1, 1000):find("\0", 1, true) then
    luacpi.fail('%s is not text; save it as "CSV UTF-8"', text.escape(path))
  end
  return contents:sub(-1) == "\n" and contents or contents .. "\n"
end

---Opens a file, and reads up to its header.
---@param path string
---@param titles string[] the columns that it must have, in lower case
---@return luacpi.Sheet
function spreadsheet.open(path, titles)
  local contents = contents_of(path)
  local sheet = setmetatable({ path = path, contents = contents }, Sheet)
  local start = 1
  for line = 1, LAST_HEADER_LINE do
    for _, separator in ipairs(start <= #contents and SEPARATORS or {}) do
      sheet.position, sheet.next_line = start, line
      sheet.separator, sheet.next_separator = separator, 0
      if sheet:read_header(titles) then
        return sheet
      end
    end
    start = (contents:find("\n", start, true) or #contents) + 1
  end
  sheet.line = 1
  sheet:fail("there is no header with the columns %s", table.concat(titles, ", "))
  return sheet
end

return spreadsheet
