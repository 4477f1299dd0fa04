-- Least squares by Givens rotations, a row at a time. It never forms the normal equations, so the
-- error grows with the condition number and not with its square.
local least_squares = {}

---@class luacpi.LeastSquares
---@field columns number[][] by term, then by call; a column of ones is implied
---@field costs number[]
---@field weights number[] the reciprocal of each call's expected error
---@field triangle number[][] R of the QR decomposition, with the rotated costs as its last column
---@field row number[]
---@field squares number the weighted sum of squared residuals so far
local Solver = {}
Solver.__index = Solver

local NEGLIGIBLE = 1e-12 -- what rounding leaves of a column that depends on those before it

---@param call integer
function Solver:add(call)
  local row, weight, unknowns = self.row, self.weights[call], #self.triangle
  row[1], row[unknowns + 1] = weight, weight * self.costs[call]
  for index = 2, unknowns do
    row[index] = weight * self.columns[index - 1][call]
  end
  for pivot = 1, unknowns do
    local upper, lower = self.triangle[pivot], row[pivot]
    if math.abs(lower) > NEGLIGIBLE * math.abs(self.triangle[1][pivot]) then
      local length = (upper[pivot] * upper[pivot] + lower * lower) ^ 0.5
      local cosine, sine = upper[pivot] / length, lower / length
      for index = pivot, unknowns + 1 do
        local above, below = upper[index], row[index]
        upper[index], row[index] = cosine * above + sine * below, cosine * below - sine * above
      end
    end
  end
  self.squares = self.squares + row[unknowns + 1] ^ 2
end

---@return number intercept
---@return number[] coefficients 0 for a column that adds nothing to those before it
function Solver:solve()
  local unknowns, solution = #self.triangle, {}
  for pivot = unknowns, 1, -1 do
    local upper = self.triangle[pivot]
    local rest = upper[unknowns + 1]
    for index = pivot + 1, unknowns do
      rest = rest - upper[index] * solution[index]
    end
    solution[pivot] = upper[pivot] ~= 0 and rest / upper[pivot] or 0.0
  end
  return solution[1], table.move(solution, 2, unknowns, 1, {})
end

---@param columns number[][]
---@param costs number[]
---@param weights number[]
---@return luacpi.LeastSquares
function least_squares.new(columns, costs, weights)
  local triangle = {}
  for pivot = 1, #columns + 1 do
    triangle[pivot] = {}
    for index = 1, #columns + 2 do
      triangle[pivot][index] = 0.0
    end
  end
  local solver = { columns = columns, costs = costs, weights = weights, triangle = triangle }
  solver.row, solver.squares = {}, 0.0
  return setmetatable(solver, Solver)
end

return least_squares
