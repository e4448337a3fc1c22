// Delimited text as a table format.
#pragma once

#include "partition/format.h"

extern const table_format csv_format;

MUST_CHECK rf_status csv_check_option(const table_option *option, rf_error *error);
table_decoder *csv_new_decoder(void);
bool csv_find_footer_row(input_table *table, size_t file, const char *temp_folder,
                         const input_block *tail, input_block *found, rf_error *error);
