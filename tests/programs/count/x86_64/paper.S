// The counts in the margin were worked out on paper, and engines_test.lua reads them from here:
// "LABEL: // N" is how often that instruction runs, and "-> LABEL N" how often a branch went there.
// total 274
    .text
    .globl _start
_start:                     // 1
    mov     $10, %ebx
outer:                      // 10
    mov     $3, %ecx
inner:                      // 30
    dec     %ecx
inner_latch:                // 30 -> inner 20 -> parity 10
    jnz     inner
parity:                     // 10
    test    $1, %bl
choice:                     // 10 -> even 5 -> odd 5
    jz      even
odd:                        // 5 -> leaf 5
    call    leaf
even:                       // 10
    mov     %ebx, %eax
    xor     %edx, %edx
    mov     $3, %ecx
    div     %ecx
    lea     cases(%rip), %rax
dispatch:                   // 10 -> case0 3 -> case1 4 -> case2 3
    jmp     *(%rax,%rdx,8)
case0:                      // 3
    nop
case1:                      // 7
    lea     leaf(%rip), %rax
indirect_call:              // 7 -> leaf 7
    call    *%rax
case2:                      // 10
    lea     buffer(%rip), %rdi
    mov     $40, %ecx
repeated:                   // 10
    rep stosb
    dec     %ebx
outer_latch:                // 10 -> outer 9 -> short_loop 1
    jnz     outer
short_loop:                 // 1
    mov     $4, %ecx
spin:                       // 4 -> spin 3 -> past_lock 1
    loop    spin
past_lock:                  // 1 -> unlocked 1
    jmp     unlocked
locked:                     // 1
    lock
unlocked:                   // 1
    incl    buffer+64(%rip)
    cmpl    $1, buffer+64(%rip)
again:                      // 2 -> locked 1 -> finish 1
    je      locked
finish:                     // 1
    mov     $60, %eax
    xor     %edi, %edi
last:                       // 1
    syscall
never:                      // 0
    ud2

leaf:                       // 12
    nop
    nop
    ret

    .data
cases:  .quad case0, case1, case2
buffer: .zero 128

    .section .note.GNU-stack, "", @progbits
