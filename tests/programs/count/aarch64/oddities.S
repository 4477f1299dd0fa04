// Code that no compiler writes. It exits with the number of the first check that fails.
    .arch   armv8.5-a+sve
.macro expect condition
    .set check, check + 1
    b.\condition 8f
    mov     x0, #check
    b       leave
8:
.endm
    .set check, 0

// Loads an address without looking at the PC.
.macro absolute register, label
    movz    \register, #:abs_g1:\label
    movk    \register, #:abs_g0_nc:\label
.endm

.macro expect_equal register, value
    mov     x9, #\value
    cmp     \register, x9
    expect  eq
.endm

// A veneer may use x16 and x17, but a profiler may not.
.macro survives transfer:vararg
    mov     x16, #16
    mov     x17, #17
    mov     x18, #18
    mov     x30, #30
    mov     x0, #0xb0000000
    msr     nzcv, x0
    adr     x1, 7f
    \transfer
    udf     #0
7:  mrs     x0, nzcv
    expect_equal x0, 0xb0000000
    expect_equal x16, 16
    expect_equal x17, 17
    expect_equal x18, 18
.endm

.macro survives_jump transfer:vararg
    survives \transfer
    expect_equal x30, 30
.endm

.macro survives_call transfer:vararg
    survives \transfer
    absolute x9, 7b - 4
    cmp     x30, x9
    expect  eq
.endm

    .text
    .balign 16
constant:
    .quad   0xfffffffe, 77
skip_data:
    add     x30, x30, #8
nothing:
    ret
leave:
    mov     x8, #93
    svc     #0

    .globl _start
_start:
    // adr and adrp give native addresses, far and near, and may discard them.
1:  adr     x16, 1b
    absolute x1, 1b
    cmp     x16, x1
    expect  eq
    adrp    x30, cell
    add     x30, x30, :lo12:cell
    absolute x1, cell
    cmp     x30, x1
    expect  eq
    mov     x2, sp
    adr     xzr, 1b
    adrp    xzr, cell
    ldr     xzr, constant
    cmp     sp, x2
    expect  eq

    // Literal loads of every kind, with the scratch registers in use.
    mov     x16, #16
    mov     x17, #17
    mov     x0, #100
    ldr     w1, constant
    expect_equal x1, 0xfffffffe
    ldrsw   x1, constant
    expect_equal x1, -2
    ldr     x1, constant + 8
    expect_equal x1, 77
    ldr     s1, constant
    fmov    x1, d1
    expect_equal x1, 0xfffffffe
    ldr     d31, constant + 8
    fmov    x1, d31
    expect_equal x1, 77
    ldr     q0, constant
    mov     x1, v0.d[1]
    expect_equal x1, 77
    prfm    pldl1keep, constant
    expect_equal x16, 16
    expect_equal x17, 17
    expect_equal x0, 100

    // A literal is read when the load runs.
    absolute x1, cell
    mov     x2, #3
2:  str     x2, [x1]
    ldr     x17, cell
    cmp     x17, x2
    expect  eq
    subs    x2, x2, #1
    b.ne    2b

    // Registers and flags live across every kind of branch. The second round finds it translated.
    mov     x19, #2
3:  survives_jump b 7f
    survives_jump b.mi 7f
    survives_jump b.al 7f
    survives_jump b.nv 7f
    survives_jump cbz xzr, 7f
    survives_jump cbnz w16, 7f
    survives_jump tbz x17, #63, 7f
    survives_jump tbnz w30, #1, 7f
    survives_jump br x1
    survives_jump ret x1
    survives_call bl 7f
    survives_call blr x1

    // Any register can hold the target, and keeps it.
    .irp    register, x0, x8, x15, x16, x17, x18, x28, x29, x30
    .irp    transfer, br, ret
    adr     \register, 4f
    \transfer \register
    udf     #0
4:  adr     x9, 4b
    cmp     \register, x9
    expect  eq
    .endr
    adr     \register, nothing
    blr     \register
    .endr
    sub     x19, x19, #1
    cbnz    x19, 3b

    // The 32-bit forms see only the low half.
    mov     x1, #1 << 32
    mov     x0, #250
    cbnz    w1, leave
    cbz     x1, leave
    tbz     x1, #32, leave

    // A return to a changed address goes there.
    bl      skip_data
    .word   0, 0xd4200000

    // A system call changes only x0.
    mov     x16, #16
    mov     x7, #7
    mov     x8, #172
    cmp     x8, x8
    svc     #0
    expect  eq
    expect_equal x16, 16
    expect_equal x7, 7
    expect_equal x8, 172

    // The thread pointer is the program's, and need not point at anything.
    mrs     x1, tpidr_el0
    expect_equal x1, 0
    mov     x1, #77
    msr     tpidr_el0, x1
    bl      nothing
    mrs     x17, tpidr_el0
    expect_equal x17, 77

    // So is the stack pointer, while nothing uses it.
    mov     x2, sp
    mov     x1, #3
    mov     sp, x1
    bl      nothing
    mov     x1, sp
    mov     sp, x2
    expect_equal x1, 3

    // The kernel emulates this, just before a branch.
    mrs     x1, id_aa64pfr0_el1
    tbz     x1, #32, 5f
    // SVE, which Capstone 4 cannot decode. ptrue and ptest stand between a compare and its use.
    mov     x16, #0
    incd    x16
    index   z0.d, #1, #1
    cmp     x16, x16
    ptrue   p0.d
    ptest   p0, p0.b
    b       6f
6:  expect  ne
    lastb   x17, p0, z0.d
    cmp     x16, x17
    expect  eq

    // A very long straight line.
5:  mov     x0, #0
    ldr     x1, [sp]
    cmp     x1, #1
    b.eq    leave
    .rept   40000
    add     x0, x0, #1
    .endr
    expect_equal x0, 40000
    mov     x0, #0
    b       leave

    .data
cell: .quad 0

    .section .note.GNU-stack, "", %progbits
