// Makes up rows, and digests results.
#include "jobs/bench/rows.h"

#include "udaf/base/random.h"
#include "udaf/value/calendar.h"

#include <math.h>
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

// A double's weight comes from all else that precedes it in its row, the key above all.
static void digest_value(result_digest *row, const rf_type *type, const rf_value *value) {
    uint64_t hash = 0;
    bool is_finite_double = !value->is_null && type->kind == RF_DOUBLE && isfinite(value->real);
    if (value->is_null) {
        hash = UINT64_MAX;
    } else if (type_is_nested(type)) {
        for (size_t i = 0; i < value->items.count; i++)
            digest_value(row, type_of_item(type, i), &value->items.values[i]);
    } else if (type->kind == RF_STRING) {
        hash = XXH3_64bits(value->text.data, value->text.length);
    } else if (type->kind == RF_DOUBLE) {
        hash = XXH3_64bits(&(double){double_canonical(value->real)}, sizeof(double));
    } else {
        hash = XXH3_64bits(value, type_width(type));
    }
    row->exact_hash = random_next(&(uint64_t){row->exact_hash ^ hash});
    row->hash_without_doubles =
        random_next(&(uint64_t){row->hash_without_doubles ^ (is_finite_double ? 0 : hash)});
    if (is_finite_double) {
        double weight = 1 + random_fraction(&(uint64_t){row->hash_without_doubles});
        row->weighted_sum += weight * value->real;
        row->weighted_size += weight * fabs(value->real);
    }
}

static void digest_combine(result_digest *digest, const result_digest *more) {
    digest->rows += more->rows;
    digest->exact_hash += more->exact_hash;
    digest->hash_without_doubles += more->hash_without_doubles;
    digest->weighted_sum += more->weighted_sum;
    digest->weighted_size += more->weighted_size;
}

void digest_add(result_digest *digest, const rf_batch *batch) {
    for (size_t index = 0; index < batch->count; index++) {
        result_digest row = {.rows = 1};
        for (size_t i = 0; i < batch->column_count; i++) {
            rf_value value = vector_get(&batch->columns[i], index);
            digest_value(&row, batch->columns[i].type, &value);
        }
        digest_combine(digest, &row);
    }
}

void digest_gather(result_digest *digest, rank_group *ranks) {
    rf_bytes all = {0};
    comm_gather(ranks, (rf_text){(const char *)digest, sizeof *digest}, &all, NULL);
    for (size_t rank = 1; rank < all.size / sizeof *digest; rank++)
        digest_combine(digest, (const result_digest *)all.data + rank);
    bytes_release(&all);
}

result_check digest_compare(const result_digest *found, const result_digest *expected) {
    if (found->rows != expected->rows ||
        found->hash_without_doubles != expected->hash_without_doubles)
        return RESULT_WRONG;
    if (found->exact_hash == expected->exact_hash)
        return RESULT_EXACT;
    return fabs(found->weighted_sum - expected->weighted_sum) <= 1e-10 * expected->weighted_size
               ? RESULT_ROUNDED
               : RESULT_WRONG;
}
