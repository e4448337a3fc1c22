#include "udaf/builtin/aggregate/sorted.h"

#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/function/host.h"

#include <stdlib.h>

// A buffer is an rf_list of bytes: the rows one after another, as value_write gives their values.

static bool is_shown(const bound_function *aggregate, rf_row row) {
    for (size_t n = 0; n < aggregate->call.argument_count; n++)
        if (rf_is_null(row, n))
            return aggregate->function->flags & RF_SEES_NULLS;
    return true;
}

static rf_status update(rf_call *call, const rf_update_batch *batch) {
    rf_bytes bytes = {0};
    rf_status status = RF_OK;
    for (rf_row row = {batch->arguments, 0}; row.index < batch->count && !status; row.index++) {
        if (!is_shown(((const sorted_call *)call->settings)->aggregate, row))
            continue;
        bytes.size = 0;
        for (size_t n = 0; n < call->argument_count; n++) {
            rf_value value = rf_get(row, n);
            value_write(&bytes, call->argument_types[n], &value);
        }
        status = rf_list_append(call, buffer_for(batch, row.index), bytes.data, bytes.size, 1);
    }
    bytes_release(&bytes);
    return status;
}

static rf_status merge(rf_call *call, void *into, const void *from) {
    const rf_list *rows = from;
    return rf_list_append(call, into, rows->items, rows->count, 1);
}

static rf_status serialize(rf_call *call, const void *buffer) {
    return rf_write_list(call, buffer, 1);
}

static rf_status deserialize(rf_call *call, void *buffer) { return rf_read_list(call, buffer, 1); }

typedef struct {
    const char *bytes; // which also gives its place in the input
    const rf_value *values;
} held_row;

static int compare_rows(const void *left, const void *right, void *context) {
    const sorted_call *order = context;
    const held_row *a = left, *b = right;
    for (size_t i = 0, n = order->aggregate->call.argument_count; i < order->key_count; i++, n++) {
        const row_order_key *key = &order->keys[i];
        const rf_value *x = &a->values[n], *y = &b->values[n];
        int outcome = value_compare(key->type, x, y);
        if (outcome != 0)
            return (x->is_null || y->is_null ? !key->nulls_first : key->descending) ? -outcome
                                                                                    : outcome;
    }
    return COMPARE(a->bytes, b->bytes);
}

static rf_status run_aggregate(rf_call *call, const held_row *rows, size_t count, rf_arena *scratch,
                               buffer_pool *pool, rf_value *result) {
    const bound_function *aggregate = ((const sorted_call *)call->settings)->aggregate;
    rf_error *error = call_error(call);
    size_t width = aggregate->call.argument_count, size = aggregate->call.buffer_size;
    char *buffer = arena_zeroed(scratch, size);
    rf_vector *arguments = ARENA_ARRAY(scratch, rf_vector, width), results;
    RF_TRY(aggregate_initialize(aggregate, pool, buffer, size, 1, error));
    for (size_t first = 0; first < count; first += BATCH_ROWS) {
        rf_update_batch batch = {arguments, MIN(count - first, BATCH_ROWS), buffer, .stride = size};
        for (size_t n = 0; n < width; n++) {
            arguments[n] = vector_new_nullable(scratch, call->argument_types[n], batch.count);
            for (size_t i = 0; i < batch.count; i++)
                rf_put(&arguments[n], i, &rows[first + i].values[n]);
            vector_drop_unused_nulls(&arguments[n], batch.count);
        }
        RF_TRY(aggregate_update(aggregate, pool, &batch, error));
    }
    RF_TRY(aggregate_evaluate(aggregate, pool, buffer, size, 1, scratch, &results, error));
    *result = vector_get(&results, 0);
    *result = value_copy(call_arena(call), call->result_type, result);
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const rf_list *held = buffer;
    rf_arena scratch = {0};
    held_row *rows = NULL;
    size_t count = 0, row_size = call->argument_count * sizeof(rf_value);
    rf_status status = RF_OK;
    for (rf_cursor in = cursor_over((rf_text){held->items, held->count}); in.left > 0 && !status;) {
        rf_value *values = arena_allocate(&scratch, row_size);
        ARENA_APPEND(&scratch, rows, count, (held_row){in.next, values});
        for (size_t n = 0; n < call->argument_count; n++)
            values[n] = value_read(&in, &scratch, call->argument_types[n]);
        if (count % BATCH_ROWS == 0)
            status = call_check_room(call, BATCH_ROWS * row_size);
    }
    if (count > 1 && !status)
        qsort_r(rows, count, sizeof *rows, compare_rows, call->settings);
    buffer_pool *pool = buffer_pool_new();
    status = status ? status : run_aggregate(call, rows, count, &scratch, pool, result);
    buffer_pool_free(pool);
    arena_release(&scratch);
    return status;
}

const bound_function *aggregate_sorted(rf_arena *arena, const bound_function *aggregate,
                                       const row_order_key *keys, size_t key_count) {
    size_t width = aggregate->call.argument_count;
    const rf_type **types = ARENA_ARRAY(arena, const rf_type *, width + key_count);
    for (size_t n = 0; n < width + key_count; n++)
        types[n] = n < width ? aggregate->call.argument_types[n] : keys[n - width].type;
    const rf_function function = {.name = "sorted",
                                  .flags = RF_SEES_NULLS | RF_ORDER_SENSITIVE,
                                  .buffer_size = sizeof(rf_list),
                                  .update = update,
                                  .merge = merge,
                                  .evaluate = evaluate,
                                  .serialize = serialize,
                                  .deserialize = deserialize};
    // Calls are the same if their functions are, so each has a copy of its own.
    bound_function sorted = {arena_printf(arena, "sorted %s", aggregate->name),
                             arena_copy(arena, &function, sizeof function),
                             .call = aggregate->call};
    sorted.call.settings =
        arena_copy(arena, &(sorted_call){aggregate, keys, key_count}, sizeof(sorted_call));
    sorted.call.argument_count += key_count;
    sorted.call.argument_types = types;
    sorted.call.buffer_size = function.buffer_size;
    return arena_copy(arena, &sorted, sizeof sorted);
}

const sorted_call *as_sorted_call(const bound_function *bound) {
    return bound->function->update == update ? bound->call.settings : NULL;
}
