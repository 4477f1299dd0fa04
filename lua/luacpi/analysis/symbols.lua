-- The `symbols` table in address order.
local ranges = require("luacpi.analysis.ranges")

local symbols = {}

---@param analysis luacpi.Analysis
---@return luacpi.Ranges
function symbols.build(analysis)
  return ranges.of_table(analysis.tables.symbols)
end

return symbols
