#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1 // or libiberty declares its own
#include <libiberty/demangle.h>
#include <string.h>

#include "base/memory.h"

char *demangle(const char *name)
{
    if (name[0] != '_')
        return NULL;
    const char *suffix = strchrnul(name, '@'); // "@plt"
    char *mangled = format_text("%.*s", (int)(suffix - name), name);
    char *plain = cplus_demangle(mangled, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    char *result = plain ? format_text("%s%s", plain, suffix) : NULL;
    free(plain);
    free(mangled);
    return result;
}
