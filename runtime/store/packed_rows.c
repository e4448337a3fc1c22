#include "runtime/store/packed_rows.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { INLINE_BYTES = 15, LENGTH_SHIFT = 56, NULL_LENGTH = 0x40 };

row_format row_format_new(rf_arena *arena, const rf_type *const *types, size_t count, bool is_key) {
    row_format format = {.columns = ARENA_ARRAY(arena, packed_column, count),
                         .column_count = count,
                         .is_key = is_key};
    for (size_t i = 0; i < count; i++) {
        format.columns[i] = (packed_column){.type = types[i], .word = format.words};
        if (type_has_contents(types[i]))
            ARENA_APPEND(arena, format.text_words, format.text_count, format.words);
        format.words += type_width(types[i]) == 16 ? 2 : 1;
    }
    format.first_null_word = format.words;
    size_t bit = 64 * format.words;
    for (size_t i = 0; i < count; i++)
        if (!type_has_contents(types[i]))
            format.columns[i].null_bit = bit++;
    // The key of a query without GROUP BY is one word of zeros.
    format.words = MAX((bit + 63) / 64, (size_t)is_key);
    format.ceilings = memset(ARENA_ARRAY(arena, uint64_t, format.words), 0xff, 8 * format.words);
    for (size_t i = 0; i < format.text_count; i++)
        format.ceilings[format.text_words[i] + 1] = LONG_TEXT;
    return format;
}

// For each length, the bytes to keep and the length byte. The entry for long text is unused.
#define KEEP(n) ((n) <= 0 ? 0 : (n) >= 8 ? UINT64_MAX : (UINT64_C(1) << (8 * (n)&63)) - 1)
#define CUT(n)                                                                                     \
    {                                                                                              \
        {KEEP(n), KEEP((n)-8)}, { 0, (uint64_t)(n) << LENGTH_SHIFT }                               \
    }
static const struct {
    word_pair keep, length;
} cuts[INLINE_BYTES + 1] = {CUT(0), CUT(1), CUT(2),  CUT(3),  CUT(4),  CUT(5),  CUT(6),  CUT(7),
                            CUT(8), CUT(9), CUT(10), CUT(11), CUT(12), CUT(13), CUT(14), CUT(15)};

FUSED static void pack_long_texts(const rf_text *texts, const packed_rows rows, size_t word) {
    uint16_t long_rows[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        long_rows[count] = (uint16_t)i;
        count += texts[i].length > INLINE_BYTES;
    }
    for (size_t i = 0; i < count; i++) {
        rf_text text = texts[long_rows[i]];
        uint64_t *words = packed_row(&rows, long_rows[i]) + word;
        words[0] = text.length << 32 | (uint32_t)XXH3_64bits(text.data, text.length);
        words[1] = LONG_TEXT | (uintptr_t)text.data;
    }
}

static void pack_texts(const rf_text *texts, const uint8_t *nulls, packed_rows *rows, size_t word) {
    const size_t stride = rows->stride, count = rows->count;
    char *out = rows->data + 8 * word;
    size_t all_lengths = 0;
    for (size_t i = 0; i < count; i++, out += stride) {
        rf_text text = texts[i];
        size_t cut = text.length & INLINE_BYTES;
        all_lengths |= text.length;
        *(word_pair *)out = (*(const word_pair *)text.data & cuts[cut].keep) | cuts[cut].length;
    }
    if (all_lengths > INLINE_BYTES) {
        rows->has_long_text = true;
        pack_long_texts(texts, *rows, word);
    }
    for (size_t i = 0; nulls && i < count; i++)
        packed_row(rows, i)[word + 1] |= (uint64_t)nulls[i] * NULL_LENGTH << LENGTH_SHIFT;
}

// The column as texts that can all be read: NULLs are empty and nested values are their bytes.
static const rf_text *readable_texts(const rf_vector *column, size_t count, bool is_key,
                                     rf_arena *arena) {
    bool is_string = column->type->kind == RF_STRING;
    if (is_string && !column->nulls)
        return column->values;
    static const char nothing[READ_PADDING];
    static const rf_text empty = {nothing, 0};
    rf_text *texts = arena_allocate(arena, count * sizeof *texts);
    if (is_string) {
        for (size_t i = 0; i < count; i++)
            texts[i] = *(column->nulls[i] ? &empty : (const rf_text *)column->values + i);
        return texts;
    }
    rf_bytes bytes = {0};
    for (size_t i = 0; i < count; i++) {
        rf_value value = vector_get(column, i);
        bytes.size = 0;
        if (!value.is_null)
            (is_key ? value_write_key : value_write)(&bytes, column->type, &value);
        texts[i] = arena_text(arena, bytes_text(&bytes));
    }
    bytes_release(&bytes);
    return texts;
}

static void pack_numbers(const row_format *format, const packed_column *column,
                         const rf_vector *vector, const packed_rows *target) {
    const packed_rows rows = *target;
    const void *values = vector->values;
    const size_t word = column->word, width = type_width(column->type);
    if (column->type->kind == RF_DOUBLE && format->is_key) {
        for (size_t i = 0; i < rows.count; i++) {
            double value = double_canonical(((const double *)values)[i]);
            memcpy(packed_row(&rows, i) + word, &value, 8);
        }
    } else if (width == 8) {
        for (size_t i = 0; i < rows.count; i++)
            memcpy(packed_row(&rows, i) + word, (const int64_t *)values + i, 8);
    } else if (width == 16) {
        for (size_t i = 0; i < rows.count; i++)
            *(word_pair *)(packed_row(&rows, i) + word) = ((const word_pair *)values)[i];
    } else {
        for (size_t i = 0; i < rows.count; i++)
            packed_row(&rows, i)[word] = ((const uint8_t *)values)[i];
    }
    const uint8_t *nulls = vector->nulls;
    const size_t null_bit = column->null_bit, last_word = word + (width == 16);
    for (size_t i = 0; nulls && i < rows.count; i++) {
        uint64_t *row = packed_row(&rows, i), keep = (uint64_t)nulls[i] - 1;
        row[word] &= keep;
        row[last_word] &= keep;
        row[null_bit / 64] |= (uint64_t)nulls[i] << null_bit % 64;
    }
}

