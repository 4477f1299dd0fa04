-- Seeded calls whose cost is known, and what the fitting must make of them.
-- Each scenario gives `cost(features)` and `expected`: for each case, its condition and then its
-- leading term and coefficient, or its level and share, or nothing if it must stay unexplained.
local random = math.random

local function normal()
  return math.sqrt(-2 * math.log(1 - random())) * math.cos(2 * math.pi * random())
end

local function features()
  return {
    n = random(1, 200), a = random(1, 30), b = random(1, 40), mode = random(0, 20),
    x = random() * 50, decoy = random(0, 1 << 40), fixed = 7, flag = random(2) == 1,
    kind = ({ "ALPHA", "BETA", "GAMMA", "DELTA" })[random(4)],
    ["p.size"] = random(10) > 1 and random(1, 99) or nil,
  }
end

local scenarios = {
  linear = { function(f) return 12 + 5 * f.n end, { "", "n", 5 } },
  float = { function(f) return 9 + 40 * math.floor(f.x * 10) end, { "", "x", 400 } },
  quadratic = { function(f) return 7 + 4 * f.n + 3 * f.n ^ 2 end, { "", "n^2", 3 } },
  cubic = { function(f) return 20 + 2 * f.b ^ 3 end, { "", "b^3", 2 } },
  logarithmic = { function(f) return 90 * math.log(f.n) + 30 end, { "", "log(n)", 90 } },
  n_log_n = { function(f) return 20 + 11 * f.n * math.log(f.n) end, { "", "n*log(n)", 11 } },
  product = { function(f) return 15 + 6 * f.a * f.b ^ 2 end, { "", "a*b^2", 6 } },
  two_features = { function(f) return 3 * f.b ^ 2 + 20 * f.n end, { "", "b^2", 3 } },
  noisy_quadratic = {
    function(f) return 3 * f.n ^ 2 + random(0, 12000) end, { "", "n^2", 3 }, within = 0.08,
  },
  threshold = {
    function(f) return f.mode <= 10 and 250 * f.n or 30 * f.b ^ 2 end,
    { "mode <= 10", "n", 250 }, { "mode > 10", "b^2", 30 },
  },
  own_threshold = {
    function(f) return f.b <= 20 and 50 * f.b or 9 * f.b ^ 2 end,
    { "b <= 20", "b", 50 }, { "b > 20", "b^2", 9 }, exact_only = true,
  },
  categories = {
    function(f) return f.kind == "BETA" and 4 * f.n ^ 2 or f.kind == "GAMMA" and 90 or 30 * f.n end,
    { "kind in {ALPHA, DELTA}", "n", 30 }, { "kind == BETA", "n^2", 4 }, { "kind == GAMMA", 90 },
  },
  nested = {
    function(f) return not f.flag and 100 or f.mode <= 10 and 900 * f.a or 8 * f.n ^ 2 end,
    { "flag == false", 100 }, { "flag == true and mode <= 10", "a", 900 },
    { "flag == true and mode > 10", "n^2", 8 },
  },
  null_pointer = {
    function(f) return 40 + 70 * (f["p.size"] or 0) end,
    { "p.size ~= nil", "p.size", 70 }, { "p.size == nil", 40 },
  },
  levels = {
    function() return ({ 1, 1, 1, 3, 3, 3, 3, 9, 9, 9 })[random(10)] * 1000 end,
    { "", 1000, 0.3 }, { "", 3000, 0.4 }, { "", 9000, 0.3 },
  },
  outliers = {
    function(f) return 100 + 50 * f.n + (random(2) == 1 and random(0, 60000) or 0) end,
    { "", "n", 50 },
  },
  constant = { function() return 500 end, { "", 500 } },
  unrelated = { function() return random(100, 10000) end, { "" } },
  unrelated_skewed = { function() return 1000 * math.exp(normal()) // 1 end, { "" } },
}

-- As a busy machine measures: a few percent of jitter, and one call in twenty held up for long.
local function disturb(cost)
  return cost * (1 + 0.03 * normal()) + (random(20) == 1 and 10 ^ (4 + 3 * random()) or 0)
end

local function judge(case, expected, within)
  local formula, is_level = case.formula, type(expected[2]) == "number"
  if case.when ~= expected[1] or (formula == nil) ~= (expected[2] == nil) then
    return false
  elseif is_level then
    return not formula.terms[1] and math.abs(formula.intercept / expected[2] - 1) <= within
      and math.abs(case.share - (expected[3] or case.share)) < 0.1
  end
  return not formula or formula.terms[1] and formula.terms[1].name == expected[2]
    and math.abs(formula.coefficients[1] / expected[3] - 1) <= within
end

local function show(case)
  local parts = { ("[%s] %s"):format(case.when, case.kind) }
  for index, term in ipairs(case.formula and case.formula.terms or {}) do
    table.insert(parts, ("%g*%s"):format(case.formula.coefficients[index], term.name))
  end
  return table.concat(parts, " ") .. (case.formula and " " .. case.formula.intercept or "")
end

local function try(name, seed, options)
  math.randomseed(seed)
  local scenario, costs, calls = scenarios[name], {}, {}
  for call = 1, options.calls do
    calls[call] = features()
    local cost = scenario[1](calls[call])
    costs[call] = (options.noisy and disturb(cost) or cost) // 1
  end
  local cases = require("luacpi.fit").cases(costs, calls, { noisy = options.noisy })
  local right, shown = #cases == #scenario - 1, {}
  for index, case in ipairs(cases) do
    local within = math.max(scenario.within or 0.01, options.noisy and 0.1 or 0)
    right = right and judge(case, scenario[index + 1], within)
    shown[index] = show(case)
  end
  print(right and "right" or "wrong", name, seed, table.concat(shown, "; "))
end

return {
  needs = {},
  options = { seeds = { default = 1 }, calls = { default = 300 }, noisy = { default = false } },
  report = function(_, options)
    local names = require("luacpi.collections").keys(scenarios)
    table.sort(names)
    for _, name in ipairs(names) do
      for seed = 1, options.noisy and scenarios[name].exact_only and 0 or options.seeds do
        try(name, seed, options)
      end
    end
  end,
}
