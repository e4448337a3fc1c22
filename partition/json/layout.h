// How a file's records lie: one on each line, or as a run or an array of objects with any spacing.
#pragma once

#include "partition/format.h"

// Plain bytes without padding, since a checkpoint hashes them.
typedef struct {
    bool is_multiline, is_array;
    // How the first record starts, from its indentation up to its first colon. Most others do too.
    char opening[46];
} json_layout;

static inline const json_layout *layout_of(const file_shape *shape) {
    return (const json_layout *)shape->dialect.data;
}

// False if the start of the file does not show it yet, which leaves the likeliest.
bool layout_detect(rf_text start, json_layout *layout);

typedef struct {
    // Of a line with its end, or of an object with what parts it from the one before. It is 0 if
    // the text ends inside the record.
    size_t size;
    rf_text value; // empty if there is none, as on a blank line
    bool is_cut_off;
} json_record;

static inline bool record_is_blank(const json_record *record) {
    return record->value.length == 0 && !record->is_cut_off;
}

// The record that starts the text. `is_last` says that the file ends with the text.
json_record layout_next_record(const json_layout *layout, rf_text text, bool is_last);
// The length of the whole records that start before `stop`.
size_t layout_whole_records(const json_layout *layout, rf_text text, size_t stop);
// For text from anywhere in a file; see guess_record_starts in format.h.
bool layout_guess_start(const json_layout *layout, rf_text text, size_t *start);
