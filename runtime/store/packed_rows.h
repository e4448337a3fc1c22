// Rows of a fixed number of 64-bit words, the form in which keys are hashed, compared and sent.
//
// A number takes one word, a DECIMAL two, and their NULL flags share words at the row's end. Text
// takes two: up to 15 bytes in place with the length in the last byte, or else a hash and length
// and then an address with the top bit set. Nested values are packed as the text of their bytes.
#pragma once

#include "udaf/value/vector.h"

typedef struct {
    const rf_type *type;
    size_t word;
    size_t null_bit; // counted from the row's start; text has none
} packed_column;

typedef struct {
    packed_column *columns;
    size_t column_count;
    size_t words, first_null_word;
    size_t *text_words; // the first word of each text
    size_t text_count;
    uint64_t *ceilings; // for each word: LONG_TEXT if it may hold an address, or else all ones
    bool is_key;        // values that compare equal must pack alike
} row_format;

typedef struct {
    char *data;
    size_t stride, count;
    uintptr_t text_base; // added to the address of each long text
    bool has_long_text;
} packed_rows;

typedef uint64_t word_pair __attribute__((vector_size(16), aligned(1), may_alias));

#define LONG_TEXT (UINT64_C(1) << 63)

row_format row_format_new(rf_arena *arena, const rf_type *const *types, size_t count, bool is_key);

static inline uint64_t *packed_row(const packed_rows *rows, size_t index) {
    return (uint64_t *)(rows->data + index * rows->stride);
}

// Rows `first` to `first + count`, or as many as there are.
static inline packed_rows packed_slice(const packed_rows *rows, size_t first, size_t count) {
    packed_rows slice = *rows;
    slice.data += first * rows->stride;
    slice.count = MIN(count, rows->count - first);
    return slice;
}

static inline bool is_long_text(const uint64_t *words) { return words[1] & LONG_TEXT; }

static inline rf_text long_text(const uint64_t *words, uintptr_t base) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (rf_text){(const char *)(base + (words[1] & ~LONG_TEXT)), words[0] >> 32};
}

// Fills `rows`, whose data, stride and count are set. Long text stays where it is.
void pack_rows(const row_format *format, const rf_vector *columns, rf_arena *arena,
               packed_rows *rows);
void pack_nulls(const packed_column *column, const packed_rows *rows);
// The vectors may point into the rows.
void unpack_rows(const row_format *format, const packed_rows *rows, rf_arena *arena,
                 rf_vector *columns);

// Appends the row's long texts to `out` and makes their addresses count from `out` at `origin`.
void append_long_texts(const row_format *format, uint64_t *row, uintptr_t text_base, rf_bytes *out,
                       size_t origin);

// A word without the address in it, which differs between equal texts.
ALWAYS_INLINE uint64_t word_identity(const row_format *format, const uint64_t *row, size_t word,
                                     bool has_long_text) {
    return has_long_text ? MIN(row[word], format->ceilings[word]) : row[word];
}

ALWAYS_INLINE uint64_t fold_product(uint64_t a, uint64_t b) {
    // GCC would pass both halves of one product through the stack.
    return a * b ^ (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
}

#define FIRST_HASH UINT64_C(0x9e3779b97f4a7c15)

// Takes in the word and the next, if the row has `words` enough.
ALWAYS_INLINE uint64_t hash_pair(uint64_t hash, const row_format *format, const uint64_t *row,
                                 size_t word, size_t words, bool has_long_text) {
    uint64_t next = word + 1 < words ? word_identity(format, row, word + 1, has_long_text) : 0;
    return fold_product(word_identity(format, row, word, has_long_text) ^ 0xd6e8feb86659fd93U,
                        next ^ hash);
}

// The same on every rank. `words` is the format's, passed so that a caller can make it constant.
ALWAYS_INLINE uint64_t row_hash(const row_format *format, const uint64_t *row, size_t words,
                                bool has_long_text) {
    uint64_t hash = FIRST_HASH;
    for (size_t word = 0; word < words; word += 2)
        hash = hash_pair(hash, format, row, word, words, has_long_text);
    return hash;
}

// The row_hash of each. It is quicker wherever `words` is not a small constant.
void rows_hash(const row_format *format, const packed_rows *rows, size_t words, uint64_t *hashes);
