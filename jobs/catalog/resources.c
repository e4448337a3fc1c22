// The session's plugins. The root reads each library and every rank loads those same bytes.
#include "jobs/catalog/state.h"

#include "udaf/base/files.h"

#include <dirent.h>
#include <stdlib.h>
#include <strings.h>

static rf_status read_library(void *path, rf_bytes *library, rf_error *error) {
    return plugin_read(path, library, error);
}

static rf_status load(catalog *catalog, const char *path, fact_producer read, rf_error *error) {
    rf_arena *arena = &catalog->arena;
    resource added = {.path = arena_string(arena, path), .is_from_folder = read != read_library};
    rf_bytes library = {0};
    rf_status status = session_share(catalog->session, read, (void *)path, &library, error);
    if (status == RF_OK)
        status = comm_agree(catalog->session->ranks,
                            plugin_load(path, bytes_text(&library), &added.plugin, error), error);
    if (status == RF_OK) {
        added.library = arena_text(arena, bytes_text(&library));
        ARENA_APPEND(arena, catalog->resources, catalog->resource_count, added);
    }
    bytes_release(&library);
    return status;
}

rf_status resource_add(catalog *catalog, const char *path, const char *base_folder,
                       const resource **added, rf_error *error) {
    if (strncmp(path, "file://", strlen("file://")) == 0)
        path += strlen("file://");
    bool is_url = path[strcspn(path, ":/")] == ':';
    RF_TRY(load(catalog, is_url ? path : path_join(&catalog->arena, base_folder, path),
                read_library, error));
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
    return *name != '.' && (path_has_suffix(name, ".so") || path_has_suffix(name, ".c"));
}

// Gives the paths, each ended by a NUL.
static rf_status list_folder(void *arena, rf_bytes *paths, rf_error *error) {
    const char *home = home_folder(arena, HOME_DATA), *folder = path_join(arena, home, "plugins");
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_plugin, alphasort);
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

void resources_search_folder(catalog *catalog) {
    if (catalog->has_searched_folder)
        return;
    catalog->has_searched_folder = true;
    rf_error error;
    rf_bytes paths = {0};
    if (session_share(catalog->session, list_folder, &catalog->arena, &paths, &error) != RF_OK) {
        notice("the plugin folder is passed over: %s; %s", error.message, error.hint);
        paths.size = 0;
    }
    for (size_t at = 0; at < paths.size; at += strlen(paths.data + at) + 1)
        if (load(catalog, paths.data + at, read_private_library, &error) != RF_OK)
            notice("a file in the plugin folder is passed over: %s", error.message);
    bytes_release(&paths);
}
