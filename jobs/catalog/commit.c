// Where inserted rows wait, and the step that makes them count: a rename for a folder of the
// user's, a transaction for a stored table, and a new list of paths for a temporary one.
#include "jobs/catalog/insert.h"

#include "runtime/ranks/rank_group.h"
#include "udaf/base/clock.h"
#include "udaf/base/files.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

static bool is_temporary(const insertion *self) {
    return self->temporary || self->task->statement->temporary;
}

// Rows that were made from a table's own must not replace any that they have not seen.
static bool has_read_its_table(const insertion *self) {
    const catalog_task *task = self->task;
    return task->name && name_is_known(&task->catalog->asked_for, text_of(insertion_key(self)));
}

const char *insertion_key(const insertion *self) {
    const catalog_task *task = self->task;
    return table_key(task->catalog, task->arena, is_temporary(self) ? NULL : task->database,
                     task->name);
}

// NULL for none.
static const partition_choice *replaced_partitions(const insertion *self) {
    return self->replaces ? &self->partition.choice : NULL;
}

static rf_status open_in_home(rf_arena *arena, folder_draft *draft, rf_error *error) {
    RF_TRY(folder_make(loads_folder(arena), S_IRWXU, error));
    return folder_draft_open(arena, loads_folder(arena), draft, error);
}

typedef struct {
    insertion *self;
    bool on_one_host;
} opening;

// All temporary tables share a draft, which lasts as long as the catalog.
static rf_status open_temporary(const opening *request, const char **folder, rf_error *error) {
    catalog *catalog = request->self->task->catalog;
    rf_arena *arena = &catalog->arena;
    folder_draft *draft = &catalog->temporary_files;
    if (!draft->path)
        RF_TRY(request->on_one_host
                   ? folder_draft_open(arena,
                                       path_from_root(arena, catalog->host->run->temp_folder),
                                       draft, error)
                   : open_in_home(arena, draft, error));
    *folder = arena_printf(arena, "%s/%" PRIx64, draft->files, request->self->files.stamp);
    return folder_make(*folder, 0777, error);
}

static rf_status open_on_root(void *context, rf_bytes *fact, rf_error *error) {
    insertion *self = ((opening *)context)->self;
    rf_arena *arena = self->task->arena;
    self->files.stamp = clock_timestamp();
    const char *folder = NULL;
    if (self->folder.path) {
        self->folder.replaced = replaced_partitions(self);
        RF_TRY(folder_change_check(&self->folder, arena, error));
        // Folders above it are made only if the statement succeeds.
        char *parent = dirname(arena_string(arena, self->folder.path));
        for (struct stat file; stat(parent, &file) != 0 && errno == ENOENT;)
            parent = dirname(parent);
        RF_TRY(folder_draft_open(arena, parent, &self->draft, error));
    } else {
        RF_TRY(is_temporary(self) ? open_temporary(context, &folder, error)
                                  : open_in_home(arena, &self->draft, error));
    }
    bytes_write_u64(fact, (uint64_t)self->files.stamp);
    bytes_write_string(fact, folder ? folder : self->draft.files);
    return RF_OK;
}

rf_status insertion_open(insertion *self) {
    catalog_task *task = self->task;
    rank_group *ranks = task->catalog->host->ranks;
    if (self->replaces_only_written)
        self->partition.choice.listed = &self->written;
    opening request = {self, ranks->size == 1 || rank_group_count_on_host(ranks) == ranks->size};
    rf_bytes fact = {0};
    rf_status status = comm_share(ranks, open_on_root, &request, &fact, task->error);
    rf_cursor in = cursor_over(bytes_text(&fact));
    self->files.stamp = (int64_t)cursor_u64(&in);
    self->files.folder = cursor_string(&in, task->arena);
    bytes_release(&fact);
    return status;
}

static rf_status change_folder(void *context, rf_bytes *unused, rf_error *error) {
    (void)unused;
    const insertion *self = context;
    RF_TRY(folder_make(dirname(arena_string(self->task->arena, self->folder.path)), 0777, error));
    return folder_change_apply(&self->folder, &self->draft, error);
}

// ---- Stored tables ----

