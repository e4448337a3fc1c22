// For calls that look only a few rows back, such as lag and moving averages, over rows that came in
// the order of ORDER BY with their partitions mixed, as readings over time do. Those rows need not
// move: a rank gets only the last few rows of each partition from those before it.
#pragma once

#include "runtime/over/pages.h"

typedef struct trailing trailing;

trailing *trailing_new(page_store *store);
void trailing_free(trailing *self);

// Looks at the store's pages that are new. `*applies` turns false once they rule this way out.
MUST_CHECK rf_status trailing_note(trailing *self, bool *applies);
// Computes the calls and pushes the rows, if it applies on all ranks and its edges are small. The
// status is this rank's alone.
COLLECTIVE MUST_CHECK rf_status trailing_run(trailing *self, row_sink *out, bool *has_run);
