// Brackets a function in assembly, with a size and an entry in the unwind table.
// clang-format off
.macro function name
    .type \name, %function
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm
