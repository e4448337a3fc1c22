// Adds rows to power sums.
#include "udaf/builtin/aggregate/power_sums.h"

#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/function/exact_sum.h"

#include <math.h>

// ---- Doubles ----

enum { VALUE, SQUARE, SQUARE_ERROR, CROSS, CHUNK_ROWS = 512 };

// Where both factors are like this, neither part of their product overflows or underflows.
static inline bool splits_exactly(double x) {
    return (fabs(x) < 0x1p450) & ((fabs(x) > 0x1p-450) | (x == 0));
}

static inline double upper_half(double x) {
    double scaled = x * (0x1p27 + 1);
    return scaled - (scaled - x);
}

// Dekker's exact product. False if that of some row does not split exactly.
VECTORISED static bool split_products(const double *a, const double *b, size_t count,
                                      double *restrict rounded, double *restrict errors) {
    int64_t extreme = 0;
    for (size_t i = 0; i < count; i++) {
        double a_high = upper_half(a[i]), a_low = a[i] - a_high;
        double b_high = upper_half(b[i]), b_low = b[i] - b_high;
        rounded[i] = a[i] * b[i];
        errors[i] = a_high * b_high - rounded[i] + a_high * b_low + a_low * b_high + a_low * b_low;
        extreme |= !splits_exactly(a[i]);
        extreme |= !splits_exactly(b[i]);
    }
    return !extreme;
}

// The rows of one chunk, as the terms for each of a buffer's sums.
typedef struct {
    rf_update_batch rows;
    const double *values[2];
    double terms[2][4][CHUNK_ROWS]; // but for VALUE
} double_chunk;

// Products that do not split go straight to the wide form, and their terms become 0.
static rf_status prepare_products(rf_call *call, double_chunk *chunk, size_t left, size_t right) {
    const double *a = chunk->values[left], *b = chunk->values[right];
    size_t part = left == right ? SQUARE : CROSS;
    double *rounded = chunk->terms[left][part];
    double *errors = chunk->terms[right][left == right ? SQUARE_ERROR : CROSS];
    if (split_products(a, b, chunk->rows.count, rounded, errors))
        return RF_OK;
    for (size_t row = 0; row < chunk->rows.count; row++) {
        if (splits_exactly(a[row]) && splits_exactly(b[row]))
            continue;
        double_sums *buffer = buffer_for(&chunk->rows, row);
        RF_TRY(sum_add_product(call, &buffer->sums[left][part], a[row], b[row]));
        rounded[row] = errors[row] = 0;
    }
    return RF_OK;
}

typedef double four_doubles __attribute__((vector_size(32), aligned(8), may_alias));
typedef int64_t four_flags __attribute__((vector_size(32)));

// rf_sum_try_add on four neighbouring sums. `terms` has them in the order 0, 2, 1, 3.
ALWAYS_INLINE bool try_add_four(rf_sum *sums, const four_doubles *terms) {
    four_doubles *pairs = (four_doubles *)sums;
    four_doubles highs = {pairs[0][0], pairs[1][0], pairs[0][2], pairs[1][2]};
    four_doubles lows = {pairs[0][1], pairs[1][1], pairs[0][3], pairs[1][3]};
    four_doubles high = highs + *terms, added = high - highs;
    four_doubles lost = (highs - (high - added)) + (*terms - added), low = lows + lost;
    four_flags inexact = (low - lost != lows) | (low - lows != lost);
    inexact |= (four_flags){inexact[2], inexact[3], inexact[0], inexact[1]};
    if (UNLIKELY(inexact[0] | inexact[1]))
        return false;
    pairs[0] = (four_doubles){high[0], low[0], high[2], low[2]};
    pairs[1] = (four_doubles){high[1], low[1], high[3], low[3]};
    return true;
}

