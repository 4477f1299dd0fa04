// Nameless files, for what passes between the runs.
#pragma once

// A folder to fall back on where the usual ones are read-only. It need not exist yet.
void scratch_offer_folder(const char *folder);

// The descriptor of an empty file.
int scratch_file(void);
