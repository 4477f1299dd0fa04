// Finds the file behind a mapping. Files with the same name and contents are one module, so that
// runs still match when the program is rebuilt or unpacked afresh between them.
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/debug_info.h"
#include "symbols/generated.h"

// Every 64-bit process gets the same vDSO, so ours will do. Its section headers come last.
static struct module *vdso_module(struct modules *modules)
{
    if (modules->vdso)
        return modules->vdso;
    const Elf64_Ehdr *header = (void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(*-int-to-ptr)
    struct elf_file *file = NULL;
    if (header) {
        size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
        void *copy = elf_image_allocate(size);
        file = elf_file_adopt("[vdso]", copy ? memcpy(copy, header, size) : NULL, size);
    }
    return modules->vdso = modules_add(modules, "[vdso]", file);
}

// On overlayfs and btrfs, stat and the memory map can name one file differently. Mapping the file
// here shows what the memory map calls it.
static bool is_mapped_file(int descriptor, const struct stat *status, const struct mapping *mapping)
{
    if (status->st_ino == mapping->inode)
        return true;
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (page == MAP_FAILED)
        return false;
    mapping_list ours = {0};
    mappings_read(&ours, getpid());
    const struct mapping *probe = mappings_find(&ours, (uintptr_t)page);
    bool same = probe && probe->inode == mapping->inode && probe->device == mapping->device;
    mappings_free(&ours);
    munmap(page, 1);
    return same;
}

static int open_mapped_file(pid_t pid, const struct mapping *mapping, const char *path,
                            struct stat *status)
{
    char *candidates[] = {
        format_text("%s", path),
        format_text("/proc/%d/exe", pid),
        format_text("/proc/%d/root%s", pid, path),
        format_text("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start, mapping->end),
    };
    int descriptor = -1;
    for (size_t index = 0; index < COUNT_OF(candidates); index++) {
        if (descriptor < 0 && (descriptor = open_regular_file(candidates[index], status)) >= 0 &&
            !is_mapped_file(descriptor, status, mapping)) {
            close(descriptor);
            descriptor = -1;
        }
        free(candidates[index]);
    }
    return descriptor;
}

// Takes `file`, which is NULL if it could not be read.
static struct module *module_with_contents(struct modules *modules, const char *path,
                                           struct elf_file *file)
{
    const char *name = file ? basename(path) : path;
    uint64_t key = hash_bytes(name, strlen(name)) + (file ? file->image.size : 0);
    for (uint64_t serial = 0;; serial++) {
        union map_value *slot = map_slot(&modules->by_name, key, serial);
        struct module *known = slot->pointer;
        if (!known)
            return slot->pointer = modules_add(modules, path, file);
        module_check_files(known);
        if (!file || (known->file && bytes_equal(file->image, known->file->image))) {
            elf_file_free(file);
            return known;
        }
    }
}

static struct module *module_of_file(struct modules *modules, const char *path, int descriptor,
                                     const struct stat *status)
{
    uint64_t facts[] = {status->st_dev, status->st_size, status->st_ctim.tv_sec,
                        status->st_ctim.tv_nsec};
    union map_value *known =
        map_slot(&modules->by_status, status->st_ino, hash_bytes(facts, sizeof facts));
    if (!known->pointer) {
        struct elf_file *file = elf_file_read(path, descriptor, status);
        known->pointer = file ? module_with_contents(modules, path, file) : modules->generated;
    }
    return known->pointer;
}

static bool is_anonymous(const struct mapping *mapping)
{
    static const char *const disguises[] = {"//anon", "/memfd:", "/dev/zero", "/SYSV",
                                            "/anon_hugepage"};
    for (size_t index = 0; index < COUNT_OF(disguises); index++)
        if (starts_with(mapping->path, disguises[index]))
            return true;
    return mapping->path[0] != '/';
}

// The memory map marks deleted files, and writes newlines in octal.
static char *plain_path(const char *spelling)
{
    static const char mark[] = " (deleted)", newline[] = "\\012";
    char *path = allocate(strlen(spelling) + 1);
    for (char *next = path; *spelling && strcmp(spelling, mark) != 0; next++) {
        bool escaped = starts_with(spelling, newline);
        *next = (char)(escaped ? '\n' : *spelling);
        spelling += escaped ? strlen(newline) : 1;
    }
    return path;
}

static struct module *module_of_mapping(struct modules *modules, pid_t pid,
                                        const struct mapping *mapping)
{
    if (strcmp(mapping->path, "[vdso]") == 0)
        return vdso_module(modules);
    if (is_anonymous(mapping))
        return modules->generated;
    char *path = plain_path(mapping->path);
    union map_value *last = map_slot(&modules->by_mapping, mapping->device, mapping->inode);
    struct stat status;
    int descriptor = open_mapped_file(pid, mapping, path, &status);
    if (descriptor >= 0) {
        last->pointer = module_of_file(modules, path, descriptor, &status);
        close(descriptor);
    } else if (!last->pointer) { // JITs share unlinked files; loaders map privately
        last->pointer =
            mapping->shared ? modules->generated : module_with_contents(modules, path, NULL);
    }
    free(path);
    return last->pointer;
}

// Segments can share a page of the file (lld packs them), so the protection has to decide.
static uint64_t address_of_mapping(const struct elf_file *file, const struct mapping *mapping)
{
    uint64_t address = mapping->offset, page_mask = getpagesize() - 1;
    int best = 0;
    for (size_t index = 0; file && index < file->segment_count; index++) {
        const Elf64_Phdr *segment = &file->segments[index];
        if (segment->p_type != PT_LOAD || mapping->offset < (segment->p_offset & ~page_mask) ||
            mapping->offset >= segment->p_offset + segment->p_filesz)
            continue;
        int fit = 1 + 2 * (!(segment->p_flags & PF_X) == !(mapping->protection & PROT_EXEC)) +
                  (!(segment->p_flags & PF_W) == !(mapping->protection & PROT_WRITE));
        if (fit > best) {
            best = fit;
            address = segment->p_vaddr - segment->p_offset + mapping->offset;
        }
    }
    return address;
}

struct place modules_locate(struct modules *modules, pid_t pid, const struct mapping *mapping)
{
    struct module *module = module_of_mapping(modules, pid, mapping);
    if (module->generated) { // perhaps an earlier run's
        generated_note_thread(modules->generated->generated, pid);
        return (struct place){modules->generated, mapping->start};
    }
    module_check_files(module);
    if (mapping->protection & PROT_EXEC)
        module_expect_dwarf(module);
    return (struct place){module, address_of_mapping(module->file, mapping)};
}
