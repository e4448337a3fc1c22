// Numbers as unsigned integers in the same order.
#pragma once

#include "udaf/base/base.h"

// A signed integer's rank is its bits with this one flipped.
#define SIGN_BIT (UINT64_C(1) << 63)
#define NAN_RANK (UINT64_MAX - 1)

// An unsigned number that orders as the double does, and is neither 0 nor the greatest. -0.0 ranks
// below 0.0, so that the order of the rows cannot choose between them.
static inline uint64_t rank_of_double(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? NAN_RANK : (uint64_t)bits ^ ((uint64_t)(bits >> 63) | SIGN_BIT);
}

static inline double double_of_rank(uint64_t rank) {
    uint64_t bits = rank & SIGN_BIT ? rank ^ SIGN_BIT : ~rank;
    double value;
    memcpy(&value, &bits, sizeof value);
    return rank == NAN_RANK ? __builtin_nan("") : value;
}
