#include "symbols/generated.h"

#include "base/clock.h"
#include "base/proc_file.h"
#include "symbols/addresses.h"

struct generated *generated_new(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    struct generated *generated = NEW(struct generated);
    generated->since_ns = timespec_ns(now);
    return generated;
}

void generated_free(struct generated *generated)
{
    if (!generated)
        return;
    map_free(&generated->threads);
    VEC_FREE(&generated->processes);
    perf_map_free(&generated->names);
    free(generated);
}

static void note_process(struct generated *generated, pid_t pid)
{
    enum { AS_PROCESS = 1 };
    if (pid && !map_slot(&generated->threads, pid, AS_PROCESS)->number++)
        VEC_PUSH(&generated->processes, pid);
}

void generated_note_thread(struct generated *generated, pid_t tid)
{
    if (map_slot(&generated->threads, tid, 0)->number++)
        return;
    pid_t pid = (pid_t)proc_status_field(tid, "Tgid");
    note_process(generated, (pid_t)proc_status_field(tid, "PPid")); // it may have made the code
    note_process(generated, pid ? pid : tid);
}

void generated_read_names(struct generated *generated)
{
    VEC_EACH (pid, &generated->processes)
        perf_map_read(&generated->names, *pid, generated->since_ns);
    perf_map_finish(&generated->names);
}

struct moved_frame {
    uint64_t address;
    struct frame_row *row;
    int64_t executions; // of the span whose version it has
};

typedef VEC(struct moved_frame) moved_frames;

// A JIT patches its code. A sample goes to the version that ran most often at its address.
static void choose_versions(moved_frames *frames, const struct module *original)
{
    struct profile *profile = original->modules->profile;
    struct map rows = {0};
    VEC_EACH (module, &original->modules->all)
        map_slot(&rows, (*module)->row, 0)->number |= (*module)->original == original;
    SORT_BY_ADDRESS(frames);
    VEC_EACH (span, &profile->spans) {
        if (!map_get(&rows, span->module, 0).number)
            continue;
        uint64_t start = span->address, end = start + profile_text(profile, span->bytes).size;
        for (size_t index = COUNT_UP_TO(frames, start - 1);
             index < frames->count && frames->items[index].address < end; index++) {
            struct moved_frame *frame = &frames->items[index];
            if (span->count > frame->executions) {
                frame->executions = span->count;
                frame->row->module = span->module;
            }
        }
    }
    map_free(&rows);
}

void generated_move_frames(struct module *from, struct module *to)
{
    moved_frames moved = {0};
    VEC_EACH (frame, &from->modules->profile->frames) {
        const struct named_code *here = frame->module == from->row
                                            ? perf_map_at(&from->generated->names, frame->address)
                                            : NULL;
        const struct named_code *there =
            here ? perf_map_counterpart(&to->generated->names, here) : NULL;
        if (there) {
            frame->module = module_row(to);
            frame->address += (int64_t)(there->start - here->start);
            VEC_PUSH(&moved, (struct moved_frame){frame->address, frame, 0});
        }
    }
    if (moved.count)
        choose_versions(&moved, to);
    VEC_FREE(&moved);
}
