#include "tracee/mappings.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

// A line reads "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH".
static struct mapping parse_mapping(char *text)
{
    struct mapping mapping = {.start = strtoull(text, &text, 16)};
    mapping.end = strtoull(text + 1, &text, 16);
    mapping.protection = (text[1] == 'r' ? PROT_READ : 0) | (text[2] == 'w' ? PROT_WRITE : 0) |
                         (text[3] == 'x' ? PROT_EXEC : 0);
    mapping.shared = text[4] == 's';
    mapping.offset = strtoull(text + 5, &text, 16);
    unsigned major = strtoul(text, &text, 16);
    unsigned minor = strtoul(text + 1, &text, 16);
    mapping.device = makedev(major, minor);
    mapping.inode = strtoull(text, &text, 10);
    text += strspn(text, " ");
    mapping.path = format_text("%.*s", (int)strcspn(text, "\n"), text);
    return mapping;
}

static void read_and_close(mapping_list *list, FILE *file)
{
    mappings_free(list);
    if (!file)
        return;
    rewind(file);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0)
        VEC_PUSH(list, parse_mapping(line));
    free(line);
    fclose(file);
}

void mappings_read(mapping_list *list, pid_t pid)
{
    char *path = format_text("/proc/%d/maps", pid);
    read_and_close(list, fopen(path, "re"));
    free(path);
}

void mappings_read_open(mapping_list *list, int descriptor)
{
    read_and_close(list, fdopen(dup(descriptor), "r"));
}

static int compare_with_mapping(const void *key, const void *item)
{
    remote_address address = *(const remote_address *)key;
    const struct mapping *mapping = item;
    return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *mappings_find(const mapping_list *list, remote_address address)
{
    if (!list->count)
        return NULL;
    return bsearch(&address, list->items, list->count, sizeof *list->items, compare_with_mapping);
}

void mappings_free(mapping_list *list)
{
    VEC_EACH (mapping, list)
        free(mapping->path);
    VEC_FREE(list);
}
