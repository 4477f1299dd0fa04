-- What the profile, its processes and its threads share: each is the whole of some scope.
local collections = require("luacpi.collections")
local heap = require("luacpi.rows.heap")
local listing = require("luacpi.rows.listing")
local native = require("luacpi.native")
local scopes = require("luacpi.analysis.scope")

local part = {
  fields = { heap = heap.totals },
  methods = { allocation_sites = heap.sites, allocating_lines = heap.lines },
}

function part.methods._inner_scope(row)
  row._inner = row._inner or scopes.of_threads(row._scope.analysis, row:_threads())
  return row._inner
end

---Does not need the inner scope, so that listing many threads stays cheap.
function part.methods._sum(row, metric)
  local analysis, sum = row._scope.analysis, nil
  for _, thread in ipairs(row:_threads()) do
    local value = metric ~= "executed" and analysis.scope:sums("thread", metric)[thread]
      or metric == "executed" and analysis.threads.all[thread].executed
    sum = value and value + (sum or 0) or sum
  end
  return sum
end

function part.fields.cpi_withheld(row)
  local agreement = row._scope.analysis.agreement
  return agreement.reasons[1] and agreement:about_part(row:_inner_scope())
end

function part.methods.stacks(row, options)
  local scope = row:_inner_scope()
  local list, cycles = listing.new(scope, options), scope:sums("node", "cycles")
  for _, node in ipairs(native.sort(collections.keys(cycles), "descending", cycles)) do
    local stack = scope:row("stack", node)
    list:offer(stack, stack.func)
  end
  return list.rows
end

---@param row luacpi.Row
---@param kind "thread"|"process"|"region"
---@param ids integer[]
---@param options luacpi.Listing?
---@return luacpi.Row[]
function part.list(row, kind, ids, options)
  local rows = listing.new(row._scope, { all = true }):take(kind, ids)
  return listing.new(row._scope, options):take_ranked_rows(rows)
end

function part.methods.threads(row, options)
  return part.list(row, "thread", row:_threads(), options)
end

return part
