// The tables of a profile. These lists are the only description of them: the C structs, the file,
// merging and the Lua view all follow from here.
//
// A column is one of
//   INTEGER(name)     int64_t; PROFILE_NIL where not measured
//   FLAG(name)        bool
//   TEXT(name)        text_id; any bytes; 0 is nil
//   REF(name, table)  row_id; rows count from 1, and 0 is nil
//
// Addresses are ELF virtual addresses within a module. Generated code has its run-time address.
#pragma once

// The command line, one row per word.
#define ARGUMENT_COLUMNS(INTEGER, FLAG, TEXT, REF) TEXT(text)

// One execution of the program.
#define RUN_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                      \
    TEXT(arch)       /* "x86_64" or "aarch64" */                                                   \
    TEXT(collectors) /* "counts,totals", say */                                                    \
    INTEGER(source)  /* which of several merged recordings it belongs to, from 0 */                \
    INTEGER(rank)    /* nil outside a launcher such as mpirun */                                   \
    INTEGER(ranks)   /* the size of its job */                                                     \
    TEXT(host)       /* nil without a rank */                                                      \
    TEXT(engine)                                                                                   \
    TEXT(sampler)                                                                                  \
    INTEGER(exit_status) /* 128+N after signal N */                                                \
    INTEGER(wall_ns)                                                                               \
    INTEGER(user_ns)                                                                               \
    INTEGER(system_ns)                                                                             \
    INTEGER(bytes_read)                                                                            \
    INTEGER(bytes_written)                                                                         \
    INTEGER(hardware_instructions) /* in user mode, where the machine counts them */

// What a reader should be told about the recording.
#define NOTE_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                     \
    TEXT(topic) /* "side effect", "not counted", ... */                                            \
    TEXT(text)

// Processes and threads come in order of creation, which is how runs are matched.
#define PROCESS_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                  \
    REF(run, runs)                                                                                 \
    REF(parent, processes)                                                                         \
    TEXT(path) /* of the last program that it executed */

#define THREAD_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                   \
    REF(process, processes)                                                                        \
    TEXT(name)                                                                                     \
    INTEGER(executed) /* nil in a run that was only sampled */

#define MODULE_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                   \
    TEXT(path)        /* or "[vdso]", or "[generated]" for all code that no ELF file backs */      \
    TEXT(build_id)    /* hexadecimal */                                                            \
    INTEGER(version)  /* 0, or N for code that was the Nth replacement at its address */           \
    INTEGER(modified) /* when the file was, in ns since 1970 */

// Straight-line code from an address where control arrived up to the next branch, call, return or
// system call. Spans overlap, sharing their ends. An instruction completed as often as the sum of
// `count` over the spans that contain it. Where control was taken away for good (a crash, an exit,
// a signal handler that went elsewhere), the span from that instruction gets a negative count.
// Sampled code that was never counted has no span.
#define SPAN_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                     \
    REF(module, modules)                                                                           \
    INTEGER(address)                                                                               \
    INTEGER(count)                                                                                 \
    INTEGER(returns) /* the part of `count` that came by a return instruction */                   \
    TEXT(bytes)                                                                                    \
    TEXT(lengths) /* one byte for each instruction */                                              \
    TEXT(ending)  /* "branch" (conditional), "jump", "indirect jump", "call", "indirect call",     \
                     "return", "system call", or "none" when the code just goes on or traps */

// A thread's part of each span's count. Absent when the run had a single thread, and for threads
// that ended after the table had reached THREAD_SPAN_LIMIT rows.
#define THREAD_SPAN_COLUMNS(INTEGER, FLAG, TEXT, REF)                                              \
    REF(thread, threads)                                                                           \
    REF(span, spans)                                                                               \
    INTEGER(count)

// Where the last instruction of a span led: both ways of a branch, each target of a jump or call,
// and the instruction after a system call or a span that ends in "none". Returns are in `spans`.
#define EDGE_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                     \
    REF(module, modules)                                                                           \
    INTEGER(address) /* of that last instruction */                                                \
    REF(to_module, modules)                                                                        \
    INTEGER(to_address)                                                                            \
    INTEGER(count)

