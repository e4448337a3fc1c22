// Encodes the entries of one leaf as the pages of a column chunk.
#pragma once

#include "partition/parquet/compression.h"
#include "udaf/value/vector.h"

// What the footer says of a chunk, beside its bounds.
typedef struct {
    uint64_t entries, nulls, nans;
    uint64_t size, stored_size, dictionary_stored_size;
    bool has_plain_pages, has_bounds;
} chunk_summary;

// What the leaves of a file share.
typedef struct {
    page_codec codec;
    page_codecs codecs;
    rf_bytes page, stored, codes;
} page_packer;

typedef struct {
    const rf_type *type;
    physical_type physical;
    size_t width;                    // of a stored value; 0 for text
    uint32_t definition, repetition; // the highest levels

    // Of the page. Values are PLAIN, but booleans take a word each.
    rf_bytes definitions, repetitions, values;
    size_t value_count;
    uint64_t magnitudes; // of 32-bit values, ORed together
    rf_bytes pages;
    chunk_summary summary;
    rf_bytes least, greatest; // PLAIN, without a length

    rf_bytes dictionary, entry_starts; // PLAIN values, and where each starts
    uint32_t *slots;                   // a code plus 1, or 0
    size_t slot_count;
} leaf_writer;

// Other engines tell a BIGINT from the smaller integers.
static inline int integer_bits(const rf_type *type) {
    unsigned digits = type->precision;
    return digits == TINYINT_DIGITS ? 8 : digits == SMALLINT_DIGITS ? 16 : digits ? 32 : 64;
}

leaf_writer leaf_writer_of(const rf_type *type, uint32_t definition, uint32_t repetition);
void leaf_writer_release(leaf_writer *leaf);

// For a leaf that is a whole column.
void leaf_add_vector(leaf_writer *leaf, const rf_vector *vector, size_t count);
// The value counts only at the highest definition level.
void leaf_add_entry(leaf_writer *leaf, uint32_t repetition, uint32_t definition,
                    const rf_value *value);
size_t leaf_held_bytes(const leaf_writer *leaf);

// After each batch. It ends the page only if that is large enough.
MUST_CHECK rf_status leaf_offer_page_end(leaf_writer *leaf, page_packer *packer, rf_error *error);
// Appends the chunk to `out`, and to `summaries` its summary and its bounds as two texts.
MUST_CHECK rf_status leaf_end_chunk(leaf_writer *leaf, page_packer *packer, rf_bytes *out,
                                    rf_bytes *summaries, rf_error *error);
