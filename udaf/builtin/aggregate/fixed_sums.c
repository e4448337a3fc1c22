// A value is two digits, and its square four. Adding 1.5 * 2^52 units to a double rounds it to
// whole units and leaves their number in its last bits, so a digit is summed with that bias in it.
#include "udaf/builtin/aggregate/fixed_sums.h"

#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/builtin/aggregate/power_sums.h"
#include "udaf/function/exact_sum.h"
#include "udaf/function/host.h"

#include <math.h>

enum {
    DIGIT_BITS = 44,
    REVIEW_ROWS = 1 << 17, // a group that has as many is emptied, so no digit overflows
    FURTHEST_TOP = 400,    // within it, no unit overflows or underflows
    SPARE_BITS = 2,        // above the largest value so far
    LANES = 4,
};
// A group's words. Without squares it has only the first LANES of them.
enum { COUNT, HIGH, LOW, SQUARE_3, SQUARE_2, SQUARE_1, SQUARE_0, UNUSED_WORD, WORDS };

typedef double reals __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
typedef uint64_t words __attribute__((vector_size(8 * LANES), aligned(8), may_alias));

typedef struct {
    double limit, biases[WORDS];
} scale;

typedef struct {
    size_t count;
    uint16_t rows[BATCH_ROWS + 1];
} misfit_list;

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static int unit_of(int top, int word) {
    int low = top + 1 - 2 * DIGIT_BITS;
    return word <= LOW ? low + (LOW - word) * DIGIT_BITS : 2 * low + (SQUARE_0 - word) * DIGIT_BITS;
}

static scale scale_for(int top) {
    scale result = {.limit = power_of_two(top)};
    for (int word = HIGH; word <= SQUARE_0; word++)
        result.biases[word] = 0x1.8p52 * power_of_two(unit_of(top, word));
    return result;
}

VECTORISED static int top_for(const double *values, size_t count) {
    const uint32_t __attribute__((may_alias)) *halves = (const void *)values;
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, halves[2 * i + 1] & INT32_MAX);
    return MIN(MAX((int)(highest >> 20) - 1022, -FURTHEST_TOP), FURTHEST_TOP);
}

// ---- Cutting values ----

#define FUSE(a, b, c)                                                                              \
    (reals) {                                                                                      \
        fma((a)[0], (b)[0], (c)[0]), fma((a)[1], (b)[1], (c)[1]), fma((a)[2], (b)[2], (c)[2]),     \
            fma((a)[3], (b)[3], (c)[3])                                                            \
    }

// The product's digit in `word`, and the one below.
ALWAYS_INLINE void add_product(const scale *units, const reals *a, const reals *b, int word,
                               words *digits) {
    reals bias = (reals){0} + units->biases[word], upper = FUSE(*a, *b, bias), back = bias - upper;
    digits[word] += (words)upper;
    digits[word + 1] += (words)(FUSE(*a, *b, back) + units->biases[word + 1]);
}

// The words of LANES values that fit.
ALWAYS_INLINE void cut(const scale *units, const double *values, bool has_squares,
                       words digits[WORDS]) {
    reals value = *(const reals *)values;
    reals biased_high = value + units->biases[HIGH], high = biased_high - units->biases[HIGH];
    reals low = value - high, twice_high = high + high;
    digits[COUNT] = (words){1, 1, 1, 1};
    digits[HIGH] = (words)biased_high;
    digits[LOW] = (words)(low + units->biases[LOW]);
    for (int word = SQUARE_3; word < WORDS; word++)
        digits[word] = (words){0};
    if (has_squares) {
        add_product(units, &high, &high, SQUARE_3, digits);
        add_product(units, &twice_high, &low, SQUARE_2, digits);
        add_product(units, &low, &low, SQUARE_1, digits);
    }
}

// An array that is longer than a batch goes on there, and is fetched while this part is summed.
ALWAYS_INLINE void fetch_ahead(const double *values) {
    __builtin_prefetch(values + BATCH_ROWS, 0, 2);
}

