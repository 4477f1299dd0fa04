-- What the tests of the calls collector and of model.lua share.
local analysis = require("analysis")
local t = require("harness")

local models = {}

function models.options(names)
  return (names:gsub("%S+", "--function %0"))
end

-- Each way of building a program of tests/programs/models, as a function that gives its path.
function models.builds(source)
  local name = source:match("%a+")
  local function with_clang(level)
    local compiler = source:find("%.c$") and "clang" or "clang++"
    t.needs(compiler)
    local folder = t.quote(t.root .. "/tests/programs/models")
    t.ok(("%s -g %s -I%s/$(uname -m) %s/%s -o built")
      :format(compiler, level, folder, folder, source))
    return "./built"
  end
  return {
    { "-O2", function() return t.program("models_" .. name) end },
    { "-O0", function() return t.program("models_" .. name .. "_unoptimized") end },
    { "clang -O2", function() return with_clang("-O2") end },
    { "clang -O0", function() return with_clang("-O0") end },
  }
end

-- From the scratch folder's profile: by function, its `count`, and its `calls` with their fields.
function models.recorded()
  return analysis.ask([[
    local functions = {}
    for _, func in ipairs(profile:watched()) do
      for _, call in ipairs(func.calls) do call.func = nil end
      functions[func.label] = func.calls[1] and func or functions[func.label]
    end
    return functions]])
end

-- The scratch folder's models.json: by function, then by metric.
function models.written()
  local written = {}
  for _, annotation in ipairs(analysis.ask(
    'return require("luacpi.json_reader").read("luacpi.out/models.json", 1).root')) do
    written[annotation["function"]] = written[annotation["function"]] or {}
    written[annotation["function"]][annotation.metric] = annotation
  end
  return written
end

-- Each expected case is a condition and then the leading term and its coefficient, or a level and
-- perhaps its share.
function models.expect(annotation, expected, within)
  local label = annotation["function"] .. " " .. annotation.metric
  t.equal(#annotation.cases, #expected, label .. ": cases")
  for index, case in ipairs(annotation.cases) do
    local when, first, second = table.unpack(expected[index])
    t.equal(case.when, when, label)
    if type(first) == "number" then
      t.equal(case.terms, {}, label)
      t.between(case.intercept, first, first + 100, label) -- with the cost of getting there
      t.between(case.share, (second or case.share) - 0.06, (second or case.share) + 0.06, label)
    else
      t.equal((case.terms[1] or {}).term, first, label)
      t.between(case.terms[1].coefficient / second, 1 - within, 1 + within, label)
    end
  end
end

return models
