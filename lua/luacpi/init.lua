-- The library that scripts get from `require("luacpi")`.
local native = require("luacpi.native")
local session = require("luacpi.session")

local luacpi = { version = native.version }

---Ends the script with a message for its user, without a traceback.
---@param format string
---@param ... any
function luacpi.fail(format, ...)
  error({ message = format:format(...) })
end

---Gives advice on standard error, unless --quiet was given.
---@param format string
---@param ... any
function luacpi.note(format, ...)
  session.note(format:format(...))
end

---Loads a saved profile, or merges several. --filter applies to it too.
---@param path string an output folder, or the profile in it
---@param ... string
---@return luacpi.Profile
function luacpi.load(path, ...)
  local tables, problem = native.load(path, ...)
  if not tables then
    luacpi.fail("%s", problem)
  end
  return require("luacpi.rows.profile").new(tables --[[@as luacpi.Tables]], session.filter)
end

---Opens a new file in the output folder. It is closed when the script ends, and a failed write
---is an error then.
---@param name string
---@param folder? string in place of the output folder
---@return file* file
---@return string path
function luacpi.create(name, folder)
  local path = (folder or session.folder) .. "/" .. name
  local file, problem = native.create(path)
  if not file then
    local advice = path == session.folder .. "/" .. name and "; choose another folder with -o"
    luacpi.fail("cannot create %s%s", problem, advice or "")
  end
  table.insert(session.created, file)
  return file --[[@as file*]], path
end

return luacpi
