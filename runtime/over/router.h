// For rows that came in no useful order. Partitions are hashed into buckets, and the small buckets
// are sent to ranks in portions that are sorted in memory. A bucket that is too large for one rank
// goes through the sorter, which spills and spreads it.
#pragma once

#include "runtime/over/pages.h"

typedef struct router router;

router *router_new(page_store *store);
void router_free(router *self);

// Hashes the store's pages that are new. It is quickest right after each was added.
MUST_CHECK rf_status router_count(router *self);
// Computes the calls and pushes the rows. The status is this rank's alone.
COLLECTIVE MUST_CHECK rf_status router_run(router *self, bool order_is_free, row_sink *out);
