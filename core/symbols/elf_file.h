// A 64-bit little-endian ELF file in memory. It holds no descriptor, and nothing in it is trusted.
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct bytes {
    const uint8_t *start; // NULL if absent
    size_t size;
};

struct elf_file {
    Elf *elf;
    char *path;
    struct bytes image;
    struct stat status; // zero if no file is behind the image
    bool mapped;        // so that changes to the file would show in the image
    const Elf64_Phdr *segments;
    size_t segment_count;
};

// Opens a regular file for reading, without touching anything else (a FIFO, a device). -1 if not.
int open_regular_file(const char *path, struct stat *status);

// Each gives NULL for what is not such an ELF file.
struct elf_file *elf_file_read(const char *path, int descriptor, const struct stat *status);
struct elf_file *elf_file_open(const char *path);
struct elf_file *elf_file_adopt(const char *path, void *image, size_t size);
void *elf_image_allocate(size_t size); // for elf_file_adopt; NULL if there is no room
void elf_file_free(struct elf_file *file);

// Whether the file was overwritten in place, after which its image must not be touched.
bool elf_file_changed(const struct elf_file *file);

struct section {
    Elf64_Shdr header;
    const char *name;
    struct bytes bytes; // as stored, so perhaps compressed
};

size_t elf_file_section_count(const struct elf_file *file);
// A section that is missing or damaged has no bytes and an empty name.
struct section elf_file_section(const struct elf_file *file, size_t index);
struct section elf_file_section_named(const struct elf_file *file, const char *name);

const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);
// From an address to the end of what its segment takes from the file.
struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address);
struct bytes elf_file_build_id(const struct elf_file *file);

// The string at `offset` of a string table, or "".
const char *string_at(struct bytes table, size_t offset);
bool bytes_equal(struct bytes left, struct bytes right);
char *bytes_in_hex(struct bytes bytes); // the caller frees it
