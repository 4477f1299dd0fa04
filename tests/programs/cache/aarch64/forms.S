// Each way to address memory. A label gives the reads, writes and L1D misses of its instruction.
// Every case has a page of its own, in which only the lines that it warms are cached, so a wrong
// address shows as a miss. One argument adds the atomics of Armv8.1, and two add SVE.
    .arch armv8.2-a+sve

.macro page warm:vararg
    add     x19, x19, #4096
.ifnb \warm
.irp offset, \warm
    ldrb    w15, [x19, #\offset]
.endr
.endif
.endm

    .globl _start
_start:
    ldr     x20, [sp]
    adrp    x19, memory
    page    1024
    mov     x1, #128
scaled:             // 1 0 0
    ldr     x1, [x19, x1, lsl #3]
offset:             // 0 1 0
    strh    w1, [x19, #1086]
    add     x16, x19, #2048
    mov     w17, #-256
extended:           // 1 0 0
    ldr     w0, [x16, w17, sxtw #2]
    add     x18, x19, #1100
unscaled:           // 1 0 0
    ldur    x0, [x18, #-76]
    page    0, 128
    mov     x2, x19
after_index:        // 1 0 0
    ldr     x0, [x2], #64
before_index:       // 0 1 0
    str     x0, [x2, #64]!
moved_base:         // 1 0 0
    ldrsb   x0, [x2]
    page
straddling:         // 1 0 1
    ldur    x0, [x19, #60]
second_line:        // 0 1 0
    str     x0, [x19, #64]
    page    0
vector:             // 0 1 1
    stur    q0, [x19, #49]
    page    0
vector_pair:        // 1 0 1
    ldp     q0, q1, [x19, #48]
    page    0
    mov     x2, x19
structures:         // 1 0 0
    ld4     {v0.16b - v3.16b}, [x2], #64
    add     x2, x19, #52
one_lane:           // 0 1 0
    st3     {v0.s - v2.s}[1], [x2]
replicating:        // 1 0 1
    ld2r    {v0.2d, v1.2d}, [x2]
    page
hint:               // 0 0 0
    prfm    pldl1keep, [x19]
    adr     x0, constant
    ldrb    w0, [x0]
literal:            // 1 0 0
    ldr     x0, constant

    page    0
    add     sp, x19, #64
pushing:            // 0 1 0
    stp     x29, x30, [sp, #-32]!
popping:            // 1 0 0
    ldp     x29, x30, [sp], #32
above_stack:        // 1 0 1
    ldr     x0, [sp]

    page    0
acquiring:          // 1 0 0
    ldar    x0, [x19]
releasing:          // 0 1 0
    stlr    x0, [x19]
    page    256
    add     x0, x19, #256
zeroing:            // 0 1 0
    dc      zva, x0

    page    0, 128
    mov     x0, x19
.rept 40 // more values than a record holds
    ldrb    w1, [x0], #1
.endr
long_block:         // 1 0 0
    ldr     x1, [x0, #88]

    cmp     x20, #2
    b.lo    exit
    page    0
lse_add:            // 1 0 0
    ldadd   x0, x1, [x19]
lse_swap:           // 1 0 0
    casal   x0, x1, [x19]

    cmp     x20, #3
    b.lo    exit
    page    1024, 1088, 1152, 1216
    ptrue   p0.b
    mov     x1, #256
sve_indexed:        // 1 0 0
    ld1w    z0.s, p0/z, [x19, x1, lsl #2]
    add     x2, x19, #1024
    addvl   x2, x2, #2
sve_offset:         // 0 1 0
    st1b    z0.b, p0, [x2, #-2, mul vl]
sve_whole:          // 1 0 0
    ldr     z0, [x2, #-2, mul vl]

exit:
    mov     x8, #93
    mov     x0, #0
    svc     #0

    .balign 8
constant:
    .quad   1

    .bss
    .balign 4096
memory:
    .zero   4096 * 32

    .section .note.GNU-stack, "", %progbits
