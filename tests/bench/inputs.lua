-- Seeded generators of the workloads' inputs. Each writes to an open file.
local shell = require("bench.shell")

local inputs = {}

local random = math.random

---Lines of made-up words with a skewed distribution, which compress about as prose does.
---@param file file*
---@param size integer in bytes
function inputs.text(file, size)
  local words = {}
  for index = 1, 20000 do
    local letters = {}
    for position = 1, random(2, 10) do
      letters[position] = string.char(97 + math.floor(26 * random() ^ 1.7))
    end
    words[index] = table.concat(letters)
  end
  while size > 0 do
    local line = {}
    for position = 1, random(6, 14) do
      line[position] = words[math.floor((#words) ^ random())]
    end
    local text = table.concat(line, " ") .. "\n"
    file:write(text)
    size = size - #text
  end
end

local function expression(depth)
  if depth == 0 then
    local leaves = { "a", "b", "sum", "i", "item->key", "table[i & 255]", random(1, 999) .. "u" }
    return leaves[random(#leaves)]
  end
  local operators = { "+", "-", "*", "^", "&", "|" }
  return ("(%s %s %s)"):format(
    expression(depth - 1), operators[random(#operators)], expression(random(0, depth - 1)))
end

local statements = {
  "sum += $;",
  "table[$ & 255] = $;",
  "if ($ > $) { @ } else { @ }",
  "for (unsigned i = 0; i < b; i++) { @ @ }",
  "while (item->next && item->key < $) { item = item->next; @ }",
  "switch ($ % 5) { case 0: @ break; case 1: @ case 3: @ break; default: @ }",
  "item->weight = item->weight * 0.5 + $;",
  "sum ^= #(item, $, $);",
}

-- In a template, $ is an expression, @ a statement and # an earlier function.
local function statement(depth, functions)
  local template = statements[random(depth > 0 and #statements or 2)]
  return (template:gsub("[$@#]", function(hole)
    if hole == "#" then
      return "f" .. random(0, functions - 1)
    end
    return hole == "$" and expression(random(1, 3)) or statement(depth - 1, functions)
  end))
end

---A C file that needs no headers.
---@param file file*
---@param functions integer
function inputs.c_source(file, functions)
  local signature = "unsigned f%d(struct item *item, unsigned a, unsigned b)"
  file:write("struct item { struct item *next; unsigned key; double weight; };\n")
  file:write("unsigned table[256];\n", signature:format(0), ";\n")
  for index = 1, functions do
    file:write(signature:format(index), "\n{\n  unsigned sum = 0, i = a;\n")
    for _ = 1, random(3, 7) do
      file:write("  ", statement(2, index), "\n")
    end
    file:write("  return sum;\n}\n")
  end
end

---A C program in which each function runs as long as any other, so that its profile grows in step.
---@param file file*
---@param functions integer
function inputs.c_program(file, functions)
  file:write("unsigned f0(unsigned x, int depth) { return x + depth; }\n")
  for index = 1, functions do
    file:write(("unsigned f%d(unsigned x, int depth)\n{\n"):format(index))
    for _ = 1, 6 do
      local loop = "  for (int i = 0; i < 500; i++) x = x & %d ? x * %d + i : x + %d;\n"
      file:write(loop:format(1 << random(0, 9), random(3, 99), random(999)))
    end
    file:write(("  return depth ? f%d(x, depth - 1) : x;\n}\n"):format(random(0, index - 1)))
  end
  file:write("int main(void)\n{\n")
  for index = 1, functions do
    file:write(("  f%d(%d, 3);\n"):format(index, index))
  end
  file:write("}\n")
end

local STALLS = {
  "stall_depend_dram", "stall_depend_local_load", "stall_depend_group", "stall_depend_imul",
  "stall_depend_fdiv", "stall_depend_idiv", "stall_bypass", "stall_remote_req",
  "stall_remote_credit", "stall_remote_ld_wb", "stall_remote_flw_wb", "stall_fence",
  "stall_barrier", "stall_lr_aq", "stall_amo_aq", "stall_amo_rl", "stall_fdiv_busy",
  "stall_ifetch_wait", "jalr_miss",
}

---A HammerBlade PC histogram: 128 tiles that run the same blocks, of which a few are hot.
---@param file file*
---@param rows integer at least so many
function inputs.pc_histogram(file, rows)
  local pc = 0x100
  local function add(operation, cycles, varies)
    for tile = 0, 127 do
      local own = varies and math.ceil(cycles * (0.5 + random())) or cycles
      file:write(("x[%d].y[%d],0x%08x,%s,%d\n"):format(
        16 + tile % 16, 8 + tile // 16, pc, operation, own))
    end
    rows = rows - 128
  end
  file:write("instance,pc,operation,cycles\n")
  while rows > 0 do
    local count, length = 1 << math.floor(14 * random() ^ 2), random(3, 20)
    add("icache_miss", 40, true)
    for index = 1, length do
      add(random() < 0.3 and "fp_instr" or "instr", count)
      if index == length then
        add("branch_miss", count / 4, true)
      elseif random() < 0.3 then
        local kind = math.floor((#STALLS + 1) ^ random())
        add(STALLS[kind], count * 12 / kind * random(), true)
      end
      pc = pc + 4
    end
  end
end

---The quoted path of a generated input, which is made on first use.
---@param generator string
---@param size integer
---@param extension string
---@return string
function inputs.file(generator, size, extension)
  local path = shell.path(("%s-%d.%s"):format(generator, size, extension))
  local cached <close> = io.open(path)
  if not cached then
    shell.run("true") -- makes the folder
    math.randomseed(size)
    local file = assert(io.open(path .. ".part", "w"))
    inputs[generator](file, size)
    assert(file:close())
    assert(os.rename(path .. ".part", path))
  end
  return shell.quote(path)
end

return inputs
