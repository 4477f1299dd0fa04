// A stub is a C function that runs inside the program, on its stack. All stubs lie in one section
// of luacpi, which is copied there. So a stub can use only other STUB functions and the memory
// that it is given: no variable or constant outside a function, no library, no floating point. Its
// file goes in `stub_sources`, for the compiler's options that this takes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define STUB __attribute__((section("luacpi_stubs")))
#define STUB_EXTERN __attribute__((visibility("hidden"))) // on a declaration
#define STUB_INLINE static inline __attribute__((always_inline))

// The program's registers, on arrival at the redirected address.
struct stub_frame {
    uint64_t arguments[6];
    uint64_t result;         // of a wrapped function, or 0 if it threw; its stub may change it
    uint64_t return_address; // this and the next two are the caller's, at a function's entry
    uint64_t sp, fp;
    uint64_t stops;    // set it to have the `hook` of probe_redirect hit, once the stub is over
    uint64_t notes[2]; // from the stub before a wrapped function to the one after it

    // For stub_runtime.c.
    struct stub_frame *enclosing;
    const struct detour *detour;
};

// `memory` is the thread's, which the tracer sees through probe_memory.
typedef void stub_function(void *memory, struct stub_frame *frame, uint64_t argument);

// Stops the thread for the client's `asked`. Returns false if the tracer has left for good.
STUB_EXTERN bool stub_ask(void *memory);

// Gives stub_clock(), which reads the same clock as emit_clock.
#include "stub_support.h"
