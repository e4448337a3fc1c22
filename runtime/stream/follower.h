// Watches the files of a stream with `follow`: which are new, which have grown, and whether each is
// still the file that was read. It polls, since a network file system sends no events.
#pragma once

#include "runtime/stream/stream.h"

// A file of a stream, and how far it has been read.
typedef struct {
    table_file file;        // its size and fingerprint are of the stored bytes read so far
    uint64_t offset, lines; // of the text that has been consumed
    bool is_after_cr, ends_inside_row;

    bool has_grown;
    uint64_t listed_size, last_listing;
    rf_arena arena;
} stream_file;

// Zeroed, it is ready.
typedef struct {
    stream_file **files; // in the order of the last listing
    size_t count, next;
    uint64_t listings;
    double next_listing;
} follower;

// The next file with bytes that have not been read, or NULL after waiting up to `seconds`.
// `in_use` is not forgotten even if it has gone.
MUST_CHECK rf_status follower_next(follower *self, const plan_stream *stream, double seconds,
                                   stream_file *in_use, stream_file **grown, rf_error *error);
// After each read: fails if the bytes read before are no longer those of the file.
MUST_CHECK rf_status follower_note_read(stream_file *file, uint64_t stored_size, rf_error *error);
static inline void follower_note_drained(stream_file *file) { file->has_grown = false; }

void stream_file_tell_unfinished(const stream_file *file);
void follower_tell_unfinished(const follower *self);
void follower_release(follower *self);
