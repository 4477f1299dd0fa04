// Symbols come first; the unwind tables fill the gaps between them. The program waits while we
// look, so names are not read until a function is asked for.
#include "symbols/functions.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/stubs.h"
#include "symbols/unwind_index.h"

#define UNRESOLVED UINT64_MAX // an `entry` whose name has not been looked at

struct functions {
    symbol_list symbols;
    VEC(struct function) named; // in address order
    struct unwind_index unwind;
    struct map by_name; // for cold parts: a name's hash and its source give the address
    slot_list slots;
};

static const struct symbol *end_of_aliases(const struct functions *functions,
                                           const struct symbol *first)
{
    const struct symbol *end = functions->symbols.items + functions->symbols.count, *next = first;
    while (next < end && next->address == first->address)
        next++;
    return next;
}

static uint64_t end_of_section(const struct elf_file *file, uint64_t address)
{
    for (size_t index = 1, count = elf_file_section_count(file); index < count; index++) {
        Elf64_Shdr header = elf_file_section(file, index).header;
        if (header.sh_flags & SHF_EXECINSTR && address - header.sh_addr < header.sh_size)
            return header.sh_addr + header.sh_size;
    }
    return address;
}

// A function within another ends the outer one, which resumes after it as a further part.
static void add_function(struct functions *functions, struct function function,
                         struct function *outer)
{
    if (functions->named.count) {
        struct function *last = &VEC_LAST(&functions->named);
        if (last->end > function.start && last->end > outer->end)
            *outer = *last;
        last->end = lower_of(last->end, function.start);
        functions->named.count -= last->end <= last->start;
    }
    VEC_PUSH(&functions->named, function);
}

static void resume_outer(struct functions *functions, const struct function *outer, uint64_t before)
{
    uint64_t start = functions->named.count ? VEC_LAST(&functions->named).end : 0;
    if (start < outer->end && start < before)
        VEC_PUSH(
            &functions->named,
            (struct function){.start = start,
                              .end = outer->end,
                              .entry = outer->entry == UNRESOLVED ? outer->start : outer->entry,
                              .symbol = outer->symbol,
                              .stub = outer->stub});
}

static void divide(struct functions *functions, const struct elf_file *file)
{
    const struct symbol *symbols = functions->symbols.items;
    struct function outer = {0};
    uint64_t sized_end = 0, section_end = 0;
    VEC_RESERVE(&functions->named, functions->symbols.count);
    for (size_t index = 0; index < functions->symbols.count;) {
        uint64_t start = symbols[index].address, size = 0;
        struct function function = {.start = start, .entry = UNRESOLVED, .symbol = index + 1};
        bool begins = false;
        for (; index < functions->symbols.count && symbols[index].address == start; index++) {
            size = higher_of(size, symbols[index].size);
            function.stub |= symbols[index].kind == SYMBOL_STUB;
            begins |= symbols[index].kind != SYMBOL_LABEL;
        }
        if (!begins || (!size && start < sized_end))
            continue;
        if (!size && start >= section_end)
            section_end = end_of_section(file, start);
        function.end = size ? start + size
                            : lower_of(section_end, unwind_index_next(&functions->unwind, start));
        if (function.end <= start)
            continue;
        if (start >= sized_end && functions->named.count) // one without a size just ends here
            VEC_LAST(&functions->named).end = lower_of(VEC_LAST(&functions->named).end, start);
        resume_outer(functions, &outer, start);
        add_function(functions, function, &outer);
        sized_end = higher_of(sized_end, start + size);
    }
    resume_outer(functions, &outer, UINT64_MAX);
}

static struct functions *functions_of(struct module *module)
{
    if (!module->functions) {
        module->functions = NEW(struct functions);
        if (module->file) {
            symbols_read(&module->functions->symbols, module);
            unwind_index_read(&module->functions->unwind, module->file);
            divide(module->functions, module->file);
        }
    }
    return module->functions;
}

static const struct symbol *best_alias(const struct functions *functions,
                                       const struct symbol *first)
{
    const struct symbol *best = NULL, *end = end_of_aliases(functions, first);
    for (const struct symbol *alias = first; alias < end; alias++)
        if (alias->kind != SYMBOL_STUB && (!best || symbol_is_better(alias, best)))
            best = alias;
    return best;
}

// The length of "name" in "name.cold" or "name.cold.N". Otherwise 0.
static size_t length_before_cold(const char *name)
{
    const char *suffix = strstr(name, ".cold");
    if (!suffix)
        return 0;
    const char *rest = suffix + strlen(".cold");
    return rest[strspn(rest, ".0123456789")] == '\0' ? suffix - name : 0;
}

