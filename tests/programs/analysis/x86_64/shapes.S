// Control flow whose counts are known on paper. Comments give the executions of each instruction.
#include "../functions.h"

    .globl _start
function _start
    call nested
    call shared_header
    call two_back_edges
    call irreducible
    call with_cold_part
    call cheap_caller
    call dear_caller
    mov $3, %edi
    call recursive
    call tail_caller
    call skips_prefix
    call runs_on
    mov $60, %eax
    xor %edi, %edi
    syscall
end _start

function work // 2 * %edi + 2 instructions
    nop
1:  dec %edi
    jnz 1b
    ret
end work

function nested
    mov $10, %ebx     // 1
1:  mov $20, %ebp     // 10
2:  mov $1, %edi      // 200
    call work         // 200, of 4 each
    dec %ebp          // 200
    jnz 2b            // 200
    dec %ebx          // 10
    jnz 1b            // 10
    ret               // 1
end nested

function shared_header // one back edge is taken 70 times, the other 9
    xor %eax, %eax
1:  inc %eax          // 80
    test $7, %eax
    jnz 1b
    cmp $80, %eax     // 10
    jne 1b
    ret
end shared_header

function two_back_edges // 10 times and 9: too close for an inner loop
    xor %eax, %eax
1:  inc %eax          // 20
    test $1, %eax
    jnz 1b
    cmp $20, %eax     // 10
    jne 1b
    ret
end two_back_edges

function irreducible // the inner cycle is entered twice at each of its blocks
    mov $4, %ebx      // 1
1:  mov $5, %ecx      // 4
    test $1, %ebx     // 4
    jnz 3f            // 4
2:  nop               // 18
3:  dec %ecx          // 20
    jnz 2b            // 20
    dec %ebx          // 4
    jnz 1b            // 4
    ret               // 1
end irreducible

function with_cold_part
    mov $16, %ebx     // 1
1:  test $3, %ebx     // 16
    jz with_cold_part.cold // 16
.Lresume:
    dec %ebx          // 16
    jnz 1b            // 16
    mov $9, %edi      // 1
    call work         // 1, of 20
    ret               // 1
end with_cold_part

function cheap_caller
    mov $4, %edi
    call work         // 10
    ret
end cheap_caller

function dear_caller
    mov $4999, %edi
    call work         // 10,000
    ret
end dear_caller

function recursive // 15 calls, of which 7 go round the loop twice
    push %rbx         // 15
    push %rbp         // 15
    mov %edi, %ebp    // 15
    test %edi, %edi   // 15
    jz 2f             // 15
    mov $2, %ebx      // 7
1:  lea -1(%rbp), %edi // 14
    call recursive    // 14
    dec %ebx          // 14
    jnz 1b            // 14
2:  mov $1, %edi      // 15
    call work         // 15, of 4 each
    pop %rbp          // 15
    pop %rbx          // 15
    ret               // 15
end recursive

function tail_caller
    mov $49, %edi
    jmp work          // 100
end tail_caller

function skips_prefix
    mov $6, %ecx      // 1
1:  test $1, %ecx     // 6
    jz 2f + 1         // 6
2:  lock incl -8(%rsp) // 3 with the prefix, and 3 without
    dec %ecx          // 6
    jnz 1b            // 6
    ret               // 1
end skips_prefix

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
    mov $2, %edi      // 4
    call work         // 4, of 6 each
    jmp .Lresume      // 4
end with_cold_part.cold

    .section .note.GNU-stack, "", @progbits
