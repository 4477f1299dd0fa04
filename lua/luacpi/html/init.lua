-- The HTML report: decides which functions get a view and a graph, and writes the data for them.
local catalogs = require("luacpi.html.catalog")
local code = require("luacpi.html.code")
local collections = require("luacpi.collections")
local excerpts = require("luacpi.html.excerpts")
local graph = require("luacpi.html.graph")
local graphviz = require("luacpi.html.graphviz")
local native = require("luacpi.native")
local overview = require("luacpi.html.overview")
local page = require("luacpi.html.page")

local html = {}

local CALLEES_DISCOUNT = 10

---@class luacpi.HtmlOptions
---@field graphs number
---@field instructions number
---@field source boolean
---@field source_path string[]

---The functions that some row of a table leads to, those that readers will open first.
---@param catalog luacpi.Catalog
---@param rows table<string, any[]>
---@return luacpi.Function[]
local function by_interest(catalog, rows)
  local interest, all = {}, catalog.functions
  for _, name in ipairs({ "functions", "loops", "lines", "instructions" }) do
    for _, row in ipairs(rows[name]) do
      local func = row.func
      local index = all.number[func] + 1
      interest[index] = interest[index]
        or (func[catalog.metric] or 0) + (catalog:total(func) or 0) // CALLEES_DISCOUNT
    end
  end
  local functions = native.sort(collections.keys(interest), "descending", interest)
  for rank, index in ipairs(functions) do
    functions[rank] = all.items[index]
  end
  return functions
end

---@param file file*
---@param profile luacpi.Profile
---@param options luacpi.HtmlOptions
function html.write(file, profile, options)
  local catalog = catalogs.new(profile)
  local rows, sources = overview.rows(catalog), excerpts.new(catalog)
  local functions, graphs = by_interest(catalog, rows), {}
  for rank = 1, profile.collectors.counts and math.min(#functions, options.graphs) or 0 do
    graphs[rank] = graph.dot(catalog, functions[rank], rank)
  end
  local await_layouts = graphviz.start(graphs)

  page.write(file, function(add)
    local room, awaiting = options.instructions, {}
    local function add_code(rank, record)
      add("code-" .. catalog.functions.number[functions[rank]], record)
    end
    for rank, func in ipairs(functions) do
      if room <= 0 then
        break
      end
      local record = code.describe(catalog, func, sources)
      room = room - #record.instructions.sizes
      if graphs[rank] then
        awaiting[rank] = record
      else
        add_code(rank, record)
      end
    end
    local data = overview.describe(catalog, rows)
    data.files = sources:describe(options)

    local layouts = await_layouts()
    data.lacks_graphviz = not layouts or nil
    for rank, record in ipairs(awaiting) do
      record.graph = layouts and layouts[rank] or "failed"
      add_code(rank, record)
    end
    add("overview", data)
  end)
end

return html
