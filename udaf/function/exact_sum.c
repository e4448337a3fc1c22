// The wide form is Neal's small superaccumulator (arXiv:1505.05571), cut to the range in use.
#include "udaf/function/exact_sum.h"

#include "udaf/function/host.h"

#include <math.h>

enum {
    // Each add changes a digit by less than 2^53, so this many cannot overflow it.
    ADDS_BETWEEN_CARRIES = 512,
    // No product of doubles, nor any sum of them, has a digit further from the point than this.
    FURTHEST_PLACE = 72,
    WIDE_TAG = 0x7ffd5a3c, // the upper half of `high`; the lower half is the pool's handle
};
enum { SAW_INFINITY = 1, SAW_MINUS_INFINITY = 2, SAW_NAN = SAW_INFINITY | SAW_MINUS_INFINITY };

// Makes the address in `low` a normal number, since some CPUs are slow to add subnormal ones.
#define ADDRESS_MASK (UINT64_C(1) << 62)

// The sum of digits[i] * 2^(32 * (first + i)).
typedef struct {
    int16_t first, count;
    uint16_t adds;     // since the last carry
    uint16_t specials; // SAW_*
    int64_t digits[];
} wide_sum;

static uint64_t bits_of(const double *number) {
    uint64_t bits;
    memcpy(&bits, number, sizeof bits);
    return bits;
}

static bool is_wide(const rf_sum *sum) { return bits_of(&sum->high) >> 32 == WIDE_TAG; }
static uint32_t handle_of(const rf_sum *sum) { return (uint32_t)bits_of(&sum->high); }

static wide_sum *wide_of(const rf_sum *sum) {
    return (wide_sum *)(uintptr_t)(bits_of(&sum->low) ^ ADDRESS_MASK);
}

static void point_at(rf_sum *sum, uint32_t handle, const wide_sum *wide) {
    uint64_t words[2] = {(uint64_t)WIDE_TAG << 32 | handle, (uintptr_t)wide ^ ADDRESS_MASK};
    memcpy(sum, words, sizeof words);
}

bool sum_is_wide_in(const rf_sum *bytes, const buffer_pool *pool) {
    return is_wide(bytes) && buffer_pool_has_handle(pool, handle_of(bytes), wide_of(bytes));
}

static size_t wide_size(int count) { return sizeof(wide_sum) + sizeof(int64_t) * (size_t)count; }

// Overwrites the sum with a wide 0 that has these places.
static rf_status start_wide(rf_call *call, rf_sum *sum, int first, int count) {
    void *block = NULL;
    RF_TRY(rf_resize(call, &block, wide_size(count)));
    wide_sum *wide = memset(block, 0, wide_size(count));
    wide->first = (int16_t)first;
    wide->count = (int16_t)count;
    point_at(sum, buffer_pool_add_handle(host_of(call)->pool, wide), wide);
    return RF_OK;
}

// Gives a wide sum digits for the places from `first` up to `end`.
static rf_status cover(rf_call *call, rf_sum *sum, int first, int end) {
    wide_sum old = *wide_of(sum);
    if (old.count == 0)
        old.first = (int16_t)first;
    first = MIN(first, old.first);
    int count = MAX(end, old.first + old.count) - first, below = old.first - first;
    if (count == old.count)
        return RF_OK;
    void *block = wide_of(sum);
    RF_TRY(rf_resize(call, &block, wide_size(count)));
    wide_sum *wide = block;
    memmove(wide->digits + below, wide->digits, sizeof(int64_t) * (size_t)old.count);
    for (int i = 0; i < count; i++)
        if (i < below || i >= below + old.count)
            wide->digits[i] = 0;
    wide->first = (int16_t)first;
    wide->count = (int16_t)count;
    buffer_pool_move_handle(host_of(call)->pool, handle_of(sum), wide);
    point_at(sum, handle_of(sum), wide);
    return RF_OK;
}

