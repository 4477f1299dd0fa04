// Finding the program as `env` would, and refusing clearly what cannot be profiled.
#pragma once

// Returns an allocated path. Ends luacpi with 126 or 127 if the name is of nothing that it can run.
char *program_find(const char *name);
