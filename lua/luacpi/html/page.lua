-- Writes the page: web/index.html with its styles, its data and its program inside it.
local json = require("luacpi.json")
local native = require("luacpi.native")

local page = {}

local MODULE_IMPORT = '%f[^\n%z]import %b{} from "%./(.-)";\n'
local EXPORT = "\nexport ([%a ]+) ([%w_]+)( ?[=(])"
local STYLE_IMPORT = '@import "(.-)";\n'

---@param path string below web/
---@return string
local function asset(path)
  return assert(native.embedded("web/" .. path), path)
end

---@param folder string
---@param name string
---@param import string the pattern of a statement that names another file
---@return string[] # all that the file imports, then the file, without those statements
local function with_imports(folder, name, import)
  local texts, seen = {}, {}
  local function visit(other)
    if not seen[other] then
      seen[other] = true
      local rest = asset(folder .. other):gsub(import, visit)
      texts[#texts + 1] = rest
    end
    return ""
  end
  visit(name)
  return texts
end

---Browsers load no module from a file, so each becomes a function that returns its exports.
---Those share one scope, so no two modules may export the same name.
---@return string
local function program()
  local modules = with_imports("page/", "main.js", MODULE_IMPORT)
  for index, module in ipairs(modules) do
    local names = {}
    local body = module:gsub(EXPORT, function(keywords, name, after)
      names[#names + 1] = name
      return ("\n%s %s%s"):format(keywords, name, after)
    end)
    local exports = table.concat(names, ", ")
    modules[index] = ("const { %s } = await (async () => {\n%sreturn { %s };\n})();\n"):format(
      exports, body, exports)
  end
  return table.concat(modules)
end

---@param file file*
---@param write_data fun(add: fun(id: string, value: any))
function page.write(file, write_data)
  local styles = table.concat(with_imports("styles/", "main.css", STYLE_IMPORT))
  local parts = { styles = styles, program = program() }
  local head, tail = asset("index.html"):match("(.*)<!%-%- data %-%->(.*)")
  file:write((head:gsub("/%* (%a+) %*/", parts)))
  write_data(function(id, value)
    local packed = native.pack(json.encode(value))
    file:write('<script type="text/plain" id="', id, '">', packed, "</script>\n")
  end)
  file:write((tail:gsub("/%* (%a+) %*/", parts)))
end

return page
