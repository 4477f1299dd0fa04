-- Writes YAML as a stream of list items, whose values are on one line each.
local json = require("luacpi.json")

local yaml = {}

---Text that is YAML already.
---@alias luacpi.Yaml { yaml: string }

---@param value nil|boolean|number|string|luacpi.Yaml
---@return string
local function encode(value)
  return type(value) == "table" and value.yaml or json.encode(value)
end

---@param ... any keys and values in turn
---@return string[]
local function entries(...)
  local arguments, parts = table.pack(...), {}
  for index = 1, arguments.n, 2 do
    parts[#parts + 1] = arguments[index] .. ": " .. encode(arguments[index + 1])
  end
  return parts
end

---@param number integer
---@return luacpi.Yaml
function yaml.hex(number)
  return { yaml = ("0x%x"):format(number) }
end

---@param ... any keys, which must be plain words, and values in turn
---@return luacpi.Yaml
function yaml.map(...)
  return { yaml = "{" .. table.concat(entries(...), ", ") .. "}" }
end

---@generic T
---@param items T[]
---@param convert fun(item: T): any
---@return luacpi.Yaml
function yaml.list(items, convert)
  local parts = {}
  for index, item in ipairs(items) do
    parts[index] = encode(convert(item))
  end
  return { yaml = "[" .. table.concat(parts, ", ") .. "]" }
end

---Starts a list, whose items are to be written at the same depth.
---@param file file*
---@param depth integer 0 at the top of the file, and one more within each item
---@param key string
---@param count integer how many items will follow
function yaml.begin_list(file, depth, key, count)
  file:write(("  "):rep(depth), key, count == 0 and ": []\n" or ":\n")
end

---@param file file*
---@param depth integer
---@param ... any keys and values in turn
function yaml.item(file, depth, ...)
  local indent = ("  "):rep(depth)
  file:write(indent, "- ", table.concat(entries(...), "\n  " .. indent), "\n")
end

return yaml
