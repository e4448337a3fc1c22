// Steps on lanes that the decoders share. A word is eight bytes of text, the first one lowest.
#pragma once

#include "partition/csv/scan/vector/shim.h"

// LANE_COUNT neighbouring rows of a column.
typedef struct {
    const char *text;
    const field_span *spans;
    lanes begin, length;
    lanes head;       // the first word, with whatever follows a shorter field
    bool is_one_word; // no field is longer
} field_lanes;

// A decoder's answer. The value of a lane that is not `sure` is arbitrary.
typedef struct {
    lanes value;
    condition sure;
} decoded_lanes;

// Marks each byte of a chunk that follows a marked one, and keeps the mask for the next chunk.
ALWAYS_INLINE uint64_t following(uint64_t mask, uint64_t *kept) {
    uint64_t shifted = mask << 1 | *kept >> 63;
    *kept = mask;
    return shifted;
}

ALWAYS_INLINE lanes lanes_of(uint64_t value) { return (lanes){0} + value; }
ALWAYS_INLINE condition is_equal(lanes a, uint64_t b) { return lanes_equal(a, lanes_of(b)); }
ALWAYS_INLINE condition is_less(lanes a, int64_t b) { return lanes_more(lanes_of(b), a); }
ALWAYS_INLINE condition is_more(lanes a, int64_t b) { return lanes_more(a, lanes_of(b)); }
ALWAYS_INLINE lanes negated_if(condition wanted, lanes value) {
    return choose(wanted, -value, value);
}

ALWAYS_INLINE lanes times(lanes value, uint32_t factor) {
    return lanes_multiply(value, lanes_of(factor));
}

ALWAYS_INLINE lanes byte_at(lanes word, int index) { return word >> 8 * index & 0xff; }

// 1 in each byte that is `c`.
ALWAYS_INLINE lanes find_bytes(lanes word, char c) {
    return (lanes)(((byte_lanes)word == (uint8_t)c) & 1);
}

ALWAYS_INLINE lanes count_bytes(lanes mask) { return lanes_sum_bytes(mask & EACH_BYTE(1)); }

// Moves the first `count` bytes, at most 8, to the end of the word, behind zeros.
ALWAYS_INLINE lanes right_aligned(lanes word, lanes count) {
    return lanes_shift_left(word, 64 - (count << 3));
}

// The top bit of each byte is set if it is more than 9; the other bits are arbitrary.
ALWAYS_INLINE lanes digit_faults(lanes digits) { return (digits + EACH_BYTE(0x76)) | digits; }
ALWAYS_INLINE condition is_faultless(lanes faults) { return is_equal(faults & EACH_BYTE(0x80), 0); }

// The rows are padded to whole vectors with copies of the last.
static void collect_spans(field_span *spans, const uint16_t *starts, size_t stride, size_t count) {
    copy_strided(spans, starts, stride, count);
    for (size_t row = count; row % LANE_COUNT; row++)
        memcpy(&spans[row], starts + (count - 1) * stride, sizeof *spans);
}

// Stores the low half of each lane.
ALWAYS_INLINE void store_spans(field_span *spans, lanes both) {
    typedef uint32_t halves __attribute__((vector_size(4 * LANE_COUNT)));
    halves narrow = __builtin_convertvector(both, halves);
    memcpy(spans, &narrow, sizeof narrow);
}

// Leaves out the head.
ALWAYS_INLINE field_lanes load_spans(const char *text, const field_span *spans) {
    lanes both = lanes_from_spans(spans), begin = both & UINT16_MAX;
    return (field_lanes){text, spans, begin, .length = (both >> 16) - begin - 1};
}

ALWAYS_INLINE lanes word_at(const field_lanes *fields, size_t offset) {
    return lanes_gather(fields->text + offset, fields->spans);
}

// The last eight bytes, right-aligned.
ALWAYS_INLINE lanes last_word(const field_lanes *fields) {
    lanes count = lanes_clamp(fields->length, 0, 8);
    // Taking each span's `next` for its `begin` loads from the end, unless that is before the text.
    if (LIKELY(fields->spans[0].next > 8))
        return lanes_gather(fields->text - 9, (const field_span *)&fields->spans->next) &
               right_aligned(~lanes_of(0), count);
    field_span tails[LANE_COUNT];
    store_spans(tails, fields->begin + fields->length - count);
    return right_aligned(lanes_gather(fields->text, tails), count);
}

// Whether the field is exactly this text, of at most 7 bytes.
ALWAYS_INLINE condition spells(lanes head, lanes length, const char *text) {
    uint64_t word = 0;
    size_t size = strlen(text);
    memcpy(&word, text, size);
    return is_equal(head << (64 - 8 * size) | length, word << (64 - 8 * size) | size);
}

ALWAYS_INLINE uint16_t *list_rows(uint16_t *end, condition wanted, size_t first_row) {
    return append_set_bits_by_table(end, lanes_bits(wanted), first_row, 1);
}

// Leaves out the rows that only pad the last vector.
static size_t listed_count(const column_run *run, const uint16_t *end) {
    while (end > run->unsure && end[-1] >= run->count)
        end--;
    return (size_t)(end - run->unsure);
}