// Instructions executed beneath an edge that is a call or leaves its function (a tail call, a PLT
// stub's jump). An edge taken again beneath itself adds nothing. Under recursion a function has
// several of its edges open at once; `outer` chains the ones that were, innermost first. For any
// set of one function's edges, then, the rows whose edge is in the set and whose chain has none of
// the set add up to what ran beneath the set, each instruction once.
#define TOTAL_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                    \
    REF(edge, edges)                                                                               \
    REF(outer, totals)                                                                             \
    FLAG(outer_unknown) /* other edges were open, but there were too many chains to keep */        \
    INTEGER(beneath)    /* from the target's first instruction to the return, inclusive */         \
    INTEGER(elsewhere)  /* the part of `beneath` outside the edge's own function */

// A function, or a pair of markers. The figures are sums over the passes of the counted run.
#define REGION_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                   \
    TEXT(name)                                                                                     \
    FLAG(narrows)     /* the other tables have only what ran inside the regions */                 \
    FLAG(all_threads) /* a pass covers every thread, not just the one that makes it */             \
    INTEGER(passes)                                                                                \
    INTEGER(executed)                                                                              \
    INTEGER(branches)                                                                              \
    FLAG(timed_by_stops) /* and not by stubs, so only to within microseconds */                    \
    INTEGER(probe_ns)    /* what was taken off each time */

// A pass. Those of one thread through one region are in order. Where the runs made different
// passes, those of a native run have rows of their own, without `executed`.
#define CAPTURE_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                  \
    REF(region, regions)                                                                           \
    REF(thread, threads)                                                                           \
    INTEGER(executed)                                                                              \
    INTEGER(branches) /* jumps, calls and returns too */                                           \
    FLAG(abandoned)   /* by an exception, a longjmp, or the end of the thread */                   \
    INTEGER(ns)                                                                                    \
    INTEGER(page_faults)                                                                           \
    INTEGER(allocations)                                                                           \
    INTEGER(allocated_bytes)                                                                       \
    INTEGER(frees)

// An event that was to be counted in each pass.
#define COUNTER_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                  \
    TEXT(name)                                                                                     \
    TEXT(unavailable) /* why it was not; otherwise nil */

#define CAPTURE_EVENT_COLUMNS(INTEGER, FLAG, TEXT, REF)                                            \
    REF(capture, captures)                                                                         \
    REF(counter, counters)                                                                         \
    INTEGER(count)                                                                                 \
    FLAG(scaled) /* up from the part of the pass in which the event had a counter */

// What a run sampled on. Its first row is the one that gives cycles.
#define EVENT_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                    \
    REF(run, runs)                                                                                 \
    TEXT(name)                                                                                     \
    FLAG(precise)      /* samples are on the instruction itself, not the one after */              \
    INTEGER(frequency) /* samples asked for per second */                                          \
    INTEGER(clock_hz)  /* where cycles are estimated from CPU time: the measured clock rate */     \
    INTEGER(lost)                                                                                  \
    INTEGER(weight) /* of all its samples; only in a sum of profiles */

// The sampled call stacks, as a tree.
#define FRAME_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                    \
    REF(caller, frames)                                                                            \
    REF(module, modules)                                                                           \
    INTEGER(address) /* the sampled PC; in a caller, the return address less one */                \
    FLAG(truncated)  /* has no caller only because unwinding stopped here */

#define SAMPLE_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                   \
    REF(event, events)                                                                             \
    REF(thread, threads)                                                                           \
    REF(frame, frames)                                                                             \
    INTEGER(count)                                                                                 \
    INTEGER(weight) /* the cycles, or other events, that these samples stand for */

// The call stacks of allocations, likewise.
#define HEAP_FRAME_COLUMNS(INTEGER, FLAG, TEXT, REF)                                               \
    REF(caller, heap_frames)                                                                       \
    REF(module, modules)                                                                           \
    INTEGER(address) /* the return address less one */                                             \
    FLAG(truncated)

