// Routines for copied code, of which each arena gets a copy. They use no stack. Each is entered by
// a jump, with the registers that it names already saved in the lane.
#include "arch/lane.h"
#include "saved.h"

.macro save_rax_rdx_flags
    mov     %rax, %gs:SAVED_RAX
    mov     %rdx, %gs:SAVED_RDX
    lahf
    seto    %al
    mov     %eax, %gs:SAVED_FLAGS
.endm

// Has the tracer answer a request, then goes on at `next`. Changes rax, rcx and rdx.
.macro ask request, next
    mov     $\request, %eax
    lea     \next(%rip), %rdx
    jmp     wait_for_tracer
.endm

    .section .rodata
    .globl routines_start, routines_link, routines_find_return, routines_find, routines_next_chunk
    .globl routines_wrong_return, routines_next_feed_chunk, routines_end
routines_start:

// LANE_SITE is a link that has no target yet.
routines_link:
    mov     %rcx, %gs:SAVED_RCX
    save_rax_rdx_flags
    ask     REQUEST_LINK, 1f
1:  mov     %gs:SAVED_RCX, %rcx
    movl    $RETURN_SITE, %gs:LANE_SITE
    jmp     go_to_answer

// A return's shortcut led to no pad, or to the wrong one, which has taken the stack pointer back
// from rcx. rcx is saved, and the target is on the stack.
routines_find_return:
    mov     %rcx, %rsp
routines_wrong_return:
    mov     %r11, %gs:SAVED_R11
    mov     (%rsp), %r11
    movl    $RETURN_SITE, %gs:LANE_SITE

// Likewise for the indirect branch at LANE_SITE. rcx and r11 are saved, and r11 is the target.
routines_find:
    save_rax_rdx_flags
    mov     %gs:LANE_SITE, %eax
    shl     $32, %rax
    add     %r11, %rax
    movabs  $DIRECTORY_MULTIPLIER, %rcx
    imul    %rcx, %rax
    shr     $32, %rax
    mov     %gs:LANE_DIRECTORY, %rdx
1:  and     DIRECTORY_MASK(%rdx), %rax
    add     $1 << DIRECTORY_ENTRY_BITS, %rax
    mov     DIRECTORY_PAD(%rdx,%rax), %rcx
    jrcxz   2f
    cmp     DIRECTORY_TARGET(%rdx,%rax), %r11
    jne     1b
    mov     %rcx, %gs:LANE_ANSWER
    mov     %gs:LANE_SITE, %ecx
    cmp     DIRECTORY_SITE(%rdx,%rax), %rcx
    jne     1b
    mov     DIRECTORY_SHORTCUT(%rdx,%rax), %rcx
    mov     %gs:LANE_ANSWER, %rax
    mov     %rax, (%rcx)
    jmp     3f
2:  mov     %r11, %gs:LANE_TARGET
    ask     REQUEST_LOOKUP, 3f
3:  cmpl    $RETURN_SITE, %gs:LANE_SITE
    cmove   %gs:SAVED_R11, %r11
    mov     %rsp, %rcx
    jmp     go_to_answer

// A chunk of the log is full. rcx and r11 are saved, and r11 is where to go on.
routines_next_chunk:
    save_rax_rdx_flags
    mov     %r11, %gs:LANE_ANSWER
    mov     %gs:LANE_CHUNKS_WRITTEN, %rax
    inc     %rax
    mov     %rax, %gs:LANE_CHUNKS_WRITTEN
    mov     %rax, %rcx
    and     $LOG_CHUNKS - 1, %ecx
    shl     $LOG_CHUNK_BITS, %ecx
    add     %gs:LANE_LOG, %rcx
    mov     %rcx, %gs:LANE_CURSOR
    sub     %gs:LANE_CHUNKS_READ, %rax
    cmp     $LOG_CHUNKS - 1, %rax
    jb      go_to_answer
    ask     REQUEST_ROOM, go_to_answer

// A chunk of the feed is full. rcx is saved, and is where to go on.
routines_next_feed_chunk:
    mov     %rcx, %gs:LANE_FEED_RESUME
    save_rax_rdx_flags
    mov     %rcx, %gs:LANE_ANSWER
    mov     %gs:LANE_FEED_WRITTEN, %rax
    inc     %rax
    mov     %rax, %gs:LANE_FEED_WRITTEN
    mov     %rax, %rcx
    and     $FEED_CHUNKS - 1, %ecx
    shl     $FEED_CHUNK_BITS, %ecx
    add     %gs:LANE_FEED, %rcx
    add     $FEED_NUMBERS, %rcx
    mov     %rcx, %gs:LANE_FEED_CURSOR
    add     $FEED_WORDS - FEED_NUMBERS, %rcx
    mov     %rcx, %gs:LANE_FEED_WORDS
    sub     %gs:LANE_FEED_READ, %rax
    cmp     $FEED_CHUNKS - 1, %rax
    jb      1f
    ask     REQUEST_ROOM, 1f
1:  movq    $0, %gs:LANE_FEED_RESUME

go_to_answer:
    mov     %gs:SAVED_FLAGS, %eax
    add     $0x7f, %al // overflows if it is 1
    sahf
    mov     %gs:SAVED_RAX, %rax
    mov     %gs:SAVED_RDX, %rdx
    jmp     *%gs:LANE_ANSWER

wait_for_tracer:
    mov     %eax, %gs:LANE_REQUEST
    xor     %ecx, %ecx
1:  cmpl    $0, %gs:LANE_REQUEST
    je      2f
    pause
    inc     %ecx
    cmp     %gs:LANE_PATIENCE, %ecx
    jb      1b
    int3
2:  jmp     *%rdx

routines_end:

    .section .note.GNU-stack, "", @progbits
