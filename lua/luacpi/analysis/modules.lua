-- Modules as users see them: all versions of a file's code are one module.
local collections = require("luacpi.collections")

local modules = {}

---@class luacpi.Modules
---@field of integer[] the module of each row of the `modules` table
---@field path string[]
---@field build_id string[]
---@field modified integer[]

---@param analysis luacpi.Analysis
---@return luacpi.Modules
function modules.build(analysis)
  local result, known = { of = {}, path = {}, build_id = {}, modified = {} }, collections.groups()
  local view = analysis.tables.modules
  for row, path, build_id, modified in view:rows("path", "build_id", "modified") do
    local id = known[path][build_id or ""] or #result.path + 1
    known[path][build_id or ""], result.of[row] = id, id
    result.path[id], result.build_id[id], result.modified[id] = path, build_id, modified
  end
  return result
end

return modules
