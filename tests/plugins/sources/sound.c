// Aggregates with no fault, whose rounding, speed or limits could be taken for one.
#include "numbers.h"

MERGE(add_all, a->n += b->n; for (int i = 0; i < 6; i++) a->v[i] += b->v[i])

UPDATE(add_powers, a->n++, a->v[0] += X, a->v[1] += X * X)
EVALUATE(textbook, real, a->v[1] / a->n - (a->v[0] / a->n) * (a->v[0] / a->n))
AGGREGATE(naive_variance, "x DOUBLE", "DOUBLE", add_powers, add_all, textbook);
EVALUATE(textbook_root, real, sqrt(a->v[1] / a->n - (a->v[0] / a->n) * (a->v[0] / a->n)))
AGGREGATE(naive_deviation, "x DOUBLE", "DOUBLE", add_powers, add_all, textbook_root);

static void compensate(numbers *a, double x) {
    double sum = a->v[0] + x;
    a->v[1] += fabs(a->v[0]) >= fabs(x) ? a->v[0] - sum + x : x - sum + a->v[0];
    a->v[0] = sum;
}
UPDATE(add_compensated, a->n++, compensate(a, X))
EVALUATE(compensated, real, a->v[0] + a->v[1])
AGGREGATE(kahan_sum, "x DOUBLE", "DOUBLE", add_compensated, add_all, compensated);

UPDATE(add_float, a->n++, a->v[0] = (float)(a->v[0] + X))
MERGE(merge_float, a->n += b->n, a->v[0] = (float)(a->v[0] + b->v[0]))
AGGREGATE(float_sum, "x DOUBLE", "DOUBLE", add_float, merge_float, compensated);

static void add_pair(numbers *a, double x, double y) {
    double dx = x - a->v[0], dy = y - a->v[1];
    a->n++;
    a->v[0] += dx / a->n;
    a->v[1] += dy / a->n;
    a->v[2] += dx * (x - a->v[0]);
    a->v[3] += dy * (y - a->v[1]);
    a->v[4] += dx * (y - a->v[1]);
}
static void merge_pairs(numbers *a, const numbers *b) {
    double n = (double)(a->n + b->n), dx = b->v[0] - a->v[0], dy = b->v[1] - a->v[1];
    double weight = (double)a->n * b->n / n;
    a->v[2] += b->v[2] + dx * dx * weight;
    a->v[3] += b->v[3] + dy * dy * weight;
    a->v[4] += b->v[4] + dx * dy * weight;
    a->v[0] = (a->v[0] * a->n + b->v[0] * b->n) / n;
    a->v[1] = (a->v[1] * a->n + b->v[1] * b->n) / n;
    a->n += b->n;
}
UPDATE(add_xy, add_pair(a, X, Y))
UPDATE(add_whole, add_pair(a, (double)N, 0))
MERGE(merge_xy, if (b->n) merge_pairs(a, b))
EVALUATE(pearson, real, a->v[4] / sqrt(a->v[2] * a->v[3]))
AGGREGATE(correlation, "x DOUBLE, y DOUBLE", "DOUBLE", add_xy, merge_xy, pearson);
EVALUATE(comoment, real, 1e-30 * a->v[4] / a->n)
AGGREGATE(tiny_covariance, "x DOUBLE, y DOUBLE", "DOUBLE", add_xy, merge_xy, comoment);
EVALUATE(spread, real, a->v[2] / a->n)
AGGREGATE(whole_variance, "n BIGINT", "DOUBLE", add_whole, merge_xy, spread);
EVALUATE(nearest, bigint, llround(a->v[0]))
AGGREGATE(rounded_mean, "n BIGINT", "BIGINT", add_whole, merge_xy, nearest);

UPDATE(add_weighted, if (Y > 0) a->n++, a->v[1] += Y, a->v[0] += (X - a->v[0]) * Y / a->v[1])
MERGE(merge_weighted, if (b->n) a->n += b->n, a->v[1] += b->v[1],
      a->v[0] += (b->v[0] - a->v[0]) * b->v[1] / a->v[1])
