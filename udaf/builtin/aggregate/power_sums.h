// Buffers that hold the exact sums of one or two columns and of their products.
#pragma once

#include "udaf/exact/number.h"

// With columns a and b, in this order. One column has only the first two.
typedef enum { SUM_A, SUM_AA, SUM_B, SUM_BB, SUM_AB, POWER_SUM_COUNT } power_sum;

typedef struct {
    int64_t count;
    // For each column: its sum, the two parts of its squares' sum, and one part of SUM_AB. A
    // product of doubles is exactly two doubles: the rounded product and the error of that.
    rf_sum sums[][4];
} double_sums;

typedef struct {
    int64_t count;
    int64_t sums[]; // one for each power_sum, and after them an rf_sum each for what did not fit
} integer_sums;

#define POWER_SUMS_OF(columns) ((columns) == 1 ? SUM_B : POWER_SUM_COUNT)

rf_status double_sums_update(rf_call *call, const rf_update_batch *batch);
rf_status double_sums_merge(rf_call *call, void *into, const void *from);
rf_status integer_sums_update(rf_call *call, const rf_update_batch *batch);
rf_status integer_sums_merge(rf_call *call, void *into, const void *from);

#define POWER_SUMS_DOUBLE(columns)                                                                 \
    .buffer_size = sizeof(double_sums) + (columns) * sizeof(rf_sum[4]),                            \
    .update = double_sums_update, .merge = double_sums_merge
#define POWER_SUMS_BIGINT(columns)                                                                 \
    .buffer_size =                                                                                 \
        sizeof(integer_sums) + POWER_SUMS_OF(columns) * (sizeof(int64_t) + sizeof(rf_sum)),        \
    .update = integer_sums_update, .merge = integer_sums_merge

// These read either kind of buffer.
int64_t power_sums_count(const rf_call *call, const void *buffer);
// False if an infinity or a NaN went into it.
bool power_sums_get(const rf_call *call, const void *buffer, power_sum which, exact_number *sum);
// Of column 0 or 1, which must have rows.
double power_sums_mean(const rf_call *call, const void *buffer, size_t column);
