// Routines for copied code, of which each arena gets a copy. They use no stack and leave the flags
// alone. Each is entered by a jump, with x16 and x17 already saved in the lane, and leaves them so.
#include "arch/lane.h"
#include "saved.h"

.macro save_x12_to_x15
    stp     x12, x13, [x18, #SAVED_X12_X13]
    stp     x14, x15, [x18, #SAVED_X14_X15]
.endm

// Has the tracer answer a request, then goes on at `next`. Changes x12 to x15.
.macro ask request, next
    mov     w14, #\request
    adr     x15, \next
    b       wait_for_tracer
.endm

    .section .rodata
    .balign 4
    .globl routines_start, routines_link, routines_find_return, routines_find, routines_next_chunk
    .globl routines_next_feed_chunk, routines_end
routines_start:

// w16 is the site of a link that has no target yet, and x17 is where to try again.
routines_link:
    str     w16, [x18, #LANE_SITE]
    save_x12_to_x15
    ask     REQUEST_LINK, 1f
1:  str     wzr, [x18, #LANE_SITE]
    b       go_to_x17

// A shortcut led a return to the wrong pad. LANE_TARGET is the target.
routines_find_return:
    str     wzr, [x18, #LANE_SITE]

// Likewise for the indirect branch at LANE_SITE.
routines_find:
    save_x12_to_x15
    ldr     x16, [x18, #LANE_TARGET]
    ldr     w14, [x18, #LANE_SITE]
    add     x12, x16, x14, lsl #32
    ldr     x13, multiplier
    mul     x12, x12, x13
    lsr     x12, x12, #32
    ldr     x15, [x18, #LANE_DIRECTORY]
1:  ldr     x13, [x15, #DIRECTORY_MASK]
    and     x12, x12, x13
    add     x12, x12, #1 << DIRECTORY_ENTRY_BITS
    add     x13, x15, x12
    add     x17, x13, #DIRECTORY_PAD
    ldar    x17, [x17]
    cbz     x17, 2f
    ldr     x13, [x13, #DIRECTORY_TARGET]
    eor     x13, x13, x16
    cbnz    x13, 1b
    add     x13, x15, x12
    ldr     x13, [x13, #DIRECTORY_SITE]
    eor     x13, x13, x14
    cbnz    x13, 1b
    add     x13, x15, x12
    ldr     x13, [x13, #DIRECTORY_SHORTCUT]
    str     x17, [x13]
    b       go_to_x17
2:  ask     REQUEST_LOOKUP, 3f
3:  ldr     x17, [x18, #LANE_ANSWER]
    b       go_to_x17

// A chunk of the log is full, and x17 is where to go on.
routines_next_chunk:
    save_x12_to_x15
    add     x13, x18, #LANE_CHUNKS_WRITTEN
    ldr     x12, [x13]
    add     x12, x12, #1
    stlr    x12, [x13]
    and     x14, x12, #LOG_CHUNKS - 1
    ldr     x15, [x18, #LANE_LOG]
    add     x15, x15, x14, lsl #LOG_CHUNK_BITS
    str     x15, [x18, #LANE_CURSOR]
    add     x13, x18, #LANE_CHUNKS_READ
    ldar    x13, [x13]
    sub     x12, x12, x13
    sub     x12, x12, #LOG_CHUNKS - 1
    tbnz    x12, #63, go_to_x17
    str     x17, [x18, #LANE_ANSWER]
    ask     REQUEST_ROOM, go_to_x17

// A chunk of the feed is full, and x17 is where to go on.
routines_next_feed_chunk:
    str     x17, [x18, #LANE_FEED_RESUME]
    save_x12_to_x15
    add     x13, x18, #LANE_FEED_WRITTEN
    ldr     x12, [x13]
    add     x12, x12, #1
    stlr    x12, [x13]
    and     x14, x12, #FEED_CHUNKS - 1
    ldr     x15, [x18, #LANE_FEED]
    add     x15, x15, x14, lsl #FEED_CHUNK_BITS
    mov     x14, #FEED_NUMBERS
    add     x14, x15, x14
    str     x14, [x18, #LANE_FEED_CURSOR]
    add     x15, x15, #FEED_WORDS
    str     x15, [x18, #LANE_FEED_WORDS]
    add     x13, x18, #LANE_FEED_READ
    ldar    x13, [x13]
    sub     x12, x12, x13
    sub     x12, x12, #FEED_CHUNKS - 1
    tbnz    x12, #63, 1f
    str     x17, [x18, #LANE_ANSWER]
    ask     REQUEST_ROOM, 1f
1:  str     xzr, [x18, #LANE_FEED_RESUME]

// The code there may be new to this CPU.
go_to_x17:
    ldp     x12, x13, [x18, #SAVED_X12_X13]
    ldp     x14, x15, [x18, #SAVED_X14_X15]
    isb
    br      x17

// An isb makes a turn take about as long as one with `pause` on x86-64.
wait_for_tracer:
    add     x13, x18, #LANE_REQUEST
    stlr    w14, [x13]
    mov     x12, #0
1:  ldar    w14, [x13]
    cbz     w14, 2f
    isb
    add     x12, x12, #1
    ldr     w14, [x18, #LANE_PATIENCE]
    sub     x14, x12, x14
    tbnz    x14, #63, 1b
    brk     #0
2:  br      x15

multiplier:
    .quad   DIRECTORY_MULTIPLIER
routines_end:

    .section .note.GNU-stack, "", %progbits
