// Call frame information, for unwinding.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/modules.h"

// The rules at a place, from .eh_frame or else .debug_frame. NULL if none. The caller frees it.
Dwarf_Frame *module_frame_at(struct place place);

// Whether the place is in the first function of a goroutine or of a Go thread. Go's tables give
// those a caller like any other.
bool module_starts_go_stacks(struct place place);

struct call_frames;
void call_frames_free(struct call_frames *frames);
