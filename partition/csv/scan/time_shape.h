// The fixed places at which the vector decoder looks for the parts of a date or time.
#pragma once

#include "partition/csv/scan/scanner.h"

// Of 2023-04-05, and of 2023-04-05 06:07:08.
enum { DATE_LENGTH = 10, TIME_LENGTH = 19 };

typedef struct {
    bool is_unknown; // the column's format is none that the decoder can read
    date_order order;
    char mark; // if a format demands one between the parts of a date; it then allows no variation
} time_shape;

time_shape time_shape_of(const csv_spelling *spelling, const csv_column *column);
