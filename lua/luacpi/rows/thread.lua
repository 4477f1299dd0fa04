-- The rows of threads.
local class = require("luacpi.rows.class")
local code = require("luacpi.rows.code")
local costs = require("luacpi.rows.costs")
local part = require("luacpi.rows.part")

---@param row luacpi.Row
---@return luacpi.ThreadFacts
local function facts(row)
  return row._scope.analysis.threads.all[row._id]
end

return class.new("thread", costs.own, code.large, part, {
  fields = {
    index = function(row) return facts(row).index end,
    name = function(row) return facts(row).name end,
    process = function(row) return row._scope:row("process", facts(row).process) end,
  },
  methods = { _threads = function(row) return { row._id } end },
})
