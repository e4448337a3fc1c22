// An append-only store of records. It keeps them in memory while there is room, and in an unnamed
// temporary file from then on.
#pragma once

#include "udaf/base/bytes.h"
#include "udaf/base/error.h"

// Start with {.temp_folder = folder}.
typedef struct {
    const char *temp_folder;
    rf_bytes blocks; // of memory, oldest first
    size_t held_size, forgotten_blocks;
    bool has_file;
    int fd;
    uint64_t file_size;
} spool;

// Where a record lies.
typedef struct {
    const char *data; // NULL if it is in the file
    uint64_t offset;  // in the file, or the number of its block
    uint64_t size;
} spooled;

MUST_CHECK rf_status spool_append(spool *spool, rf_text record, spooled *place, rf_error *error);
// A record in the file is read into `buffer`. Either way it is aligned to 8 and padded.
MUST_CHECK rf_status spool_read(const spool *spool, spooled place, rf_bytes *buffer,
                                rf_text *record, rf_error *error);
// Frees what memory it can of the records before this one, which are never read again.
void spool_forget_before(spool *spool, spooled place);
// Leaves it empty and ready.
void spool_release(spool *self);
