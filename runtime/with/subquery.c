// Gives every rank the value of a subquery.
#include "runtime/with/results.h"
#include "udaf/base/memory.h"

typedef struct {
    row_sink sink;
    execution *run;
    rf_bytes values;
} value_collector;

// Every rank ends up with all the values, decoded and hashed.
static rf_status make_room_for_values(execution *run, uint64_t size) {
    enum { BYTES_HELD_PER_BYTE = 16 };
    return budget_require(run->budget, size * BYTES_HELD_PER_BYTE, "the values of a subquery",
                          run->error);
}

static rf_status collect_values(row_sink *sink, const rf_batch *batch) {
    value_collector *collector = (value_collector *)sink;
    for (size_t row = 0; row < batch->count; row++) {
        rf_value value = vector_get(batch->columns, row);
        value_write(&collector->values, batch->columns->type, &value);
    }
    return make_room_for_values(collector->run, collector->values.size);
}

COLLECTIVE static rf_status gather_values(value_collector *collector, const plan *rows,
                                          rf_arena *arena, rf_items *items) {
    execution *run = collector->run;
    RF_TRY(plan_run(run, rows, &collector->sink));
    uint64_t total = collector->values.size;
    comm_all_combine(run->ranks, COMBINE_SUM, &total, 1);
    RF_TRY(comm_agree(run->ranks, make_room_for_values(run, total), run->error));
    rf_bytes all = {0};
    comm_all_gather(run->ranks, bytes_text(&collector->values), &all);
    rf_value *values = NULL;
    size_t count = 0;
    for (rf_cursor in = cursor_over(arena_text(arena, bytes_text(&all))); in.left;)
        ARENA_APPEND(arena, values, count, value_read(&in, arena, rows->columns->type));
    bytes_release(&all);
    *items = (rf_items){values, count};
    return RF_OK;
}

rf_status subquery_run(execution *run, const plan *node, rf_arena *arena,
                       definition_result *result) {
    run_settings settings = *run->settings;
    settings.checkpoint_folder = NULL;
    execution own = *run;
    own.settings = &settings;
    value_collector collector = {.sink.push = collect_values, .run = &own};
    rf_items items = {0};
    rf_status status = gather_values(&collector, node->children[0], arena, &items);
    bytes_release(&collector.values);
    RF_TRY(status);
    const plan_subquery *subquery = &node->subquery;
    if (subquery->kind == SUBQUERY_SCALAR && items.count > 1) {
        error_set(run->error, "this subquery gives more than one row");
        error_hint(run->error, "aggregate its rows, or choose one with WHERE");
        return subquery->locate(subquery->place, run->error);
    }
    result->value = subquery->kind == SUBQUERY_LIST     ? (rf_value){.items = items}
                    : subquery->kind == SUBQUERY_EXISTS ? (rf_value){.boolean = items.count > 0}
                    : items.count                       ? items.values[0]
                                                        : NULL_VALUE;
    return RF_OK;
}