// Brings every digit within 32 bits. The top one keeps the sign.
static rf_status carry(rf_call *call, rf_sum *sum) {
    wide_sum *wide = wide_of(sum);
    int64_t *digits = wide->digits;
    wide->adds = 0;
    for (int i = 0; i + 1 < wide->count; i++) {
        digits[i + 1] += digits[i] >> EXACT_DIGIT_BITS;
        digits[i] &= UINT32_MAX;
    }
    if (wide->count == 0 || digits[wide->count - 1] == (int32_t)digits[wide->count - 1])
        return RF_OK;
    RF_TRY(cover(call, sum, wide->first, wide->first + wide->count + 1));
    return carry(call, sum);
}

// Adds mantissa * 2^power, where the mantissa has at most 53 bits.
ALWAYS_INLINE rf_status add_bits(rf_call *call, rf_sum *sum, int64_t mantissa, int power) {
    int place = power >> 5, shift = power & (EXACT_DIGIT_BITS - 1);
    wide_sum *wide = wide_of(sum);
    if (UNLIKELY(place < wide->first || place + 2 > wide->first + wide->count)) {
        if (mantissa == 0)
            return RF_OK;
        RF_TRY(cover(call, sum, place, place + 2));
        wide = wide_of(sum);
    }
    int64_t *digits = wide->digits + (place - wide->first);
    digits[0] += (uint32_t)((uint64_t)mantissa << shift);
    digits[1] += mantissa >> (EXACT_DIGIT_BITS - shift);
    return UNLIKELY(++wide->adds >= ADDS_BETWEEN_CARRIES) ? carry(call, sum) : RF_OK;
}

ALWAYS_INLINE rf_status add_to_wide(rf_call *call, rf_sum *sum, double term) {
    if (UNLIKELY(!isfinite(term))) {
        wide_of(sum)->specials |= term > 0 ? SAW_INFINITY : term < 0 ? SAW_MINUS_INFINITY : SAW_NAN;
        return RF_OK;
    }
    int power = 0;
    int64_t mantissa = double_mantissa(term, &power);
    return add_bits(call, sum, mantissa, power);
}

static rf_status widen(rf_call *call, rf_sum *sum) {
    if (is_wide(sum))
        return RF_OK;
    rf_sum narrow = *sum;
    RF_TRY(start_wide(call, sum, 0, 0));
    RF_TRY(add_to_wide(call, sum, narrow.high));
    return add_to_wide(call, sum, narrow.low);
}

__attribute__((noinline)) static rf_status add_to_narrow(rf_call *call, rf_sum *sum, double term) {
    // Moving what it can of `low` into `high` often leaves room for the term.
    rf_sum tidied = {.high = sum->high};
    if (rf_sum_try_add(&tidied, sum->low) && rf_sum_try_add(&tidied, term)) {
        *sum = tidied;
        return RF_OK;
    }
    RF_TRY(widen(call, sum));
    return add_to_wide(call, sum, term);
}

rf_status sum_add_slowly(rf_call *call, rf_sum *sum, double term) {
    return is_wide(sum) ? add_to_wide(call, sum, term) : add_to_narrow(call, sum, term);
}

rf_status sums_add_slowly(rf_call *call, rf_sum *sums, const double *terms, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (is_wide(&sums[i]))
            RF_TRY(add_to_wide(call, &sums[i], terms[i]));
        else if (!rf_sum_try_add(&sums[i], terms[i]))
            RF_TRY(add_to_narrow(call, &sums[i], terms[i]));
    }
    return RF_OK;
}

rf_status sum_add_product(rf_call *call, rf_sum *sum, double a, double b) {
    enum { PIECE_BITS = 53 };
    if (!isfinite(a) || !isfinite(b))
        return sum_add_slowly(call, sum, a * b);
    int a_power = 0, b_power = 0;
    rf_int128 product = (rf_int128)double_mantissa(a, &a_power) * double_mantissa(b, &b_power);
    int power = a_power + b_power;
    RF_TRY(widen(call, sum));
    for (; product >> PIECE_BITS != 0 && product >> PIECE_BITS != -1; product >>= PIECE_BITS) {
        RF_TRY(add_bits(call, sum, (int64_t)product & ((INT64_C(1) << PIECE_BITS) - 1), power));
        power += PIECE_BITS;
    }
    return add_bits(call, sum, (int64_t)product, power);
}

