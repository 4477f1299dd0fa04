-- Turns selected code into the two bar charts: one by PC, and one by block.
local chart = require("luacpi.chart")
local collections = require("luacpi.collections")
local session = require("luacpi.session")
local text = require("luacpi.text")

local plots = {}

local ALL = { all = true }
local COLD_PERCENT, SHORT_PLOT = 0.1, 60 -- by default, so few bars are not worth folding
local UNITS = { cycles = "cycles", executed = "instructions executed" }

local CODE = { title = "instruction", font = "mono", widest = 200 }
local SOURCE =
  { title = "source", colour = chart.MUTED, widest = 90, shorten = "start", optional = true }
local COUNT = { title = "executed", align = "right", colour = chart.MUTED }

---What a block contributes to a plot.
---@class luacpi.PlotEntry
---@field block luacpi.Block
---@field value integer
---@field bars integer how many it would get
---@field instructions? luacpi.Instruction[] those that pass --filter, if there is one

---@class luacpi.Plot
---@field selection luacpi.Selection
---@field total integer of the metric over the selection: what percentages are of
---@field sections table<luacpi.Function, table>
local Plot = {}
Plot.__index = Plot

---@param address integer
---@return string
local function padded(address)
  return ("0x%08x"):format(address)
end

---@param instruction luacpi.Instruction
---@return string?
local function source_of(instruction)
  return instruction.file and ("%s:%d"):format(text.file_name(instruction.file), instruction.line)
end

---@param row luacpi.Costs
---@return integer
function Plot:value_of(row)
  return row[self.selection.metric] or 0
end

---@param value integer
---@return number
function Plot:share_of(value)
  return value / math.max(self.total, 1)
end

---@param value integer
---@return string
function Plot:percent(value)
  local share = self:share_of(value)
  return value > 0 and share < 0.0005 and "<0.1%" or text.percent(share) --[[@as string]]
end

---@param instructions table[]
---@param parts? table<string, integer> what to add to
---@return table<string, integer> # their values by series
function Plot:parts_of(instructions, parts)
  local kind_of = self.selection.kind_of
  parts = parts or {}
  for _, instruction in ipairs(instructions) do
    local own = kind_of and { [kind_of(instruction)] = self:value_of(instruction) }
    for name, value in pairs(own or instruction.parts) do
      parts[name] = (parts[name] or 0) + value
    end
  end
  return parts
end

---A bar without its cells. Its remark names its longest stall, if that is a fair part of it.
---@param row luacpi.Block|luacpi.Instruction
---@param instructions table[]
---@return luacpi.Bar
function Plot:bar(row, instructions)
  local bar = { value = self:value_of(row), parts = self:parts_of(instructions) }
  local longest = bar.value / 4
  for _, series in ipairs(self.selection.series) do
    if series.is_stall and (bar.parts[series.name] or 0) > longest then
      longest, bar.remark = bar.parts[series.name], series.name
    end
  end
  bar.section = row.func and self.sections[row.func]
  return bar
end

---@param row luacpi.Costs
---@return boolean # whether its CPI and IPC are worth showing
function Plot:is_timed(row)
  local is_simulated = not row.samples
  return self.selection.metric == "cycles" and (is_simulated or text.shows_cpi(row.samples))
end

---@class luacpi.PlotKind
---@field title string
---@field noun string what has a bar
---@field columns luacpi.BarColumn[]
---@field entry fun(plot: luacpi.Plot, block: luacpi.Block): luacpi.PlotEntry?
---@field add_bars fun(plot: luacpi.Plot, entry: luacpi.PlotEntry, rows: luacpi.Bar[])
---@field cold_cells fun(plot: luacpi.Plot, value: integer): table<integer, string>

local by_pc = {
  title = "PC histogram",
  noun = "PC",
  columns = {
    { title = "PC", font = "mono", colour = chart.MUTED }, CODE, SOURCE, COUNT,
    { title = "CPI", align = "right" },
    { title = "share", align = "right" },
  },
}

