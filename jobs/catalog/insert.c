// INSERT, TRUNCATE, CREATE TABLE AS and INSERT OVERWRITE DIRECTORY, up to the moment when the rows
// are written.
#include "jobs/catalog/insert.h"

#include "jobs/sql/names.h"
#include "runtime/output/settings.h"
#include "runtime/output/target.h"
#include "runtime/stream/stream.h"
#include "udaf/base/files.h"

#include <stdlib.h>
#include <unistd.h>

static const char *setting(const insertion *self, const char *name) {
    const catalog_host *host = self->task->catalog->host;
    return host->setting(host->parameters.context, name);
}

static bool is_directory(const insertion *self) {
    return self->task->statement->kind == STATEMENT_INSERT_DIRECTORY;
}

// ---- Columns that the query gives ----

// The ranks may be forked, so the root leaves the columns here for the process that commits.
static const char *schema_path(const insertion *self) {
    return path_join(self->task->arena, self->files.folder, DRAFT_PREFIX "schema");
}

// Puts the partition keys last.
static rf_status arrange_columns(insertion *self, const rf_column *given, size_t count,
                                 rf_error *error) {
    rf_arena *arena = self->task->arena;
    const ast_columns *keys = &self->definition->partition_columns;
    name_index names = {0}, key_names = {0};
    for (size_t i = 0; i < keys->count; i++)
        if (name_add(&key_names, arena, text_of(keys->items[i].name)) < i)
            return error_set(error, "PARTITIONED BY names %s twice", keys->items[i].name);
    self->columns = (table_columns){.key_count = keys->count};
    for (size_t i = 0; i < count; i++) {
        if (name_add(&names, arena, text_of(given[i].name)) < i) {
            error_set(error, "the query has two columns named %s", given[i].name);
            return error_hint(error, "give one another name with AS");
        }
        if (!name_is_known(&key_names, text_of(given[i].name)))
            ARENA_APPEND(arena, self->columns.items, self->columns.count,
                         (rf_column){given[i].name, type_stored(arena, given[i].type)});
    }
    if (self->columns.count == 0)
        return error_set(error, "the query needs a column besides those of the partitions");
    for (const rf_column *key = keys->items; key != keys->items + keys->count; key++) {
        size_t at = name_find(&names, text_of(key->name));
        if (at == NAME_UNKNOWN)
            return error_set(error,
                             "PARTITIONED BY names %s, which is not one of the query's columns",
                             key->name);
        ARENA_APPEND(arena, self->columns.items, self->columns.count,
                     (rf_column){given[at].name,
                                 key->type ? key->type : type_stored(arena, given[at].type)});
    }
    return RF_OK;
}

static rf_status define_table(insertion *self, rf_error *error) {
    catalog *catalog = self->task->catalog;
    const table_columns *columns = &self->columns;
    ast_table_definition definition = *self->definition;
    definition.columns = (ast_columns){columns->items, columns->count - columns->key_count};
    definition.partition_columns = (ast_columns){(rf_column *)keys_of(columns), columns->key_count};
    RF_TRY(table_from(&catalog->arena, &definition, &self->table, error));
    self->table.spec.base_folder = catalog->host->base_folder;
    return RF_OK;
}

static rf_status take_schema(void *context, rf_bytes *fact, rf_error *error) {
    RF_TRY(file_read(schema_path(context), fact, error));
    unlink(schema_path(context));
    return RF_OK;
}

static rf_status learn_columns(insertion *self) {
    catalog_task *task = self->task;
    rf_bytes schema = {0};
    rf_status status =
        comm_share(task->catalog->host->ranks, take_schema, self, &schema, task->error);
    if (status == RF_OK)
        status = type_parse_columns(task->arena, bytes_string(&schema), &self->columns.items,
                                    &self->columns.count, task->error);
    bytes_release(&schema);
    RF_TRY(status);
    self->columns.key_count = self->definition->partition_columns.count;
    return define_table(self, task->error);
}