ALWAYS_INLINE void sum_together(scale units, const double *values, size_t count, bool has_squares,
                                uint64_t *totals, const double *source) {
    words sums[WORDS] = {0}, digits[WORDS] = {0};
    for (size_t row = 0; row < count; row += LANES) {
        fetch_ahead(source + row);
        cut(&units, values + row, has_squares, digits);
        for (int word = 0; word < WORDS; word++)
            sums[word] += digits[word];
    }
    for (int word = 0; word < WORDS; word++)
        totals[word] = sums[word][0] + sums[word][1] + sums[word][2] + sums[word][3];
}

ALWAYS_INLINE void sum_apart(scale units, const double *values, const uint32_t *groups,
                             size_t count, bool has_squares, words *totals, const double *source) {
    words digits[WORDS] = {0};
    for (size_t row = 0; row < count; row += LANES) {
        fetch_ahead(source + row);
        cut(&units, values + row, has_squares, digits);
        words *places[LANES];
        for (size_t lane = 0; lane < LANES; lane++)
            places[lane] = totals + ((size_t)groups[row + lane] << has_squares);
        for (size_t half = 0; half <= has_squares; half++) {
            const words *four = digits + LANES * half;
            words even[2], odd[2];
            for (size_t i = 0; i < 2; i++) {
                even[i] = __builtin_shufflevector(four[2 * i], four[2 * i + 1], 0, 4, 2, 6);
                odd[i] = __builtin_shufflevector(four[2 * i], four[2 * i + 1], 1, 5, 3, 7);
            }
            places[0][half] += __builtin_shufflevector(even[0], even[1], 0, 1, 4, 5);
            places[1][half] += __builtin_shufflevector(odd[0], odd[1], 0, 1, 4, 5);
            places[2][half] += __builtin_shufflevector(even[0], even[1], 2, 3, 6, 7);
            places[3][half] += __builtin_shufflevector(odd[0], odd[1], 2, 3, 6, 7);
        }
    }
}

// Leaves all ones in the lanes whose values are exactly two digits.
ALWAYS_INLINE void keep_fitting(const scale *units, const double *values, words *fitting) {
    reals value = *(const reals *)values;
    reals low = value - (value + units->biases[HIGH] - units->biases[HIGH]);
    *fitting &= (words)((low + units->biases[LOW] - units->biases[LOW] == low) &
                        ((reals)((words)value & INT64_MAX) < units->limit));
}

// Returns the values, or a copy in `room` with zeros for those that do not fit, which it lists.
ALWAYS_INLINE const double *take_out_misfits(scale units, const double *values, size_t count,
                                             double *room, misfit_list *misfits) {
    enum { BLOCK_ROWS = 128 };
    misfits->count = 0;
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t end = MIN(first + BLOCK_ROWS, count);
        words all = ~(words){0};
#pragma GCC unroll 2
        for (size_t row = first; row < end; row += LANES)
            keep_fitting(&units, values + row, &all);
        for (size_t row = first; !(all[0] & all[1] & all[2] & all[3]) && row < end; row += LANES) {
            words fitting = ~(words){0};
            keep_fitting(&units, values + row, &fitting);
            for (size_t lane = 0; lane < LANES; lane++) {
                misfits->rows[misfits->count] = (uint16_t)(row + lane);
                misfits->count += !fitting[lane];
            }
        }
    }
    if (misfits->count == 0)
        return values;
    memcpy(room, values, count * sizeof *values);
    for (size_t i = 0; i < misfits->count; i++)
        room[misfits->rows[i]] = 0;
    return room;
}

// For a multiple of LANES rows. Without groups it overwrites the totals. A misfit is counted, as 0.
FUSED static void sum_digits(const scale *units, const double *values, const uint32_t *groups,
                             size_t count, bool has_squares, void *totals, misfit_list *misfits) {
    double room[BATCH_ROWS];
    const double *fitting = take_out_misfits(*units, values, count, room, misfits);
    if (groups && has_squares)
        sum_apart(*units, fitting, groups, count, true, totals, values);
    else if (groups)
        sum_apart(*units, fitting, groups, count, false, totals, values);
    else if (has_squares)
        sum_together(*units, fitting, count, true, totals, values);
    else
        sum_together(*units, fitting, count, false, totals, values);
}

