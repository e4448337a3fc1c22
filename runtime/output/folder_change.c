// One rename makes the whole change, in the deepest folder that holds all of it. If that is more
// than one new file or folder, the draft gets hard links to the files that stay, and is swapped in.
#include "runtime/output/folder_change.h"

#include "partition/files/written.h"
#include "runtime/output/target.h"
#include "udaf/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// A `place` is a path below both the folder and the draft's files: "" or "/year=2016".
typedef struct {
    const folder_change *change;
    const folder_draft *draft;
    name_index found;    // the places of the table's files
    name_index outdated; // of those that go
    rf_arena arena;
    rf_error *error;
} folder_work;

typedef struct {
    const char *place;
    bool is_folder; // and no link to one
} folder_entry;

typedef struct {
    folder_entry *items;
    size_t count;
} entry_list;

static const char *in_folder(folder_work *work, const char *place) {
    return arena_printf(&work->arena, "%s%s", work->change->path, place);
}

static const char *in_draft(folder_work *work, const char *place) {
    return arena_printf(&work->arena, "%s%s", work->draft->files, place);
}

static rf_status failure(const folder_work *work, const char *place) {
    return error_from_errno(work->error, "cannot write '%s%s'", work->change->name, place);
}

static bool is_folder(const char *path) {
    struct stat file;
    return lstat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

// A folder that is not there has no entries.
static rf_status list(folder_work *work, const char *path, const char *place, entry_list *entries) {
    *entries = (entry_list){0};
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? RF_OK : failure(work, place);
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        bool is_inner = entry->d_type == DT_UNKNOWN
                            ? is_folder(path_join(&work->arena, path, entry->d_name))
                            : entry->d_type == DT_DIR;
        ARENA_APPEND(
            &work->arena, entries->items, entries->count,
            (folder_entry){arena_printf(&work->arena, "%s/%s", place, entry->d_name), is_inner});
    }
    rf_status status = errno ? failure(work, place) : RF_OK;
    closedir(folder);
    return status;
}

// ---- What goes ----

// INSERT OVERWRITE DIRECTORY gives its only file a plain name, beside SUCCESS_FILE.
static bool is_ours(folder_work *work, const char *folder, const char *place) {
    const char *name = basename(place);
    return is_marked_part(name) ||
           ((strcmp(name, PART_FILE) == 0 || strcmp(name, PARQUET_PART_FILE) == 0) &&
            access(path_join(&work->arena, in_folder(work, folder), SUCCESS_FILE), F_OK) == 0);
}

static rf_status refuse_file(const folder_work *work, const char *place) {
    const char *name = work->change->name;
    if (work->change->needs_empty_folder) {
        error_set(work->error, "the folder '%s' is not empty: it has %s", name, place + 1);
        return error_hint(work->error, "choose another, or use CREATE OR REPLACE TABLE");
    }
    error_set(work->error, "the folder '%s' holds files that are not an earlier result, such as %s",
              name, place + 1);
    return error_hint(work->error, "OVERWRITE deletes only files that Rankfold wrote; choose "
                                   "another folder, or move the files away");
}

// A link may lead to a folder of any partitions below its own.
static bool is_replaced(folder_work *work, const char *place) {
    const partition_choice *replaced = work->change->replaced;
    struct stat file;
    bool leads_on =
        !is_marked_part(place) && stat(in_folder(work, place), &file) == 0 && S_ISDIR(file.st_mode);
    return (leads_on && replaced->key_count > 1) ||
           partition_has_chosen_file(replaced,
                                     leads_on ? arena_printf(&work->arena, "%s/", place) : place);
}

static rf_status judge_file(folder_work *work, const char *folder, const char *place) {
    const folder_change *change = work->change;
    name_add_exact(&work->found, &work->arena, text_of(place));
    if (!is_replaced(work, place))
        return RF_OK;
    if (change->needs_empty_folder || !is_ours(work, folder, place))
        return refuse_file(work, place);
    if (change->was_read && name_find_exact(&change->seen, text_of(place)) == NAME_UNKNOWN) {
        error_set(work->error, "another job changed '%s' while this statement read it",
                  change->name);
        return error_hint(work->error, "nothing was replaced; run the statement again");
    }
    name_add_exact(&work->outdated, &work->arena, text_of(place));
    return RF_OK;
}

// Names that readers leave out are no part of the table, and stay.
static rf_status find_outdated(folder_work *work, const char *folder) {
    entry_list entries = {0};
    if (work->change->replaced)
        RF_TRY(list(work, in_folder(work, folder), folder, &entries));
    for (size_t i = 0; i < entries.count; i++) {
        const char *place = entries.items[i].place;
        if (strchr("_.", *basename(place)))
            continue;
        RF_TRY(entries.items[i].is_folder ? find_outdated(work, place)
                                          : judge_file(work, folder, place));
    }
    return RF_OK;
}

rf_status folder_change_check(folder_change *change, rf_arena *arena, rf_error *error) {
    folder_work work = {change, .error = error};
    struct stat file;
    rf_status status = stat(change->path, &file) == 0 && !S_ISDIR(file.st_mode)
                           ? error_set(error, "'%s' is not a folder", change->name)
                           : find_outdated(&work, "");
    for (size_t i = 0; i < work.found.count; i++)
        name_add_exact(&change->seen, arena, arena_text(arena, work.found.names[i]));
    arena_release(&work.arena);
    return status;
}

