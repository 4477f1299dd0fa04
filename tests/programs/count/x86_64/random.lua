-- The pieces of a random x86-64 program, for generate.lua. r15 is the fuel that bounds loops.
local registers = { "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r11", "r12" }
local conditions = { "o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge" }

local function pick(list)
  return list[math.random(#list)]
end

local function register()
  return "%" .. pick(registers)
end

local function red_zone()
  return ("%d(%%rsp)"):format(-8 * math.random(16))
end

local function cell()
  return ("cells+%d(%%rip)"):format(8 * math.random(0, 15))
end

-- Some set the flags, some keep them, and some read them, so that they live across every kind of
-- branch.
local operations = {
  function()
    return ("%s %s, %s"):format(pick({ "add", "sub", "xor", "cmp" }), register(), register())
  end,
  function()
    return ("%s %s, %s"):format(pick({ "adc", "sbb" }), register(), register())
  end,
  function()
    return ("lea %d(%s,%s,4), %s"):format(math.random(999), register(), register(), register())
  end,
  function()
    return ("%s %s"):format(pick({ "inc", "dec", "not", "bswap" }), register())
  end,
  function()
    return ("cmov%s %s, %s"):format(pick(conditions), register(), register())
  end,
  function()
    return ("shl %%cl, %s"):format(register())
  end,
  function()
    return ("mov %s, %s"):format(register(), pick({ red_zone, cell })())
  end,
  function()
    return ("add %s, %s"):format(pick({ red_zone, cell })(), register())
  end,
  function()
    return ("addq $%d, %s"):format(math.random(1000), cell())
  end,
  function()
    return "lahf; lea (%rax,%r13,2), %r13"
  end,
  function()
    return "pushf; pop %r14; lea (%r14,%r13,2), %r13"
  end,
}

local arch = {}

function arch.operation()
  return pick(operations)()
end

function arch.branch(label)
  return ("%s %s"):format(math.random(8) == 1 and "far_jrcxz" or "j" .. pick(conditions), label)
end

function arch.jump(label)
  return "jmp " .. label
end

-- Spends fuel without touching the flags, and goes to `label` while there is any.
function arch.loop(label)
  return ("xchg %%rcx, %%r15; jrcxz 1f; lea -1(%%rcx), %%rcx; xchg %%rcx, %%r15; jmp %s\n"):format(
    label
  ) .. "1: xchg %rcx, %r15"
end

-- A plain conditional branch back, as compilers write it.
function arch.counted_loop(label)
  return ("test %%r15, %%r15; jz 1f; dec %%r15; test $3, %%r15; jnz %s\n1:"):format(label)
end

local function through_table(instruction, labels)
  local text = ".data\n2:\n.rept 64\n.quad %s\n.endr\n.text\n"
    .. "movzbl %%%s, %%r9d; lea 2b(%%rip), %%r10\n"
  local through = pick({ "*(%r10,%r9,8)", "*%r11", "*%rcx" })
  local load = through:find("(", 1, true) and ""
    or ("mov (%%r10,%%r9,8), %s; "):format(through:sub(2))
  return text:format(table.concat(labels, ", "), pick({ "bl", "dl", "sil" }))
    .. ("%s%s %s"):format(load, instruction, through)
end

-- These take four labels.
function arch.jump_table(labels)
  return through_table("jmp", labels)
end

function arch.call_table(labels)
  return through_table("call", labels)
end

function arch.call(label)
  return "call " .. label
end

function arch.enter()
  return ""
end

function arch.tail_call(label)
  return "jmp " .. label
end

function arch.leave()
  return "ret"
end

-- Calls f1 `rounds` times on a stack of its own, then writes out the registers and cells.
function arch.start(rounds, fuel)
  local seeds, dumps = {}, {}
  for index, name in ipairs(registers) do
    seeds[index] = ("movabs $%d, %%%s"):format(math.random(1 << 60), name)
    dumps[index] = ("mov %%%s, cells+%d(%%rip)"):format(name, 128 + 8 * index)
  end
  return ([[
.macro far_jrcxz label
jrcxz 3f; jmp 4f
3: jmp \label
4:
.endm
.bss
.zero 65536
stack: .zero 8
cells: .zero 256
.text
_start: lea stack(%%rip), %%rsp
%s
mov $%d, %%ebp
5: mov $%d, %%r15d
call f1
dec %%ebp
jnz 5b
%s
mov %%r13, cells+128(%%rip)
mov $1, %%eax; mov $1, %%edi; lea cells(%%rip), %%rsi; mov $256, %%edx; syscall
mov $60, %%eax; xor %%edi, %%edi; syscall
]]):format(table.concat(seeds, "\n"), rounds, fuel, table.concat(dumps, "\n"))
end

return arch
