-- The tables that compare the ranks of a parallel job.
local layout = require("luacpi.table")
local spread_of = require("luacpi.spread")
local text = require("luacpi.text")

local rank_report = {}

---@type luacpi.Column[]
rank_report.FIGURES = {
  { title = "executed", value = "executed", format = text.short },
  { title = "cycles", value = "cycles", format = text.short },
  { title = "CPI", value = "cpi", format = text.ratio },
  { title = "elapsed", value = "wall_ns", format = text.duration },
}

---@class luacpi.SpreadRow: luacpi.Spread
---@field name string
---@field format fun(value: number): string?

---@param title string
---@param rows luacpi.SpreadRow[]
---@param heading string of the rows' names
local function print_spreads(title, rows, heading)
  local function figure(field)
    return { title = field, value = function(row) return row.format(row[field]) end }
  end
  layout.print(title, rows, {
    figure("least"),
    { title = "in rank", value = "least_rank", style = "dim", optional = 1 },
    figure("median"),
    figure("most"),
    { title = "in rank", value = "most_rank", style = "dim" },
    { title = "most/mean", value = "imbalance", format = text.ratio, style = "bold" },
    { title = heading, value = "name", shorten = "end", style = "cyan" },
  })
end

---@param rows luacpi.SpreadRow[]
---@param values table<integer, number>?
---@param name string
---@param format function?
local function add_row(rows, values, name, format)
  local row = spread_of(values) --[[@as luacpi.SpreadRow?]]
  if row and format then
    row.name, row.format = name, format
    table.insert(rows, row)
  end
end

---@param ranks luacpi.Rank[]
---@return luacpi.SpreadRow[] # for each figure that was measured
local function spreads(ranks)
  local rows = {}
  for _, figure in ipairs(rank_report.FIGURES) do
    local values = {}
    for _, rank in ipairs(ranks) do
      values[rank.rank] = rank[figure.value]
    end
    add_row(rows, values, figure.title, figure.format)
  end
  return rows
end

---@param profile luacpi.Profile
---@return string? # nil unless there is, or should be, more than one rank
function rank_report.sentence(profile)
  local ranks, size, parts = profile:ranks(), profile.job_size, {}
  local count = text.count(#ranks)
  if #ranks == 0 or #ranks == 1 and (size or 1) == 1 then
    return nil
  end
  for index, row in ipairs(#ranks > 1 and spreads(ranks) or {}) do
    parts[index] = ("%s %s to %s"):format(row.name, row.format(row.least), row.format(row.most))
  end
  count = size and #ranks < size and ("only %s of %s"):format(count, text.count(size)) or count
  local each = (", summed. Each: %s. See ranks.lua."):format(table.concat(parts, ", "))
  return count .. (parts[1] and each or "")
end

---@param ranks luacpi.Rank[]
function rank_report.print_spread(ranks)
  print_spreads("Spread across the ranks", spreads(ranks), "figure")
end

---@param functions luacpi.Function[]
function rank_report.print_functions(functions)
  local rows = {}
  for _, func in ipairs(functions) do
    add_row(rows, (func.cycles or 0) > 0 and func.cycles_by_rank or nil, func.name, text.short)
  end
  print_spreads("Cycles of each function, across the ranks", rows, "function")
end

return rank_report
