#include "symbols/inflate.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdio.h>
#include <zstd.h>

#include "base/background.h"
#include "base/memory.h"
#include "symbols/cursor.h"

enum compression { STORED, ZLIB = ELFCOMPRESS_ZLIB, ZSTD };
enum { NAME_SIZE = 24, BACKGROUND_LIMIT = 64 << 20, HIGHEST_RATIO = 1032 /* deflate's */ };

static const char *const wanted[] = {"info",   "abbrev",   "line", "str",         "line_str",
                                     "ranges", "rnglists", "addr", "str_offsets", "frame"};
enum { FIRST_DWARF_SECTION = 2, SECTION_COUNT = FIRST_DWARF_SECTION + COUNT_OF(wanted) };

// The start of the copy. Its section 1 is `names`.
struct preamble {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    char names[SECTION_COUNT][NAME_SIZE];
};

struct source {
    struct bytes stored;
    enum compression compression;
    uint64_t size;
};

struct inflation {
    const struct elf_file *file;
    struct source sources[COUNT_OF(wanted)];
    struct preamble *image;
    size_t size;
    pthread_t thread;
    bool started;
};

static struct source find_source(const struct elf_file *file, const char *name)
{
    char full_name[NAME_SIZE];
    snprintf(full_name, sizeof full_name, ".debug_%s", name);
    struct section section = elf_file_section_named(file, full_name);
    struct source source = {section.bytes, STORED, section.bytes.size};
    if (section.bytes.start && !(section.header.sh_flags & SHF_COMPRESSED))
        return source;
    struct cursor cursor = cursor_over(section.bytes);
    if (section.bytes.start) { // an Elf64_Chdr
        source.compression = (uint32_t)read_unsigned(&cursor, sizeof(uint64_t));
        source.size = read_unsigned(&cursor, sizeof(uint64_t));
        read_bytes(&cursor, sizeof(uint64_t));
    } else { // GNU's older way
        snprintf(full_name, sizeof full_name, ".zdebug_%s", name);
        cursor = cursor_over(elf_file_section_named(file, full_name).bytes);
        read_bytes(&cursor, strlen("ZLIB"));
        source.compression = ZLIB;
        source.size = be64toh(read_unsigned(&cursor, sizeof(uint64_t)));
    }
    source.stored = read_bytes(&cursor, cursor.end - cursor.next);
    if (cursor.failed || !source.compression || source.size / HIGHEST_RATIO > file->image.size)
        return (struct source){0};
    return source;
}

bool has_dwarf_section(const struct elf_file *file, const char *name)
{
    return find_source(file, name).size > 0;
}

static size_t aligned(size_t size)
{
    return (size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
}

struct inflation *inflation_plan(const struct elf_file *file, bool force)
{
    struct inflation plan = {.file = file, .size = aligned(sizeof(struct preamble))};
    for (size_t index = 0; index < COUNT_OF(wanted); index++) {
        plan.sources[index] = find_source(file, wanted[index]);
        plan.size += aligned(plan.sources[index].size);
        force |= plan.sources[index].compression != STORED;
    }
    return force ? memcpy(NEW(struct inflation), &plan, sizeof plan) : NULL;
}

static bool expand(const struct source *source, void *to)
{
    struct bytes from = source->stored;
    if (source->compression == STORED)
        return from.start && memcpy(to, from.start, from.size);
    if (source->compression == ZSTD)
        return ZSTD_decompress(to, source->size, from.start, from.size) == source->size;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool done =
        decompressor && libdeflate_zlib_decompress(decompressor, from.start, from.size, to,
                                                   source->size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return done;
}

static void write_headers(struct preamble *image, const struct elf_file *file)
{
    image->header = *(const Elf64_Ehdr *)file->image.start;
    image->header.e_phoff = image->header.e_phnum = 0;
    image->header.e_shoff = offsetof(struct preamble, sections);
    image->header.e_shnum = SECTION_COUNT;
    image->header.e_shstrndx = 1;
    image->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = offsetof(struct preamble, names),
                                      .sh_size = sizeof image->names};
}

static void *make_copy(void *argument)
{
    struct inflation *inflation = argument;
    struct preamble *image = elf_image_allocate(inflation->size);
    if (!image)
        return NULL;
    write_headers(image, inflation->file);
    size_t offset = aligned(sizeof *image);
    for (size_t index = 0; index < COUNT_OF(wanted); index++) {
        const struct source *source = &inflation->sources[index];
        size_t section = FIRST_DWARF_SECTION + index;
        snprintf(image->names[section], NAME_SIZE, ".debug_%s", wanted[index]);
        image->sections[section] =
            (Elf64_Shdr){.sh_name = section * NAME_SIZE,
                         .sh_type = SHT_PROGBITS,
                         .sh_offset = offset,
                         .sh_size = expand(source, (char *)image + offset) ? source->size : 0};
        offset += aligned(source->size);
    }
    return inflation->image = image;
}

void inflation_start(struct inflation *inflation)
{
    inflation->started = inflation->size <= BACKGROUND_LIMIT &&
                         background_start(&inflation->thread, make_copy, inflation) == 0;
}

struct elf_file *inflation_finish(struct inflation *inflation)
{
    if (inflation->started)
        pthread_join(inflation->thread, NULL);
    else
        make_copy(inflation);
    struct elf_file *copy =
        elf_file_adopt(inflation->file->path, inflation->image, inflation->size);
    free(inflation);
    return copy;
}

void inflation_cancel(struct inflation *inflation)
{
    if (inflation && inflation->started)
        elf_file_free(inflation_finish(inflation));
    else
        free(inflation);
}
