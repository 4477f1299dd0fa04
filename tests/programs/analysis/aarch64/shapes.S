// The same control flow as on x86-64, with the same counts, which are worked out there.
#include "../functions.h"

// The callee returns through x28, and so spends no instruction on keeping its link register.
.macro visit name
    adr     x28, 9f
    bl      \name
9:
.endm

    .globl _start
function _start
    visit   nested
    bl      shared_header
    bl      two_back_edges
    bl      irreducible
    visit   with_cold_part
    visit   cheap_caller
    visit   dear_caller
    mov     w0, #3
    bl      recursive
    bl      tail_caller
    bl      runs_on
    mov     x8, #93
    mov     x0, #0
    svc     #0
end _start

function work
    nop
1:  subs    w0, w0, #1
    b.ne    1b
    ret
end work

function nested
    mov     w19, #10
1:  mov     w20, #20
2:  mov     w0, #1
    bl      work
    sub     w20, w20, #1
    cbnz    w20, 2b
    sub     w19, w19, #1
    cbnz    w19, 1b
    ret     x28
end nested

function shared_header
    mov     w0, #0
1:  add     w0, w0, #1
    tst     w0, #7
    b.ne    1b
    cmp     w0, #80
    b.ne    1b
    ret
end shared_header

function two_back_edges
    mov     w0, #0
1:  add     w0, w0, #1
    mov     w1, w0
    tbnz    w1, #0, 1b
    cmp     w0, #20
    b.ne    1b
    ret
end two_back_edges

function irreducible
    mov     w19, #4
1:  mov     w1, #5
    tst     w19, #1
    b.ne    3f
2:  nop
3:  subs    w1, w1, #1
    b.ne    2b
    subs    w19, w19, #1
    b.ne    1b
    ret
end irreducible

function with_cold_part
    mov     w19, #16
1:  tst     w19, #3
    b.eq    with_cold_part.cold
.Lresume:
    subs    w19, w19, #1
    b.ne    1b
    mov     w0, #9
    bl      work
    ret     x28
end with_cold_part

function cheap_caller
    mov     w0, #4
    bl      work
    ret     x28
end cheap_caller

function dear_caller
    mov     w0, #4999
    bl      work
    ret     x28
end dear_caller

function recursive
    stp     x29, x30, [sp, #-32]!
    stp     x19, x20, [sp, #16]
    mov     w20, w0
    cmp     w0, #0
    b.eq    2f
    mov     w19, #2
1:  sub     w0, w20, #1
    bl      recursive
    subs    w19, w19, #1
    b.ne    1b
2:  mov     w0, #1
    bl      work
    ldp     x19, x20, [sp, #16]
    ldp     x29, x30, [sp], #32
    ret
end recursive

function tail_caller
    mov     w0, #49
    b       work
end tail_caller

function runs_on
    nop
    nop
end runs_on

function run_into
    nop
    nop
    ret
end run_into

function with_cold_part.cold
    mov     w0, #2
    bl      work
    b       .Lresume
end with_cold_part.cold

    .section .note.GNU-stack, "", %progbits