function by_pc.entry(plot, block)
  if not session.filter then
    return { block = block, value = plot:value_of(block), bars = block.length }
  end
  local passing, value = {}, 0
  for _, instruction in ipairs(block:instructions(ALL)) do
    if session.filter.passes(instruction) then
      passing[#passing + 1], value = instruction, value + plot:value_of(instruction)
    end
  end
  return passing[1] and { block = block, value = value, bars = #passing, instructions = passing }
end

function by_pc.add_bars(plot, entry, rows)
  for index, instruction in ipairs(entry.instructions or entry.block:instructions(ALL)) do
    local bar = plot:bar(instruction, { instruction })
    local cpi = plot:is_timed(instruction) and text.ratio(instruction.cpi)
    bar.ruled = index == 1
    bar.cells = {
      padded(instruction.address), instruction.text, source_of(instruction),
      plot.selection.metric == "cycles" and text.short(instruction.count) or nil,
      cpi and (instruction.few_samples and "~" or "") .. cpi or nil,
      bar.value > 0 and plot:percent(bar.value) or nil,
    }
    rows[#rows + 1] = bar
  end
end

function by_pc.cold_cells(plot, value)
  return { "cold code", [#by_pc.columns] = plot:percent(value) }
end

local by_block = {
  title = "Basic-block histogram",
  noun = "block",
  columns = {
    { title = "block (share @ IPC)", font = "mono" },
    { title = "costliest instruction", font = "mono", widest = 160 },
    SOURCE, COUNT,
  },
}

function by_block.entry(plot, block)
  local passes = not session.filter or session.filter.passes(block)
  return passes and { block = block, value = plot:value_of(block), bars = 1 } or nil
end

function by_block.add_bars(plot, entry, rows)
  local block, instructions = entry.block, entry.block:instructions(ALL)
  local bar, costliest = plot:bar(block, instructions), instructions[1]
  for _, instruction in ipairs(instructions) do
    costliest = plot:value_of(instruction) > plot:value_of(costliest) and instruction or costliest
  end
  local ipc = plot:is_timed(block) and block.ipc
  local label = ("%s-%s (%.0f%%%s)%s"):format(padded(block.address),
    padded(instructions[#instructions].address), 100 * plot:share_of(bar.value),
    ipc and (" @ %.3f"):format(ipc) or "", ipc and block.few_samples and " ~" or "")
  bar.cells = { label, costliest.text, source_of(costliest), text.short(block.count) }
  rows[#rows + 1] = bar
end

function by_block.cold_cells(plot, value)
  return { ("cold code (%.0f%%)"):format(100 * plot:share_of(value)) }
end

---Blocks are folded whole, so that a slow instruction is seen with those that it waits for.
---@param kind luacpi.PlotKind
---@param cold_percent number?
---@return luacpi.PlotEntry[] hot
---@return luacpi.PlotEntry[] cold
function Plot:fold(kind, cold_percent)
  local entries, total, bars = {}, 0, 0
  for _, block in ipairs(self.selection.blocks) do
    local entry = kind.entry(self, block)
    if entry then
      entries[#entries + 1], total, bars = entry, total + entry.value, bars + entry.bars
    end
  end
  local least = total / 100 * (cold_percent or bars > SHORT_PLOT and COLD_PERCENT or 0)
  local hot, cold = {}, {}
  for _, entry in ipairs(entries) do
    table.insert(entry.value >= least and hot or cold, entry)
  end
  return hot, cold
end

---@param kind luacpi.PlotKind
---@param cold luacpi.PlotEntry[]
---@return luacpi.Bar
function Plot:cold_bar(kind, cold)
  local value, bars = 0, 0
  for _, entry in ipairs(cold) do
    value, bars = value + entry.value, bars + entry.bars
  end
  local remark = text.counted(bars, kind.noun) .. " in one bar; --all shows each"
  return {
    cells = kind.cold_cells(self, value), value = value, aside = true,
    section = { name = "The rest", remark = remark },
  }
end

---The series that have a part in the bars. Operations get their shares of the whole selection.
---@param rows luacpi.Bar[]
---@return luacpi.Series[]
function Plot:legend(rows)
  local parts, legend, are_operations = {}, {}, not self.selection.kind_of
  for _, block in ipairs(are_operations and self.selection.blocks or {}) do
    self:parts_of(block:instructions(), parts)
  end
  for _, row in ipairs(are_operations and {} or rows) do
    for name, value in pairs(row.parts or {}) do
      parts[name] = (parts[name] or 0) + value
    end
  end
  for _, series in ipairs(self.selection.series) do
    if (parts[series.name] or 0) > 0 then
      local remark = are_operations and self:percent(parts[series.name]) or nil
      legend[#legend + 1] = { name = series.name, colour = series.colour, remark = remark }
    end
  end
  return legend
end

---@param narrowed_to string?
---@return string
function Plot:totals(narrowed_to)
  local selection = self.selection
  local is_exact = not selection.kind_of or selection.metric == "executed"
  local amount = (is_exact and text.count or text.short)(self.total)
  local totals = ("%s %s"):format(amount, UNITS[selection.metric])
  if not narrowed_to then
    return totals
  end
  local share = text.percent(self.total / math.max(selection.whole, 1))
  return ("%s (%s of all) in %s"):format(totals, share, narrowed_to)
end

---@class luacpi.PlotSettings
---@field subject string what was measured
---@field narrowed_to? string which part of it was selected
---@field cold_percent? number a block with less is folded

---@param kind luacpi.PlotKind
---@param settings luacpi.PlotSettings
---@return luacpi.BarChart
function Plot:chart(kind, settings)
  local rows, hot, cold = {}, self:fold(kind, settings.cold_percent)
  for _, entry in ipairs(hot) do
    kind.add_bars(self, entry, rows)
  end
  rows[#rows + 1] = cold[1] and self:cold_bar(kind, cold)
  local remarks = { settings.subject, self:totals(settings.narrowed_to) }
  remarks[#remarks + 1] = self.selection.method
  remarks[#remarks + 1] = session.filter and "Only where " .. session.filter.expression
  remarks[#remarks + 1] = not rows[1] and "No code matches." or nil
  return {
    title = kind.title, remarks = remarks, unit = UNITS[self.selection.metric],
    columns = kind.columns, series = self:legend(rows), rows = rows,
  }
end

---@param selection luacpi.Selection
---@param settings luacpi.PlotSettings
---@return luacpi.BarChart by_pc
---@return luacpi.BarChart by_block
function plots.build(selection, settings)
  local plot, by_function = setmetatable({ selection = selection, total = 0 }, Plot), {}
  for _, block in ipairs(selection.blocks) do
    local value, func = plot:value_of(block), block.func
    plot.total = plot.total + value
    if func then
      by_function[func] = (by_function[func] or 0) + value
    end
  end
  plot.sections = collections.memo(function(func)
    local withheld = selection.metric == "cycles" and func.cpi_withheld
    local remark = ("%s, %s"):format(func.module.name, plot:percent(by_function[func]))
    remark = withheld and ("no CPI: %s; %s"):format(withheld, remark) or remark
    return { name = func.name, remark = remark }
  end)
  return plot:chart(by_pc, settings), plot:chart(by_block, settings)
end

return plots
