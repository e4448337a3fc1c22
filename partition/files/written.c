#include "partition/files/written.h"

#include "udaf/base/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

// Each takes a file descriptor. Past them, a folder that changes makes its old files fail to open.
enum { MOST_HELD_FOLDERS = 64 };

#define MARK "-rankfold"

const char *part_name(rf_arena *arena, int64_t stamp, int rank, size_t number, part_layout layout,
                      const char *extensions) {
    return arena_printf(arena, "part-%014" PRIx64 "-%05d-%05zu" MARK "%s%s%s", stamp, rank, number,
                        layout.delimiter ? arena_printf(arena, "-%02x", layout.delimiter) : "",
                        layout.has_header ? "-header" : "", extensions);
}

bool is_marked_part(const char *path) {
    return strstr(path, MARK) &&
           fnmatch("part-+([0-9a-f])-+([0-9])-+([0-9])" MARK
                   "?(-[0-7][0-9a-f]?(-header))?(.csv|.json|.parquet)?(.gz|.zst)",
                   basename(path), FNM_EXTMATCH) == 0;
}

part_layout marked_part_layout(const char *path) {
    const char *rest = strstr(basename(path), MARK) + strlen(MARK);
    return (part_layout){(char)(*rest == '-' ? strtol(rest + 1, NULL, 16) : 0),
                         strstr(rest, "-header") != NULL, strstr(rest, ".csv") == NULL};
}

static void let_go(void *fd) { close(*(int *)fd); }

const char *glob_folder(rf_arena *arena, const char *path) {
    char *folder = arena_string(arena, path), *wildcard = strpbrk(folder, "*?[{");
    while (wildcard && wildcard > folder && wildcard[-1] != '/')
        wildcard--;
    if (wildcard)
        *wildcard = 0;
    return folder;
}

void written_folders_hold(rf_arena *arena, const table_spec *spec) {
    for (size_t i = 0; i < MIN(spec->path_count, MOST_HELD_FOLDERS); i++) {
        const char *mark = path_join(arena, glob_folder(arena, spec->paths[i]), SUCCESS_FILE);
        int fd =
            open(path_as_typed(arena, spec->base_folder, mark), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            continue;
        fcntl(fd, F_OFD_SETLKW, &(struct flock){.l_type = F_RDLCK}); // not every system has locks
        arena_defer(arena, let_go, arena_copy(arena, &fd, sizeof fd));
    }
}
