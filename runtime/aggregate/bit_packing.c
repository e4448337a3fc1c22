#include "runtime/aggregate/bit_packing.h"

// Stands before one word's values, which take `width` bytes each.
typedef struct __attribute__((packed)) {
    uint64_t shared; // the bits that all rows have in common
    uint8_t shift, width;
} word_summary;

static uint64_t low_bytes(unsigned count) {
    return count >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * count) - 1;
}

ALWAYS_INLINE void pack_word(const packed_rows rows, size_t word, uint64_t varying, rf_bytes *out) {
    uint64_t first = packed_row(&rows, 0)[word];
    unsigned shift = varying ? (unsigned)__builtin_ctzll(varying) : 0;
    unsigned width = varying ? (71 - (unsigned)__builtin_clzll(varying >> shift)) / 8 : 0;
    word_summary summary = {first & ~varying, (uint8_t)shift, (uint8_t)width};
    bytes_append(out, &summary, sizeof summary);
    char *next = bytes_extend(out, rows.count * width);
    size_t count = width ? rows.count : 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, next += width) {
        uint64_t value = packed_row(&rows, i)[word] >> shift;
        memcpy(next, &value, sizeof value);
    }
}

ALWAYS_INLINE void unpack_word(rf_cursor *in, const packed_rows rows, size_t word) {
    word_summary summary;
    cursor_read(in, &summary, sizeof summary);
    const uint64_t shared = summary.shared, mask = low_bytes(summary.width);
    const unsigned shift = summary.shift, width = summary.width;
    const char *next = cursor_take(in, rows.count * width);
#pragma GCC unroll 4
    for (size_t i = 0; i < rows.count; i++, next += width) {
        uint64_t value;
        memcpy(&value, next, sizeof value);
        packed_row(&rows, i)[word] = shared | (value & mask) << shift;
    }
}

FUSED void rows_pack_bits(const packed_rows *rows, rf_bytes *out) {
    enum { STEP = 4 }; // words, which may run on into the next row or the padding
    typedef uint64_t step __attribute__((vector_size(8 * STEP), aligned(8), may_alias));
    const packed_rows all = *rows;
    for (size_t word = 0, words = all.stride / 8; word < words; word += STEP) {
        step first = *(const step *)(packed_row(&all, 0) + word), varying = {0};
        for (size_t i = 1; i < all.count; i++)
            varying |= *(const step *)(packed_row(&all, i) + word) ^ first;
        for (size_t i = 0; i < MIN(words - word, STEP); i++)
            pack_word(all, word + i, varying[i], out);
    }
}

FUSED void rows_unpack_bits(rf_cursor *in, const packed_rows *rows) {
    for (size_t word = 0; word < rows->stride / 8; word++)
        unpack_word(in, *rows, word);
}
