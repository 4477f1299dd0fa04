// The way to stubs and back. It keeps every register, even those that a call may change: a compiler
// that sees the callee can know that it does not. Only a wrapper changes x16 and x17, as a linker's
// veneer may.
#include "arch/detour.h"
#include "arch/wrap_unwind.inc"

#define RED_ZONE 16
// Above the frame, at the stack pointer.
#define SAVED FRAME_SIZE
#define SAVED_X18_FLAGS (SAVED + 128)
#define DETOUR (SAVED + 144)
#define ALL_SIZE (SAVED + 160)

.macro pairs operation, offset, first, second, rest:vararg
    \operation \first, \second, [sp, #\offset]
.ifnb \rest
    pairs   \operation, (\offset + 16), \rest
.endif
.endm

.macro save
    pairs   stp, SAVED, x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15
    mrs     x9, nzcv
    stp     x18, x9, [sp, #SAVED_X18_FLAGS]
.endm

.macro restore
    ldp     x18, x9, [sp, #SAVED_X18_FLAGS]
    msr     nzcv, x9
    pairs   ldp, SAVED, x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15
.endm

// x16 is the detour. Two offsets from the frame pointer give the program's link and stack pointer.
.macro fill_frame link, above
    stp     x29, x30, [sp, #-16]!
    mov     x29, sp
    sub     sp, sp, #ALL_SIZE
    save
    ldr     x30, [x29, #\link]
    xpaclri
    add     x9, x29, #\above
    ldr     x10, [x29]
    pairs   stp, FRAME_ARGUMENTS, x0, x1, x2, x3, x4, x5, x0, x30, x9, x10
    str     x16, [sp, #DETOUR]
.endm

.macro run function
    mov     x0, sp
    ldr     x1, [sp, #DETOUR]
    bl      \function
.endm

.macro leave
    mov     sp, x29
    ldp     x29, x30, [sp], #16
    ret
.endm

.macro give_back
    ldr     x30, [sp, #16]
    ldp     x16, x17, [sp], #(32 + RED_ZONE)
.endm

    .section .rodata
    .balign 4
label redirect_template
1:  stp     x16, x17, [sp, #-(32 + RED_ZONE)]!
    str     x30, [sp, #16]
    adr     x16, 1b - DETOUR_SIZE
    ldr     x17, [x16, #DETOUR_ROUTINE]
    blr     x17
    cbz     x16, 2f
    give_back
label redirect_trap
    nop
    b       3f
2:  give_back
3:
label redirect_template_end

label wrap_template
1:  adr     x16, 1b - DETOUR_SIZE
    ldr     x17, [x16, #DETOUR_ROUTINE]
    br      x17
label wrap_template_end

    .section luacpi_stubs, "ax", @progbits
    .balign 4
label redirect_routine
    fill_frame 32, (48 + RED_ZONE)
    run     stub_run_redirected
    restore
    ldr     x16, [sp, #FRAME_STOPS]
    leave

label wrap_routine
    fill_frame 8, 16
    run     stub_run_before
    restore
    ldr     x16, [sp, #DETOUR]
    ldr     x30, [x16, #DETOUR_STACK_BYTES]
    cbz     x30, 2f
1:  add     x17, x29, x30
    ldp     x16, x17, [x17]
    stp     x16, x17, [sp, #-16]!
    sub     x30, x30, #16
    cbnz    x30, 1b
2:  ldur    x16, [x29, #DETOUR - ALL_SIZE]
    ldr     x17, [x16, #DETOUR_DISPLACED]
label wrap_call
    blr     x17
label wrap_return
    sub     sp, x29, #ALL_SIZE
    save
    str     x0, [sp, #FRAME_RESULT]
    run     stub_run_after
    restore
    ldr     x0, [sp, #FRAME_RESULT]
    leave

// The tracer puts breakpoints on the no-ops. It finds the argument in the second's place.
.irp name, stub_ask, stub_introduce
label \name
    mov     x1, x0
    mov     x0, #0
label \name\()_trap
    nop
    ret
.endr

    wrap_unwind_table 29, 30

    .section .note.GNU-stack, "", @progbits
