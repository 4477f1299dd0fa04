local captures = require("luacpi.captures")
local csv = require("luacpi.csv")
local layout = require("luacpi.table")
local luacpi = require("luacpi")
local summary = require("luacpi.summary")
local text = require("luacpi.text")

local SUMMARIES = { "mean", "median", "minimum", "deviation" }
local USUAL_LIMIT = 100

---A capture, or one of the summaries.
---@class luacpi.StatLine
---@field region string
---@field label string|integer
---@field thread string?
---@field abandoned boolean?
---@field values table<string, number> by the figure's name
---@field scaled table<string, true?>

---@class luacpi.StatSheet
---@field title string
---@field region luacpi.Region for its events, which all regions share
---@field figures luacpi.Figure[]
---@field lines fun(): luacpi.StatLine?
---@field remarks string[] complete once the lines have been read

---@param value number?
---@param per number
---@return number?
local function divided(value, per)
  return value and (per == 1 and value or value / per)
end

---@param sheet luacpi.StatSheet
---@param options table
local function yield_captures(sheet, options)
  local limit, number = options.limit or options.format ~= "csv" and USUAL_LIMIT or math.huge, 0
  for capture in sheet.region:scan(options) do
    if number >= limit then
      local remark = "The list stops after %s; --limit N or --format csv gives more."
      return limit > 0 and table.insert(sheet.remarks, 1, remark:format(text.count(number)))
    end
    number = number + 1
    local line = { region = sheet.region.name, label = number, values = {} }
    line.scaled = capture.scaled
    line.thread, line.abandoned = captures.thread_name(capture.thread), capture.abandoned
    for _, figure in ipairs(sheet.figures) do
      line.values[figure.name] = divided(captures.value(capture, figure), options.per)
    end
    coroutine.yield(line)
  end
end

---@param region luacpi.Region
---@param statistics table<string, luacpi.Statistics>
---@param options table
local function yield_summaries(region, statistics, options)
  local labels = options.median and { "median" } or SUMMARIES
  for _, label in ipairs(next(statistics) and labels or {}) do
    local line = { region = region.name, label = label, values = {}, scaled = {} }
    for name, found in pairs(statistics) do
      line.values[name], line.scaled[name] = divided(found[label], options.per), found.scaled
    end
    coroutine.yield(line)
  end
end

---@param region luacpi.Region
---@param options table
---@return luacpi.StatSheet
local function sheet_of(region, options)
  local sheet, statistics = { region = region, figures = captures.figures(region) }, {}
  for _, figure in ipairs(sheet.figures) do
    statistics[figure.name] = region:statistics(figure.name, options)
  end
  sheet.title, sheet.remarks = captures.title(region), captures.remarks(region, statistics)
  if region.passes > 0 and not next(statistics) then
    table.insert(sheet.remarks, ("No pass is left after --warmup %d."):format(options.warmup))
  end
  sheet.lines = coroutine.wrap(function()
    if not options.median then
      yield_captures(sheet, options)
    end
    yield_summaries(region, statistics, options)
  end)
  return sheet
end

