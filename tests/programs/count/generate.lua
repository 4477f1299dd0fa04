-- usage: generate.lua ARCH-FILE SEED
-- Prints a random assembly program that ends, and whose output depends on all that it did.
local arch = dofile(arg[1])
math.randomseed(assert(tonumber(arg[2])))

local FUNCTIONS = 7

local function four(choose)
  return { choose(), choose(), choose(), choose() }
end

-- Branches go forward and calls go to later functions. Only fuel leads back.
local function ending(number, block, blocks)
  local function label(first, last)
    return (".L%d_%d"):format(number, math.random(first, last))
  end
  local function ahead()
    return label(block + 1, math.min(block + 4, blocks + 1))
  end
  local function callee()
    return "f" .. math.random(number + 1, FUNCTIONS)
  end
  local roll = math.random(number < FUNCTIONS and 16 or 11)
  if roll <= 4 then
    return arch.branch(ahead())
  elseif roll == 5 then
    return arch.jump(ahead())
  elseif roll == 6 then
    return arch.loop(label(1, block))
  elseif roll <= 8 then
    return arch.counted_loop(label(1, block))
  elseif roll == 9 then
    return arch.jump_table(four(ahead))
  elseif roll <= 11 then
    return ""
  elseif roll <= 13 then
    return arch.call(callee())
  elseif roll == 14 then
    return arch.call_table(four(callee))
  elseif roll == 15 then
    return arch.branch(ahead()) .. "\n" .. arch.tail_call(callee())
  end
  return arch.branch(ahead()) .. "\n" .. arch.leave()
end

print(".globl _start")
print(arch.start(20, 30))
for number = 1, FUNCTIONS do
  print((".type f%d, %%function\nf%d:"):format(number, number))
  print(arch.enter(number == FUNCTIONS))
  local blocks = math.random(6, 16)
  for block = 1, blocks do
    print((".L%d_%d:"):format(number, block))
    for _ = 1, math.random(0, 3) do
      print(arch.operation())
    end
    print(ending(number, block, blocks))
  end
  print((".L%d_%d:\n%s\n.size f%d, .-f%d"):format(number, blocks + 1, arch.leave(), number, number))
end
print('.section .note.GNU-stack, "", %progbits')