// ---- Into exact sums ----

static rf_status add_misfit(rf_call *call, rf_sum *sum, rf_sum *squares, double value) {
    RF_TRY(rf_sum_add(call, sum, value));
    if (!squares)
        return RF_OK;
    if (!product_splits_exactly(value))
        return sum_add_product(call, squares, value, value);
    RF_TRY(rf_sum_add(call, &squares[0], value * value));
    return rf_sum_add(call, &squares[1], fma(value, value, -(value * value)));
}

// The digits of `word` and of the one above, less their biases.
static rf_int128 two_digits(const scale *units, const uint64_t *totals, int word) {
    int64_t digits[2];
    for (int i = 0; i < 2; i++) {
        uint64_t bias, parts = word - i == SQUARE_2 || word - i == SQUARE_1 ? 2 : 1;
        memcpy(&bias, &units->biases[word - i], sizeof bias);
        digits[i] = (int64_t)(totals[word - i] - totals[COUNT] * parts * bias);
    }
    return digits[1] * ((rf_int128)1 << DIGIT_BITS) + digits[0];
}

// For fewer than 2^106 units.
static rf_status add_units(rf_call *call, rf_sum *sum, rf_int128 count, int unit) {
    RF_TRY(rf_sum_add(call, sum, (double)(int64_t)(count >> 53) * 0x1p53 * power_of_two(unit)));
    return rf_sum_add(call, sum,
                      (double)((int64_t)count & ((INT64_C(1) << 53) - 1)) * power_of_two(unit));
}

static rf_status add_totals(rf_call *call, int top, const scale *units, const uint64_t *totals,
                            rf_sum *sum, rf_sum *squares) {
    RF_TRY(add_units(call, sum, two_digits(units, totals, LOW), unit_of(top, LOW)));
    if (!squares)
        return RF_OK;
    rf_int128 lower = two_digits(units, totals, SQUARE_0), carry = lower >> 2 * DIGIT_BITS;
    RF_TRY(add_units(call, &squares[0], two_digits(units, totals, SQUARE_2) + carry,
                     unit_of(top, SQUARE_2)));
    return add_units(call, &squares[1], lower & (((rf_int128)1 << 2 * DIGIT_BITS) - 1),
                     unit_of(top, SQUARE_0));
}

rf_status fixed_add_all(rf_call *call, rf_sum *sum, rf_sum *squares, const double *values,
                        size_t count) {
    enum { WORTH_A_SCALE = 24 };
    for (size_t taken; count >= WORTH_A_SCALE; values += taken, count -= taken) {
        misfit_list misfits;
        uint64_t totals[WORDS];
        int top = top_for(values, taken = MIN(count - count % LANES, BATCH_ROWS));
        scale units = scale_for(top);
        sum_digits(&units, values, NULL, taken, squares, totals, &misfits);
        RF_TRY(add_totals(call, top, &units, totals, sum, squares));
        for (size_t i = 0; i < misfits.count; i++)
            RF_TRY(add_misfit(call, sum, squares, values[misfits.rows[i]]));
    }
    for (size_t i = 0; i < count; i++)
        RF_TRY(add_misfit(call, sum, squares, values[i]));
    return RF_OK;
}

// ---- Digits that wait ----

static bool has_squares(const bound_function *bound) {
    return bound->function->update == double_sums_update;
}

bool sums_can_wait(const bound_function *bound) {
    return bound->function->update == double_total_update ||
           (has_squares(bound) && bound->call.argument_count == 1);
}

static size_t group_size(const bound_function *bound) {
    return sizeof(words) << has_squares(bound);
}

static char *digits_of(const pending_sums *pending) {
    return pending->digits.data + -(uintptr_t)pending->digits.data % CACHE_LINE;
}

