// What the files of this folder share.
#pragma once

#include "probe/probe.h"
#include "probe/stub_runtime.h"
#include "tracee/shared.h"

enum { CLIENT_LIMIT = 4 };

struct probes {
    struct modules *modules;
    VEC(struct probe_client *) clients;
    size_t memory_size; // for each thread; 0 if no client has stubs
    struct map choices; // a hook's companion, which waits at resolvers
    bool expects_returns;
    struct collector_hooks hooks;
    struct collector_hooks *passenger; // or NULL
};

// It is never forgotten while its code is mapped: a thread's trap may yet be on its way.
struct breakpoint {
    remote_address address;
    remote_address shown; // to hooks: the same, but for the trap in a detour
    remote_address copy;  // of the instruction, followed by a jump back; or 0
    remote_address copy_end;
    uint8_t bytes[LONGEST_INSTRUCTION];
    struct instruction instruction;
    bool armed;
    bool on_no_op; // in code of ours
    VEC(struct hook *) hooks;
};

// Executable memory of ours. It is private, so a child of fork has a copy.
struct room {
    remote_address next, end;
};

// Where an exception or a longjmp can be seen.
struct exit {
    remote_address address;
    struct hook *hook;
};

struct probed_space {
    struct probes *probes;
    void *data[CLIENT_LIMIT];
    VEC(struct image) images;
    struct map breakpoints; // by address
    struct map patched;     // the addresses of the bytes that jumps to detours have replaced
    struct map wrappers;    // of single calls, by where they lead and by client
    VEC(struct room) rooms;
    bool lacks_rooms, released;
    enum resume usual_resume;

    VEC(struct exit) exits;
    bool exits_armed;
    size_t open_calls;
    struct map awaited; // how many of them return to an address

    remote_address stubs; // the copy of their section, or 0
    struct shared shared;
    struct piece thread_table; // `local` is NULL if stubs are off
    VEC(struct piece) spare_memory;
};

struct open_call {
    struct hook *hook;
    void *call;
    remote_address return_address, sp; // as after the return
};

struct probed_thread {
    void *data[CLIENT_LIMIT];
    struct piece memory;
    struct thread_entry *entry;
    VEC(struct open_call) calls;
    remote_address last_breakpoint;
    // While hooks run: the breakpoint, and where to go on; 0 to pass its instruction.
    remote_address hit, onward;
    int calls_to_trace; // while the dynamic loader is at work
    long traced_call;

    struct {
        int steps_left;
        remote_address entry, sp;
    } jump; // a longjmp that is being stepped through
};

static inline struct probed_space *space_of(const struct thread *thread)
{
    return thread->space->data;
}

static inline struct probed_thread *probed(const struct thread *thread)
{
    return thread->data;
}

// breakpoints.c

// Adds it unarmed if it is new. NULL if there is no code.
struct breakpoint *breakpoint_at(struct thread *thread, remote_address address);
// For a no-op in code of ours. The hook finds the thread at `shown`.
void breakpoint_add_own(struct thread *thread, remote_address address, remote_address shown,
                        struct hook *hook);
bool breakpoint_arm(struct thread *thread, struct breakpoint *breakpoint, bool armed);
// Returns false if the signal is the program's.
bool breakpoints_on_signal(struct thread *thread, const siginfo_t *signal);
void breakpoints_inherit(struct thread *child, const struct probed_space *parent);
void breakpoints_lift(struct thread *thread);
void breakpoints_forget(struct probed_space *space, remote_address start, remote_address end);

// returns.c

void returns_on_load(struct thread *thread, const struct image *image);
void returns_on_unload(struct probed_space *space, const struct image *image);
// Before the hooks of any breakpoint.
void returns_on_breakpoint(struct thread *thread, remote_address address);
// Returns false if no step was asked for.
bool returns_on_step(struct thread *thread);
void returns_end_stepping(struct thread *thread);
void returns_abandon_all(struct thread *thread);

// images.c

void images_on_exec(struct thread *thread);
void images_on_syscall(struct thread *thread, bool entry);

// rooms.c

// Room for code within reach of `near`, which is ANYWHERE if that does not matter. 0 if none.
remote_address room_take(struct thread *thread, remote_address near, size_t size);
// Unused bytes at the edge of the image's own code, the same each time. 0 if none.
remote_address room_borrow(struct thread *thread, remote_address near, size_t size);

enum { DRAFT_SIZE = 768 };

// Code that is being written for the program's `address`.
struct draft {
    alignas(uint64_t) uint8_t bytes[DRAFT_SIZE];
    struct emitter emitter;
};

struct emitter *draft_start(struct draft *draft, remote_address address);

bool draft_write(struct draft *draft, struct thread *thread);

// thread_memory.c

// Copies the stubs into the space, unless it has its parent's, and opens the shared memory.
void thread_memory_open_space(struct thread *thread);
void thread_memory_close_space(struct probed_space *space);
void thread_memory_give(struct thread *thread);
void thread_memory_take_back(struct thread *thread);
void stubs_turn_off(struct thread *thread);
// Where the space has its copy of a stub or a routine.
remote_address stub_address(const struct probed_space *space, const volatile void *stub);

// detours.c

void detours_on_load(struct thread *thread, const struct image *image);
