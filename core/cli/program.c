#include "cli/program.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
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

// The first match that can run, or else the first that exists, or else NULL.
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
    return found;
}

static char *require_in_path(const char *name)
{
    char *found = search_path(name);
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

static void check_elf_header(const char *path, const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] == ELFCLASS32)
        fail_with(EXIT_CANNOT_RUN,
                  "cannot profile %s: it is a 32-bit program. Build it for " ARCH_NAME ".", path);
    if (header->e_machine != own_header.e_machine)
        fail_with(EXIT_CANNOT_RUN,
                  "cannot profile %s: it is for another architecture (ELF machine %d). Build it "
                  "for " ARCH_NAME ", or run luacpi on a machine of its kind.",
                  path, header->e_machine);
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        fail_with(EXIT_CANNOT_RUN, "cannot run %s: it is an ELF file, but not a linked program.",
                  path);
}

static void read_elf_part(const char *path, int descriptor, void *to, size_t size, uint64_t offset)
{
    if (pread(descriptor, to, size, (off_t)offset) != (ssize_t)size)
        fail_with(EXIT_CANNOT_RUN, "cannot run %s: it is damaged or cut short.", path);
}

// Not with libelf, which refuses damage that the kernel does not mind.
static void check_elf(const char *path, int descriptor)
{
    Elf64_Ehdr header;
    read_elf_part(path, descriptor, &header, sizeof header, 0);
    check_elf_header(path, &header);
    for (size_t index = 0; index < header.e_phnum; index++) {
        Elf64_Phdr segment;
        read_elf_part(path, descriptor, &segment, sizeof segment,
                      header.e_phoff + index * sizeof segment);
        char start[PATH_MAX] = "";
        if (segment.p_type == PT_LOAD && segment.p_filesz)
            read_elf_part(path, descriptor, start, 1, segment.p_offset);
        if (segment.p_type == PT_INTERP) {
            read_elf_part(path, descriptor, start, MIN(segment.p_filesz, sizeof start - 1),
                          segment.p_offset);
            check_interpreter(path, start);
        }
    }
}

// `#!/usr/bin/env NAME` would start, only to fail and replace the last profile with that of env.
static void check_name_for_env(const char *path, char *argument)
{
    argument += strspn(argument, " \t");
    char *rest = argument + strcspn(argument, " \t=");
    if (!*argument || *argument == '-' || rest[strspn(rest, " \t")])
        return;
    *rest = '\0';
    char *found = strchr(argument, '/') ? NULL : search_path(argument);
    if (found || strchr(argument, '/') || strchr(argument, '\r'))
        check_interpreter(path, found ? found : argument);
    else
        fail_with(EXIT_NOT_FOUND,
                  "cannot run %s: it needs the interpreter %s, which is not in PATH.", path,
                  argument);
    free(found);
}

// Follows #! lines to the ELF file. Text without such a line is for the shell.
static void check_contents(const char *path, int depth)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) // the kernel then hides its memory too
        fail_with(EXIT_CANNOT_RUN,
                  "cannot profile %s, because it cannot be read: %m. Try chmod +r.", path);
    char header[HEADER_SIZE + 1] = "";
    ssize_t size = read(descriptor, header, HEADER_SIZE);
    char *line = header + 2 + strspn(header + 2, " \t");
    if (starts_with(header, ELFMAG)) {
        check_elf(path, descriptor);
    } else if (starts_with(header, "#!") && *line && *line != '\n') {
        line[strcspn(line, "\n")] = '\0';
        const char *interpreter = strsep(&line, " \t");
        check_interpreter(path, interpreter);
        if (depth == MOST_INTERPRETERS)
            fail_with(EXIT_CANNOT_RUN,
                      "cannot run %s: its #! line leads through too many other scripts, or back to "
                      "itself.",
                      path);
        check_contents(interpreter, depth + 1);
        if (line && strcmp(basename(interpreter), "env") == 0)
            check_name_for_env(path, line);
    } else if (!strchr(header, '\n') && (ssize_t)strlen(header) < size) {
        fail_with(EXIT_CANNOT_RUN, "cannot run %s: it is neither an ELF program nor a script.",
                  path);
    }
    close(descriptor);
}

char *program_find(const char *name)
{
    char *path = strchr(name, '/') ? format_text("%s", name) : require_in_path(name);
    check_permission(path);
    check_contents(path, 0);
    return path;
}