// Empties the groups that have at least `least` rows.
static rf_status apply(rf_call *call, pending_sums *pending, char *buffers, size_t stride,
                       uint64_t least) {
    const bound_function *bound = host_of(call)->bound;
    scale units = scale_for(pending->top);
    pending->rows = 0;
    for (size_t group = 0; group < pending->group_count; group++) {
        uint64_t *totals = (uint64_t *)(digits_of(pending) + group * group_size(bound));
        double_total *buffer = (double_total *)(buffers + group * stride);
        if (totals[COUNT] < least)
            continue;
        buffer->count += (int64_t)totals[COUNT];
        RF_TRY(add_totals(call, pending->top, &units, totals, &buffer->sum,
                          has_squares(bound) ? buffer->squares : NULL));
        memset(totals, 0, group_size(bound));
    }
    return RF_OK;
}

static void add_groups(pending_sums *pending, size_t count, size_t size) {
    if (pending->digits.capacity < count * size + CACHE_LINE) {
        pending_sums old = *pending;
        pending->digits = (rf_bytes){0};
        bytes_reserve(&pending->digits, (count + count / 4) * size + CACHE_LINE);
        if (old.group_count)
            memcpy(digits_of(pending), digits_of(&old), old.group_count * size);
        bytes_release(&old.digits);
    }
    memset(digits_of(pending) + pending->group_count * size, 0,
           (count - pending->group_count) * size);
    pending->group_count = count;
}

static rf_status update(rf_call *call, pending_sums *pending, const rf_update_batch *batch) {
    const bound_function *bound = host_of(call)->bound;
    const double *values = batch->arguments[0].values;
    bool is_new_scale = !pending->has_top;
    if (is_new_scale)
        pending->top = top_for(values, batch->count) + SPARE_BITS;
    scale units = scale_for(pending->top);
    misfit_list misfits;
    size_t laned = batch->count - batch->count % LANES;
    sum_digits(&units, values, batch->groups, laned, has_squares(bound), digits_of(pending),
               &misfits);
    pending->rows += batch->count;
    pending->has_top = misfits.count <= batch->count / 8;
    for (size_t row = laned; row < batch->count; row++)
        misfits.rows[misfits.count++] = (uint16_t)row;
    for (const uint16_t *row = misfits.rows; row < misfits.rows + misfits.count; row++) {
        double_total *buffer = buffer_of_row(batch, *row);
        buffer->count += *row >= laned;
        RF_TRY(add_misfit(call, &buffer->sum, has_squares(bound) ? buffer->squares : NULL,
                          values[*row]));
    }
    // A change of scale visits every group, so it must be rare beside the rows.
    if (!pending->has_top && (is_new_scale || pending->rows < 8 * pending->group_count))
        pending->rest_rows = 8 * pending->group_count + 8 * BATCH_ROWS;
    if (pending->has_top && pending->rows < REVIEW_ROWS)
        return RF_OK;
    return apply(call, pending, batch->buffers, batch->stride, pending->has_top ? REVIEW_ROWS : 1);
}

rf_status pending_sums_update(pending_sums *pending, const bound_function *bound, buffer_pool *pool,
                              const rf_update_batch *batch, size_t group_count, rf_error *error) {
    if (pending->rest_rows > 0) {
        pending->rest_rows -= MIN(pending->rest_rows, batch->count);
        return aggregate_update(bound, pool, batch, error);
    }
    add_groups(pending, group_count, group_size(bound));
    host_call host = {.bound = bound, .error = error, .pool = pool};
    return host_leave(&host, update(host_enter(&host, "update"), pending, batch));
}

rf_status pending_sums_apply(pending_sums *pending, const bound_function *bound, buffer_pool *pool,
                             char *buffers, size_t stride, rf_error *error) {
    if (pending->group_count == 0)
        return RF_OK;
    host_call host = {.bound = bound, .error = error, .pool = pool};
    rf_status status = apply(host_enter(&host, "update"), pending, buffers, stride, 1);
    pending_sums_release(pending);
    return host_leave(&host, status);
}

void pending_sums_release(pending_sums *pending) {
    bytes_release(&pending->digits);
    *pending = (pending_sums){0};
}
