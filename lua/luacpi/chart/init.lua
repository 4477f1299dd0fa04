-- Drawing: a canvas that writes PDF or SVG, and what plots on it have in common. Lengths are in
-- points, from the top left corner of a page. Colours are written "#rrggbb".
local fonts = require("luacpi.chart.fonts")
local text = require("luacpi.text")

local chart = {}

---@class luacpi.TextStyle
---@field size number
---@field font? luacpi.Font "sans" by default
---@field colour? string
---@field align? "left"|"centre"|"right" which part of the text is at x
---@field upward? boolean turned to read from the bottom up

---@class luacpi.Canvas
---@field paged boolean whether pages are sheets; if not, they only follow one another
---@field page fun(self, width: number, height: number) begins one
---@field rectangle fun(self, x: number, y: number, width: number, height: number, colour: string)
---@field circle fun(self, x: number, y: number, radius: number, colour: string)
---@field line fun(self, points: number[], colour: string, width: number) through x, y, x, y, ...
---@field text fun(self, x: number, baseline: number, value: string, style: luacpi.TextStyle)
---@field bookmark fun(self, title: string, y: number) an entry in the viewer's table of contents
---@field finish fun(self) completes the file, and leaves it open

chart.INK, chart.MUTED, chart.RULE, chart.BAND = "#1c2330", "#667085", "#dde1e8", "#eef1f6"

local HUES = {
  "#3b75c4", "#e4572e", "#f2b134", "#8e5fbf", "#35b6cf", "#d9569b", "#8c5a3c", "#25386e",
  "#9e1b32", "#8a8f2a",
}
local TINTS = { 0, 0.55, 0.3, 0.75 } -- how much white each round of the hues gets

---@param format "pdf"|"svg"
---@param file file*
---@param title string
---@return luacpi.Canvas
function chart.canvas(format, file, title)
  return require("luacpi.chart." .. format).new(file, title)
end

---The colours of series. None is green or grey, which are left free to mean something.
---@param index integer from 1
---@return string
function chart.colour(index)
  local white = TINTS[(index - 1) // #HUES % #TINTS + 1]
  return (HUES[(index - 1) % #HUES + 1]:gsub("%x%x", function(channel)
    return ("%02x"):format(math.floor(tonumber(channel, 16) * (1 - white) + 255 * white))
  end))
end

chart.width = fonts.width

---Shortens text to a width, with an ellipsis in place of its end or its start.
---@param value string
---@param style luacpi.TextStyle
---@param width number
---@param side? "end"|"start"
---@return string
function chart.fit(value, style, width, side)
  if chart.width(value, style) <= width then
    return value
  end
  value = text.escape(value)
  local fitting, too_long = 1, text.width(value)
  while too_long - fitting > 1 do
    local middle = (fitting + too_long) // 2
    if chart.width(text.shorten(value, middle, side), style) <= width then
      fitting = middle
    else
      too_long = middle
    end
  end
  return text.shorten(value, fitting, side)
end

---Round values from `low` to `high`, at steps of 1, 2 or 5 times a power of ten.
---@param low number
---@param high number greater than `low`
---@param most integer how many steps there is room for
---@return number[]
function chart.ticks(low, high, most)
  local least = (high - low) / most
  local power = 10 ^ math.floor(math.log(least, 10))
  local multiple = least / power
  local step = power * (multiple <= 1 and 1 or multiple <= 2 and 2 or multiple <= 5 and 5 or 10)
  local ticks = {}
  for index = math.ceil(low / step), math.floor(high / step) do
    ticks[#ticks + 1] = index * step
  end
  return ticks
end

return chart
