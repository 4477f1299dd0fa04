// Each way to address memory. A label gives the reads, writes and L1D misses of its instruction.
// Every case has a page of its own, in which only the lines that it warms are cached, so a wrong
// address shows as a miss. One argument adds AVX2, and two add AVX-512.

.macro page warm:vararg
    add     $4096, %rbx
.ifnb \warm
.irp offset, \warm
    movb    \offset(%rbx), %r15b
.endr
.endif
.endm

    .globl _start
_start:
    mov     (%rsp), %r14
    lea     memory(%rip), %rbx
    page    1024
    mov     $100, %ecx
scaled:             // 1 0 0
    mov     224(%rbx,%rcx,8), %rcx
    page    64
    lea     64(%rbx), %r11
modified:           // 1 0 0
    addq    $1, (%r11)
    page
straddling:         // 1 0 1
    mov     60(%rbx), %rax
second_line:        // 0 1 0
    mov     %rax, 64(%rbx)
    page    0
vector:             // 0 1 1
    movups  %xmm0, 49(%rbx)
    page
hint:               // 0 0 0
    prefetcht0 (%rbx)
padding:            // 0 0 0
    nopw    (%rbx)
address_only:       // 0 0 0
    lea     (%rbx), %rax
    movb    memory, %al
relative:           // 1 0 0
    mov     memory(%rip), %eax
    mov     $-1, %rax
    lea     memory+1(%rip), %rdx
narrow:             // 1 0 0
    mov     (%eax,%edx), %eax
    page    128
    mov     $0x180, %eax
table:              // 1 0 0
    xlat

    page    0
    lea     64(%rbx), %rsp
pushing:            // 0 1 0
    push    %rax
popping:            // 1 0 0
    pop     %rax
pushing_memory:     // 1 1 0
    push    (%rbx)
popping_memory:     // 1 1 1
    pop     (%rsp)
calling:            // 0 1 0
    call    returning
    page    512
    lea     512(%rbx), %rbp
leaving:            // 1 0 0
    leave

    page    256
    mov     $158, %eax // arch_prctl(ARCH_SET_FS)
    mov     $0x1002, %edi
    mov     %rbx, %rsi
    syscall
thread_local:       // 1 0 0
    mov     %fs:256, %rax

    page
    lea     (%rbx), %rsi
    lea     2048(%rbx), %rdi
    mov     $200, %ecx
copying:            // 200 200 8
    rep movsb
    page
    lea     1016(%rbx), %rdi
    mov     $24, %ecx
    std
filling_down:       // 0 24 3
    rep stosq
    cld
empty_string:       // 0 0 0
    rep stosb
    page    0
    movb    $1, 9(%rbx)
    mov     %rbx, %rdi
    mov     $1, %eax
    mov     $1000, %ecx
searching:          // 10 0 0
    repne scasb
    lea     63(%rbx), %rsi
    mov     %rbx, %rdi
comparing:          // 2 0 0
    cmpsb
after_comparing:    // 1 0 1
    mov     (%rsi), %al

    page    0, 128
    mov     %rbx, %rax
.rept 40 // more values than a record holds
    mov     (%rax), %rdx
    lea     1(%rax), %rax
.endr
long_block:         // 1 0 0
    mov     88(%rax), %rdx

    cmp     $2, %r14
    jb      exit
    page    0, 512, 1536, 2048
    lea     512(%rbx), %rax
    vmovdqu indices(%rip), %ymm1
    vmovdqu signs(%rip), %ymm2
avx2_gather:        // 5 0 1
    vpgatherdd %ymm2, (%rax,%ymm1,4), %ymm0
    page    0
    vmovdqu signs(%rip), %ymm2
avx2_masked:        // 1 0 0
    vpmaskmovd 40(%rbx), %ymm2, %ymm0

    cmp     $3, %r14
    jb      exit
    page    0, 512, 1536, 2048
    lea     512(%rbx), %rax
    vmovdqu32 indices(%rip), %zmm17
    mov     $0x8027, %edx
    kmovw   %edx, %k1
avx512_scatter:     // 0 5 0
    vpscatterdd %zmm0, (%rax,%zmm17,4){%k1}
avx512_no_element:  // 0 0 0
    vmovdqu8 3000(%rbx), %zmm0{%k1}
    page    64
    mov     $0xff00, %edx
    kmovw   %edx, %k2
avx512_masked:      // 0 1 0
    vmovdqu8 %zmm0, 56(%rbx){%k2}
    page    1024
avx512_compressed_offset: // 1 0 0
    vmovdqu64 1024(%rbx), %zmm0

exit:
    mov     $60, %eax
    xor     %edi, %edi
    syscall

returning:          // 1 0 0
    ret

    .data
indices:
    .long   -128, 0, 256, 600, 700, 384, 800, 800, 0, 0, 0, 0, 0, 0, 0, 1
signs:
    .long   -1, -1, -1, -1, 0, -1, 0, 0

    .bss
    .balign 4096
memory:
    .zero   4096 * 32

    .section .note.GNU-stack, "", @progbits
