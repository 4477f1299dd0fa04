-- Address ranges in order of module and address, for look-up.
local collections = require("luacpi.collections")
local native = require("luacpi.native")

local ranges = {}

---@class luacpi.Ranges
---@field order integer[] the ids
---@field module integer[]
---@field address integer[]
---@field size integer[]
local Ranges = {}
Ranges.__index = Ranges

---@param module integer[]
---@param address integer[]
---@param size integer[]
---@return luacpi.Ranges
function ranges.new(module, address, size)
  local order = native.sort(collections.sequence(#module), "ascending", module, address, size)
  return setmetatable({ order = order, module = module, address = address, size = size }, Ranges)
end

---@param view luacpi.RawTable
---@return luacpi.Ranges
function ranges.of_table(view)
  return ranges.new(view:column("module"), view:column("address"), view:column("size"))
end

---@param module integer
---@param address integer
---@return integer # the last position in `order` that starts at or before the place, or 0
function Ranges:search(module, address)
  local order, modules, addresses = self.order, self.module, self.address
  local low, high = 0, #order
  while low < high do
    local middle = (low + high + 1) // 2
    local id = order[middle]
    if modules[id] < module or modules[id] == module and addresses[id] <= address then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

local OVERLAP_LIMIT = 4 -- ranges nest only in odd code, such as a jump past a `lock` prefix

---@param module integer
---@param address integer
---@return integer? # the id of a range that holds the place
function Ranges:find(module, address)
  local last = self:search(module, address)
  for position = last, math.max(last - OVERLAP_LIMIT + 1, 1), -1 do
    local id = self.order[position]
    if self.module[id] == module and address - self.address[id] < self.size[id] then
      return id
    end
  end
end

return ranges
