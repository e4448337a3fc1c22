#include "runtime/output/guard.h"

#include "runtime/output/target.h"
#include "udaf/base/clock.h"
#include "udaf/base/drafts.h"
#include "udaf/base/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct guarded_file {
    const char *name, *path;
    ino_t inode; // 0 for a write where there is no file yet

    write_kind kind;
    uint64_t writer;
    dev_t device;
    const char *staged; // may be NULL
} guarded_file;

static const char *const WRITE_NAMES[] = {[WRITE_OUTPUT] = "output",
                                          [WRITE_FOLDER] = "output",
                                          [WRITE_REJECTS] = "rejects file",
                                          [WRITE_LATE_ROWS] = "file of late rows"};

static bool is_regular(const char *path, int fd, struct stat *file) {
    return (path ? stat(path, file) : fstat(fd, file)) == 0 && S_ISREG(file->st_mode);
}

static bool is_regular_input(const char *path, struct stat *file) {
    return is_regular(strcmp(path, "-") == 0 ? NULL : path, STDIN_FILENO, file);
}

// A table's files were listed without their devices, and few share an inode with a write.
static rf_status keep_apart(const guarded_file *read, const guarded_file *write, rf_error *error) {
    struct stat file;
    if (read->inode != write->inode || !is_regular_input(read->path, &file) ||
        file.st_dev != write->device)
        return RF_OK;
    error_set(error, "the %s '%s' is also an input of this job", WRITE_NAMES[write->kind],
              write->name);
    return error_hint(error, "write to another path: Rankfold never overwrites a job's input");
}

// A later statement may read the folder that an INSERT has written.
static rf_status check_read(const file_guard *guard, const guarded_file *read, rf_error *error) {
    for (size_t i = 0; i < guard->write_count; i++)
        if (guard->writes[i].kind != WRITE_FOLDER)
            RF_TRY(keep_apart(read, &guard->writes[i], error));
    return RF_OK;
}

rf_status guard_read(file_guard *guard, const char *path, rf_error *error) {
    struct stat file;
    if (!is_regular_input(path, &file))
        return RF_OK;
    guarded_file read = {.path = arena_string(&guard->arena, path), .inode = file.st_ino};
    ARENA_APPEND(&guard->arena, guard->inputs, guard->input_count, read);
    return check_read(guard, &read, error);
}

static rf_status tell_watcher(const file_guard *guard, const char *path, bool writes,
                              rf_error *error) {
    const file_watcher *watcher = &guard->watcher;
    return watcher->admit ? watcher->admit(watcher->context, path, writes, error) : RF_OK;
}

rf_status guard_read_table(file_guard *guard, const input_table *table, rf_error *error) {
    rf_arena *arena = &guard->script_arena;
    for (const table_file *file = table->files; file < table->files + table->file_count; file++) {
        struct stat status = {.st_ino = file->inode};
        if (file->is_pipe && !is_regular_input(file->path, &status))
            continue;
        guarded_file read = {.path = arena_string(arena, file->path), .inode = status.st_ino};
        ARENA_APPEND(arena, guard->reads, guard->read_count, read);
        RF_TRY(check_read(guard, &read, error));
        RF_TRY(tell_watcher(guard, read.path, false, error));
    }
    return RF_OK;
}

static rf_status check_write(const file_guard *guard, const guarded_file *write, rf_error *error) {
    for (size_t i = 0; i < guard->input_count; i++)
        RF_TRY(keep_apart(&guard->inputs[i], write, error));
    // INSERT OVERWRITE is the user's word that an earlier result may go, once it has been read.
    size_t first = write->kind == WRITE_FOLDER ? guard->statement_start : 0;
    for (size_t i = first; i < guard->read_count; i++)
        RF_TRY(keep_apart(&guard->reads[i], write, error));
    return RF_OK;
}

static const guarded_file *find_write(const file_guard *guard, const guarded_file *write) {
    for (const guarded_file *other = guard->writes; other < guard->writes + guard->write_count;
         other++)
        if (strcmp(other->path, write->path) == 0 ||
            (other->staged && strcmp(other->staged, write->path) == 0) ||
            ((!*other->path || !*write->path) && other->inode == write->inode &&
             other->device == write->device))
            return other;
    return NULL;
}

