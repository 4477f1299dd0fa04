// The part of the emitter that is the same on every architecture.
#include "arch/emit.h"

#include <string.h>

void emit_routines(struct emitter *emitter)
{
    emitter->routines = emit_here(emitter);
    emitter->code.next = mempcpy(emitter->code.next, routines_start, routines_end - routines_start);
}

struct relocated emit_routine(const struct emitter *emitter, const uint8_t *label)
{
    return (struct relocated){emitter->routines.address + (label - routines_start)};
}

struct relocated emit_stub(struct emitter *emitter, uint32_t link, struct jump exit)
{
    struct emitter stub = *emitter;
    stub.code.next = emitter->stubs.next;
    struct relocated start = emit_here(&stub);
    emit_stub_code(&stub, LINK_SITE + link, relocated_at(emitter, exit.local));
    emitter->stubs.next += STUB_SIZE;
    return start;
}

static void publish(struct area *area)
{
    if (area->published < area->next)
        emit_flush(area->published, area->next);
    area->published = area->next;
}

void emit_publish(struct emitter *emitter)
{
    publish(&emitter->code);
    publish(&emitter->stubs);
}

bool emit_redirect(struct emitter *emitter, struct jump jump, struct relocated target)
{
    emit_publish(emitter);
    if (!emit_aim(emitter, jump, target))
        return false;
    emit_flush(jump.local, jump.local + LONGEST_INSTRUCTION);
    return true;
}

void emit_trap_at(const struct emitter *emitter, struct relocated address)
{
    uint8_t *local = (uint8_t *)(address.address - emitter->remote_offset);
    struct emitter patch = {.code.next = local};
    emit_trap(&patch);
    emit_flush(local, patch.code.next);
}
