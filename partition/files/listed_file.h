// Opens the files of a table, and checks that they are still the ones that were listed.
#pragma once

#include "partition/files/reader.h"

// Whether a reader can start at any offset, so that ranks can share the file by byte ranges.
static inline bool file_is_seekable(const table_source *source, const source_file *file) {
    return !file->is_pipe && file->compression == COMPRESSION_NONE && !source->encoding;
}

// An error names this host.
MUST_CHECK rf_status listed_file_open(table_source *source, const source_file *file,
                                      const char *temp_folder, file_reader **reader,
                                      rf_error *error);

// Call it after reading. It passes the listed file, that file with more appended, and a copy with
// the same size, time and ends, as a host's own disk may hold.
MUST_CHECK rf_status listed_file_verify(const source_file *file, rf_error *error);
