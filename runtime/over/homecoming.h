// Brings results back to the rank that holds their row, and into input order. A row is known by its
// rank and its number there.
#pragma once

#include "runtime/over/pages.h"

typedef struct homecoming homecoming;

static inline int64_t row_id(int rank, uint64_t number) {
    return (int64_t)(number + ((uint64_t)rank << 40));
}

// For the rows in the store, whose pages it uses up.
COLLECTIVE homecoming *homecoming_new(page_store *store, row_sink *out);
void homecoming_free(homecoming *self);
// Takes each row's id, then its results.
row_sink *homecoming_sink(homecoming *self);
// Pushes the passed columns and the results. `status` is this rank's, before and after.
COLLECTIVE MUST_CHECK rf_status homecoming_finish(homecoming *self, rf_status status);
