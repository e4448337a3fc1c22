// The environment of this process, and what /proc tells of those above it.
#pragma once

#include "udaf/base/base.h"

#include <sys/types.h>

// 0 if it is not set.
int environment_number(const char *name);
// Unsets each NAME=VALUE that starts with one of `prefixes` and none of `kept`. NULL ends both.
void environment_remove(const char *const *prefixes, const char *const *kept);

// These give false or 0 for a process that is gone, or another user's.

// Whether it started with the value that we have for the variable, or like us without one.
bool process_shares_variable(pid_t process, const char *name);
// Whether a file of its folder in /proc, such as "maps", holds the text.
bool process_file_holds(pid_t process, const char *file, const char *text);
pid_t process_parent(pid_t process);
bool process_reads_terminal(pid_t process);
int process_child_count(pid_t process);
