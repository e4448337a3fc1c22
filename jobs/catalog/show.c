// The catalog as rows: the tables of the `system` database, SHOW and DESCRIBE FUNCTION.
#include "jobs/catalog/state.h"

#include "jobs/sql/plan/nodes.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

// ---- Rows of text ----

typedef struct {
    rf_arena *arena;
    const char *const *names;
    size_t width;
    const char **cells; // NULL for NULL
    size_t cell_count;
} text_table;

#define TEXT_TABLE(arena_, ...)                                                                    \
    ((text_table){.arena = (arena_),                                                               \
                  .names = STORE_ARGUMENTS(__VA_ARGS__),                                           \
                  .width = COUNT_OF(STORE_ARGUMENTS(__VA_ARGS__))})
#define ADD_ROW(table, ...) add_row(table, STORE_ARGUMENTS(__VA_ARGS__))

static void add_row(text_table *table, const char *const *cells) {
    for (size_t i = 0; i < table->width; i++)
        ARENA_APPEND(table->arena, table->cells, table->cell_count, cells[i]);
}

static void add_stored_rows(text_table *table, const store_rows *rows) {
    for (size_t i = 0; i < rows->count * rows->width; i++)
        ARENA_APPEND(table->arena, table->cells, table->cell_count,
                     rows->cells[i].length ? rows->cells[i].data : NULL);
}

