-- A table with a stacked bar in each row, on as many pages as it takes. All have the same scale.
local chart = require("luacpi.chart")
local text = require("luacpi.text")

local bars = {}

---@class luacpi.BarChart
---@field title string
---@field remarks string[] lines below the title
---@field unit string what the bars count
---@field columns luacpi.BarColumn[] to the left of the bars; one without any text is left out
---@field series luacpi.Series[] in the order of stacking
---@field rows luacpi.Bar[]

---@class luacpi.BarColumn
---@field title string
---@field font? luacpi.Font
---@field colour? string
---@field align? "left"|"right"
---@field widest? number longer text is shortened
---@field shorten? "end"|"start"
---@field optional? boolean left out, to make room, if the bars that it describes are a trifle

---@class luacpi.Series
---@field name string
---@field colour string
---@field remark? string follows the name in the legend

---@class luacpi.Bar
---@field cells table<integer, string> by column
---@field value integer
---@field parts? table<string, integer> by the names of series; without them the bar is grey
---@field remark? string follows the value at the end of the bar
---@field section? { name: string, remark: string } heads the rows that share it
---@field ruled? boolean whether a line parts it from the row above
---@field aside? boolean it does not set the scale, and is broken off if it is too long

local PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 760, 1075, 36 -- the proportions of A4
local RIGHT = PAGE_WIDTH - MARGIN
local ROW, BAR, BASELINE, GAP, SECTION = 12, 9, 8.8, 10, 20
local TITLE_HEIGHT, AXIS_HEIGHT, FOOT_HEIGHT, TICK_SPACING = 24, 30, 14, 36
local WIDEST_LABEL, WIDEST_NAME, THINNEST = 170, 150, 0.4
local TRIFLE = 0.05
local GREY, WHITE = "#b4bac6", "#ffffff"

local TITLE = { size = 16, font = "bold", colour = chart.INK }
local REMARK = { size = 9, colour = chart.MUTED }
local HEADING = { size = 8.5, font = "bold", colour = chart.INK }
local PLAIN = { size = 8, colour = chart.INK }
local SMALL = { size = 7.5, colour = chart.MUTED }
local SMALL_CENTRED = { size = 7.5, colour = chart.MUTED, align = "centre" }
local SMALL_RIGHT = { size = 7.5, colour = chart.MUTED, align = "right" }

---@class luacpi.BarLayout
---@field canvas luacpi.Canvas
---@field plot luacpi.BarChart
---@field columns { index: integer, x: number, width: number, style: luacpi.TextStyle }[]
---@field left number where bars start
---@field scale number points per unit
---@field legend_width number of an entry
---@field legend_rows integer
local Layout = {}
Layout.__index = Layout

---@param row luacpi.Bar
---@return string
local function label_of(row)
  local value = row.value > 0 and text.short(row.value) or ""
  return chart.fit(row.remark and value .. "  " .. row.remark or value, SMALL, WIDEST_LABEL)
end

function Layout:place_columns()
  local x = MARGIN + 4
  for index, column in ipairs(self.plot.columns) do
    local style =
      { size = 8, font = column.font, colour = column.colour or chart.INK, align = column.align }
    local width, described, whole = 0, 0, 0
    for _, row in ipairs(self.plot.rows) do
      local cell = row.cells[index]
      width = math.max(width, chart.width(cell or "", style))
      described = described + (cell and row.value or 0)
      whole = whole + (row.aside and 0 or row.value)
    end
    if width > 0 and not (column.optional and described < TRIFLE * whole) then
      width = math.min(math.max(width, chart.width(column.title, SMALL)), column.widest or RIGHT)
      local anchor = column.align == "right" and x + width or x
      table.insert(self.columns, { index = index, x = anchor, width = width, style = style })
      x = x + width + GAP
    end
  end
  self.left = x
end

