// skewness and kurtosis, from the exact sums of the first four powers of the values. So nothing
// cancels, and no order of rows or merges changes a bit.
#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/exact/number.h"

#include <math.h>

// A double is a signed 64-bit integer times 2^(BAND_BITS * band + LEAST_POWER). Within a band the
// powers of those integers add up without a shift.
enum { BAND_BITS = 11, LEAST_POWER = -1074, POWERS = 4 };

// Two's complement, lowest word first. The nth power takes n words, and one more for carries.
typedef struct {
    uint64_t first[2], second[3], third[4], fourth[5];
} band_sums;

typedef struct {
    int64_t count;
    band_sums *bands; // from the least band seen to the greatest
    int16_t first_band, band_count;
    bool saw_infinity_or_nan;
} shape_sums;

ALWAYS_INLINE void add_words(uint64_t *sum, const uint64_t *term, size_t count, uint64_t carry) {
#pragma GCC unroll 5
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;
        bool wraps = __builtin_add_overflow(sum[i], term[i], &word);
        carry = wraps + __builtin_add_overflow(word, carry, &sum[i]);
    }
}

// Multiplies a number of `count` words in place, which gives it one more.
ALWAYS_INLINE void multiply_words(uint64_t *words, size_t count, uint64_t factor) {
    uint64_t carry = 0;
#pragma GCC unroll 3
    for (size_t i = 0; i < count; i++) {
        uint128 product = (uint128)words[i] * factor + carry;
        words[i] = (uint64_t)product;
        carry = (uint64_t)(product >> 64);
    }
    words[count] = carry;
}

ALWAYS_INLINE void add_powers(band_sums *sums, int64_t value) {
    uint64_t sign = (uint64_t)(value >> 63), size = ((uint64_t)value ^ sign) - sign;
    uint64_t power[POWERS + 1] = {size};
    add_words(sums->first, (uint64_t[]){(uint64_t)value, sign}, 2, 0);
    multiply_words(power, 1, size);
    add_words(sums->second, power, 3, 0);
    multiply_words(power, 2, size);
    add_words(sums->third, (uint64_t[]){power[0] ^ sign, power[1] ^ sign, power[2] ^ sign, sign}, 4,
              sign & 1);
    multiply_words(power, 3, size);
    add_words(sums->fourth, power, 5, 0);
}

// Gives the buffer the bands from `first` up to `end`.
static rf_status cover(rf_call *call, shape_sums *sums, int first, int end) {
    int old_count = sums->band_count, old_first = old_count ? sums->first_band : first;
    first = MIN(first, old_first);
    int count = MAX(end, old_first + old_count) - first, below = old_first - first;
    if (count == old_count)
        return RF_OK;
    RF_TRY(rf_resize(call, (void **)&sums->bands, count * sizeof(band_sums)));
    memmove(sums->bands + below, sums->bands, old_count * sizeof(band_sums));
    for (int i = 0; i < count; i++)
        if (i < below || i >= below + old_count)
            sums->bands[i] = (band_sums){0};
    sums->first_band = (int16_t)first;
    sums->band_count = (int16_t)count;
    return RF_OK;
}

ALWAYS_INLINE rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    shape_sums *sums = buffer;
    double value = rf_double(row, 0);
    sums->count++;
    if (UNLIKELY(value == 0 || !isfinite(value))) {
        sums->saw_infinity_or_nan |= value != 0;
        return RF_OK;
    }
    int power = 0;
    int64_t mantissa = double_mantissa(value, &power);
    unsigned place = (unsigned)(power - LEAST_POWER), band = place / BAND_BITS;
    if (UNLIKELY(band - sums->first_band >= (unsigned)sums->band_count))
        RF_TRY(cover(call, sums, (int)band, (int)band + 1));
    add_powers(&sums->bands[band - sums->first_band], mantissa * (1 << place % BAND_BITS));
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    shape_sums *sums = into;
    const shape_sums *other = from;
    sums->count += other->count;
    sums->saw_infinity_or_nan |= other->saw_infinity_or_nan;
    if (other->band_count > 0)
        RF_TRY(cover(call, sums, other->first_band, other->first_band + other->band_count));
    for (int i = 0; i < other->band_count; i++) {
        band_sums *band = &sums->bands[other->first_band - sums->first_band + i];
        add_words(band->first, other->bands[i].first, COUNT_OF(band->first), 0);
        add_words(band->second, other->bands[i].second, COUNT_OF(band->second), 0);
        add_words(band->third, other->bands[i].third, COUNT_OF(band->third), 0);
        add_words(band->fourth, other->bands[i].fourth, COUNT_OF(band->fourth), 0);
    }
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const shape_sums *sums = buffer;
    int64_t head[] = {sums->count, sums->saw_infinity_or_nan, sums->first_band, sums->band_count};
    RF_TRY(rf_write(call, head, sizeof head));
    return rf_write(call, sums->bands, sums->band_count * sizeof(band_sums));
}

static rf_status deserialize(rf_call *call, void *buffer) {
    shape_sums *sums = buffer;
    int64_t head[4];
    RF_TRY(rf_read(call, head, sizeof head));
    *sums = (shape_sums){.count = head[0], .saw_infinity_or_nan = head[1]};
    RF_TRY(cover(call, sums, (int)head[2], (int)(head[2] + head[3])));
    return rf_read(call, sums->bands, sums->band_count * sizeof(band_sums));
}

