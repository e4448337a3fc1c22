#include "runtime/join/table.h"

#include "udaf/base/memory.h"

enum {
    WORD_KEYS = 32,
    // Up to here a bitmap is no larger than the hash table that it saves.
    SPAN_PER_ROW = 128,
    INDEX_BYTES_PER_ROW = 12, // its key's number, its place, and its key's start
    SLOT_BYTES_PER_ROW = 16,
    // An item of a nested value takes so many times more in memory than as bytes.
    NESTED_GROWTH = 4,
};

static bool suits_bitmap(const join_layout *layout, const held_rows *held, uint64_t row_count) {
    if (layout->key_count != 1 || !key_is_integer(held->columns->type) ||
        layout->null_rules[0] == NULL_EQUALS)
        return false;
    integer_range range = held->key_ranges[0];
    uint64_t most = MAX(SPAN_PER_ROW * row_count, budget_batch_bytes());
    return !range_is_empty(range) && range_span(range) < MIN(most, UINT32_MAX - 1);
}

uint64_t join_table_need(const join_layout *layout, const held_rows *held) {
    uint64_t per_row = INDEX_BYTES_PER_ROW + 8 * held->adds_numbers, copies = 1;
    bool is_dense = suits_bitmap(layout, held, held->rows);
    if (!is_dense) {
        per_row += SLOT_BYTES_PER_ROW + 8 * layout->key_format.words;
        copies += layout->key_format.text_count > 0;
    }
    for (size_t i = 0; i < held->width; i++) {
        const rf_type *type = held->columns[i].type;
        per_row += type_has_contents(type) ? sizeof(rf_text) : 0;
        copies = type_is_nested(type) ? NESTED_GROWTH : copies;
    }
    uint64_t bitmap = is_dense ? range_span(held->key_ranges[0]) / WORD_KEYS * sizeof(key_word) : 0;
    return held->bytes * copies + held->rows * per_row + bitmap;
}

// ---- Integers that lie close together ----

// The bit at `span` stays clear, and stands for NULL and for all outside the range.
VECTORISED static void place_in_bitmap(const join_table *table, const rf_batch *rows,
                                       uint32_t *restrict places) {
    const uint64_t *values = rows->columns->values, lowest = table->lowest, span = table->span;
    const uint8_t *nulls = rows->columns->nulls;
    const size_t count = rows->count;
    for (size_t row = 0; row < count; row++)
        places[row] = (uint32_t)MIN(values[row] - lowest, span);
    for (size_t row = 0; nulls && row < count; row++)
        places[row] = nulls[row] ? (uint32_t)span : places[row];
}

// Returns how many keys there are.
VECTORISED static size_t count_bits(join_table *table) {
    key_word *words = table->words;
    size_t last = table->span / WORD_KEYS;
    uint32_t count = 0;
    words[last].is_key &= ~(UINT32_C(1) << table->span % WORD_KEYS);
    for (size_t i = 0; i <= last; i++) {
        words[i].keys_before = count;
        count += (uint32_t)__builtin_popcount(words[i].is_key);
    }
    return count;
}

// Turns places into key numbers.
VECTORISED static void number_places(const key_word *words, uint32_t *restrict keys, size_t count) {
    enum { AHEAD = 32 };
    for (size_t row = 0; row < count; row++) {
        __builtin_prefetch(&words[keys[MIN(row + AHEAD, count - 1)] / WORD_KEYS]);
        key_word word = words[keys[row] / WORD_KEYS];
        uint32_t up_to_key = word.is_key << (WORD_KEYS - 1 - keys[row] % WORD_KEYS);
        uint32_t is_absent = (up_to_key >> (WORD_KEYS - 1)) - 1;
        keys[row] = (word.keys_before + (uint32_t)__builtin_popcount(up_to_key) - 1) | is_absent;
    }
}

// ---- Any keys ----

// Gives NO_GROUP for a row that matches nothing.
static void number_by_hash(join_table *table, const rf_batch *rows, bool inserts, uint32_t *keys) {
    if (table->layout->key_count == 0) {
        memset(keys, 0, rows->count * sizeof *keys);
        return;
    }
    (inserts ? group_table_insert : group_table_find)(&table->hashed, rows->columns, rows->count,
                                                      keys);
    bool has_null_key[BATCH_ROWS];
    if (find_null_keys(table->layout, rows, has_null_key))
        for (size_t row = 0; row < rows->count; row++)
            keys[row] |= -(uint32_t)has_null_key[row];
}

static rf_status open_columns(join_table *table, source_list used, join_side side,
                              const held_rows *held, rf_error *error) {
    for (const column_source *source = used.items; source < used.items + used.count; source++)
        if (source->side == side && !table->columns[source->slot].values.columns)
            RF_TRY(built_column_open(&table->columns[source->slot], &held->columns[source->slot],
                                     table->capacity, error));
    return RF_OK;
}

