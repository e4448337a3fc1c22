// Buffers that hold the exact sums of one or two columns and of their products.
#pragma once

#include "udaf/exact/number.h"

#include <math.h>

// With columns a and b, in this order. One column has only the first two.
typedef enum { SUM_A, SUM_AA, SUM_B, SUM_BB, SUM_AB } power_sum;

// It starts as a double_total does.
typedef struct {
    int64_t count;
    // For each column: its sum, the two parts of its squares' sum, and, if there are two columns,
    // one part of SUM_AB. A product of doubles is exactly two doubles: the rounded product and the
    // error of that.
    rf_sum sums[][4];
} double_sums;

// Where both factors are like this, neither part of their product overflows or underflows.
static inline bool product_splits_exactly(double x) {
    return (fabs(x) < 0x1p450) & ((fabs(x) > 0x1p-450) | (x == 0));
}

// These sums are low + wraps * 2^64 or 2^128, so that a row costs one add and a branch that is
// hardly ever taken.
typedef struct {
    int64_t low, wraps;
} integer_sum;

typedef struct {
    rf_int128 low;
    int64_t wraps;
} long_sum;

static inline void integer_sum_add(integer_sum *sum, int64_t value) {
    if (UNLIKELY(__builtin_add_overflow(sum->low, value, &sum->low)))
        sum->wraps += value < 0 ? -1 : 1;
}

static inline void integer_sum_merge(integer_sum *into, const integer_sum *from) {
    into->wraps += from->wraps;
    integer_sum_add(into, from->low);
}

static inline rf_int128 integer_sum_value(const integer_sum *sum) {
    return sum->wraps * ((rf_int128)1 << 64) + sum->low;
}

static inline void long_sum_add(long_sum *sum, rf_int128 value) {
    rf_int128 low = 0;
    if (UNLIKELY(__builtin_add_overflow(sum->low, value, &low)))
        sum->wraps += value < 0 ? -1 : 1;
    sum->low = low;
}

static inline void long_sum_merge(long_sum *into, const long_sum *from) {
    into->wraps += from->wraps;
    long_sum_add(into, from->low);
}

// It starts as the buffer of an integer sum does. One column has only the first of `columns`.
typedef struct {
    int64_t count;
    struct {
        integer_sum sum;
        long_sum squares;
    } columns[2];
    long_sum products;
} integer_sums;

rf_status double_total_update(rf_call *call, const rf_update_batch *batch);
rf_status double_sums_update(rf_call *call, const rf_update_batch *batch);
rf_status double_sums_merge(rf_call *call, void *into, const void *from);
rf_status integer_sums_update(rf_call *call, const rf_update_batch *batch);
rf_status integer_sums_merge(rf_call *call, void *into, const void *from);

#define POWER_SUMS_DOUBLE(count)                                                                   \
    .buffer_size = sizeof(double_sums) + ((count) == 1 ? 3 : 8) * sizeof(rf_sum),                  \
    .update = double_sums_update, .merge = double_sums_merge
#define POWER_SUMS_BIGINT(count)                                                                   \
    .buffer_size = (count) == 1 ? offsetof(integer_sums, columns[1]) : sizeof(integer_sums),       \
    .update = integer_sums_update, .merge = integer_sums_merge

// These read either kind of buffer.
int64_t power_sums_count(const void *buffer);
// False if an infinity or a NaN went into it.
bool power_sums_get(const rf_call *call, const void *buffer, power_sum which, exact_number *sum);
// Of column 0 or 1, which must have rows.
double power_sums_mean(const rf_call *call, const void *buffer, size_t column);
// A column's sum of squared deviations, times its count, over `divisor`, rounded once. It takes a
// twentieth of the time of exact arithmetic, and is false where only that can tell.
bool power_sums_quick_spread(const rf_call *call, const void *buffer, size_t column,
                             rf_int128 divisor, double *spread);
