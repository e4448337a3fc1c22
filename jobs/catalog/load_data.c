// LOAD DATA. A stored table gets a copy of the files, in a new folder that counts only once the
// catalog names it; a temporary table reads them where they are. The user's files stay.
#include "jobs/catalog/state.h"

#include "partition/csv/scan/scanner.h"
#include "partition/files/listing.h"
#include "udaf/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static rf_status list_input(const catalog_task *task, file_list *files, rf_error *error) {
    table_spec spec = {.paths = &task->statement->path,
                       .path_count = 1,
                       .base_folder = task->catalog->host->base_folder};
    RF_TRY(list_files(task->arena, &spec, files, error));
    for (size_t i = 0; i < files->count; i++)
        RF_TRY(guard_read(task->catalog->host->guard, files->files[i].path, error));
    return RF_OK;
}

static rf_status refuse_overwrite(const catalog_task *task, rf_error *error) {
    error_set(error, "OVERWRITE would delete the files at the LOCATION of %s, which are yours",
              task->name);
    return error_hint(error, "leave out OVERWRITE, or load into a table without a LOCATION");
}

// ---- Stored tables ----

static void append_escaped(rf_bytes *path, const char *text) {
    for (const char *c = text; *c; c++) {
        if (strchr("%/=", *c))
            bytes_printf(path, "%%%02X", *c);
        else
            bytes_append_char(path, *c);
    }
}

static const char *partition_value(const ast_properties *partition, const char *key) {
    for (size_t i = 0; i < partition->count; i++)
        if (strcasecmp(partition->items[i].name, key) == 0)
            return partition->items[i].value;
    return NULL;
}

// As in "/year=2016/month=7".
static rf_status partition_folders(const catalog_task *task, const char *schema, rf_bytes *folders,
                                   rf_error *error) {
    const ast_properties *partition = &task->statement->partition;
    rf_column *keys = NULL;
    size_t count = 0, given = 0;
    if (*schema)
        RF_TRY(type_parse_columns(task->arena, schema, &keys, &count, error));
    for (const char *value;
         given < count && (value = partition_value(partition, keys[given].name));) {
        const rf_column *key = &keys[given++];
        csv_column column = {.type = key->type, .declared = true};
        rf_value unused;
        if (!csv_decode_field(&(csv_spelling){0}, &column, (csv_field){text_of(value), false},
                              &unused))
            return error_set(error, "the partition value '%s' for %s is no %s", value, key->name,
                             type_name(task->arena, key->type));
        bytes_printf(folders, "/%s=", key->name);
        append_escaped(folders, value);
    }
    if (given == count && count == partition->count)
        return RF_OK;
    if (count == 0)
        return error_set(error, "the table %s has no partitions", task->name);
    error_set(error, "the table %s is partitioned by %s", task->name, schema);
    return error_hint(error, "give a value for each, as in PARTITION (%s = '...')", keys[0].name);
}

static bool copy_contents(int from, int to) {
    char block[64 * KIB];
    ssize_t size;
    while ((size = TEMP_FAILURE_RETRY(read(from, block, sizeof block))) > 0)
        if (!fd_write(to, block, (size_t)size))
            return false;
    return size == 0 && fsync(to) == 0;
}

