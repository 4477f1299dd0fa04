-- Panels of columns, one above the other, over one axis of time.
local chart = require("luacpi.chart")
local text = require("luacpi.text")

local timeline = {}

local WIDTH, LEFT, RIGHT, TOP, PANEL, GAP = 720, 76, 24, 64, 170, 44
local TITLE = { size = 13, font = "bold", colour = chart.INK }
local HEADING = { size = 10, font = "bold", colour = chart.INK }

---@class luacpi.Panel
---@field title string
---@field values number[] one for each period
---@field unit number ticks are round multiples of it
---@field format fun(value: number): string?

---@param align "centre"|"right"
---@return luacpi.TextStyle
local function tick_style(align)
  return { size = 8, colour = chart.MUTED, align = align }
end

---@param canvas luacpi.Canvas
---@param panel luacpi.Panel
---@param top number
---@param colour string
local function draw_panel(canvas, panel, top, colour)
  local highest, bottom = math.max(1, table.unpack(panel.values)), top + PANEL
  canvas:text(LEFT, top - 8, panel.title, HEADING)
  for _, tick in ipairs(chart.ticks(0, math.max(highest / panel.unit, 1), 5)) do
    local y = bottom - PANEL * tick * panel.unit / highest
    if y >= top and tick * panel.unit >= 1 or tick == 0 then
      canvas:line({ LEFT, y, WIDTH - RIGHT, y }, chart.RULE, 0.5)
      canvas:text(LEFT - 6, y + 3, panel.format(tick * panel.unit) or "", tick_style("right"))
    end
  end
  local step = (WIDTH - LEFT - RIGHT) / #panel.values
  for index, value in ipairs(panel.values) do
    local height = PANEL * value / highest
    local overlap = index < #panel.values and 0.6 or 0 -- or viewers show seams
    canvas:rectangle(LEFT + (index - 1) * step, bottom - height, step + overlap, height, colour)
  end
end

---@param canvas luacpi.Canvas
---@param title string
---@param duration_ns integer
---@param panels luacpi.Panel[]
function timeline.draw(canvas, title, duration_ns, panels)
  canvas:page(WIDTH, TOP + #panels * (PANEL + GAP))
  canvas:text(LEFT, 28, chart.fit(title, TITLE, WIDTH - LEFT - RIGHT), TITLE)
  for index, panel in ipairs(panels) do
    local top = TOP + (index - 1) * (PANEL + GAP)
    draw_panel(canvas, panel, top, chart.colour(index))
    for _, ns in ipairs(chart.ticks(0, duration_ns, 8)) do
      local x = LEFT + (WIDTH - LEFT - RIGHT) * ns / duration_ns
      canvas:text(x, top + PANEL + 13, ns > 0 and text.duration(ns) or "0", tick_style("centre"))
    end
  end
end

return timeline
