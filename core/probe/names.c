#include "probe/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/functions.h"

static bool is_function(const struct symbol *symbol)
{
    return symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_ENTRY;
}

void functions_each(struct module *module,
                    void (*visit)(void *context, const struct named_function *function),
                    void *context)
{
    VEC_EACH (symbol, module_symbols(module)) {
        if (!is_function(symbol))
            continue;
        size_t length = symbol_name_length(symbol);
        char *cut = symbol->name[length] ? format_text("%.*s", (int)length, symbol->name) : NULL;
        visit(context, &(struct named_function){symbol->address, symbol->size,
                                                cut ? cut : (char *)symbol->name, symbol->indirect,
                                                symbol->exported});
        free(cut);
    }
}

uint64_t function_with_symbol(struct module *module, const char *symbol)
{
    size_t length = strlen(symbol);
    VEC_EACH (candidate, module_symbols(module))
        if (is_function(candidate) && candidate->name[0] == symbol[0] &&
            candidate->name[1] == symbol[1] && strncmp(candidate->name, symbol, length) == 0 &&
            symbol_name_length(candidate) == length)
            return candidate->address;
    return 0;
}

static bool is_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

// Past the bracket that closes the one at `text`.
static const char *skip_brackets(const char *text)
{
    int depth = 0;
    do {
        depth += strchr("<({[", *text) ? 1 : strchr(">)}]", *text) ? -1 : 0;
    } while (*++text && depth > 0);
    return text;
}

// The length of "operator<<", "operator()" or "operator new[]".
static size_t operator_length(const char *text)
{
    const char *end = text + strlen("operator");
    if (*end == ' ')
        return strcspn(text, "(");
    return (starts_with(end, "()") ? end + 2 : end + strcspn(end, "( ")) - text;
}

static char *short_name(const char *demangled, bool keeps_arguments)
{
    char *name = allocate(strlen(demangled) + 1), *end = name;
    for (const char *next = demangled; *next;) {
        const char *part = next;
        if (starts_with(part, "operator") && !is_word(part[strlen("operator")]) &&
            (part == demangled || !is_word(part[-1]))) {
            end = mempcpy(end, part, operator_length(part));
            next += operator_length(part);
            next += *next == ' ';
            continue;
        }
        next = strchr("<({[", *part) ? skip_brackets(part) : part + 1;
        if (*part == '(' && !starts_with(next, "::") && !starts_with(next, " const::"))
            break;
        if (*part == ' ' && !starts_with(part, " const::")) // what came before is the return type
            end = name;
        else if (*part != '[' && (*part != '<' || keeps_arguments))
            end = mempcpy(end, part, next - part);
    }
    *end = '\0';
    return name;
}

char *function_plain_name(const char *demangled)
{
    return short_name(demangled, false);
}

struct search {
    function_list *list;
    struct map found; // addresses
    const char *name;
    bool is_pattern;
    char *word; // of the name, which a symbol must contain to be worth demangling
};

static bool fits(const struct search *search, const char *name)
{
    return strcmp(search->name, name) == 0 ||
           (search->is_pattern && fnmatch(search->name, name, 0) == 0);
}

static bool fits_in_any_scope(const struct search *search, const char *name)
{
    while (!fits(search, name)) {
        while (*name && *name != ':')
            name = strchr("<({", *name) ? skip_brackets(name) : name + 1;
        if (!*name)
            return false;
        name += strspn(name, ":");
    }
    return true;
}

static bool fits_demangled(const struct search *search, const char *demangled)
{
    char *plain = short_name(demangled, false), *instance = short_name(demangled, true);
    // "f*" is not meant to take in the parameters.
    bool found = fits_in_any_scope(search, plain) || fits_in_any_scope(search, instance) ||
                 (strchr(search->name, '(') && fits_in_any_scope(search, demangled));
    free(plain);
    free(instance);
    return found;
}

// The length of "f" in "f.isra.0".
static size_t length_before_clone(const char *symbol)
{
    static const char *const marks[] = {".isra.",   ".constprop.",   ".lto_priv.", ".llvm.",
                                        ".__uniq.", ".specialized.", ".localalias"};
    size_t length = strlen(symbol);
    for (size_t index = 0; index < COUNT_OF(marks); index++) {
        const char *mark = strstr(symbol, marks[index]);
        if (mark && (size_t)(mark - symbol) < length)
            length = mark - symbol;
    }
    return length;
}

// The name to show for a symbol that fits, or NULL. The caller frees it.
static char *name_if_fits(const struct search *search, const char *symbol)
{
    bool is_part = strstr(symbol, ".cold") || strstr(symbol, ".part.");
    bool is_named = strcmp(symbol, search->name) == 0;
    if (!is_named && (is_part || !strstr(symbol, search->word)))
        return NULL;
    char *original = format_text("%.*s", (int)length_before_clone(symbol), symbol);
    char *demangled = demangle(original);
    bool found =
        is_named || fits(search, original) || (demangled && fits_demangled(search, demangled));
    char *name = found ? format_text("%s", demangled ? demangled : original) : NULL;
    free(demangled);
    free(original);
    return name;
}

static void consider(void *context, const struct named_function *function)
{
    struct search *search = context;
    char *name = name_if_fits(search, function->name);
    if (!name || map_slot(&search->found, function->address, 0)->number++)
        return free(name);
    VEC_PUSH(search->list, *function);
    VEC_LAST(search->list).name = name;
}

// Mangling spells out a function's own name, unless it is an operator's, or a constructor's of the
// standard library.
static char *sure_word(const char *name, bool is_pattern)
{
    char *plain = short_name(name, false), *colon = strrchr(plain, ':');
    const char *own = colon ? colon + 1 : plain;
    own += strspn(own, "*?~");
    size_t length = 0;
    while (is_word(own[length]))
        length++;
    bool unsure = strstr(name, "operator") || strstr(name, "basic_") || strstr(name, "allocator") ||
                  (is_pattern && strchr(name, '['));
    char *word = format_text("%.*s", unsure ? 0 : (int)length, own);
    free(plain);
    return word;
}

static struct search search_for(const char *name)
{
    struct search search = {.name = name, .is_pattern = strpbrk(name, "*?[")};
    // In "f(char*)" and "operator*", the star is part of the name.
    search.is_pattern &= !strstr(name, "operator*") && !strstr(name, "*)") && !strstr(name, "*,");
    search.is_pattern |= strstr(name, "(*)") != NULL;
    search.word = sure_word(name, search.is_pattern);
    return search;
}

bool function_is_named(const char *demangled, const char *name)
{
    struct search search = search_for(name);
    free(search.word);
    return fits(&search, demangled) || fits_demangled(&search, demangled);
}

void functions_named(function_list *list, struct module *module, const char *name)
{
    struct search search = search_for(name);
    search.list = list;
    functions_each(module, consider, &search);
    map_free(&search.found);
    free(search.word);
}

void function_list_free(function_list *list)
{
    VEC_EACH (function, list)
        free(function->name);
    VEC_FREE(list);
}
