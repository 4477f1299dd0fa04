// Probes in a program that runs natively: hooks at instructions and at returns, by breakpoints,
// and redirections to stubs, which need no stop. They follow threads, fork, exec and dlopen.
//
// Several clients can share a run. `thread->data` and `space->data` belong to this folder.
#pragma once

#include "probe/names.h"
#include "probe/stub.h"
#include "tracee/tracee.h"

struct probes;

// A module as one address space has it loaded.
struct image {
    struct module *module;
    uint64_t bias;             // an address in the program, less the ELF virtual address
    remote_address start, end; // of its code
};

// Any of the functions may be NULL.
struct probe_client {
    void *context;
    // None of the image's code has run yet. This is the time to add probes. A child of fork has its
    // parent's images and probes, and is told of none.
    void (*loaded)(void *context, struct thread *thread, const struct image *image);
    void (*unloaded)(void *context, struct thread *thread, const struct image *image);
    // Every event of the loop but the probes' own traps. EVENT_EXEC comes before `loaded`, and
    // EVENT_GONE after the thread's last `left`, and to the client that was added last first.
    void (*event)(void *context, const struct event *event);
    // A stub has called stub_ask, and waits.
    void (*asked)(void *context, struct thread *thread);
    // An exception or a longjmp has taken the thread to the frame with this stack pointer. Each
    // then costs a stop.
    void (*unwound)(void *context, struct thread *thread, remote_address sp);
    // The thread is about to go on after a stop of any kind, which the tracer noticed at this time.
    void (*resumed)(void *context, struct thread *thread, uint64_t clock);
    int64_t tick_ns;    // EVENT_TICK comes at least this often; 0 for no need
    size_t memory_size; // what its stubs get for each thread; 0 if it has no stubs
    bool wraps;         // it uses probe_wrap

    // Set by probes_add_client.
    int index;
    size_t memory_offset;
};

struct probes *probes_new(struct modules *modules);
void probes_add_client(struct probes *probes, struct probe_client *client);
// Spares exceptions and longjmps their stops, where none is going to leave an awaited call.
void probes_expect_returns(struct probes *probes);
// Has a sampler ride along, which gets every event.
void probes_carry(struct probes *probes, struct collector_hooks *passenger);
// As tracee_run. It frees `probes`.
void probes_run(struct probes *probes, const struct launch *launch, struct profile *profile,
                row_id run, struct outcome *outcome);

// Where a client can keep a pointer for a thread, or for its address space. They start as NULL.
void **probe_thread_data(const struct probe_client *client, struct thread *thread);
void **probe_space_data(const struct probe_client *client, struct thread *thread);

// The image that has code at this address, or NULL.
const struct image *probe_image_at(struct thread *thread, remote_address address);

// Breakpoints. A hit costs one stop, or two where no code can be mapped. No thread can slip past.

struct hook {
    // The thread is about to execute the hooked instruction, which its PC is at.
    void (*hit)(struct hook *hook, struct thread *thread);
    // A call given to probe_await_return is over, inner calls first. If it `returned`, the thread
    // is at the return address. If not, an exception, a longjmp or the thread's end left it.
    void (*left)(struct hook *hook, struct thread *thread, void *call, bool returned);
    void *context;
};

// `thread` is any stopped thread of the address space. These fail if the code cannot be written.
// Adding a hook where it is already does nothing.
bool probe_add(struct thread *thread, remote_address address, struct hook *hook);
// For an indirect function (strlen, say) this hooks whichever version gets chosen.
bool probe_add_function(struct thread *thread, const struct image *image,
                        const struct named_function *function, struct hook *hook);
void probe_remove(struct thread *thread, remote_address address, struct hook *hook);

// For a `hit` at a function's first instruction: has `left` called, once, with `call`. The stack
// is not changed. A child of fork does not inherit open calls.
void probe_await_return(struct thread *thread, struct hook *hook, void *call);

// For a `hit`: has the thread come straight back to it, which shows what a stop costs.
void probe_hit_again(struct thread *thread);

// At a function's first instruction, or just after its return: what a stub would be given.
struct stub_frame probe_frame(struct thread *thread);

// Stubs: see stub.h. Each of these gives false or NULL where no code can be mapped, and the first
// two also where the instructions cannot be moved. A breakpoint has to serve then.

// Has `stub` run before the instruction at `address`, which starts a function or is a no-op of at
// least 5 bytes (4 on AArch64). Only for `loaded`. On x86-64 the flags are not kept. `hook`, which
// may be NULL, is hit just as at a breakpoint there, whenever the stub sets `frame->stops`.
bool probe_redirect(const struct probe_client *client, struct thread *thread,
                    remote_address address, stub_function *stub, uint64_t argument,
                    struct hook *hook);
// Whether a loop starts at a function's first instruction. A breakpoint there is hit at each turn,
// but a stub runs only for calls.
bool function_loops_to_entry(struct place entry);
// Has a function called from a wrapper, between two stubs that share one frame. It must take no
// argument on the stack. libgcc can unwind through the wrapper. Only for `loaded`.
bool probe_wrap(const struct probe_client *client, struct thread *thread, remote_address address,
                stub_function *before, stub_function *after, uint64_t argument);
// For the hook of probe_redirect at a function's entry: wraps this one call. The wrapper copies
// `stack_bytes` of arguments, and `after` runs only if the call returns.
bool probe_wrap_call(const struct probe_client *client, struct thread *thread,
                     stub_function *before, stub_function *after, size_t stack_bytes);
// The address of an empty function that is wrapped, or, without `after`, redirected. A stub can
// call it to find out what that costs.
remote_address probe_empty_function(const struct probe_client *client, struct thread *thread,
                                    stub_function *before, stub_function *after, uint64_t argument);

// The tracer's view of the `memory_size` bytes that the thread's stubs get. They start as zeros,
// in a child of fork too, and last from the EVENT_EXEC or EVENT_BORN to the EVENT_GONE.
void *probe_memory(const struct probe_client *client, struct thread *thread);
// Further zeroed memory, for the life of the address space. A child of fork does not get it.
void *probe_share(struct thread *thread, size_t size, remote_address *remote);