// ---- On the ranks ----

static rf_status prepare_root(void *context, rf_bytes *unused, rf_error *error) {
    (void)unused;
    const insertion *self = context;
    if (self->folder.path)
        RF_TRY(guard_write_parts(self->task->catalog->host->guard, self->folder.path,
                                 !is_directory(self), error));
    if (!self->definition || is_directory(self))
        return RF_OK;
    const char *schema = schema_text(self->task->arena, self->columns.items, self->columns.count);
    return file_replace(schema_path(self), text_of(schema), 0600, error);
}

static rf_status assign(insertion *self, const plan *query, const plan **rows, rf_error *error) {
    const ast_statement *statement = self->task->statement;
    rf_arena *arena = self->task->arena;
    const table_columns *columns = &self->columns;
    if (self->definition)
        RF_TRY(arrange_columns(self, query->columns, query->column_count, error));
    if (self->definition && !is_directory(self))
        RF_TRY(define_table(self, error));
    const rf_value **constants = ARENA_ARRAY(arena, const rf_value *, columns->count);
    size_t first_key = columns->count - columns->key_count;
    for (size_t i = 0; i < columns->key_count; i++) {
        RF_TRY(partition_check_key(&keys_of(columns)[i], error));
        if (!self->definition && self->partition.choice.fixed[i])
            constants[first_key + i] = &self->partition.values[i];
    }
    self->files.partition = self->partition.name;
    self->files.key_count = self->partition.name ? 0 : columns->key_count;
    assignment target = {
        self->task->name, columns->items,     first_key + self->files.key_count,
        constants,        statement->columns, statement->by_name || self->definition};
    return plan_assign(arena, &target, query, rows, error);
}

static rf_status write_rows(void *context, execution *run, const plan *query) {
    insertion *self = context;
    if (stream_below(query)) {
        error_set(run->error, "a stream has no end, so its rows cannot be written all at once");
        return error_hint(run->error, "write them to a file with --output");
    }
    const plan *rows = NULL;
    if (assign(self, query, &rows, run->error) != RF_OK)
        return span_locate(self->task->statement->span, run->error);
    RF_TRY(comm_share(run->ranks, prepare_root, self, NULL, run->error));
    return parts_write(run, rows, &self->files);
}

// ---- The statements ----

static rf_status write_and_commit(insertion *self) {
    catalog_task *task = self->task;
    const catalog_host *host = task->catalog->host;
    RF_TRY(insertion_open(self));
    RF_TRY(task->statement->truncates
               ? comm_share(host->ranks, prepare_root, self, NULL, task->error)
               : host->run_query((void *)host->parameters.context, task->statement->query,
                                 &(query_target){write_rows, .context = self}, task->error));
    if (self->definition && !is_directory(self))
        RF_TRY(learn_columns(self));
    return insertion_commit(self);
}

static rf_status run(insertion *self) {
    catalog_task *task = self->task;
    rf_status status = write_and_commit(self);
    folder_draft_close(&self->draft);
    RF_TRY(status);
    if (task->name)
        caches_outdate(task->catalog, insertion_key(self));
    return self->folder.path ? caches_outdate_folder(task, self->folder.path) : RF_OK;
}

static rf_status choose_folder(insertion *self, const char *base_folder, const char *name) {
    rf_arena *arena = self->task->arena;
    if (!name)
        return RF_OK;
    if (!is_directory(self) && (!*name || strcmp(name, "-") == 0 || strpbrk(name, "*?[{"))) {
        error_set(self->task->error, "rows cannot be written to '%s'", name);
        return error_hint(self->task->error, "the LOCATION must be one folder");
    }
    const char *path = path_as_typed(arena, base_folder, name);
    RF_TRY(output_check_local(path, self->task->error));
    self->folder.name = name;
    self->folder.path = target_resolve_folder(arena, path);
    return RF_OK;
}

