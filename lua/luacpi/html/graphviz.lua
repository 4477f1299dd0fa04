-- Has Graphviz lay out graphs, many to a process and in bounded time.
local collections = require("luacpi.collections")

local graphviz = {}

local BATCH = 50 -- graphs
local BATCH_SECONDS = 5 -- of CPU time
local MOST_FAILURES = 3
local NOT_FOUND = 127

---@param list string?
---@return integer[]
local function numbers_in(list)
  local numbers = {}
  for number in (list or ""):gmatch("%-?%d[%d.e+-]*") do
    numbers[#numbers + 1] = collections.round(tonumber(number) or 0)
  end
  return numbers
end

---@param output string one graph with its positions
---@return table # the box of the whole, and by the first word of their `id`, the parts
local function read_layout(output)
  local layout = { box = numbers_in(output:match('bb="(.-)"')), block = {}, loop = {}, edge = {} }
  for attributes in output:gmatch("%b[]") do
    local kind, id = attributes:match('id="(%a+) (.-)"')
    if kind then
      table.insert(layout[kind], {
        numbers_in(id),
        numbers_in(attributes:match('pos="(.-)"') or attributes:match('bb="(.-)"')),
        kind == "edge" and numbers_in(attributes:match('lp="(.-)"')) or nil,
        attributes:find("dir=back") and true or nil,
      })
    end
  end
  return layout
end

---@param input string graphs in the DOT language
---@return string output
---@return integer? status
local function run_dot(input)
  local path = os.tmpname()
  local command = ("exec 2>/dev/null; ulimit -c 0; ulimit -t %d; exec dot -Tdot <%s")
  local file = assert(io.open(path, "w"))
  file:write(input):close()
  local pipe = assert(io.popen(command:format(BATCH_SECONDS, path)))
  local output = pipe:read("a"):gsub("\\\n", "")
  local _, _, status = pipe:close()
  os.remove(path)
  return output, status
end

---A graph on which Graphviz crashes or times out is left out, and after a few such, the rest.
---@param count integer
---@param dot_of fun(index: integer): string
---@return table<integer, table>? layouts nil if Graphviz is not installed
function graphviz.lay_out(count, dot_of)
  local layouts, done, failures = {}, 0, 0
  while done < count and failures < MOST_FAILURES do
    local inputs, last = {}, math.min(done + BATCH, count)
    for index = done + 1, last do
      inputs[#inputs + 1] = dot_of(index)
    end
    local output, status = run_dot(table.concat(inputs))
    if status == NOT_FOUND then
      return nil
    end
    for placed in output:gmatch("digraph.-\n}") do
      done = done + 1
      layouts[done] = read_layout(placed)
    end
    if done < last then
      done, failures = done + 1, failures + 1
    end
  end
  return layouts
end

return graphviz