VECTORISED static rf_status add_to_groups(rf_call *call, const double_chunk *chunk, size_t column) {
    const rf_update_batch rows = chunk->rows;
    const double *values = chunk->values[column];
    const double(*terms)[CHUNK_ROWS] = chunk->terms[column];
    for (size_t row = 0; row < rows.count; row++) {
        double_sums *buffer = buffer_of_row(&rows, row);
        rf_sum *sums = buffer->sums[column];
        buffer->count += column == 0;
        four_doubles four = {values[row], terms[SQUARE_ERROR][row], terms[SQUARE][row],
                             terms[CROSS][row]};
        if (!isnan(sums[SQUARE_ERROR].high) && try_add_four(sums, &four))
            continue;
        const double each[] = {values[row], terms[SQUARE][row], terms[SQUARE_ERROR][row],
                               terms[CROSS][row]};
        RF_TRY(sums_add_slowly(call, sums, each, CROSS + (call->argument_count == 2)));
    }
    return RF_OK;
}

static rf_status add_to_one(rf_call *call, const double_chunk *chunk, size_t column) {
    double_sums *buffer = (double_sums *)chunk->rows.buffers;
    buffer->count += column == 0 ? (int64_t)chunk->rows.count : 0;
    for (size_t part = VALUE; part < CROSS + (call->argument_count == 2); part++)
        RF_TRY(sum_add_all(call, &buffer->sums[column][part],
                           part == VALUE ? chunk->values[column] : chunk->terms[column][part],
                           chunk->rows.count));
    return RF_OK;
}

rf_status double_sums_update(rf_call *call, const rf_update_batch *batch) {
    size_t columns = call->argument_count;
    double_chunk chunk;
    chunk.rows = *batch;
    memset(chunk.terms[0][CROSS], 0, MIN(batch->count, CHUNK_ROWS) * sizeof(double));
    for (size_t first = 0; first < batch->count; first += CHUNK_ROWS) {
        chunk.rows.count = MIN(batch->count - first, CHUNK_ROWS);
        chunk.rows.groups = batch->groups ? batch->groups + first : NULL;
        for (size_t column = 0; column < columns; column++) {
            chunk.values[column] = (const double *)batch->arguments[column].values + first;
            RF_TRY(prepare_products(call, &chunk, column, column));
        }
        if (columns == 2)
            RF_TRY(prepare_products(call, &chunk, 0, 1));
        for (size_t column = 0; column < columns; column++)
            RF_TRY((batch->groups ? add_to_groups : add_to_one)(call, &chunk, column));
    }
    return RF_OK;
}

rf_status double_sums_merge(rf_call *call, void *into, const void *from) {
    double_sums *buffer = into;
    const double_sums *other = from;
    buffer->count += other->count;
    for (size_t column = 0; column < call->argument_count; column++)
        for (size_t part = VALUE; part <= CROSS; part++)
            RF_TRY(rf_sum_merge(call, &buffer->sums[column][part], &other->sums[column][part]));
    return RF_OK;
}

// ---- Integers ----

// No sum is larger than the sums of squares, so while those are below SQUARES_LIMIT, neither a row
// of values below VALUE_LIMIT nor a merge can overflow any.
#define SQUARES_LIMIT (INT64_C(1) << 62)
#define VALUE_LIMIT (INT64_C(1) << 30)

static rf_sum *overflow_of(const rf_call *call, const integer_sums *buffer) {
    return (rf_sum *)(buffer->sums + POWER_SUMS_OF(call->argument_count));
}

static rf_status move_to_overflow(rf_call *call, integer_sums *buffer) {
    for (size_t i = 0; i < POWER_SUMS_OF(call->argument_count); i++) {
        RF_TRY(sum_add_integer(call, &overflow_of(call, buffer)[i], buffer->sums[i]));
        buffer->sums[i] = 0;
    }
    return RF_OK;
}

ALWAYS_INLINE rf_status keep_small(rf_call *call, integer_sums *buffer, size_t columns) {
    int64_t squares = buffer->sums[SUM_AA] | (columns == 2 ? buffer->sums[SUM_BB] : 0);
    return UNLIKELY(squares >= SQUARES_LIMIT) ? move_to_overflow(call, buffer) : RF_OK;
}

