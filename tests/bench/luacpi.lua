-- Calling the luacpi that was built, with its profile in the benchmark's folder.
local harness = require("harness")
local shell = require("bench.shell")

local luacpi = { binary = shell.quote(harness.binary) }

---The value of a Lua expression over `profile`, the last one recorded.
---@param expression string
---@return number?
function luacpi.number(expression)
  local script = ("return { needs = {}, report = function(profile) print(%s) end }"):format(
    expression)
  return tonumber(shell.run(("echo %s >query.lua; %s report ./query.lua"):format(
    shell.quote(script), luacpi.binary)))
end

local granted = {}

---@param sampler string
---@return boolean
function luacpi.can_use(sampler)
  if granted[sampler] == nil then
    local probe = "%s record --collect samples --sampler %s -- true"
    granted[sampler] = pcall(shell.run, probe:format(luacpi.binary, sampler))
  end
  return granted[sampler]
end

return luacpi
