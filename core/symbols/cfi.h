// Call frame information, for unwinding.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/modules.h"

// The rules at a place, from .eh_frame or else .debug_frame. NULL if none. The caller frees it.
Dwarf_Frame *module_frame_at(struct place place);

struct call_frames;
void call_frames_free(struct call_frames *frames);
