// Exact sums of doubles and of their products.
//
// An rf_sum is two doubles for as long as they hold the sum. After that it is wide: `high` is a
// tagged NaN, which fails the inline fast path, and `low` leads to digits in the call's pool.
#pragma once

#include "udaf/exact/number.h"
#include "udaf/function/pool.h"

// Knuth's two-sum: a + b rounded, and what that lost. The NaN of a wide sum makes both NaN.
static inline rf_sum two_sum(double a, double b) {
    double high = a + b, added = high - a;
    return (rf_sum){high, (a - (high - added)) + (b - added)};
}

// What rf_sum_add falls back on.
MUST_CHECK rf_status sum_add_slowly(rf_call *call, rf_sum *sum, double term);
// The same as rf_sum_add of each term to its own sum, for sums that are likely wide.
MUST_CHECK rf_status sums_add_slowly(rf_call *call, rf_sum *sums, const double *terms,
                                     size_t count);
// It makes the sum wide.
MUST_CHECK rf_status sum_add_product(rf_call *call, rf_sum *sum, double a, double b);
// `from` may belong to another pool.
MUST_CHECK rf_status sum_merge(rf_call *call, rf_sum *into, const rf_sum *from);

// False if an infinity or a NaN was added.
bool sum_to_exact(const rf_sum *sum, exact_number *number);
// Both round once.
double sum_value(rf_call *call, const rf_sum *sum);
double sum_mean(const rf_sum *sum, int64_t count);

MUST_CHECK rf_status sum_write(rf_call *call, const rf_sum *sum);
// Overwrites the sum.
MUST_CHECK rf_status sum_read(rf_call *call, rf_sum *sum);
// Whether 16 bytes, which could be anything, are a wide sum of this pool.
bool sum_is_wide_in(const rf_sum *bytes, const buffer_pool *pool);
