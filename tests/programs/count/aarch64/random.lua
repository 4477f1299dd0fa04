-- The pieces of a random AArch64 program, for generate.lua. x28 is the fuel that bounds loops, x19
-- gathers the flags, x21 points at the cells, and a leaf keeps its return address in x27.
local registers = { "x0", "x1", "x2", "x8", "x15", "x16", "x17", "x18", "x29", "x30" }
local conditions = { "eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt" }

local function pick(list)
  return list[math.random(#list)]
end

local function register()
  return pick(registers)
end

local function narrow()
  return "w" .. register():sub(2)
end

local function any_width()
  return pick({ register, narrow })()
end

local function offset()
  return 16 * math.random(0, 7)
end

local function literal()
  return ("%s+%d"):format(pick({ "cells", "constants" }), offset())
end

local function of_three(names)
  return function()
    return ("%s %s, %s, %s"):format(pick(names), register(), register(), register())
  end
end

-- The flags are set, kept and read at random, and so are the registers that look free.
local operations = {
  of_three({ "adds", "subs", "ands" }),
  of_three({ "adc", "sbc", "adcs", "sbcs" }),
  of_three({ "add", "sub", "eor", "ror" }),
  function()
    return of_three({ "csel", "csinc", "csinv" })() .. ", " .. pick(conditions)
  end,
  function()
    return ("ccmp %s, %s, #9, %s"):format(register(), register(), pick(conditions))
  end,
  function()
    return ("%s %s, [x21, #%d]"):format(pick({ "str", "ldr" }), any_width(), offset())
  end,
  function()
    return pick({ "ldr " .. any_width(), "ldrsw " .. register() }) .. ", " .. literal()
  end,
  function()
    local vector = pick({ "s0", "d0", "q0" })
    return ("ldr %s, %s; addp d0, v0.2d; fmov %s, d0"):format(vector, literal(), register())
  end,
  function()
    return "prfm pldl1keep, " .. literal()
  end,
  function()
    return ("%s %s, %s"):format(pick({ "adr", "adrp" }), register(), literal())
  end,
  function()
    return ("mrs x9, tpidr_el0; msr tpidr_el0, %s; add x19, x19, x9"):format(register())
  end,
  function()
    return ("movk %s, #%d, lsl #%d"):format(register(), math.random(65535), 16 * math.random(0, 3))
  end,
  function()
    return ("mrs x9, nzcv; add x19, x9, x19, lsl #1; eor x19, x19, %s"):format(register())
  end,
}

local arch = {}
local in_leaf = false

function arch.operation()
  return pick(operations)()
end

function arch.branch(label)
  local test = pick({
    "b." .. pick(conditions),
    "b." .. pick(conditions),
    ("%s %s,"):format(pick({ "cbz", "cbnz" }), any_width()),
    ("%s %s, #%d,"):format(pick({ "tbz", "tbnz" }), register(), math.random(0, 63)),
  })
  return test .. " " .. label
end

function arch.jump(label)
  return "b " .. label
end

function arch.loop(label)
  return ("cbz x28, 1f; sub x28, x28, #1; b %s\n1:"):format(label)
end

function arch.counted_loop(label)
  local latch = pick({ "tst x28, #3; b.ne", "tbnz x28, #1,", "and x9, x28, #3; cbnz x9," })
  return ("cbz x28, 1f; sub x28, x28, #1; %s %s\n1:"):format(latch, label)
end

local function through_table(instruction, labels)
  local target = register()
  return (".data\n2: .quad %s\n.text\n"):format(table.concat(labels, ", "))
    .. ("ubfx x9, %s, #%d, #2; adr x10, 2b\n"):format(register(), math.random(0, 8))
    .. ("ldr %s, [x10, x9, lsl #3]; %s %s"):format(target, instruction, target)
end

function arch.jump_table(labels)
  return through_table("br", labels)
end

function arch.call_table(labels)
  return through_table("blr", labels)
end

function arch.call(label)
  return "bl " .. label
end

function arch.enter(leaf)
  in_leaf = leaf
  return leaf and "mov x27, x30" or "str x30, [sp, #-16]!"
end

function arch.tail_call(label)
  return "ldr x30, [sp], #16; b " .. label
end

function arch.leave()
  local link = pick({ "x30", "x30", register() })
  return (in_leaf and "mov %s, x27; ret %s" or "ldr %s, [sp], #16; ret %s"):format(link, link)
end

-- Calls f1 `rounds` times on a stack of its own, then writes out the registers and cells.
function arch.start(rounds, fuel)
  local constants, seeds, dumps = {}, {}, {}
  for index = 1, 16 do
    constants[index] = math.random(1 << 60)
  end
  for index, name in ipairs(registers) do
    seeds[index] = ("ldr %s, constants+%d"):format(name, 8 * index)
    dumps[index] = ("str %s, [x21, #%d]"):format(name, 128 + 8 * index)
  end
  local text = [[
.bss
.balign 16
.zero 65536
cells: .zero 256
.text
.balign 16
constants: .quad %s
_start: adr x21, cells; mov sp, x21
%s
mov x20, #%d
5: mov x28, #%d
bl f1
subs x20, x20, #1
b.ne 5b
%s
str x19, [x21, #128]
mov x8, #64; mov x0, #1; mov x1, x21; mov x2, #256; svc #0
mov x8, #93; mov x0, #0; svc #0
]]
  local join = table.concat
  return text:format(join(constants, ", "), join(seeds, "\n"), rounds, fuel, join(dumps, "\n"))
end

return arch
