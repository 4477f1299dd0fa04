-- The figures of the `cache` collector, and the words for them.
local text = require("luacpi.text")

local simulated = {}

---@class luacpi.SimulatedFigure
---@field field string of a row
---@field title string of a column
---@field label string
---@field event string in callgrind.out

---@type luacpi.SimulatedFigure[]
simulated.FIGURES = {
  { field = "reads", title = "reads", label = "Reads", event = "Dr" },
  { field = "writes", title = "writes", label = "Writes", event = "Dw" },
  { field = "l1d_misses", title = "L1D", label = "L1D misses", event = "D1m" },
  { field = "l1i_misses", title = "L1I", label = "L1I misses", event = "I1m" },
  { field = "l2_misses", title = "L2", label = "L2 misses", event = "L2m" },
  { field = "ll_misses", title = "LL", label = "Last-level misses", event = "LLm" },
  { field = "dtlb_misses", title = "DTLB", label = "Data TLB misses", event = "DTLBm" },
  { field = "branch_misses", title = "branch", label = "Mispredicted branches", event = "Bm" },
}

---@type table<string, luacpi.SimulatedFigure?>
simulated.BY_FIELD = {}
for _, figure in ipairs(simulated.FIGURES) do
  simulated.BY_FIELD[figure.field] = figure
end

---@param row luacpi.Costs
---@return luacpi.SimulatedFigure[] # those that it has
function simulated.figures(row)
  local figures = {}
  for _, figure in ipairs(simulated.FIGURES) do
    figures[#figures + 1] = row[figure.field] and figure or nil
  end
  return figures
end

local TRIFLING_RATE = 1e-4 -- per instruction

---A column for each figure. On a narrow page those that hardly occur in `whole` go first, and then
---the accesses.
---@param whole luacpi.Costs
---@return luacpi.Column[]
function simulated.columns(whole)
  local columns = {}
  for index, figure in ipairs(simulated.figures(whole)) do
    local is_trifling = whole[figure.field] < TRIFLING_RATE * (whole.executed or 0)
    columns[index] = { title = figure.title, value = figure.field, format = text.short }
    columns[index].optional = is_trifling and 7 or not figure.field:find("misses") and 1 or nil
  end
  return columns
end

---@param bytes integer
---@return string
local function size_text(bytes)
  for _, unit in ipairs({ { 30, "GiB" }, { 20, "MiB" }, { 10, "KiB" } }) do
    if bytes % (1 << unit[1]) == 0 then
      return ("%d %s"):format(bytes >> unit[1], unit[2])
    end
  end
  return ("%d B"):format(bytes)
end

local ORIGINS = { machine = "as on this machine", option = "as given", assumed = "assumed" }

---@param level luacpi.CacheLevel
---@return string # such as "32 KiB, 8-way, 64 B lines, as given"
function simulated.describe(level)
  if level.lines == 0 then
    return "none"
  end
  local is_tlb = level.name:find("tlb")
  return ("%s, %d-way, %s %s, %s"):format(
    is_tlb and text.count(level.lines) .. " entries" or size_text(level.size), level.ways,
    size_text(level.line_size), is_tlb and "pages" or "lines", ORIGINS[level.origin] or "?")
end

---@param profile luacpi.Profile
---@return string # the sizes of the levels, in a sentence
function simulated.sentence(profile)
  local parts = {}
  for _, level in ipairs(profile.caches) do
    local size = level.name:find("tlb") and level.lines .. " entries" or size_text(level.size)
    parts[#parts + 1] = level.lines > 0 and level.name:upper() .. " " .. size or nil
  end
  return ("Misses are simulated, not measured: %s."):format(table.concat(parts, ", "))
end

return simulated
