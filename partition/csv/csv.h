// Delimited text as a table format.
#pragma once

#include "partition/format.h"

extern const table_format csv_format;

table_decoder *csv_new_decoder(void);
