// The rows that go into a benchmark's aggregate.
#pragma once

#include "runtime/execution.h"

// Row i depends on i, the seed and the number of groups, and not on who makes it.
typedef struct {
    const plan *input; // for its columns
    size_t key_column;
    uint64_t groups, seed;
} made_up_rows;

MUST_CHECK rf_status made_up_push(const made_up_rows *rows, uint64_t first, uint64_t end,
                                  row_sink *out);
