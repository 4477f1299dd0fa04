// Nothing in a file is trusted: every count is held against the bytes that are left before it
// sizes an allocation or a loop.
#include "profile/read.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "profile/file.h"
#include "profile/format.h"
#include "profile/schema.h"

#define MAGIC_AS_TEXT "\x89luacpi\r\n"
#define RECORD_AGAIN "; copy or record it again"

// Once `failed`, a cursor yields only zeros.
struct cursor {
    const uint8_t *next;
    size_t left;
    bool failed;
};

static uint64_t give_up(struct cursor *in)
{
    in->left = 0;
    in->failed = true;
    return 0;
}

static uint64_t take_number(struct cursor *in)
{
    uint64_t number = 0;
    for (unsigned shift = 0; in->left > 0 && shift < 64; shift += VARINT_BITS) {
        uint8_t byte = *in->next++;
        in->left--;
        number |= (uint64_t)(byte % VARINT_MORE) << shift;
        if (byte < VARINT_MORE)
            return number;
    }
    return give_up(in);
}

// The number of things that follow, each of which takes at least a byte.
static size_t take_count(struct cursor *in)
{
    uint64_t count = take_number(in);
    return count <= in->left && count < UINT32_MAX ? count : give_up(in);
}

static struct text take_bytes(struct cursor *in)
{
    size_t size = take_count(in);
    struct text bytes = {(const char *)in->next, size};
    in->next += size;
    in->left -= size;
    return bytes;
}

static void take_texts(struct cursor *in, struct profile *profile)
{
    for (size_t id = 1, count = take_count(in); id <= count && !in->failed; id++) {
        struct text text = take_bytes(in);
        if (profile_add_bytes(profile, text.bytes, text.size) != id)
            give_up(in);
    }
}

static bool decode_cells(struct text bytes, struct profile *profile, const struct table *table,
                         const struct column *column)
{
    struct cursor cells = {(const uint8_t *)bytes.bytes, bytes.size, false};
    uint64_t value = 0;
    for (size_t id = 1, rows = table_size(profile, table); id <= rows; id++) {
        void *row = table_row(profile, table, id);
        value += unzigzag(take_number(&cells));
        cell_set(row, column, (int64_t)value);
        if (cell_get(row, column) != (int64_t)value)
            return false;
    }
    return !cells.failed && cells.left == 0;
}

// Skips a column or table that this version does not know.
static void take_column(struct cursor *in, struct profile *profile, const struct table *table)
{
    struct text name = take_bytes(in);
    uint64_t type = take_number(in);
    take_bytes(in); // the table that it refers to, for readers without tables.h
    struct text cells = take_bytes(in);
    const struct column *column = table ? schema_find_column(table, name) : NULL;
    if (column && (type != column->type || !decode_cells(cells, profile, table, column)))
        give_up(in);
}

static void take_table(struct cursor *in, struct profile *profile)
{
    const struct table *table = schema_find_table(take_bytes(in));
    size_t rows = take_count(in);
    size_t columns = take_count(in);
    bool repeated = table && table_size(profile, table) > 0;
    if (repeated || columns == 0 || rows > MOST_ROWS || rows > in->left / columns)
        give_up(in);
    else if (table)
        table_extend(profile, table, rows);
    for (; columns > 0 && !in->failed; columns--)
        take_column(in, profile, table);
}

static char *decode_body(struct profile *profile, struct cursor in)
{
    take_texts(&in, profile);
    for (size_t tables = take_count(&in); tables > 0 && !in.failed; tables--)
        take_table(&in, profile);
    if (in.failed || in.left > 0)
        return format_text("its tables are malformed");
    return profile_check(profile);
}

char *profile_decode(struct profile *profile, const void *bytes, size_t size)
{
    struct file_header header;
    if (size == 0)
        return format_text("is empty" RECORD_AGAIN);
    if (size >= sizeof header && memcmp(bytes, MAGIC_AS_TEXT, strlen(MAGIC_AS_TEXT)) == 0)
        return format_text(
            "had its line ends changed, as if it were text; copy it again as binary");
    if (memcmp(bytes, FORMAT_MAGIC, size < sizeof header.magic ? size : sizeof header.magic) != 0)
        return format_text("is not a luacpi profile; `luacpi record` makes one");
    if (size < sizeof header)
        return format_text("is truncated within its header" RECORD_AGAIN);

    memcpy(&header, bytes, sizeof header);
    struct cursor body = {(const uint8_t *)bytes + sizeof header, size - sizeof header, false};
    if (le32toh(header.version) > FORMAT_VERSION)
        return format_text("has format version %" PRIu32 ", and this luacpi reads up to version "
                           "%d; use a newer luacpi",
                           le32toh(header.version), FORMAT_VERSION);
    if (body.left < le64toh(header.body_size))
        return format_text("is truncated: it has %zu of %" PRIu64 " bytes" RECORD_AGAIN, size,
                           le64toh(header.body_size) + sizeof header);
    if (body.left > le64toh(header.body_size) ||
        crc32_z(0, body.next, body.left) != le32toh(header.checksum))
        return format_text("is corrupt: its checksum is wrong" RECORD_AGAIN);

    char *fault = decode_body(profile, body);
    char *message = fault ? format_text("is corrupt: %s" RECORD_AGAIN, fault) : NULL;
    free(fault);
    return message;
}

static char *decode_descriptor(struct profile *profile, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return format_text("is not a regular file");
    if (status.st_size == 0)
        return profile_decode(profile, "", 0);
    if (status.st_size > (off_t)LARGEST_FILE_MIB << 20)
        return format_text("is larger than %d MiB, the most that a profile may be",
                           LARGEST_FILE_MIB);
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return format_text("cannot be read: %m");
    char *message = profile_decode(profile, bytes, status.st_size);
    munmap(bytes, status.st_size);
    return message;
}

static char *decode_file(struct profile *profile, const char *file)
{
    int descriptor = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a FIFO must not hang us
    if (descriptor < 0 && errno == ENOENT)
        return format_text("does not exist; make a profile with `luacpi record -- PROGRAM`");
    if (descriptor < 0)
        return format_text("cannot be read: %m");
    char *message = decode_descriptor(profile, descriptor);
    close(descriptor);
    return message;
}

char *profile_read(struct profile *profile, const char *path)
{
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    char *file = format_text("%s%s", path, is_folder ? "/" PROFILE_FILE_NAME : "");
    char *fault = decode_file(profile, file);
    char *message = fault ? format_text("%s %s", file, fault) : NULL;
    free(fault);
    free(file);
    return message;
}
