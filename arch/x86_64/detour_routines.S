// The way to stubs and back. It keeps every register but the flags, even those that a call may
// change: a compiler that sees the callee can know that it does not.
#include "arch/detour.h"
#include "arch/wrap_unwind.inc"

#define RED_ZONE 128
// Above the frame, at the stack pointer.
#define SAVED FRAME_SIZE
#define DETOUR (SAVED + 72)
#define ALL_SIZE (SAVED + 96)
// From the frame pointer.
#define DISPLACED -16

.macro store_each offset, first, rest:vararg
    mov     %\first, \offset(%rsp)
.ifnb \rest
    store_each (\offset + 8), \rest
.endif
.endm

.macro load_each offset, first, rest:vararg
    mov     \offset(%rsp), %\first
.ifnb \rest
    load_each (\offset + 8), \rest
.endif
.endm

// r11 is the detour, and the program's stack pointer is `above` the frame pointer.
.macro fill_frame above
    and     $-16, %rsp
    sub     $ALL_SIZE, %rsp
    store_each SAVED, rdi, rsi, rdx, rcx, r8, r9, rax, r10
    store_each FRAME_ARGUMENTS, rdi, rsi, rdx, rcx, r8, r9, rax
    mov     \above(%rbp), %rax
    lea     \above + 8(%rbp), %rcx
    mov     (%rbp), %rdx
    store_each FRAME_RETURN_ADDRESS, rax, rcx, rdx
    mov     %r11, DETOUR(%rsp)
.endm

.macro run function
    mov     %rsp, %rdi
    mov     DETOUR(%rsp), %rsi
    call    \function
.endm

    .section .rodata
label redirect_template
1:  lea     -RED_ZONE(%rsp), %rsp
    push    %r11
    lea     1b - DETOUR_SIZE(%rip), %r11
    call    *DETOUR_ROUTINE(%r11)
    pop     %r11
    lea     RED_ZONE(%rsp), %rsp
    jz      2f
label redirect_trap
    nop
2:
label redirect_template_end

label wrap_template
1:  push    %rbp
    mov     %rsp, %rbp
    push    %r11
    lea     1b - DETOUR_SIZE(%rip), %r11
    jmp     *DETOUR_ROUTINE(%r11)
label wrap_template_end

    .section luacpi_stubs, "ax", @progbits
label redirect_routine
    push    %rbp
    mov     %rsp, %rbp
    fill_frame (24 + RED_ZONE)
    run     stub_run_redirected
    load_each SAVED, rdi, rsi, rdx, rcx, r8, r9, rax, r10
    cmpq    $0, FRAME_STOPS(%rsp)
    leave
    ret

label wrap_routine
    fill_frame 8
    mov     DETOUR_DISPLACED(%r11), %rax
    mov     %rax, DISPLACED(%rbp)
    run     stub_run_before
    load_each SAVED, rdi, rsi, rdx, rcx, r8, r9, rax, r10
    mov     DETOUR(%rsp), %r11
    mov     DETOUR_STACK_BYTES(%r11), %r11
1:  sub     $8, %r11
    jb      2f
    push    16(%rbp, %r11)
    jmp     1b
2:  mov     -8(%rbp), %r11
label wrap_call
    call    *DISPLACED(%rbp)
label wrap_return
    lea     -8 - ALL_SIZE(%rbp), %rsp
    and     $-16, %rsp
    store_each SAVED, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
    mov     %rax, FRAME_RESULT(%rsp)
    run     stub_run_after
    load_each SAVED, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
    mov     FRAME_RESULT(%rsp), %rax
    leave
    ret

// The tracer puts breakpoints on the no-ops. It finds the argument in the second's place.
.irp name, stub_ask, stub_introduce
label \name
    mov     %rdi, %rsi
    xor     %eax, %eax
label \name\()_trap
    nop
    ret
.endr

    wrap_unwind_table 6, 16

    .section .note.GNU-stack, "", @progbits
