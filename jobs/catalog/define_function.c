// CREATE FUNCTION and DROP FUNCTION. A name has either all the overloads of one symbol, as in Spark
// and Hive, or any number of single ones with their signatures, as in Impala.
#include "jobs/catalog/state.h"

#include "udaf/base/files.h"
#include "udaf/function/signature.h"

#include <inttypes.h>

enum { ALL_OVERLOADS = -1 };

typedef struct {
    catalog_task *task;
    resource resource;
    const function_entry *exported;
    long overload;
    const char *signature;
} new_function;

static bool signatures_clash(const char *a, const char *b) { return !*a || !*b || !strcmp(a, b); }

static const char *signature_text(rf_arena *arena, const ast_function_definition *definition) {
    if (!definition->has_signature)
        return "";
    rf_bytes types = {0};
    for (size_t i = 0; i < definition->argument_count; i++)
        bytes_printf(&types, "%s%s", i ? ", " : "",
                     type_name(arena, definition->argument_types[i]));
    const char *text = arena_printf(arena, "(%s)", bytes_string(&types));
    bytes_release(&types);
    return text;
}

// ---- Temporary functions ----

static temporary_functions temporary_functions_of(const catalog *catalog, const char *name) {
    size_t number = name_find(&catalog->function_names, text_of(name));
    return number == NAME_UNKNOWN ? (temporary_functions){0} : catalog->functions[number];
}

// Removes the definitions that clash, and gives the registry what is left of the name.
static void temporary_function_replace(catalog *catalog, const char *name, const char *signature,
                                       const temporary_function *replacement) {
    rf_arena *arena = &catalog->arena;
    temporary_functions old = temporary_functions_of(catalog, name), kept = {0};
    for (size_t i = 0; i < old.count; i++)
        if (!signatures_clash(old.items[i].signature, signature))
            ARENA_APPEND(arena, kept.items, kept.count, old.items[i]);
    if (replacement)
        ARENA_APPEND(arena, kept.items, kept.count, *replacement);
    size_t number = name_add(&catalog->function_names, arena, arena_text(arena, text_of(name)));
    if (number == catalog->function_count)
        ARENA_APPEND(arena, catalog->functions, catalog->function_count, kept);
    catalog->functions[number] = kept;

    function_entry merged = {.name = name};
    for (size_t i = 0; i < kept.count; i++) {
        const function_entry *part = &kept.items[i].entry;
        for (size_t j = 0; j < part->count; j++)
            ARENA_APPEND(arena, merged.overloads, merged.count, part->overloads[j]);
        merged.resource = part->resource;
    }
    if (merged.count)
        registry_define(catalog->host->functions, &merged);
    else
        registry_remove(catalog->host->functions, name);
}

void temporary_function_add(catalog *catalog, const function_entry *entry, const char *signature) {
    temporary_function added = {*entry, arena_string(&catalog->arena, signature)};
    temporary_function_replace(catalog, entry->name, signature, &added);
}

static bool temporary_function_exists(const catalog *catalog, const char *name,
                                      const char *signature) {
    temporary_functions known = temporary_functions_of(catalog, name);
    for (size_t i = 0; i < known.count; i++)
        if (signatures_clash(known.items[i].signature, signature))
            return true;
    return false;
}

// ---- What a statement names ----

static bool pattern_takes(const type_pattern *pattern, const rf_type *type) {
    if (pattern->form == PATTERN_EXACT)
        return !pattern->type || type_equal(pattern->type, type);
    if (pattern->form == PATTERN_KIND)
        return pattern->kind == type->kind;
    return pattern->form != PATTERN_ARRAY_OF_T || type->kind == RF_ARRAY;
}

static bool overload_fits(rf_arena *arena, const rf_function *overload,
                          const ast_function_definition *definition) {
    signature declared;
    rf_error unused;
    if (signature_parse(arena, overload, &declared, &unused) != RF_OK ||
        !signature_takes(&declared, definition->argument_count))
        return false;
    for (size_t i = 0; i < definition->argument_count; i++)
        if (!pattern_takes(&signature_argument(&declared, i)->pattern,
                           definition->argument_types[i]))
            return false;
    return !definition->result_type || !overload->returns ||
           pattern_takes(&declared.result, definition->result_type);
}

