// A table's options, checked and turned into values.
#pragma once

#include "partition/csv/scan/scanner.h"
#include "partition/table.h"

typedef enum { HEADER_DETECTED, HEADER_PRESENT, HEADER_ABSENT } header_choice;

typedef struct {
    csv_dialect dialect;
    bool has_delimiter, has_comment; // or else the dialect's is yet to be detected
    header_choice header;
    bool has_skip, has_skip_footer, has_decimal_mark;
    uint64_t skip, skip_footer;

    csv_spelling spelling;
    const char *encoding, *date_format, *timestamp_format;
    rf_column *schema, *partitions;
    size_t schema_count, partition_count;

    bool is_hive_text, missing_columns_are_null, skips_bad_rows;
    const char *rejects_path;
} table_settings;

// All that the settings point to is put in the arena.
MUST_CHECK rf_status table_settings_read(rf_arena *arena, const table_spec *spec,
                                         table_settings *settings, rf_error *error);
