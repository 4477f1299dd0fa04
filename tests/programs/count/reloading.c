// usage: reloading LIBRARY...
// Loads, calls and unloads each in turn, three times over, so that they come to share an address.
#include <dlfcn.h>

#include "hazard.h"

int main(int count, char **arguments)
{
    for (int round = 0; round < 3; round++) {
        for (int index = 1; index < count; index++) {
            void *library = dlopen(arguments[index], RTLD_NOW);
            EXPECT(library);
            void (*work)(unsigned long) = (void (*)(unsigned long))dlsym(library, "plugin_work");
            for (int call = 0; call < index; call++)
                work(1000);
            EXPECT(dlclose(library) == 0);
        }
    }
    return 0;
}
