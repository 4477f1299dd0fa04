#include "sim/geometry.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "arch/accesses.h"
#include "base/proc_file.h"

#define CACHE_FOLDER "/sys/devices/system/cpu/cpu0/cache"

enum { KIB = 1 << 10, MIB = 1 << 20, MOST_NUMBERS = 4 };
enum { SHORTEST_LINE = 8, LONGEST_LINE = 4096, MOST_LINES = 1 << 26 };

static const struct {
    const char *name;
    struct shape usual; // for a machine that does not say
} levels[LEVEL_COUNT] = {
    [LEVEL_L1I] = {"l1i", {32 * KIB / 64, 8, 64, ORIGIN_ASSUMED}},
    [LEVEL_L1D] = {"l1d", {32 * KIB / 64, 8, 64, ORIGIN_ASSUMED}},
    [LEVEL_L2] = {"l2", {MIB / 64, 16, 64, ORIGIN_ASSUMED}},
    [LEVEL_LL] = {"ll", {32 * MIB / 64, 16, 64, ORIGIN_ASSUMED}},
    [LEVEL_DTLB1] = {"dtlb1", {64, 4, 0, ORIGIN_ASSUMED}},
    [LEVEL_DTLB2] = {"dtlb2", {2048, 8, 0, ORIGIN_ASSUMED}},
};

// Reads a number, which may be in K, M or G, as "32K", "32 kB" or "32KiB". Moves past it.
static bool take_amount(const char **text, uint64_t *amount)
{
    static const char units[] = "KMG";
    const char *rest = *text + strspn(*text, " ");
    if (!isdigit((unsigned char)*rest))
        return false;
    char *end;
    *amount = strtoull(rest, &end, 10);
    rest = end + strspn(end, " ");
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        if (__builtin_mul_overflow(*amount, UINT64_C(1) << 10 * (unit - units + 1), amount))
            *amount = UINT64_MAX;
        rest += 1 + (tolower((unsigned char)rest[1]) == 'i');
    }
    rest += toupper((unsigned char)*rest) == 'B';
    *text = rest + strspn(rest, " ");
    return true;
}

// Returns how many there are, or 0 if the text is not such a list.
static size_t parse_amounts(const char *text, uint64_t amounts[MOST_NUMBERS])
{
    for (size_t count = 0; count < MOST_NUMBERS && take_amount(&text, &amounts[count]); text++) {
        count++;
        if (*text != ',')
            return *text ? 0 : count;
    }
    return 0;
}

// These two return NULL, or why it is impossible.
static char *check_sets(uint64_t lines, uint64_t ways, const char *unit)
{
    if (ways < 1 || ways > MOST_WAYS)
        return format_text("WAYS must be from 1 to %d", MOST_WAYS);
    if (lines < 1 || lines > MOST_LINES)
        return format_text("it must have from 1 to %d %s", MOST_LINES, unit);
    if (lines % ways)
        return format_text("%" PRIu64 " %s do not divide into sets of %" PRIu64, lines, unit, ways);
    return NULL;
}

static char *check_cache(uint64_t size, uint64_t ways, uint64_t line)
{
    if (line < SHORTEST_LINE || line > LONGEST_LINE || line & (line - 1))
        return format_text("LINE must be a power of two from %d to %d", SHORTEST_LINE,
                           LONGEST_LINE);
    if (size % line && size / line <= MOST_LINES)
        return format_text("%" PRIu64 " bytes are not a whole number of %" PRIu64 "-byte lines",
                           size, line);
    return check_sets(size / line, ways, "lines");
}

static void parse_tlb(struct geometry *geometry, const char *value)
{
    uint64_t numbers[MOST_NUMBERS] = {0};
    size_t count = parse_amounts(value, numbers);
    if (count != 2 && count != 4)
        fail("--dtlb takes ENTRIES,WAYS for one level or two, such as 64,4,2048,8, not '%s'.",
             value);
    for (size_t index = 0; index < 2; index++) {
        uint64_t entries = numbers[2 * index], ways = numbers[2 * index + 1];
        char *problem = 2 * index < count ? check_sets(entries, ways, "entries") : NULL;
        if (problem)
            fail("--dtlb %s is impossible: %s.", value, problem);
        geometry->levels[LEVEL_DTLB1 + index] =
            (struct shape){entries, ways, getpagesize(), ORIGIN_OPTION};
    }
}

