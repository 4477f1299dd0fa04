-- The rows of processes.
local class = require("luacpi.rows.class")
local code = require("luacpi.rows.code")
local costs = require("luacpi.rows.costs")
local part = require("luacpi.rows.part")

---@param row luacpi.Row
---@return luacpi.ProcessFacts
local function facts(row)
  return row._scope.analysis.threads.processes[row._id]
end

return class.new("process", costs.own, code.large, part, {
  fields = {
    index = function(row) return row._id end,
    path = function(row) return facts(row).path end,
    name = function(row) return row.path and row.path:gsub("^.*/", "") end,
    parent = function(row) return row._scope:row("process", facts(row).parent) end,
  },
  methods = { _threads = function(row) return facts(row).threads end },
})
