-- Choosing functions and modules by the names that a user typed.
local collections = require("luacpi.collections")

local choice = {}

---For each name, the rows that have it, or else those whose names contain it.
---@generic T
---@param rows T[]
---@param names string[]
---@return T[] chosen
---@return string? unmatched the first name that chose nothing
function choice.named(rows, names)
  local chosen, unmatched = {}, nil
  for _, name in ipairs(names) do
    local exact, partial = {}, {}
    for _, row in ipairs(rows) do
      exact[#exact + 1] = (row.name == name or (row.mangled or row.path) == name) and row or nil
      partial[#partial + 1] = row.name:find(name, 1, true) and row or nil
    end
    unmatched = unmatched or #exact + #partial == 0 and name or nil
    collections.extend(chosen, exact[1] and exact or partial)
  end
  return chosen, unmatched
end

return choice
