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
