local costs = require("luacpi.rows.costs")
local layout = require("luacpi.table")
local text = require("luacpi.text")

local PREFIXES = { lock = true, rep = true, repe = true, repne = true, bnd = true, notrack = true }

---@class luacpi.MixTally
---@field name string
---@field executed integer
---@field cycles integer
---@field samples integer
---@field withheld string?

---@param instruction luacpi.Instruction
---@return string
local function mnemonic(instruction)
  local first = instruction.text:match("^%S*")
  return PREFIXES[first] and instruction.text:match("^%S* ?%S*") or first
end

---@param instruction luacpi.Instruction
---@return string
local function access(instruction)
  if instruction.loads then
    return instruction.stores and "load and store" or "load"
  end
  return instruction.stores and "store" or "none"
end

---@param tallies table<string, luacpi.MixTally>
---@param name string
---@param instruction luacpi.Instruction
local function add(tallies, name, instruction)
  local tally = tallies[name] or { name = name, executed = 0, cycles = 0, samples = 0 }
  tallies[name] = tally
  tally.executed = tally.executed + instruction.executed
  tally.cycles = tally.cycles + (instruction.cycles or 0)
  tally.samples = tally.samples + (instruction.samples or 0)
  tally.withheld = tally.withheld or instruction.cpi_withheld
end

---@param tally luacpi.MixTally
---@return string?
local function cpi(tally)
  local mark = tally.samples < costs.FEW_SAMPLES and "~" or ""
  local is_known = text.shows_cpi(tally.samples) and not tally.withheld
  return is_known and mark .. text.ratio(tally.cycles / tally.executed) or nil
end

---@param profile luacpi.Profile
---@param title string
---@param tallies table<string, luacpi.MixTally>
---@param limit integer?
local function show(profile, title, tallies, limit)
  local rows = {}
  for _, tally in pairs(tallies) do
    rows[#rows + 1] = tally
  end
  table.sort(rows, function(left, right)
    return left.executed > right.executed
      or left.executed == right.executed and left.name < right.name
  end)
  print()
  layout.print(nil, table.move(rows, 1, math.min(limit or #rows, #rows), 1, {}), {
    { title = title, value = "name", left = true },
    { title = "executed", value = "executed", format = text.count },
    { title = "of all", format = text.percent, value = function(row)
      return row.executed / profile.executed
    end },
    { title = "cycles", format = text.percent, value = function(row)
      return (profile.cycles or 0) > 0 and row.cycles / profile.cycles or nil
    end },
    { title = "CPI", value = cpi },
  })
end

---@type luacpi.Script
return {
  about = "The instruction mix: by category, memory access and mnemonic",
  needs = { "counts" },
  wants = { "samples" },
  options = { limit = { default = 20, least = 0, help = "how many mnemonics to show" } },
  report = function(profile, options)
    local categories, accesses, mnemonics = {}, {}, {}
    for instruction in profile:scan("instructions") do
      if (instruction.executed or 0) > 0 then
        add(categories, instruction.category or "other", instruction)
        add(accesses, access(instruction), instruction)
        add(mnemonics, mnemonic(instruction), instruction)
      end
    end
    local title = ("Instruction mix of %s"):format(text.escape(profile.command))
    print(text.paint(text.shorten(title, text.page_width()), "bold"))
    if not next(categories) then
      return print("No instruction matches.")
    end
    show(profile, "category", categories)
    show(profile, "memory access", accesses)
    show(profile, "mnemonic", mnemonics, options.limit)
  end,
}