// ---- Results ----

// The sum of the nth powers, in units of the first band, which cancel out of both results.
static void sum_of_powers(const shape_sums *sums, int n, exact_number *sum) {
    int64_t digits[EXACT_CAPACITY];
    int count = n * BAND_BITS * sums->band_count / EXACT_DIGIT_BITS + 2 * (n + 1) + 1;
    memset(digits, 0, count * sizeof *digits);
    for (int i = 0; i < sums->band_count; i++) {
        const band_sums *band = &sums->bands[i];
        const uint64_t *words =
            (const uint64_t *[]){band->first, band->second, band->third, band->fourth}[n - 1];
        int64_t *digit = digits + n * BAND_BITS * i / EXACT_DIGIT_BITS;
        int shift = n * BAND_BITS * i % EXACT_DIGIT_BITS;
        for (int w = 0; w <= n; w++, digit += 2) {
            rf_int128 word = w < n ? (rf_int128)words[w] : (int64_t)words[w];
            word *= INT64_C(1) << shift;
            digit[0] += (uint32_t)word;
            digit[1] += (uint32_t)(word >> 32);
            digit[2] += (int64_t)(word >> 64);
        }
    }
    exact_from_loose_digits(sum, digits, count, 0);
}

// result = a * b - times * c * d
static void cross(exact_number *result, const exact_number *a, const exact_number *b, int times,
                  const exact_number *c, const exact_number *d) {
    exact_number left, right;
    exact_multiply(&left, a, b);
    exact_multiply(&right, c, d);
    exact_add_multiple(result, &left, &right, -times);
}

// With sums of powers s1 to s4, m2 to m4 are the central moments, each times that power of n.
typedef struct {
    exact_number n, s1, s2, s3;
    exact_number m2;   // n s2 - s1 s1
    exact_number tilt; // n s3 - s1 s2
} shape_terms;

// False, with the result set, where the values have no shape.
static bool find_terms(const shape_sums *sums, shape_terms *t, rf_value *result) {
    result->real = NAN;
    if (sums->saw_infinity_or_nan)
        return false;
    exact_from_integer(&t->n, sums->count, 0);
    sum_of_powers(sums, 1, &t->s1);
    sum_of_powers(sums, 2, &t->s2);
    sum_of_powers(sums, 3, &t->s3);
    cross(&t->m2, &t->n, &t->s2, 1, &t->s1, &t->s1);
    cross(&t->tilt, &t->n, &t->s3, 1, &t->s1, &t->s2);
    result->is_null = t->m2.count == 0;
    return !result->is_null;
}

// The root of m3^2 / m2^3, where m3 = n tilt - 2 s1 m2.
static rf_status skewness(rf_call *call, void *buffer, rf_value *result) {
    (void)call;
    shape_terms t;
    if (!find_terms(buffer, &t, result))
        return RF_OK;
    exact_number m3, square, dividend, divisor;
    cross(&m3, &t.n, &t.tilt, 2, &t.s1, &t.m2);
    exact_multiply(&dividend, &m3, &m3);
    exact_multiply(&square, &t.m2, &t.m2);
    exact_multiply(&divisor, &t.m2, &square);
    result->real = exact_root_of_ratio(&dividend, &divisor) * (m3.negative ? -1 : 1);
    return RF_OK;
}

// (m4 - 3 m2^2) / m2^2, where m4 = n^2 (n s4 - s1 s3) - 3 s1 (n tilt - s1 m2).
static rf_status kurtosis(rf_call *call, void *buffer, rf_value *result) {
    (void)call;
    shape_terms t;
    if (!find_terms(buffer, &t, result))
        return RF_OK;
    exact_number s4, n_squared, left, right, m4, dividend, divisor;
    sum_of_powers(buffer, 4, &s4);
    exact_multiply(&n_squared, &t.n, &t.n);
    cross(&left, &t.n, &s4, 1, &t.s1, &t.s3);
    cross(&right, &t.n, &t.tilt, 1, &t.s1, &t.m2);
    cross(&m4, &n_squared, &left, 3, &t.s1, &right);
    exact_multiply(&divisor, &t.m2, &t.m2);
    exact_add_multiple(&dividend, &m4, &divisor, -3);
    result->real = exact_ratio(&dividend, &divisor);
    return RF_OK;
}

#define SHAPE(function, what)                                                                      \
    .name = #function, .arguments = "value DOUBLE", .returns = "DOUBLE",                           \
    .description = what "; NULL where all values are equal.", .buffer_size = sizeof(shape_sums),   \
    .update = update, .merge = merge, .evaluate = (function), .serialize = serialize,              \
    .deserialize = deserialize

static const rf_function functions[] = {
    {SHAPE(skewness, "The population skewness"),
     .example = "SELECT round(skewness(x), 6) FROM VALUES (1), (2), (6) AS t(x) -> 0.59517"},
    {SHAPE(kurtosis, "The population's excess kurtosis"),
     .example = "SELECT kurtosis(x) FROM VALUES (1), (2), (6) AS t(x) -> -1.5"},
};

FUNCTION_SET(shape_functions, "Statistics", functions);
