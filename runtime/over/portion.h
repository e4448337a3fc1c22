// Whole partitions that a shuffle has delivered, and that fit in memory.
#pragma once

#include "runtime/over/calls.h"
#include "runtime/over/numbered_rows.h"
#include "runtime/shuffle/shuffle.h"
#include "udaf/base/memory.h"

typedef struct portion portion;

// What a row takes in a portion, if it is of this size in a page.
static inline uint64_t portion_row_bytes(const over_layout *layout, uint64_t stored) {
    return stored + 40 * layout->column_count + 48;
}

static inline uint64_t most_portion_bytes(void) { return MIN(memory_limit() / 6, 1024 * MIB); }

// The picked columns are those that the call runner pushes.
portion *portion_new(execution *run, const over_layout *layout, const rf_column *columns,
                     size_t column_count, const size_t *picked, size_t picked_count);
void portion_free(portion *self);
// Sorts the delivered rows and runs the calls over them.
MUST_CHECK rf_status portion_run(portion *self, shuffle *delivered, call_runner *calls);
