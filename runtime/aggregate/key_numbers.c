#include "runtime/aggregate/key_numbers.h"

// Past this many values a column is numbered anew, as a sorted one must be.
enum { MOST_NUMBERS = 1 << 16, BYTES_PER_NUMBER = 128 };

void key_numbers_release(key_numbers *self) {
    for (size_t i = 0; i < MOST_INDEXED_COLUMNS; i++) {
        group_table_release(&self->columns[i].values);
        bytes_release(&self->columns[i].numbers);
    }
    arena_release(&self->arena);
    *self = (key_numbers){0};
}

size_t key_numbers_size(const key_numbers *self) {
    size_t size = 0;
    for (size_t i = 0; i < MOST_INDEXED_COLUMNS; i++)
        if (self->columns[i].kind == NUMBERING_BY_CODES)
            size += group_table_size(&self->columns[i].values) + self->columns[i].numbers.capacity;
    return size;
}

static size_t most_numbers(void) {
    return MIN(MOST_NUMBERS, budget_buffer_bytes() / BYTES_PER_NUMBER);
}

static const coded_vector *codes_of(const scanned_batch *scanned, const rf_vector *key) {
    for (const coded_vector *coded = scanned->coded; coded < scanned->coded + scanned->coded_count;
         coded++)
        if (coded->vector.values == key->values && coded->vector.nulls == key->nulls &&
            coded->dictionary->dictionary_size <= most_numbers())
            return coded;
    return NULL;
}

static void number_dictionary(column_numbers *column, const column_values *dictionary,
                              group_table *table) {
    if (column->values.rows.count > most_numbers() ||
        column->values.texts.size > budget_buffer_bytes()) {
        group_table_release(&column->values);
        key_index_release(&table->number_index);
    }
    column->numbers.size = 0;
    for (size_t first = 0; first < dictionary->dictionary_size; first += BATCH_ROWS) {
        size_t count = MIN(dictionary->dictionary_size - first, BATCH_ROWS);
        rf_vector entries = vector_from(&dictionary->vector, first);
        vector_drop_unused_nulls(&entries, count);
        group_table_insert(&column->values, &entries, count,
                           bytes_extend(&column->numbers, count * sizeof(uint32_t)));
    }
}

// A column keeps to the way in which it was first numbered.
static bool can_number(key_numbers *self, column_numbers *column, const rf_vector *key,
                       const coded_vector *coded) {
    if (column->kind == NUMBERING_UNDECIDED && coded) {
        column->kind = NUMBERING_BY_CODES;
        column->format = row_format_new(&self->arena, &key->type, 1, true);
        column->values = group_table_new(&column->format, 0);
    } else if (column->kind == NUMBERING_UNDECIDED && key_is_indexable(key->type)) {
        column->kind = NUMBERING_BY_VALUE;
    }
    return coded || column->kind == NUMBERING_BY_VALUE;
}

const rf_vector *key_numbers_find(key_numbers *self, const scanned_batch *scanned,
                                  group_table *table, const rf_vector *keys, size_t count,
                                  rf_arena *arena) {
    size_t width = table->format->column_count;
    if (!scanned || scanned->coded_count == 0 || width > MOST_INDEXED_COLUMNS ||
        !table->index.has_given_up || table->number_index.has_given_up)
        return NULL;
    const coded_vector *coded[MOST_INDEXED_COLUMNS];
    for (size_t i = 0; i < width; i++)
        if (!can_number(self, &self->columns[i], &keys[i], coded[i] = codes_of(scanned, &keys[i])))
            return NULL;
    rf_vector *vectors = arena_copy(arena, keys, width * sizeof *keys);
    for (size_t i = 0; i < width; i++) {
        column_numbers *column = &self->columns[i];
        if (column->kind == NUMBERING_BY_VALUE)
            continue;
        if (column->scan_id != scanned->scan_id ||
            column->dictionary_id != coded[i]->dictionary->dictionary_id)
            number_dictionary(column, coded[i]->dictionary, table);
        column->scan_id = scanned->scan_id;
        column->dictionary_id = coded[i]->dictionary->dictionary_id;
        vectors[i] = vector_new(arena, type_of(RF_BIGINT), count);
        int64_t *restrict values = vectors[i].values;
        const uint32_t *numbers = (const uint32_t *)column->numbers.data, *codes = coded[i]->codes;
        for (size_t row = 0; row < count; row++)
            values[row] = numbers[codes[row]];
    }
    return vectors;
}
