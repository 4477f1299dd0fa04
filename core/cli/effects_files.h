// Side effects on files. Calls are seen before they are made and may yet fail, so this only notes
// what was tried and how each path looked at first. The verdict compares that with what is left.
#pragma once

#include "base/map.h"
#include "base/memory.h"

// Empty when zeroed.
struct file_watch {
    VEC(struct touched_path *) paths; // in order of first touch
    struct map by_name;
    struct map read_files;   // by device and inode
    struct map sought_names; // that the program tried to read, but did not find
    char *conversation;      // with a named pipe, a disk or the terminal
};

// What would happen if the new thing were there already.
enum creation { CREATES_ONLY, CREATES_OR_REPLACES, CREATES_FOLDER };

void files_begin(struct file_watch *watch);

void files_see_open(struct file_watch *watch, const char *path, int flags);
void files_see_create(struct file_watch *watch, const char *path, enum creation creation);
void files_see_truncate(struct file_watch *watch, const char *path, bool to_nothing);
void files_see_remove(struct file_watch *watch, const char *path);
void files_see_rename(struct file_watch *watch, const char *from, const char *to, bool exchange);

// Frees the watch. Returns NULL, or an allocated text such as "removed /home/me/data".
char *files_finish(struct file_watch *watch);
