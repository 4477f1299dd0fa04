// No symbol has a size and there are no unwind tables, so only calls show where functions start.
// The program ends in a fault, part-way through a block.

first:
    mov $3, %ecx
again:
    dec %ecx
    jnz again
    ret

.Lnameless:
    call first
    ret

    .globl _start
_start:
    call first
    call .Lnameless
    xor %eax, %eax
    mov (%rax), %eax
    nop
    jmp _start

    .section .note.GNU-stack, "", @progbits
