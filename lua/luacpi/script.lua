-- Finding and loading a script, and calling into it so that its errors are fit to show.
local native = require("luacpi.native")
local options = require("luacpi.options")
local session = require("luacpi.session")
local text = require("luacpi.text")

local script = {}

---@class luacpi.LoadedScript
---@field name string as messages call it
---@field folder? string where `require` looks first
---@field definition luacpi.Script
---@field options luacpi.DeclaredOption[]
---@field values table<string, any> of its options
---@field is_set_up? boolean

local LARGEST_MIB = 16
local FIELD_TYPES = {
  about = "string",
  needs = "table or function",
  wants = "table or function",
  options = "table",
  setup = "function",
  recording = "function",
}
local system_path = package.path:gsub("%./[^;]*;?", "") -- nothing runs from the current folder
package.cpath = package.cpath:gsub("%./[^;]*;?", "")

---@param problem any
---@return string
local function with_traceback(problem)
  if type(problem) == "table" and problem.message then
    return problem.message
  end
  local traceback = debug.traceback(tostring(problem), 2)
  return (traceback:gsub("\n%s*%[C%]: in function 'xpcall'\n%s*luacpi/script%.lua.*", ""))
end

---Calls a function of the script. Raises a finished message if that fails.
---@param loaded { folder: string? }
---@param body function
---@param ... any
---@return any
function script.call(loaded, body, ...)
  local beside = loaded.folder and ("@/?.lua;@/?/init.lua;"):gsub("@", { ["@"] = loaded.folder })
  package.path = (beside or "") .. system_path
  local succeeded, result = xpcall(body, with_traceback, ...)
  if not succeeded then
    error(result, 0)
  end
  return result
end

---@return string[] # "report.lua" and the like, in alphabetical order
function script.built_in_names()
  local names = {}
  for _, path in ipairs(native.embedded_paths()) do
    names[#names + 1] = path:match("^scripts/([^/]*%.lua)$")
  end
  table.sort(names)
  return names
end

---@param path string
---@return string? source
---@return string? problem
local function read(path)
  local source, problem = text.read(path, LARGEST_MIB, "a script")
  if problem and problem:find("is a folder") then
    problem = problem .. "; put a pattern such as './block*' in quotes"
  end
  return source and (source:gsub("^#[^\n]*", "")), problem
end

---@param name string
---@return function? chunk
---@return string? problem
---@return string name
---@return string? folder
local function compile(name)
  local full_name = name:gsub("%.lua$", "") .. ".lua"
  local source = not name:find("/") and native.embedded("scripts/" .. full_name)
  if source then
    if native.modified(full_name) then
      local advice = "using the built-in %s; to run the one in this folder, write ./%s"
      session.note(advice:format(full_name, full_name))
    end
    local chunk, problem = load(source, "@" .. full_name, "t")
    return chunk, problem, full_name, nil
  end
  local path = not native.modified(name) and native.modified(full_name) and full_name or name
  local code, problem = read(path)
  if not code and not native.modified(path) and not name:find("/") then
    problem = "there is no script '%s', neither a file nor one of %s. "
      .. "A program to profile goes after --"
    return nil, problem:format(name, table.concat(script.built_in_names(), ", ")), name
  end
  local chunk
  if code then
    chunk, problem = load(code, "@" .. path, "t")
    problem = code:find("^\27") and path .. " is not Lua source text" or problem
  end
  if problem and native.modified(path) and not path:find("%.lua$") then
    local advice = "%s is not a Lua script (%s). A program to profile goes after --"
    problem = advice:format(path, problem)
  end
  return chunk, problem, path, path:match("^(.*)/") or "."
end

---@param name string
---@param definition any
---@return luacpi.Script
local function check(name, definition)
  if type(definition) == "function" then
    return { report = definition }
  elseif type(definition) ~= "table" or type(definition.report) ~= "function" then
    error(name .. " must return a function, or a table with a `report` function", 0)
  end
  for field, types in pairs(FIELD_TYPES) do
    if definition[field] ~= nil and not types:find(type(definition[field])) then
      error(("%s: `%s` must be a %s"):format(name, field, types), 0)
    end
  end
  return definition
end

---@param given_name string as on the command line
---@return luacpi.LoadedScript
function script.load(given_name)
  local chunk, problem, name, folder = compile(given_name)
  if not chunk then
    error(problem, 0)
  end
  local definition = check(name, script.call({ folder = folder }, chunk))
  return {
    name = name,
    folder = folder,
    definition = definition,
    options = options.declare(name, definition.options or {}),
    values = {},
  }
end

return script