static int compare_first_cells(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_rows(text_table *table) {
    if (table->cells)
        qsort((void *)table->cells, table->cell_count / table->width,
              table->width * sizeof *table->cells, compare_first_cells);
}

static const plan *plan_of(const text_table *table) {
    rf_value *values = ARENA_ARRAY(table->arena, rf_value, table->cell_count);
    for (size_t i = 0; i < table->cell_count; i++)
        values[i] = table->cells[i]
                        ? (rf_value){.text = arena_text(table->arena, text_of(table->cells[i]))}
                        : NULL_VALUE;
    return node_text_rows(table->arena, table->names, table->width, values,
                          table->cell_count / table->width);
}

// ---- The system tables ----

// Both lists start with these.
enum { NAME, DATABASE, ORIGIN };

static void add_function(text_table *table, const function_entry *entry, const char *origin) {
    const rf_function *first = entry->overloads[0];
    ADD_ROW(table, entry->name, NULL, origin, function_kind_name(first), entry->resource,
            first->description, entry->topic);
}

static rf_status list_functions(catalog *catalog, text_table *table, rf_error *error) {
    static const char *const names[] = {"name",     "database",    "origin", "kind",
                                        "resource", "description", "topic"};
    *table = (text_table){table->arena, names, .width = COUNT_OF(names)};
    size_t count;
    const function_entry *const *entries =
        registry_list(catalog->host->functions, table->arena, &count);
    for (size_t i = 0; i < count; i++)
        add_function(table, entries[i], entries[i]->resource ? "temporary" : "built-in");
    RF_TRY(catalog_load_plugin_folder(catalog, error));
    for (size_t i = 0; i < catalog->resource_count; i++)
        for (size_t j = 0;
             catalog->resources[i].is_from_folder && j < catalog->resources[i].plugin->count; j++)
            add_function(table, &catalog->resources[i].plugin->entries[j], "folder");
    store_rows stored;
    RF_TRY(store_read(catalog->host, table->arena,
                      "SELECT name, db, 'stored', kind, resource, description, NULL FROM functions "
                      "GROUP BY db, name ORDER BY db, name",
                      NULL, &stored, error));
    add_stored_rows(table, &stored);
    return RF_OK;
}

static rf_status list_tables(catalog *catalog, text_table *table, rf_error *error) {
    static const char *const names[] = {"name", "database", "origin", "format", "location"};
    *table = (text_table){table->arena, names, .width = COUNT_OF(names)};
    for (size_t i = 0; i < catalog->table_count; i++) {
        const temporary_table *temporary = &catalog->tables[i];
        const table_spec *spec = &temporary->table.spec;
        if (temporary->name)
            ADD_ROW(table, temporary->name, NULL, "temporary", table_format_name(&temporary->table),
                    temporary->takes_loads || !spec->path_count ? temporary->table.location
                                                                : spec->paths[0]);
    }
    store_rows stored;
    RF_TRY(store_read(catalog->host, table->arena,
                      "SELECT name, db, 'stored', format, iif(format = 'view', NULL, location) "
                      "FROM tables ORDER BY db, name",
                      NULL, &stored, error));
    add_stored_rows(table, &stored);
    return RF_OK;
}

static rf_status list_resources(catalog *catalog, text_table *table, rf_error *error) {
    static const char *const names[] = {"name", "origin", "hash"};
    *table = (text_table){table->arena, names, .width = COUNT_OF(names)};
    RF_TRY(catalog_load_plugin_folder(catalog, error));
    for (size_t i = 0; i < catalog->resource_count; i++) {
        const resource *added = &catalog->resources[i];
        bool is_repeat = false;
        for (size_t j = 0; j < i; j++)
            is_repeat |= catalog->resources[j].plugin == added->plugin;
        if (!is_repeat)
            ADD_ROW(table, added->path, added->is_from_folder ? "folder" : "temporary",
                    arena_printf(table->arena, "%016" PRIx64, added->plugin->content_hash));
    }
    store_rows stored;
    RF_TRY(store_read(catalog->host, table->arena,
                      "SELECT DISTINCT resource, 'stored', library FROM functions ORDER BY 1, 3",
                      NULL, &stored, error));
    add_stored_rows(table, &stored);
    return RF_OK;
}

rf_status system_table(catalog *catalog, rf_arena *arena, const char *name, const plan **rows,
                       rf_error *error) {
    text_table table = {.arena = arena};
    if (strcmp(name, "functions") == 0)
        RF_TRY(list_functions(catalog, &table, error));
    else if (strcmp(name, "resources") == 0)
        RF_TRY(list_resources(catalog, &table, error));
    else if (strcmp(name, "tables") == 0)
        RF_TRY(list_tables(catalog, &table, error));
    *rows = table.width ? plan_of(&table) : NULL;
    return RF_OK;
}

// ---- SHOW ----

// Spark's patterns, with `*` and `|`. Hive's `%` is taken for `*`.
static bool is_wanted(const catalog_task *task, const char *name) {
    if (!task->statement->pattern)
        return true;
    char *rest = arena_string(task->arena, task->statement->pattern);
    for (char *percent = rest; (percent = strchr(percent, '%'));)
        *percent = '*';
    for (const char *choice; (choice = strtok_r(rest, "| ", &rest));)
        if (fnmatch(choice, name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool is_visible(const catalog_task *task, const char *const *row) {
    return !row[DATABASE] || strcmp(row[DATABASE], task->database) == 0;
}

rf_status show_functions(catalog_task *task) {
    RF_TRY(database_check(task->catalog, task->arena, task->database, task->error));
    text_table all = {.arena = task->arena}, shown = TEXT_TABLE(task->arena, "function");
    RF_TRY(list_functions(task->catalog, &all, task->error));
    const char *scope = task->statement->value ? task->statement->value : "";
    for (size_t at = 0; at < all.cell_count; at += all.width) {
        const char *const *row = all.cells + at;
        const char *name = row[DATABASE]
                               ? arena_printf(task->arena, "%s.%s", row[DATABASE], row[NAME])
                               : row[NAME];
        const char *other_scope = strcmp(row[ORIGIN], "built-in") == 0 ? "user" : "system";
        if (is_visible(task, row) && strcasecmp(scope, other_scope) != 0 &&
            (is_wanted(task, name) || is_wanted(task, row[NAME])))
            ADD_ROW(&shown, name);
    }
    sort_rows(&shown);
    task->rows = plan_of(&shown);
    return RF_OK;
}

rf_status show_tables(catalog_task *task) {
    RF_TRY(database_check(task->catalog, task->arena, task->database, task->error));
    text_table all = {.arena = task->arena};
    RF_TRY(list_tables(task->catalog, &all, task->error));
    ADD_ROW(&all, "functions", "system", "built-in", NULL, NULL);
    ADD_ROW(&all, "resources", "system", "built-in", NULL, NULL);
    ADD_ROW(&all, "tables", "system", "built-in", NULL, NULL);
    sort_rows(&all);
    text_table shown = TEXT_TABLE(task->arena, "namespace", "tableName", "isTemporary");
    for (size_t at = 0; at < all.cell_count; at += all.width) {
        const char *const *row = all.cells + at;
        if (is_visible(task, row) && is_wanted(task, row[NAME]))
            ADD_ROW(&shown, row[DATABASE], row[NAME], row[DATABASE] ? "false" : "true");
    }
    task->rows = plan_of(&shown);
    return RF_OK;
}

rf_status show_partitions(catalog_task *task) {
    name_index names = {0};
    RF_TRY(table_partitions(task, &names));
    text_table shown = TEXT_TABLE(task->arena, "partition");
    for (size_t i = 0; i < names.count; i++)
        ADD_ROW(&shown, names.names[i].data);
    sort_rows(&shown);
    task->rows = plan_of(&shown);
    return RF_OK;
}

rf_status show_databases(catalog_task *task) {
    store_rows stored;
    RF_TRY(store_read(task->catalog->host, task->arena,
                      "SELECT name FROM databases WHERE name <> 'default'", NULL, &stored,
                      task->error));
    text_table all = TEXT_TABLE(task->arena, "namespace"), shown = all;
    ADD_ROW(&all, "default");
    ADD_ROW(&all, "system");
    add_stored_rows(&all, &stored);
    for (size_t i = 0; i < all.cell_count; i++)
        if (all.cells[i] && is_wanted(task, all.cells[i]))
            ADD_ROW(&shown, all.cells[i]);
    sort_rows(&shown);
    task->rows = plan_of(&shown);
    return RF_OK;
}

// ---- DESCRIBE FUNCTION ----

// Overloads often say the same, which is shown once.
static void add_line(text_table *lines, const char *label, const char *text) {
    if (!text || !*text)
        return;
    const char *line = arena_printf(lines->arena, "%s: %s", label, text);
    for (size_t i = 0; i < lines->cell_count; i++)
        if (strcmp(lines->cells[i], line) == 0)
            return;
    ADD_ROW(lines, line);
}

static void add_synonyms(text_table *lines, const function_entry *entry, const char *stored_in) {
    const rf_function *first = entry->overloads[0];
    if (stored_in)
        add_line(lines, "Synonyms", arena_printf(lines->arena, "%s.%s", stored_in, entry->name));
    else if (first->aliases)
        add_line(lines, "Synonyms",
                 arena_printf(lines->arena, "%s, %s", first->name, first->aliases));
}

rf_status describe_function(catalog_task *task) {
    const ast_name *name = &task->statement->name;
    const function_entry *entry;
    const char *stored_in;
    RF_TRY(catalog_find_function(task->catalog, name->database, name->name, &entry, task->error));
    RF_TRY(function_look_up(task->catalog, name->database, name->name, &entry, &stored_in,
                            task->error));
    text_table lines = TEXT_TABLE(task->arena, "function_desc");
    add_line(&lines, "Function", entry->name);
    add_line(&lines, "Kind", function_kind_name(entry->overloads[0]));
    for (size_t i = 0; i < entry->count; i++)
        add_line(&lines, "Signature", overload_text(task->arena, entry->name, entry->overloads[i]));
    for (size_t i = 0; i < entry->count; i++)
        add_line(&lines, "Usage", entry->overloads[i]->description);
    for (size_t i = 0; i < entry->count && task->statement->extended; i++) {
        const rf_function *overload = entry->overloads[i];
        add_line(&lines, "Details", overload->details);
        add_line(&lines, "Example", overload->example);
        add_line(&lines, "Depends on", overload->flags & RF_ORDER_SENSITIVE ? "row order" : NULL);
        add_line(&lines, "Deterministic", overload->flags & RF_NONDETERMINISTIC ? "no" : NULL);
    }
    add_synonyms(&lines, entry, stored_in);
    add_line(&lines, "Resource", entry->resource ? entry->resource : "built-in");
    task->rows = plan_of(&lines);
    return RF_OK;
}
