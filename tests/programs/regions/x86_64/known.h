// Code whose cost is known, on x86-64.
#pragma once

// 2 * turns + 1 instructions, of which `turns` are branches.
#define LOOP(turns)                                                                                \
    __asm__ volatile("mov $" #turns ", %%ecx\n1: dec %%ecx\njnz 1b" : : : "rcx", "cc")

// 2 * turns + 1 instructions, of which turns + 1 are branches. Its loop starts at its entry.
#define SPIN "1: dec %rdi\njnz 1b\nret"
// 1 instruction, and then spin's.
#define SPIN_BY_JUMP "jmp spin"
// Likewise, with no branch.
#define SPIN_BY_FALLING "inc %rdi"
