-- Cuts overlapping spans into blocks, in each of which all instructions ran equally often.
local collections = require("luacpi.collections")
local native = require("luacpi.native")

local spans = {}

---The columns of the `spans` table.
---@class luacpi.Spans
---@field module integer[]
---@field address integer[]
---@field count integer[]
---@field bytes string[]
---@field lengths string[]
---@field ending string[]

---@param view luacpi.RawTable
---@return luacpi.Spans
function spans.read(view)
  local columns = {}
  for _, name in ipairs({ "module", "address", "count", "bytes", "lengths", "ending" }) do
    columns[name] = view:column(name)
  end
  return columns
end

---Whether each span of a cluster is the tail of the one before, as nearly all are.
---@param all luacpi.Spans
---@param cluster integer[]
---@return boolean
local function are_tails(all, cluster)
  for index = 2, #cluster do
    local outer, inner = cluster[index - 1], cluster[index]
    local skipped = all.address[inner] - all.address[outer]
    if
      skipped == 0
      or all.bytes[outer]:sub(skipped + 1) ~= all.bytes[inner]
      or all.lengths[outer]:sub(-#all.lengths[inner]) ~= all.lengths[inner]
    then
      return false
    end
  end
  return true
end

---@param blocks luacpi.Blocks
---@param cluster integer[]
local function cut_tails(blocks, cluster)
  local all, count = blocks.spans, 0
  for index = 1, #cluster do
    local span, inner = cluster[index], cluster[index + 1]
    local length = #all.lengths[span] - (inner and #all.lengths[inner] or 0)
    local size = #all.bytes[span] - (inner and #all.bytes[inner] or 0)
    count = count + all.count[span]
    local block = blocks:add(span, 0, length, all.address[span], size)
    blocks.count[block], blocks.first_of_span[span] = count, block
    blocks.ending[block] = not inner and all.ending[span]
  end
end

---An instruction of a tangled cluster.
---@class luacpi.Knot
---@field address integer
---@field size integer
---@field before luacpi.Knot|false
---@field after luacpi.Knot|false
---@field starts boolean? a block
---@field ends boolean?
---@field block integer? that it starts

---@param all luacpi.Spans
---@param span integer
---@param knots table<string, luacpi.Knot>
---@return luacpi.Knot[]
local function thread_span(all, span, knots)
  local path, offset = {}, 0
  for index = 1, #all.lengths[span] do
    local address, size = all.address[span] + offset, all.lengths[span]:byte(index)
    local key = address .. " " .. all.bytes[span]:sub(offset + 1, offset + size)
    knots[key] = knots[key] or { address = address, size = size }
    path[index], offset = knots[key], offset + size
  end
  for index, knot in ipairs(path) do
    local before, after = path[index - 1] or false, path[index + 1] or false
    knot.starts = knot.starts or knot.before ~= nil and knot.before ~= before
    knot.ends = knot.ends or knot.after ~= nil and knot.after ~= after
    knot.before, knot.after = before, after
  end
  return path
end

---@param blocks luacpi.Blocks
---@param span integer
---@param path luacpi.Knot[]
---@param cuts table<integer, true>
local function cut_path(blocks, span, path, cuts)
  local first, parts = 1, {}
  for last, knot in ipairs(path) do
    local after = path[last + 1]
    if not after or knot.ends or after.starts or cuts[after.address] then
      local start = path[first]
      local size = knot.address + knot.size - start.address
      start.block = start.block
        or blocks:add(span, first - 1, last - first + 1, start.address, size)
      blocks.count[start.block] = (blocks.count[start.block] or 0) + blocks.spans.count[span]
      blocks.ending[start.block] = not after and blocks.spans.ending[span]
      parts[#parts + 1], first = start.block, last + 1
    end
  end
  blocks.first_of_span[span], blocks.parts_of_span[span] = parts[1], parts
end

---The general case, instruction by instruction: streams that join past a prefix, different code at
---one address in merged profiles, and code that runs on into the next function.
---@param blocks luacpi.Blocks
---@param cluster integer[]
---@param cuts table<integer, true> addresses where functions start
local function cut_tangle(blocks, cluster, cuts)
  local knots, paths = {}, {}
  for index, span in ipairs(cluster) do
    paths[index] = thread_span(blocks.spans, span, knots)
  end
  for index, span in ipairs(cluster) do
    cut_path(blocks, span, paths[index], cuts)
  end
end

---Gives the starts of functions strictly inside a range, if any. Ranges must come in order.
---@param symbols luacpi.Ranges
---@return fun(module: integer, start: integer, finish: integer): table<integer, true>?
local function function_starts(symbols)
  local order, modules, addresses, position = symbols.order, symbols.module, symbols.address, 1
  return function(module, start, finish)
    local cuts
    local id = order[position]
    while id and (modules[id] < module or modules[id] == module and addresses[id] < finish) do
      if modules[id] == module and addresses[id] > start and symbols.size[id] > 0 then
        cuts = cuts or {}
        cuts[addresses[id]] = true
      end
      position = position + 1
      id = order[position]
    end
    return cuts
  end
end

---Adds the blocks of all spans.
---@param blocks luacpi.Blocks
---@param symbols luacpi.Ranges
function spans.cut(blocks, symbols)
  local all, starts_within = blocks.spans, function_starts(symbols)
  local modules, addresses, bytes = all.module, all.address, all.bytes
  local order = native.sort(collections.sequence(#modules), "ascending", modules, addresses)
  local cluster, finish = {}, math.mininteger
  for position = 1, #order do
    local span, following = order[position], order[position + 1]
    cluster[#cluster + 1] = span
    finish = math.max(finish, addresses[span] + #bytes[span])
    if modules[following] ~= modules[span] or addresses[following] >= finish then
      local cuts = starts_within(modules[span], addresses[cluster[1]], finish)
      if not cuts and are_tails(all, cluster) then
        cut_tails(blocks, cluster)
      else
        cut_tangle(blocks, cluster, cuts or {})
      end
      cluster, finish = {}, math.mininteger
    end
  end
end

return spans
