-- The canvas that writes SVG. Its pages stand one below the other.
local text = require("luacpi.text")

local svg = {}

local ENTITIES = { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;" }
local FONTS = {
  bold = ' font-weight="bold"',
  mono = ' font-family="Liberation Mono, Menlo, Courier New, monospace"',
}
local ANCHORS = { centre = ' text-anchor="middle"', right = ' text-anchor="end"' }
local HEAD = [[
<svg xmlns="http://www.w3.org/2000/svg" width="%.0fpt" height="%.0fpt" viewBox="0 0 %.2f %.2f"
 font-family="Helvetica, Arial, sans-serif" stroke-linecap="round" stroke-linejoin="round"
 xml:space="preserve">
<title>%s</title>
<rect width="100%%" height="100%%" fill="#ffffff"/>
]]

---@class luacpi.SvgCanvas: luacpi.Canvas
---@field file file*
---@field title string
---@field elements string[]
---@field top number of the open page
---@field width number of all pages
---@field height number
local Canvas = { paged = false }
Canvas.__index = Canvas

---@param value string
---@return string
local function character_data(value)
  -- XML cannot hold U+FFFE and U+FFFF in any form.
  value = text.escape(value):gsub("\u{fffe}", "\\u{fffe}"):gsub("\u{ffff}", "\\u{ffff}")
  return (value:gsub("[<>&]", ENTITIES))
end

---@param format string
---@param ... any
function Canvas:add(format, ...)
  self.elements[#self.elements + 1] = format:format(...)
end

function Canvas:page(width, height)
  self.top, self.width, self.height = self.height, math.max(self.width, width), self.height + height
end

function Canvas:rectangle(x, y, width, height, colour)
  local element = '<rect x="%.2f" y="%.2f" width="%.2f" height="%.2f" fill="%s"/>'
  self:add(element, x, self.top + y, width, height, colour)
end

function Canvas:line(points, colour, width)
  local places = {}
  for index = 1, #points, 2 do
    places[#places + 1] = ("%.2f,%.2f"):format(points[index], self.top + points[index + 1])
  end
  local element = '<polyline points="%s" fill="none" stroke="%s" stroke-width="%g"/>'
  self:add(element, table.concat(places, " "), colour, width)
end

function Canvas:circle(x, y, radius, colour)
  self:add('<circle cx="%.2f" cy="%.2f" r="%g" fill="%s"/>', x, self.top + y, radius, colour)
end

function Canvas:text(x, baseline, value, style)
  local place = style.upward and 'transform="translate(%.2f %.2f) rotate(-90)"'
    or 'x="%.2f" y="%.2f"'
  self:add('<text %s font-size="%g" fill="%s"%s%s>%s</text>', place:format(x, self.top + baseline),
    style.size, style.colour or "#000000", FONTS[style.font] or "", ANCHORS[style.align] or "",
    character_data(value))
end

function Canvas.bookmark() end -- SVG has no table of contents

function Canvas:finish()
  local width, height = self.width, self.height
  self.file:write(HEAD:format(width, height, width, height, character_data(self.title)))
  self.file:write(table.concat(self.elements, "\n"), "\n</svg>\n")
end

---@param file file*
---@param title string
---@return luacpi.Canvas
function svg.new(file, title)
  return setmetatable({ file = file, title = title, elements = {}, width = 0, height = 0 }, Canvas)
end

return svg
