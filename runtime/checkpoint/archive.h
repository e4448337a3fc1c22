// The pieces that earlier jobs stored for one query, matched to the files as they are now.
#pragma once

#include "partition/files/ranges.h"
#include "runtime/checkpoint/fingerprint.h"
#include "runtime/checkpoint/piece.h"

typedef struct {
    const char *path;
    piece_label *label;
    const size_t *files; // the source's file behind each span
    bool is_void;        // it no longer holds, or is not needed
} archived_piece;

// The same on every rank.
typedef struct {
    execution *run;
    plan_fingerprint query;
    input_table *source;
    rf_arena arena;
    const char *folder; // of this query's pieces
    int lock;           // the root's; -1 elsewhere

    range_list files;    // those that the scan selects, whole
    uint64_t *file_keys; // for each of the source's files
    archived_piece *pieces;
    size_t piece_count; // in input order of their first spans
} archive;

// Locks the checkpoint folder and reads the labels. Always follow it with archive_close.
COLLECTIVE MUST_CHECK rf_status archive_open(archive *stored, execution *run,
                                             plan_fingerprint query);
void archive_close(archive *stored);

// The root deletes the void pieces, and all forget them.
COLLECTIVE MUST_CHECK rf_status archive_drop_void(archive *stored);

// A span of the file as it was listed, without its hash.
stored_span archive_new_span(const archive *stored, size_t index, uint64_t begin, uint64_t end);
bool span_ends_file(const archive *stored, size_t index, const stored_span *span);
// Whether the scan reads nothing between the end of one span and this place.
bool span_adjoins(const archive *stored, size_t file, const stored_span *span, size_t next_file,
                  uint64_t next_begin);

// Where a span of a piece lies now.
typedef struct {
    size_t file;
    stored_span *span;
    archived_piece *piece;
} placed_span;

// The spans of the pieces of one kind that are not void, in input order.
placed_span *archive_spans(archive *stored, piece_kind kind, size_t *count);
