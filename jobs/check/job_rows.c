#include "jobs/check/job_rows.h"

#include "jobs/sql/plan/nodes.h"
#include "runtime/store/row_table.h"

#include <stdlib.h>
#include <xxhash.h>

typedef struct {
    row_sink sink;
    row_table rows;
} row_collector;

static rf_status collect(row_sink *sink, const rf_batch *batch) {
    row_table_append(&((row_collector *)sink)->rows, batch);
    return RF_OK;
}

static void release_rows(void *rows) { row_table_release(rows); }

typedef struct {
    uint64_t key_hash;
    uint32_t row;
} keyed_row;

static int compare_keyed(const void *left, const void *right) {
    const keyed_row *a = left, *b = right;
    return a->key_hash != b->key_hash ? COMPARE(a->key_hash, b->key_hash) : COMPARE(a->row, b->row);
}

static void find_groups(rf_arena *arena, const rf_vector *keys, size_t key_count, job_rows *rows) {
    size_t count = rows->table.count, *ends = NULL;
    keyed_row *keyed = ARENA_ARRAY(arena, keyed_row, count);
    rf_bytes key = {0};
    for (size_t row = 0; row < count; row++) {
        key.size = 0;
        for (size_t i = 0; i < key_count; i++) {
            rf_value value = vector_get(&keys[i], row);
            value_write_key(&key, keys[i].type, &value);
        }
        keyed[row] = (keyed_row){XXH3_64bits(key.data, key.size), (uint32_t)row};
    }
    bytes_release(&key);
    qsort(keyed, count, sizeof *keyed, compare_keyed);
    uint32_t *by_group = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        by_group[i] = keyed[i].row;
        if (i + 1 == count || keyed[i + 1].key_hash != keyed[i].key_hash)
            ARENA_APPEND(arena, ends, rows->group_count, i + 1);
    }
    rows->by_group = by_group;
    rows->group_ends = ends;
}

rf_status job_rows_read(rf_arena *arena, execution *run, const plan *grouping,
                        const aggregate_call *call, size_t limit, job_rows *rows) {
    const plan_aggregate *groups = &grouping->aggregate;
    size_t width = call->function->call.argument_count;
    size_t key_count = groups->window.kind == WINDOW_NONE ? groups->key_count : 0;
    expression_list columns = {0}, conditions = {0};
    for (size_t i = 0; i < width + key_count; i++)
        expression_list_add(arena, &columns,
                            i < width ? call->arguments[i] : groups->keys[i - width]);
    expression_split(arena, call->filter, &conditions);
    const plan *node =
        node_project(arena, node_filter(arena, grouping->children[0], conditions), columns, NULL);
    row_collector *first = ARENA_NEW(arena, row_collector);
    *first = (row_collector){{.push = collect}, row_table_new(node->columns, width + key_count)};
    arena_defer(arena, release_rows, &first->rows);
    RF_TRY(plan_run(run, node_limit(arena, node, (plan_limit){0, limit + 1}), &first->sink));
    *rows = (job_rows){row_table_rows(&first->rows), .has_more = first->rows.count > limit};
    rows->table.count = MIN(rows->table.count, limit);
    rows->table.column_count = width;
    if (key_count > 0)
        find_groups(arena, rows->table.columns + width, key_count, rows);
    return RF_OK;
}
