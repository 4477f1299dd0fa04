#include "symbols/cfi.h"

#include <string.h>

#include "symbols/debug_file.h"
#include "symbols/debug_info.h"
#include "symbols/functions.h"
#include "symbols/inflate.h"

struct call_frames {
    Dwarf_CFI *eh_frame;
    bool has_debug_frame;
    bool is_go;
};

static struct call_frames *call_frames_of(struct module *module)
{
    if (!module->call_frames) {
        module->call_frames = NEW(struct call_frames);
        module->call_frames->eh_frame = dwarf_getcfi_elf(module->file->elf);
        module->call_frames->has_debug_frame =
            has_dwarf_section(module->file, "frame") ||
            has_dwarf_section(module_debug_file(module), "frame");
        module->call_frames->is_go = *elf_file_section_named(module->file, ".go.buildinfo").name;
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

bool module_starts_go_stacks(struct place place)
{
    static const char *const roots[] = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go"};
    struct module *module = place.module->original;
    struct function function;
    if (!module->file || !call_frames_of(module)->is_go ||
        !function_at(module, place.address, &function))
        return false;
    char *name = function_name(module, &function);
    char *abi = name ? strstr(name, ".abi0") : NULL;
    if (abi)
        *abi = '\0';
    bool is_root = false;
    for (size_t index = 0; name && index < COUNT_OF(roots); index++)
        is_root |= strcmp(name, roots[index]) == 0;
    free(name);
    return is_root;
}

void call_frames_free(struct call_frames *frames)
{
    if (frames && frames->eh_frame)
        dwarf_cfi_end(frames->eh_frame);
    free(frames);
}