static rf_status add_loads(store *store, const insertion *self) {
    RF_TRY(folder_draft_check(&self->draft, store->error));
    for (size_t i = 0; i < self->written.count; i++) {
        const char *partition = self->written.names[i].data, *folder;
        RF_TRY(load_add(store, self->task, partition, &folder));
        RF_TRY(folder_make(dirname(arena_string(&store->arena, folder)), S_IRWXU, store->error));
        if (rename(path_join(&store->arena, self->draft.files, partition), folder) != 0)
            return error_from_errno(store->error, "cannot write '%s'", folder);
    }
    return RF_OK;
}

static rf_status create_with_rows(store *store, const void *context) {
    const insertion *self = context;
    bool is_made = false;
    RF_TRY(stored_table_insert(store, self->task, &self->table, &is_made));
    if (!is_made)
        return RF_OK;
    return self->folder.path ? change_folder((void *)self, NULL, store->error)
                             : add_loads(store, self);
}

static rf_status change_loads(store *store, const void *context) {
    const insertion *self = context;
    const catalog_task *task = self->task;
    const catalog_table *now;
    RF_TRY(stored_table_find_in(store, task, &now));
    if (!now || now->definition != self->table.definition)
        return error_set(store->error,
                         "another job dropped or replaced %s while this statement ran", task->name);
    if (self->replaces)
        RF_TRY(loads_delete(store, task, &self->partition.choice,
                            has_read_its_table(self) ? self->table.last_load : INT64_MAX));
    return add_loads(store, self);
}

// ---- Any table ----

static rf_status list_written(void *context, rf_bytes *fact, rf_error *error) {
    const insertion *self = context;
    name_index names = {0};
    RF_TRY(partitions_in_folder(self->task->arena, self->files.folder, &names, error));
    if (self->most_partitions && names.count > self->most_partitions) {
        error_set(error,
                  "the rows are in %zu partitions, but hive.exec.max.dynamic.partitions is %zu",
                  names.count, self->most_partitions);
        return error_hint(error, "raise it, or leave it out");
    }
    for (size_t i = 0; i < names.count; i++)
        bytes_write_text(fact, names.names[i]);
    return RF_OK;
}

static rf_status find_written(insertion *self) {
    catalog_task *task = self->task;
    rf_bytes fact = {0};
    rf_status status =
        comm_share(task->catalog->host->ranks, list_written, self, &fact, task->error);
    for (rf_cursor in = cursor_over(bytes_text(&fact)); status == RF_OK && in.left > 0;)
        name_add_exact(&self->written, task->arena, arena_text(task->arena, cursor_text(&in)));
    bytes_release(&fact);
    return status;
}

static rf_status commit_temporary(insertion *self) {
    catalog_task *task = self->task;
    catalog *catalog = task->catalog;
    temporary_table *old = temporary_table_find(catalog, task->name);
    if (self->definition && old)
        temporary_table_add(catalog, old, NULL, 0, &(partition_choice){0});
    if (self->definition)
        RF_TRY(create_temporary_table(task, &self->table));
    if (self->folder.path)
        return RF_OK;
    const char **paths = ARENA_ARRAY(task->arena, const char *, self->written.count);
    for (size_t i = 0; i < self->written.count; i++)
        paths[i] =
            arena_printf(&catalog->arena, "%s/%s", self->files.folder, self->written.names[i].data);
    temporary_table_add(catalog, temporary_table_find(catalog, task->name), paths,
                        self->written.count, self->definition ? NULL : replaced_partitions(self));
    return RF_OK;
}

rf_status insertion_commit(insertion *self) {
    catalog_task *task = self->task;
    catalog_host *host = task->catalog->host;
    RF_TRY(find_written(self));
    self->folder.was_read = has_read_its_table(self);
    bool creates_stored = task->statement->kind == STATEMENT_CREATE_TABLE_AS && !is_temporary(self);
    if (self->folder.path && !creates_stored)
        RF_TRY(comm_share(host->ranks, change_folder, self, NULL, task->error));
    if (is_temporary(self))
        return commit_temporary(self);
    if (self->folder.path && !creates_stored)
        return RF_OK;
    RF_TRY(store_change(host, creates_stored ? create_with_rows : change_loads, self, task->error));
    return self->replaces || task->statement->or_replace ? loads_remove_unused(task) : RF_OK;
}
