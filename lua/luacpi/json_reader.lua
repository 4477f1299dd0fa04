-- Reads JSON as programs write it and as editors save it again.
local luacpi = require("luacpi")
local text = require("luacpi.text")

local reader = {}

local DEEPEST = 32
local ESCAPES =
  { ['"'] = '"', ["\\"] = "\\", ["/"] = "/", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }

---@class luacpi.JsonDocument
---@field path string
---@field source string
---@field position integer
---@field root any null is nil, and cannot be in an array
---@field starts table<table, integer> where each array and object begins
local Document = {}
Document.__index = Document

---Ends the script with a message that names the line.
---@param where table|integer an array, an object or a position
---@param format string
---@param ... any
function Document:fail(where, format, ...)
  local position = self.starts[where] or where --[[@as integer]]
  local _, breaks = self.source:sub(1, position - 1):gsub("\n", "")
  luacpi.fail("%s:%d: %s", text.escape(self.path), breaks + 1, text.escape(format:format(...)))
end

---@param value any
---@return boolean
function Document:is_array(value)
  return self.starts[value] ~= nil and self.source:find("^%[", self.starts[value]) ~= nil
end

---@param wanted string
function Document:expected(wanted)
  local found = self.source:sub(self.position, self.position + 19):match("^[^\n]*")
  self:fail(self.position, "this is not JSON: expected %s, but found %s", wanted,
    self.position > #self.source and "the end of the file" or "'" .. found .. "'")
end

---@param pattern string
---@return string? # what it matched after any space, which is then passed
function Document:take(pattern)
  self.position = self.source:match("^%s*()", self.position)
  local found = self.source:match(pattern, self.position)
  self.position = self.position + #(found or "")
  return found
end

---@return string # for the escape at the position, which is passed
function Document:escape()
  local high, low = self.source:match("^\\u([dD][89abAB]%x%x)\\u([dD][c-fC-F]%x%x)", self.position)
  local code = self.source:match("^\\u(%x%x%x%x)", self.position)
  local plain = ESCAPES[self.source:match("^\\(.)", self.position)]
  if not (code or plain) then
    self:expected("a closing quote or an escape")
  end
  self.position = self.position + (high and 12 or code and 6 or 2)
  return high
    and utf8.char(0x10000 + (tonumber(high, 16) & 0x3ff) * 0x400 + (tonumber(low, 16) & 0x3ff))
    or code and utf8.char(tonumber(code, 16)) or plain
end

---@return string # whose opening quote has been passed
function Document:string()
  local parts = {}
  while true do
    local plain = self.source:match('^[^"\\\n]*', self.position)
    parts[#parts + 1], self.position = plain, self.position + #plain
    if self.source:find('^"', self.position) then
      self.position = self.position + 1
      return table.concat(parts)
    end
    parts[#parts + 1] = self:escape()
  end
end

---@param object table
---@param depth integer
function Document:member(object, depth)
  if not self:take('^"') then
    self:expected("a name in double quotes")
  end
  local key = self:string()
  if object[key] ~= nil then
    self:fail(self.position, '"%s" is given twice', key)
  elseif not self:take("^:") then
    self:expected("':'")
  end
  object[key] = self:value(depth)
end

---@param array table
---@param depth integer
function Document:item(array, depth)
  local value = self:value(depth)
  if value == nil then
    self:fail(self.position, "an array cannot hold null")
  end
  array[#array + 1] = value
end

---@param opening "["|"{" which has been passed
---@param depth integer
---@return table
function Document:container(opening, depth)
  local container, closing = {}, opening == "[" and "]" or "}"
  self.starts[container] = self.position - 1
  if depth > DEEPEST then
    self:fail(container, "arrays and objects may nest at most %d deep", DEEPEST)
  end
  while not self:take("^%" .. closing) do -- so a comma may come last
    (opening == "[" and self.item or self.member)(self, container, depth + 1)
    if not self:take("^,") and not self.source:find("^%" .. closing, self.position) then
      self:expected("',' or '" .. closing .. "'")
    end
  end
  return container
end

---@param depth integer
---@return any
function Document:value(depth)
  local mark = self:take('^[[{"]')
  if mark then
    return mark == '"' and self:string() or self:container(mark, depth)
  end
  local word = self.source:match("^[%w.+-]*", self.position)
  local number = word:find("^%-?%d[%d.eE+-]*$") and tonumber(word)
  if not (number or word == "true" or word == "false" or word == "null") then
    self:expected("a value")
  end
  self.position = self.position + #word
  if word ~= "null" then
    return number or word == "true"
  end
end

---Ends the script with a message if the file is no JSON.
---@param path string
---@param largest_mib integer
---@return luacpi.JsonDocument
function reader.read(path, largest_mib)
  local source, problem = text.read(path, largest_mib, "a JSON file")
  if not source then
    luacpi.fail("%s", text.escape(problem or ""))
  end
  local document =
    setmetatable({ path = path, source = source, position = 1, starts = {} }, Document)
  document.root = document:value(1)
  if not document:take("^$") then
    document:expected("the end of the file")
  end
  return document
end

return reader
