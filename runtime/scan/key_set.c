#include "runtime/scan/key_set.h"

#include "udaf/base/memory.h"

// With three bits for a key in one word, about 1 in 100 other keys then passes.
enum { BLOOM_BITS_PER_KEY = 12, FEWEST_BLOOM_WORDS = 512 };
// A bitmap is exact and quicker, so it may be larger than the Bloom filter.
enum { BITMAP_BITS_PER_KEY = 128, SMALL_BITMAP_BITS = 1 << 23 };

VECTORISED void range_widen(integer_range *range, const rf_vector *values, size_t count) {
    if (!key_is_integer(values->type)) {
        *range = (integer_range){INT64_MIN, INT64_MAX};
        return;
    }
    const int64_t *integers = values->values;
    const uint8_t *nulls = values->nulls;
    int64_t lowest = range->lowest, highest = range->highest;
    for (size_t row = 0; row < count; row++) {
        bool is_null = nulls && nulls[row];
        lowest = MIN(lowest, is_null ? INT64_MAX : integers[row]);
        highest = MAX(highest, is_null ? INT64_MIN : integers[row]);
    }
    *range = (integer_range){lowest, highest};
}

rf_status key_set_make_room(key_set *set, uint64_t key_count, size_t most_bytes, rf_error *error) {
    uint64_t span = range_span(set->range);
    set->is_bitmap =
        span < MAX(BITMAP_BITS_PER_KEY * key_count, SMALL_BITMAP_BITS) && span / 8 < most_bytes;
    size_t words = set->is_bitmap ? (span + 1) / 64 + 1 : FEWEST_BLOOM_WORDS;
    while (!set->is_bitmap && 64 * words < BLOOM_BITS_PER_KEY * key_count)
        words *= 2;
    if (!set->is_bitmap && 8 * words > most_bytes)
        return RF_OK;
    set->word_count = words;
    set->bits = memory_try_zeroed(8 * words);
    return set->bits ? RF_OK : memory_refused(error);
}

static void hash_values(const key_set *set, const rf_vector *values, const uint32_t *rows,
                        size_t count, rf_arena *scratch, uint64_t *hashes) {
    if (key_is_integer(values->type)) {
        const uint64_t *integers = values->values;
        for (size_t i = 0; i < count; i++)
            hashes[i] = fold_product(integers[rows[i]] ^ 0xd6e8feb86659fd93U, 0x9e3779b97f4a7c15U);
        return;
    }
    rf_vector listed = vector_gather(scratch, values, rows, count);
    packed_rows keys = {.stride = 8 * set->format.words, .count = count};
    keys.data = arena_allocate(scratch, count * keys.stride);
    pack_rows(&set->format, &listed, scratch, &keys);
    for (size_t i = 0; i < count; i++)
        hashes[i] =
            row_hash(&set->format, packed_row(&keys, i), set->format.words, keys.has_long_text);
}

static uint64_t bloom_bits(uint64_t hash) {
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 52 & 63) |
           UINT64_C(1) << (hash >> 46 & 63);
}

static size_t drop_nulls(const rf_vector *values, uint32_t *rows, size_t count) {
    if (!values->nulls)
        return count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[kept] = rows[i];
        kept += !values->nulls[row];
    }
    return kept;
}

void key_set_add(key_set *set, const rf_vector *values, size_t count, rf_arena *scratch) {
    uint32_t rows[BATCH_ROWS];
    for (size_t row = 0; row < count; row++)
        rows[row] = (uint32_t)row;
    if ((count = drop_nulls(values, rows, count)) == 0)
        return;
    uint64_t *bits = set->bits, lowest = (uint64_t)set->range.lowest, mask = set->word_count - 1;
    if (set->is_bitmap) {
        for (size_t i = 0; i < count; i++) {
            uint64_t offset = ((const uint64_t *)values->values)[rows[i]] - lowest;
            bits[offset / 64] |= UINT64_C(1) << offset % 64;
        }
        return;
    }
    uint64_t hashes[BATCH_ROWS];
    hash_values(set, values, rows, count, scratch, hashes);
    for (size_t i = 0; i < count; i++)
        bits[hashes[i] & mask] |= bloom_bits(hashes[i]);
}

// The bit after the range stays clear, and stands for all outside it.
static size_t select_integers(const key_set *set, const uint64_t *values, uint32_t *rows,
                              size_t count) {
    const uint64_t *bitmap = set->is_bitmap ? set->bits : NULL;
    const uint64_t lowest = (uint64_t)set->range.lowest, span = range_span(set->range);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[kept] = rows[i];
        uint64_t offset = values[row] - lowest, place = MIN(offset, span + 1);
        kept += bitmap ? bitmap[place / 64] >> place % 64 & 1 : offset <= span;
    }
    return kept;
}

static size_t select_values(const key_set *set, const rf_vector *values, uint32_t *rows,
                            size_t count, rf_arena *scratch) {
    if (set->is_bitmap || !set->bits)
        return key_is_integer(values->type) ? select_integers(set, values->values, rows, count)
                                            : count;
    uint64_t hashes[BATCH_ROWS];
    hash_values(set, values, rows, count, scratch, hashes);
    const uint64_t *bits = set->bits, mask = set->word_count - 1;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += (bloom_bits(hashes[i]) & ~bits[hashes[i] & mask]) == 0;
    }
    return kept;
}

// NULLs are looked for last, when few rows are left.
size_t key_set_select(const key_set *set, const rf_vector *values, uint32_t *rows, size_t count,
                      rf_arena *scratch) {
    return range_is_empty(set->range)
               ? 0
               : drop_nulls(values, rows, select_values(set, values, rows, count, scratch));
}