rf_status sum_merge(rf_call *call, rf_sum *into, const rf_sum *from) {
    if (LIKELY(!is_wide(from))) {
        RF_TRY(rf_sum_add(call, into, from->high));
        return from->low == 0 ? RF_OK : rf_sum_add(call, into, from->low);
    }
    const wide_sum *source = wide_of(from);
    RF_TRY(widen(call, into));
    if (source->count > 0)
        RF_TRY(cover(call, into, source->first, source->first + source->count));
    RF_TRY(carry(call, into));
    wide_sum *target = wide_of(into);
    for (int i = 0; i < source->count; i++)
        target->digits[source->first - target->first + i] += source->digits[i];
    target->specials |= source->specials;
    return carry(call, into);
}

bool sum_to_exact(const rf_sum *sum, exact_number *number) {
    if (is_wide(sum)) {
        const wide_sum *wide = wide_of(sum);
        exact_from_loose_digits(number, wide->digits, wide->count, wide->first);
        return wide->specials == 0;
    }
    exact_number high, low;
    exact_from_double(&high, sum->high);
    exact_from_double(&low, sum->low);
    exact_add(number, &high, &low);
    return true;
}

static double divide_exactly(const rf_sum *sum, int64_t count) {
    exact_number total;
    if (!sum_to_exact(sum, &total)) {
        unsigned specials = wide_of(sum)->specials;
        return specials == SAW_NAN ? NAN : specials == SAW_INFINITY ? INFINITY : -INFINITY;
    }
    return exact_mean(&total, count);
}

double sum_value(rf_call *call, const rf_sum *sum) {
    (void)call;
    return is_wide(sum) ? divide_exactly(sum, 1) : sum->high + sum->low;
}

FUSED double sum_mean(const rf_sum *sum, int64_t count) {
    rf_sum tidied = {.high = sum->high};
    if (count >> 53 || !rf_sum_try_add(&tidied, sum->low))
        return divide_exactly(sum, count);
    double divisor = (double)count, quotient = tidied.high / divisor;
    if (tidied.low == 0)
        return quotient;
    // The remainder corrects the quotient, unless the mean is almost halfway between two doubles.
    double correction = (fma(-quotient, divisor, tidied.high) + tidied.low) * (1 / divisor);
    double mean = quotient + correction * (1 + 0x1p-40);
    bool is_certain = mean == quotient + correction * (1 - 0x1p-40) && fabs(mean) > 0x1p-900;
    return is_certain ? mean : divide_exactly(sum, count);
}

rf_status sum_write(rf_call *call, const rf_sum *sum) {
    if (!is_wide(sum))
        return rf_write(call, sum, sizeof *sum);
    uint64_t tag = (uint64_t)WIDE_TAG << 32;
    RF_TRY(rf_write(call, &tag, sizeof tag));
    return rf_write(call, wide_of(sum), wide_size(wide_of(sum)->count));
}

rf_status sum_read(rf_call *call, rf_sum *sum) {
    RF_TRY(rf_read(call, sum, sizeof *sum));
    if (!is_wide(sum))
        return RF_OK;
    wide_sum header;
    memcpy(&header, &sum->low, sizeof header);
    if (header.count < 0 || header.first < -FURTHEST_PLACE ||
        header.first + header.count > FURTHEST_PLACE)
        return rf_fail(call, "rf_read_sum met bytes that rf_write_sum did not write");
    RF_TRY(start_wide(call, sum, header.first, header.count));
    *wide_of(sum) = header;
    return rf_read(call, wide_of(sum)->digits, sizeof(int64_t) * (size_t)header.count);
}
