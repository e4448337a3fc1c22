// Parquet's hybrid of repeated and bit-packed runs, which holds levels, codes and booleans.
#pragma once

#include "udaf/base/bytes.h"

enum { MOST_RUN_BITS = 32, RUN_GROUP = 8 };

typedef struct {
    rf_cursor in;
    unsigned bits;
    uint64_t left;      // in this run
    const char *packed; // NULL in a run of one value
    uint64_t index;     // among the packed values
    uint32_t value;
} run_reader;

static inline unsigned bits_for(uint32_t highest) {
    return highest ? 32 - (unsigned)__builtin_clz(highest) : 0;
}

static inline run_reader runs_over(rf_text runs, unsigned bits) {
    return (run_reader){cursor_over(runs), .bits = bits};
}

// For values that are packed without a run's header.
static inline run_reader runs_over_packed(rf_text packed, unsigned bits) {
    return (run_reader){.bits = bits, .left = packed.length * 8 / bits, .packed = packed.data};
}

// False if they end early. It may write RUN_GROUP values more.
bool runs_read(run_reader *runs, uint32_t *values, size_t count);
// Passes over the next `count` values if they are all this one in one run.
bool runs_pass(run_reader *runs, uint32_t value, size_t count);

// The values have RUN_GROUP places after them, which it may change.
void runs_write(rf_bytes *out, uint32_t *values, size_t count, unsigned bits);

// Of up to 64 bits.
static inline uint64_t packed_value(const char *packed, uint64_t index, unsigned bits) {
    unsigned __int128 word;
    memcpy(&word, packed + index * bits / 8, sizeof word);
    return (uint64_t)(word >> (index * bits % 8)) & (uint64_t)(((unsigned __int128)1 << bits) - 1);
}

enum { MOST_VECTOR_BITS = 25 };
void unpack_groups_avx2(const char *packed, unsigned bits, size_t count, uint32_t *values);
