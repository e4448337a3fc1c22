#include "runtime/aggregate/group_table.h"
#include "runtime/aggregate/percentile/selection.h"
#include "udaf/base/random.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

enum { KEY_COLUMNS = 3, KEY_ROWS = 3 * BATCH_ROWS };

static rf_value random_key(rf_arena *arena, rf_kind kind, uint64_t *seed) {
    static const double reals[] = {0.0, -0.0, NAN, -NAN, 1.5, INFINITY};
    rf_value value = {.is_null = random_below(seed, 9) == 0};
    // Lengths on both sides of the 15 bytes that fit in place, differing only in the middle.
    int side = (int)random_below(seed, 22);
    if (kind == RF_STRING)
        value.text = text_of(
            arena_printf(arena, "%*s%*s", side, random_below(seed, 2) ? "" : "x", side, ""));
    else if (kind == RF_DOUBLE)
        value.real = reals[random_below(seed, COUNT_OF(reals))];
    else
        value.bigint = (int64_t)random_below(seed, 5) - 2;
    return value;
}

static bool same_key(const rf_vector *keys, size_t columns, size_t a, size_t b) {
    for (size_t i = 0; i < columns; i++) {
        rf_value x = vector_get(&keys[i], a), y = vector_get(&keys[i], b);
        if (value_compare(keys[i].type, &x, &y))
            return false;
    }
    return true;
}

static void check_against_a_linear_search(const rf_kind *kinds, size_t columns, uint64_t seed) {
    rf_arena arena = {0};
    const rf_type *types[KEY_COLUMNS];
    rf_vector keys[KEY_COLUMNS];
    for (size_t i = 0; i < columns; i++) {
        keys[i] = vector_new_nullable(&arena, types[i] = type_of(kinds[i]), KEY_ROWS);
        for (size_t row = 0; row < KEY_ROWS; row++) {
            rf_value value = random_key(&arena, kinds[i], &seed);
            rf_put(&keys[i], row, &value);
        }
    }
    row_format format = row_format_new(&arena, types, columns, true);
    group_table table = group_table_new(&format, 8);
    static uint32_t before[KEY_ROWS], groups[KEY_ROWS], first_rows[KEY_ROWS];
    size_t distinct = 0;
    for (size_t first = 0; first < KEY_ROWS; first += BATCH_ROWS) {
        rf_batch batch = batch_slice(&arena, &(rf_batch){keys, columns, 0, 0}, first, BATCH_ROWS);
        size_t known = distinct;
        group_table_find(&table, batch.columns, BATCH_ROWS, before + first);
        group_table_insert(&table, batch.columns, BATCH_ROWS, groups + first);
        for (size_t row = first; row < first + BATCH_ROWS; row++) {
            size_t group = 0;
            while (group < distinct && !same_key(keys, columns, first_rows[group], row))
                group++;
            if (group == distinct)
                first_rows[distinct++] = (uint32_t)row;
            if (groups[row] != group || before[row] != (group < known ? group : NO_GROUP))
                cr_assert_fail("row %zu", row);
        }
    }
    group_table_release(&table);
    arena_release(&arena);
}

Test(group_table, numbers_groups_as_a_linear_search_does) {
    const rf_kind shapes[][KEY_COLUMNS] = {{RF_STRING, RF_STRING, RF_BIGINT},
                                           {RF_BIGINT, RF_DOUBLE, RF_STRING}};
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
        for (size_t columns = 1; columns <= KEY_COLUMNS; columns++)
            check_against_a_linear_search(shapes[shape], columns, shape + columns);
}

static int ascending(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return COMPARE(a, b);
}

Test(selection, finds_what_sorting_does) {
    uint64_t seed = 7;
    for (int trial = 0; trial < 500; trial++) {
        uint64_t values[300], sorted[300], places[4], found[4];
        size_t count = 1 + random_below(&seed, COUNT_OF(values));
        uint64_t spread = UINT64_C(1) << random_below(&seed, 12);
        for (size_t i = 0; i < count; i++)
            sorted[i] = values[i] = random_below(&seed, spread);
        for (size_t i = 0; i < COUNT_OF(places); i++)
            places[i] = random_below(&seed, count);
        qsort(sorted, count, sizeof *sorted, ascending);
        qsort(places, COUNT_OF(places), sizeof *places, ascending);
        select_in_memory(values, count, places, COUNT_OF(places), found);
        for (size_t i = 0; i < COUNT_OF(places); i++)
            cr_assert_eq(found[i], sorted[places[i]]);
    }
}