static rf_status obey_hive_settings(insertion *self) {
    rf_error *error = self->task->error;
    const char *most = setting(self, "hive.exec.max.dynamic.partitions");
    if (self->partition.name)
        return RF_OK;
    self->most_partitions = most ? strtoull(most, NULL, 10) : 0;
    if (same_name(setting(self, "hive.exec.dynamic.partition"), "false")) {
        error_set(error,
                  "hive.exec.dynamic.partition is false, so each partition key needs a value");
        return error_hint(error, "give them in PARTITION (...), or set it to true");
    }
    bool has_fixed_key = false;
    for (size_t i = 0; i < self->columns.key_count; i++)
        has_fixed_key |= self->partition.choice.fixed[i] != NULL;
    if (has_fixed_key || !same_name(setting(self, "hive.exec.dynamic.partition.mode"), "strict"))
        return RF_OK;
    error_set(error,
              "hive.exec.dynamic.partition.mode is strict, so a partition key needs a value");
    return error_hint(error, "give one in PARTITION (...), or set it to nonstrict");
}

static rf_status find_target(insertion *self) {
    catalog_task *task = self->task;
    const char *database = task->statement->name.database;
    const catalog_table *table;
    RF_TRY(table_find(task->catalog, task->arena, database, task->name, &table, task->error));
    self->table = *table;
    self->temporary = database ? NULL : temporary_table_find(task->catalog, task->name);
    if (table->kind != TABLE_FILES || (self->temporary && !self->temporary->takes_loads)) {
        error_set(task->error, "%s was not made by CREATE TABLE, so it takes no data", task->name);
        return error_hint(task->error, "use CREATE TABLE ... AS, or INSERT OVERWRITE DIRECTORY");
    }

    if (task->statement->drops_partitions && table->location) {
        error_set(task->error, "a partition of %s is a folder at its LOCATION, which DROP leaves",
                  task->name);
        return error_hint(task->error, "to delete its rows, use TRUNCATE TABLE ... PARTITION");
    }
    if (task->statement->overwrite && table->location && table->spec.path_count > 1) {
        error_set(task->error,
                  "%s has both a LOCATION and loaded files, which cannot be replaced at once",
                  task->name);
        return error_hint(task->error, "create the table again, to drop the loaded files");
    }
    return choose_folder(self, table->spec.base_folder, table->location);
}

static rf_status choose_output(insertion *self) {
    const catalog_task *task = self->task;
    const catalog_table *table = &self->table;
    if (same_name(table->spec.format, "csv") && !table_option_value(&table->spec, "schema")) {
        error_set(task->error,
                  "the columns of %s are detected, so new rows could change how it is read",
                  task->name);
        return error_hint(task->error, "list its columns in CREATE TABLE");
    }
    return table_output(task->catalog, table, &self->files.settings, task->error);
}

// For INSERT OVERWRITE ... PARTITION (...) IF NOT EXISTS.
static rf_status is_already_there(const insertion *self, bool *is_there) {
    const catalog_task *task = self->task;
    if (!task->statement->overwrite || !self->partition.name || !*self->partition.name)
        return error_set(task->error,
                         "IF NOT EXISTS needs OVERWRITE and a value for each partition key");
    name_index names = {0};
    RF_TRY(table_partitions(task, &names));
    *is_there = names.count > 0;
    return RF_OK;
}

static rf_status prepare_insert(insertion *self, bool *is_skipped) {
    catalog_task *task = self->task;
    RF_TRY(find_target(self));
    if (!task->statement->truncates)
        RF_TRY(choose_output(self));
    RF_TRY(table_columns_find(task, &self->table, &self->columns));
    RF_TRY(partition_clause_read(task, keys_of(&self->columns), self->columns.key_count,
                                 &self->partition, task->error));
    self->replaces = task->statement->overwrite;
    if (task->statement->truncates)
        return RF_OK;
    RF_TRY(obey_hive_settings(self));
    const char *mode = self->table.overwrite_mode ? self->table.overwrite_mode
                       : self->table.spec.is_hive_text
                           ? "dynamic"
                           : setting(self, "spark.sql.sources.partitionOverwriteMode");

    self->replaces_only_written = !self->partition.name && same_name(mode, "dynamic");
    return task->statement->if_not_exists ? is_already_there(self, is_skipped) : RF_OK;
}

