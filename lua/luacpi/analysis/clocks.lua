-- The places where a program reads a clock.
local collections = require("luacpi.collections")
local functions = require("luacpi.analysis.functions")
local operations = require("luacpi.analysis.operations")

local clocks = {}

local NAMES = collections.set("clock_gettime gettimeofday time clock times getrusage timespec_get")
local WRAPPER_SIZE = 100 -- instructions of its own per call

-- Bytes that the instructions which read the time counter have in them.
local ENCODINGS = { x86_64 = { "\x0f\x31", "\x0f\x01\xf9" }, aarch64 = { "\xe0\x3b\xd5" } }

---@class luacpi.Clocks
---@field calls table<integer, true> blocks that call a clock function, or a small wrapper of one
---@field blocks integer[] those, and the blocks that read the time counter
---@field readings integer the calls of the busiest clock function

---@param all luacpi.Blocks
---@return integer[] blocks that read the time counter again and again
local function counter_readers(all)
  local candidates, found, _, operations_of = {}, {}, operations.of(all)
  for _, encoding in ipairs(ENCODINGS[all.arch] or {}) do
    for span, bytes in ipairs(all.spans.bytes) do
      if all.spans.count[span] > 1 and bytes:find(encoding, 1, true) then
        collections.extend(candidates, all:of_span(span))
      end
    end
  end
  for _, block in ipairs(candidates) do
    for _, operation in ipairs(operations_of[block]) do
      found[#found + 1] = operation.role == "clock" and block or nil
    end
  end
  return found
end

---@param analysis luacpi.Analysis
---@return luacpi.Clocks
function clocks.build(analysis)
  local graph, calls = analysis.graph, analysis.calls
  local result = { calls = {}, blocks = counter_readers(analysis.blocks), readings = 0 }
  local queue = functions.named(analysis, NAMES)
  local is_clock, readings = collections.set(queue), {}

  local function note_reading(block, count)
    local func = analysis.functions.of[block]
    readings[func] = (readings[func] or 0) + count
    local times, executed = calls.count[func], analysis.scope:sums("function", "executed")[func]
    if not is_clock[func] and 2 * readings[func] >= times and executed <= WRAPPER_SIZE * times then
      queue[#queue + 1], is_clock[func] = func, true
    end
  end

  for _, func in ipairs(queue) do
    result.readings = math.max(result.readings, calls.count[func])
  end
  for _, block in ipairs(result.blocks) do
    note_reading(block, analysis.blocks.count[block])
  end
  for _, func in ipairs(queue) do
    for _, edge in ipairs(calls.incoming[func]) do
      result.calls[graph.from[edge]] = true
      table.insert(result.blocks, graph.from[edge])
      note_reading(graph.from[edge], graph.count[edge])
    end
  end
  return result
end

return clocks
