#include "runtime/join/table.h"

#include "runtime/scan/key_set.h"
#include "udaf/base/context.h"

enum {
    WORD_KEYS = 32,
    // Up to here a bitmap is no larger than the hash table that it saves.
    SPAN_PER_ROW = 128,
    // Slots, key numbers, starts and listed rows.
    INDEX_BYTES_PER_ROW = 28,
    // An item of a nested value takes so many times more in memory than as bytes.
    NESTED_GROWTH = 4,
};

uint64_t join_table_need(const join_layout *layout, const held_rows *held) {
    uint64_t per_row = INDEX_BYTES_PER_ROW + 8 * (layout->key_format.words + held->adds_numbers);
    uint64_t copies = layout->key_format.text_count > 0 ? 2 : 1;
    for (size_t i = 0; i < held->width; i++) {
        const rf_type *type = held->columns[i].type;
        per_row += type->kind == RF_STRING || type_is_nested(type) ? sizeof(rf_text) : 0;
        copies = type_is_nested(type) ? NESTED_GROWTH : copies;
    }
    return held->bytes * copies + held->rows * per_row;
}

rf_status join_table_open(join_table *table, const join_layout *layout, join_side side,
                          const held_rows *held, size_t row_count, rf_error *error) {
    size_t width = layout->gives_pairs ? held_width(held) : layout->sides[side].tested_width;
    *table = (join_table){.layout = layout,
                          .rows = row_table_new(held->columns, width),
                          .hashed = group_table_new(&layout->key_format, 0)};
    return row_table_reserve(&table->rows, row_count, error);
}

void join_table_release(join_table *table) {
    row_table_release(&table->rows);
    group_table_release(&table->hashed);
    memory_free(table->words);
    memory_free(table->starts);
    memory_free(table->listed);
    *table = (join_table){0};
}

void join_table_add(join_table *table, const rf_batch *rows) {
    row_table_append(&table->rows, rows);
}

// ---- Integers that lie close together ----

typedef struct {
    int64_t lowest, highest;
    bool ascends; // strictly, and without a NULL
} key_spread;

VECTORISED static key_spread measure_spread(const rf_vector *column, size_t count) {
    const int64_t *values = column->values;
    const uint8_t *nulls = column->nulls;
    int64_t lowest = INT64_MAX, highest = INT64_MIN, descents = nulls != NULL;
    for (size_t row = 1; !nulls && row < count; row++)
        descents |= values[row - 1] >= values[row];
    if (!descents)
        return (key_spread){values[0], values[count - 1], true};
    for (size_t row = 0; row < count; row++) {
        bool is_null = nulls && nulls[row];
        lowest = MIN(lowest, is_null ? INT64_MAX : values[row]);
        highest = MAX(highest, is_null ? INT64_MIN : values[row]);
    }
    return (key_spread){lowest, highest, false};
}

static bool suits_bitmap(join_table *table, bool *ascends) {
    const rf_vector *column = table->rows.columns;
    if (table->layout->key_count != 1 || !key_is_integer(column->type) ||
        (column->nulls && table->layout->null_rules[0] == NULL_EQUALS))
        return false;
    key_spread spread = measure_spread(column, table->rows.count);
    table->lowest = (uint64_t)spread.lowest;
    table->span = (uint64_t)spread.highest - table->lowest;
    if (spread.lowest > spread.highest ||
        table->span > MAX(SPAN_PER_ROW * table->rows.count, budget_batch_bytes()))
        return false;
    table->span++;
    *ascends = spread.ascends;
    return true;
}

// Returns how many keys there are. The bit at `span` stays clear, and stands for all outside.
VECTORISED static size_t fill_bitmap(join_table *table) {
    const uint64_t *values = table->rows.columns->values, lowest = table->lowest;
    const uint8_t *nulls = table->rows.columns->nulls;
    key_word *words = table->words;
    for (size_t row = 0, count = table->rows.count; row < count; row++) {
        uint64_t offset = values[row] - lowest;
        if (!nulls || !nulls[row])
            words[offset / WORD_KEYS].is_key |= UINT32_C(1) << offset % WORD_KEYS;
    }
    uint32_t count = 0;
    for (size_t i = 0, last = table->span / WORD_KEYS; i <= last; i++) {
        words[i].keys_before = count;
        count += (uint32_t)__builtin_popcount(words[i].is_key);
    }
    return count;
}

