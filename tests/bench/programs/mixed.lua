-- Calls, tables, strings, sorting and floating point, for the Lua interpreter.
math.randomseed(1)

local function tree(depth)
  return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end

local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

local function commonest_word(count)
  local words, seen = {}, {}
  for index = 1, count do
    words[index] = ("w%x"):format(math.random(5000) * math.random(3))
  end
  for word in table.concat(words, " "):gmatch("%w+") do
    seen[word] = (seen[word] or 0) + 1
  end
  table.sort(words, function(first, second)
    return seen[first] > seen[second] or seen[first] == seen[second] and first < second
  end)
  return words[1]
end

local function mandelbrot_area(steps)
  local inside = 0
  for point = 0, steps * steps - 1 do
    local real, imaginary = point % steps * 3 / steps - 2, point // steps * 2 / steps - 1
    local x, y, left = 0, 0, 60
    while left > 0 and x * x + y * y < 4 do
      x, y, left = x * x - y * y + real, 2 * x * y + imaginary, left - 1
    end
    inside = inside + (left == 0 and 1 or 0)
  end
  return inside * 6 / (steps * steps)
end

for round = 1, 16 do
  print(size(tree(16)), commonest_word(30000), mandelbrot_area(250 + round))
end
