-- The expression of --filter, in which the fields of a row are variables.
local collections = require("luacpi.collections")

local filter = {}

---@class luacpi.Filter
---@field expression string
---@field passes fun(row: table): boolean

-- The fields of every kind of row. A row that lacks one has nil there.
filter.FIELDS = collections.set([[
  kind executed samples raw_samples cycles raw_cycles cpi ipc share cpi_error cpi_withheld
  few_samples events module name mangled path build_id version func address size calls stub
  total_executed total_samples total_cycles total_cpi parent depth invocations iterations header
  total_ipc iterations_per_invocation modified
  irreducible first_line last_line block loop count ending text bytes category loads stores file
  line inlined inlines index process length total_share cycles_per_iteration executed_per_iteration
  reads writes l1d_misses l1i_misses l2_misses ll_misses dtlb_misses branch_misses
  heap thread allocations allocated_bytes frees short_lived peak_blocks peak_bytes leaked_blocks
  leaked_bytes kept_blocks kept_bytes passes branches
  features number time lock_wait lock_hold minor_faults major_faults
]])
local KEYWORDS = collections.set("and or not nil true false")
local GLOBALS = { math = math, string = string, tonumber = tonumber, tostring = tostring }

---@param expression string
---@param format string
---@param ... any
---@return string
local function message(expression, format, ...)
  return ("--filter '%s': %s"):format(expression, format:format(...))
end

---@param expression string
---@return string # with the contents of its string literals removed
local function without_strings(expression)
  return (expression:gsub("\\.", ""):gsub("([\"']).-%1", '""'):gsub("%[(=*)%[.-%]%1%]", '""'))
end

---@param expression string
---@return string? # the first name in it that no row has
local function unknown_name(expression)
  local code = without_strings(expression):gsub(":%s*[%w_]+", ""):gsub("%.%.", " ")
  if code:find("%f[%w_]function%f[^%w_]") then
    return nil -- it may declare names of its own
  end
  for path in code:gmatch("%f[%w_][%a_][%w_.]*") do
    for name in path:gmatch("[%w_]+") do
      if GLOBALS[name] or name == "events" or name == "features" then
        break
      elseif not filter.FIELDS[name] and not KEYWORDS[name] then
        return name
      end
    end
  end
end

---@return string
local function field_list()
  local names = collections.keys(filter.FIELDS)
  table.sort(names)
  return table.concat(names, ", ")
end

---@param problem string
---@return boolean
local function is_about_nil(problem)
  local used_nil = problem:find("attempt to .*nil") or problem:find("got nil")
  return used_nil ~= nil and not problem:find("attempt to call")
end

---Raises a finished message if the expression is wrong.
---@param expression string
---@return luacpi.Filter
function filter.compile(expression)
  local current
  local fields = setmetatable({}, {
    __index = function(_, name)
      return GLOBALS[name] or current[name]
    end,
  })
  local holds, problem = load("return " .. expression, "=", "t", fields)
  if not holds or not expression:find("%S") then
    local reason = (problem or "it is empty"):gsub("^:%d+: ", "")
    error(message(expression, "%s; write a Lua expression such as 'cpi > 2'", reason), 0)
  end
  local unknown = unknown_name(expression)
  if unknown then
    error(message(expression, "no row has a field `%s`; there are %s", unknown, field_list()), 0)
  end
  local function passes(row)
    current = row
    local succeeded, result = pcall(holds)
    if not succeeded and not is_about_nil(tostring(result)) then
      error({ message = message(expression, "%s", (tostring(result):gsub("^:%d+: ", ""))) })
    end
    return succeeded and result and true or false
  end
  return { expression = expression, passes = passes }
end

return filter
