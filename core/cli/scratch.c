#include "cli/scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/folder.h"

static const char *offered;

void scratch_offer_folder(const char *folder)
{
    offered = folder;
}

// Not with O_TMPFILE, which the file systems of many containers lack.
static int create_in(const char *folder)
{
    char *path = format_text("%s/.luacpi.XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    free(path);
    return descriptor;
}

int scratch_file(void)
{
    char *last_resort = folder_existing_part(offered);
    const char *folders[] = {getenv("TMPDIR"), P_tmpdir, last_resort};
    int descriptor = -1;
    for (size_t index = 0; descriptor < 0 && index < COUNT_OF(folders); index++)
        if (folders[index] && *folders[index])
            descriptor = create_in(folders[index]);
    free(last_resort);
    if (descriptor < 0)
        fail("cannot make a temporary file: %m. Set TMPDIR to a writable folder.");
    return descriptor;
}
