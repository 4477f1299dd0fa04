#include "cli/program.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "registers.h"

// The kernel's limits on a #! line, and on scripts that interpret scripts.
enum { HEADER_SIZE = 256, MOST_INTERPRETERS = 5 };

// luacpi's own ELF header, which the linker provides.
extern const Elf64_Ehdr own_header __asm__("__ehdr_start");

// 0, or why exec would refuse the file.
static int refusal(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0 ? 0 : EACCES;
}

static int status_for(int cause)
{
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

// The first match that can run, or else the first that exists.
static char *search_path(const char *name)
{
    const char *variable = getenv("PATH");
    char *folders = format_text("%s", variable ? variable : "/bin:/usr/bin");
    char *found = NULL;
    for (char *rest = folders; *name && rest && (!found || refusal(found));) {
        const char *folder = strsep(&rest, ":");
        char *candidate = format_text("%s/%s", *folder ? folder : ".", name);
        if (!refusal(candidate) || (!found && access(candidate, F_OK) == 0)) {
            free(found);
            found = candidate;
        } else {
            free(candidate);
        }
    }
    free(folders);
    if (!found && !refusal(name))
        fail_with(EXIT_NOT_FOUND, "%s is not in PATH. To run the one in this folder, write ./%s",
                  name, name);
    if (!found)
        fail_with(EXIT_NOT_FOUND, "cannot run '%s': no such program in PATH.", name);
    return found;
}

static void check_permission(const char *path)
{
    int cause = refusal(path);
    if (cause == EISDIR)
        fail_with(EXIT_CANNOT_RUN, "cannot run %s: it is a folder.", path);
    if (cause == EACCES && access(path, F_OK) == 0)
        fail_with(EXIT_CANNOT_RUN, "cannot run %s: it is not executable. Try chmod +x.", path);
    if (cause)
        fail_with(status_for(cause), "cannot run %s: %s.", path, strerror(cause));
}

static void check_interpreter(const char *path, const char *interpreter)
{
    int cause = refusal(interpreter);
    if (cause && strchr(interpreter, '\r'))
        fail_with(status_for(cause),
                  "cannot run %s: its #! line ends in a carriage return. Convert it to Unix line "
                  "endings.",
                  path);
    if (cause)
        fail_with(status_for(cause), "cannot run %s: it needs the interpreter %s: %s.", path,
                  interpreter, strerror(cause));
}

static void check_elf_header(const char *path, Elf *elf)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        fail_with(EXIT_CANNOT_RUN, "cannot run %s: its ELF header is damaged.", path);
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        fail_with(EXIT_CANNOT_RUN,
                  "cannot profile %s: it is a 32-bit program. Build it for " ARCH_NAME ".", path);
    if (header.e_machine != own_header.e_machine)
        fail_with(EXIT_CANNOT_RUN,
                  "cannot profile %s: it is for another architecture (ELF machine %d). Build it "
                  "for " ARCH_NAME ", or run luacpi on a machine of its kind.",
                  path, header.e_machine);
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        fail_with(EXIT_CANNOT_RUN, "cannot run %s: it is an ELF file, but not a linked program.",
                  path);
}

static void check_elf(const char *path, int descriptor)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    check_elf_header(path, elf);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        char loader[PATH_MAX] = "";
        if (segment.p_type == PT_INTERP &&
            pread(descriptor, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0)
            check_interpreter(path, loader);
    }
    elf_end(elf);
}

// Follows #! lines to the ELF file. Text without such a line is for the shell.
static void check_contents(const char *path, int depth)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return; // a program may be executable but not readable
    char header[HEADER_SIZE + 1] = "";
    ssize_t size = read(descriptor, header, HEADER_SIZE);
    char *interpreter = header + 2 + strspn(header + 2, " \t");
    if (strncmp(header, ELFMAG, SELFMAG) == 0) {
        check_elf(path, descriptor);
    } else if (strncmp(header, "#!", 2) == 0 && *interpreter && *interpreter != '\n') {
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        check_interpreter(path, interpreter);
        if (depth < MOST_INTERPRETERS)
            check_contents(interpreter, depth + 1);
    } else if (!strchr(header, '\n') && (ssize_t)strlen(header) < size) {
        fail_with(EXIT_CANNOT_RUN, "cannot run %s: it is neither an ELF program nor a script.",
                  path);
    }
    close(descriptor);
}

char *program_find(const char *name)
{
    char *path = strchr(name, '/') ? format_text("%s", name) : search_path(name);
    check_permission(path);
    check_contents(path, 0);
    return path;
}
