// Adds rows to power sums.
#include "udaf/builtin/aggregate/power_sums.h"

#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/builtin/aggregate/fixed_sums.h"
#include "udaf/function/exact_sum.h"

// ---- Doubles ----

enum { VALUE, SQUARE, SQUARE_ERROR, CROSS, CHUNK_ROWS = 512 };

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
        extreme |= !product_splits_exactly(a[i]);
        extreme |= !product_splits_exactly(b[i]);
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
        if (product_splits_exactly(a[row]) && product_splits_exactly(b[row]))
            continue;
        double_sums *buffer = buffer_for(&chunk->rows, row);
        RF_TRY(sum_add_product(call, &buffer->sums[left][part], a[row], b[row]));
        rounded[row] = errors[row] = 0;
    }
    return RF_OK;
}

typedef double four_doubles __attribute__((vector_size(32), aligned(8), may_alias));
typedef int64_t four_flags __attribute__((vector_size(32)));

typedef double two_doubles __attribute__((vector_size(16), aligned(8), may_alias));

// rf_sum_try_add on three or four neighbouring sums. `terms` has them in the order 0, 2, 1, 3.
ALWAYS_INLINE bool try_add_together(rf_sum *sums, size_t count, const four_doubles *terms) {
    four_doubles *pairs = (four_doubles *)sums;
    four_doubles back = count == 4 ? pairs[1] : (four_doubles){sums[2].high, sums[2].low};
    four_doubles highs = __builtin_shufflevector(pairs[0], back, 0, 4, 2, 6);
    four_doubles lows = __builtin_shufflevector(pairs[0], back, 1, 5, 3, 7);
    four_doubles high = highs + *terms, added = high - highs;
    four_doubles lost = (highs - (high - added)) + (*terms - added), low = lows + lost;
    four_flags inexact = (low - lost != lows) | (low - lows != lost);
    inexact |= (four_flags){inexact[2], inexact[3], inexact[0], inexact[1]};
    if (UNLIKELY(inexact[0] | inexact[1]))
        return false;
    pairs[0] = __builtin_shufflevector(high, low, 0, 4, 2, 6);
    if (count == 4)
        pairs[1] = __builtin_shufflevector(high, low, 1, 5, 3, 7);
    else
        *(two_doubles *)&sums[2] = (two_doubles){high[1], low[1]};
    return true;
}

static size_t parts_of_column(const rf_call *call) { return CROSS + (call->argument_count == 2); }

ALWAYS_INLINE rf_status add_parts_to_groups(rf_call *call, const double_chunk *chunk, size_t column,
                                            size_t parts) {
    const rf_update_batch rows = chunk->rows;
    const double *values = chunk->values[column];
    const double(*terms)[CHUNK_ROWS] = chunk->terms[column];
    for (size_t row = 0; row < rows.count; row++) {
        double_sums *buffer = buffer_of_row(&rows, row);
        rf_sum *sums = buffer->sums[column];
        buffer->count += column == 0;
        four_doubles four = {values[row], terms[SQUARE_ERROR][row], terms[SQUARE][row],
                             parts > CROSS ? terms[CROSS][row] : 0};
        if (!isnan(sums[SQUARE_ERROR].high) && try_add_together(sums, parts, &four))
            continue;
        const double each[] = {four[0], four[2], four[1], four[3]};
        RF_TRY(sums_add_slowly(call, sums, each, parts));
    }
    return RF_OK;
}

VECTORISED static rf_status add_to_groups(rf_call *call, const double_chunk *chunk, size_t column) {
    return call->argument_count == 1 ? add_parts_to_groups(call, chunk, 0, CROSS)
                                     : add_parts_to_groups(call, chunk, column, CROSS + 1);
}

// A lone buffer takes whole columns, and only their products go through the chunks.
static rf_status add_to_one(rf_call *call, const double_chunk *chunk, size_t column) {
    double_sums *buffer = (double_sums *)chunk->rows.buffers;
    return fixed_add_all(call, &buffer->sums[column][CROSS], NULL, chunk->terms[column][CROSS],
                         chunk->rows.count);
}

static rf_status add_columns_to_one(rf_call *call, const rf_update_batch *batch) {
    double_sums *buffer = (double_sums *)batch->buffers;
    buffer->count += (int64_t)batch->count;
    for (size_t column = 0; column < call->argument_count; column++)
        RF_TRY(fixed_add_all(call, &buffer->sums[column][VALUE], &buffer->sums[column][SQUARE],
                             batch->arguments[column].values, batch->count));
    return RF_OK;
}

