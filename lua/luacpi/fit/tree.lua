-- Divides a sample into cases for as long as that explains it better, and by a margin that matters.
local clusters = require("luacpi.fit.clusters")
local collections = require("luacpi.collections")
local regression = require("luacpi.fit.regression")
local splits = require("luacpi.fit.splits")
local statistics = require("luacpi.fit.statistics")

local tree = {}

---@class luacpi.FitNode
---@field sample luacpi.Sample
---@field fit luacpi.Regression of all its calls
---@field has_formula boolean whether `fit` is good enough
---@field levels? luacpi.Cluster[] if it is not
---@field score number the BIC, undivided
---@field condition? luacpi.Condition
---@field calls? integer[] its calls' positions in its parent
---@field children? luacpi.FitNode[]

local DEEPEST, FEWEST_CALLS = 4, 3
local FEW_OUTLIERS = 0.02

---@param node { sample: luacpi.Sample }
---@param fit luacpi.Regression
---@return luacpi.FitNode
local function explain(node, fit)
  local new = node --[[@as luacpi.FitNode]]
  new.fit, new.has_formula = fit, #fit.formula.terms > 0 and fit.r2 >= node.sample.settings.min_r2
  new.levels = not new.has_formula and clusters.find(node.sample) or nil
  new.score =
    math.min(fit.score, new.levels and clusters.score(node.sample, new.levels) or math.huge)
  return new
end

---@param sample luacpi.Sample
---@param branch luacpi.Branch
---@return luacpi.FitNode
local function child_of(sample, branch)
  local part = sample:subset(branch.calls)
  local child = { sample = part, condition = branch.condition, calls = branch.calls }
  return explain(child, regression.fit(part))
end

---@param sample luacpi.Sample
---@param split luacpi.Split
---@return luacpi.FitNode[] children
---@return number score
local function divide(sample, split)
  local children, score = {}, 2 * math.log(#sample.costs * #sample.variables)
  for index, branch in ipairs(split) do
    children[index] = child_of(sample, branch)
    score = score + children[index].score
  end
  return children, score + 2 * math.log(sample.by_name[split[1].condition.feature].rank)
end

---@param node luacpi.FitNode
---@return luacpi.FitNode[]? # of the split with the best BIC, if that is better than none
local function best_children(node)
  local sample, best, lowest, chosen = node.sample, nil, node.score, nil
  local function try(split)
    local children, score = divide(sample, split)
    if score < lowest then
      best, lowest, chosen = children, score, split
    end
  end
  for _, split in ipairs(splits.propose(sample, node.fit)) do
    try(split)
  end
  local moved = best and chosen and chosen[1].condition.at_most
    and splits.adjust(sample, chosen, best[1].fit.formula, best[2].fit.formula)
  if moved then
    try(moved)
  end
  for _, child in ipairs(best or {}) do -- a part may have found what the search of the whole missed
    local list = child.fit.formula.terms
    local borrowed = child.has_formula and sample:has_terms(list) and regression.fit(sample, list)
    if borrowed and borrowed.score < lowest then
      best, lowest = nil, explain(node, borrowed).score
    end
  end
  return best
end

---@param node luacpi.FitNode
---@param field "predictions"|"errors"
---@return number[] # by call, from the leaves
local function gather(node, field)
  if not node.children then
    return node.fit[field]
  end
  local values = {}
  for _, child in ipairs(node.children) do
    for index, value in ipairs(gather(child, field)) do
      values[child.calls[index]] = value
    end
  end
  return values
end

---@param node luacpi.FitNode
---@param others number[] predictions for its calls
---@return number # the share of them that its own differ from, in size and beyond their errors
local function disagreement(node, others)
  local errors, settings, count = gather(node, "errors"), node.sample.settings, 0
  for call, own in ipairs(gather(node, "predictions")) do
    local smaller = math.min(math.abs(own), math.abs(others[call]))
    local margin = math.max(2 * errors[call], settings.least_change * smaller)
    count = count + (math.abs(own - others[call]) > margin and 1 or 0)
  end
  return count / #others
end

---@param node luacpi.FitNode
---@return boolean
local function explains_something(node)
  if node.children then
    return collections.filter(node.children, explains_something)[1] ~= nil
  end
  return node.has_formula or node.levels ~= nil and #node.sample.costs >= FEWEST_CALLS
end

---A formula that fits nearly every call gives way only if it is wrong about many.
---@param node luacpi.FitNode
---@return boolean
local function split_matters(node)
  local count, wrong = #node.sample.costs, 0
  local is_good = node.has_formula and #node.fit.inliers >= (1 - FEW_OUTLIERS) * count
  for _, child in ipairs(node.children) do
    local share = disagreement(child, collections.pick(node.fit.predictions, child.calls))
    if share > 0.5 and not is_good and #child.calls >= FEWEST_CALLS then
      return true
    end
    wrong = wrong + share * #child.calls
  end
  return wrong > 0.25 * count
end

---@param parent luacpi.FitNode
---@param first luacpi.FitNode
---@param second luacpi.FitNode
---@return luacpi.FitNode? # one case for both categories, if they behave alike
local function join(parent, first, second)
  local formula = first.fit.formula
  if first.children or second.children or not second.sample:has_terms(formula.terms)
    or disagreement(second, second.sample:predict(formula)) > 0.1 then
    return nil
  end
  local calls, labels = {}, {}
  for _, child in ipairs({ first, second }) do
    collections.extend(calls, child.calls)
    collections.extend(labels, child.condition.labels)
  end
  table.sort(calls)
  table.sort(labels)
  local condition = { feature = first.condition.feature, labels = labels }
  return child_of(parent.sample, { condition = condition, calls = calls })
end

---@param node luacpi.FitNode
local function join_categories(node)
  local kept = {}
  for _, child in ipairs(statistics.best(node.children, #node.children, function(child)
    return #child.calls
  end)) do
    local position, joined = 0, nil
    while not joined and position < #kept do
      position = position + 1
      joined = join(node, kept[position], child)
    end
    kept[joined and position or #kept + 1] = joined or child
  end
  table.sort(kept, function(a, b) return a.condition.labels[1] < b.condition.labels[1] end)
  node.children = kept[2] and kept or nil
end

---@param node luacpi.FitNode
---@param depth integer
local function grow(node, depth)
  if depth == DEEPEST or regression.is_exact(node.sample, node.fit) then
    return
  end
  node.children = best_children(node)
  for _, child in ipairs(node.children or {}) do
    grow(child, depth + 1)
  end
  if node.children and not (explains_something(node) and split_matters(node)) then
    node.children = nil
  elseif node.children and node.children[3] then
    join_categories(node)
  end
end

---@param sample luacpi.Sample
---@return luacpi.FitNode
function tree.grow(sample)
  local root = explain({ sample = sample }, regression.fit(sample))
  grow(root, 0)
  return root
end

return tree
