// Makes, takes apart and rewrites bound expressions.
#pragma once

#include "runtime/plan/expression_basics.h"
#include "runtime/plan/walk.h"

typedef struct {
    const expression **items;
    size_t count;
} expression_list;

static inline void expression_list_add(rf_arena *arena, expression_list *list,
                                       const expression *item) {
    ARENA_APPEND(arena, list->items, list->count, item);
}

static inline void expression_list_append(rf_arena *arena, expression_list *list,
                                          expression_list more) {
    for (size_t i = 0; i < more.count; i++)
        expression_list_add(arena, list, more.items[i]);
}

// A list of its own, which may grow.
expression_list expression_list_of(rf_arena *arena, const expression *const *items, size_t count);

const expression *expression_bigint(rf_arena *arena, int64_t value);
const expression *expression_boolean(rf_arena *arena, bool value);
const expression *expression_string(rf_arena *arena, const char *value);
const expression *expression_array(rf_arena *arena, const rf_type *element, rf_items values);
const expression *expression_subquery(rf_arena *arena, size_t number, const rf_type *type,
                                      const plan *subquery);
// Copies the operands. `function` is NULL unless it is a call.
const expression *expression_node(rf_arena *arena, expression_kind kind, const rf_type *type,
                                  const bound_function *function, expression_list operands);

// The value of a constant that is not NULL; NULL for anything else.
static inline const rf_value *expression_value(const expression *node) {
    return node->kind == EXPRESSION_CONSTANT && !node->constant.is_null ? &node->constant : NULL;
}

// Whether it computes nothing, so that copies of it cost nothing.
static inline bool expression_is_plain(const expression *node) {
    return node->kind == EXPRESSION_COLUMN || node->kind == EXPRESSION_CONSTANT ||
           node->kind == EXPRESSION_SUBQUERY || node->kind == EXPRESSION_OUTER;
}

// Adds the parts that ANDs join. The condition may be NULL.
void expression_split(rf_arena *arena, const expression *condition, expression_list *parts);
// The AND and the OR of the parts, or NULL if there is none.
const expression *expression_all_of(rf_arena *arena, expression_list parts);
const expression *expression_any_of(rf_arena *arena, expression_list parts);

// For an expression over columns `first` and up: renumbers them from 0.
const expression *expression_shift(rf_arena *arena, const expression *node, size_t first);

// Whether it uses a column from `first` up to, and not including, `end`.
bool expression_uses(const expression *node, size_t first, size_t end);

bool expression_has_subquery(const expression *node);

static inline bool expression_is_deterministic(const expression *node) {
    return !expression_any(node, is_nondeterministic_call, NULL);
}

// Distinct expressions, in the order they were added. Zeroed, it is empty.
typedef struct {
    expression_list list;
    size_t *slots, slot_count;
} expression_set;

#define NOT_IN_SET SIZE_MAX

size_t expression_set_find(const expression_set *set, const expression *node);
// Returns the expression's index, whether it is new or not.
size_t expression_set_add(rf_arena *arena, expression_set *set, const expression *node);
