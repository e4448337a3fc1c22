#include "runtime/aggregate/bit_packing.h"

// Stands before one word's values, which take `width` bytes each.
typedef struct __attribute__((packed)) {
    uint64_t shared; // the bits that all rows have in common
    uint8_t shift, width;
} word_summary;

// With fewer rows the summaries would outweigh the gain.
enum { FEWEST_ROWS = 8 };
// A larger one is mostly a huge buffer or text, which is not worth copying.
#define LARGEST_CHUNK (256 * KIB)

static uint64_t low_bytes(unsigned count) {
    return count >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * count) - 1;
}

FUSED static void pack_word(const packed_rows rows, size_t word, rf_bytes *out) {
    uint64_t first = packed_row(&rows, 0)[word], varying = 0;
#pragma GCC unroll 4
    for (size_t i = 1; i < rows.count; i++)
        varying |= packed_row(&rows, i)[word] ^ first;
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

FUSED static void unpack_word(rf_cursor *in, const packed_rows rows, size_t word) {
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

rf_text chunk_pack_bits(const char *bytes, rf_bytes *out) {
    chunk whole = chunk_at(bytes);
    const char *rows_end = (const char *)packed_row(&whole.rows, whole.rows.count);
    if (whole.rows.count < FEWEST_ROWS || whole.header.size > LARGEST_CHUNK)
        return (rf_text){bytes, whole.header.size};
    out->size = 0;
    bytes_append(out, bytes, (size_t)(whole.rows.data - bytes));
    for (size_t word = 0; word < whole.rows.stride / 8; word++)
        pack_word(whole.rows, word, out);
    bytes_append(out, rows_end, (size_t)(bytes + whole.header.size - rows_end));
    whole.header.is_bit_packed = true;
    chunk_close(out, 0, whole.header);
    return bytes_text(out);
}

const char *chunk_unpack_bits(const char *bytes, rf_bytes *out) {
    chunk_header header = *(const chunk_header *)bytes;
    if (!header.is_bit_packed)
        return bytes;
    rf_cursor in = cursor_over((rf_text){bytes, header.size});
    size_t front_size = sizeof header + header.buffers_size;
    out->size = 0;
    bytes_append(out, cursor_take(&in, front_size), front_size);
    packed_rows rows = {.data = bytes_extend(out, header.count * header.stride),
                        .stride = header.stride,
                        .count = header.count};
    for (size_t word = 0; word < rows.stride / 8; word++)
        unpack_word(&in, rows, word);
    bytes_append(out, in.next, in.left);
    header.is_bit_packed = false;
    chunk_close(out, 0, header);
    return out->data;
}
