// The environment of this process, and what /proc tells of those above it.
#include "jobs/launch/environment.h"

#include "udaf/base/files.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int environment_number(const char *name) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static bool starts_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (has_prefix(text, *prefixes))
            return true;
    return false;
}

void environment_remove(const char *const *prefixes, const char *const *kept) {
    char **end = environ;
    for (char **entry = environ; *entry; entry++)
        if (!starts_with_any(*entry, prefixes) || starts_with_any(*entry, kept))
            *end++ = *entry;
    *end = NULL;
}

// Empty if it cannot be read. A NUL follows it.
static rf_bytes read_process_file(pid_t process, const char *file) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)process, file);
    rf_bytes contents = {0};
    rf_error ignored;
    if (file_read(path, &contents, &ignored) != RF_OK)
        contents.size = 0;
    bytes_string(&contents);
    return contents;
}

bool process_shares_variable(pid_t process, const char *name) {
    rf_bytes all = read_process_file(process, "environ");
    const char *ours = getenv(name), *theirs = NULL;
    size_t length = strlen(name);
    for (const char *entry = all.data; entry < all.data + all.size; entry += strlen(entry) + 1)
        if (has_prefix(entry, name) && entry[length] == '=')
            theirs = entry + length + 1;
    bool is_same = all.size > 0 && (ours && theirs ? strcmp(ours, theirs) == 0 : ours == theirs);
    bytes_release(&all);
    return is_same;
}

bool process_file_holds(pid_t process, const char *file, const char *text) {
    rf_bytes contents = read_process_file(process, file);
    bool holds = memmem(contents.data, contents.size, text, strlen(text)) != NULL;
    bytes_release(&contents);
    return holds;
}

pid_t process_parent(pid_t process) {
    static const char label[] = "\nPPid:";
    rf_bytes status = read_process_file(process, "status");
    const char *line = strstr(status.data, label);
    pid_t parent = line ? (pid_t)strtol(line + strlen(label), NULL, 10) : 0;
    bytes_release(&status);
    return parent;
}

bool process_reads_terminal(pid_t process) {
    static const char terminals[] = "/dev/pts/";
    char path[64], target[sizeof terminals] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/0", (int)process);
    return readlink(path, target, sizeof target - 1) > 0 && strcmp(target, terminals) == 0;
}

int process_child_count(pid_t process) {
    DIR *all = opendir("/proc");
    int count = 0;
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        pid_t other = (pid_t)strtol(entry->d_name, NULL, 10);
        count += other > 0 && process_parent(other) == process;
    }
    if (all)
        closedir(all);
    return count;
}
