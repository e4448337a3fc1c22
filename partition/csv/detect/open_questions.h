// The longer look for the two things that some values leave open and widening cannot mend:
// whether 04/05/2023 is in April, and whether a column of NA is text.
#pragma once

#include "partition/csv/detect/inference.h"

// Reads through the table until no column has an open question, or for `most_bytes`.
MUST_CHECK rf_status answer_open_questions(input_table *source, const char *temp_folder,
                                           column_evidence *const *evidence, size_t count,
                                           uint64_t most_bytes, rf_error *error);

// What is ruled out for a column once a misfit has been added and any question that it opens has
// been answered. The column stays as it is.
unsigned ruled_out_after(input_table *source, const char *temp_folder, size_t index,
                         csv_field misfit);
