-- Evidence that whole runs did different work. Each function gives a reason, or nil.
local collections = require("luacpi.collections")
local runs = require("luacpi.analysis.runs")
local text = require("luacpi.text")

local TOLERANCE = 0.05

local outcomes = { TOLERANCE = TOLERANCE }

-- Smaller differences are ordinary: a printed time, or a program that reads its own memory map.
local BYTE_COLUMNS = {
  { column = "bytes_read", verb = "read", slack = 4096 },
  { column = "bytes_written", verb = "wrote", slack = 256 },
}
local INSTRUCTION_SLACK = 1000000
local ENDED_FROM_OUTSIDE = collections.set({ 129, 130, 131, 137, 142, 143, 152, 154, 155 })

---@param first number?
---@param second number?
---@param slack number
---@return boolean
local function differ(first, second, slack)
  if not first or not second or first < 0 or second < 0 then
    return false
  end
  return math.abs(first - second) > math.max(slack, TOLERANCE * math.max(first, second))
end

---@param group luacpi.RunGroup
---@return string?
function outcomes.compare(group)
  local statuses = {}
  for _, run in ipairs(group.counted) do
    statuses[run.exit_status or false] = true
  end
  for _, run in ipairs(group.sampled) do
    if not statuses[run.exit_status or false] then
      local reason = "the counted run exited with status %s, and a sampled run with %s"
      return reason:format(group.counted[1].exit_status, run.exit_status)
    elseif ENDED_FROM_OUTSIDE[run.exit_status] then
      return ("signal %d ended both runs, each at its own point"):format(run.exit_status - 128)
    end
  end
  for _, bytes in ipairs(BYTE_COLUMNS) do
    local first = runs.mean(group.counted, bytes.column)
    local second = runs.mean(group.sampled, bytes.column)
    if differ(first, second, bytes.slack) then
      local reason = "the counted run %s %s bytes, and the sampled run %s"
      return reason:format(bytes.verb, text.count(first), text.count(second))
    end
  end
end

---@param analysis luacpi.Analysis
---@return string?
function outcomes.compare_instructions(analysis)
  local counted, hardware = analysis.scope:total("executed"), 0
  for _, group in ipairs(analysis.runs.groups) do
    local mean = runs.mean(group.sampled, "hardware_instructions")
    if not mean or mean <= 0 then
      return nil
    end
    hardware = hardware + mean * #group.counted
  end
  if differ(counted, hardware, INSTRUCTION_SLACK) then
    local reason = "the counted run executed %s instructions, and the sampled run %s"
    return reason:format(text.short(counted), text.short(hardware))
  end
end

return outcomes
