// One column of a join's table. Text with few distinct values is stored as codes, so that looking
// up a row touches two bytes of a large table rather than two cache lines.
#pragma once

#include "runtime/aggregate/group_table.h"
#include "runtime/store/row_table.h"

// Zeroed, it holds nothing and ignores what is added.
typedef struct {
    row_table values; // of each row, or of each code
    uint16_t *codes;  // NULL if the values are the rows'
    group_table dictionary;
    size_t count, capacity;
    rf_arena arena;
} built_column;

// Always release it.
MUST_CHECK rf_status built_column_open(built_column *column, const rf_column *description,
                                       size_t capacity, rf_error *error);
void built_column_release(built_column *column);
MUST_CHECK rf_status built_column_add(built_column *column, const rf_vector *values, size_t count,
                                      rf_error *error);
rf_vector built_column_gather(rf_arena *arena, const built_column *column, const uint32_t *rows,
                              size_t count);
