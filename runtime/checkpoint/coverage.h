// Chooses the stored buffers that a job can use, and works out which text is left to read.
#pragma once

#include "runtime/checkpoint/archive.h"
#include "runtime/scan/journal.h"

// Leaves the archive with those pieces, and fills in the journal's ranges and stored skips.
COLLECTIVE MUST_CHECK rf_status coverage_plan(archive *stored, scan_journal *journal);
