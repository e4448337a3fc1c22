// The engine's plugins. The root reads each library and every rank loads those same bytes.
#include "jobs/catalog/state.h"

#include "partition/plugin/plugin_format.h"
#include "udaf/base/files.h"
#include "udaf/plugin/compile.h"

#include <dirent.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static rf_status read_library(void *path, rf_bytes *library, rf_error *error) {
    return plugin_read(path, library, error);
}

// A plugin that is added again only moves to the end, so the list stays as short as they are few.
static void append_resource(catalog *catalog, resource added, rf_text library) {
    resource *all = catalog->resources;
    for (size_t i = 0; i < catalog->resource_count; i++) {
        if (all[i].plugin == added.plugin && all[i].is_from_folder == added.is_from_folder) {
            added.library = all[i].library;
            memmove(&all[i], &all[i + 1], (catalog->resource_count - i - 1) * sizeof *all);
            all[catalog->resource_count - 1] = added;
            return;
        }
    }
    added.library = arena_text(&catalog->arena, library);
    ARENA_APPEND(&catalog->arena, catalog->resources, catalog->resource_count, added);
}

static rf_status load(catalog *catalog, const char *path, fact_producer read, rf_error *error) {
    if (catalog->host->refuses_sources && plugin_is_source(path)) {
        error_set(error, "the library starts no other process, so it cannot compile '%s'", path);
        return error_hint(error,
                          "load the .so that `cc -O2 -shared -fPIC $(pkg-config --cflags "
                          "rankfold)` makes of it, or link it in and register its functions");
    }
    rf_arena *arena = &catalog->arena;
    resource added = {.path = arena_string(arena, path), .is_from_folder = read != read_library};
    rf_bytes library = {0};
    rf_status status = comm_share(catalog->host->ranks, read, (void *)path, &library, error);
    if (status == RF_OK) {
        rank_group *ranks = catalog->host->ranks;
        status = comm_is_root(ranks) ? guard_read(catalog->host->guard, path, error) : RF_OK;
        if (status == RF_OK)
            status = plugin_load(path, bytes_text(&library), &added.plugin, error);
        for (size_t i = 0; status == RF_OK && i < added.plugin->reader_count; i++)
            status = plugin_format_add(&added.plugin->readers[i], added.plugin->content_hash,
                                       added.is_from_folder, error);
        status = comm_agree(ranks, status, error);
    }
    if (status == RF_OK)
        append_resource(catalog, added, bytes_text(&library));
    bytes_release(&library);
    return status;
}

rf_status resource_add(catalog *catalog, const char *path, const char *base_folder,
                       const resource **added, rf_error *error) {
    RF_TRY(load(catalog, path_as_typed(&catalog->arena, base_folder, path), read_library, error));
    *added = &catalog->resources[catalog->resource_count - 1];
    return RF_OK;
}

rf_status catalog_load_plugin(catalog *catalog, const char *path, rf_error *error) {
    const resource *added;
    RF_TRY(resource_add(catalog, path, NULL, &added, error));
    for (size_t i = 0; i < added->plugin->count; i++) {
        function_entry entry = added->plugin->entries[i];
        entry.resource = added->path;
        temporary_function_add(catalog, &entry, "");
    }
    return RF_OK;
}

const function_entry *plugin_entry(const loaded_plugin *plugin, const char *symbol) {
    for (size_t i = 0; i < plugin->count; i++)
        if (strcasecmp(plugin->entries[i].name, symbol) == 0)
            return &plugin->entries[i];
    return NULL;
}

static int is_plugin(const struct dirent *entry) {
    const char *name = entry->d_name;
    return *name != '.' && (path_has_suffix(name, ".so") || plugin_is_source(name));
}

// Gives the paths, each ended by a NUL.
static rf_status list_folder(void *arena, rf_bytes *paths, rf_error *error) {
    const char *home = home_folder(arena, HOME_DATA), *folder = path_join(arena, home, "plugins");
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_plugin, alphasort);
    if (count < 0 && access(folder, F_OK) == 0)
        return error_from_errno(error, "cannot read the plugin folder %s", folder);
    for (int i = 0; i < count; i++) {
        bytes_printf(paths, "%s/%s%c", folder, entries[i]->d_name, 0);
        free(entries[i]);
    }
    free((void *)entries);
    if (count <= 0)
        return RF_OK;
    RF_TRY(path_check_private(home, error));
    return path_check_private(folder, error);
}

static rf_status read_private_library(void *path, rf_bytes *library, rf_error *error) {
    RF_TRY(path_check_private(path, error));
    return plugin_read(path, library, error);
}

rf_status catalog_load_plugin_folder(catalog *catalog, rf_error *error) {
    if (catalog->has_searched_folder)
        return RF_OK;
    rf_bytes paths = {0};
    rf_status status =
        comm_share(catalog->host->ranks, list_folder, &catalog->arena, &paths, error);
    for (size_t at = 0; status == RF_OK && at < paths.size; at += strlen(paths.data + at) + 1)
        if (catalog->host->refuses_sources && plugin_is_source(paths.data + at))
            notice("%s is passed over, since the library compiles no plugin", paths.data + at);
        else if (load(catalog, paths.data + at, read_private_library, error) != RF_OK)
            status = error_prefix(error, "a file in the plugin folder must be mended or removed: ");
    bytes_release(&paths);
    catalog->has_searched_folder = status == RF_OK;
    return status;
}

// As for a source and the library that was built from it. The source is listed first, and counts.
static bool differ_only_in_extension(const char *a, const char *b) {
    size_t stem = (size_t)(strrchr(a, '.') - a) + 1;
    return strncmp(a, b, stem) == 0 && !strchr(b + stem, '.');
}

rf_status resource_find_in_folder(catalog *catalog, const char *symbol, const resource **found,
                                  rf_error *error) {
    RF_TRY(catalog_load_plugin_folder(catalog, error));
    *found = NULL;
    for (size_t i = 0; i < catalog->resource_count; i++) {
        const resource *other = &catalog->resources[i];
        if (!other->is_from_folder || !plugin_entry(other->plugin, symbol))
            continue;
        if (!*found)
            *found = other;
        if (!differ_only_in_extension((*found)->path, other->path)) {
            error_set(error, "both %s and %s export %s", (*found)->path, other->path, symbol);
            return error_hint(error, "take one out of the plugin folder, or choose with --load");
        }
    }
    return RF_OK;
}