static rf_status add_large_row(rf_call *call, integer_sums *buffer, rf_int128 a, rf_int128 b) {
    const rf_int128 terms[POWER_SUM_COUNT] = {a, a * a, b, b * b, a * b};
    for (size_t i = 0; i < POWER_SUMS_OF(call->argument_count); i++)
        RF_TRY(sum_add_integer(call, &overflow_of(call, buffer)[i], terms[i]));
    return RF_OK;
}

ALWAYS_INLINE rf_status add_integer_rows(rf_call *call, const rf_update_batch *batch,
                                         size_t columns) {
    const rf_update_batch rows = *batch;
    const int64_t *left = rows.arguments[0].values, *right = rows.arguments[columns - 1].values;
    for (size_t row = 0; row < rows.count; row++) {
        integer_sums *buffer = buffer_for(&rows, row);
        int64_t a = left[row], b = right[row];
        buffer->count++;
        if (UNLIKELY((((uint64_t)a + VALUE_LIMIT) | ((uint64_t)b + VALUE_LIMIT)) >=
                     2 * VALUE_LIMIT)) {
            RF_TRY(add_large_row(call, buffer, a, b));
            continue;
        }
        buffer->sums[SUM_A] += a;
        buffer->sums[SUM_AA] += a * a;
        if (columns == 2) {
            buffer->sums[SUM_B] += b;
            buffer->sums[SUM_BB] += b * b;
            buffer->sums[SUM_AB] += a * b;
        }
        RF_TRY(keep_small(call, buffer, columns));
    }
    return RF_OK;
}

rf_status integer_sums_update(rf_call *call, const rf_update_batch *batch) {
    return call->argument_count == 1 ? add_integer_rows(call, batch, 1)
                                     : add_integer_rows(call, batch, 2);
}

rf_status integer_sums_merge(rf_call *call, void *into, const void *from) {
    integer_sums *buffer = into;
    const integer_sums *other = from;
    buffer->count += other->count;
    for (size_t i = 0; i < POWER_SUMS_OF(call->argument_count); i++) {
        buffer->sums[i] += other->sums[i];
        RF_TRY(rf_sum_merge(call, &overflow_of(call, buffer)[i], &overflow_of(call, other)[i]));
    }
    return keep_small(call, buffer, call->argument_count);
}

// ---- Reading either ----

static bool holds_doubles(const rf_call *call) {
    return call->argument_types[0]->kind == RF_DOUBLE;
}

int64_t power_sums_count(const rf_call *call, const void *buffer) {
    return holds_doubles(call) ? ((const double_sums *)buffer)->count
                               : ((const integer_sums *)buffer)->count;
}

bool power_sums_get(const rf_call *call, const void *buffer, power_sum which, exact_number *sum) {
    exact_number first, second;
    if (holds_doubles(call)) {
        const rf_sum(*sums)[4] = ((const double_sums *)buffer)->sums;
        const rf_sum *own = sums[which == SUM_B || which == SUM_BB];
        if (which == SUM_A || which == SUM_B)
            return sum_to_exact(&own[VALUE], sum);
        if (!sum_to_exact(&own[which == SUM_AB ? CROSS : SQUARE], &first) ||
            !sum_to_exact(which == SUM_AB ? &sums[1][CROSS] : &own[SQUARE_ERROR], &second))
            return false;
    } else {
        const integer_sums *integers = buffer;
        exact_from_integer(&first, integers->sums[which], 0);
        sum_to_exact(&overflow_of(call, integers)[which], &second);
    }
    exact_add(sum, &first, &second);
    return true;
}

double power_sums_mean(const rf_call *call, const void *buffer, size_t column) {
    int64_t count = power_sums_count(call, buffer);
    if (holds_doubles(call))
        return sum_mean(&((const double_sums *)buffer)->sums[column][VALUE], count);
    exact_number sum, divisor;
    power_sums_get(call, buffer, column ? SUM_B : SUM_A, &sum);
    exact_from_integer(&divisor, count, 0);
    return exact_ratio(&sum, &divisor);
}
