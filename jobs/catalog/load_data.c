// LOAD DATA. A stored table gets a copy of the files, in a new folder that counts only once the
// catalog names it; a temporary table reads them where they are. The user's files stay.
#include "jobs/catalog/state.h"

#include "partition/files/listing.h"
#include "partition/formats.h"
#include "udaf/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// One file of the other kind would leave the whole table unreadable.
static rf_status check_format(const table_spec *table, const table_file *file, rf_error *error) {
    struct stat status;
    if (stat(file->path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0 &&
        !path_has_suffix(file->name, ".parquet"))
        return RF_OK;
    bool is_parquet = same_name(format_of_files(&(table_spec){0}, file, 1)->name, "parquet");
    if (is_parquet == same_name(table->format, "parquet"))
        return RF_OK;
    error_set(error, "%s is%s Parquet, but the table is%s", file->name, is_parquet ? "" : " not",
              is_parquet ? " not" : "");
    return error_hint(error, "LOAD DATA converts nothing; use INSERT INTO ... SELECT");
}

static rf_status list_input(const catalog_task *task, const table_spec *table, file_list *files,
                            rf_error *error) {
    table_spec spec = {.paths = &task->statement->path,
                       .path_count = 1,
                       .base_folder = task->catalog->host->base_folder};
    RF_TRY(list_files(task->arena, &spec, files, error));
    for (size_t i = 0; i < files->count; i++) {
        RF_TRY(check_format(table, &files->files[i], error));
        RF_TRY(guard_read(task->catalog->host->guard, files->files[i].path, error));
    }
    return RF_OK;
}

static rf_status refuse_overwrite(const catalog_task *task, rf_error *error) {
    error_set(error, "OVERWRITE would delete the files at the LOCATION of %s, which are yours",
              task->name);
    return error_hint(error, "leave out OVERWRITE, or load into a table without a LOCATION");
}

// ---- Stored tables ----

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
static rf_status copy_files(const catalog_task *task, const table_spec *table, const char *folder,
                            rf_error *error) {
    file_list list;
    RF_TRY(list_input(task, table, &list, error));
    RF_TRY(folder_make(folder, S_IRWXU, error));
    for (size_t i = 0; i < list.count; i++)
        RF_TRY(copy_file(
            &list.files[i],
            arena_printf(task->arena, "%s/%08zu-%.200s", folder, i, basename(list.files[i].name)),
            error));
    return RF_OK;
}

static rf_status find_partition(const catalog_task *task, const char *schema,
                                partition_clause *partition, rf_error *error) {
    rf_column *keys = NULL;
    size_t count = 0;
    if (schema)
        RF_TRY(type_parse_columns(task->arena, schema, &keys, &count, error));
    RF_TRY(partition_clause_read(task, keys, count, partition, error));
    if (partition->name)
        return RF_OK;
    error_set(error, "the table %s is partitioned by %s", task->name, schema);
    return error_hint(error, "give a value for each, as in PARTITION (%s = '...')", keys->name);
}

static rf_status load_stored(store *store, const void *context) {
    const catalog_task *task = context;
    const catalog_table *table;
    RF_TRY(stored_table_find_in(store, task, &table));
    if (!table || table->kind != TABLE_FILES)
        return error_set(store->error, "%s is not a stored table", task->name);
    if (task->statement->overwrite && table->location)
        return refuse_overwrite(task, store->error);
    partition_clause partition;
    RF_TRY(find_partition(task, table->spec.partition_schema, &partition, store->error));
    if (task->statement->overwrite)
        RF_TRY(loads_delete(store, task, &partition.choice, INT64_MAX));
    const char *folder;
    RF_TRY(load_add(store, task, partition.name, &folder));
    rf_status status = copy_files(task, &table->spec, folder, store->error);
    if (status != RF_OK)
        folder_remove(folder);
    return status;
}

// ---- Temporary tables ----

void temporary_table_add(catalog *catalog, temporary_table *temporary, const char *const *paths,
                         size_t count, const partition_choice *replaced) {
    table_spec *spec = &temporary->table.spec;
    const char **all = ARENA_ARRAY(&catalog->arena, const char *, spec->path_count + count);
    const char *own = catalog->temporary_files.files;
    size_t kept = 0;
    for (size_t i = 0; i < spec->path_count; i++) {
        const char *path = spec->paths[i];
        if (!replaced || !partition_has_chosen_file(
                             replaced, arena_printf(&catalog->statement_arena, "%s/", path)))
            all[kept++] = path;
        else if (own && has_prefix(path, own))
            folder_remove(path);
    }
    for (size_t i = 0; i < count; i++)
        all[kept++] = paths[i];
    spec->paths = all;
    spec->path_count = kept;
}

static rf_status check_input(void *context, rf_bytes *fact, rf_error *error) {
    (void)fact;
    const catalog_task *task = context;
    const temporary_table *temporary = temporary_table_find(task->catalog, task->name);
    return list_input(task, &temporary->table.spec, &(file_list){0}, error);
}

static rf_status load_temporary(catalog_task *task, temporary_table *temporary) {
    const ast_statement *statement = task->statement;
    const table_spec *spec = &temporary->table.spec;
    if (!temporary->takes_loads)
        return error_set(task->error, "%s was not made by CREATE TABLE, so it takes no data",
                         task->name);
    if (statement->partition.count > 0 || spec->partition_schema)
        return error_set(task->error, "LOAD DATA takes partitions only for stored tables");
    if (statement->overwrite && temporary->table.location)
        return refuse_overwrite(task, task->error);
    RF_TRY(comm_share(task->catalog->host->ranks, check_input, task, NULL, task->error));
    temporary_table_add(task->catalog, temporary, &statement->path, 1,
                        statement->overwrite ? &(partition_choice){0} : NULL);
    return RF_OK;
}

rf_status load_data(catalog_task *task) {
    catalog *catalog = task->catalog;
    temporary_table *temporary =
        task->statement->name.database ? NULL : temporary_table_find(catalog, task->name);
    caches_outdate(catalog,
                   table_key(catalog, task->arena, task->statement->name.database, task->name));
    if (temporary)
        return load_temporary(task, temporary);
    const catalog_table *known;
    RF_TRY(table_find(catalog, task->arena, task->database, task->name, &known, task->error));
    RF_TRY(store_change(catalog->host, load_stored, task, task->error));
    return loads_remove_unused(task);
}