static void index_names(struct functions *functions)
{
    VEC_EACH (symbol, &functions->symbols) {
        if (symbol->kind != SYMBOL_FUNCTION)
            continue;
        uint64_t hash = hash_bytes(symbol->name, symbol_name_length(symbol));
        map_slot(&functions->by_name, hash, symbol->source)->number = symbol->address;
    }
}

static struct function *named_at(const struct functions *functions, uint64_t address)
{
    size_t below = COUNT_UP_TO(&functions->named, address);
    return below && address < functions->named.items[below - 1].end
               ? &functions->named.items[below - 1]
               : NULL;
}

// A static function of the cold part's own source file comes before a global one.
static uint64_t find_entry(struct functions *functions, const struct function *part)
{
    const struct symbol *symbol =
        best_alias(functions, &functions->symbols.items[part->symbol - 1]);
    size_t length = symbol ? length_before_cold(symbol->name) : 0;
    if (!length)
        return part->start;
    if (!functions->by_name.capacity)
        index_names(functions);
    uint64_t hash = hash_bytes(symbol->name, length);
    uint64_t entry = map_get(&functions->by_name, hash, symbol->source).number;
    if (!entry)
        entry = map_get(&functions->by_name, hash, 0).number;
    const struct function *whole = entry ? named_at(functions, entry) : NULL;
    return whole && whole->start == entry ? entry : part->start;
}

static bool unnamed_at(struct functions *functions, uint64_t address, struct function *function)
{
    struct range range;
    uint64_t whole;
    if (!unwind_index_find(&functions->unwind, address, &range, &whole))
        return false;
    size_t below = COUNT_UP_TO(&functions->named, address);
    if (below)
        range.start = higher_of(range.start, functions->named.items[below - 1].end);
    if (below < functions->named.count)
        range.end = lower_of(range.end, functions->named.items[below].start);
    *function = (struct function){
        .start = range.start, .end = range.end, .entry = whole ? whole : range.start};
    return true;
}

bool function_at(struct module *module, uint64_t address, struct function *function)
{
    struct functions *functions = functions_of(module->original);
    struct function *named = named_at(functions, address);
    if (!named)
        return unnamed_at(functions, address, function);
    if (named->entry == UNRESOLVED)
        named->entry = find_entry(functions, named);
    *function = *named;
    return true;
}

const symbol_list *module_symbols(struct module *module)
{
    return &functions_of(module->original)->symbols;
}

bool module_function_at(struct place place, struct function_bounds *bounds)
{
    struct function function;
    if (!function_at(place.module, place.address, &function))
        return false;
    *bounds = (struct function_bounds){function.start, function.end, function.entry};
    return true;
}

static char *name_of_aliases(const struct functions *functions, const struct symbol *first)
{
    const struct symbol *best = best_alias(functions, first);
    return best && *best->name ? format_text("%.*s", (int)symbol_name_length(best), best->name)
                               : NULL;
}

char *label_at(struct module *module, uint64_t address)
{
    const struct functions *functions = functions_of(module->original);
    size_t below = address ? COUNT_UP_TO(&functions->symbols, address - 1) : 0;
    if (below == functions->symbols.count || functions->symbols.items[below].address != address)
        return NULL;
    return name_of_aliases(functions, &functions->symbols.items[below]);
}

static char *stub_name(struct module *module, uint64_t slot)
{
    slot_list *slots = &module->functions->slots;
    if (!slots->count)
        slots_read(slots, module->file);
    size_t below = COUNT_UP_TO(slots, slot);
    const struct slot_target *target = below ? &slots->items[below - 1] : NULL;
    if (!target || target->slot != slot)
        return format_text(".plt");
    if (target->name)
        return format_text("%s@plt", target->name);
    char *resolver = label_at(module, target->resolver);
    char *name = resolver ? format_text("%s@plt", resolver)
                          : format_text("(0x%" PRIx64 ")@plt", target->resolver);
    free(resolver);
    return name;
}

char *function_name(struct module *module, const struct function *function)
{
    if (!function->symbol)
        return NULL;
    const struct functions *functions = module->original->functions;
    const struct symbol *first = &functions->symbols.items[function->symbol - 1];
    for (const struct symbol *alias = first, *end = end_of_aliases(functions, first); alias < end;
         alias++)
        if (alias->kind == SYMBOL_STUB)
            return stub_name(module->original, alias->slot);
    return name_of_aliases(functions, first);
}

void functions_free(struct functions *functions)
{
    if (!functions)
        return;
    VEC_FREE(&functions->symbols);
    VEC_FREE(&functions->named);
    unwind_index_free(&functions->unwind);
    VEC_FREE(&functions->slots);
    map_free(&functions->by_name);
    free(functions);
}