static rf_status find_overload(const catalog_task *task, const function_entry *entry, long *index) {
    const ast_function_definition *definition = &task->statement->function;
    *index = ALL_OVERLOADS;
    if (!definition->has_signature)
        return RF_OK;
    for (*index = 0; (size_t)*index < entry->count; ++*index)
        if (overload_fits(task->arena, entry->overloads[*index], definition))
            return RF_OK;
    const rf_type *result = definition->result_type;
    error_set(task->error, "%s has no overload %s%s%s", entry->name,
              signature_text(task->arena, definition), result ? " that returns " : "",
              result ? type_name(task->arena, result) : "");
    const char *list = "it has:";
    for (size_t i = 0; i < entry->count; i++)
        list = arena_printf(task->arena, "%s\n  %s", list,
                            overload_text(task->arena, entry->name, entry->overloads[i]));
    return error_detail(task->error, "%s", list);
}

static rf_status refuse_unknown_symbol(const catalog_task *task, const resource *searched) {
    const char *symbol = task->statement->function.symbol;
    error_set(task->error, "no plugin that was added exports '%s'", symbol);
    if (task->statement->path)
        error_set(task->error, "%s does not export '%s'", searched->path, symbol);
    if (!searched)
        return error_hint(task->error,
                          "add its plugin first with ADD JAR path.so, or USING JAR 'path.so'");
    const char *names = "";
    for (size_t i = 0; i < searched->plugin->count; i++)
        names = arena_printf(task->arena, "%s%s%s", names, i ? ", " : "",
                             searched->plugin->entries[i].name);
    return error_hint(task->error, "%s exports %s; ADD JAR adds another plugin", searched->path,
                      names);
}

// The latest plugin that exports it counts, and those of the plugin folder come last.
static rf_status find_symbol(new_function *function) {
    const catalog_task *task = function->task;
    catalog *catalog = task->catalog;
    const char *symbol = task->statement->function.symbol;
    const resource *chosen = NULL;
    if (task->statement->path) {
        RF_TRY(resource_add(catalog, task->statement->path, catalog->host->base_folder, &chosen,
                            task->error));
    } else {
        for (size_t i = 0; i < catalog->resource_count; i++)
            if (!catalog->resources[i].is_from_folder &&
                plugin_entry(catalog->resources[i].plugin, symbol))
                chosen = &catalog->resources[i];
        if (!chosen)
            RF_TRY(resource_find_in_folder(catalog, symbol, &chosen, task->error));
        if (!chosen && catalog->resource_count)
            chosen = &catalog->resources[catalog->resource_count - 1]; // for the message
    }
    function->exported = chosen ? plugin_entry(chosen->plugin, symbol) : NULL;
    if (!function->exported)
        return refuse_unknown_symbol(task, chosen);
    function->resource = *chosen;
    return RF_OK;
}

// ---- CREATE FUNCTION ----

static rf_status refuse_existing(const catalog_task *task, rf_error *error) {
    if (task->statement->if_not_exists)
        return RF_OK;
    error_set(error, "the function %s exists already", task->name);
    return error_hint(error, "use CREATE OR REPLACE, or add IF NOT EXISTS");
}

static rf_status refuse_other_kind(const catalog_task *task, const char *kind, rf_error *error) {
    return error_set(error, "the overloads of %s must all be %s functions", task->name, kind);
}

static rf_status create_temporary(const new_function *function) {
    const catalog_task *task = function->task;
    catalog *catalog = task->catalog;
    if (!task->statement->or_replace &&
        temporary_function_exists(catalog, task->name, function->signature))
        return refuse_existing(task, task->error);
    function_entry entry = {task->name, function->exported->overloads, function->exported->count,
                            .resource = function->resource.path};
    temporary_functions known = temporary_functions_of(catalog, task->name);
    for (size_t i = 0; i < known.count; i++) {
        const temporary_function *other = &known.items[i];
        const rf_function *overload = other->entry.overloads[0];
        if (!signatures_clash(other->signature, function->signature) &&
            function_kind_of(overload) != function_kind_of(entry.overloads[0]))
            return refuse_other_kind(task, function_kind_name(overload), task->error);
    }
    if (function->overload != ALL_OVERLOADS) {
        entry.overloads += function->overload;
        entry.count = 1;
    }
    temporary_function_add(catalog, &entry, function->signature);
    return RF_OK;
}

