local collections = require("luacpi.collections")
local export = require("luacpi.export")
local luacpi = require("luacpi")
local simulated = require("luacpi.simulated")
local text = require("luacpi.text")

local UNKNOWN, NONE = "???", {}
local POSITION = { { "instr", "address", text.hex }, "line" }

---@type luacpi.ExportFormat
local NUMBERS = {
  encode = function(value) return tostring(value or 0) end,
  before = function(_, index) return index > 1 and " " or "" end,
  ending = "\n",
}

---The format spells a name out once, and gives only its number after that.
---@return fun(name: string): string
local function numbering()
  local numbers, count = {}, 0
  return function(name)
    if numbers[name] then
      return numbers[name]
    end
    count = count + 1
    numbers[name] = ("(%d)"):format(count)
    return numbers[name] .. " " .. text.escape(name)
  end
end

---Viewers would merge functions that have the same file and name.
---@param profile luacpi.Profile
---@return table<luacpi.Function, string>
local function distinct_names(profile)
  local names, uses = {}, {}
  for _, func in ipairs(profile:functions({ all = true })) do
    local key = (func.file or "") .. "\0" .. func.name
    uses[key] = (uses[key] or 0) + 1
    names[func] = uses[key] == 1 and func.name or ("%s #%d"):format(func.name, uses[key])
  end
  return names
end

---@param profile luacpi.Profile
---@return string events
---@return luacpi.ExportColumn[] fields
local function measured(profile)
  if not profile.samples then
    return "Ir", { "executed" }
  elseif not profile.executed then
    return "Cycles Samples", { "cycles", "samples" }
  end
  return "Ir Cycles Samples", { "executed", "cycles", "samples" }
end

---@param func luacpi.Function
---@return table<integer, { callee: luacpi.Function, site: luacpi.Site }[]>
local function calls_by_address(func)
  local calls = {}
  for _, call in ipairs(func:callees()) do
    for _, site in ipairs(call.sites) do
      if site.total_executed and (site.count or 0) > 0 then -- the format demands both
        collections.append(calls, site.address, { callee = call.callee, site = site })
      end
    end
  end
  return calls
end

---@type luacpi.Script
return {
  about = "callgrind.out, for KCachegrind and callgrind_annotate",
  wants = { "counts", "totals", "samples" },
  report = function(profile)
    local file, path = luacpi.create("callgrind.out")
    luacpi.note("writing %s", path)
    local events, costs = measured(profile)
    for _, figure in ipairs(simulated.figures(profile)) do
      events, costs[#costs + 1] = events .. " " .. figure.event, figure.field
    end
    local write_costs = export.writer(file, NUMBERS, POSITION, costs)
    local object, source, symbol = numbering(), numbering(), numbering()
    local names = distinct_names(profile)

    local function write_call(func, current, row, callee, site)
      local home = callee.file or UNKNOWN
      file:write("cob=", object(callee.module.path), "\n",
        home ~= current and "cfi=" .. source(home) .. "\n" or "",
        "cfn=", symbol(names[callee]), "\n")
      -- What a function spends in itself is in its own cost already.
      local beneath = callee ~= func and site or {}
      file:write(("calls=%d 0x%x %d\n"):format(site.count, callee.address, callee.line or 0))
      write_costs({
        address = row.address, line = row.line, executed = beneath.total_executed,
        cycles = beneath.total_cycles, samples = beneath.total_samples,
      })
    end

    local function write_function(func)
      local current, calls = func.file or UNKNOWN, calls_by_address(func)
      file:write("\nob=", object(func.module.path), "\nfl=", source(current),
        "\nfn=", symbol(names[func]), "\n")
      for row in func:scan("instructions", { all = true }) do
        if row.file and row.file ~= current then
          current = row.file
          file:write("fi=", source(current), "\n")
        end
        write_costs(row)
        for _, call in ipairs(calls[row.address] or NONE) do
          write_call(func, current, row, call.callee, call.site)
        end
      end
    end

    file:write("# callgrind format\nversion: 1\ncreator: luacpi-", luacpi.version,
      "\ncmd: ", text.escape(profile.command), "\npositions: instr line\nevents: ", events,
      "\nsummary: ")
    export.writer(file, NUMBERS, costs)(profile)
    for _, func in ipairs(profile:functions()) do
      write_function(func)
    end
  end,
}
