-- The rows of modules.
local class = require("luacpi.rows.class")
local code = require("luacpi.rows.code")
local costs = require("luacpi.rows.costs")

---@type luacpi.Getters
local fields = {
  module = function(row) return row end,
  index = function(row) return row._id end,
  path = function(row) return row._scope.analysis.modules.path[row._id] end,
  modified = function(row) return row._scope.analysis.modules.modified[row._id] end,
  build_id = function(row) return row._scope.analysis.modules.build_id[row._id] end,
}

class.keep(fields, { "name" }, function(row) return (row.path:gsub("^.*/", "")) end)

function fields.cpi_withheld(row)
  return row._scope.analysis.agreement:about_part(row._scope, row._id)
end

local methods = {}

---@param row luacpi.Row
---@param func luacpi.FunctionFacts
---@return boolean
function methods._holds(row, func)
  return row._scope.analysis.modules.of[func.module] == row._id
end

return class.new("module", costs.at("module"), code.large, { fields = fields, methods = methods })
