// What the names in an expression can mean.
#pragma once

#include "jobs/sql/bind/context.h"

// An item of the SELECT list.
typedef struct {
    const ast_expression *node;
    const char *name;
    bool is_alias;
} select_item;

typedef enum {
    ALIASES_LAST,
    ALIASES_AFTER_KEYS, // HAVING
    ALIASES_FIRST,      // ORDER BY
} alias_priority;

// The lambdas around an expression, from the innermost out.
typedef struct lambda_chain {
    const ast_expression *node;
    const struct lambda_chain *outer;
} lambda_chain;

typedef struct scope {
    binder *binder;
    const relation *input;
    name_list column_index, item_index;
    const select_item *items; // those whose aliases are visible
    size_t item_count;
    alias_priority aliases;
    ast_list windows;          // of the WINDOW clause
    struct grouping *grouping; // once GROUP BY is bound
    const char *clause;        // for one that takes no aggregates: "WHERE"
    const struct scope *outer; // around the subquery that this is in; may be NULL
    expression_set *taken;     // in such an outer scope: the values that the subquery uses
    const lambda_chain *lambdas;
} scope;

// `input` may be NULL.
scope scope_new(binder *binder, const relation *input, const char *clause);

void scope_set_items(scope *names, const select_item *items, size_t count);

const expression *scope_column_at(const scope *names, size_t position);
// The hidden column behind input_file_name(), or NULL.
const expression *scope_file_name(const scope *names);
// The reason that a plain column's text must not be taken for numbers or dates, or NULL.
const text_fallback *scope_fallback(const scope *names, const expression *value);

// `table` may be NULL.
bool scope_has_column(const scope *names, const char *table, const char *name);
// Whether a column or a visible alias has the name.
bool scope_has_name(const scope *names, const char *name);
// Other dialects take "text" for a name, so this AST_STRING must not spell one in that way.
MUST_CHECK rf_status check_quoted_name(const scope *names, const ast_expression *string);

// For an AST_COLUMN or an AST_FIELD.
COLLECTIVE MUST_CHECK rf_status bind_name(const scope *names, const ast_expression *name,
                                          const expression **out);
// The value of a SELECT item, which sees the aliases before it.
COLLECTIVE MUST_CHECK rf_status bind_item(const scope *names, size_t index, const expression **out);
// The item that a whole number stands for, counting from 1; else 0.
size_t item_position(const scope *names, const ast_expression *node);
// For GROUP BY 1 and ORDER BY 1; any other node is bound as an expression.
COLLECTIVE MUST_CHECK rf_status bind_key(const scope *names, const ast_expression *node,
                                         const expression **out);

select_item item_at_position(const scope *names, sql_span span, size_t position);
// Adds an item for each column of an AST_STAR.
COLLECTIVE MUST_CHECK rf_status expand_star(const scope *names, const ast_expression *star,
                                            select_item **items, size_t *count);
