// Makes of any aggregate one that holds each group's rows, and shows them to it sorted.
#pragma once

#include "udaf/function/bind.h"

typedef struct {
    const rf_type *type;
    bool descending, nulls_first;
} row_order_key;

// It takes the aggregate's arguments, and then the keys. Ties stay in input order.
const bound_function *aggregate_sorted(rf_arena *arena, const bound_function *aggregate,
                                       const row_order_key *keys, size_t key_count);

typedef struct {
    const bound_function *aggregate;
    const row_order_key *keys;
    size_t key_count;
} sorted_call;

// What aggregate_sorted made it from; NULL for any other function.
const sorted_call *as_sorted_call(const bound_function *bound);