void pack_rows(const row_format *format, const rf_vector *columns, rf_arena *arena,
               packed_rows *rows) {
    const packed_rows target = *rows;
    for (size_t word = format->first_null_word; word < format->words; word++)
        for (size_t i = 0; i < target.count; i++)
            packed_row(&target, i)[word] = 0;
    for (size_t i = 0; i < format->column_count; i++) {
        const packed_column *column = &format->columns[i];
        if (type_has_contents(column->type))
            pack_texts(readable_texts(&columns[i], rows->count, format->is_key, arena),
                       columns[i].nulls, rows, column->word);
        else
            pack_numbers(format, column, &columns[i], rows);
    }
}

void pack_nulls(const packed_column *column, const packed_rows *rows) {
    const bool is_text = type_has_contents(column->type);
    const size_t last_word = column->word + (type_width(column->type) == 16);
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t *row = packed_row(rows, i);
        row[column->word] = row[last_word] = 0;
        if (is_text)
            row[last_word] = (uint64_t)NULL_LENGTH << LENGTH_SHIFT;
        else
            row[column->null_bit / 64] |= UINT64_C(1) << column->null_bit % 64;
    }
}

static void unpack_texts(const packed_rows rows, size_t word, rf_arena *arena, rf_vector *vector) {
    rf_text *texts = vector->values;
    uint8_t *nulls = vector->nulls;
    for (size_t i = 0; i < rows.count; i++) {
        const uint64_t *words = packed_row(&rows, i) + word;
        size_t length = words[1] >> LENGTH_SHIFT;
        nulls[i] = length == NULL_LENGTH;
        texts[i] = is_long_text(words) ? long_text(words, rows.text_base)
                                       : (rf_text){(const char *)words, length & INLINE_BYTES};
    }
    for (size_t i = 0; type_is_nested(vector->type) && i < rows.count; i++) {
        rf_cursor bytes = cursor_over(texts[i]);
        rf_value value = value_read(&bytes, arena, vector->type);
        rf_put(vector, i, &value);
    }
}

static void unpack_numbers(const packed_rows rows, const packed_column column, rf_vector *vector) {
    const size_t width = type_width(column.type);
    char *values = vector->values;
    uint8_t *nulls = vector->nulls;
    for (size_t i = 0; i < rows.count; i++) {
        const uint64_t *row = packed_row(&rows, i);
        nulls[i] = row[column.null_bit / 64] >> column.null_bit % 64 & 1;
        if (width == 8)
            memcpy(values + 8 * i, row + column.word, 8);
        else if (width == 16) // GCC 12 turns a memcpy here into loads that need 16-byte alignment
            ((word_pair *)values)[i] = *(const word_pair *)(row + column.word);
        else
            values[i] = (char)row[column.word];
    }
}

void unpack_rows(const row_format *format, const packed_rows *rows, rf_arena *arena,
                 rf_vector *columns) {
    for (size_t i = 0; i < format->column_count; i++) {
        const packed_column *column = &format->columns[i];
        columns[i] = vector_new_nullable(arena, column->type, rows->count);
        if (type_has_contents(column->type))
            unpack_texts(*rows, column->word, arena, &columns[i]);
        else
            unpack_numbers(*rows, *column, &columns[i]);
        vector_drop_unused_nulls(&columns[i], rows->count);
    }
}

void append_long_texts(const row_format *format, uint64_t *row, uintptr_t text_base, rf_bytes *out,
                       size_t origin) {
    for (size_t i = 0; i < format->text_count; i++) {
        uint64_t *words = row + format->text_words[i];
        if (!is_long_text(words))
            continue;
        rf_text text = long_text(words, text_base);
        words[1] = LONG_TEXT | (out->size - origin);
        copy_padded(bytes_extend(out, text.length), text);
    }
}

// With a format of its own, the loop keeps the ceilings in registers.
ALWAYS_INLINE void hash_words(const packed_rows rows, const uint64_t *ceilings, size_t words,
                              bool has_long_text, uint64_t *restrict hashes) {
    const row_format pair = {.ceilings = (uint64_t[]){ceilings[0], ceilings[words - 1]}};
    for (size_t i = 0; i < rows.count; i++)
        hashes[i] = hash_pair(hashes[i], &pair, packed_row(&rows, i), 0, words, has_long_text);
}

FUSED void rows_hash(const row_format *format, const packed_rows *rows, size_t words,
                     uint64_t *hashes) {
    packed_rows rest = *rows;
    for (size_t i = 0; i < rest.count; i++)
        hashes[i] = FIRST_HASH;
    for (size_t word = 0; word < words; word += 2, rest.data += sizeof(word_pair)) {
        const uint64_t *ceilings = format->ceilings + word;
        if (word + 1 == words)
            hash_words(rest, ceilings, 1, true, hashes);
        else if (rest.has_long_text && ~(ceilings[0] & ceilings[1]))
            hash_words(rest, ceilings, 2, true, hashes);
        else
            hash_words(rest, ceilings, 2, false, hashes);
    }
}
