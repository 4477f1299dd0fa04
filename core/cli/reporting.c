#include "cli/reporting.h"

#include <fcntl.h>
#include <string.h>

FILE *reporting_open(const struct options *options, FILE *usual)
{
    const char *path = options->report_to;
    if (!path)
        return usual;
    if (strcmp(path, "-") == 0)
        return stdout;
    // Appending keeps what the program wrote, should this be its output too.
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "a");
    if (!stream)
        fail("cannot write the report to %s: %m. Name another file with --report-to.", path);
    return stream;
}

int reporting_run(const struct options *options, struct profile *profile,
                  const struct report_target *target)
{
    enum report_result result = scripts_report(options->scripts, profile, target);
    FILE *stream = target->stream;
    // A closed standard error asks for silence, and is no reason to hide the program's status.
    if (stream != stderr && (fflush(stream) != 0 || ferror(stream)))
        fail("cannot write the report: %m");
    if (stream != stdout && stream != stderr)
        fclose(stream);
    if (result == REPORT_SCRIPT_FAILED)
        return EXIT_LUACPI_FAILED;
    return result == REPORT_CHECK_FAILED ? EXIT_FAILURE : EXIT_SUCCESS;
}