VECTORISED static void number_by_bitmap(const join_table *table, const rf_batch *rows,
                                        uint32_t *restrict keys) {
    const uint64_t *values = rows->columns->values, lowest = table->lowest, span = table->span;
    const key_word *words = table->words;
    const size_t count = rows->count;
    for (size_t row = 0; row < count; row++) {
        uint64_t offset = MIN(values[row] - lowest, span);
        key_word word = words[offset / WORD_KEYS];
        uint32_t up_to_key = word.is_key << (WORD_KEYS - 1 - offset % WORD_KEYS);
        uint32_t is_absent = (up_to_key >> (WORD_KEYS - 1)) - 1;
        keys[row] = (word.keys_before + (uint32_t)__builtin_popcount(up_to_key) - 1) | is_absent;
    }
    const uint8_t *nulls = rows->columns->nulls;
    for (size_t row = 0; nulls && row < count; row++)
        keys[row] |= -(uint32_t)nulls[row];
}

// ---- Any keys ----

// Gives NO_GROUP for a row that matches nothing.
static void number_keys(join_table *table, const rf_batch *rows, bool inserts, uint32_t *keys) {
    if (table->words) {
        number_by_bitmap(table, rows, keys);
        return;
    }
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

static rf_status number_all_keys(join_table *table, uint32_t *keys, rf_error *error) {
    rf_batch all = row_table_rows(&table->rows);
    rf_arena scratch = {0};
    rf_status status = RF_OK;
    for (size_t first = 0; first < all.count && status == RF_OK; first += BATCH_ROWS) {
        arena_reset(&scratch);
        rf_batch rows = batch_slice(&scratch, &all, first, MIN(all.count - first, BATCH_ROWS));
        // While most keys are new, the rest are taken to be new too, which saves growing in steps.
        size_t expected = 2 * table->hashed.rows.count > first ? all.count - first : rows.count;
        if ((status = context_check(error)) == RF_OK &&
            (status = group_table_reserve(&table->hashed, expected, error)) == RF_OK)
            number_keys(table, &rows, true, keys + first);
    }
    arena_release(&scratch);
    return status;
}

static rf_status list_rows(join_table *table, const uint32_t *keys, size_t key_count,
                           rf_error *error) {
    size_t count = table->rows.count, with_key = 0, in_place = 0;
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

rf_status join_table_index(join_table *table, bool lists_rows, rf_error *error) {
    size_t key_count = 1;
    bool ascends;
    if (table->rows.count == 0)
        return RF_OK;
    if (suits_bitmap(table, &ascends)) {
        table->words = memory_try_zeroed((table->span / WORD_KEYS + 1) * sizeof(key_word));
        if (!table->words)
            return memory_refused(error);
        key_count = fill_bitmap(table);
        if (ascends || !lists_rows)
            return RF_OK;
    }
    uint32_t *keys = memory_try_allocate(table->rows.count * sizeof *keys);
    rf_status status = keys ? number_all_keys(table, keys, error) : memory_refused(error);
    if (status == RF_OK && lists_rows)
        status = list_rows(table, keys, MAX(key_count, table->hashed.rows.count), error);
    memory_free(keys);
    return status;
}

size_t join_table_find(join_table *table, const rf_batch *rows, uint32_t *found, uint32_t *keys) {
    if (table->rows.count == 0)
        return 0;
    number_keys(table, rows, false, keys);
    size_t count = 0;
    for (size_t row = 0, end = rows->count; row < end; row++) {
        uint32_t key = keys[row];
        found[count] = (uint32_t)row;
        keys[count] = key;
        count += key != NO_GROUP;
    }
    return count;
}
