-- Finds the folders that --pathpat names, and what each has to plot.
local hammerblade = require("luacpi.histogram.hammerblade")
local luacpi = require("luacpi")
local native = require("luacpi.native")
local text = require("luacpi.text")

local folders = {}

local FILE_NAMES = { hammerblade.FILE_NAME, "profile.luacpi", "luacpi.out/profile.luacpi" }

---@class luacpi.Folder
---@field path string
---@field input string the file to plot
---@field is_simulated boolean whether that is HammerBlade's

---@param path string
---@return luacpi.Folder?
function folders.at(path)
  path = path:gsub("(.)/+$", "%1")
  for index, name in ipairs(FILE_NAMES) do
    local input = path .. "/" .. name
    if native.modified(input) then
      return { path = path, input = input, is_simulated = index == 1 }
    end
  end
end

---@param pattern string
---@return luacpi.Folder[]
local function matching(pattern)
  local found = { folders.at(pattern) } -- a name that exists is itself, whatever characters it has
  local skipped = {}
  for _, path in ipairs(found[1] and {} or native.glob(pattern)) do
    local folder = folders.at(path)
    found[#found + 1] = folder
    skipped[#skipped + 1] = not folder and path:find("/$") and text.escape(path) or nil
  end
  local wanted = ("a luacpi profile or %s"):format(hammerblade.FILE_NAME)
  if not found[1] then
    luacpi.fail("--pathpat '%s' matches no folder with %s", text.escape(pattern), wanted)
  elseif skipped[1] then
    luacpi.note("leaving out folders without %s: %s", wanted, table.concat(skipped, ", "))
  end
  return found
end

---@param patterns string[]
---@return luacpi.Folder[] # all of one kind, and each file once, by whatever names it matched
function folders.find(patterns)
  local found, seen = {}, {}
  for _, pattern in ipairs(patterns) do
    for _, folder in ipairs(matching(pattern)) do
      local identity = select(2, native.modified(folder.input)) or folder.input
      found[#found + 1] = not seen[identity] and folder or nil
      seen[identity] = true
      if folder.is_simulated ~= found[1].is_simulated then
        luacpi.fail("%s and %s are of different kinds and cannot be summed; narrow --pathpat",
          text.escape(found[1].input), text.escape(folder.input))
      end
    end
  end
  return found
end

return folders
