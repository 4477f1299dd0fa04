// usage: describe_file FILE
// Prints what luacpi would record about an ELF file, of any architecture, if all of its code ran:
//   symbol ADDRESS SIZE WHOLE-ADDRESS STUB NAME
//   line ADDRESS SIZE FILE LINE [INLINED-FUNCTION CALL-LINE]...
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/cfi.h"
#include "symbols/module.h"

static const char *text(const struct profile *profile, text_id id)
{
    return id ? profile_text(profile, id).bytes : "-";
}

static void pretend_all_ran(struct profile *profile, struct module *module)
{
    for (size_t index = 0; module->file && index < module->file->segment_count; index++) {
        const Elf64_Phdr *segment = &module->file->segments[index];
        struct bytes code = elf_file_bytes_at(module->file, segment->p_vaddr);
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || !code.start)
            continue;
        (void)PROFILE_ADD(profile, spans, .module = module_row(module), .address = segment->p_vaddr,
                          .bytes = profile_add_bytes(profile, code.start, code.size));
    }
}

// The engines and the unwinder must see what the table says.
static void check_look_ups(const struct profile *profile, struct module *module)
{
    VEC_EACH (symbol, &profile->symbols) {
        struct function_bounds bounds;
        struct place last = {module, symbol->address + symbol->size - 1};
        if (!symbol->size)
            continue;
        CHECK(module_function_at(last, &bounds));
        CHECK(bounds.start == (uint64_t)symbol->address && bounds.end == last.address + 1);
        CHECK(bounds.entry == (symbol->whole
                                   ? (uint64_t)PROFILE_ROW(profile, symbols, symbol->whole)->address
                                   : bounds.start));
        Dwarf_Frame *frame = module_frame_at(last);
        if (frame)
            printf("frame\t%" PRId64 "\n", symbol->address);
        free(frame);
    }
}

static void print_tables(const struct profile *profile)
{
    VEC_EACH (symbol, &profile->symbols)
        printf("symbol\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%d\t%s\n", symbol->address,
               symbol->size,
               symbol->whole ? PROFILE_ROW(profile, symbols, symbol->whole)->address : 0,
               symbol->stub, text(profile, symbol->name));
    VEC_EACH (line, &profile->lines) {
        printf("line\t%" PRId64 "\t%" PRId64 "\t%s\t%" PRId64, line->address, line->size,
               text(profile, line->file), line->line);
        for (row_id id = line->inlined; id; id = PROFILE_ROW(profile, inlines, id)->outer) {
            const struct inline_row *call = PROFILE_ROW(profile, inlines, id);
            printf("\t%s\t%" PRId64, text(profile, call->name), call->call_line);
        }
        putchar('\n');
    }
}

int main(int count, char **words)
{
    struct stat status;
    CHECK(count == 2 && stat(words[1], &status) == 0);
    struct mapping mapping = {.device = status.st_dev,
                              .inode = status.st_ino,
                              .protection = PROT_EXEC,
                              .path = realpath(words[1], NULL)};
    struct profile *profile = profile_new();
    struct modules *modules = modules_new(profile);
    struct module *module = modules_locate(modules, getpid(), &mapping).module;
    pretend_all_ran(profile, module);
    modules_describe(modules);
    check_look_ups(profile, module);
    print_tables(profile);
    modules_free(modules);
    profile_free(profile);
    free(mapping.path);
    return 0;
}
