// Counts from paper, in the notation of ../x86_64/paper.S.
// total 307
    .text
    .globl _start
_start:                     // 1
    mov     w19, #10
outer:                      // 10
    mov     w1, #3
inner:                      // 30
    subs    w1, w1, #1
inner_latch:                // 30 -> inner 20 -> choice 10
    b.ne    inner
choice:                     // 10 -> even 5 -> odd 5
    tbz     w19, #0, even
odd:                        // 5 -> leaf 5
    bl      leaf
even:                       // 10
    mov     w1, #3
    udiv    w2, w19, w1
    msub    w2, w2, w1, w19
    adrp    x16, cases
    add     x16, x16, :lo12:cases
    ldr     x17, [x16, x2, lsl #3]
dispatch:                   // 10 -> case0 3 -> case1 4 -> case2 3
    br      x17
case0:                      // 3
    nop
case1:                      // 7
    adr     x30, leaf
indirect_call:              // 7 -> leaf 7
    blr     x30
case2:                      // 10
    ldr     w1, one
    sub     w19, w19, w1
outer_latch:                // 10 -> outer 9 -> short_loop 1
    cbnz    w19, outer
short_loop:                 // 1
    mov     x1, #4
spin:                       // 5 -> spun 1 -> spin_body 4
    cbz     x1, spun
spin_body:                  // 4
    sub     x1, x1, #1
spin_latch:                 // 4 -> spin 4
    b       spin
spun:                       // 1
    mov     x1, #1 << 40
shift:                      // 24
    lsl     x1, x1, #1
shift_latch:                // 24 -> shifted 1 -> shift 23
    cbnz    x1, shift
shifted:                    // 1
    adr     x18, finish
odd_return:                 // 1
    ret     x18
finish:                     // 1
    mov     x8, #93
    mov     x0, #0
last:                       // 1
    svc     #0
never:                      // 0
    udf     #0

leaf:                       // 12
    nop
    nop
    ret

one:    .word 1

    .data
cases:  .quad case0, case1, case2

    .section .note.GNU-stack, "", %progbits