rf_status double_sums_update(rf_call *call, const rf_update_batch *batch) {
    size_t columns = call->argument_count;
    if (!batch->groups)
        RF_TRY(add_columns_to_one(call, batch));
    double_chunk chunk;
    chunk.rows = *batch;
    for (size_t first = 0; first < batch->count && (batch->groups || columns == 2);
         first += CHUNK_ROWS) {
        chunk.rows.count = MIN(batch->count - first, CHUNK_ROWS);
        chunk.rows.groups = batch->groups ? batch->groups + first : NULL;
        for (size_t column = 0; column < columns; column++) {
            chunk.values[column] = (const double *)batch->arguments[column].values + first;
            if (batch->groups)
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
        for (size_t part = VALUE; part < parts_of_column(call); part++)
            RF_TRY(rf_sum_merge(call, &buffer->sums[column][part], &other->sums[column][part]));
    return RF_OK;
}

// ---- Integers ----

ALWAYS_INLINE void add_integer_rows(const rf_update_batch *batch, size_t columns) {
    const rf_update_batch rows = *batch;
    const int64_t *values[] = {rows.arguments[0].values, rows.arguments[columns - 1].values};
    for (size_t row = 0; row < rows.count; row++) {
        integer_sums *buffer = buffer_for(&rows, row);
        const int64_t each[] = {values[0][row], values[1][row]};
        buffer->count++;
        for (size_t i = 0; i < columns; i++) {
            integer_sum_add(&buffer->columns[i].sum, each[i]);
            long_sum_add(&buffer->columns[i].squares, (rf_int128)each[i] * each[i]);
        }
        if (columns == 2)
            long_sum_add(&buffer->products, (rf_int128)each[0] * each[1]);
    }
}

rf_status integer_sums_update(rf_call *call, const rf_update_batch *batch) {
    if (call->argument_count == 1)
        add_integer_rows(batch, 1);
    else
        add_integer_rows(batch, 2);
    return RF_OK;
}

rf_status integer_sums_merge(rf_call *call, void *into, const void *from) {
    integer_sums *buffer = into;
    const integer_sums *other = from;
    buffer->count += other->count;
    for (size_t i = 0; i < call->argument_count; i++) {
        integer_sum_merge(&buffer->columns[i].sum, &other->columns[i].sum);
        long_sum_merge(&buffer->columns[i].squares, &other->columns[i].squares);
    }
    if (call->argument_count == 2)
        long_sum_merge(&buffer->products, &other->products);
    return RF_OK;
}

// ---- Reading either ----

static bool holds_doubles(const rf_call *call) {
    return call->argument_types[0]->kind == RF_DOUBLE;
}

int64_t power_sums_count(const void *buffer) { return *(const int64_t *)buffer; }

bool power_sums_get(const rf_call *call, const void *buffer, power_sum which, exact_number *sum) {
    size_t column = which == SUM_B || which == SUM_BB;
    exact_number first, second;
    if (holds_doubles(call)) {
        const rf_sum(*sums)[4] = ((const double_sums *)buffer)->sums;
        const rf_sum *own = sums[column];
        if (which == SUM_A || which == SUM_B)
            return sum_to_exact(&own[VALUE], sum);
        if (!sum_to_exact(&own[which == SUM_AB ? CROSS : SQUARE], &first) ||
            !sum_to_exact(which == SUM_AB ? &sums[1][CROSS] : &own[SQUARE_ERROR], &second))
            return false;
    } else {
        const integer_sums *integers = buffer;
        if (which == SUM_A || which == SUM_B) {
            exact_from_integer(sum, integer_sum_value(&integers->columns[column].sum), 0);
            return true;
        }
        const long_sum *own =
            which == SUM_AB ? &integers->products : &integers->columns[column].squares;
        exact_from_integer(&first, own->low, 0);
        exact_from_integer(&second, own->wraps, 128);
    }
    exact_add(sum, &first, &second);
    return true;
}

double power_sums_mean(const rf_call *call, const void *buffer, size_t column) {
    int64_t count = power_sums_count(buffer);
    if (holds_doubles(call))
        return sum_mean(&((const double_sums *)buffer)->sums[column][VALUE], count);
    exact_number sum;
    power_sums_get(call, buffer, column ? SUM_B : SUM_A, &sum);
    return exact_mean(&sum, count);
}

// ---- A variance in pairs of doubles ----

// These two are off by less than 2^-102 of their operands' sizes.
static rf_sum pair_add(rf_sum a, rf_sum b) {
    rf_sum sum = two_sum(a.high, b.high);
    return two_sum(sum.high, sum.low + (a.low + b.low));
}

ALWAYS_INLINE rf_sum pair_multiply(rf_sum a, rf_sum b) {
    double high = a.high * b.high;
    return (rf_sum){high, fma(a.high, b.high, -high) + (a.high * b.low + a.low * b.high)};
}

// NaNs if it has more than 106 bits.
static rf_sum pair_of_integer(rf_int128 value, int64_t wraps) {
    int64_t low = (int64_t)value & ((INT64_C(1) << 53) - 1);
    bool fits = wraps == 0 && (value >> 106 == 0 || value >> 106 == -1);
    return two_sum(fits ? (double)(int64_t)(value >> 53) * 0x1p53 : NAN, (double)low);
}

FUSED bool power_sums_quick_spread(const rf_call *call, const void *buffer, size_t column,
                                   rf_int128 divisor, double *spread) {
    rf_sum sum, squares, rest = {0};
    if (holds_doubles(call)) {
        const rf_sum *own = ((const double_sums *)buffer)->sums[column];
        sum = two_sum(own[VALUE].high, own[VALUE].low);
        rest = two_sum(own[SQUARE_ERROR].high, own[SQUARE_ERROR].low);
        squares = pair_add(two_sum(own[SQUARE].high, own[SQUARE].low), rest);
    } else {
        const integer_sums *integers = buffer;
        const long_sum *own = &integers->columns[column].squares;
        sum = pair_of_integer(integer_sum_value(&integers->columns[column].sum), 0);
        squares = pair_of_integer(own->low, own->wraps);
    }
    double count = (double)power_sums_count(buffer), below = (double)(int64_t)divisor;
    rf_sum scaled = pair_multiply(squares, (rf_sum){count, 0});
    rf_sum above = pair_add(scaled, pair_multiply(sum, (rf_sum){-sum.high, -sum.low}));
    double quotient = above.high / below;
    double correction = (fma(-quotient, below, above.high) + above.low) / below;
    // Neither term is larger than `scaled`, so this is more than all that was rounded off.
    double margin = (scaled.high + count * fabs(rest.high)) * 0x1p-96 / below;
    *spread = quotient + (correction + margin);
    return divisor >> 53 == 0 && quotient > 0x1p-800 && scaled.high < 0x1p800 &&
           *spread == quotient + (correction - margin);
}
