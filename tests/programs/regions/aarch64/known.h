// Code whose cost is known, on AArch64.
#pragma once

// 2 * turns + 1 instructions, of which `turns` are branches.
#define LOOP(turns)                                                                                \
    __asm__ volatile("mov x9, " #turns "\n1: subs x9, x9, 1\nb.ne 1b" : : : "x9", "cc")

// 2 * turns + 1 instructions, of which turns + 1 are branches. Its loop starts at its entry.
#define SPIN "1: subs x0, x0, 1\nb.ne 1b\nret"
// 1 instruction, and then spin's.
#define SPIN_BY_JUMP "b spin"
// Likewise, with no branch.
#define SPIN_BY_FALLING "add x0, x0, 1"
