// The heap collector: every allocation of a native run, with its call stack.
#pragma once

#include "heap/figures.h"
#include "probe/probe.h"

struct heap;

// Joins a run of probes. With no `profile`, it keeps only the figures, and unwinds no stacks.
struct heap *heap_attach(struct probes *probes, struct modules *modules, struct profile *profile,
                         row_id run);
// After probes_run: fills the profile's tables, and frees `heap`.
void heap_finish(struct heap *heap);

const struct probe_client *heap_client(const struct heap *heap);
// For a client that was added after the heap, from the thread's first event to its last.
struct heap_thread_state *heap_thread_state(struct heap *heap, struct thread *thread);
// Whether an allocator has been found in any program so far. If not, the figures mean nothing.
bool heap_is_measured(const struct heap *heap);
