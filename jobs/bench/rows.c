// Makes up rows.
#include "jobs/bench/rows.h"

#include "udaf/base/random.h"
#include "udaf/value/calendar.h"

#include <xxhash.h>

// A million values of each type: doubles from 0 to 1,000, and days and times of 2014 and 2015.
static rf_value made_up_value(rf_arena *arena, rf_kind kind, uint64_t random) {
    enum { VALUES = 1000000, FIRST_DAY = 16071, DAYS = 730 };
    int64_t number = (int64_t)random_below(&random, VALUES);
    switch (kind) {
    case RF_DOUBLE:
        return (rf_value){.real = (double)number / 1000};
    case RF_STRING:
        return (rf_value){.text = text_of(arena_printf(arena, "text %d", (int)number))};
    case RF_DATE:
        return (rf_value){.bigint = FIRST_DAY + number % DAYS};
    case RF_TIMESTAMP:
        return (rf_value){.bigint = FIRST_DAY * MICROS_PER_DAY +
                                    number * (DAYS * MICROS_PER_DAY / VALUES)};
    case RF_BOOLEAN:
        return (rf_value){.boolean = number % 2};
    default:
        return kind == RF_BIGINT ? (rf_value){.bigint = number} : NULL_VALUE;
    }
}

rf_status made_up_push(const made_up_rows *rows, uint64_t first, uint64_t end, row_sink *out) {
    size_t width = rows->input->column_count;
    rf_arena arena = {0};
    rf_status status = RF_OK;
    for (; first < end && status == RF_OK; first += BATCH_ROWS) {
        arena_reset(&arena);
        size_t count = MIN(end - first, BATCH_ROWS);
        rf_vector *columns = ARENA_ARRAY(&arena, rf_vector, width);
        for (size_t i = 0; i < width; i++) {
            const rf_column *column = &rows->input->columns[i];
            bool is_key = i == rows->key_column;
            uint64_t salt = XXH3_64bits_withSeed(&i, sizeof i, rows->seed);
            columns[i] = vector_new_nullable(&arena, column->type, count);
            for (uint64_t row = first; row < first + count; row++) {
                rf_value value = is_key ? (rf_value){.bigint = (int64_t)(row % rows->groups)}
                                        : made_up_value(&arena, column->type->kind, salt + row);
                rf_put(&columns[i], row - first, &value);
            }
            vector_drop_unused_nulls(&columns[i], count);
        }
        status = out->push(out, &(rf_batch){columns, width, count, 0});
    }
    arena_release(&arena);
    return status;
}
