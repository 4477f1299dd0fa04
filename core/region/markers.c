#include "region/markers.h"

#include <string.h>
#include <sys/param.h>

#include "include/luacpi.h"
#include "symbols/module.h"

static const char owner[] = "luacpi";
enum { NOTE_ALIGNMENT = 4 };

extern const uint8_t no_op[], no_op_end[];
__asm__(".pushsection .rodata\n.balign 4\nno_op: " LUACPI_NO_OP_ "\nno_op_end:\n.popsection");

// The linker keeps the notes of code that it has discarded.
static bool is_no_op(struct place place)
{
    const uint8_t *code = module_bytes_at(place, no_op_end - no_op);
    return code && memcmp(code, no_op, no_op_end - no_op) == 0;
}

static void add_marker(marker_list *markers, struct module *module, struct bytes content)
{
    struct marker marker;
    if (content.size < sizeof marker.address + 2 || content.start[content.size - 1])
        return;
    memcpy(&marker.address, content.start, sizeof marker.address);
    marker.begins = content.start[sizeof marker.address] == 'B';
    marker.name = (const char *)content.start + sizeof marker.address + 1;
    if (is_no_op((struct place){module, marker.address}))
        VEC_PUSH(markers, marker);
}

void markers_read(marker_list *markers, struct module *module)
{
    if (!module->file)
        return;
    struct bytes notes = elf_file_section_named(module->file, ".note.luacpi").bytes;
    Elf64_Nhdr header;
    for (size_t at = 0; at + sizeof header <= notes.size;) {
        memcpy(&header, notes.start + at, sizeof header);
        const uint8_t *name = notes.start + at + sizeof header;
        size_t content = at + sizeof header + roundup((size_t)header.n_namesz, NOTE_ALIGNMENT);
        at = content + roundup((size_t)header.n_descsz, NOTE_ALIGNMENT);
        if (at > notes.size || header.n_namesz != sizeof owner ||
            memcmp(name, owner, sizeof owner) != 0)
            return;
        if (header.n_type != LUACPI_MARKER_VERSION)
            fail("%s has markers of version %u, and this luacpi knows version %d. Build it with "
                 "the luacpi.h that came with this one.",
                 module->path, header.n_type, LUACPI_MARKER_VERSION);
        add_marker(markers, module, (struct bytes){notes.start + content, header.n_descsz});
    }
}
