// The unwind entry, as in .eh_frame, for the call in wrap_routine. Its frame pointer points at the
// caller's, which the return address follows.
#define RELATIVE_32 0x1b
#define CFA_DEFINE 0x0c
#define CFA_SAVED 0x80

.macro label name
    .globl  \name
    .hidden \name
\name:
.endm

.macro wrap_unwind_table frame_pointer, return_register
    .balign 8
1:  .long   2f - 1b - 4, 0
    .byte   1                           // version
    .asciz  "zPR"
    .byte   1, 0x78, \return_register   // units of code, and of data (-8)
    .byte   6, RELATIVE_32
    .long   stub_personality - .
    .byte   RELATIVE_32
    .byte   CFA_DEFINE, \frame_pointer, 16
    .byte   CFA_SAVED + \frame_pointer, 2, CFA_SAVED + \return_register, 1
    .balign 8, 0
2:  label   wrap_unwind_entry
    .long   3f - 2b - 4, 2b + 4 - 1b
    .long   wrap_call - ., wrap_return - wrap_call
    .byte   0
    .balign 8, 0
3:  label   stub_thread_table
    .quad   0
.endm
