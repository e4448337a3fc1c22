// What the functions on arrays, maps and structs share.
#pragma once

#include "udaf/builtin/scalar/kernel.h"

// Room for a result's items. `out` starts empty, and add_item fills it.
static inline rf_status reserve_items(rf_call *call, uint64_t capacity, rf_items *out) {
    if (UNLIKELY(capacity > 128))
        RF_TRY(check_result_size(call, capacity, sizeof(rf_value)));
    *out = (rf_items){arena_allocate(call_arena(call), capacity * sizeof(rf_value)), 0};
    return RF_OK;
}

ALWAYS_INLINE void add_item(rf_items *out, rf_value item) {
    ((rf_value *)out->values)[out->count++] = item;
}

static inline void add_items(rf_items *out, rf_items items) {
    for (size_t i = 0; i < items.count; i++)
        add_item(out, items.values[i]);
}

static inline size_t total_count(const rf_call *call, rf_row row) {
    size_t total = 0;
    for (size_t n = 0; n < call->argument_count; n++)
        total += rf_nested(row, n).count;
    return total;
}

static inline rf_status concatenate_arguments(rf_call *call, rf_row row, rf_items *out) {
    RF_TRY(reserve_items(call, total_count(call, row), out));
    for (size_t n = 0; n < call->argument_count; n++)
        add_items(out, rf_nested(row, n));
    return RF_OK;
}

// For the entries of a map that is the call's result: no key may be NULL or stand twice.
MUST_CHECK rf_status check_keys(rf_call *call, rf_items entries);

// The element type of an array argument, or the key type of a map.
static inline const rf_type *element_type(const rf_call *call, size_t n) {
    return call->argument_types[n]->children[0];
}

// The index of the first of every `step` items that equals `wanted`; the count if none does.
static inline size_t find_item(const rf_type *type, rf_items items, size_t step, rf_value wanted) {
    size_t index = 0;
    while (index < items.count && value_compare(type, &items.values[index], &wanted) != 0)
        index += step;
    return index;
}
