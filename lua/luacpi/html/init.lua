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
local text = require("luacpi.text")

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

---@param catalog luacpi.Catalog
---@param functions luacpi.Function[]
---@param most number
---@return fun(rank: integer): table|string # a function's layout, or why it has none
local function lay_out(catalog, functions, most)
  if not catalog.profile.collectors.counts then
    return function() return "uncounted" end
  end
  local layouts = graphviz.lay_out(math.min(#functions, math.floor(most)), function(rank)
    return graph.dot(catalog, functions[rank])
  end)
  return function(rank)
    return not layouts and "uninstalled" or layouts[rank] or rank > most and "cold" or "failed"
  end
end

---@param file file*
---@param profile luacpi.Profile
---@param options luacpi.HtmlOptions
function html.write(file, profile, options)
  local catalog = catalogs.new(profile)
  local rows, sources = overview.rows(catalog), excerpts.new(catalog)
  local functions = by_interest(catalog, rows)
  local layout_of = lay_out(catalog, functions, options.graphs)
  page.write(file, function(add)
    local room = options.instructions
    for rank, func in ipairs(functions) do
      if room <= 0 then
        break
      end
      local record = code.describe(catalog, func, sources)
      record.graph, room = layout_of(rank), room - #record.instructions.sizes
      add("code-" .. catalog.functions.number[func], record)
    end
    local data, texts = overview.describe(catalog, rows), {}
    data.files = sources:describe(options)
    add("overview", data)
    for index, item in ipairs(catalog.texts.items) do
      texts[index] = text.escape(item)
    end
    add("texts", texts)
  end)
end

return html
