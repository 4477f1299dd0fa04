-- For tests of the counting engines. They read the raw tables, so that nothing stands in between.
local t = require("harness")

local counting = { engines = { "inline", "breakpoint", "step" } }

-- Prints a line for each fact, by module name and address.
local DUMP = [[
local tables = profile.tables
local function place(module, address)
  local path, version = tables.modules:get(module, "path", "version")
  return ("%s%s:%x"):format(path:match("[^/]*$"), version > 0 and "#" .. version or "", address)
end
local counts, endings = {}, {}
for _, module, address, count, returns, lengths, ending in
  tables.spans:rows("module", "address", "count", "returns", "lengths", "ending") do
  print("span", place(module, address), count, returns)
  for index = 1, #lengths do
    local key = place(module, address)
    counts[key] = (counts[key] or 0) + count
    endings[key] = index == #lengths and ending or "inside"
    address = address + lengths:byte(index)
  end
end
for key, count in pairs(counts) do
  print("instruction", key, count, endings[key])
end
local function edge(id)
  local row = tables.edges[id]
  return place(row.module, row.address) .. ">" .. place(row.to_module, row.to_address)
end
for id, count in tables.edges:rows("count") do
  print("edge", edge(id), count)
end
local chains = {}
for id, which, outer, beneath, elsewhere in
  tables.totals:rows("edge", "outer", "beneath", "elsewhere") do
  chains[id] = (outer and chains[outer] .. "," or "") .. edge(which)
  print("total", chains[id], beneath, elsewhere)
end
for _, module, address, name in tables.symbols:rows("module", "address", "name") do
  print("symbol", name, place(module, address))
end
for id, executed in tables.threads:rows("executed") do
  print("thread", id, executed)
end
]]

-- Counts a command. Returns what t.shell does, and the facts: `result.edge[key]` is the first value
-- of that line, and `result.lines.edge[key]` the whole rest of it.
function counting.record(engine, command, options)
  local line = "%s luacpi record -q --engine %s --collect %s -- %s"
  options = options or {}
  -- The C library spends a thousand instructions on each variable, which is slow to step through.
  local wrapper = options.wrapper or 'env -i PATH="$PATH"'
  local result = t.shell(line:format(wrapper, engine, options.collect or "counts,totals", command))
  local label = ("%s under %s\n%s"):format(command, engine, result.err)
  t.equal(result.status, options.status or 0, label)
  result.lines = {}
  for _, kind in ipairs({ "span", "instruction", "edge", "total", "symbol", "thread" }) do
    result[kind], result.lines[kind] = {}, {}
  end
  for _, fact in ipairs(t.query(DUMP)) do
    local kind, key, rest = fact:match("^(%a+)\t([^\t]*)\t(.*)")
    local first = rest:match("[^\t]*")
    result[kind][key], result.lines[kind][key] = tonumber(first) or first, rest
  end
  result.executed = 0
  for _, count in pairs(result.instruction) do
    result.executed = result.executed + count
  end
  return result
end

-- The place of each label in a program of tests/programs.
function counting.labels(program)
  local places = {}
  for address, label in t.ok("nm " .. t.program(program)):gmatch("0*(%x+) . (%S+)") do
    places[label] = program .. ":" .. address
  end
  return places
end

-- How often the first instruction of a function ran.
function counting.calls(result, name)
  return result.instruction[result.symbol[name]] or 0
end

-- No count is negative, the threads add up to the whole, and each branch led somewhere as often as
-- it ran. `slack` is how many threads were cut off at an unknown moment.
function counting.check_balance(result, slack)
  local left, by_threads, unexplained = {}, 0, 0
  for key, count in pairs(result.edge) do
    local from = key:match("[^>]*")
    assert(count > 0, key)
    left[from] = (left[from] or 0) + count
  end
  for key, count in pairs(result.instruction) do
    assert(count >= 0, key .. " has a negative count")
    local ending = result.lines.instruction[key]:match("\t(.*)")
    if ending == "branch" or ending == "jump" or ending == "call" then
      unexplained = unexplained + math.abs(count - (left[key] or 0))
    end
  end
  for _, executed in pairs(result.thread) do
    by_threads = by_threads + executed
  end
  t.equal(by_threads, result.executed, "the threads' sum")
  t.between(unexplained, 0, slack or 0, "branches that led nowhere")
end

function counting.check_agreement(one, other, label)
  for _, kind in ipairs({ "span", "edge", "total" }) do
    for _, side in ipairs({ one, other }) do
      for key in pairs(side.lines[kind]) do
        local which = ("%s: %s %s"):format(label, kind, key)
        t.equal(one.lines[kind][key], other.lines[kind][key], which)
      end
    end
  end
  t.equal(one.out, other.out, label .. ": output")
end

return counting
