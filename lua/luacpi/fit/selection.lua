-- Chooses the terms of a formula: adds, swaps and drops one at a time while the BIC falls.
local collections = require("luacpi.collections")
local least_squares = require("luacpi.fit.least_squares")
local statistics = require("luacpi.fit.statistics")
local terms = require("luacpi.fit.terms")

local selection = {}

---@class luacpi.Formula
---@field intercept number
---@field terms luacpi.Term[]
---@field coefficients number[]

local MOST_TERMS, CALLS_PER_TERM, MOST_STEPS = 5, 4, 12
local SHORTLIST = 4 -- features that a step considers beside those in the formula
local TRIED = 4 -- of the most promising terms, since some need a coefficient that is not allowed
local COLLINEAR, NOTICEABLE = 1e-10, 0.05
local LINEAR, SQUARE = { 1, false }, { 2, false }
local ALONE = { LINEAR, { 0, true }, { 1, true }, SQUARE, { 3, false } }
local TIMES_ANOTHER = { LINEAR, { 0, true }, { 1, true }, SQUARE }

local dot = statistics.dot

---@class luacpi.Search
---@field sample luacpi.Sample
---@field numbers luacpi.Variable[]
---@field calls integer[] those that count
---@field weights number[] by call
---@field floor number the weighted sum of squares that is as good as none
---@field vectors table<string, number[]>
---@field root number[] the weights of `calls`, as a unit vector
---@field target number[] their weighted costs
---@field additive boolean whether products are left out
local Search = {}
Search.__index = Search

---@param variable luacpi.Variable
---@param form { [1]: integer, [2]: boolean }
---@return luacpi.Factor
local function factor(variable, form)
  return { feature = variable.name, power = form[1], log = form[2] }
end

---@param variable luacpi.Variable
---@return luacpi.Term linear
---@return luacpi.Term square
function selection.plain_terms(variable)
  return terms.new({ factor(variable, LINEAR) }), terms.new({ factor(variable, SQUARE) })
end

---@param vector number[] loses its part along `unit`
---@param unit number[]
local function project_out(vector, unit)
  local along = dot(vector, unit)
  for index = 1, #vector do
    vector[index] = vector[index] - along * unit[index]
  end
end

---@param vector number[]
---@return number[] # the same array
local function normalise(vector)
  local length = math.sqrt(dot(vector, vector))
  local scale = length > 0 and 1 / length or 0
  for index = 1, #vector do
    vector[index] = vector[index] * scale
  end
  return vector
end

---@param values number[] by call
---@return number[] # weighted, and without their mean
function Search:centred(values)
  local vector, calls, weights, origin = {}, self.calls, self.weights, values[self.calls[1]]
  for index = 1, #calls do
    vector[index] = (values[calls[index]] - origin) * weights[calls[index]]
  end
  project_out(vector, self.root)
  return vector
end

---@param term luacpi.Term
---@return number[]
function Search:vector(term)
  self.vectors[term.name] = self.vectors[term.name]
    or normalise(self:centred(self.sample:column(term)))
  return self.vectors[term.name]
end

