#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

enum { LARGEST_COPY = 16 << 20 };

int open_regular_file(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return -1;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor >= 0 && (fstat(descriptor, status) != 0 || !S_ISREG(status->st_mode))) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

static struct bytes slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (offset > whole.size || size > whole.size - offset)
        return (struct bytes){0};
    return (struct bytes){whole.start + offset, size};
}

static bool is_elf(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB;
}

void *elf_image_allocate(size_t size)
{
    void *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (image == MAP_FAILED)
        return NULL;
    madvise(image, size, MADV_HUGEPAGE);
    return image;
}

struct elf_file *elf_file_adopt(const char *path, void *image, size_t size)
{
    if (!image)
        return NULL;
    struct elf_file *file = NEW(struct elf_file);
    *file = (struct elf_file){.path = format_text("%s", path), .image = {image, size}};
    const Elf64_Ehdr *header = image;
    elf_version(EV_CURRENT);
    if (size >= sizeof *header && is_elf(header))
        file->elf = elf_memory(image, size);
    if (!file->elf) {
        elf_file_free(file);
        return NULL;
    }
    if (header->e_phoff % _Alignof(Elf64_Phdr) == 0) {
        struct bytes table =
            slice(file->image, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
        file->segments = (const Elf64_Phdr *)table.start;
        file->segment_count = table.size / sizeof(Elf64_Phdr);
    }
    return file;
}

// A test or a --prepare command may well `cp` over a file that we still need. Package managers
// rename instead, which leaves a mapping as it was.
static bool deserves_copy(const char *path, size_t size)
{
    return size <= LARGEST_COPY && !starts_with(path, "/usr/") && !starts_with(path, "/lib");
}

static void *copy_file(int descriptor, size_t size)
{
    void *image = elf_image_allocate(size);
    if (image && pread(descriptor, image, size, 0) != (ssize_t)size)
        memset(image, 0, size);
    return image;
}

// libelf takes an image in memory to be writable.
static void *map_file(int descriptor, size_t size)
{
    void *image =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    return image == MAP_FAILED ? NULL : image;
}

struct elf_file *elf_file_read(const char *path, int descriptor, const struct stat *status)
{
    Elf64_Ehdr header;
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header || !is_elf(&header))
        return NULL;
    size_t size = status->st_size;
    bool mapped = !deserves_copy(path, size);
    void *image = mapped ? map_file(descriptor, size) : copy_file(descriptor, size);
    struct elf_file *file = elf_file_adopt(path, image, size);
    if (file) {
        file->status = *status;
        file->mapped = mapped;
    }
    return file;
}

bool elf_file_changed(const struct elf_file *file)
{
    struct stat now;
    if (!file || !file->mapped || stat(file->path, &now) != 0 ||
        now.st_ino != file->status.st_ino || now.st_dev != file->status.st_dev)
        return false;
    return now.st_size != file->status.st_size ||
           timespec_ns(now.st_mtim) != timespec_ns(file->status.st_mtim);
}

struct elf_file *elf_file_open(const char *path)
{
    struct stat status;
    int descriptor = open_regular_file(path, &status);
    if (descriptor < 0)
        return NULL;
    struct elf_file *file = elf_file_read(path, descriptor, &status);
    close(descriptor);
    return file;
}

void elf_file_free(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    munmap((void *)file->image.start, file->image.size);
    free(file->path);
    free(file);
}

size_t elf_file_section_count(const struct elf_file *file)
{
    size_t count;
    return file && elf_getshdrnum(file->elf, &count) == 0 ? count : 0;
}

static struct section nameless_section(const struct elf_file *file, size_t index)
{
    struct section section = {.name = ""};
    if (gelf_getshdr(elf_getscn(file->elf, index), &section.header) &&
        section.header.sh_type != SHT_NOBITS && section.header.sh_size)
        section.bytes = slice(file->image, section.header.sh_offset, section.header.sh_size);
    return section;
}

struct section elf_file_section(const struct elf_file *file, size_t index)
{
    struct section section = nameless_section(file, index);
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) == 0)
        section.name = string_at(nameless_section(file, names).bytes, section.header.sh_name);
    return section;
}

struct section elf_file_section_named(const struct elf_file *file, const char *name)
{
    for (size_t index = 1, count = elf_file_section_count(file); index < count; index++) {
        struct section section = elf_file_section(file, index);
        if (section.bytes.start && strcmp(section.name, name) == 0)
            return section;
    }
    return (struct section){.name = ""};
}

const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
    for (size_t index = 0; index < file->segment_count; index++)
        if (file->segments[index].p_type == type)
            return &file->segments[index];
    return NULL;
}

struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
    for (size_t index = 0; index < file->segment_count; index++) {
        const Elf64_Phdr *segment = &file->segments[index];
        uint64_t skipped = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && skipped < segment->p_filesz)
            return slice(file->image, segment->p_offset + skipped, segment->p_filesz - skipped);
    }
    return (struct bytes){0};
}

struct bytes elf_file_build_id(const struct elf_file *file)
{
    const void *id;
    ssize_t size = file ? dwelf_elf_gnu_build_id(file->elf, &id) : 0;
    return size > 0 ? (struct bytes){id, size} : (struct bytes){0};
}

const char *string_at(struct bytes table, size_t offset)
{
    bool terminated = table.start && offset < table.size && table.start[table.size - 1] == '\0';
    return terminated ? (const char *)table.start + offset : "";
}

bool bytes_equal(struct bytes left, struct bytes right)
{
    return left.size == right.size && (!left.size || !memcmp(left.start, right.start, left.size));
}

char *bytes_in_hex(struct bytes bytes)
{
    char *text = allocate(bytes.size * 2 + 1);
    for (size_t index = 0; index < bytes.size; index++)
        snprintf(text + index * 2, sizeof "ff", "%02x", bytes.start[index]);
    return text;
}
