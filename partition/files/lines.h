// Line numbers. Nothing counts lines until a message needs one.
#pragma once

#include "partition/files/reader.h"
#include "udaf/text/ascii.h"

static inline bool ends_with_line_end(rf_text text) {
    return text.length > 0 && is_line_end(text.data[text.length - 1]);
}

// LF, CR and CRLF each end one line. `follows_cr` says that a CR comes just before the text.
uint64_t count_line_ends(rf_text text, bool follows_cr);

// The line ends from offset `begin` up to `end` of the text, for a reader that has read nothing.
MUST_CHECK rf_status reader_count_lines(file_reader *reader, uint64_t begin, uint64_t end,
                                        uint64_t *count, rf_error *error);

// The length of the first line, with its end.
size_t first_line_length(rf_text text);