// The name keeps its ending, which chooses the format.
static rf_status stage(file_guard *guard, guarded_file *write, rf_error *error) {
    if (guard->owner != getpid()) {
        error_set(error, "the %s '%s' exists, and a later statement may read it",
                  WRITE_NAMES[write->kind], write->name);
        return error_hint(error, "delete it first, or write to another path");
    }
    const char *slash = strrchr(write->name, '/');
    write->staged = arena_printf(&guard->script_arena, "%.*s" DRAFT_PREFIX "%" PRIx64 "-%s",
                                 (int)(strrchr(write->path, '/') + 1 - write->path), write->path,
                                 clock_timestamp(), slash ? slash + 1 : write->name);
    draft_track(write->staged);
    return RF_OK;
}

rf_status guard_write(file_guard *guard, const char **path, write_kind kind, uint64_t writer,
                      rf_error *error) {
    rf_arena *arena = &guard->script_arena;
    const char *name = target_is_stdout(*path) ? NULL : *path;
    struct stat file = {0};
    if (!is_regular(name, STDOUT_FILENO, &file) && file.st_mode != 0)
        return RF_OK; // a pipe or a device holds nothing that could be lost
    guarded_file write = {"stdout", "", file.st_ino, kind, writer, file.st_dev, NULL};
    if (name) {
        write.name = arena_string(arena, name);
        write.path = target_resolve(arena, write.name);
        RF_TRY(tell_watcher(guard, name, true, error));
    }
    const guarded_file *known = find_write(guard, &write);
    if (known && (known->kind != kind || known->writer != writer)) {
        error_set(error, "'%s' would be written twice: as the %s, and as %s %s", write.name,
                  WRITE_NAMES[known->kind], known->kind == kind ? "another" : "the",
                  WRITE_NAMES[kind]);
        return error_hint(error, "give each a path of its own");
    }
    if (!known || kind == WRITE_FOLDER)
        RF_TRY(check_write(guard, &write, error));
    if (!known) {
        if (name && write.inode && kind != WRITE_FOLDER && guard->has_more_statements &&
            !target_is_descriptor(name))
            RF_TRY(stage(guard, &write, error));
        ARENA_APPEND(arena, guard->writes, guard->write_count, write);
        known = &write;
    }
    *path = known->staged && name ? known->staged : *path;
    return RF_OK;
}

rf_status guard_write_parts(file_guard *guard, const char *folder, bool may_be_read,
                            rf_error *error) {
    rf_arena *arena = &guard->script_arena;
    for (const guarded_file *write = guard->writes; write < guard->writes + guard->write_count;
         write++) {
        if (write->kind != WRITE_FOLDER && path_is_within(write->path, folder)) {
            error_set(error, "the %s '%s' lies in a folder that this job writes rows to",
                      WRITE_NAMES[write->kind], write->name);
            return error_hint(error, "give it a path outside the folder");
        }
    }
    for (size_t i = guard->statement_start; i < guard->read_count && !may_be_read; i++) {
        const char *path = guard->reads[i].path;
        if (has_prefix(basename(path), "part-") &&
            path_is_within(target_resolve(arena, path), folder)) {
            error_set(error, "the output '%s' is also an input of this job", path);
            return error_hint(error, "write to another folder, or to a table with this LOCATION");
        }
    }
    return RF_OK;
}

void guard_begin_statement(file_guard *guard, bool has_more_statements) {
    guard->statement_start = guard->read_count;
    guard->has_more_statements = has_more_statements;
    guard->owner = getpid();
}

static rf_status put_in_place(const guarded_file *write, rf_error *error) {
    struct stat old;
    if (stat(write->path, &old) == 0)
        (void)chmod(write->staged, old.st_mode & 0777); // not every file system has modes
    if (rename(write->staged, write->path) == 0 || errno == ENOENT)
        return RF_OK;
    return error_from_errno(error, "cannot write '%s'", write->name);
}

rf_status guard_end_script(file_guard *guard, rf_status status, rf_error *error) {
    for (const guarded_file *write = guard->writes; write < guard->writes + guard->write_count;
         write++) {
        if (!write->staged)
            continue;
        if (status == RF_OK)
            status = put_in_place(write, error);
        unlink(write->staged);
        draft_forget(write->staged);
    }
    arena_release(&guard->script_arena);
    *guard =
        (file_guard){guard->arena, guard->inputs, guard->input_count, .watcher = guard->watcher};
    return status;
}

void guard_release(file_guard *guard) {
    arena_release(&guard->script_arena);
    arena_release(&guard->arena);
}
