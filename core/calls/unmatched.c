// Why no code has a name that --function gives: it was always inlined, or is misspelt.
#include "base/suggest.h"
#include "calls/watched.h"
#include "symbols/demangle.h"

struct inquiry {
    const char *pattern;
    char *inlined;
    char *similar;
    size_t distance;
};

static bool check_inlined(void *context, Dwarf_Die *entry, const char *scope)
{
    struct inquiry *inquiry = context;
    if (dwarf_tag(entry) != DW_TAG_subprogram || !dwarf_hasattr(entry, DW_AT_inline))
        return true;
    const char *linked = entry_linkage_name(entry);
    char *name = linked ? demangle(linked) : NULL;
    name = name ? name : format_text("%s%s", scope, entry_name(entry));
    if (function_is_named(name, inquiry->pattern))
        inquiry->inlined = name;
    else
        free(name);
    return !inquiry->inlined;
}

static void check_similar(void *context, const struct named_function *function)
{
    struct inquiry *inquiry = context;
    char *demangled = demangle(function->name);
    char *name = function_plain_name(demangled ? demangled : function->name);
    size_t distance = function_name_distance(inquiry->pattern, name);
    if (distance < inquiry->distance) {
        free(inquiry->similar);
        inquiry->similar = format_text("%s", name);
        inquiry->distance = distance;
    }
    free(name);
    free(demangled);
}

void calls_explain_unmatched(struct calls *calls, const char *pattern)
{
    struct profile *profile = calls->profile;
    struct inquiry inquiry = {pattern, .distance = SIZE_MAX};
    VEC_EACH (chosen, &calls->chosen)
        if (!inquiry.inlined)
            module_visit((*chosen)->module, check_inlined, &inquiry);
    VEC_EACH (chosen, &calls->chosen)
        if (!inquiry.inlined)
            functions_each((*chosen)->module, check_similar, &inquiry);
    (void)PROFILE_ADD(profile, watched,
                      .name =
                          profile_add_text(profile, inquiry.inlined ? inquiry.inlined : pattern),
                      .pattern = profile_add_text(profile, pattern), .inlined = inquiry.inlined,
                      .similar = profile_add_text(profile, inquiry.similar));
    free(inquiry.inlined);
    free(inquiry.similar);
}
