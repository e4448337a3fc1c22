// Chooses the kernels for this CPU and fills their tables.
#include "partition/csv/scan/vector/kernels.h"

#include "udaf/base/cpu.h"

#include <math.h>

_Alignas(64) uint16_t zeros_below_ones[256][8];
double_pair powers_of_ten[2 * WIDEST_POWER + 1];

static double_pair normalised(double large, double small) {
    double high = large + small;
    return (double_pair){high, small - (high - large)};
}

// Each step errs by under 2^-103 of the value, so every power is good to 2^-94.
static void fill_powers_of_ten(void) {
    double_pair *one = &powers_of_ten[WIDEST_POWER];
    *one = (double_pair){1, 0};
    for (int n = 1; n <= WIDEST_POWER; n++) {
        double_pair below = one[n - 1], above = one[1 - n];
        double product = below.high * 10, quotient = above.high / 10;
        one[n] = normalised(product, fma(below.high, 10, -product) + below.low * 10);
        one[-n] = normalised(quotient, (fma(quotient, -10, above.high) + above.low) / 10);
    }
}

static void fill_zeros_below_ones(void) {
    for (unsigned byte = 0; byte < 256; byte++)
        for (unsigned bits = byte, ones = 0; bits; bits &= bits - 1, ones++)
            zeros_below_ones[byte][ones] = (uint16_t)(__builtin_ctz(bits) - ones);
}

const scan_kernels *scan_kernels_current(void) {
    static const scan_kernels *const by_level[SIMD_LEVEL_COUNT] = {
        [SIMD_PLAIN] = &plain_kernels,
#if defined(__x86_64__)
        [SIMD_AVX2] = &avx2_kernels,
        [SIMD_AVX512] = &avx512_kernels,
#elif defined(__aarch64__)
        [SIMD_NEON] = &neon_kernels,
#endif
    };
    if (powers_of_ten[WIDEST_POWER].high == 0) {
        fill_powers_of_ten();
        fill_zeros_below_ones();
    }
    return by_level[simd_current()];
}
