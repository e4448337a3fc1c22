// An append-only store of records. They stay in memory until the budget asks for it, and then move
// to an unnamed temporary file.
#pragma once

#include "runtime/execution.h"

// Start with {.run = run}.
typedef struct {
    execution *run;
    struct spool_contents *contents;
} spool;

// Where a record lies, or a part of one that starts at a multiple of 8.
typedef struct {
    uint64_t offset, size;
} spooled;

MUST_CHECK rf_status spool_append(spool *self, rf_text record, spooled *place, rf_error *error);
// Adds a record for the caller to fill at once. It takes memory, however short that is.
MUST_CHECK rf_status spool_extend(spool *self, size_t size, char **record, spooled *place,
                                  rf_error *error);
// A record in the file is read into `buffer`. Either way it is aligned to 8 and padded, and lasts
// until the spool is read again.
MUST_CHECK rf_status spool_read(const spool *self, spooled place, rf_bytes *buffer, rf_text *record,
                                rf_error *error);
// Frees what memory it can of the records before this one, which are never read again.
void spool_forget_before(spool *self, spooled place);
// Leaves it empty and ready.
void spool_release(spool *self);
