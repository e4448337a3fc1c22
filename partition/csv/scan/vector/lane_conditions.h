// The part of a shim for instruction sets without mask registers: a condition is a lane of all
// ones or all zeros.
#pragma once

#include <stdint.h>

typedef int64_t condition __attribute__((vector_size(8 * LANE_COUNT)));

#include "partition/csv/scan/vector/shim.h"

ALWAYS_INLINE condition lanes_equal(lanes a, lanes b) { return (condition)(a == b); }
ALWAYS_INLINE condition lanes_more(lanes a, lanes b) { return (condition)a > (condition)b; }
ALWAYS_INLINE lanes only_if(condition wanted, lanes value) { return (lanes)wanted & value; }

ALWAYS_INLINE lanes choose(condition which, lanes chosen, lanes other) {
    return only_if(which, chosen) | only_if(~which, other);
}

ALWAYS_INLINE lanes less_one_if(condition wanted, lanes value) { return value + (lanes)wanted; }

ALWAYS_INLINE void copy_strided(field_span *spans, const uint16_t *starts, size_t stride,
                                size_t count) {
    copy_strided_singly(spans, starts, stride, count);
}

ALWAYS_INLINE void store_flags(void *flags, condition truths) {
    uint32_t bytes = lanes_bits(truths) * 0x00204081 & 0x01010101;
    memcpy(flags, &bytes, LANE_COUNT);
}
