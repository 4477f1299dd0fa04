---@meta
-- What a script returns, unless it is just the `report` function.

---@alias luacpi.Collector "counts"|"totals"|"samples"|"cache"|"heap"|"regions"|"calls"
---@alias luacpi.Collectors luacpi.Collector[]|fun(options: table<string, any>): luacpi.Collector[]

---@class luacpi.Script
---@field about? string one line, for `luacpi help`
---@field needs? luacpi.Collectors what the profile must have; by default counts, totals, samples
---@field wants? luacpi.Collectors what `luacpi run` also records, but a saved profile may lack
---@field options? table<string, luacpi.Option> the key `fail_above` is typed as --fail-above
---@field setup? fun(options: table<string, any>) is called once, before the program runs
---@field recording? fun(options: table<string, any>): string[] further options for `luacpi run`
---@field report fun(profile: luacpi.Profile, options: table<string, any>): boolean? false fails

---@class luacpi.Option
---@field default? boolean|number|string|any[]
---@field type? "flag"|"number"|"string" follows the default if absent
---@field least? integer makes it a whole number, of at least this
---@field many? boolean it may be repeated, and its value is an array
---@field required? boolean
---@field help? string
---@field value? string what the help calls its value: "DIR"
