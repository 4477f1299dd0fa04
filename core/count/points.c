// The points at which passes begin and end. A module is searched for them when its code first runs.
#include <sys/mman.h>

#include "arch/lane.h"
#include "count/open_passes.h"

static struct point *add_point(struct passes *passes, struct module *module,
                               struct boundary boundary, struct place chosen)
{
    union map_value *first = map_slot(&passes->points, (uintptr_t)module, boundary.address);
    for (const struct point *known = first->pointer; known; known = known->next)
        if (known->boundary.region == boundary.region && known->boundary.kind == boundary.kind)
            return first->pointer;
    struct point *point = POOL_NEW(&passes->pool, struct point);
    *point = (struct point){boundary, first->pointer, chosen, passes->watched.count};
    if (is_watched(&boundary))
        VEC_PUSH(&passes->watched, point);
    return first->pointer = point;
}

static void scan(struct passes *passes, struct module *module)
{
    if (map_get(&passes->scanned, (uintptr_t)module, 0).number)
        return;
    map_slot(&passes->scanned, (uintptr_t)module, 0)->number = true;
    if (passes->regions)
        VEC_EACH (boundary, region_set_boundaries(passes->regions, module))
            add_point(passes, module, *boundary, (struct place){0});
    function_list watched = {0};
    if (passes->calls)
        passes->calls->choose(passes->calls->watcher, module, &watched);
    VEC_EACH (function, &watched)
        add_point(passes, module,
                  (struct boundary){function->address, BOUNDARY_FUNCTION, function->indirect, 0},
                  (struct place){module, function->address});
    function_list_free(&watched);
}

const struct point *points_at(void *passes, struct place place, bool *alone)
{
    scan(passes, place.module);
    const struct point *first =
        map_get(&((struct passes *)passes)->points, (uintptr_t)place.module, place.address).pointer;
    for (const struct point *point = first; point; point = point->next)
        *alone |= is_marker(&point->boundary);
    return first;
}

void passes_find_entrances(struct counted_thread *thread, address_list *entrances)
{
    struct passes *passes = thread->counter->passes;
    mapping_list mappings = {0};
    thread_read_mappings(thread->thread, &mappings);
    VEC_EACH (mapping, &mappings) {
        if (!(mapping->protection & PROT_EXEC) || !mapping->path[0])
            continue;
        struct place start = modules_locate(thread->counter->modules, thread->thread->tid, mapping);
        scan(passes, start.module);
        MAP_EACH (entry, &passes->points) {
            uint64_t offset = entry->subkey - start.address;
            bool opens = false;
            for (const struct point *point = entry->value.pointer; point; point = point->next)
                opens |= point->boundary.region && point->boundary.kind != BOUNDARY_END;
            if (opens && entry->key == (uintptr_t)start.module &&
                offset < mapping->end - mapping->start)
                VEC_PUSH(entrances, mapping->start + offset);
        }
    }
    mappings_free(&mappings);
}

bool points_stop_at_entry(const struct passes *passes, const struct boundary *boundary)
{
    return !is_marker(boundary) && (passes->all_threads || !is_region(boundary));
}

bool passes_must_stop(const struct passes *passes, const struct span *from, const struct span *to)
{
    for (const struct point *point = from ? from->point : NULL; point; point = point->next)
        if (passes->all_threads && is_marker(&point->boundary))
            return true;
    for (const struct point *point = to ? to->point : NULL; point; point = point->next)
        if (is_watched(&point->boundary) ? point->countdown >= COUNTDOWN_LIMIT
                                         : points_stop_at_entry(passes, &point->boundary))
            return true;
    return false;
}

const struct point *passes_watched_point(const struct span *span)
{
    const struct point *point = span->point;
    while (point && !is_watched(&point->boundary))
        point = point->next;
    return point;
}

void points_add_resolved(struct counted_thread *thread, const struct point *resolver)
{
    struct boundary boundary = resolver->boundary;
    remote_address chosen = syscall_result(thread_registers(thread->thread)); // the same register
    struct span *span = code_find(&thread->space->code, thread->thread, chosen).span;
    if (!span)
        return;
    boundary.address = span->place.address;
    boundary.indirect = false;
    span->point =
        add_point(thread->counter->passes, span->first_version, boundary, resolver->chosen);
    roaming_on_new_code(thread);
}
