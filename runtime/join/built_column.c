#include "runtime/join/built_column.h"

#include "udaf/base/memory.h"

// Fewer rows stay in the cache as they are, and more codes would not.
enum { FEWEST_CODED_ROWS = 16384, MOST_CODES = 4096 };

rf_status built_column_open(built_column *column, const rf_column *description, size_t capacity,
                            rf_error *error) {
    *column = (built_column){row_table_new(description, 1), .capacity = capacity};
    if (description->type->kind != RF_STRING || capacity < FEWEST_CODED_ROWS)
        return row_table_reserve(&column->values, capacity, error);
    row_format *format = ARENA_NEW(&column->arena, row_format);
    *format = row_format_new(&column->arena, &description->type, 1, true);
    column->dictionary = group_table_new(format, 0);
    column->codes = memory_try_allocate(capacity * sizeof *column->codes);
    return column->codes ? RF_OK : memory_refused(error);
}

void built_column_release(built_column *column) {
    row_table_release(&column->values);
    memory_free(column->codes);
    group_table_release(&column->dictionary);
    arena_release(&column->arena);
}

static void append_values(row_table *table, const rf_vector *values, size_t count) {
    row_table_append(table, &(rf_batch){values, 1, count, 0});
}

static rf_status give_up_codes(built_column *column, rf_error *error) {
    built_column plain = {row_table_new(&(rf_column){"", column->values.columns->type}, 1),
                          .count = column->count, .capacity = column->capacity};
    rf_status status = row_table_reserve(&plain.values, plain.capacity, error);
    rf_arena scratch = {0};
    for (size_t first = 0; status == RF_OK && first < plain.count; first += BATCH_ROWS) {
        uint32_t rows[BATCH_ROWS];
        size_t count = MIN(plain.count - first, BATCH_ROWS);
        for (size_t i = 0; i < count; i++)
            rows[i] = (uint32_t)(first + i);
        arena_reset(&scratch);
        rf_vector values = built_column_gather(&scratch, column, rows, count);
        append_values(&plain.values, &values, count);
    }
    arena_release(&scratch);
    built_column_release(column);
    *column = plain;
    return status;
}

static void add_codes(built_column *column, const rf_vector *values, size_t count) {
    uint32_t codes[BATCH_ROWS];
    group_table_insert(&column->dictionary, values, count, codes);
    for (size_t row = 0; row < count; row++)
        column->codes[column->count + row] = (uint16_t)codes[row];
    for (size_t row = 0; column->values.count < column->dictionary.rows.count; row++) {
        rf_vector value = vector_from(values, row);
        if (codes[row] == column->values.count)
            append_values(&column->values, &value, 1);
    }
}

rf_status built_column_add(built_column *column, const rf_vector *values, size_t count,
                           rf_error *error) {
    if (column->capacity == 0)
        return RF_OK;
    if (column->codes)
        add_codes(column, values, count);
    else
        append_values(&column->values, values, count);
    column->count += count;
    bool has_too_many = column->values.count > MOST_CODES || column->values.contents.size > MIB;
    return column->codes && has_too_many ? give_up_codes(column, error) : RF_OK;
}

rf_vector built_column_gather(rf_arena *arena, const built_column *column, const uint32_t *rows,
                              size_t count) {
    uint32_t codes[BATCH_ROWS];
    for (size_t i = 0; column->codes && i < count; i++)
        codes[i] = column->codes[rows[i]];
    return vector_gather(arena, column->values.columns, column->codes ? codes : rows, count);
}
