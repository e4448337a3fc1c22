// Matches batches of the probed side with a table of the built side, and gives the join's rows.
#pragma once

#include "runtime/expression/evaluator.h"
#include "runtime/join/table.h"

// A bit for each row of a side, by its number: whether it has had a match. NULL where no row of
// the side comes out alone.
typedef uint64_t *match_marks;

static inline size_t mark_words(uint64_t row_count) { return row_count / 64 + 1; }

MUST_CHECK rf_status marks_new(const side_layout *side, uint64_t row_count, match_marks *marks,
                               rf_error *error);

typedef struct {
    execution *run;
    const join_layout *layout;
    row_sink *out;

    join_side built;
    join_table table;
    match_marks built_marks;
    uint64_t first_built; // the number of the table's first row
    // For a built side that comes in several tables: the probed rows' matches in the earlier ones.
    match_marks probed_marks;
    bool awaits_more_tables;

    evaluator *residual; // may be NULL
    struct batch_probe *work;
    rf_arena scratch;
} prober;

prober prober_new(execution *run, const join_layout *layout, row_sink *out);
void prober_release(prober *self);

// `first_number` is that of the batch's first row. If a row fails, all that the earlier rows give
// has been passed on.
MUST_CHECK rf_status probe_rows(prober *self, const rf_batch *rows, uint64_t first_number);

// Gives those rows of the built side that come out alone, once `built_marks` is complete.
MUST_CHECK rf_status give_lone_built_rows(prober *self, const rf_batch *rows,
                                          uint64_t first_number);
