// One rank's pass over its share of a table.
#pragma once

#include "runtime/scan/journal.h"

// Feeds this rank's part of the ranges. Unless it deals blocks or the table misleads guesses, it
// waits for no other rank, so MPI can start meanwhile. `journal` may be NULL.
COLLECTIVE void share_read(row_feed *feed, range_list all, scan_journal *journal);
