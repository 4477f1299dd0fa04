-- The cost fields that all rows share. A row's `_sum(metric)` gives the figures behind them, and
-- its `_exact_total()` and `_sampled_total(metric)` those with callees.
local collections = require("luacpi.collections")
local simulated = require("luacpi.simulated")

local costs = { own = { fields = {} }, total = { fields = {} } }

costs.FEW_SAMPLES = 30
local STANDARD_ERRORS = 1.96 -- for a 95% interval
local UNSEEN_SAMPLES = 3 -- at 95%, the most that were to be expected where none came

---@param row luacpi.Row
---@param metric string
---@return integer?
local function sampled(row, metric)
  return row._scope.analysis.runs.collectors.samples and (row:_sum(metric) or 0)
end

---@param cycles integer?
---@param row luacpi.Row
---@return number?
local function share_of(cycles, row)
  return cycles and cycles / math.max(row._scope.analysis.scope:total("cycles"), 1)
end

---@param cycles integer?
---@param executed number?
---@return number?
local function divide(cycles, executed)
  return cycles and executed and executed > 0 and cycles / executed or nil
end

local own = costs.own.fields --[[@as luacpi.Getters]]

for _, metric in ipairs({ "samples", "cycles", "raw_samples", "raw_cycles" }) do
  own[metric] = function(row) return sampled(row, metric) end
end

for metric in pairs(simulated.BY_FIELD) do
  own[metric] = function(row)
    local scope = row._scope
    if scope.analysis.runs.collectors.cache then
      local is_part = row._threads and row.kind ~= "profile"
      local threads = is_part and collections.set(row:_threads()) or scope.threads
      return scope.analysis.misses:has(metric, threads) and (row:_sum(metric) or 0) or nil
    end
  end
end

function own.executed(row)
  return row:_sum("executed")
end

function own.share(row)
  return share_of(row.cycles, row)
end

function own.cpi_withheld(row)
  return row._scope.analysis.agreement:about_function(row.func._id)
end

function own.cpi(row)
  local cpi = divide(row.cycles, row.executed)
  return cpi and not row.cpi_withheld and cpi or nil
end

function own.ipc(row)
  return divide(1, row.cpi)
end

-- The number of samples on a piece of code follows a Poisson distribution.
function own.cpi_error(row)
  local cpi, samples, whole = row.cpi, row.samples, row._scope.analysis.scope
  if cpi and samples > 0 then
    return cpi * STANDARD_ERRORS / math.sqrt(samples)
  end
  local period = cpi and divide(whole:total("cycles"), whole:total("samples"))
  return period and UNSEEN_SAMPLES * period / row.executed
end

function own.few_samples(row)
  local samples = row.samples
  return samples and samples < costs.FEW_SAMPLES
end

function own.events(row)
  local events = {}
  for _, name in ipairs(row._scope.analysis.runs.event_names) do
    events[name] = sampled(row, "event " .. name)
  end
  return events
end

local total = costs.total.fields --[[@as luacpi.Getters]]

function total.total_executed(row)
  local scope = row._scope
  return scope.analysis.runs.collectors.totals and not scope.threads and row:_exact_total() or nil
end

for _, metric in ipairs({ "samples", "cycles" }) do
  total["total_" .. metric] = function(row)
    return row._scope.analysis.runs.collectors.samples and row:_sampled_total(metric)
  end
end

function total.total_share(row)
  return share_of(row.total_cycles, row)
end

function total.total_cpi(row)
  local cycles, executed = row.total_cycles, row.total_executed
  local cpi = divide(cycles, executed)
  if cpi and executed == row.executed then
    return row.cpi
  end
  local func = (row.callee or row.func)._id
  return cpi and row._scope.analysis.agreement:trusts_total(func, cycles, executed) and cpi or nil
end

function total.total_ipc(row)
  return divide(1, row.total_cpi)
end

---For rows whose `_id` indexes a level of their scope's sums.
---@param level luacpi.Level
---@return luacpi.Traits
function costs.at(level)
  local function sum(row, metric)
    return row._scope:sums(level, metric)[row._id]
  end
  return { fields = own, methods = { _sum = sum } }
end

return costs
