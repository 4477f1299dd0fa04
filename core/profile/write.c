// Saving a profile.
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "profile/file.h"
#include "profile/format.h"
#include "profile/schema.h"

typedef VEC(uint8_t) buffer;

static void put_number(buffer *out, uint64_t number)
{
    for (; number >= VARINT_MORE; number >>= VARINT_BITS)
        VEC_PUSH(out, number | VARINT_MORE);
    VEC_PUSH(out, number);
}

static void put_bytes(buffer *out, const void *bytes, size_t size)
{
    put_number(out, size);
    VEC_RESERVE(out, out->count + size);
    if (size)
        memcpy(out->items + out->count, bytes, size);
    out->count += size;
}

static void put_name(buffer *out, const char *name)
{
    put_bytes(out, name, strlen(name));
}

static void put_column(buffer *out, const struct profile *profile, const struct table *table,
                       const struct column *column)
{
    buffer cells = {0};
    uint64_t previous = 0;
    for (size_t id = 1, rows = table_size(profile, table); id <= rows; id++) {
        uint64_t value = cell_get(table_row(profile, table, id), column);
        put_number(&cells, zigzag(value - previous));
        previous = value;
    }
    put_name(out, column->name);
    put_number(out, column->type);
    put_name(out, column->type == COLUMN_REF ? schema_table(column->target)->name : "");
    put_bytes(out, cells.items, cells.count);
    VEC_FREE(&cells);
}

static void put_body(buffer *out, const struct profile *profile)
{
    put_number(out, profile->texts.count);
    VEC_EACH (text, &profile->texts)
        put_bytes(out, text->bytes, text->size);
    put_number(out, TABLE_COUNT);
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        const struct table *table = schema_table(id);
        put_name(out, table->name);
        put_number(out, table_size(profile, table));
        put_number(out, table->column_count);
        TABLE_EACH (column, table)
            put_column(out, profile, table, column);
    }
}

static bool write_fully(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + done, size - done));
        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

bool profile_write(const struct profile *profile, int descriptor)
{
    buffer body = {0};
    put_body(&body, profile);
    struct file_header header = {
        .version = htole32(FORMAT_VERSION),
        .checksum = htole32(crc32_z(0, body.items, body.count)),
        .body_size = htole64(body.count),
    };
    memcpy(header.magic, FORMAT_MAGIC, sizeof header.magic);
    bool written = write_fully(descriptor, &header, sizeof header) &&
                   write_fully(descriptor, body.items, body.count);
    VEC_FREE(&body);
    return written;
}
