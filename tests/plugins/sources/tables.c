// Aggregates whose buffers grow. With FAULT 0 they are right; each other FAULT needs many rows.
#include <math.h>
#include <rankfold.h>
#include <stdlib.h>

// ---- An exact count of distinct numbers, in a hash table ----

typedef struct {
    uint64_t *slots; // a number plus one
    size_t capacity, count;
} table;

static rf_status insert(rf_call *call, table *set, uint64_t key) {
    if (2 * set->count >= set->capacity) {
        table grown = {.capacity = set->capacity ? 2 * set->capacity : 8};
        RF_TRY(rf_resize(call, (void **)&grown.slots, 8 * grown.capacity));
        memset(grown.slots, 0, 8 * grown.capacity);
        for (size_t i = 0; i < set->capacity; i++)
            if (set->slots[i])
                RF_TRY(insert(call, &grown, set->slots[i]));
        RF_TRY(rf_resize(call, (void **)&set->slots, 0));
        *set = grown;
    }
    size_t at = (key ^ key >> 32) * (0x9e3779b97f4a7c15U + 2 * set->capacity) >> 32;
    while (set->slots[at %= set->capacity] && set->slots[at] != key)
        at++;
    set->count += !set->slots[at];
    set->slots[at] = key;
    return RF_OK;
}

static rf_status add_number(rf_call *call, void *buffer, rf_row row) {
    return insert(call, buffer, ((uint64_t)rf_bigint(row, 0) & INT64_MAX) + 1);
}
RF_UPDATE(update_set, add_number)

static rf_status merge_sets(rf_call *call, void *into, const void *from) {
    const table *other = from;
    for (size_t i = 0; i < (FAULT == 1 ? other->capacity % (1 << 19) : other->capacity); i++)
        if (other->slots[i])
            RF_TRY(insert(call, into, other->slots[i]));
    return RF_OK;
}

static rf_status write_set(rf_call *call, const void *buffer) {
    const table *set = buffer;
    for (size_t i = 0, left = FAULT == 2 ? (uint16_t)set->count : set->count; left > 0; i++)
        if (set->slots[i] && left--)
            RF_TRY(rf_write(call, &set->slots[i], 8));
    return rf_write(call, &(uint64_t){0}, 8);
}

static rf_status read_set(rf_call *call, void *buffer) {
    for (uint64_t key = 0;;) {
        RF_TRY(rf_read(call, &key, 8));
        if (!key)
            return RF_OK;
        RF_TRY(insert(call, buffer, key));
    }
}

static rf_status count_set(rf_call *call, void *buffer, rf_value *result) {
    result->bigint = (int64_t)((table *)buffer)->count;
    return RF_OK;
}

static const rf_function distinct_numbers = {.name = "distinct_numbers",
                                             .arguments = "n BIGINT",
                                             .returns = "BIGINT",
                                             .buffer_size = sizeof(table),
                                             .update = update_set,
                                             .merge = merge_sets,
                                             .evaluate = count_set,
                                             .serialize = write_set,
                                             .deserialize = read_set};

// ---- A median from compactors, as in the KLL sketch: an item of level h stands for 2^h rows ----

enum { LEVELS = 48, LEVEL_ITEMS = 512 };

typedef struct {
    rf_list levels[LEVELS];
    uint64_t coins;
} compactors;

typedef struct {
    double value, weight;
} item;

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static rf_status add_items(rf_call *call, compactors *sketch, int level, const double *items,
                           size_t count) {
    rf_list *list = &sketch->levels[level];
    RF_TRY(rf_list_append(call, list, items, count, sizeof *items));
    if (list->count < LEVEL_ITEMS)
        return RF_OK;
    double *values = list->items;
    size_t pairs = list->count / 2, odd = sketch->coins >> level & 1;
    sketch->coins ^= UINT64_C(1) << level;
    qsort(values, 2 * pairs, sizeof *values, by_value);
    for (size_t i = 0; i < pairs; i++)
        values[i] = values[2 * i + odd];
    RF_TRY(add_items(call, sketch, level + 1, values, pairs));
    values[0] = values[list->count - 1];
    list->count %= 2;
    return RF_OK;
}

static rf_status add_value(rf_call *call, void *buffer, rf_row row) {
    return add_items(call, buffer, 0, &rf_double(row, 0), 1);
}
RF_UPDATE(update_sketch, add_value)

static rf_status merge_sketches(rf_call *call, void *into, const void *from) {
    const rf_list *levels = ((const compactors *)from)->levels;
    for (int level = 0; level < LEVELS; level++)
        RF_TRY(add_items(call, into, FAULT == 3 && level > 3 ? 3 : level, levels[level].items,
                         levels[level].count));
    return RF_OK;
}

static rf_status write_sketch(rf_call *call, const void *buffer) {
    const compactors *sketch = buffer;
    for (int level = 0; level < (FAULT == 4 ? 6 : LEVELS); level++)
        RF_TRY(rf_write_list(call, &sketch->levels[level], sizeof(double)));
    return rf_write(call, &sketch->coins, 8);
}

static rf_status read_sketch(rf_call *call, void *buffer) {
    compactors *sketch = buffer;
    for (int level = 0; level < (FAULT == 4 ? 6 : LEVELS); level++)
        RF_TRY(rf_read_list(call, &sketch->levels[level], sizeof(double)));
    return rf_read(call, &sketch->coins, 8);
}

static rf_status middle(rf_call *call, void *buffer, rf_value *result) {
    const rf_list *levels = ((compactors *)buffer)->levels;
    item *items = rf_allocate(call, LEVELS * LEVEL_ITEMS * sizeof *items), *end = items;
    double total = 0;
    for (int level = 0; level < LEVELS; level++)
        for (size_t i = 0; i < levels[level].count; i++, total += ldexp(1, level))
            *end++ = (item){((double *)levels[level].items)[i], ldexp(1, level)};
    qsort(items, end - items, sizeof *items, by_value);
    result->is_null = end == items;
    for (double below = 0; below < total / 2; below += items++->weight)
        result->real = items->value;
    return RF_OK;
}

static bool ranks_are_near(rf_call *call, const rf_rows *rows, const rf_value *a,
                           const rf_value *b) {
    size_t between = 0;
    for (rf_row row = {rows->arguments, 0}; row.index < rows->count; row.index++)
        between += rf_double(row, 0) > fmin(a->real, b->real) &&
                   rf_double(row, 0) < fmax(a->real, b->real);
    return between <= rows->count / 10;
}

static const rf_function rough_median = {.name = "rough_median",
                                         .arguments = "x DOUBLE",
                                         .returns = "DOUBLE",
                                         .buffer_size = sizeof(compactors),
                                         .update = update_sketch,
                                         .merge = merge_sketches,
                                         .evaluate = middle,
                                         .serialize = write_sketch,
                                         .deserialize = read_sketch,
                                         .agree = ranks_are_near};

RF_PLUGIN(&distinct_numbers, &rough_median)
