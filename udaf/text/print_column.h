// Many values of one type as text, at a fraction of the cost of printing each by itself.
#pragma once

#include "udaf/value/value.h"

enum { MOST_PRINTED_VALUES = 256 };

// Gives what print_fixed_width does, for values that are not NULL. The texts lie in the arena.
void print_column(const rf_type *type, const void *values, size_t count, rf_arena *arena,
                  rf_text *texts);
