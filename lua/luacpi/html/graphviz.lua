-- Has Graphviz lay out graphs, in the background and in bounded time.
local collections = require("luacpi.collections")
local native = require("luacpi.native")
local session = require("luacpi.session")
local text = require("luacpi.text")

local graphviz = {}

local LEAST_SECONDS, GRAPHS_A_SECOND = 5, 100 -- its allowance of CPU time
local MOST_FAILURES = 3
local NOT_FOUND = 127

-- The shell holds the output, so that dot never waits for it to be read.
local COMMAND = [[
exec <%s 2>/dev/null; rm -- %s; ulimit -c 0; ulimit -t %d
output=$(dot -Tdot); status=$?; printf %%s "$output"; exit $status]]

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

---@param graphs string[]
---@param first integer
---@return file*? # the output of dot for that graph and those after it; nil without a shell
local function run_dot(graphs, first)
  local path = ("%s/.graphs-%x"):format(session.folder, math.random(0)) -- /tmp may be missing
  local file = assert(native.create(path))
  file:write(table.concat(graphs, "", first)):close()
  local word, seconds = text.shell_word(path), LEAST_SECONDS + #graphs // GRAPHS_A_SECOND
  local pipe = io.popen(COMMAND:format(word, word, seconds))
  if not pipe then
    os.remove(path)
  end
  return pipe
end

---If dot crashes or times out, a new one goes on from there. A graph that fails even as the first
---of its process is left out, and after a few such, the rest.
---@param graphs string[] in the DOT language
---@return fun(): table<integer, table>? # waits for the layouts; nil if Graphviz is not installed
function graphviz.start(graphs)
  local pipe = graphs[1] and run_dot(graphs, 1) ---@type file*?
  return function()
    if graphs[1] and not pipe then
      return nil
    end
    local layouts, done, failures = {}, 0, 0
    while pipe do
      local done_before = done
      for placed in pipe:read("a"):gsub("\\\n", ""):gmatch("digraph.-\n}") do
        done = done + 1
        layouts[done] = read_layout(placed)
      end
      if select(3, pipe:close()) == NOT_FOUND then
        return nil
      end
      if done == done_before then
        done, failures = done + 1, failures + 1
      end
      pipe = done < #graphs and failures < MOST_FAILURES and run_dot(graphs, done + 1) or nil
    end
    return layouts
  end
end

return graphviz
