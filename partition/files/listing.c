// Expands globs and walks folders. It asks for no single file's status, which on a network file
// system costs a round trip each.
#include "partition/files/listing.h"

#include "udaf/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char WILDCARDS[] = "*?[{";

// The listing of one path.
typedef struct {
    rf_arena *arena;
    file_list *list;
    size_t base_length;  // the start of each path that the user did not spell
    size_t fixed_length; // the start of each name that all of them share
    rf_error *error;
} path_listing;

typedef struct open_folder {
    struct stat status;
    const struct open_folder *parent;
    const char *pattern; // that follows a `**`: to be matched here, in place of taking every file
} open_folder;

static void add_file(path_listing *listing, const char *path) {
    ARENA_APPEND(listing->arena, listing->list->files, listing->list->count,
                 (table_file){.name = path + listing->base_length,
                              .path = path,
                              .fixed_length = listing->fixed_length});
}

static bool is_left_out(const char *name) { return *name == '.' || *name == '_'; }

static bool is_inside_itself(const open_folder *folder) {
    for (const open_folder *above = folder->parent; above; above = above->parent)
        if (above->status.st_dev == folder->status.st_dev &&
            above->status.st_ino == folder->status.st_ino)
            return true;
    return false;
}

static rf_status add_folder(path_listing *listing, const char *path, const open_folder *parent);
static rf_status add_matches(path_listing *listing, const char *path, size_t literal_length);

static rf_status add_entry(path_listing *listing, const char *path, unsigned char type,
                           const open_folder *folder) {
    if (type == DT_LNK || type == DT_UNKNOWN) {
        struct stat status;
        bool is_found = stat(path, &status) == 0;
        if (!is_found && folder && folder->pattern)
            return RF_OK;
        if (!is_found)
            return error_from_errno(listing->error, "cannot read %s", path + listing->base_length);
        type = IFTODT(status.st_mode);
    }
    if (type == DT_REG && !(folder && folder->pattern))
        add_file(listing, path);
    return type == DT_DIR ? add_folder(listing, path, folder) : RF_OK;
}

static rf_status add_folder(path_listing *listing, const char *path, const open_folder *parent) {
    open_folder folder = {.parent = parent, .pattern = parent ? parent->pattern : NULL};
    const char *place = *path ? path : ".";
    DIR *entries = stat(place, &folder.status) == 0 ? opendir(place) : NULL;
    if (!entries)
        return error_from_errno(listing->error, "cannot list %s", path + listing->base_length);
    const char *slash = !*path || path_has_suffix(path, "/") ? "" : "/";
    rf_status status = RF_OK;
    if (folder.pattern && !is_inside_itself(&folder))
        status = add_matches(listing,
                             arena_printf(listing->arena, "%s%s%s", path, slash, folder.pattern),
                             strlen(path));
    while (status == RF_OK && !is_inside_itself(&folder)) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry && errno)
            status = error_from_errno(listing->error, "cannot list %s", path);
        if (!entry)
            break;
        if (!is_left_out(entry->d_name))
            status = add_entry(listing,
                               arena_printf(listing->arena, "%s%s%s", path, slash, entry->d_name),
                               entry->d_type, &folder);
    }
    closedir(entries);
    return status;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// A folder that cannot be searched must not pass for one without matches.
static int stops_glob(const char *path, int error_number) {
    (void)path;
    return error_number != ENOENT && error_number != ENOTDIR;
}

// The first bytes are a folder, and no part of the pattern whatever its name holds.
static const char *pattern_of(const path_listing *listing, const char *path,
                              size_t literal_length) {
    char *pattern = arena_allocate(listing->arena, 2 * strlen(path) + 1);
    char *out = pattern;
    for (size_t i = 0; i < literal_length; i++) {
        if (strchr(WILDCARDS, path[i]) || path[i] == '\\')
            *out++ = '\\';
        *out++ = path[i];
    }
    stpcpy(out, path + literal_length);
    return pattern;
}

// `stars` is a `**` that starts a name in the path: any number of folders. `**.csv` is `**/*.csv`.
static rf_status add_deep_matches(path_listing *listing, const char *path, size_t literal_length,
                                  const char *stars) {
    const char *above = arena_text(listing->arena, (rf_text){path, (size_t)(stars - path)}).data;
    open_folder top = {.pattern = stars[2] == '/' && stars[3] ? stars + 3 : stars + 1};
    if (strcmp(top.pattern, "*") == 0)
        top.pattern = NULL;
    if (!*above)
        return add_folder(listing, "", &top);
    glob_t folders = {0};
    rf_status status = RF_OK;
    if (glob(pattern_of(listing, above, literal_length), GLOB_BRACE, stops_glob, &folders) ==
        GLOB_ABORTED)
        status = error_from_errno(listing->error, "cannot list %s", path + listing->base_length);
    for (size_t i = 0; status == RF_OK && i < folders.gl_pathc; i++)
        status =
            add_entry(listing, arena_string(listing->arena, folders.gl_pathv[i]), DT_UNKNOWN, &top);
    globfree(&folders);
    return status;
}

