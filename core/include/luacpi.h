/* Markers for the regions that luacpi measures. For C and C++, with GCC or Clang. Copy this file
 * into your project; there is nothing to link.
 *
 *     LUACPI_BEGIN("parse");
 *     tree = parse(text);
 *     LUACPI_END("parse");
 *
 * The name is a string literal. A marker is one no-op instruction, which the compiler moves no
 * memory access across, and a note in the file that says where it is. Where luacpi does not run,
 * or with -DLUACPI_DISABLE, it is nothing at all.
 */
#ifndef LUACPI_H
#define LUACPI_H

/* The note's owner is "luacpi" and its type is this version. It holds the address of the no-op in
 * 8 bytes, then 'B' or 'E', then the name. */
#define LUACPI_MARKER_VERSION 1

#if defined(__linux__) && defined(__LP64__) && !defined(LUACPI_DISABLE)
#if defined(__x86_64__)
#define LUACPI_NO_OP_ ".byte 0x0f, 0x1f, 0x44, 0x00, 0x00" /* long enough to become a jump */
#elif defined(__aarch64__)
#define LUACPI_NO_OP_ "nop"
#endif
#endif

#define LUACPI_QUOTE_(text) #text

/* clang-format off */
#ifdef LUACPI_NO_OP_
#define LUACPI_MARKER_(version, side, name)                                                        \
    do {                                                                                           \
        __asm__ __volatile__("" : : : "memory");                                                   \
        __asm__ __volatile__("990: " LUACPI_NO_OP_ "\n"                                            \
                             ".pushsection .note.luacpi, \"?\", \"note\"\n"                        \
                             ".balign 4\n"                                                         \
                             ".4byte 7, 992f - 991f, " LUACPI_QUOTE_(version) "\n"                 \
                             ".asciz \"luacpi\"\n"                                                 \
                             ".balign 4\n"                                                         \
                             "991: .8byte 990b\n"                                                  \
                             ".ascii \"" side "\"\n"                                               \
                             ".ascii " LUACPI_QUOTE_(name) "\n"                                    \
                             ".byte 0\n"                                                           \
                             "992: .balign 4\n"                                                    \
                             ".popsection");                                                       \
        __asm__ __volatile__("" : : : "memory");                                                   \
    } while (0)
#else
#define LUACPI_MARKER_(version, side, name) ((void)0)
#endif
/* clang-format on */

#define LUACPI_BEGIN(name) LUACPI_MARKER_(LUACPI_MARKER_VERSION, "B", name)
#define LUACPI_END(name) LUACPI_MARKER_(LUACPI_MARKER_VERSION, "E", name)

#endif