// ---- The swap ----

static bool is_outdated(const folder_work *work, const char *place) {
    return name_find_exact(&work->outdated, text_of(place)) != NAME_UNKNOWN;
}

static rf_status link_what_stays(folder_work *work, const char *folder) {
    const char *old = in_folder(work, folder), *fresh = in_draft(work, folder);
    entry_list entries;
    RF_TRY(list(work, old, folder, &entries));
    struct stat status;
    if (stat(old, &status) != 0 || (mkdir(fresh, 0777) != 0 && errno != EEXIST))
        return failure(work, folder);
    for (const folder_entry *entry = entries.items; entry != entries.items + entries.count;
         entry++) {
        if (entry->is_folder)
            RF_TRY(link_what_stays(work, entry->place));
        else if (!is_outdated(work, entry->place) &&
                 link(in_folder(work, entry->place), in_draft(work, entry->place)) != 0)
            return failure(work, entry->place);
    }
    // Not every file system has owners and modes.
    (void)!chown(fresh, (uid_t)-1, status.st_gid);
    (void)chmod(fresh, status.st_mode & 07777);
    return RF_OK;
}

// Only those that the change has emptied.
static void remove_empty_folders(folder_work *work, const char *top) {
    for (size_t i = 0; i < work->outdated.count; i++) {
        char *place = arena_string(&work->arena, work->outdated.names[i].data);
        do
            *strrchr(place, '/') = 0;
        while (strlen(place) > strlen(top) && rmdir(in_draft(work, place)) == 0);
    }
}

// The draft has the old folder now. What another program put there meanwhile moves to the new one.
static void clear_old_folder(folder_work *work, const char *folder) {
    entry_list entries;
    if (list(work, in_draft(work, folder), folder, &entries) != RF_OK)
        return;
    for (const folder_entry *entry = entries.items; entry != entries.items + entries.count;
         entry++) {
        const char *old = in_draft(work, entry->place), *kept = in_folder(work, entry->place);
        struct stat file;
        if (entry->is_folder)
            clear_old_folder(work, entry->place);
        else if (is_outdated(work, entry->place))
            unlink(old);
        else if (lstat(old, &file) == 0 && file.st_nlink == 1 &&
                 folder_make(in_folder(work, folder), 0777, work->error) == RF_OK)
            rename(old, kept);
    }
}

static rf_status swap(folder_work *work, const char *place) {
    char working[PATH_MAX];
    if (getcwd(working, sizeof working) && path_is_within(working, in_folder(work, place))) {
        error_set(work->error, "the folder '%s%s' cannot be replaced while the job runs in it",
                  work->change->name, place);
        return error_hint(work->error, "run the job from another folder");
    }
    RF_TRY(link_what_stays(work, place));
    remove_empty_folders(work, place);
    if (!folder_draft_swap(work->draft, in_draft(work, place), in_folder(work, place)))
        return failure(work, place);
    clear_old_folder(work, place);
    return RF_OK;
}

static rf_status change_below(folder_work *work, const char *place) {
    entry_list added;
    RF_TRY(list(work, in_draft(work, place), place, &added));
    if (added.count == 0 && work->outdated.count == 0)
        return RF_OK;
    bool is_narrower = added.count == 1;
    for (size_t i = 0; is_narrower && i < work->outdated.count; i++)
        is_narrower = path_is_within(work->outdated.names[i].data, added.items->place);
    if (!is_narrower)
        return swap(work, place);
    place = added.items->place;
    if (is_folder(in_folder(work, place)))
        return change_below(work, place);
    return rename(in_draft(work, place), in_folder(work, place)) == 0 ? RF_OK
                                                                      : failure(work, place);
}

// ---- Taking turns ----

static int open_mark(const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
}

static rf_status change_under_lock(folder_work *work, int mark) {
    struct flock whole = {.l_type = F_WRLCK};
    if (fcntl(mark, F_OFD_SETLK, &whole) != 0 && errno == EAGAIN) {
        notice("waiting for the jobs that are using '%s'", work->change->name);
        if (fcntl(mark, F_OFD_SETLKW, &whole) != 0)
            return failure(work, "");
    }
    work->outdated = (name_index){0};
    RF_TRY(find_outdated(work, ""));
    return change_below(work, "");
}

static rf_status apply(folder_work *work) {
    static const char place[] = "/" SUCCESS_FILE;
    const char *path = work->change->path;
    RF_TRY(folder_draft_check(work->draft, work->error));
    int mark = open_mark(in_draft(work, place));
    if (mark < 0 || close(mark) != 0)
        return failure(work, place);
    if (!is_folder(path) && rename(work->draft->files, path) == 0)
        return RF_OK;
    unlink(in_draft(work, place));
    // Without the mark, a file with a plain name is not ours.
    if (access(in_folder(work, place), F_OK) != 0)
        RF_TRY(find_outdated(work, ""));
    if ((mark = open_mark(in_folder(work, place))) < 0)
        return failure(work, "");
    rf_status status = change_under_lock(work, mark);
    close(mark);
    return status;
}

rf_status folder_change_apply(const folder_change *change, const folder_draft *draft,
                              rf_error *error) {
    folder_work work = {change, draft, .error = error};
    rf_status status = apply(&work);
    arena_release(&work.arena);
    return status;
}
