// The order of rows by their sort keys. A batch here may be of any length.
#pragma once

#include "runtime/plan/plan.h"

// Less than, equal to or more than 0.
int rows_compare(const plan_sort *order, const rf_batch *a, size_t a_row, const rf_batch *b,
                 size_t b_row);

// Lists the rows that sort strictly before the bound's row, and returns how many there are.
size_t rows_before(const plan_sort *order, const rf_batch *rows, const rf_batch *bound,
                   size_t bound_row, uint32_t *listed);

// A number for each of `count` rows from `first` on. Where two differ, the row with the lower one
// sorts first. If the first key is text, `shared` may give a start that most of its values have.
void rows_first_words(const plan_sort *order, const rf_batch *rows, size_t first, size_t count,
                      rf_text shared, uint64_t *words);

// The memory that rows_sort takes while it runs.
enum { SORT_BYTES_PER_ROW = 40 };

// The row numbers in sorted order, ties as they stand. Free them with memory_free. NULL if the
// system refuses the memory.
uint32_t *rows_sort(const plan_sort *order, const rf_batch *rows);
// The same, but rows starts[i] up to starts[i + 1] are sorted among themselves, for each part i.
uint32_t *rows_sort_apart(const plan_sort *order, const rf_batch *rows, const uint32_t *starts,
                          size_t part_count);
