// Looks at an output path without changing anything.
#include "runtime/output/target.h"

#include "runtime/output/settings.h"
#include "udaf/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static rf_status check_earlier_result(const char *path, rf_error *error) {
    DIR *folder = opendir(path);
    if (!folder)
        return error_from_errno(error, "cannot write the folder '%s'", path);
    bool has_part = false, has_success = false, has_others = false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        bool is_part = strcmp(name, PART_FILE) == 0 || strcmp(name, PARQUET_PART_FILE) == 0;
        bool is_success = strcmp(name, SUCCESS_FILE) == 0;
        has_part |= is_part;
        has_success |= is_success;
        has_others |= !is_part && !is_success && strcmp(name, ".") != 0 &&
                      strcmp(name, "..") != 0 && !has_prefix(name, DRAFT_PREFIX);
    }
    closedir(folder);
    if (!has_others && (has_success || !has_part))
        return RF_OK;
    error_set(error, "the folder '%s' holds files that are not an earlier result", path);
    return error_hint(error, "OVERWRITE replaces only an empty folder or an earlier result; choose "
                             "another folder, or move the files away");
}

static const char *parent_of(rf_arena *arena, const char *path) {
    return dirname(arena_string(arena, path));
}

// A link stays as it is, even one to a file that is not there yet.
static const char *follow_links(rf_arena *arena, const char *path) {
    enum { MAX_LINKS = 40 };
    char next[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MAX_LINKS && (length = readlink(path, next, sizeof next)) > 0; i++)
        path = path_join(arena, parent_of(arena, path),
                         arena_text(arena, (rf_text){next, (size_t)length}).data);
    return path;
}

const char *target_resolve(rf_arena *arena, const char *path) {
    path = follow_links(arena, path);
    char resolved[PATH_MAX];
    const char *parent = parent_of(arena, path), *name = basename(arena_string(arena, path));
    if (realpath(parent, resolved))
        return path_join(arena, resolved, name);
    return errno == ENOENT && strcmp(parent, path) != 0
               ? path_join(arena, target_resolve(arena, parent), name)
               : path;
}

const char *target_resolve_folder(rf_arena *arena, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_string(arena, resolved) : target_resolve(arena, path);
}

bool path_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

bool target_is_stdout(const char *path) {
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool target_is_descriptor(const char *path) {
    return has_prefix(path, "/dev/std") || has_prefix(path, "/dev/fd/") ||
           has_prefix(path, "/proc/");
}

static rf_status find_file(const char *name, rf_arena *arena, output_target *target,
                           rf_error *error) {
    struct stat file;
    bool exists = stat(target->path, &file) == 0;
    if (!exists && (errno != ENOENT || !*name))
        return error_from_errno(error, "cannot write '%s'", name);
    if (exists ? S_ISDIR(file.st_mode) : path_has_suffix(name, "/")) {
        error_set(error, "the output '%s' is a folder", name);
        return error_hint(error, "name a file, or use INSERT OVERWRITE DIRECTORY");
    }
    if (exists && access(target->path, W_OK) != 0)
        return error_from_errno(error, "cannot write '%s'", name);
    if (exists && (!S_ISREG(file.st_mode) || target_is_descriptor(name))) {
        target->kind = TARGET_STREAM;
        return RF_OK;
    }
    target->mode = exists ? (int)(file.st_mode & 0777) : -1;
    target->path = follow_links(arena, target->path);
    target->parent = parent_of(arena, target->path);
    if (access(target->parent, W_OK | X_OK) == 0)
        return RF_OK;
    error_from_errno(error, "cannot write '%s' in the folder '%s'", name, target->parent);
    return error_hint(error, "the output's folder must exist and be writable");
}

rf_status target_find(const output_settings *settings, rf_arena *arena, output_target *target,
                      rf_error *error) {
    const char *name = settings->path;
    const char *part = settings->format == FORMAT_PARQUET ? PARQUET_PART_FILE : PART_FILE;
    *target = (output_target){.kind = TARGET_FILE, .path = name, .mode = -1, .part = part};
    if (target_is_stdout(name)) {
        target->kind = TARGET_STDOUT;
        return RF_OK;
    }
    if (settings->is_folder && *name && access(name, F_OK) != 0 && errno == ENOENT) {
        target->kind = TARGET_NEW_FOLDER;
        target->parent = parent_of(arena, name);
        while (access(target->parent, F_OK) != 0 && strlen(target->parent) > 1)
            target->parent = parent_of(arena, target->parent);
        return access(target->parent, W_OK | X_OK) == 0
                   ? RF_OK
                   : error_from_errno(error, "cannot make the folder '%s'", name);
    }
    if (settings->is_folder) {
        RF_TRY(check_earlier_result(name, error));
        *target = (output_target){TARGET_FOLDER, path_join(arena, name, part), NULL, -1, part};
    }
    return find_file(target->path, arena, target, error);
}

rf_status output_check(const output_settings *settings, rf_error *error) {
    output_settings resolved;
    RF_TRY(output_resolve(settings, &resolved, error));
    rf_arena arena = {0};
    rf_status status = target_find(&resolved, &arena, &(output_target){0}, error);
    arena_release(&arena);
    return status;
}

part_layout output_part_layout(const output_settings *settings) {
    if (settings->format == FORMAT_PARQUET || settings->format == FORMAT_JSONL)
        return (part_layout){0};
    bool is_hive_text = settings->format == FORMAT_HIVE_TEXT;
    return (part_layout){settings->delimiter, !is_hive_text && !settings->omits_header,
                         is_hive_text};
}
