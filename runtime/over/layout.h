// The columns that OVER holds for each row, and which of them each call reads.
#pragma once

#include "runtime/plan/plan.h"
#include "runtime/store/packed_rows.h"

#define NO_COLUMN SIZE_MAX

typedef struct {
    size_t column;      // NO_COLUMN if it is a constant or the call has no such operand
    rf_vector constant; // of BATCH_ROWS rows
} operand;

typedef struct {
    const over_call *call;
    const bound_function *function; // an aggregate with all its callbacks, or NULL
    operand *operands;
} call_layout;

typedef struct {
    const expression **inputs; // distinct: the keys, the operands, then what is only passed on
    rf_column *columns;
    size_t column_count;
    size_t window_column_count; // so many first columns decide the results
    size_t *passed, passed_count;
    plan_sort order; // by PARTITION BY, then by ORDER BY
    size_t partition_key_count;
    call_layout *calls;
    const rf_column *results; // one for each call
    size_t call_count;
    bool needs_peers;
} over_layout;

const over_layout *over_layout_new(rf_arena *arena, const plan *node);

static inline plan_sort order_within_partition(const over_layout *layout) {
    size_t skipped = layout->partition_key_count;
    return (plan_sort){layout->order.keys + skipped, layout->order.key_count - skipped, NO_LIMIT};
}

row_format partition_key_format(rf_arena *arena, const over_layout *layout);
const rf_vector *partition_keys(rf_arena *arena, const over_layout *layout, const rf_batch *rows);

// The operand from row `first` of the rows on.
static inline rf_vector operand_from(const operand *source, const rf_batch *rows, size_t first) {
    return source->column == NO_COLUMN ? source->constant
                                       : vector_from(&rows->columns[source->column], first);
}