---@param sheets luacpi.StatSheet[]
---@return luacpi.StatSheet
local function joined(sheets)
  local whole = { title = "Medians", region = sheets[1].region, figures = sheets[1].figures }
  local said = {}
  whole.remarks, whole.lines = {}, coroutine.wrap(function()
    for _, sheet in ipairs(sheets) do
      for line in sheet.lines do
        coroutine.yield(line)
      end
      for _, remark in ipairs(sheet.remarks) do
        whole.remarks[#whole.remarks + 1], said[remark] = not said[remark] and remark or nil, true
      end
    end
  end)
  return whole
end

---@param sheet luacpi.StatSheet
---@param options table
---@return luacpi.StatLine[]
---@return luacpi.Column[]
local function tabulate(sheet, options)
  local lines, has_threads = {}, false
  for line in sheet.lines do
    lines[#lines + 1] = line
    has_threads = has_threads or (line.thread or "1") ~= "1"
  end
  local columns = { options.median and { title = "region", value = "region", left = true } or {
    title = "capture",
    value = function(line) return line.label .. (line.abandoned and " (abandoned)" or "") end,
  } }
  columns[2] = has_threads and { title = "thread", value = "thread", missing = "" } or nil
  for _, figure in ipairs(sheet.figures) do
    local is_unavailable = figure.is_event and sheet.region.unavailable[figure.name]
    columns[#columns + 1] = { title = figure.title, value = function(line)
      local value = line.values[figure.name]
      local format = value and value % 1 == 0 and text.count or text.ratio
      return value and (line.scaled[figure.name] and "~" or "") .. format(value)
        or is_unavailable and "unavailable" or nil
    end }
  end
  return lines, columns
end

---@param options table
---@return string
local function conditions(options)
  local warmup = options.warmup > 0 and (", after %d to warm up"):format(options.warmup) or ""
  local per = options.per ~= 1 and (", per operation (%g in each)"):format(options.per) or ""
  return warmup .. per
end

local formats = {}

---@param sheet luacpi.StatSheet
---@param options table
function formats.text(sheet, options)
  print("\n" .. text.paint(text.escape(sheet.title) .. conditions(options), "bold"))
  layout.print(nil, tabulate(sheet, options))
  for _, remark in ipairs(sheet.remarks) do
    local lines = text.wrap(text.escape(remark), text.page_width())
    print(text.paint(table.concat(lines, "\n"), "yellow"))
  end
end

---@param value string
---@return string
local function markdown(value)
  return (text.escape(value):gsub("[\\`*_%[%]<>|~&#!$]", "\\%0"))
end

---@param sheet luacpi.StatSheet
---@param options table
function formats.markdown(sheet, options)
  local lines, columns = tabulate(sheet, options)
  local function print_line(cell_of)
    local cells = {}
    for index, column in ipairs(columns) do
      cells[index] = cell_of(column)
    end
    print("| " .. table.concat(cells, " | ") .. " |")
  end
  print(("### %s%s\n"):format(markdown(sheet.title), conditions(options)))
  if lines[1] then
    print_line(function(column) return markdown(column.title) end)
    print_line(function(column) return column.left and "---" or "---:" end)
  end
  for _, line in ipairs(lines) do
    print_line(function(column)
      local value = column.value
      return markdown(type(value) == "function" and value(line) or line[value] or "")
    end)
  end
  print(sheet.remarks[1] and "\n" .. markdown(table.concat(sheet.remarks, " ")) .. "\n" or "")
end

---@param figures luacpi.Figure[]
---@return luacpi.ExportColumn[]
local function csv_columns(figures)
  local columns = { "region", { "capture", "label" }, "thread", "abandoned" }
  for _, figure in ipairs(figures) do
    local name = figure.name
    table.insert(columns, { (figure.is_event and "event:" or "") .. name, function(line)
      return line.values[name]
    end })
    columns[#columns + 1] = figure.is_event
        and { "scaled:" .. name, function(line) return line.scaled[name] end }
      or nil
  end
  return columns
end

---@param sheet luacpi.StatSheet
---@param options table
function formats.csv(sheet, options)
  options.write = options.write or csv.writer(io.output(), csv_columns(sheet.figures))
  local region = sheet.region
  options.write(sheet.lines)
  if next(region.unavailable) then
    options.write({
      { region = region.name, label = "unavailable", values = region.unavailable, scaled = {} },
    })
  end
end

---@type luacpi.Script
return {
  about = "The cost of each pass through a region: time, instructions, allocations and events",
  needs = { "regions" },
  options = {
    format = { default = "text", help = "text, markdown or csv" },
    warmup = { default = 0, least = 0, help = "each thread's first passes to leave out" },
    per = { default = 1, help = "operations in each pass, by which every figure is divided" },
    median = { default = false, help = "print only the medians, a line for each region" },
    limit = { least = 0, help = "most captures to list for a region (100; in CSV, all)" },
  },
  setup = function(options)
    if not formats[options.format] then
      luacpi.fail("--format takes text, markdown or csv, not '%s'", text.escape(options.format))
    elseif options.per <= 0 then
      luacpi.fail("--per takes a number above 0, not %s", options.per)
    end
  end,
  report = function(profile, options)
    if options.format == "text" then
      summary.print_heading(profile)
    end
    for _, note in ipairs(profile.notes) do
      luacpi.note("%s", text.escape(note.text))
    end
    local sheets = {}
    for index, region in ipairs(profile:regions()) do
      sheets[index] = sheet_of(region, options)
    end
    for _, sheet in ipairs(options.median and sheets[1] and { joined(sheets) } or sheets) do
      formats[options.format](sheet, options)
    end
  end,
}
