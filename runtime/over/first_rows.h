// For a condition such as row_number() <= 3: drops, as they come, the rows that so many others of
// their partition come before. The rest keep their order.
#pragma once

#include "runtime/execution.h"
#include "runtime/over/layout.h"

typedef struct first_rows first_rows;

first_rows *first_rows_new(execution *run, const over_layout *layout, const plan_over *over,
                           row_sink *out);
void first_rows_free(first_rows *self);
row_sink *first_rows_sink(first_rows *self);
// Pushes the rows that it has kept, and forgets them. It does so itself when memory is short.
MUST_CHECK rf_status first_rows_flush(first_rows *self);
