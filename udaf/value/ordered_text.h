// Text that orders as the value it spells, for what no other type holds without loss: 007, twenty
// digits, 1e999, nanoseconds, 9:05. Its type has `orders_as_number`.
#pragma once

#include "udaf/base/base.h"

typedef enum {
    SPELLS_OTHER,
    SPELLS_NUMBER,    // -007.50e3
    SPELLS_TIMESTAMP, // 2024-03-01T09:05:00.123456789+02:00, or its start
    SPELLS_MINUTES,   // 9:05, 9:05 PM
    SPELLS_SECONDS,   // 109:05:30.25
} text_spelling;

text_spelling ordered_text_spelling(rf_text text);
// By value, and by bytes among equal values.
int ordered_text_compare(rf_text a, rf_text b);