rf_status insert_into_table(catalog_task *task) {
    insertion self = {.task = task};
    bool is_skipped = false;
    if (prepare_insert(&self, &is_skipped) != RF_OK)
        return span_locate(task->statement->span, task->error);
    return is_skipped ? RF_OK : run(&self);
}

static rf_status prepare_creation(insertion *self, ast_table_definition *definition,
                                  bool *is_skipped) {
    catalog_task *task = self->task;
    const ast_statement *statement = task->statement;
    if (definition->columns.count > 0) {
        error_set(task->error, "a table that is made from a query takes its columns from it");
        return error_hint(task->error, "leave out the list, and use AS and CAST in the query");
    }
    const catalog_table *stored = NULL;
    if (!statement->temporary) {
        RF_TRY(database_check(task->catalog, task->arena, task->database, task->error));
        RF_TRY(stored_table_find(task, &stored));
    }
    *is_skipped =
        !statement->or_replace &&
        (stored || (statement->temporary && temporary_table_find(task->catalog, task->name)));
    if (*is_skipped)
        return refuse_existing_table(task, task->error);
    // Parquet holds any value, which Hive's text does not.
    const ast_row_format *format = &definition->row_format;
    if (!definition->provider && !definition->stored_as && !format->serde &&
        !format->field_delimiter && !format->null_text &&
        !setting(self, "hive.default.fileformat") &&
        !setting(self, "spark.sql.legacy.createHiveTableByDefault"))
        definition->provider = "parquet";
    ast_table_definition bare = *definition;
    bare.partition_columns.count = 0;
    RF_TRY(table_from(task->arena, &bare, &self->table, task->error));
    RF_TRY(table_output(task->catalog, &self->table, &self->files.settings, task->error));
    self->replaces = self->table.location != NULL;
    self->folder.needs_empty_folder = !statement->or_replace;
    return choose_folder(self, task->catalog->host->base_folder, self->table.location);
}

rf_status create_table_as(catalog_task *task) {
    ast_table_definition definition = task->statement->table;
    insertion self = {task, .definition = &definition};
    bool is_skipped = false;
    if (prepare_creation(&self, &definition, &is_skipped) != RF_OK)
        return span_locate(task->statement->span, task->error);
    return is_skipped ? RF_OK : run(&self);
}

static rf_status write_plain_folder(void *output, execution *run, const plan *query) {
    return write_result(run, query, output);
}

static rf_status check_plain_folder(void *output, rf_bytes *unused, rf_error *error) {
    (void)unused;
    return output_check(output, error);
}

rf_status insert_into_directory(catalog_task *task) {
    const catalog_host *host = task->catalog->host;
    const ast_statement *statement = task->statement;
    output_settings output;
    RF_TRY(catalog_directory_output(task->catalog, task->arena, statement, &output, task->error));
    // One file that replaces one needs no draft of a folder, and a killed job leaves nothing of it.
    if (statement->table.partition_columns.count == 0 &&
        comm_share(host->ranks, check_plain_folder, &output, NULL, task->error) == RF_OK) {
        RF_TRY(host->run_query((void *)host->parameters.context, statement->query,
                               &(query_target){write_plain_folder, &output, .output = &output},
                               task->error));
        return caches_outdate_folder(task, output.path);
    }
    insertion self = {task, .definition = &statement->table, .replaces = true,
                      .files.settings = output};
    self.files.settings.is_folder = false;
    output_settings named = {output.path, .is_folder = true, .format = output.format};
    RF_TRY(output_resolve(&named, &named, task->error));
    RF_TRY(choose_folder(&self, NULL, output.path));
    return run(&self);
}
