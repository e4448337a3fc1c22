// Brings results back to the rank that holds their row, and into input order. A row is known by its
// rank and its number there.
#pragma once

#include "runtime/over/pages.h"

typedef struct result_return result_return;

static inline int64_t row_id(int rank, uint64_t number) {
    return (int64_t)(number + ((uint64_t)rank << 40));
}

// For the rows in the store, whose pages it uses up.
COLLECTIVE result_return *result_return_new(page_store *store, row_sink *out);
void result_return_free(result_return *self);
// Takes each row's id, then its results.
row_sink *result_return_sink(result_return *self);
// Pushes the passed columns and the results. `status` is this rank's, before and after.
COLLECTIVE MUST_CHECK rf_status result_return_finish(result_return *self, rf_status status);