void geometry_parse(struct geometry *geometry, enum level level, const char *value)
{
    if (level == LEVEL_DTLB1)
        return parse_tlb(geometry, value);
    geometry->levels[level] = (struct shape){.origin = ORIGIN_OPTION};
    if (level == LEVEL_L2 && strcasecmp(value, "none") == 0)
        return;
    uint64_t numbers[MOST_NUMBERS];
    if (parse_amounts(value, numbers) != 3)
        fail("--%s takes SIZE,WAYS,LINE, such as 32K,8,64%s, not '%s'.", levels[level].name,
             level == LEVEL_L2 ? ", or none" : "", value);
    char *problem = check_cache(numbers[0], numbers[1], numbers[2]);
    if (problem)
        fail("--%s %s is impossible: %s.", levels[level].name, value, problem);
    geometry->levels[level] =
        (struct shape){numbers[0] / numbers[2], numbers[1], numbers[2], ORIGIN_OPTION};
}

bool geometry_is_given(const struct geometry *geometry)
{
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        if (geometry->levels[level].origin == ORIGIN_OPTION)
            return true;
    return false;
}

struct attribute {
    char initial;
    uint64_t amount; // 0 if it is missing, or no number
};

static struct attribute read_attribute(int cache, const char *name)
{
    struct attribute attribute = {0};
    struct proc_file file;
    proc_file_read(&file, CACHE_FOLDER "/index%d/%s", cache, name);
    const char *text = file.text;
    attribute.initial = *text;
    take_amount(&text, &attribute.amount);
    return attribute;
}

static bool is_fine(char *problem)
{
    bool fine = !problem;
    free(problem);
    return fine;
}

// Of two levels, the second is the last, and there is no L2.
static void read_caches(struct shape *shapes)
{
    uint64_t depth, deepest = 0;
    for (int cache = 0; (depth = read_attribute(cache, "level").amount); cache++) {
        uint64_t size = read_attribute(cache, "size").amount;
        uint64_t ways = read_attribute(cache, "ways_of_associativity").amount;
        uint64_t line = read_attribute(cache, "coherency_line_size").amount;
        bool for_code = read_attribute(cache, "type").initial == 'I';
        enum level level =
            depth == 1 ? (for_code ? LEVEL_L1I : LEVEL_L1D) : (depth == 2 ? LEVEL_L2 : LEVEL_LL);
        if (line && is_fine(check_cache(size, ways, line)))
            shapes[level] = (struct shape){size / line, ways, line, ORIGIN_MACHINE};
        deepest = depth > deepest ? depth : deepest;
    }
    if (deepest == 2 && shapes[LEVEL_L2].lines) {
        shapes[LEVEL_LL] = shapes[LEVEL_L2];
        shapes[LEVEL_L2].lines = 0;
    }
}

static void read_tlbs(struct shape *shapes)
{
    struct tlb_shape tlbs[2];
    tlb_shapes(tlbs);
    for (size_t index = 0; index < COUNT_OF(tlbs); index++)
        if (is_fine(check_sets(tlbs[index].entries, tlbs[index].ways, "entries")))
            shapes[LEVEL_DTLB1 + index] =
                (struct shape){tlbs[index].entries, tlbs[index].ways, 0, ORIGIN_MACHINE};
}

void geometry_complete(struct geometry *geometry)
{
    struct shape found[LEVEL_COUNT] = {0};
    read_caches(found);
    read_tlbs(found);
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        struct shape *shape = &geometry->levels[level];
        if (!shape->origin)
            *shape = found[level].origin ? found[level] : levels[level].usual;
        if (level >= LEVEL_DTLB1)
            shape->line_size = getpagesize();
    }
}

void geometry_save(const struct geometry *geometry, struct profile *profile)
{
    static const char *const origins[] = {
        [ORIGIN_OPTION] = "option", [ORIGIN_MACHINE] = "machine", [ORIGIN_ASSUMED] = "assumed"};
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        const struct shape *shape = &geometry->levels[level];
        PROFILE_ADD(profile, caches, .name = profile_add_text(profile, levels[level].name),
                    .lines = (int64_t)shape->lines, .ways = shape->ways,
                    .line_size = shape->line_size,
                    .origin = profile_add_text(profile, origins[shape->origin]));
    }
}
