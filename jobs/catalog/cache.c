// CACHE TABLE. A cached name stands for its rows, until a statement of this engine changes a table
// or a folder that they came from.
#include "jobs/catalog/state.h"

#include "partition/files/listing.h"
#include "partition/files/written.h"
#include "runtime/cache/cached_rows.h"
#include "runtime/output/target.h"
#include "runtime/stream/stream.h"
#include "udaf/base/memory.h"

#include <strings.h>

typedef struct cached_table {
    const char *key;
    const ast_query *query;
    const char *database; // that was current
    cached_rows *rows;    // NULL while it is outdated
    const plan *node;
    name_index sources;        // the table_key of each table that the query named
    kept_result kept;          // its arena holds the key and the sources too
    struct cached_table *next; // in the order of their making
} cached_table;

static void drop_rows(cached_table *cache) {
    cached_rows_free(cache->rows);
    cache->rows = NULL;
    cache->node = NULL;
}

static void cache_free(cached_table *cache) {
    drop_rows(cache);
    arena_release(&cache->kept.arena);
    memory_free(cache);
}

const plan *cache_find(const catalog *catalog, const char *key) {
    for (const cached_table *cache = catalog->caches; cache; cache = cache->next)
        if (strcasecmp(cache->key, key) == 0)
            return cache->node;
    return NULL;
}

void caches_forget(catalog *catalog, const char *key) {
    for (cached_table **link = &catalog->caches, *cache; (cache = *link);) {
        if (key && strcasecmp(cache->key, key) != 0) {
            link = &cache->next;
            continue;
        }
        *link = cache->next;
        cache_free(cache);
    }
}

void caches_outdate(catalog *catalog, const char *key) {
    for (cached_table *cache = catalog->caches; cache; cache = cache->next) {
        if (cache->rows &&
            (strcasecmp(cache->key, key) == 0 || name_is_known(&cache->sources, text_of(key)))) {
            drop_rows(cache);
            caches_outdate(catalog, cache->key);
        }
    }
}

// A cache of a stored table has that among its sources too.
void caches_outdate_database(catalog *catalog, const char *database) {
    const char *start = table_key(catalog, &catalog->statement_arena, database, "");
    for (const cached_table *cache = catalog->caches; cache; cache = cache->next)
        for (size_t i = 0; i < cache->sources.count; i++)
            if (name_has_prefix(cache->sources.names[i].data, start))
                caches_outdate(catalog, cache->key);
}

// A path may lie in the folder, or lead to it from above.
static bool reaches_folder(rf_arena *arena, const char *path, const char *folder) {
    if (path_is_within(target_resolve_folder(arena, glob_folder(arena, path)), folder))
        return true;
    file_list listed;
    if (list_files(arena, &(table_spec){&path, .path_count = 1}, &listed, &(rf_error){0}) != RF_OK)
        return false;
    for (size_t i = 0; i < listed.count; i++)
        if (path_is_within(target_resolve(arena, listed.files[i].path), folder))
            return true;
    return false;
}

typedef struct {
    const catalog_task *task;
    const char *folder;
} written_folder;

static rf_status list_readers(void *context, rf_bytes *keys, rf_error *error) {
    (void)error;
    const written_folder *written = context;
    rf_arena *arena = written->task->arena;
    const char *folder = target_resolve_folder(arena, written->folder);
    for (const cached_table *cache = written->task->catalog->caches; cache; cache = cache->next) {
        bool is_reader = false;
        for (size_t i = 0; !is_reader && i < cache->kept.paths.count; i++)
            is_reader = reaches_folder(arena, cache->kept.paths.names[i].data, folder);
        if (is_reader)
            bytes_write_string(keys, cache->key);
    }
    return RF_OK;
}

rf_status caches_outdate_folder(catalog_task *task, const char *folder) {
    if (!task->catalog->caches)
        return RF_OK;
    rf_bytes keys = {0};
    rf_status status = comm_share(task->catalog->host->ranks, list_readers,
                                  &(written_folder){task, folder}, &keys, task->error);
    for (rf_cursor in = cursor_over(bytes_text(&keys)); status == RF_OK && in.left > 0;)
        caches_outdate(task->catalog, cursor_string(&in, task->arena));
    bytes_release(&keys);
    return status;
}

static rf_status keep_rows(void *context, execution *run, const plan *query) {
    const cached_table *cache = context;
    if (stream_below(query))
        return error_set(run->error, "a stream has no end, so it cannot be cached");
    return cached_rows_fill(cache->rows, run, query, cache->kept.fallbacks);
}

static rf_status fill(catalog *catalog, cached_table *cache, rf_error *error) {
    const catalog_host *host = catalog->host;
    RF_TRY(comm_agree(host->ranks,
                      cached_rows_new(host->ranks, host->run->temp_folder, &cache->rows, error),
                      error));
    RF_TRY(host->run_query((void *)host->parameters.context, cache->query,
                           &(query_target){keep_rows, cache, .kept = &cache->kept}, error));
    for (size_t i = 0; i < catalog->asked_for.count; i++)
        name_add(&cache->sources, &cache->kept.arena,
                 arena_text(&cache->kept.arena, catalog->asked_for.names[i]));
    return cached_rows_finish(cache->rows, host->ranks, &cache->node, error);
}

void catalog_refill_caches(catalog *catalog) {
    const char *current = catalog->database;
    for (cached_table *cache = catalog->caches, *next; cache; cache = next) {
        next = cache->next;
        if (cache->rows)
            continue;
        catalog->database = cache->database;
        rf_error error;
        if (fill(catalog, cache, &error) != RF_OK) {
            notice("%s is no longer cached: %s", strchr(cache->key, ':') + 1, error.message);
            caches_forget(catalog, arena_string(&catalog->statement_arena, cache->key));
        }
        catalog_refresh(catalog);
    }
    catalog->database = current;
}

static const char *key_of(const catalog_task *task) {
    return table_key(task->catalog, task->arena, task->statement->name.database, task->name);
}

rf_status cache_table(catalog_task *task) {
    catalog *catalog = task->catalog;
    const ast_statement *statement = task->statement;
    if (statement->temporary && temporary_table_find(catalog, task->name)) {
        span_error(statement->span, task->error, "the table or view %s exists already", task->name);
        return error_hint(task->error, "drop it first, with DROP VIEW");
    }
    if (!statement->temporary && cache_find(catalog, key_of(task)))
        return RF_OK;
    cached_table *cache = NEW(cached_table), **link = &catalog->caches;
    *cache = (cached_table){.query = statement->query, .database = catalog->database};
    rf_status status = fill(catalog, cache, task->error);
    if (status != RF_OK) {
        cache_free(cache);
        return status;
    }
    if (statement->temporary)
        catalog_declare(catalog, task->name,
                        &(catalog_table){TABLE_VIEW, .view = statement->query});
    cache->key = arena_string(&cache->kept.arena, key_of(task));
    while (*link)
        link = &(*link)->next;
    *link = cache;
    return RF_OK;
}

rf_status uncache_table(catalog_task *task) {
    const catalog_table *table;
    if (task->name && !task->statement->if_exists)
        RF_TRY(table_find(task->catalog, task->arena, task->statement->name.database, task->name,
                          &table, task->error));
    caches_forget(task->catalog, task->name ? key_of(task) : NULL);
    return RF_OK;
}

rf_status refresh_table(catalog_task *task) {
    if (!task->catalog->caches)
        notice("%.*s is passed over: each query lists and reads its files anew",
               TEXT_ARGS(span_text(task->statement->span)));
    caches_outdate(task->catalog, key_of(task));
    return RF_OK;
}
