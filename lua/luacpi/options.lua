-- A script's own options: their declarations, their values from the command line, and their help.
local options = {}

---@class luacpi.DeclaredOption: luacpi.Option
---@field key string under which the script finds its value
---@field word string as the user types it: "--fail-above"

local TYPE_OF_DEFAULT = { boolean = "flag", number = "number", string = "string" }
local PLACEHOLDER = { flag = "", number = " N", string = " TEXT" }

---@param format string
---@param ... any
local function refuse(format, ...)
  error(format:format(...), 0)
end

---@param script string
---@param key any
---@param option any
---@return luacpi.DeclaredOption
local function declare(script, key, option)
  if type(key) ~= "string" or type(option) ~= "table" then
    refuse('%s: declare each option as NAME = { default = ..., help = "..." }', script)
  end
  local declared = setmetatable({ key = key, word = "--" .. key:gsub("_", "-") }, {
    __index = option,
  })
  local example = option.default
  if type(example) == "table" then
    example = example[1]
  end
  declared.type = option.type or TYPE_OF_DEFAULT[type(option.least or example)] or "string"
  if not PLACEHOLDER[declared.type] then
    refuse('%s: the type of %s must be "flag", "number" or "string"', script, declared.word)
  end
  return declared
end

---@param script string its name, for messages
---@param declarations table<string, luacpi.Option>
---@return luacpi.DeclaredOption[] # in alphabetical order
function options.declare(script, declarations)
  local declared = {}
  for key, option in pairs(declarations) do
    declared[#declared + 1] = declare(script, key, option)
  end
  table.sort(declared, function(a, b) return a.word < b.word end)
  return declared
end

---@param script luacpi.LoadedScript
---@param option luacpi.DeclaredOption
---@param text string?
---@return number|string
local function parse(script, option, text)
  if not text then
    refuse("%s: %s needs a value", script.name, option.word)
  elseif option.type == "number" and not tonumber(text) then
    refuse("%s: %s needs a number, not '%s'", script.name, option.word, text)
  end
  if not option.least then
    return option.type == "number" and tonumber(text) or text --[[@as string]]
  end
  local count = math.tointeger(tonumber(text))
  if not count or count < option.least then
    refuse("%s: %s takes a whole number from %d, not %s", script.name, option.word, option.least,
      text)
  end
  return count --[[@as integer]]
end

---@param script luacpi.LoadedScript
---@param option luacpi.DeclaredOption
---@param value any
local function store(script, option, value)
  if option.many then
    script.values[option.key] = script.values[option.key] or {}
    table.insert(script.values[option.key], value)
  else
    script.values[option.key] = value
  end
end

---@param script luacpi.LoadedScript
---@param word string
---@param following string?
---@return integer # how many of the two words belong to an option of the script
function options.take(script, word, following)
  local name, attached = word:match("^([^=]*)=(.*)")
  name = (name or word):gsub("_", "-")
  for _, option in ipairs(script.options) do
    local negated = "--no" .. option.word:sub(2)
    if option.type ~= "flag" and name == option.word then
      following = following ~= "--" and following or nil
      store(script, option, parse(script, option, attached or following))
      return attached and 1 or 2
    elseif option.type == "flag" and (name == option.word or name == negated) then
      if attached then
        refuse("%s: %s takes no value", script.name, name)
      end
      store(script, option, name == option.word)
      return 1
    end
  end
  return 0
end

---@param option luacpi.DeclaredOption
---@return any
local function default_of(option)
  if option.many and type(option.default) ~= "table" then
    return { option.default }
  elseif option.type == "flag" then
    return option.default or false
  end
  return option.default
end

---Gives the options that the command line left out their defaults.
---@param script luacpi.LoadedScript
function options.complete(script)
  for _, option in ipairs(script.options) do
    if script.values[option.key] == nil then
      if option.required then
        refuse("%s needs %s%s", script.name, option.word, option.help and ": " .. option.help or "")
      end
      script.values[option.key] = default_of(option)
    end
  end
end

---@param option luacpi.DeclaredOption
---@return string
function options.describe(option)
  local remarks = { option.help }
  if option.required then
    table.insert(remarks, "(required)")
  elseif option.default and type(option.default) ~= "table" then
    table.insert(remarks, ("(default: %s)"):format(option.default))
  end
  if option.many then
    table.insert(remarks, "(repeatable)")
  end
  local placeholder = option.value and " " .. option.value or PLACEHOLDER[option.type]
  return ("  %-22s %s\n"):format(option.word .. placeholder, table.concat(remarks, " "))
end

return options
