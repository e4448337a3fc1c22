// A sweep's results as a table, as CSV and as a chart.
#pragma once

#include "jobs/bench/sweep.h"
#include "udaf/base/bytes.h"

// Medians, for reading.
void report_table(const sweep *plan, rf_bytes *out);
// A row for each repetition.
void report_csv(const sweep *plan, rf_bytes *out);
// SVG: a panel for each shape, with the total time against the rank count.
void report_chart(const sweep *plan, rf_bytes *out);
