// What stubs need in the program: a copy of their code, and memory for each thread.
#include <sys/mman.h>
#include <unistd.h>

#include "probe/probed.h"

// From the linker.
extern const uint8_t __start_luacpi_stubs[], __stop_luacpi_stubs[];

enum { ADDRESS_PAGE = 4096 }; // PC-relative addresses on AArch64 count in these

remote_address stub_address(const struct probed_space *space, const volatile void *stub)
{
    return stub ? space->stubs + ((uintptr_t)stub - (uintptr_t)__start_luacpi_stubs) : 0;
}

void *probe_memory(const struct probe_client *client, struct thread *thread)
{
    uint8_t *memory = probed(thread)->memory.local;
    return memory ? memory + client->memory_offset : NULL;
}

static struct piece share(struct thread *thread, size_t size)
{
    struct shared *shared = &space_of(thread)->shared;
    return shared_map(shared, &shared->data, thread, size, ANYWHERE);
}

void *probe_share(struct thread *thread, size_t size, remote_address *remote)
{
    struct piece piece =
        space_of(thread)->thread_table.local ? share(thread, size) : (struct piece){0};
    *remote = piece.remote;
    return piece.local;
}

static void on_ask(struct hook *hook, struct thread *thread)
{
    (void)hook;
    uint64_t offset = detour_frame(thread).arguments[1] - probed(thread)->memory.remote;
    VEC_EACH (client, &space_of(thread)->probes->clients)
        if ((*client)->memory_offset == offset)
            (*client)->asked((*client)->context, thread);
    syscall_set_result(thread_change_registers(thread), true);
}

static void on_introduction(struct hook *hook, struct thread *thread)
{
    (void)hook;
    struct probed_thread *state = probed(thread);
    struct thread_entry *table = (void *)space_of(thread)->thread_table.local;
    uint64_t key = detour_frame(thread).arguments[1];
    size_t index = thread_table_start(key);
    while (table[index].memory && table[index].key != key + 1)
        index = (index + 1) % THREAD_TABLE_SIZE;
    if (state->entry)
        state->entry->memory = 0;
    state->entry = &table[index];
    state->entry->key = key + 1;
    state->entry->memory = state->memory.remote;
    syscall_set_result(thread_change_registers(thread), (long)state->memory.remote);
}

static void copy_stubs(struct thread *thread)
{
    static struct hook ask_hook = {.hit = on_ask}, introduction_hook = {.hit = on_introduction};
    struct probed_space *space = space_of(thread);
    size_t size = (uintptr_t)__stop_luacpi_stubs - (uintptr_t)__start_luacpi_stubs;
    remote_address room = room_take(thread, ANYWHERE, size + ADDRESS_PAGE);
    remote_address start = room + ((uintptr_t)__start_luacpi_stubs - room) % ADDRESS_PAGE;
    if (!room || !thread_write(thread, start, __start_luacpi_stubs, size))
        return;
    space->stubs = start;
    remote_address ask = stub_address(space, stub_ask_trap);
    remote_address introduction = stub_address(space, stub_introduce_trap);
    breakpoint_add_own(thread, ask, ask, &ask_hook);
    breakpoint_add_own(thread, introduction, introduction, &introduction_hook);
}

static void announce_table(struct thread *thread, remote_address table)
{
    const struct probed_space *space = space_of(thread);
    if (space->stubs)
        thread_write(thread, stub_address(space, &stub_thread_table), &table, sizeof table);
}

void thread_memory_open_space(struct thread *thread)
{
    struct probed_space *space = space_of(thread);
    if (!space->stubs)
        copy_stubs(thread);
    if (space->stubs && !space->released && !shared_open(&space->shared, thread))
        space->thread_table = share(thread, THREAD_TABLE_SIZE * sizeof(struct thread_entry));
    announce_table(thread, space->thread_table.remote);
}

void stubs_turn_off(struct thread *thread)
{
    announce_table(thread, 0);
}

void thread_memory_close_space(struct probed_space *space)
{
    shared_close(&space->shared);
    VEC_FREE(&space->spare_memory);
}

void thread_memory_give(struct thread *thread)
{
    struct probed_space *space = space_of(thread);
    if (!space->thread_table.local)
        return;
    struct piece memory = space->spare_memory.count ? VEC_POP(&space->spare_memory)
                                                    : share(thread, space->probes->memory_size);
    if (!memory.local && !thread->vanished)
        fail("cannot give a new thread the memory that its probes need: the program has run out of "
             "address space, or forbids mremap.");
    if (!memory.local)
        return;
    ((struct thread_header *)memory.local)->self = memory.remote;
    probed(thread)->memory = memory;
    detour_bind_thread(thread, memory.remote);
}

void thread_memory_take_back(struct thread *thread)
{
    struct probed_thread *state = probed(thread);
    struct probed_space *space = space_of(thread);
    if (!state->memory.local || thread->detach || thread->space->users == 1)
        return;
    if (state->entry)
        state->entry->memory = 0;
    if (madvise(state->memory.local, state->memory.size, MADV_REMOVE) == 0)
        VEC_PUSH(&space->spare_memory, state->memory);
}