static rf_status add_matches(path_listing *listing, const char *path, size_t literal_length) {
    for (const char *stars = path + literal_length; (stars = strstr(stars, "**")); stars++)
        if (stars == path || stars[-1] == '/')
            return add_deep_matches(listing, path, literal_length, stars);
    const char *pattern = pattern_of(listing, path, literal_length);
    bool takes_whole_folder = strcmp(basename(pattern), "*") == 0;
    glob_t matches = {0}, folders = {0};
    rf_status status = RF_OK;
    if (glob(pattern, GLOB_BRACE | GLOB_NOSORT, stops_glob, &matches) == GLOB_ABORTED ||
        glob(pattern, GLOB_BRACE | GLOB_ONLYDIR, stops_glob, &folders) == GLOB_ABORTED)
        status = error_from_errno(listing->error, "cannot list %s", path + listing->base_length);
    if (folders.gl_pathc)
        qsort(folders.gl_pathv, folders.gl_pathc, sizeof(char *), compare_strings);

    for (size_t i = 0; status == RF_OK && i < matches.gl_pathc; i++) {
        const char *match = arena_string(listing->arena, matches.gl_pathv[i]);
        if (takes_whole_folder && is_left_out(basename(match)))
            continue;
        // GLOB_ONLYDIR is only a hint, so what it lists still needs a look.
        bool may_be_folder = folders.gl_pathc && bsearch(&match, folders.gl_pathv, folders.gl_pathc,
                                                         sizeof(char *), compare_strings);
        status = add_entry(listing, match, may_be_folder ? DT_UNKNOWN : DT_REG, NULL);
    }
    globfree(&matches);
    globfree(&folders);
    return status;
}

static rf_status add_path(path_listing *listing, const char *path) {
    const char *name = path + listing->base_length;
    listing->fixed_length = strlen(name);
    struct stat status = {0};
    if (strcmp(path, "-") == 0 || stat(path, &status) == 0)
        return add_entry(listing, path, S_ISDIR(status.st_mode) ? DT_DIR : DT_REG, NULL);
    if (path_is_url(name)) {
        error_set(listing->error, "cannot read %s: it is a URL", name);
        return error_hint(listing->error, "copy or mount it, or pipe it in and read '-'");
    }
    if (!strpbrk(name, WILDCARDS))
        return error_from_errno(listing->error, "cannot read %s", name);
    listing->fixed_length = strcspn(name, WILDCARDS);
    return add_matches(listing, path, listing->base_length);
}

static int compare_files(const void *a, const void *b) {
    return strcmp(((const table_file *)a)->name, ((const table_file *)b)->name);
}

// Overlapping alternatives of a glob, as in {a*,*b}, match some files twice.
static void sort_without_repeats(file_list *list, size_t first) {
    qsort(list->files + first, list->count - first, sizeof *list->files, compare_files);
    size_t kept = first + 1;
    for (size_t i = kept; i < list->count; i++)
        if (compare_files(&list->files[kept - 1], &list->files[i]) != 0)
            list->files[kept++] = list->files[i];
    list->count = kept;
}

static rf_status refuse_empty(const char *name, rf_error *error) {
    if (strpbrk(name, WILDCARDS))
        return error_set(error, "no file matches %s", name);
    error_set(error, "the folder %s has no files", name);
    return error_hint(error, "names that start with _ or . are left out");
}

rf_status list_files(rf_arena *arena, const table_spec *spec, file_list *list, rf_error *error) {
    *list = (file_list){0};
    for (size_t i = 0; i < spec->path_count; i++) {
        const char *name = path_as_typed(arena, NULL, arena_string(arena, spec->paths[i]));
        if (!*name)
            return error_set(error, "a table's path is empty");
        const char *path = strcmp(name, "-") ? path_join(arena, spec->base_folder, name) : name;
        path_listing listing = {arena, list, strlen(path) - strlen(name), 0, error};
        size_t first = list->count;
        RF_TRY(add_path(&listing, path));
        if (list->count > first)
            sort_without_repeats(list, first);
        else if (!spec->may_be_empty && !spec->is_hive_text)
            return refuse_empty(name, error);
    }
    return RF_OK;
}
