-- The parts of heap.lua's report.
local chart = require("luacpi.chart")
local collections = require("luacpi.collections")
local layout = require("luacpi.table")
local luacpi = require("luacpi")
local native = require("luacpi.native")
local summary = require("luacpi.summary")
local text = require("luacpi.text")
local timeline = require("luacpi.chart.timeline")

local report = {}

local PLOT_ROWS, LABEL_WIDTH = 6, 14
local SMALLEST_SHARE = 0.005 -- but every leak is worth a row
local EIGHTHS = { [0] = " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }

---@param bytes integer
---@param blocks integer
---@return string
local function holding(bytes, blocks)
  local exact = bytes >= 1024 and (" (%s bytes)"):format(text.count(bytes)) or ""
  return ("%s%s in %s"):format(text.bytes(bytes), exact, text.counted(blocks, "block"))
end

---@param heap luacpi.HeapFigures
function report.print_totals(heap)
  summary.print_entry("Allocated", holding(heap.allocated_bytes, heap.allocations))
  summary.print_entry("Short-lived", ("%s (%s), freed before the thread's next allocation"):format(
    text.counted(heap.short_lived, "block"),
    text.percent(heap.short_lived / math.max(heap.allocations, 1))))
  summary.print_entry("Peak", holding(heap.peak_bytes, heap.peak_blocks))
  local leaked = heap.leaked_blocks > 0 and holding(heap.leaked_bytes, heap.leaked_blocks)
  local kept = heap.kept_blocks > 0 and ("; the runtime libraries kept %s for themselves"):format(
    text.bytes(heap.kept_bytes))
  summary.print_entry("Leaked", (leaked or "nothing") .. (kept or ""), leaked and "yellow" or nil)
end

---@param periods luacpi.HeapPeriod[]
---@param peak integer
function report.print_plot(periods, peak)
  local width = math.max(math.min(text.page_width() - LABEL_WIDTH, #periods), 1)
  local heights = {}
  for index, period in ipairs(periods) do
    local column = (index - 1) * width // #periods + 1
    heights[column] = math.max(heights[column] or 0, math.ceil(period.bytes / peak * PLOT_ROWS * 8))
  end
  print()
  for row = PLOT_ROWS, 1, -1 do
    local cells = {}
    for column, height in ipairs(heights) do
      cells[column] = EIGHTHS[math.max(math.min(height - (row - 1) * 8, 8), 0)]
    end
    local label = row == PLOT_ROWS and text.bytes(peak) or ""
    print((("%12s │%s"):format(label, table.concat(cells)):gsub(" +$", "")))
  end
  local duration = text.duration(periods[#periods].end_ns) or ""
  print(text.paint((" "):rep(LABEL_WIDTH) .. "0" .. (" "):rep(width - #duration - 1) .. duration,
    "dim"))
end

---@param profile luacpi.Profile
---@param format "pdf"|"svg"
---@return string path
function report.write_plot(profile, format)
  local periods, bytes, rates = profile:heap_timeline(), {}, {}
  local duration = math.max(periods[#periods].end_ns, 1)
  for index, period in ipairs(periods) do
    bytes[index], rates[index] = period.bytes, period.allocations * 1e9 * #periods / duration
  end
  local peak = math.max(profile.heap.peak_bytes, 1)
  local file, path = luacpi.create("heap." .. format)
  local title = "Heap of " .. profile.command
  local canvas = chart.canvas(format, file, title)
  timeline.draw(canvas, title, duration, {
    { title = "Held, with a peak of " .. text.bytes(profile.heap.peak_bytes), values = bytes,
      unit = 1024 ^ math.floor(math.log(peak, 1024)), format = text.bytes },
    { title = "Allocations per second", values = rates, unit = 1, format = text.short },
  })
  canvas:finish()
  return path
end

---@param frame luacpi.HeapFrame|luacpi.Allocating
---@return string? # "main.c:12", or else the module
function report.place(frame)
  return frame.file and frame.line and ("%s:%d"):format(text.file_name(frame.file), frame.line)
    or frame.module and frame.module.name
end

---@param site luacpi.AllocationSite
---@param depth number
---@return luacpi.HeapFrame[] # from its origin as far as `main`, without the library's
---@return string? # the library function that the origin called
function report.frames(site, depth)
  local frames, through = {}, nil
  for _, frame in ipairs(site.frames) do
    if #frames < depth and (frame == site.origin or not frame.library) then
      frames[#frames + 1] = frame
      depth = frame.name == "main" and 0 or depth
    elseif not frames[1] then
      through = frame.name:gsub("%b<>", ""):gsub("%b()", "")
    end
  end
  return frames, through
end

---Prints the lines or the stacks with the most of the first figure.
---@param title string
---@param profile luacpi.Profile
---@param figures string[] titles and names, in turn
---@param options { top: integer, depth: integer, lines: boolean }
function report.print_table(title, profile, figures, options)
  local by, rows = figures[2], {}
  local listing = { by = by, limit = options.top }
  local list = options.lines and profile.allocating_lines or profile.allocation_sites
  for _, row in ipairs(list(profile, listing)) do
    if row[by] > (by == "leaked_bytes" and 0 or SMALLEST_SHARE * profile.heap[by]) then
      rows[#rows + 1] = { figures = row, name = row.name or "(unknown)", place = report.place(row) }
      local callers = {}
      if not options.lines then
        callers, rows[#rows].through = report.frames(row --[[@as any]], options.depth)
      end
      for _, caller in ipairs({ table.unpack(callers, 2) }) do
        rows[#rows + 1] = { name = "← " .. caller.name, place = report.place(caller) }
      end
    end
  end
  local columns = { { title = "share", format = text.percent, missing = "", value = function(row)
    return row.figures and row.figures[by] / profile.heap[by]
  end } }
  for index = 1, #figures, 2 do
    local name = figures[index + 1]
    columns[#columns + 1] = { title = figures[index], missing = "",
      format = name:find("bytes") and text.bytes or text.count,
      value = function(row) return row.figures and row.figures[name] end }
  end
  local function style(row) return not row.figures and "dim" or nil end
  columns[#columns + 1] = { title = "function", value = "name", shorten = "end", style = style }
  columns[#columns + 1] = { title = "source", value = "place", shorten = "start", style = style }
  columns[#columns + 1] =
    { title = "through", value = "through", shorten = "start", missing = "", optional = 1 }
  layout.print(title, rows, columns)
end

---@param profile luacpi.Profile
---@return luacpi.Thread[] # those that allocated, the most bytes first
function report.threads(profile)
  local threads, weights = {}, {}
  for _, thread in ipairs(profile:threads({ all = true })) do
    if thread.heap.allocations > 0 then
      threads[#threads + 1], weights[#threads + 1] = thread, thread.heap.allocated_bytes
    end
  end
  local order = native.sort(collections.sequence(#threads), "descending", weights)
  for position, index in ipairs(order) do
    order[position] = threads[index]
  end
  return order
end

---@param profile luacpi.Profile
---@param limit integer
function report.print_threads(profile, limit)
  local threads = report.threads(profile)
  local function figure(title, name, format)
    return { title = title, format = format, value = function(row) return row.heap[name] end }
  end
  local shown = threads[2] and math.min(#threads, limit) or 0
  layout.print("Threads", table.move(threads, 1, shown, 1, {}), {
    figure("allocations", "allocations", text.count),
    figure("bytes", "allocated_bytes", text.bytes),
    figure("short-lived", "short_lived", text.count),
    figure("at peak", "peak_bytes", text.bytes),
    figure("leaked", "leaked_bytes", text.bytes),
    { title = "thread", left = true, value = function(row)
      return ("%d.%d"):format(row.process.index, row.index)
    end },
    { title = "name", value = "name", shorten = "end" },
  })
end

return report