---The largest scale at which every bar leaves room for its label.
function Layout:choose_scale()
  local room, scale = RIGHT - self.left - 4, math.huge
  for _, row in ipairs(self.plot.rows) do
    if row.value > 0 and (not row.aside or scale == math.huge) then
      scale = math.min(scale, (room - chart.width(label_of(row), SMALL)) / row.value)
    end
  end
  self.scale = math.min(scale, room)
end

function Layout:place_legend()
  local width = 0
  for _, series in ipairs(self.plot.series) do
    local name = math.min(chart.width(series.name, PLAIN), WIDEST_NAME)
    width = math.max(width, BAR + name + chart.width(series.remark or "", SMALL) + 2.5 * GAP)
  end
  self.legend_width = width
  self.legend_rows = math.ceil(#self.plot.series / ((RIGHT - MARGIN) // math.max(width, 1)))
end

---@return number # where the rows of a page start
function Layout:top()
  local legend = self.legend_rows > 0 and GAP / 2 + self.legend_rows * ROW or 0
  return MARGIN + TITLE_HEIGHT + #self.plot.remarks * ROW + legend + AXIS_HEIGHT
end

---@class luacpi.BarPage
---@field first integer row
---@field last integer
---@field bottom number where its rows end

---@param index integer of a row
---@param page luacpi.BarPage
---@return boolean
function Layout:opens_section(index, page)
  local rows = self.plot.rows
  local section = rows[index].section
  return section ~= nil and (index == page.first or section ~= rows[index - 1].section)
end

---@return luacpi.BarPage[]
function Layout:paginate()
  local limit = self.canvas.paged and PAGE_HEIGHT - MARGIN - FOOT_HEIGHT or math.huge
  local pages = { { first = 1, last = 0, bottom = self:top() } }
  for index in ipairs(self.plot.rows) do
    local page = pages[#pages]
    if page.bottom + ROW + (self:opens_section(index, page) and SECTION or 0) > limit then
      page = { first = index, bottom = self:top() }
      pages[#pages + 1] = page
    end
    page.bottom = page.bottom + ROW + (self:opens_section(index, page) and SECTION or 0)
    page.last = index
  end
  return pages
end

function Layout:draw_head()
  local canvas, plot, y = self.canvas, self.plot, MARGIN + TITLE_HEIGHT
  canvas:text(MARGIN, y - GAP, plot.title, TITLE)
  for _, remark in ipairs(plot.remarks) do
    canvas:text(MARGIN, y + BASELINE - 2, chart.fit(remark, REMARK, RIGHT - MARGIN), REMARK)
    y = y + ROW
  end
  for index, series in ipairs(plot.series) do
    local x = MARGIN + (index - 1) // self.legend_rows * self.legend_width
    local top = y + GAP / 2 + (index - 1) % self.legend_rows * ROW
    local name = chart.fit(series.name, PLAIN, WIDEST_NAME)
    canvas:rectangle(x, top + (ROW - BAR) / 2, BAR, BAR, series.colour)
    canvas:text(x + BAR + 4, top + BASELINE, name, PLAIN)
    canvas:text(x + BAR + 8 + chart.width(name, PLAIN), top + BASELINE, series.remark or "", SMALL)
  end
end

---@param bottom number
function Layout:draw_axis(bottom)
  local canvas, top, room = self.canvas, self:top(), RIGHT - self.left - GAP
  for _, column in ipairs(self.columns) do
    local style = column.style.align == "right" and SMALL_RIGHT or SMALL
    canvas:text(column.x, top - 5, self.plot.columns[column.index].title, style)
  end
  canvas:text((self.left + RIGHT) / 2, top - 5 - ROW, self.plot.unit, SMALL_CENTRED)
  for _, tick in ipairs(chart.ticks(0, room / self.scale, room // TICK_SPACING)) do
    if tick % 1 == 0 then
      local x = self.left + tick * self.scale
      local label = text.short(tick):gsub("(%.%d-)0+(%a)", "%1%2"):gsub("%.(%a)", "%1")
      canvas:line({ x, top, x, bottom }, chart.RULE, 0.5)
      canvas:text(x, top - 5, label, SMALL_CENTRED)
    end
  end
  canvas:line({ MARGIN, top, RIGHT, top }, chart.MUTED, 0.6)
  canvas:line({ MARGIN, bottom, RIGHT, bottom }, chart.RULE, 0.6)
end

---@param section { name: string, remark: string }
---@param y number
function Layout:draw_section(section, y)
  local remark = chart.fit(section.remark, SMALL, (RIGHT - MARGIN) / 2, "start")
  local room = RIGHT - MARGIN - chart.width(remark, SMALL) - 2 * GAP
  self.canvas:rectangle(MARGIN, y + 4, RIGHT - MARGIN, SECTION - 6, chart.BAND)
  self.canvas:text(MARGIN + 4, y + 14, chart.fit(section.name, HEADING, room), HEADING)
  self.canvas:text(RIGHT - 4, y + 14, remark, SMALL_RIGHT)
end

---@param row luacpi.Bar
---@param y number
function Layout:draw_bar(row, y)
  local canvas, top, label = self.canvas, y + (ROW - BAR) / 2, label_of(row)
  local whole = math.max(row.value * self.scale, THINNEST)
  local length = math.min(whole, RIGHT - self.left - 4 - chart.width(label, SMALL))
  local x = self.left
  for _, series in ipairs(row.parts and self.plot.series or {}) do
    local width = (row.parts[series.name] or 0) / row.value * length
    if width > 0 then
      canvas:rectangle(x, top, width, BAR, series.colour)
      x = x + width
    end
  end
  if not row.parts then
    canvas:rectangle(x, top, length, BAR, GREY)
  end
  x = self.left + length
  for offset = 14, whole > length + 1 and 19 or 0, 5 do
    canvas:line({ x - offset - 2, top + BAR, x - offset + 2, top }, WHITE, 2)
  end
  canvas:rectangle(x + 2, y + 2, chart.width(label, SMALL) + 4, ROW - 4, WHITE) -- hides the grid
  canvas:text(x + 4, y + BASELINE, label, SMALL)
end

---@param page luacpi.BarPage
function Layout:draw_rows(page)
  local y = self:top()
  for index = page.first, page.last do
    local row = self.plot.rows[index]
    if self:opens_section(index, page) then
      self:draw_section(row.section, y)
      if index == 1 or row.section ~= self.plot.rows[index - 1].section then
        self.canvas:bookmark(row.section.name, y)
      end
      y = y + SECTION
    elseif row.ruled and index > page.first then
      self.canvas:line({ MARGIN, y, RIGHT, y }, chart.RULE, 0.5)
    end
    for _, column in ipairs(self.columns) do
      local cell, side = row.cells[column.index], self.plot.columns[column.index].shorten
      if cell then
        cell = chart.fit(cell, column.style, column.width, side)
        self.canvas:text(column.x, y + BASELINE, cell, column.style)
      end
    end
    if row.value > 0 then
      self:draw_bar(row, y)
    end
    y = y + ROW
  end
end

---A chart that fits on one page gets a page of just its height.
---@param canvas luacpi.Canvas
---@param plot luacpi.BarChart
function bars.draw(canvas, plot)
  local layout = setmetatable({ canvas = canvas, plot = plot, columns = {} }, Layout)
  layout:place_columns()
  layout:choose_scale()
  layout:place_legend()
  local pages = layout:paginate()
  for number, page in ipairs(pages) do
    canvas:page(PAGE_WIDTH, #pages > 1 and PAGE_HEIGHT or page.bottom + MARGIN)
    layout:draw_head()
    if plot.rows[1] then
      layout:draw_axis(page.bottom)
      layout:draw_rows(page)
    end
    if #pages > 1 then
      local foot = ("page %d of %d"):format(number, #pages)
      canvas:text(RIGHT, PAGE_HEIGHT - MARGIN, foot, SMALL_RIGHT)
    end
  end
end

return bars
