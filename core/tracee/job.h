// luacpi and its program as one job of a shell: the signals that the job is sent, and its stops.
//
// A tracer that stopped would hold up the program's SIGTSTP handler, and those of its processes
// that go on running. So the process that the shell waits for is only a front, which stops when the
// program does, passes signals on, and ends as the recording process ends.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Returns in the recording process, a child of the front. Call it before starting threads.
void job_start(void);
// There is nothing left to lose, so from now on Ctrl-C ends luacpi at once.
void job_allow_ending(void);

// The process that gets the job's signals, or 0 between runs.
void job_set_program(pid_t pid);
void job_on_program_stop(int signal);
void job_on_program_continue(void);
bool job_is_stopped(void);
// Runs before the shell gets the terminal back from a stopped program. NULL for nothing.
void job_set_stop_hook(void (*hook)(void *argument), void *argument);

// The signal (Ctrl-C, say) by which the user asked for an end, or 0. The program gets it too, and
// luacpi lives on to report.
int job_interruption(void);

struct outcome;
// Whether a run was cut short from outside. Nobody would end the next run of a server in the same
// way.
bool job_was_told_to_stop(const struct outcome *outcome);
