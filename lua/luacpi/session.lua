-- What the command line set up for all scripts.

---@class luacpi.Session
---@field stream file* takes what scripts print
---@field folder string takes the files that they create
---@field default_input? boolean whether this is `luacpi report` without -i
---@field default_output? boolean whether this is `luacpi report` without -o
---@field created file*[] the files that the running script created
---@field prints integer how often it has called `print`
---@field filter? luacpi.Filter
---@field note fun(text: string) advice on standard error, unless --quiet
local session = { stream = io.stderr, folder = ".", created = {}, prints = 0 }

return session
