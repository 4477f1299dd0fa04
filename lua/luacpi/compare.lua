-- Pairs the functions of two profiles by module and name, which outlast a rebuild.
local compare = {}

---The sum of the functions that go by one name.
---@class luacpi.Side
---@field executed integer?
---@field cycles integer?
---@field cpi number?
---@field withheld boolean?

---@class luacpi.Pair
---@field name string
---@field module string
---@field before luacpi.Side? nil if it did not run there
---@field after luacpi.Side?
---@field shown boolean? whether either side passes --filter

---@param module luacpi.Module
---@return string # without the version of a library
local function module_name(module)
  return (module.name:gsub("%.so[%d.]*$", ".so"):gsub("%-[%d.]+%.so$", ".so"))
end

---@param profile luacpi.Profile
---@return table<string, string> # each module's build ID, or "", by its name
local function builds_of(profile)
  local builds = {}
  for _, module in ipairs(profile:modules({ all = true })) do
    builds[module_name(module)] = module.build_id or ""
  end
  return builds
end

local CLONES = { "constprop", "isra", "part", "lto_priv", "llvm", "__uniq", "specialized" }

---@param name string
---@return string # without the suffixes that compilers give to their copies of a function
local function stable_name(name)
  if name:find(".", 1, true) then
    name = name:gsub(" %[clone [^%]]*%]", "")
    for _, kind in ipairs(CLONES) do
      name = name:gsub("%." .. kind .. "%.%d+", "")
    end
  end
  return name
end

---@param side luacpi.Side
---@param func luacpi.Function
local function add(side, func)
  side.executed = func.executed and (side.executed or 0) + func.executed or side.executed
  side.cycles = func.cycles and (side.cycles or 0) + func.cycles or side.cycles
  side.withheld = side.withheld or func.cpi_withheld ~= nil
  local known = not side.withheld and (side.executed or 0) > 0 and (side.cycles or 0) > 0
  side.cpi = known and side.cycles / side.executed or nil
end

---Modules that only one profile has are taken together, so that a renamed program still matches.
---Functions without names match by address within one build, and are summed otherwise.
---@param before luacpi.Profile
---@param after luacpi.Profile
---@return luacpi.Pair[] # those of which either side passes --filter, in no useful order
function compare.functions(before, after)
  local old_builds, new_builds = builds_of(before), builds_of(after)
  local by_key, shown = {}, {}
  local function pair_of(func)
    local module = module_name(func.module)
    local old, new = old_builds[module], new_builds[module]
    local by_address = old == new and old ~= ""
    local is_lost = func.name:find("^%(0x") and not by_address
    local name = is_lost and "(unnamed)" or stable_name(func.name)
    local key = (old and new and module or "") .. "\0" .. name
    by_key[key] = by_key[key] or { name = name, module = func.module.name }
    return by_key[key]
  end
  for _, side in ipairs({ "after", "before" }) do
    local profile = side == "after" and after or before
    for _, func in ipairs(profile:functions({ all = true })) do
      local pair = pair_of(func)
      pair[side] = pair[side] or {}
      add(pair[side], func)
    end
    for _, func in ipairs(profile:functions()) do
      local pair = pair_of(func)
      shown[#shown + 1] = not pair.shown and pair or nil
      pair.shown = true
    end
  end
  return shown
end

return compare
