#include "symbols/cfi.h"

#include "symbols/debug_file.h"
#include "symbols/debug_info.h"
#include "symbols/inflate.h"

struct call_frames {
    Dwarf_CFI *eh_frame;
    bool has_debug_frame;
};

static struct call_frames *call_frames_of(struct module *module)
{
    if (!module->call_frames) {
        module->call_frames = NEW(struct call_frames);
        module->call_frames->eh_frame = dwarf_getcfi_elf(module->file->elf);
        module->call_frames->has_debug_frame =
            has_dwarf_section(module->file, "frame") ||
            has_dwarf_section(module_debug_file(module), "frame");
    }
    return module->call_frames;
}

Dwarf_Frame *module_frame_at(struct place place)
{
    struct module *module = place.module->original;
    if (!module->file)
        return NULL;
    struct call_frames *frames = call_frames_of(module);
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(frames->eh_frame, place.address, &frame) == 0)
        return frame;
    if (frames->has_debug_frame &&
        dwarf_cfi_addrframe(dwarf_getcfi(module_dwarf(module)), place.address, &frame) == 0)
        return frame;
    return NULL;
}

void call_frames_free(struct call_frames *frames)
{
    if (frames && frames->eh_frame)
        dwarf_cfi_end(frames->eh_frame);
    free(frames);
}