// The blocks that one thread allocated from one stack, whichever thread freed them.
#define HEAP_SITE_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                \
    REF(thread, threads)                                                                           \
    REF(frame, heap_frames) /* the allocator's caller; nil if that is no known code */             \
    INTEGER(allocations)                                                                           \
    INTEGER(allocated_bytes)                                                                       \
    INTEGER(frees)                                                                                 \
    INTEGER(short_lived) /* freed before the thread's next allocation */                           \
    INTEGER(peak_blocks) /* held when the run's heap first reached its peak */                     \
    INTEGER(peak_bytes)                                                                            \
    INTEGER(unfreed_blocks) /* held when their process ended */                                    \
    INTEGER(unfreed_bytes)

// A run's heap over time, in periods of equal length. None if it had no allocator to watch.
#define HEAP_PERIOD_COLUMNS(INTEGER, FLAG, TEXT, REF)                                              \
    REF(run, runs)                                                                                 \
    INTEGER(end_ns)                                                                                \
    INTEGER(bytes) /* the most that was held */                                                    \
    INTEGER(allocations)

// The bounds of functions that ran or were sampled. They do not overlap, except labels.
#define SYMBOL_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                   \
    REF(module, modules)                                                                           \
    INTEGER(address)                                                                               \
    INTEGER(size)       /* 0 for a label, which only lends its name to a call target */            \
    TEXT(name)          /* demangled; nil when only the unwind tables know the function */         \
    TEXT(mangled)       /* nil unless it differs */                                                \
    REF(whole, symbols) /* for a cold part, the function that it was split from */                 \
    FLAG(stub)          /* a PLT entry */

// Source positions of address ranges that ran or were sampled. They do not overlap.
#define LINE_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                     \
    REF(module, modules)                                                                           \
    INTEGER(address)                                                                               \
    INTEGER(size)                                                                                  \
    TEXT(file)                                                                                     \
    INTEGER(line)                                                                                  \
    REF(inlined, inlines) /* the innermost inlined call that the range belongs to */

#define INLINE_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                   \
    REF(outer, inlines)                                                                            \
    TEXT(name)                                                                                     \
    TEXT(call_file)                                                                                \
    INTEGER(call_line)

// The levels that the `cache` collector simulated.
#define CACHE_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                    \
    TEXT(name)     /* "l1i", "l1d", "l2", "ll", "dtlb1" or "dtlb2" */                              \
    INTEGER(lines) /* or entries of a TLB; 0 for a level that was left out */                      \
    INTEGER(ways)                                                                                  \
    INTEGER(line_size) /* or the size of a page */                                                 \
    TEXT(origin)       /* "option", "machine" or "assumed" */

#define CACHE_COUNTS(INTEGER)                                                                      \
    INTEGER(reads)                                                                                 \
    INTEGER(writes)                                                                                \
    INTEGER(l1d_misses)                                                                            \
    INTEGER(l1i_misses)                                                                            \
    INTEGER(l2_misses)                                                                             \
    INTEGER(ll_misses)                                                                             \
    INTEGER(dtlb_misses)                                                                           \
    INTEGER(branch_misses)

// What the simulator saw at an instruction. Rows for the same instruction add up.
#define MISS_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                     \
    REF(thread, threads) /* nil for those that ended after the table had THREAD_MISS_LIMIT rows */ \
    REF(module, modules)                                                                           \
    INTEGER(address)                                                                               \
    CACHE_COUNTS(INTEGER)

// A function that --function names, with its clones. Without a module, a name that no code has.
#define WATCHED_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                  \
    TEXT(name)                                                                                     \
    TEXT(plain_name) /* of a C++ function: without parameters and template arguments */            \
    TEXT(pattern)    /* the first --function that names it */                                      \
    REF(module, modules)                                                                           \
    TEXT(file)                                                                                     \
    TEXT(debug_info) /* "definition", "declaration" (in the program), or nil */                    \
    FLAG(inlined)    /* into at least one caller */                                                \
    TEXT(unreadable) /* the parameters that the compiler left no trace of */                       \
    TEXT(similar)    /* for a name that is found nowhere, one that is */

