// Cuts a sort order into a range for each rank, by sampled rows. A row's place in the input breaks
// ties, so that even equal keys spread over the ranks.
#pragma once

#include "runtime/shuffle/shuffle.h"
#include "runtime/store/backlog.h"

// So few rows are not worth cutting into ranges.
enum { ROOT_SORTS_UP_TO = 65536 };

// Moves the backlog's rows to a new shuffle, which is read in turns. Each turn is the next piece of
// the rank's range; with a limit there is only one. With `spreads_ties` false, equal keys stay
// together. The status is this rank's alone.
COLLECTIVE MUST_CHECK rf_status shuffle_by_range(execution *run, backlog *rows,
                                                 const rf_column *columns, size_t column_count,
                                                 const plan_sort *order, bool spreads_ties,
                                                 shuffle **out);

// The batch with two more BIGINT columns, which sort the rows of all ranks into input order.
// `*arrivals` counts this rank's rows, from 0.
enum { INPUT_ORDER_KEYS = 2 };
rf_batch batch_with_input_order(rf_arena *arena, const rf_batch *batch, int rank,
                                uint64_t *arrivals);