---@param chosen luacpi.Term[]
---@return fun(term: luacpi.Term): number # the sum of squares that is left if it joins them
function Search:prospects(chosen)
  local basis, residuals = {}, table.move(self.target, 1, #self.target, 1, {})
  for index, term in ipairs(chosen) do
    local unit = table.move(self:vector(term), 1, #residuals, 1, {})
    for _, earlier in ipairs(basis) do
      project_out(unit, earlier)
    end
    basis[index] = normalise(unit)
    project_out(residuals, unit)
  end
  local squares = dot(residuals, residuals)
  return function(term)
    local vector, novel = self:vector(term), 1
    for _, unit in ipairs(basis) do
      novel = novel - dot(vector, unit) ^ 2
    end
    return novel > COLLINEAR and math.max(0, squares - dot(vector, residuals) ^ 2 / novel)
      or squares
  end
end

---What a term adds to the BIC: the usual log n, the price of having searched for it, and a share
---of the variance that it must explain however many calls there are. Among equals the plainest
---term of the plainest feature wins.
---@param sample luacpi.Sample
---@param term luacpi.Term
---@param count integer of calls
---@return number
function selection.penalty(sample, term, count)
  local oddness = math.abs(terms.degree(term) - 1) + #term.factors - 1
  local penalty = math.log(count) + 2 * math.log(#ALONE * #sample.variables + 1) + 2 * oddness
  for _, part in ipairs(term.factors) do
    penalty = penalty + 2 * math.log(sample.by_name[part.feature].rank)
  end
  return penalty + count * sample.settings.least_gain * (1 + oddness / 5)
end

---@param squares number
---@param list luacpi.Term[]
---@return number
function Search:score(squares, list)
  local count = #self.calls
  local score = count * math.log(squares + self.floor)
  for _, term in ipairs(list) do
    score = score + selection.penalty(self.sample, term, count)
  end
  return score
end

---@param pool luacpi.Variable[]
---@return luacpi.Term[]
function Search:candidates(pool)
  local list = {}
  for position, variable in ipairs(pool) do
    for _, form in ipairs(ALONE) do
      if not form[2] or variable.lowest >= 0 then
        table.insert(list, terms.new({ factor(variable, form) }))
      end
    end
    for other_position, other in ipairs(self.additive and {} or pool) do
      for _, form in ipairs(other ~= variable and TIMES_ANOTHER or {}) do
        if (form ~= LINEAR or position < other_position) and (not form[2] or other.lowest >= 0) then
          table.insert(list, terms.new({ factor(variable, LINEAR), factor(other, form) }))
        end
      end
    end
  end
  return list
end

---@param chosen luacpi.Term[]
---@param left fun(term: luacpi.Term): number
---@return luacpi.Variable[]
function Search:pool(chosen, left)
  local wanted = collections.set(statistics.best(self.numbers, SHORTLIST, function(variable)
    local linear, square = selection.plain_terms(variable)
    return -math.min(left(linear), variable.lowest < 0 and left(square) or math.huge)
  end))
  for _, term in ipairs(chosen) do
    for _, part in ipairs(term.factors) do
      wanted[self.sample.by_name[part.feature]] = true
    end
  end
  return collections.filter(self.numbers, function(variable) return wanted[variable] end)
end

---@param sample luacpi.Sample
---@param list luacpi.Term[]
---@param calls integer[]
---@param weights number[]
---@return luacpi.Formula
---@return number squares
function selection.solve(sample, list, calls, weights)
  local solver = least_squares.new(sample:columns_of(list), sample.costs, weights)
  for _, call in ipairs(calls) do
    solver:add(call)
  end
  local intercept, coefficients = solver:solve()
  return { intercept = intercept, terms = list, coefficients = coefficients }, solver.squares
end

---@param term luacpi.Term
---@param coefficient number
---@return boolean # whether it is a noticeable part of any call's cost
function Search:matters(term, coefficient)
  local column, costs = self.sample:column(term), self.sample.costs
  for _, call in ipairs(self.calls) do
    if math.abs(coefficient * column[call]) >= NOTICEABLE * math.abs(costs[call]) then
      return true
    end
  end
  return false
end

---Curves that bend down would imitate a threshold, and so would as many terms of a feature as it
---has values. A faint term of high degree would only misname the class.
---@param formula luacpi.Formula
---@return boolean
function Search:is_plausible(formula)
  local uses = {}
  for index, term in ipairs(formula.terms) do
    local feature = term.factors[1].feature
    uses[feature] = (uses[feature] or 0) + (#term.factors == 1 and 1 or 0)
    if formula.coefficients[index] < 0 and terms.degree(term) ~= 1
      or formula.terms[2] and terms.degree(term) > 1
        and not self:matters(term, formula.coefficients[index])
      or uses[feature] > self.sample.by_name[feature].distinct - 2 then
      return false
    end
  end
  return true
end

---@class luacpi.Choice
---@field formula luacpi.Formula
---@field score number

---@param list luacpi.Term[]
---@param best luacpi.Choice
---@return luacpi.Choice # the better one
function Search:try(list, best)
  local formula, squares = selection.solve(self.sample, list, self.calls, self.weights)
  local score = self:score(squares, list)
  return score < best.score - 1e-6 and self:is_plausible(formula)
    and { formula = formula, score = score } or best
end

---@param base luacpi.Term[]
---@param best luacpi.Choice
---@param context luacpi.Term[] whose features are worth trying
---@return luacpi.Choice # `best`, unless `base` with one more term is better
function Search:extend(base, best, context)
  local left, scores = self:prospects(base), {}
  local function with(term)
    return table.move(base, 1, #base, 2, { term })
  end
  local promising = statistics.best(self:candidates(self:pool(context, left)), TRIED, function(term)
    scores[term] = self:score(left(term), with(term))
    return -scores[term]
  end)
  for _, term in ipairs(promising) do
    best = scores[term] < best.score - 1e-3 and self:try(with(term), best) or best
  end
  return best
end

---@param current luacpi.Choice
---@return luacpi.Choice
function Search:step(current)
  local chosen, best = current.formula.terms, current
  for _, term in ipairs(#chosen > 1 and chosen or {}) do
    local others = collections.filter(chosen, function(other) return other ~= term end)
    best = self:extend(others, self:try(others, best), chosen)
  end
  local has_room = #chosen < MOST_TERMS and (#chosen + 1) * CALLS_PER_TERM <= #self.calls
  return best == current and has_room and self:extend(chosen, best, chosen) or best
end

---@param best luacpi.Choice
---@param additive boolean
---@return luacpi.Choice
function Search:descend(best, additive)
  self.additive = additive
  for _ = 1, MOST_STEPS do
    local before = best
    best = self:step(best)
    if best == before then
      break
    end
  end
  return best
end

---@param sample luacpi.Sample
---@param calls integer[] those to fit
---@param weights number[] by call
---@return luacpi.Formula
function selection.choose(sample, calls, weights)
  local search = { sample = sample, calls = calls, weights = weights, vectors = {}, floor = 0 }
  setmetatable(search, Search)
  search.numbers = collections.filter(sample:numbers(), function(variable)
    return variable.distinct > 2
  end)
  search.root = normalise(collections.pick(weights, calls))
  search.target = search:centred(sample.costs)
  for _, call in ipairs(calls) do
    search.floor = search.floor + (weights[call] * sample:negligible(sample.costs[call])) ^ 2
  end
  -- A product can pass for a sum at first, and then no single step leads away from it.
  local mean, squares = selection.solve(sample, {}, calls, weights)
  local constant = { formula = mean, score = search:score(squares, {}) }
  local free, sum = search:descend(constant, false), search:descend(constant, true)
  return (sum.score < free.score - 1e-6 and search:descend(sum, false) or free).formula
end

return selection
