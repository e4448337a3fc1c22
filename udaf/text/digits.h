// What printing one number and printing a column of them have in common.
#pragma once

#include "udaf/base/base.h"

// Doubles in this range are written without an exponent, and have a fraction.
#define LEAST_PLAIN_DOUBLE 1e-4
#define PLAIN_DOUBLES_END 0x1p51

#define TEN_TO_8 UINT64_C(100000000)

extern const uint64_t powers_of_five[27];

// It wraps past 10^19.
ALWAYS_INLINE uint64_t power_of_ten(unsigned exponent) {
    return powers_of_five[exponent] << exponent;
}

// For doubles that are 2^-shift apart: the decimal places at which they are 1 to 10 units apart. At
// most one multiple of ten units is then near enough to read back as a double. That is its shortest
// spelling, and failing that the nearest unit is.
ALWAYS_INLINE unsigned places_for_gap(unsigned shift) {
    return (shift * 1233 >> 12) + 1; // 1233 / 4096 is log10(2)
}