static rf_status delete_clashing(store *store, const catalog_task *task, const char *signature,
                                 store_rows *deleted) {
    return store_run(store,
                     "DELETE FROM functions WHERE db = ?1 AND name = ?2 AND "
                     "(?3 = '' OR signature IN ('', ?3)) RETURNING 1",
                     STORE_ARGUMENTS(task->database, task->name, signature), deleted);
}

static rf_status insert_function(store *store, const void *context) {
    const new_function *function = context;
    const catalog_task *task = function->task;
    RF_TRY(database_check_in(store, task->database));
    const rf_function *first = function->exported->overloads[MAX(function->overload, 0)];
    const char *kind = function_kind_name(first);
    store_rows others;
    RF_TRY(store_run(store, "SELECT signature, kind FROM functions WHERE db = ?1 AND name = ?2",
                     STORE_ARGUMENTS(task->database, task->name), &others));
    for (size_t i = 0; i < others.count; i++) {
        bool clashes = signatures_clash(store_cell(&others, i, 0), function->signature);
        if (clashes && !task->statement->or_replace)
            return refuse_existing(task, store->error);
        if (!clashes && strcmp(store_cell(&others, i, 1), kind) != 0)
            return refuse_other_kind(task, store_cell(&others, i, 1), store->error);
    }
    RF_TRY(delete_clashing(store, task, function->signature, NULL));

    const resource *resource = &function->resource;
    const char *hash = arena_printf(task->arena, "%016" PRIx64, resource->plugin->content_hash);
    RF_TRY(store_library(store, hash, resource->library));
    return store_run(
        store, "INSERT INTO functions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
        STORE_ARGUMENTS(task->database, task->name, function->signature, function->exported->name,
                        arena_printf(task->arena, "%ld", function->overload), hash,
                        path_from_root(task->arena, resource->path), kind, first->description),
        NULL);
}

rf_status create_function(catalog_task *task) {
    const ast_function_definition *definition = &task->statement->function;
    new_function function = {task, .signature = signature_text(task->arena, definition)};
    RF_TRY(find_symbol(&function));
    const rf_function *first = function.exported->overloads[0];
    if (definition->aggregate && function_kind_of(first) != FUNCTION_AGGREGATE) {
        error_set(task->error, "%s is a %s function", definition->symbol,
                  function_kind_name(first));
        return error_hint(task->error, "leave out AGGREGATE");
    }
    RF_TRY(find_overload(task, function.exported, &function.overload));
    if (task->statement->temporary)
        return create_temporary(&function);
    return store_change(task->catalog->host, insert_function, &function, task->error);
}

// ---- DROP FUNCTION ----

static rf_status refuse_missing(const catalog_task *task, rf_error *error) {
    const ast_statement *statement = task->statement;
    if (statement->if_exists)
        return RF_OK;
    error_set(error, "there is no %s function %s%s", statement->temporary ? "temporary" : "stored",
              task->name, signature_text(task->arena, &statement->function));
    if (temporary_function_exists(task->catalog, task->name, "") && !statement->temporary)
        return error_hint(error, "use DROP TEMPORARY FUNCTION");
    if (registry_find_builtin(task->catalog->host->functions, task->name))
        return error_hint(error, "a built-in function cannot be dropped");
    return error_hint(error, "SHOW USER FUNCTIONS lists them");
}

static rf_status delete_function(store *store, const void *context) {
    const catalog_task *task = context;
    store_rows deleted;
    RF_TRY(delete_clashing(store, task, signature_text(task->arena, &task->statement->function),
                           &deleted));
    return deleted.count ? RF_OK : refuse_missing(task, store->error);
}

rf_status drop_function(catalog_task *task) {
    const ast_statement *statement = task->statement;
    catalog *catalog = task->catalog;
    // Without types no library is loaded, so that a broken one can be dropped.
    if (statement->function.has_signature) {
        const function_entry *entry;
        const char *stored_in;
        long index;
        RF_TRY(function_look_up(catalog, statement->temporary ? NULL : task->database, task->name,
                                &entry, &stored_in, task->error));
        if (entry && find_overload(task, entry, &index) != RF_OK)
            return statement->if_exists ? RF_OK : RF_FAILED;
    }
    if (!statement->temporary)
        return store_change(catalog->host, delete_function, task, task->error);
    const char *signature = signature_text(task->arena, &statement->function);
    if (!temporary_function_exists(catalog, task->name, signature))
        return refuse_missing(task, task->error);
    temporary_function_replace(catalog, task->name, signature, NULL);
    return RF_OK;
}
