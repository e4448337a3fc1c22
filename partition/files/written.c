#include "partition/files/written.h"

#include "udaf/base/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

// Each takes a file descriptor. Past them, a folder that changes makes its old files fail to open.
enum { MOST_HELD_FOLDERS = 64 };

bool is_marked_part(const char *path) {
    return fnmatch("part-+([0-9a-f])-+([0-9])-+([0-9])" PART_MARK "?(" HEADER_MARK
                   ")?(.csv|.json|.parquet)?(.gz|.zst)",
                   basename(path), FNM_EXTMATCH) == 0;
}

bool marked_part_has_header(const char *path) { return strstr(basename(path), HEADER_MARK); }

static void let_go(void *fd) { close(*(int *)fd); }

// For a glob, the folder above its first wildcard.
static const char *folder_of(rf_arena *arena, const char *path) {
    char *folder = arena_string(arena, path), *wildcard = strpbrk(folder, "*?[{");
    while (wildcard && wildcard > folder && wildcard[-1] != '/')
        wildcard--;
    if (wildcard)
        *wildcard = 0;
    return folder;
}

void written_folders_hold(rf_arena *arena, const table_spec *spec) {
    for (size_t i = 0; i < MIN(spec->path_count, MOST_HELD_FOLDERS); i++) {
        const char *mark = path_join(arena, folder_of(arena, spec->paths[i]), SUCCESS_FILE);
        int fd = open(path_join(arena, spec->base_folder, mark), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            continue;
        fcntl(fd, F_OFD_SETLKW, &(struct flock){.l_type = F_RDLCK}); // not every system has locks
        arena_defer(arena, let_go, arena_copy(arena, &fd, sizeof fd));
    }
}
