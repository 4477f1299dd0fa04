// Code that no compiler writes. It exits with the number of the first check that fails.
.macro expect condition
    .set check, check + 1
    j\condition 8f
    mov     $check, %edi
    jmp     leave
8:
.endm
    .set check, 0

    .text
    .globl _start
_start:
    // The trap flag does not show.
    pushf
    pop     %rax
    test    $0x100, %eax
    expect  z

    // A call pushes the native address, and a return to a changed one goes there.
    call    1f
1:  pop     %rax
    lea     1b(%rip), %rcx
    cmp     %rax, %rcx
    expect  e
    call    skip_data
    .byte   0xcc, 0x0f, 0x0b, 0xff
    lea     2f(%rip), %rax
    push    %rax
    ret
    ud2

    // `ret` can pop arguments.
2:  mov     %rsp, %rbx
    push    $1
    push    $2
    call    pop_two
    cmp     %rsp, %rbx
    expect  e

    // Alignment checks find fault only with the program's own accesses.
    pushf
    pushf
    orl     $0x40000, (%rsp)
    popf
    call    nothing
    popf

    // A system call leaves its native return address in rcx.
    mov     $39, %eax
    syscall
3:  lea     3b(%rip), %rax
    cmp     %rax, %rcx
    expect  e

    // cpuid, which a hypervisor emulates, just before a branch.
    xor     %eax, %eax
    cpuid
    jmp     4f

    // %gs and %fs are the program's.
4:  mov     $158, %eax
    mov     $0x1001, %edi
    lea     segment(%rip), %rsi
    syscall
    mov     $158, %eax
    mov     $0x1002, %edi
    syscall
    cmpq    $77, %gs:0
    expect  e
    call    *%fs:8
    call    *%gs:8
    mov     $158, %eax
    mov     $0x1004, %edi
    lea     segment+16(%rip), %rsi
    syscall
    lea     segment(%rip), %rax
    cmp     %rax, (%rsi)
    expect  e

    // A call through the stack reads its operand before it pushes.
    push    segment+8(%rip)
    call    *(%rsp)
    pop     %rax

    // Data in the text stays readable.
    cmpl    $0xc3c3c3c3, constant(%rip)
    expect  e

    // A very long straight line.
    xor     %eax, %eax
    cmpq    $1, (%rsp)
    je      5f
    .rept   40000
    add     $1, %eax
    .endr
    cmp     $40000, %eax
    expect  e

5:  xor     %edi, %edi
leave:
    mov     $60, %eax
    syscall

constant:
    .long   0xc3c3c3c3
skip_data:
    addq    $4, (%rsp)
nothing:
    rep ret
pop_two:
    ret     $16

    .data
segment: .quad 77, nothing, 0

    .section .note.GNU-stack, "", @progbits