EVALUATE(first_number, real, a->v[0])
AGGREGATE(weighted_mean, "x DOUBLE, weight DOUBLE", "DOUBLE", add_weighted, merge_weighted,
          first_number);

UPDATE(add_logarithm, if (!(X > 0)) return rf_fail(call, "not positive"); a->n++, a->v[0] += log(X))
EVALUATE(geometric, real, exp(a->v[0] / a->n))
AGGREGATE(geometric_mean, "x DOUBLE", "DOUBLE", add_logarithm, add_all, geometric);

UPDATE(decay, a->n++, a->v[0] = 0.9 * a->v[0] + 0.1 * X)
MERGE(merge_decayed, a->v[0] = a->v[0] * pow(0.9, (double)b->n) + b->v[0], a->n += b->n)
AGGREGATE(moving_average, "x DOUBLE", "DOUBLE", decay, merge_decayed, first_number,
          .flags = RF_ORDER_SENSITIVE);

UPDATE(add_checked, a->n++;
       if (__builtin_add_overflow(a->whole, N, &a->whole)) return rf_fail(call, "overflow"))
MERGE(merge_checked, a->n += b->n;
      if (__builtin_add_overflow(a->whole, b->whole, &a->whole)) return rf_fail(call, "overflow"))
EVALUATE(whole, bigint, a->whole)
AGGREGATE(checked_sum, "n BIGINT", "BIGINT", add_checked, merge_checked, whole);

UPDATE(add_square, a->n++, a->whole += N * N)
MERGE(add_wholes, a->n += b->n, a->whole += b->whole)
AGGREGATE(sum_of_squares, "n BIGINT", "BIGINT", add_square, add_wholes, whole);

// Gini's mean difference, in quadratic time.
static rf_status append_row(rf_call *call, void *buffer, rf_row row) {
    return rf_list_append(call, buffer, &X, 1, sizeof(double));
}
RF_UPDATE(append, append_row)
static rf_status append_list(rf_call *call, void *into, const void *from) {
    return rf_list_append(call, into, ((const rf_list *)from)->items,
                          ((const rf_list *)from)->count, sizeof(double));
}
static rf_status write_list(rf_call *call, const void *buffer) {
    return rf_write_list(call, buffer, sizeof(double));
}
static rf_status read_list(rf_call *call, void *buffer) {
    return rf_read_list(call, buffer, sizeof(double));
}
static rf_status all_pairs(rf_call *call, void *buffer, rf_value *result) {
    const rf_list *list = buffer;
    const double *values = list->items;
    for (size_t i = 0; i < list->count; i++)
        for (size_t j = 0; j < i; j++)
            result->real += fabs(values[i] - values[j]);
    return RF_OK;
}
AGGREGATE(pair_distances, "x DOUBLE", "DOUBLE", append, append_list, all_pairs,
          .serialize = write_list, .deserialize = read_list);

// A reservoir of one, which may give any of the rows.
UPDATE(draw, if (drand48() * ++a->n < 1) a->whole = N)
MERGE(merge_draws, a->n += b->n; if (b->n && drand48() * a->n < b->n) a->whole = b->whole)
static bool are_rows(rf_call *call, const rf_rows *rows, const rf_value *a, const rf_value *b) {
    unsigned found = 0;
    for (rf_row row = {rows->arguments, 0}; row.index < rows->count; row.index++)
        found |= (N == a->bigint) | (N == b->bigint) << 1;
    return found == 3;
}
AGGREGATE(any_row, "n BIGINT", "BIGINT", draw, merge_draws, whole, .flags = RF_NONDETERMINISTIC,
          .agree = are_rows);

RF_PLUGIN(&naive_variance, &naive_deviation, &kahan_sum, &float_sum, &correlation, &tiny_covariance,
          &whole_variance, &rounded_mean, &weighted_mean, &geometric_mean, &moving_average,
          &checked_sum, &sum_of_squares, &pair_distances, &any_row)
