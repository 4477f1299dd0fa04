// A system call discards most of the SVE registers, and luacpi has a program that ignores SIGTRAP
// make one at each stop. Exits with 0 if the registers survive.
#include <asm/unistd.h>

    .arch   armv8.2-a+sve
    .globl _start
_start:
    mov     x0, #5 // SIGTRAP
    adr     x1, ignore
    mov     x2, #0
    mov     x3, #8
    mov     x8, #__NR_rt_sigaction
    svc     #0

    index   z9.d, #1, #1
    ptrue   p3.d
    adr     x1, 1f
    br      x1
1:  cntp    x1, p3, p3.d
    lastb   x2, p3, z9.d
    cntd    x3
    cmp     x1, x3
    ccmp    x2, x3, #0, eq
    cset    x0, ne
    mov     x8, #__NR_exit
    svc     #0

    .balign 8
ignore:
    .quad   1, 0, 0, 0

    .section .note.GNU-stack, "", %progbits
