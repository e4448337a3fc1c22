// Chooses a table's format. To add one, list it in formats.c.
#pragma once

#include "partition/format.h"

// The error lists the formats.
MUST_CHECK rf_status format_find(const char *name, const table_format **format, rf_error *error);
// By the name of the first file that has bytes, or else by its first bytes. A pipe is not read.
const table_format *format_of_files(const table_spec *spec, const table_file *files, size_t count);
