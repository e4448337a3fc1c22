// The formats that plugins add to an engine.
//
// A reader does not say how many rows a split has, so a file's offsets leave room for any number:
// row r of split s has the offset s * SPLIT_SPAN + r.
#pragma once

#include "partition/format.h"
#include "udaf/base/name_index.h"
#include "udaf/include/rankfold_reader.h"

#define SPLIT_SPAN (UINT64_C(1) << 40)

typedef struct plugin_format {
    table_format format;
    const rf_reader *reader;
    uint64_t code_hash;
    const char *function_name;        // read_NAME
    const char *const *option_names;  // and then NULL
    const struct plugin_format *next; // in the engine's `readers`; the first that fits counts
} plugin_format;

// Gives the current engine the format, unless `keeps_namesake` and it has one of that name.
MUST_CHECK rf_status plugin_format_add(const rf_reader *reader, uint64_t code_hash,
                                       bool keeps_namesake, rf_error *error);

// ---- For this folder ----

static inline const plugin_format *plugin_format_of(const input_table *table) {
    return (const plugin_format *)table->format;
}

// A table's `details`.
typedef struct {
    table_option *options;
    size_t option_count;
} plugin_details;

MUST_CHECK rf_status plugin_table_open(input_table *table, const table_spec *spec,
                                       const table_context *context, rf_error *error);
split_reader *plugin_new_split_reader(void);
uint64_t plugin_count_rows(const input_table *table, const table_file *file, uint64_t offset,
                           int part, int part_count);
