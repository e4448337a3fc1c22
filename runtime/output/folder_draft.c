// The owner has a lock on a file in the draft, which ends with its process.
#include "runtime/output/folder_draft.h"

#include "partition/files/written.h"
#include "runtime/output/target.h"
#include "udaf/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char PREFIX[] = DRAFT_PREFIX "draft-";
// Besides the files: the lock and, during a swap in two steps, the old folder and a link to its
// place.
static const char LOCK[] = "lock", ASIDE[] = "aside", PLACE[] = "place";

// After a swap the draft has the old folder, where a file of the user's may have just arrived.
static int remove_if_spare(const char *path, const struct stat *file, int type, struct FTW *place) {
    if (type == FTW_DP || file->st_nlink > 1 || place->level == 1 || is_marked_part(path) ||
        strcmp(path + place->base, SUCCESS_FILE) == 0 ||
        has_prefix(path + place->base, DRAFT_PREFIX))
        remove(path);
    return 0;
}

static void remove_draft(rf_arena *arena, const char *path) {
    const char *aside = path_join(arena, path, ASIDE);
    char place[PATH_MAX] = {0};
    if (readlink(path_join(arena, path, PLACE), place, sizeof place - 1) > 0 &&
        access(place, F_OK) != 0 && rename(aside, place) != 0 && access(aside, F_OK) == 0)
        return;
    nftw(path, remove_if_spare, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static int open_lock(rf_arena *arena, const char *path) {
    return open(path_join(arena, path, LOCK), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                S_IRUSR | S_IWUSR);
}

// It is renamed first, so that an owner who is alive after all finds it gone, not half gone.
static void remove_if_dead(rf_arena *arena, const char *path) {
    struct stat folder;
    if (lstat(path, &folder) != 0 || !S_ISDIR(folder.st_mode) || folder.st_uid != geteuid())
        return;
    int lock = open_lock(arena, path);
    if (lock < 0)
        return;
    const char *dead = path_has_suffix(path, ".dead") ? path : arena_printf(arena, "%s.dead", path);
    bool is_dead = fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 &&
                   rename(path, dead) == 0;
    close(lock);
    if (is_dead)
        remove_draft(arena, dead);
}

static void remove_dead_drafts(const char *parent) {
    DIR *folder = opendir(parent);
    if (!folder)
        return;
    rf_arena arena = {0};
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (has_prefix(entry->d_name, PREFIX))
            remove_if_dead(&arena, path_join(&arena, parent, entry->d_name));
    arena_release(&arena);
    closedir(folder);
}

rf_status folder_draft_open(rf_arena *arena, const char *parent, folder_draft *draft,
                            rf_error *error) {
    RF_TRY(folder_make(parent, 0777, error));
    remove_dead_drafts(parent);
    // Until it is locked, another job may take it for dead.
    for (;;) {
        char *path = arena_printf(arena, "%s/%sXXXXXX", parent, PREFIX);
        if (!mkdtemp(path))
            return error_from_errno(error, "cannot write in the folder '%s'", parent);
        *draft = (folder_draft){path, path_join(arena, path, "files"), open_lock(arena, path)};
        if (draft->lock >= 0)
            fcntl(draft->lock, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK});
        if (draft->lock >= 0 && mkdir(draft->files, 0777) == 0)
            return RF_OK;
        bool was_taken = errno == ENOENT;
        error_from_errno(error, "cannot write in the folder '%s'", parent);
        folder_draft_close(draft);
        if (!was_taken)
            return RF_FAILED;
    }
}

rf_status folder_draft_check(const folder_draft *draft, rf_error *error) {
    rf_arena arena = {0};
    bool is_there = access(path_join(&arena, draft->path, LOCK), F_OK) == 0;
    arena_release(&arena);
    return is_there ? RF_OK : error_set(error, "another job has removed '%s'", draft->path);
}

bool folder_draft_swap(const folder_draft *draft, const char *inner, const char *outer) {
    if (renameat2(AT_FDCWD, inner, AT_FDCWD, outer, RENAME_EXCHANGE) == 0)
        return true;
    if (errno != EINVAL && errno != ENOSYS)
        return false;
    // NFS and Lustre cannot. After a failure between the steps, remove_draft puts the old one back.
    rf_arena arena = {0};
    const char *aside = path_join(&arena, draft->path, ASIDE);
    const char *place = path_join(&arena, draft->path, PLACE);
    bool is_swapped =
        symlink(outer, place) == 0 && rename(outer, aside) == 0 && rename(inner, outer) == 0;
    if (is_swapped && unlink(place) == 0)
        rename(aside, inner);
    arena_release(&arena);
    return is_swapped;
}

void folder_draft_close(folder_draft *draft) {
    if (!draft->path)
        return;
    rf_arena arena = {0};
    if (draft->lock >= 0)
        close(draft->lock); // NFS keeps a file that is open
    remove_draft(&arena, draft->path);
    arena_release(&arena);
    *draft = (folder_draft){0};
}
