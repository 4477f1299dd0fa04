// The seccomp filters that the program puts on itself. One might kill it for a call that luacpi
// injects, so each such call is first tried on a copy.
#pragma once

#include <linux/filter.h>

#include "arch/syscalls.h"
#include "base/memory.h"

struct thread;

// Those of all a process's threads.
typedef VEC(struct sock_fprog) filter_list;

bool sandbox_is_extended_by(const struct syscall *call);
// To be called at the entry to a call.
void sandbox_follow(struct thread *thread, const struct syscall *call);
bool sandbox_permits(const filter_list *filters, const struct syscall *call, uint64_t instruction);

void sandbox_inherit(filter_list *filters, const filter_list *parent);
void sandbox_free(filter_list *filters);
