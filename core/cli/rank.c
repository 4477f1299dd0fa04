#include "cli/rank.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "profile/file.h"

// Slurm is last, because an mpirun within its allocation passes on the variables of another task.
static const struct launcher {
    const char *rank, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

static int64_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    if (!text)
        return PROFILE_NIL;
    char *end;
    int64_t number = strtoll(text, &end, 10);
    return end == text || *end || number < 0 ? PROFILE_NIL : number;
}

struct rank rank_find(void)
{
    for (const struct launcher *by = launchers; by < launchers + COUNT_OF(launchers); by++) {
        struct rank rank = {number_in(by->rank), number_in(by->size)};
        // Slurm calls a batch script task 0, though it belongs to no step.
        bool is_batch_script = by == launchers + COUNT_OF(launchers) - 1 && rank.number == 0 &&
                               getenv("SLURM_JOB_ID") && !getenv("SLURM_STEP_ID");
        if (is_batch_script)
            rank.of = 1;
        if (rank.number != PROFILE_NIL)
            return rank;
    }
    return (struct rank){PROFILE_NIL, PROFILE_NIL};
}

bool rank_has_company(struct rank rank)
{
    return rank.number != PROFILE_NIL && rank.of != 1;
}

const char *host_name(void)
{
    static struct utsname system;
    uname(&system);
    return system.nodename;
}

// A pid is not enough to tell ranks apart: two hosts, or two containers, can have the same one.
static char *expand(const char *pattern, struct rank rank, bool *is_unique)
{
    char *folder = NULL;
    size_t size;
    FILE *out = open_memstream(&folder, &size);
    bool has_host = false, has_pid = false, has_rank = false;
    for (const char *next = pattern; *next; next++) {
        int field = *next == '%' ? next[1] : '\0';
        has_host |= field == 'h';
        has_pid |= field == 'p';
        has_rank |= field == 'r';
        if (field == 'r' && rank.number == PROFILE_NIL) {
            note("no launcher gave a rank, so %%r in -o stands for the pid");
            field = 'p';
        }
        if (field == 'h')
            fputs(host_name(), out);
        else if (field == 'p' || field == 'r')
            fprintf(out, "%" PRId64, field == 'p' ? getpid() : rank.number);
        else
            fputc(*next, out);
        next += field == 'h' || field == 'p' || field == 'r' || field == '%';
    }
    fclose(out);
    *is_unique = has_rank || (has_host && has_pid);
    return folder;
}

char *folder_expand(const char *pattern, struct rank rank)
{
    bool is_unique;
    return expand(pattern, rank, &is_unique);
}

char *rank_folder(const char *pattern, struct rank rank, const char *kind)
{
    bool is_unique;
    char *shared = expand(pattern, rank, &is_unique);
    if (is_unique || !rank_has_company(rank))
        return shared;
    char *size =
        rank.of == PROFILE_NIL ? allocate(1) : format_text(RANK_FOLDER_SIZE "%" PRId64, rank.of);
    char *own = format_text("%s/" RANK_FOLDER "%" PRId64 "%s.%s", shared, rank.number, size, kind);
    free(size);
    free(shared);
    return own;
}
