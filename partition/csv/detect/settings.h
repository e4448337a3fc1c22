// A table's options, checked and turned into values.
#pragma once

#include "partition/csv/scan/scanner.h"
#include "udaf/base/name_index.h"

typedef enum { HEADER_DETECTED, HEADER_PRESENT, HEADER_ABSENT } header_choice;
// Under another engine's rules the columns are declared, and nothing else is detected.
typedef enum { RULES_OWN, RULES_SPARK, RULES_HIVE } reading_rules;

typedef struct {
    reading_rules rules;
    csv_dialect dialect;
    bool has_delimiter, has_quote, has_escape, has_comment; // or else it is yet to be detected
    header_choice header;
    bool has_skip, has_skip_footer, has_decimal_mark, guesses_header;
    uint64_t skip, skip_footer, header_rows;

    csv_spelling spelling;
    const char *encoding, *date_format, *timestamp_format;
    rf_column *schema, *partitions;
    size_t schema_count, partition_count;

    bool missing_columns_are_null, skips_bad_rows;
    const char *rejects_path;

    // Not options:
    bool lacks_headers;       // as the table's first file has shown
    bool query_has_positions; // it names a column as _c0, _c1, ...
} table_settings;

// All that the settings point to is put in the arena.
MUST_CHECK rf_status table_settings_read(rf_arena *arena, const table_spec *spec,
                                         table_settings *settings, rf_error *error);
