// The part of a shim that needs no special instruction, for two lanes.
#pragma once

#include "partition/csv/scan/vector/lane_conditions.h"

ALWAYS_INLINE uint64_t chunk_line_ends(chunk bytes) {
    return chunk_equal(bytes, '\n') | chunk_equal(bytes, '\r');
}

ALWAYS_INLINE uint64_t prefix_parity(uint64_t mask) {
    for (int shift = 1; shift < 64; shift *= 2)
        mask ^= mask << shift;
    return mask;
}

ALWAYS_INLINE lanes lanes_from_spans(const field_span *spans) {
    uint64_t both = load_word(spans);
    return (lanes){both & UINT32_MAX, both >> 32};
}

ALWAYS_INLINE lanes lanes_gather(const char *text, const field_span *spans) {
    return (lanes){load_word(text + spans[0].begin), load_word(text + spans[1].begin)};
}

ALWAYS_INLINE unsigned lanes_bits(condition truths) { return (truths[0] & 1) | (truths[1] & 2); }

ALWAYS_INLINE lanes lanes_shift_left(lanes value, lanes count) {
    return value << (count & 63) & (lanes)(count < 64);
}

ALWAYS_INLINE lanes lanes_shift_right(lanes value, lanes count) {
    return value >> (count & 63) & (lanes)(count < 64);
}

ALWAYS_INLINE lanes lanes_clamp(lanes value, int low, int high) {
    lanes lows = (lanes){0} + (uint64_t)low, highs = (lanes){0} + (uint64_t)high;
    return choose(lanes_more(lows, value), lows, choose(lanes_more(value, highs), highs, value));
}

ALWAYS_INLINE lanes lanes_power_of_ten(lanes exponent) {
    static const uint32_t powers[16] = {1,      10,      100,      1000,     10000,
                                        100000, 1000000, 10000000, 100000000};
    return (lanes){powers[exponent[0] & 15], powers[exponent[1] & 15]};
}

ALWAYS_INLINE void store_pairs(void *pairs, lanes first, lanes second) {
    lanes both[] = {{first[0], second[0]}, {first[1], second[1]}};
    memcpy(pairs, both, sizeof both);
}
