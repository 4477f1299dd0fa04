-- The rows of sampled call stacks. The `_id` of one is a node of the call tree.
local class = require("luacpi.rows.class")
local costs = require("luacpi.rows.costs")

local shared = costs.at("node")

---@type luacpi.Getters
local fields = { module = function(row) return row.func.module end }

for _, name in ipairs({ "samples", "cycles", "share", "events" }) do
  fields[name] = shared.fields[name]
end

function fields.func(row)
  return row._scope:row("instruction", row._scope.analysis.skid.instruction[row._id]).func
end

---@param row luacpi.Row
---@return integer[] nodes innermost first
local function path_of(row)
  local hits, path = row._scope.analysis.skid, { row._id }
  while hits.parent[path[#path]] > 0 and not hits.truncated[path[#path]] do
    path[#path + 1] = hits.parent[path[#path]]
  end
  return path
end

function fields.frames(row)
  local scope, path, frames = row._scope, path_of(row), {}
  for position = #path, 1, -1 do
    frames[#frames + 1] = scope:row("instruction", scope.analysis.skid.instruction[path[position]])
  end
  return frames
end

function fields.truncated(row)
  return row._scope.analysis.skid.truncated[table.remove(path_of(row))] or false
end

return class.new("stack", { fields = fields, methods = shared.methods })
