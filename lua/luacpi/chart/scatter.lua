-- A page with points and curves on two linear axes, and a legend.
local chart = require("luacpi.chart")
local text = require("luacpi.text")

local scatter = {}

---@alias luacpi.Point { [1]: number, [2]: number }

---@class luacpi.Scatter
---@field title string
---@field remark string
---@field x_label string
---@field y_label string
---@field ceiling number points above it do not set the scale, and are marked at the top edge
---@field series luacpi.ScatterSeries[]

---@class luacpi.ScatterSeries: luacpi.Series
---@field points luacpi.Point[]
---@field outliers luacpi.Point[] drawn in grey
---@field curve luacpi.Point[]

local WIDTH, MARGIN, LEFT, TOP, PLOT_HEIGHT, LEGEND_ROW = 560, 24, 76, 58, 230, 14
local RIGHT, BOTTOM = WIDTH - MARGIN, TOP + PLOT_HEIGHT
local GREY = "#b4bac6"

local TITLE = { size = 13, font = "bold", colour = chart.INK }
local PLAIN = { size = 9, colour = chart.INK }
local REMARK = { size = 9, colour = chart.MUTED }
local REMARK_RIGHT = { size = 8, colour = chart.MUTED, align = "right" }
local TICK_BELOW = { size = 8, colour = chart.MUTED, align = "centre" }
local LABEL = { size = 9, colour = chart.INK, align = "centre" }
local LABEL_UPWARD = { size = 9, colour = chart.INK, align = "centre", upward = true }

---@class luacpi.Axis
---@field low number
---@field high number
---@field place fun(value: number): number on the page

---@param plot luacpi.Scatter
---@param coordinate 1|2
---@param from number where the axis starts on the page
---@param to number
---@return luacpi.Axis
local function axis_for(plot, coordinate, from, to)
  local low, high = coordinate == 2 and 0 or math.huge, -math.huge
  for _, series in ipairs(plot.series) do
    for _, points in ipairs({ series.points, series.outliers, series.curve }) do
      for _, point in ipairs(points) do
        if coordinate == 1 or point[2] <= plot.ceiling then
          low, high = math.min(low, point[coordinate] + 0.0),
            math.max(high, point[coordinate] + 0.0)
        end
      end
    end
  end
  high = math.max(high, low)
  local padding = high - low > 1e-9 * math.abs(high) and (high - low) / 25
    or math.max(1, math.abs(high) / 25)
  low, high = low >= 0 and math.max(0, low - padding) or low - padding, high + padding
  return { low = low, high = high, place = function(value)
    return from + (to - from) * (math.min(value, high) - low) / (high - low)
  end }
end

---@param ticks number[]
---@param index integer
---@return string
local function tick_label(ticks, index)
  local value, step = ticks[index], math.abs(ticks[2] and ticks[2] - ticks[1] or ticks[1])
  if step >= 1e4 and step >= math.abs(value) / 100 then
    return (text.short(value):gsub("%.0+(%a)", "%1"))
  end
  return step >= 1 and text.count(value) or ("%.10g"):format(value + 0.0)
end

---@param canvas luacpi.Canvas
---@param plot luacpi.Scatter
---@param x luacpi.Axis
---@param y luacpi.Axis
local function draw_axes(canvas, plot, x, y)
  local across, up = chart.ticks(x.low, x.high, 9), chart.ticks(y.low, y.high, 7)
  for index, value in ipairs(across) do
    canvas:line({ x.place(value), TOP, x.place(value), BOTTOM }, chart.BAND, 0.6)
    canvas:text(x.place(value), BOTTOM + 12, tick_label(across, index), TICK_BELOW)
  end
  for index, value in ipairs(up) do
    canvas:line({ LEFT, y.place(value), RIGHT, y.place(value) }, chart.RULE, 0.6)
    canvas:text(LEFT - 6, y.place(value) + 3, tick_label(up, index), REMARK_RIGHT)
  end
  canvas:line({ LEFT, TOP, LEFT, BOTTOM, RIGHT, BOTTOM }, chart.MUTED, 0.6)
  canvas:text((LEFT + RIGHT) / 2, BOTTOM + 27, chart.fit(plot.x_label, LABEL, RIGHT - LEFT), LABEL)
  canvas:text(MARGIN + 6, (TOP + BOTTOM) / 2, plot.y_label, LABEL_UPWARD)
end

---@param canvas luacpi.Canvas
---@param plot luacpi.Scatter
---@param x luacpi.Axis
---@param y luacpi.Axis
local function draw_series(canvas, plot, x, y)
  local function draw_points(points, colour)
    for _, point in ipairs(points) do
      local across, up = x.place(point[1]), y.place(point[2])
      if point[2] > y.high then
        canvas:line({ across - 2, up + 1, across, up - 2, across + 2, up + 1 }, colour, 0.8)
      else
        canvas:circle(across, up, 1.6, colour)
      end
    end
  end
  for _, series in ipairs(plot.series) do
    draw_points(series.outliers, GREY)
  end
  for _, series in ipairs(plot.series) do
    draw_points(series.points, series.colour)
    local path = {}
    for index, point in ipairs(series.curve) do
      path[2 * index - 1], path[2 * index] = x.place(point[1]), y.place(point[2])
    end
    if path[1] then
      canvas:line(path, chart.INK, 0.7)
    end
  end
end

---@param canvas luacpi.Canvas
---@param plot luacpi.Scatter
function scatter.draw(canvas, plot)
  local legend_top = BOTTOM + 48
  canvas:page(WIDTH, legend_top + #plot.series * LEGEND_ROW + 10)
  canvas:text(MARGIN, 30, chart.fit(plot.title, TITLE, RIGHT - MARGIN), TITLE)
  canvas:text(MARGIN, 44, chart.fit(plot.remark, REMARK, RIGHT - MARGIN), REMARK)
  local x, y = axis_for(plot, 1, LEFT, RIGHT), axis_for(plot, 2, BOTTOM, TOP)
  draw_axes(canvas, plot, x, y)
  draw_series(canvas, plot, x, y)
  for index, series in ipairs(plot.series) do
    local baseline, remark = legend_top + (index - 1) * LEGEND_ROW, series.remark or ""
    local room = RIGHT - MARGIN - 22 - chart.width(remark, REMARK_RIGHT)
    canvas:circle(MARGIN + 3, baseline - 3, 3, series.colour)
    canvas:text(MARGIN + 12, baseline, chart.fit(series.name, PLAIN, room), PLAIN)
    canvas:text(RIGHT, baseline, remark, REMARK_RIGHT)
  end
end

return scatter
