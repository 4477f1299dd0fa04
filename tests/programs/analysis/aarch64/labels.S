// The same program as on x86-64: no sizes, no unwind tables, and a fault part-way through a block.

first:
    mov     w1, #3
again:
    subs    w1, w1, #1
    b.ne    again
    ret

.Lnameless:
    bl      first
    ret     x28

    .globl _start
_start:
    bl      first
    adr     x28, 1f
    bl      .Lnameless
1:  ldr     w0, [x0] // the kernel starts a program with x0 clear
    nop
    b       _start

    .section .note.GNU-stack, "", %progbits