rf_status join_table_open(join_table *table, const join_layout *layout, join_side side,
                          const held_rows *held, size_t row_count, rf_error *error) {
    size_t width = layout->gives_pairs ? held_width(held) : layout->sides[side].tested_width;
    *table = (join_table){layout, NEW_ARRAY(built_column, width), width, .capacity = row_count,
                          .hashed = group_table_new(&layout->key_format, 0)};
    RF_TRY(open_columns(table, layout->tested, side, held, error));
    if (layout->gives_pairs)
        RF_TRY(open_columns(table, layout->output, side, held, error));
    bool lists_rows = layout->gives_pairs || layout->residual || layout->sides[side].lone;
    if (lists_rows && !(table->row_keys = memory_try_allocate(row_count * sizeof(uint32_t))))
        return memory_refused(error);
    if (!suits_bitmap(layout, held, row_count))
        return RF_OK;
    table->lowest = (uint64_t)held->key_ranges[0].lowest;
    table->span = range_span(held->key_ranges[0]) + 1;
    table->words = memory_try_zeroed((table->span / WORD_KEYS + 1) * sizeof(key_word));
    return table->words ? RF_OK : memory_refused(error);
}

void join_table_release(join_table *table) {
    for (size_t i = 0; i < table->width; i++)
        built_column_release(&table->columns[i]);
    group_table_release(&table->hashed);
    void *arrays[] = {table->columns, table->words, table->row_keys, table->starts, table->listed};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        memory_free(arrays[i]);
    *table = (join_table){0};
}

rf_status join_table_add(join_table *table, const rf_batch *rows, rf_error *error) {
    uint32_t unkept[BATCH_ROWS], *keys = table->row_keys ? table->row_keys + table->count : unkept;
    if (table->words) {
        place_in_bitmap(table, rows, keys);
        for (size_t row = 0; row < rows->count; row++)
            table->words[keys[row] / WORD_KEYS].is_key |= UINT32_C(1) << keys[row] % WORD_KEYS;
    } else {
        // While nearly all keys are new, the rest are taken to be, which saves growing in steps.
        bool are_new = table->hashed.rows.count > table->count / 8 * 7;
        RF_TRY(group_table_reserve(&table->hashed,
                                   are_new ? table->capacity - table->count : rows->count, error));
        number_by_hash(table, rows, true, keys);
    }
    for (size_t i = 0; i < table->width; i++)
        RF_TRY(built_column_add(&table->columns[i], &rows->columns[i], rows->count, error));
    table->count += rows->count;
    return RF_OK;
}

static rf_status list_rows(join_table *table, const uint32_t *keys, size_t key_count,
                           rf_error *error) {
    size_t count = table->count, with_key = 0, in_place = 0;
    for (size_t row = 0; row < count; row++) {
        with_key += keys[row] != NO_GROUP;
        in_place += keys[row] == row;
    }
    if (in_place == with_key)
        return RF_OK;
    uint32_t *listed = table->listed = memory_try_allocate(with_key * sizeof *listed);
    if (!listed)
        return memory_refused(error);
    if (table->words && with_key == key_count) {
        for (size_t row = 0; row < count; row++)
            if (keys[row] != NO_GROUP)
                listed[keys[row]] = (uint32_t)row;
        return RF_OK;
    }
    uint32_t *starts = table->starts = memory_try_zeroed((key_count + 1) * sizeof *starts);
    if (!starts)
        return memory_refused(error);
    for (size_t row = 0; row < count; row++)
        if (keys[row] != NO_GROUP)
            starts[keys[row]]++;
    for (size_t key = 0; key < key_count; key++)
        starts[key + 1] += starts[key];
    for (size_t row = count; row-- > 0;)
        if (keys[row] != NO_GROUP)
            listed[--starts[keys[row]]] = (uint32_t)row;
    return RF_OK;
}

rf_status join_table_index(join_table *table, rf_error *error) {
    size_t key_count = table->words ? count_bits(table) : MAX(table->hashed.rows.count, 1);
    if (!table->row_keys)
        return RF_OK;
    if (table->words)
        number_places(table->words, table->row_keys, table->count);
    RF_TRY(list_rows(table, table->row_keys, key_count, error));
    memory_free(table->row_keys);
    table->row_keys = NULL;
    return RF_OK;
}

size_t join_table_find(join_table *table, const rf_batch *rows, uint32_t *found, uint32_t *keys) {
    if (table->count == 0)
        return 0;
    if (table->words) {
        place_in_bitmap(table, rows, keys);
        number_places(table->words, keys, rows->count);
    } else {
        number_by_hash(table, rows, false, keys);
    }
    size_t count = 0;
    for (size_t row = 0, end = rows->count; row < end; row++) {
        uint32_t key = keys[row];
        found[count] = (uint32_t)row;
        keys[count] = key;
        count += key != NO_GROUP;
    }
    return count;
}
