// usage: on_terminal ROWS COMMAND [AWAITED TYPED]...
// Runs a bash command on a new terminal and copies what it shows to standard output. Whenever the
// next AWAITED text has appeared, it types the TYPED one.
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char shown[1 << 20];

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    int terminal;
    struct winsize size = {.ws_row = strtol(words[1], NULL, 10), .ws_col = 100};
    if (forkpty(&terminal, NULL, NULL, &size) == 0) {
        setenv("TERM", "xterm", 1);
        execlp("bash", "bash", "-c", words[2], NULL);
        _exit(127);
    }

    char **step = words + 3, *unmatched = shown;
    size_t used = 0;
    for (ssize_t got = 1; got > 0; used += got) {
        for (char *found; step[0] && (found = strstr(unmatched, step[0])); step += 2) {
            unmatched = found + strlen(step[0]);
            dprintf(terminal, "%s", step[1]);
        }
        got = read(terminal, shown + used, sizeof shown - 1 - used);
        if (got > 0 && write(STDOUT_FILENO, shown + used, got) != got)
            return 2;
    }
    int status;
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
