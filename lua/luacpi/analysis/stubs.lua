-- Where PLT stubs lead, so that a call through one reads as a call of the function behind it.
local collections = require("luacpi.collections")

local stubs = {}

---@class luacpi.Stubs
---@field target table<integer, integer> by stub, where it is known
---@field leading_to table<integer, integer[]> stubs, by target
---@field binders table<integer, true> the dynamic linker's functions that bind stubs lazily

local LAZY_HOPS = 3 -- .plt.sec, then .plt, then the PLT's first entry

---@param analysis luacpi.Analysis
---@param func integer
---@return integer[] functions that it jumps to
local function jump_targets(analysis, func)
  local targets = {}
  for index, edge in ipairs(analysis.calls.tails_out[func]) do
    targets[index] = analysis.functions.of[analysis.graph.to[edge]]
  end
  return targets
end

---@param analysis luacpi.Analysis
---@param stub integer
---@return integer[] targets that it jumps to once it is bound
---@return integer? binder that it went to before
local function follow(analysis, stub)
  local all, targets, binder = analysis.functions.all, {}, nil
  for _, target in ipairs(jump_targets(analysis, stub)) do
    if all[target].stub and all[target].module == all[stub].module then
      binder = target
    else
      targets[#targets + 1] = target
    end
  end
  for _ = 1, LAZY_HOPS do
    binder = binder and all[binder].stub and jump_targets(analysis, binder)[1] or binder
  end
  return targets, binder
end

---A stub that ran only once never jumped to its target itself: the binder did. Only names tell
---which target was whose: `puts`, `_IO_puts`, or `__strlen_avx2` for `strlen`.
---@param analysis luacpi.Analysis
---@param stub integer
---@param binder integer
---@return integer[] targets
local function namesakes(analysis, stub, binder)
  local all, similar = analysis.functions.all, {}
  local wanted = (all[stub].name or ""):gsub("@plt$", "")
  for _, target in ipairs(jump_targets(analysis, binder)) do
    local name = all[target].name or "?"
    if name == wanted then
      return { target }
    elseif ("_" .. name .. "_"):find("_" .. wanted .. "_", 1, true) then
      similar[#similar + 1] = target
    end
  end
  return similar
end

---@param analysis luacpi.Analysis
---@param stub integer
---@return boolean # whether only other stubs of its module lead to it
local function is_lazy_path(analysis, stub)
  local functions = analysis.functions
  for _, edge in ipairs(analysis.calls.incoming[stub]) do
    local source = functions.all[functions.of[analysis.graph.from[edge]]]
    if not source.stub or source.module ~= functions.all[stub].module then
      return false
    end
  end
  return true
end

---@param analysis luacpi.Analysis
---@return luacpi.Stubs
function stubs.build(analysis)
  local result = { target = {}, leading_to = {}, binders = {} }
  for stub, func in ipairs(analysis.functions.all) do
    if func.stub and not is_lazy_path(analysis, stub) then
      local targets, binder = follow(analysis, stub)
      if binder then
        result.binders[binder] = true
        targets = targets[1] and targets or namesakes(analysis, stub, binder)
      end
      if #targets == 1 then
        result.target[stub] = targets[1]
        collections.append(result.leading_to, targets[1], stub)
      end
    end
  end
  return result
end

---Whether an edge is the binder's jump that ends a call which is put down to a stub's caller.
---@param analysis luacpi.Analysis
---@param edge integer
---@return boolean
function stubs.is_binding(analysis, edge)
  local graph, of, known = analysis.graph, analysis.functions.of, analysis.stubs
  return known.binders[of[graph.from[edge]]] ~= nil
    and graph.kind[edge] ~= "call"
    and known.leading_to[of[graph.to[edge]]] ~= nil
end

---@param analysis luacpi.Analysis
---@param edges integer[]
---@return integer[]
function stubs.without_bindings(analysis, edges)
  local kept = {}
  for _, edge in ipairs(edges) do
    kept[#kept + 1] = not stubs.is_binding(analysis, edge) and edge or nil
  end
  return kept
end

return stubs
