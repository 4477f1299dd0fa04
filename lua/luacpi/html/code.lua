-- The data of one function's view, which the page reads only when that view opens. Blocks and
-- instructions are columns of integers, as there can be a million of them.
local source_places = require("luacpi.html.places")

local code = {}

local NONE = -1

---@param catalog luacpi.Catalog
---@param calls luacpi.Call[]
---@return table[]
local function describe_calls(catalog, calls)
  local list = {}
  for index, call in ipairs(calls) do
    list[index] =
      { catalog.functions.number[call.func], call.count or NONE, catalog:total(call) or NONE }
  end
  return list
end

---@param catalog luacpi.Catalog
---@param func luacpi.Function
---@param calls luacpi.Call[]
---@return table[]
local function describe_sites(catalog, func, calls)
  local list = {}
  for _, call in ipairs(calls) do
    local callee = catalog.functions.number[call.func]
    for _, site in ipairs(call.sites) do
      list[#list + 1] =
        { callee, site.count or NONE, catalog:total(site) or NONE, site.address - func.address }
    end
  end
  return list
end

---@class luacpi.FlowEdge
---@field [1] integer the block that it leaves, from 0
---@field [2] integer the block that it enters
---@field [3] integer its count

---@param blocks luacpi.Block[] of one function
---@return luacpi.FlowEdge[] # those of one block come together, the most frequent first
function code.edges(blocks)
  local edges, positions = {}, {}
  for index, block in ipairs(blocks) do
    positions[block] = index - 1
  end
  for index, block in ipairs(blocks) do
    for _, edge in ipairs(block:successors()) do
      local to = edge.kind ~= "call" and positions[edge.block]
      edges[#edges + 1] = to and { index - 1, to, edge.count } or nil
    end
  end
  return edges
end

---@param catalog luacpi.Catalog
---@param func luacpi.Function
---@param blocks luacpi.Block[]
---@return table
local function describe_blocks(catalog, func, blocks)
  local columns = { offsets = {}, lengths = {}, counts = {}, loops = {} }
  local start = func.address
  for index, block in ipairs(blocks) do
    local loop = block.loop
    columns.offsets[index], columns.lengths[index] = block.address - start, block.length
    columns.counts[index] = block.count or NONE
    columns.loops[index] = loop and catalog.loops.number[loop] or NONE
  end
  return columns
end

---@param blocks luacpi.Block[]
---@param places luacpi.Places?
---@return table
local function describe_instructions(blocks, places)
  local texts, sizes, place_numbers = {}, {}, {}
  for _, block in ipairs(blocks) do
    if block.count then
      block:disassembly(texts, sizes)
    else
      texts[#texts + 1], sizes[#sizes + 1] = "", 0
    end
    if places then
      for _, instruction in ipairs(block:instructions({ all = true })) do
        place_numbers[#place_numbers + 1] = places:number_of(instruction) or NONE
      end
    end
  end
  return { sizes = sizes, texts = texts, places = place_numbers }
end

---@param catalog luacpi.Catalog
---@param blocks luacpi.Block[]
---@return table[] of_blocks pairs of a position, from 0, and the costs there, if it was sampled
---@return table[] of_instructions likewise
local function sampled_costs(catalog, blocks)
  local of_blocks, of_instructions, before = {}, {}, 0
  for position, block in ipairs(blocks) do
    if catalog:is_sampled(block) then
      table.insert(of_blocks, { position - 1, catalog:costs(block, {}) })
      for index, instruction in ipairs(block:instructions({ all = true })) do
        if catalog:is_sampled(instruction) then
          table.insert(of_instructions, { before + index - 1, catalog:costs(instruction, {}) })
        end
      end
    end
    before = before + block.length
  end
  return of_blocks, of_instructions
end

---@param catalog luacpi.Catalog
---@param func luacpi.Function
---@param sources luacpi.Excerpts
---@return table
function code.describe(catalog, func, sources)
  local blocks, callees = func:blocks({ all = true }), func:callees()
  local places = catalog:has_lines(func.module) and source_places.new(catalog, func) or nil
  local record = {
    callers = describe_calls(catalog, func:callers()),
    callees = describe_calls(catalog, callees),
    sites = describe_sites(catalog, func, callees),
    blocks = describe_blocks(catalog, func, blocks),
    edges = code.edges(blocks),
    instructions = describe_instructions(blocks, places),
    places = places and places.all or {},
    lines = places and places.lines or {},
  }
  record.blocks.costs, record.instructions.costs =
    sampled_costs(catalog, catalog:is_sampled(func) and blocks or {})
  record.excerpts = sources:add(func, record.lines)
  return record
end

return code
