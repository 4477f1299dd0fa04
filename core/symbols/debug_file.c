#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <string.h>

#define DEBUG_ROOT "/usr/lib/debug"

// Takes `path`. A build ID is the better proof, and the cheaper; the checksum serves without one.
static struct elf_file *open_matching(char *path, struct bytes build_id, const uint32_t *checksum)
{
    struct elf_file *file = elf_file_open(path);
    free(path);
    if (!file)
        return NULL;
    struct bytes found_id = elf_file_build_id(file);
    if (build_id.size && found_id.size
            ? bytes_equal(build_id, found_id)
            : checksum && *checksum == libdeflate_crc32(0, file->image.start, file->image.size))
        return file;
    elf_file_free(file);
    return NULL;
}

static struct elf_file *open_by_build_id(struct bytes build_id)
{
    if (!build_id.size)
        return NULL;
    char *hex = bytes_in_hex(build_id);
    char *path = format_text(DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex, hex + 2);
    free(hex);
    return open_matching(path, build_id, NULL);
}

static char *path_beside(const char *root, const char *path, const char *folder, const char *name)
{
    return format_text("%s%.*s%s%s", root, (int)(basename(path) - path), path, folder, name);
}

static struct elf_file *open_by_debuglink(const struct elf_file *file)
{
    static const struct {
        const char *root, *folder;
    } places[] = {{"", ".debug/"}, {DEBUG_ROOT, ""}, {"", ""}};
    uint32_t checksum;
    const char *name = dwelf_elf_gnu_debuglink(file->elf, &checksum);
    struct elf_file *found = NULL;
    for (size_t index = 0; name && !found && index < COUNT_OF(places); index++)
        found =
            open_matching(path_beside(places[index].root, file->path, places[index].folder, name),
                          elf_file_build_id(file), &checksum);
    return found;
}

struct elf_file *module_debug_file(struct module *module)
{
    if (!module->debug_file_sought && module->file) {
        module->debug_file_sought = true;
        module->debug_file = open_by_build_id(elf_file_build_id(module->file));
        if (!module->debug_file)
            module->debug_file = open_by_debuglink(module->file);
    }
    return module->debug_file;
}

struct elf_file *open_shared_debug_file(const struct elf_file *file)
{
    struct bytes link = elf_file_section_named(file, ".gnu_debugaltlink").bytes;
    const char *name = (const char *)link.start; // the build ID follows it
    size_t name_size = name ? strnlen(name, link.size) + 1 : 0;
    if (!name || name_size >= link.size)
        return NULL;
    struct bytes build_id = {link.start + name_size, link.size - name_size};
    struct elf_file *found = open_by_build_id(build_id);
    return found ? found
                 : open_matching(path_beside("", *name == '/' ? "" : file->path, "", name),
                                 build_id, NULL);
}