static rf_status copy_file(const table_file *file, const char *copy, rf_error *error) {
    int from = open(strcmp(file->path, "-") ? file->path : "/dev/stdin", O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return error_from_errno(error, "cannot read %s", file->name);
    int to = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    rf_status status = to >= 0 && copy_contents(from, to)
                           ? RF_OK
                           : error_from_errno(error, "cannot copy %s to %s", file->name, copy);
    close(from);
    if (to >= 0)
        close(to);
    return status;
}

// The numbers keep the files' order, and keep equal names apart.
static rf_status copy_files(const catalog_task *task, const char *folder, rf_error *error) {
    file_list list;
    RF_TRY(list_input(task, &list, error));
    RF_TRY(folder_make(folder, S_IRWXU, error));
    for (size_t i = 0; i < list.count; i++)
        RF_TRY(copy_file(
            &list.files[i],
            arena_printf(task->arena, "%s/%08zu-%.200s", folder, i, basename(list.files[i].name)),
            error));
    return RF_OK;
}

static rf_status add_load(store *store, const catalog_task *task, const char *owner,
                          const char *folders) {
    if (task->statement->overwrite)
        RF_TRY(store_run(store, "DELETE FROM loads WHERE owner = ?1 AND folders = ?2",
                         STORE_ARGUMENTS(owner, folders), NULL));
    store_rows made;
    RF_TRY(store_run(store, "INSERT INTO loads VALUES (NULL, ?1, ?2) RETURNING id",
                     STORE_ARGUMENTS(owner, folders), &made));
    const char *folder = load_folder(task->arena, store_cell(&made, 0, 0));
    folder_remove(folder); // a killed job may have got as far with this number
    rf_status status =
        copy_files(task, arena_printf(task->arena, "%s%s", folder, folders), store->error);
    if (status != RF_OK)
        folder_remove(folder);
    return status;
}

static rf_status load_stored(store *store, const void *context) {
    const catalog_task *task = context;
    store_rows table;
    RF_TRY(store_run(store,
                     "SELECT id, location, partitions FROM tables "
                     "WHERE db = ?1 AND name = ?2 AND format <> 'view'",
                     STORE_ARGUMENTS(task->database, task->name), &table));
    if (table.count == 0)
        return error_set(store->error, "%s is not a stored table", task->name);
    if (task->statement->overwrite && *store_cell(&table, 0, 1))
        return refuse_overwrite(task, store->error);
    rf_bytes folders = {0};
    rf_status status = partition_folders(task, store_cell(&table, 0, 2), &folders, store->error);
    if (status == RF_OK)
        status = add_load(store, task, store_cell(&table, 0, 0), bytes_string(&folders));
    bytes_release(&folders);
    return status;
}

// ---- Temporary tables ----

static rf_status check_input(void *task, rf_bytes *fact, rf_error *error) {
    (void)fact;
    file_list files;
    return list_input(task, &files, error);
}

static rf_status load_temporary(catalog_task *task, temporary_table *temporary) {
    const ast_statement *statement = task->statement;
    table_spec *spec = &temporary->table.spec;
    if (!temporary->takes_loads)
        return error_set(task->error, "%s was not made by CREATE TABLE, so it takes no data",
                         task->name);
    if (statement->partition.count > 0 || spec->partition_schema)
        return error_set(task->error, "LOAD DATA takes partitions only for stored tables");
    if (statement->overwrite && temporary->has_location)
        return refuse_overwrite(task, task->error);
    rf_bytes nothing = {0};
    rf_status status =
        comm_share(task->catalog->host->ranks, check_input, task, &nothing, task->error);
    bytes_release(&nothing);
    RF_TRY(status);
    rf_arena *arena = &task->catalog->arena;
    if (statement->overwrite || !temporary->paths) {
        temporary->paths = NULL;
        spec->path_count = 0;
        if (temporary->has_location)
            ARENA_APPEND(arena, temporary->paths, spec->path_count, spec->paths[0]);
    }
    ARENA_APPEND(arena, temporary->paths, spec->path_count, statement->path);
    spec->paths = temporary->paths;
    return RF_OK;
}

rf_status load_data(catalog_task *task) {
    catalog *catalog = task->catalog;
    temporary_table *temporary =
        task->statement->name.database ? NULL : temporary_table_find(catalog, task->name);
    if (temporary)
        return load_temporary(task, temporary);
    const catalog_table *known;
    RF_TRY(
        catalog_find_table(catalog, task->arena, task->database, task->name, &known, task->error));
    RF_TRY(store_change(catalog->host, load_stored, task, task->error));
    return loads_remove_unused(task);
}
