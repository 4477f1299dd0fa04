-- The canvas that writes PDF 1.5. Each page goes to the file as soon as it is complete.
local collections = require("luacpi.collections")
local fonts = require("luacpi.chart.fonts")
local text = require("luacpi.text")

local pdf = {}

local CATALOGUE, PAGE_TREE, INFORMATION = 1, 2, 3 -- the objects that are written last
local FONT = "/%s << /Type /Font /Subtype /Type1 /BaseFont /%s /Encoding /WinAnsiEncoding >>\n"
local FONTS = FONT:format("sans", "Helvetica") .. FONT:format("bold", "Helvetica-Bold")
  .. FONT:format("mono", "Courier-Bold")
local ALIGNMENT = { centre = 0.5, right = 1 }

---@class luacpi.PdfCanvas: luacpi.Canvas
---@field file file*
---@field title string
---@field written integer bytes
---@field offsets integer[] of each object
---@field pages string[] references to them
---@field bookmarks { title: string, page: integer, y: number }[]
---@field operators? string[] of the open page
---@field width number
---@field height number
local Canvas = { paged = true }
Canvas.__index = Canvas

local components = collections.memo(function(colour)
  return (colour:sub(2):gsub("%x%x", function(channel)
    return ("%.3f "):format(tonumber(channel, 16) / 255)
  end))
end)

---@param byte string
---@return string
local function octal(byte)
  return ("\\%03o"):format(byte:byte())
end

---@param value string
---@return string # a string in UTF-16, for text that is not drawn
local function unicode_string(value)
  local units = {}
  for _, code in utf8.codes(text.escape(value)) do
    local beyond = code - 0x10000
    units[#units + 1] = beyond < 0 and ("%04x"):format(code)
      or ("%04x%04x"):format(0xd800 | beyond >> 10, 0xdc00 | beyond & 0x3ff)
  end
  return "<feff" .. table.concat(units) .. ">"
end

---@param bytes string
function Canvas:write(bytes)
  self.file:write(bytes)
  self.written = self.written + #bytes
end

---@param body string
---@param number? integer the next free one by default
---@return string reference
function Canvas:object(body, number)
  number = number or #self.offsets + 1
  self.offsets[number] = self.written
  self:write(("%d 0 obj\n%s\nendobj\n"):format(number, body))
  return number .. " 0 R"
end

---@param format string
---@param ... any
function Canvas:draw(format, ...)
  self.operators[#self.operators + 1] = format:format(...)
end

function Canvas:end_page()
  if self.operators then
    local body = table.concat(self.operators, "\n")
    local contents = self:object(("<< /Length %d >>\nstream\n%s\nendstream"):format(#body, body))
    local page = "<< /Type /Page /Parent %d 0 R /MediaBox [0 0 %.2f %.2f] /Contents %s >>"
    table.insert(self.pages, self:object(page:format(PAGE_TREE, self.width, self.height, contents)))
  end
end

function Canvas:page(width, height)
  self:end_page()
  self.width, self.height, self.operators = width, height, { "1 J 1 j" } -- round ends and corners
end

function Canvas:rectangle(x, y, width, height, colour)
  local bottom = self.height - y - height
  self:draw("%srg %.2f %.2f %.2f %.2f re f", components[colour], x, bottom, width, height)
end

function Canvas:line(points, colour, width)
  self:draw("%sRG %.2f w", components[colour], width)
  for index = 1, #points, 2 do
    local operator = index == 1 and "m" or "l"
    self:draw("%.2f %.2f %s", points[index], self.height - points[index + 1], operator)
  end
  self:draw("S")
end

-- A line of no length is just its round ends.
function Canvas:circle(x, y, radius, colour)
  self:line({ x, y, x, y }, colour, 2 * radius)
end

function Canvas:text(x, baseline, value, style)
  local back = ALIGNMENT[style.align] and ALIGNMENT[style.align] * fonts.width(value, style) or 0
  local y, shown = self.height - baseline, fonts.encode(value)
  local place = style.upward and ("0 1 -1 0 %.2f %.2f Tm"):format(x, y - back)
    or ("%.2f %.2f Td"):format(x - back, y)
  local operator = "(" .. shown:gsub("[\\()\x80-\xff]", octal) .. ") Tj"
  if shown ~= value then -- searching and copying get the characters that the fonts lack
    operator = ("/Span << /ActualText %s >> BDC %s EMC"):format(unicode_string(value), operator)
  end
  local colour = components[style.colour or "#000000"]
  self:draw("BT %srg /%s %g Tf %s %s ET", colour, style.font or "sans", style.size, place, operator)
end

function Canvas:bookmark(title, y)
  table.insert(self.bookmarks, { title = title, page = #self.pages + 1, y = self.height - y })
end

---The outline is a list of consecutive objects, after the one that heads it.
---@return string # its entry in the catalogue
function Canvas:write_outline()
  local head, count = #self.offsets + 1, #self.bookmarks
  if count == 0 then
    return ""
  end
  self:object(("<< /First %d 0 R /Last %d 0 R /Count %d >>"):format(head + 1, head + count, count))
  for index, mark in ipairs(self.bookmarks) do
    self:object(("<< /Title %s /Dest [%s /XYZ null %.2f null] /Parent %d 0 R%s%s >>"):format(
      unicode_string(mark.title), self.pages[mark.page], mark.y, head,
      index > 1 and (" /Prev %d 0 R"):format(head + index - 1) or "",
      index < count and (" /Next %d 0 R"):format(head + index + 1) or ""))
  end
  return (" /Outlines %d 0 R"):format(head)
end

function Canvas:finish()
  self:end_page()
  local tree = "<< /Type /Pages /Count %d /Kids [\n%s\n] /Resources << /Font <<\n%s>> >> >>"
  local pages = tree:format(#self.pages, table.concat(self.pages, "\n"), FONTS)
  local catalogue = ("<< /Type /Catalog /Pages %s%s >>"):format(
    self:object(pages, PAGE_TREE), self:write_outline())
  local information = ("<< /Title %s /Producer (luacpi) >>"):format(unicode_string(self.title))
  local trailer = ("trailer\n<< /Size %d /Root %s /Info %s >>\n"):format(
    #self.offsets + 1, self:object(catalogue, CATALOGUE), self:object(information, INFORMATION))
  local start = self.written
  self:write(("xref\n0 %d\n0000000000 65535 f \n"):format(#self.offsets + 1))
  for _, offset in ipairs(self.offsets) do
    self:write(("%010d 00000 n \n"):format(offset))
  end
  self:write(("%sstartxref\n%d\n%%%%EOF\n"):format(trailer, start))
end

---@param file file*
---@param title string
---@return luacpi.Canvas
function pdf.new(file, title)
  local canvas = {
    file = file, title = title, written = 0, offsets = { 0, 0, 0 }, pages = {}, bookmarks = {},
  }
  setmetatable(canvas, Canvas):write("%PDF-1.5\n")
  return canvas
end

return pdf
