-- Small helpers for arrays and tables.
local collections = {}

---@param count integer
---@return integer[] # 1 to `count`
function collections.sequence(count)
  local ids = {}
  for id = 1, count do
    ids[id] = id
  end
  return ids
end

---A table that computes each value when it is first asked for.
---@generic K, V
---@param compute fun(key: K): V
---@return table<K, V>
function collections.memo(compute)
  return setmetatable({}, {
    __index = function(known, key)
      local value = compute(key)
      known[key] = value
      return value
    end,
  })
end

---A table in which each key starts with an empty table of its own.
---@return table<any, table>
function collections.groups()
  return collections.memo(function() return {} end)
end

---Appends to the array under a key, and makes that array if there is none.
---@param arrays table<any, any[]>
---@param key any
---@param value any
function collections.append(arrays, key, value)
  local array = arrays[key]
  if array then
    array[#array + 1] = value
  else
    arrays[key] = { value }
  end
end

---@param array any[]
---@param more any[]
function collections.extend(array, more)
  table.move(more, 1, #more, #array + 1, array)
end

---@generic T, U
---@param items T[]
---@param convert fun(item: T, index: integer): U
---@return U[]
function collections.map(items, convert)
  local converted = {}
  for index = 1, #items do
    converted[index] = convert(items[index], index)
  end
  return converted
end

---@generic T
---@param items T[]
---@param is_wanted fun(item: T, index: integer): any
---@return integer[]
function collections.positions(items, is_wanted)
  local positions = {}
  for index = 1, #items do
    positions[#positions + 1] = is_wanted(items[index], index) and index or nil
  end
  return positions
end

---@generic T
---@param items T[]
---@param positions integer[]
---@return T[]
function collections.pick(items, positions)
  local picked = {}
  for index = 1, #positions do
    picked[index] = items[positions[index]]
  end
  return picked
end

---@generic T
---@param items T[]
---@param is_wanted fun(item: T): any
---@return T[]
function collections.filter(items, is_wanted)
  return collections.pick(items, collections.positions(items, is_wanted))
end

---Takes items from all over the array, at steps that fall in with no period of theirs.
---@generic T
---@param items T[]
---@param most integer
---@return T[] # about that many, in their order
function collections.thin(items, most)
  local golden_ratio = (1 + math.sqrt(5)) / 2
  return collections.pick(items, collections.positions(items, function(_, index)
    return index * golden_ratio % 1 < most / #items
  end))
end

---@param set table
---@return any[]
function collections.keys(set)
  local keys = {}
  for key in pairs(set) do
    keys[#keys + 1] = key
  end
  return keys
end

---@param items any[]|string an array, or words between spaces
---@return table<any, true>
function collections.set(items)
  local set = {}
  if type(items) == "string" then
    for word in items:gmatch("%S+") do
      set[word] = true
    end
  else
    for _, item in ipairs(items) do
      set[item] = true
    end
  end
  return set
end

---@param ids integer[]
---@param values table<integer, integer> where nil is 0
---@return integer
function collections.sum(ids, values)
  local sum = 0
  for index = 1, #ids do
    sum = sum + (values[ids[index]] or 0)
  end
  return sum
end

---@param number number
---@return integer
function collections.round(number)
  return math.tointeger((number + 0.5) // 1) or math.maxinteger
end

return collections