// The calls of one function in one run.
#define CALL_SERIES_COLUMNS(INTEGER, FLAG, TEXT, REF)                                              \
    REF(watched, watched)                                                                          \
    REF(run, runs)                                                                                 \
    TEXT(metrics)          /* that the run was to measure: "time,minor_faults", say */             \
    INTEGER(calls)         /* recorded or not; nil if some of its code could not be probed */      \
    INTEGER(abandoned)     /* of the sample, those that did not return, and so are left out */     \
    INTEGER(resolution_ns) /* times that differ by less are as good as equal */

// A uniform sample of each series. Costs include callees; times are in ns.
#define CALL_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                     \
    REF(series, call_series)                                                                       \
    REF(thread, threads)                                                                           \
    INTEGER(number) /* among the thread's calls of the function, from 1 */                         \
    INTEGER(executed)                                                                              \
    INTEGER(time)                                                                                  \
    INTEGER(allocated_bytes)                                                                       \
    INTEGER(lock_wait)                                                                             \
    INTEGER(lock_hold)                                                                             \
    INTEGER(minor_faults)                                                                          \
    INTEGER(major_faults)

// What a call was given. A feature that could not be read has no row; one row has one value.
#define FEATURE_COLUMNS(INTEGER, FLAG, TEXT, REF)                                                  \
    REF(call, calls)                                                                               \
    TEXT(name)                                                                                     \
    INTEGER(integer)                                                                               \
    INTEGER(real) /* the bits of an IEEE double */                                                 \
    TEXT(label)   /* for a bool, an enum or a type */

// TABLE(name, struct tag, columns). A REF names an earlier table, or an earlier row of its own.
#define PROFILE_TABLES(TABLE)                                                                      \
    TABLE(arguments, argument_row, ARGUMENT_COLUMNS)                                               \
    TABLE(runs, run_row, RUN_COLUMNS)                                                              \
    TABLE(notes, note_row, NOTE_COLUMNS)                                                           \
    TABLE(processes, process_row, PROCESS_COLUMNS)                                                 \
    TABLE(threads, thread_row, THREAD_COLUMNS)                                                     \
    TABLE(modules, module_row, MODULE_COLUMNS)                                                     \
    TABLE(spans, span_row, SPAN_COLUMNS)                                                           \
    TABLE(thread_spans, thread_span_row, THREAD_SPAN_COLUMNS)                                      \
    TABLE(edges, edge_row, EDGE_COLUMNS)                                                           \
    TABLE(totals, total_row, TOTAL_COLUMNS)                                                        \
    TABLE(regions, region_row, REGION_COLUMNS)                                                     \
    TABLE(captures, capture_row, CAPTURE_COLUMNS)                                                  \
    TABLE(counters, counter_row, COUNTER_COLUMNS)                                                  \
    TABLE(capture_events, capture_event_row, CAPTURE_EVENT_COLUMNS)                                \
    TABLE(events, event_row, EVENT_COLUMNS)                                                        \
    TABLE(frames, frame_row, FRAME_COLUMNS)                                                        \
    TABLE(samples, sample_row, SAMPLE_COLUMNS)                                                     \
    TABLE(heap_frames, heap_frame_row, HEAP_FRAME_COLUMNS)                                         \
    TABLE(heap_sites, heap_site_row, HEAP_SITE_COLUMNS)                                            \
    TABLE(heap_periods, heap_period_row, HEAP_PERIOD_COLUMNS)                                      \
    TABLE(watched, watched_row, WATCHED_COLUMNS)                                                   \
    TABLE(call_series, call_series_row, CALL_SERIES_COLUMNS)                                       \
    TABLE(calls, call_row, CALL_COLUMNS)                                                           \
    TABLE(features, feature_row, FEATURE_COLUMNS)                                                  \
    TABLE(symbols, symbol_row, SYMBOL_COLUMNS)                                                     \
    TABLE(inlines, inline_row, INLINE_COLUMNS)                                                     \
    TABLE(lines, line_row, LINE_COLUMNS)                                                           \
    TABLE(caches, cache_row, CACHE_COLUMNS)                                                        \
    TABLE(misses, miss_row, MISS_COLUMNS)

enum { THREAD_SPAN_LIMIT = 2000000, THREAD_MISS_LIMIT = 1000000 };
