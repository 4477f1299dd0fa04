-- The keys are OptiWISE's.
local luacpi = require("luacpi")
local simulated = require("luacpi.simulated")
local structure = require("luacpi.structure")
local yaml = require("luacpi.yaml")

---@param row { address: integer }
---@return luacpi.Yaml
local function offset(row)
  return yaml.hex(row.address)
end

---@param row luacpi.Call
---@return luacpi.Yaml
local function place(row)
  return yaml.map("module", row.module.index, "offset", offset(row))
end

---@param call luacpi.Call
---@return luacpi.Yaml
local function caller(call)
  return yaml.map("function", place(call), "sites", yaml.list(call.sites, function(site)
    return yaml.map("offset", offset(site), "count", site.count)
  end))
end

---@param row luacpi.Function|luacpi.Loop
---@param ... any further keys and values
---@return luacpi.Yaml
local function costs(row, ...)
  return yaml.map("ipc", row.total_ipc, "cover", row.total_share, "cycles", row.total_cycles,
    "samples", row.total_samples, ...)
end

---@param loop luacpi.Loop
---@return luacpi.Yaml
local function loop_costs(loop)
  return costs(loop, "cyc-per-iter", loop.cycles_per_iteration,
    "inst-per-iter", loop.executed_per_iteration)
end

---@param row luacpi.Function|luacpi.Loop
---@return any ... a key and a value, if there are simulated figures
local function cache_entry(row)
  if row.reads then
    local entries = {}
    for _, figure in ipairs(simulated.FIGURES) do
      entries[#entries + 1] = row[figure.field] and figure.field
      entries[#entries + 1] = row[figure.field]
    end
    return "cache", yaml.map(table.unpack(entries))
  end
end

---@param blocks luacpi.Block[]
---@param loop luacpi.Loop?
---@return luacpi.Yaml # those whose innermost loop it is
local function own_blocks(blocks, loop)
  local own = {}
  for _, block in ipairs(blocks) do
    own[#own + 1] = block.loop == loop and block or nil
  end
  return yaml.list(own, offset)
end

---@param func luacpi.Function
---@return any ... keys and values
local function function_entries(func)
  return "function", func.name,
    "address", yaml.map("module", func.module.index, "offset", offset(func), "length", func.size),
    "invocations", func.calls,
    "stats-inclusive", costs(func),
    "blocks-exclusive", own_blocks(func:blocks({ all = true }), nil),
    "callers", yaml.list(func:callers(), caller),
    "callees", yaml.list(func:callees(), place),
    cache_entry(func)
end

---@param loop luacpi.Loop
---@return any ... keys and values
local function loop_entries(loop)
  local blocks, mean = loop:blocks({ all = true }), loop.iterations_per_invocation
  return "loop", offset(loop),
    "back-edges", yaml.list(loop:back_edges(), offset),
    "invocations", loop.invocations,
    "stats", yaml.map("iterations", loop.iterations, "iter-per-invoc", mean),
    "stats-inclusive", loop_costs(loop),
    "stats-exclusive", loop_costs(loop:without_children()),
    "blocks-exclusive", own_blocks(blocks, loop),
    "blocks-inclusive", yaml.list(blocks, offset),
    "callees", yaml.list(loop:callees(), place),
    cache_entry(loop)
end

---@param file file*
---@param nodes luacpi.Node[]
---@param depth integer
local function write_nodes(file, nodes, depth)
  yaml.begin_list(file, depth, "nodes", #nodes)
  for _, node in ipairs(nodes) do
    local entries = node.row.kind == "loop" and loop_entries or function_entries
    yaml.item(file, depth, entries(node.row --[[@as any]]))
    write_nodes(file, node.children, depth + 1)
  end
end

---@type luacpi.Script
return {
  about = "The tree of functions and loops as structure.yaml",
  wants = { "counts", "totals", "samples" },
  report = function(profile)
    local file, path = luacpi.create("structure.yaml")
    luacpi.note("writing %s", path)
    local modules = profile:modules({ all = true })
    table.sort(modules, function(left, right) return left.index < right.index end)
    yaml.begin_list(file, 0, "modules", #modules)
    for _, module in ipairs(modules) do
      yaml.item(file, 0, "module", module.index, "path", module.path)
    end
    write_nodes(file, structure.tree(profile), 0)
  end,
}
