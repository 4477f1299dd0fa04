// The life of modules: their versions, their rows, and when their files are given up.
#include "symbols/module.h"

#include "base/clock.h"
#include "symbols/cfi.h"
#include "symbols/debug_info.h"
#include "symbols/functions.h"
#include "symbols/generated.h"

struct module *modules_add(struct modules *modules, const char *path, struct elf_file *file)
{
    struct module *module = NEW(struct module);
    *module = (struct module){
        .modules = modules, .path = format_text("%s", path), .original = module, .file = file};
    module->build_id = bytes_in_hex(elf_file_build_id(file));
    VEC_PUSH(&modules->all, module);
    return module;
}

static struct module *begin_generated(struct modules *modules)
{
    modules->generated = modules_add(modules, "[generated]", NULL);
    modules->generated->generated = generated_new();
    return modules->generated;
}

void modules_end_run(struct modules *modules)
{
    struct module *ended = modules->generated;
    generated_read_names(ended->generated);
    if (ended != modules->first_generated && ended->row)
        generated_move_frames(ended, modules->first_generated);
    begin_generated(modules);
}

struct modules *modules_new(struct profile *profile)
{
    struct modules *modules = NEW(struct modules);
    modules->profile = profile;
    modules->first_generated = begin_generated(modules);
    return modules;
}

static void forget_files(struct module *module)
{
    call_frames_free(module->call_frames);
    module_free_dwarf(module);
    functions_free(module->functions);
    elf_file_free(module->debug_file);
    elf_file_free(module->file);
    module->call_frames = NULL;
    module->functions = NULL;
    module->file = module->debug_file = NULL;
}

void module_check_files(struct module *module)
{
    if (!elf_file_changed(module->file) && !elf_file_changed(module->debug_file))
        return;
    forget_files(module);
    char *text = format_text("%s was overwritten during the recording, so its code has no names",
                             module->path);
    profile_add_note(module->modules->profile, "symbols", text);
    free(text);
}

static void module_free(struct module *module)
{
    forget_files(module);
    generated_free(module->generated);
    free(module->build_id);
    free(module->path);
    free(module);
}

void modules_free(struct modules *modules)
{
    if (!modules)
        return;
    VEC_EACH (module, &modules->all)
        module_free(*module);
    VEC_FREE(&modules->all);
    map_free(&modules->by_mapping);
    map_free(&modules->by_status);
    map_free(&modules->by_name);
    map_free(&modules->versions);
    free(modules);
}

struct module *module_version(struct module *module, unsigned version)
{
    struct module *original = module->original;
    if (version == 0)
        return module;
    union map_value *slot = map_slot(&module->modules->versions, (uintptr_t)original, version);
    if (!slot->pointer) {
        struct module *replacement = modules_add(module->modules, module->path, NULL);
        replacement->original = original;
        replacement->version = version;
        slot->pointer = replacement;
    }
    return slot->pointer;
}

const uint8_t *module_bytes_at(struct place place, size_t size)
{
    module_check_files(place.module->original);
    const struct elf_file *file = place.module->file;
    struct bytes bytes = file ? elf_file_bytes_at(file, place.address) : (struct bytes){0};
    return bytes.size >= size ? bytes.start : NULL;
}

row_id module_row(struct module *module)
{
    if (module->row)
        return module->row;
    struct profile *profile = module->modules->profile;
    const struct elf_file *file = module->original->file;
    int64_t modified = file ? timespec_ns(file->status.st_mtim) : 0;
    const char *build_id = module->original->build_id;
    module->row =
        PROFILE_ADD(profile, modules, .path = profile_add_text(profile, module->path),
                    .build_id = profile_add_text(profile, *build_id ? build_id : NULL),
                    .version = module->version, .modified = modified ? modified : PROFILE_NIL);
    return module->row;
}
