// A stored table's rows lie in loads: folders that never change, with ids that are never used
// again. One transaction swaps a table's old loads for new ones, so a job that is killed leaves
// either.
//
// A reader holds a load with a shared lock on byte `id` of one file, which ends with its process.
// Nobody waits for it: a writer only tests the lock, after its commit. A reader that locks later
// than that also reads the catalog later, and no longer finds the load.
#include "jobs/catalog/state.h"

#include "udaf/base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char LOAD_PREFIX[] = "load-";

const char *loads_folder(rf_arena *arena) {
    return path_from_root(arena, path_join(arena, home_folder(arena, HOME_DATA), "loaded-data"));
}

const char *load_folder(rf_arena *arena, const char *id) {
    return arena_printf(arena, "%s/%s%s", loads_folder(arena), LOAD_PREFIX, id);
}

rf_status loads_delete(store *store, const catalog_task *task, const partition_choice *replaced,
                       int64_t last) {
    store_rows loads;
    RF_TRY(store_run(store,
                     "SELECT l.id, folders || '/' FROM loads l JOIN tables t ON owner = t.id "
                     "WHERE db = ?1 AND name = ?2",
                     STORE_ARGUMENTS(task->database, task->name), &loads));
    for (size_t i = 0; i < loads.count; i++) {
        const char *id = store_cell(&loads, i, 0);
        if (!partition_has_chosen_file(replaced, store_cell(&loads, i, 1)))
            continue;
        if (strtoll(id, NULL, 10) > last) {
            error_set(store->error, "another job changed %s while this statement read it",
                      task->name);
            return error_hint(store->error, "nothing was replaced; run the statement again");
        }
        RF_TRY(store_run(store, "DELETE FROM loads WHERE id = ?1", STORE_ARGUMENTS(id), NULL));
    }
    return RF_OK;
}

rf_status load_add(store *store, const catalog_task *task, const char *partition,
                   const char **folder) {
    const char *folders = *partition ? arena_printf(&store->arena, "/%s", partition) : "";
    store_rows made;
    RF_TRY(
        store_run(store,
                  "INSERT INTO loads SELECT NULL, id, ?3 FROM tables WHERE db = ?1 AND name = ?2 "
                  "RETURNING id",
                  STORE_ARGUMENTS(task->database, task->name, folders), &made));
    const char *load = load_folder(&store->arena, store_cell(&made, 0, 0));
    folder_remove(load); // a killed job may have got as far with this number
    *folder = arena_printf(&store->arena, "%s%s", load, folders);
    return RF_OK;
}

static int open_readers_file(rf_arena *arena) {
    return open(path_join(arena, home_folder(arena, HOME_DATA), "readers.lock"),
                O_RDONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

// It may fail in a read-only home, where no load is removed either.
void loads_hold(catalog *catalog, int64_t first, int64_t last) {
    if (!comm_is_root(catalog->host->ranks))
        return;
    if (catalog->readers_file <= 0)
        catalog->readers_file = open_readers_file(&catalog->statement_arena);
    struct flock shared = {.l_type = F_RDLCK, .l_start = first, .l_len = last - first + 1};
    fcntl(catalog->readers_file, F_OFD_SETLK, &shared);
}

void loads_release(catalog *catalog) {
    if (catalog->readers_file > 0)
        close(catalog->readers_file);
    catalog->readers_file = 0;
}

static bool is_held(int readers_file, const char *id) {
    struct flock test = {.l_type = F_WRLCK, .l_start = strtoll(id, NULL, 10), .l_len = 1};
    return fcntl(readers_file, F_OFD_GETLK, &test) != 0 || test.l_type != F_UNLCK;
}

// No load is under way, since loading holds the same lock on the catalog.
static rf_status remove_unused(store *store, const void *nothing) {
    (void)nothing;
    DIR *folder = opendir(loads_folder(&store->arena));
    if (!folder)
        return RF_OK;
    int readers_file = open_readers_file(&store->arena);
    rf_status status = RF_OK;
    for (const struct dirent *entry; status == RF_OK && (entry = readdir(folder));) {
        if (!has_prefix(entry->d_name, LOAD_PREFIX))
            continue;
        const char *id = entry->d_name + strlen(LOAD_PREFIX);
        store_rows found;
        status = store_run(store, "SELECT 1 FROM loads WHERE id = ?1", STORE_ARGUMENTS(id), &found);
        if (status == RF_OK && found.count == 0 && !is_held(readers_file, id))
            folder_remove(load_folder(&store->arena, id));
    }
    if (readers_file >= 0)
        close(readers_file);
    closedir(folder);
    return status;
}

rf_status loads_remove_unused(catalog_task *task) {
    loads_release(task->catalog);
    return store_change(task->catalog->host, remove_unused, NULL, task->error);
}
