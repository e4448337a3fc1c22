#include "udaf/base/drafts.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

void draft_track(const char *path) {
    for (size_t i = 0; i < MAX_DRAFTS; i++) {
        if (!current_context->drafts[i].is_tracked) {
            snprintf(current_context->drafts[i].path, PATH_MAX, "%s", path);
            current_context->drafts[i].is_tracked = true;
            return;
        }
    }
}

void draft_forget(const char *path) {
    for (size_t i = 0; i < MAX_DRAFTS; i++)
        if (current_context->drafts[i].is_tracked &&
            strcmp(current_context->drafts[i].path, path) == 0)
            current_context->drafts[i].is_tracked = false;
}

// By system calls alone: opendir allocates, which a signal handler must not.
static void remove_folder_of_files(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char entries[4096];
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            unlinkat(folder, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
    close(folder);
    rmdir(path);
}

void drafts_remove(const engine_context *context) {
    for (size_t i = 0; i < MAX_DRAFTS; i++)
        if (context->drafts[i].is_tracked && unlink(context->drafts[i].path) != 0)
            remove_folder_of_files(context->drafts[i].path);
}
