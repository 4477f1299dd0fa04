-- Reads the source files that a profile names.
local native = require("luacpi.native")

local source = {}

local LARGEST = 256 << 20

---@class luacpi.Source
---@field path string where it was found
---@field lines string[]
---@field modified integer ns since 1970

---Tries each ending of the path in each folder, the longest first, and then the path itself.
---@param path string
---@param folders string[]
---@return string?
local function find(path, folders)
  for _, folder in ipairs(folders) do
    for start in ("/" .. path):gmatch("/()") do
      local candidate = folder .. "/" .. path:sub(start - 1)
      if native.modified(candidate) then
        return candidate
      end
    end
  end
  return native.modified(path) and path or nil
end

---@param path string as the profile gives it
---@param folders? string[] to search first, for a tree that has moved
---@return luacpi.Source? # nil if it cannot be read
function source.read(path, folders)
  local found = find(path, folders or {})
  local file <close> = found and io.open(found, "rb")
  local size = file and file:seek("end")
  if not (found and file and size and size <= LARGEST and file:seek("set")) then
    return nil
  end
  local lines = {}
  for line in (file:read(size) or ""):gsub("^\u{feff}", ""):gmatch("([^\n]*)\n?") do
    lines[#lines + 1] = line:gsub("\r$", "")
  end
  return { path = found, lines = lines, modified = native.modified(found) }
end

---@param file luacpi.Source?
---@param module luacpi.Module that was built from it
---@return string? # why its text is absent, or may be wrong
function source.problem(file, module)
  if not file then
    return "not found; try --source-path"
  elseif file.modified > (module.modified or math.maxinteger) then
    return "changed since the build, so its lines may have moved"
  end
end

return source
