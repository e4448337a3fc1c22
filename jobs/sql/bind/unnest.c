// Rewrites a correlated subquery so that it runs once for all outer rows.
//
// Conditions on outer values are carried upwards, to become the condition of a join. Equalities
// pass an aggregate as more keys. Below any node that they cannot pass, the rows are joined with
// the domain, the distinct outer values, which from there on are columns like any other.
#include "jobs/sql/bind/unnest.h"

const expression *expression_outer(rf_arena *arena, size_t number, const rf_type *type) {
    expression outer = {EXPRESSION_OUTER, type, .column = number};
    return arena_copy(arena, &outer, sizeof outer);
}

bool is_outer(void *context, const expression *node) {
    (void)context;
    return node->kind == EXPRESSION_OUTER;
}

typedef struct {
    expression_kind kind;
    const expression **values;
} substitution;

static const expression *substitute(void *context, const expression *node) {
    const substitution *wanted = context;
    return node->kind == wanted->kind ? wanted->values[node->column] : NULL;
}

const expression *expression_substitute(rf_arena *arena, const expression *node,
                                        expression_kind kind, expression_list values) {
    return expression_rewrite(arena, node, substitute, &(substitution){kind, values.items});
}

// Whether it must not be evaluated before the rows have met the outer ones.
static bool needs_outer_rows(const unnested *rows, const expression *value) {
    return has_outer(value) || (rows->conditions.count && expression_may_fail(value));
}

// An expression of a node whose input has been unnested.
static const expression *over_rows(rf_arena *arena, const unnested *rows, const expression *value) {
    value = expression_substitute(arena, value, EXPRESSION_COLUMN, rows->values);
    return rows->outer.count ? expression_substitute(arena, value, EXPRESSION_OUTER, rows->outer)
                             : value;
}

typedef struct {
    rf_arena *arena;
    const unnested *rows;
} node_move;

static const expression *move_expression(void *context, const expression *value) {
    const node_move *move = context;
    return over_rows(move->arena, move->rows, value);
}

const expression *beside_outer_rows(const outer_rows *outer, const expression *value) {
    rf_arena *arena = outer->binder->arena;
    value = expression_shift(arena, value, -outer->input->column_count);
    return expression_substitute(arena, value, EXPRESSION_OUTER, outer->operands);
}

expression_list unnested_conditions(const outer_rows *outer, const unnested *rows) {
    expression_list conditions = {0};
    for (size_t i = 0; i < rows->conditions.count; i++)
        expression_list_add(outer->binder->arena, &conditions,
                            beside_outer_rows(outer, rows->conditions.items[i]));
    return conditions;
}

// ---- The domain ----

static rf_status add_same(outer_rows *outer, const expression *a, const expression *b,
                          expression_list *conditions) {
    scope nothing = scope_new(outer->binder, NULL, NULL);
    expression_list_add(outer->binder->arena, conditions, NULL);
    return make_builtin(&nothing, outer->span, "<=>", EXPRESSIONS(a, b),
                        &conditions->items[conditions->count - 1]);
}

rf_status set_outer(outer_rows *outer, unnested *rows, expression_list columns) {
    rows->outer = columns;
    rows->conditions = (expression_list){0};
    for (size_t i = 0; i < columns.count; i++)
        RF_TRY(add_same(outer, columns.items[i],
                        expression_outer(outer->binder->arena, i, columns.items[i]->type),
                        &rows->conditions));
    return RF_OK;
}

static rf_status join_with_domain(outer_rows *outer, unnested *rows) {
    binder *binder = outer->binder;
    rf_arena *arena = binder->arena;
    if (reads_stream(binder, outer->input))
        return refuse(binder, outer->span, "this subquery would wait for the stream's end",
                      "let it use the stream's columns only in equalities of its WHERE");
    if (!outer->domain) {
        expression_list guard = {&outer->guard, outer->guard != NULL};
        outer->domain =
            node_distinct(arena, node_project(arena, node_filter(arena, outer->input, guard),
                                              outer->operands, NULL));
    }
    expression_list columns = node_columns(arena, outer->domain);
    outer_rows domain = {binder, .input = outer->domain, .operands = columns};
    rows->plan = node_join(arena, rows->is_single ? JOIN_SINGLE : JOIN_INNER, outer->domain,
                           rows->plan, unnested_conditions(&domain, rows));
    expression_list values = {0};
    for (size_t i = 0; i < rows->values.count; i++)
        expression_list_add(arena, &values, beside_outer_rows(&domain, rows->values.items[i]));
    rows->values = values;
    rows->is_single = false;
    return set_outer(outer, rows, columns);
}

rf_status meet_outer_rows(outer_rows *outer, unnested *rows) {
    return rows->outer.count ? RF_OK : join_with_domain(outer, rows);
}

rf_status unnested_compute(outer_rows *outer, unnested *rows) {
    rf_arena *arena = outer->binder->arena;
    bool needs_domain = rows->is_single, are_columns = true;
    for (size_t i = 0; i < rows->values.count; i++)
        needs_domain = needs_domain || needs_outer_rows(rows, rows->values.items[i]);
    if (needs_domain)
        RF_TRY(meet_outer_rows(outer, rows));
    expression_list all = node_columns(arena, rows->plan), values = {0};
    for (size_t i = 0; i < rows->values.count; i++) {
        const expression *value = rows->values.items[i];
        if (value->kind != EXPRESSION_COLUMN) {
            expression_list_add(arena, &all, value);
            value = expression_column(arena, all.count - 1, value->type);
            are_columns = false;
        }
        expression_list_add(arena, &values, value);
    }
    rows->plan = are_columns ? rows->plan : node_project(arena, rows->plan, all, NULL);
    rows->values = values;
    rows->is_computed = false;
    return RF_OK;
}

rf_status unnest_input(outer_rows *outer, const plan *node, size_t child, unnested *rows) {
    RF_TRY(unnest(outer, node->children[child], rows));
    return unnested_compute(outer, rows);
}

bool node_needs_outer_rows(const plan *node, const unnested *rows) {
    return node_any(node, is_outer, NULL) ||
           (rows->conditions.count && node_any(node, step_may_fail, NULL));
}

plan *node_over_rows(rf_arena *arena, const plan *node, const unnested *rows) {
    plan *moved = node_copy(arena, node);
    node_rewrite(arena, moved, move_expression, &(node_move){arena, rows});
    return moved;
}

rf_status move_node(outer_rows *outer, const plan *node, unnested *rows, plan **moved) {
    if (node_needs_outer_rows(node, rows))
        RF_TRY(meet_outer_rows(outer, rows));
    *moved = node_over_rows(outer->binder->arena, node, rows);
    return RF_OK;
}

// ---- Each kind of node ----

void add_conditions(rf_arena *arena, unnested *rows, const expression *condition) {
    expression_list parts = {0}, now = {0};
    expression_split(arena, over_rows(arena, rows, condition), &parts);
    for (size_t i = 0; i < parts.count; i++) {
        bool waits = !rows->outer.count && needs_outer_rows(rows, parts.items[i]);
        expression_list_add(arena, waits ? &rows->conditions : &now, parts.items[i]);
    }
    rows->plan = node_filter(arena, rows->plan, now);
}

static rf_status unnest_projection(outer_rows *outer, const plan *node, unnested *rows) {
    rf_arena *arena = outer->binder->arena;
    RF_TRY(unnest(outer, node->children[0], rows));
    // A value is written out where it is used, but not from one projection into the next.
    bool computes = false, is_random = false;
    for (size_t i = 0; i < node->column_count; i++)
        computes = computes || !expression_is_plain(node->project.expressions[i]);
    for (size_t i = 0; i < rows->values.count; i++)
        is_random = is_random || !expression_is_deterministic(rows->values.items[i]);
    if (is_random || (computes && rows->is_computed))
        RF_TRY(unnested_compute(outer, rows));
    expression_list values = {0};
    for (size_t i = 0; i < node->column_count; i++)
        expression_list_add(arena, &values, over_rows(arena, rows, node->project.expressions[i]));
    rows->values = values;
    rows->is_computed = rows->is_computed || computes;
    return RF_OK;
}

void take_new_columns(rf_arena *arena, unnested *rows, const plan *node, bool keeps_values) {
    expression_list values = {0}, all = node_columns(arena, node);
    if (keeps_values)
        expression_list_append(arena, &values, rows->values);
    for (size_t i = rows->plan->column_count; i < all.count; i++)
        expression_list_add(arena, &values, all.items[i]);
    rows->plan = node;
    rows->values = values;
}

static rf_status unnest_sort(outer_rows *outer, const plan *node, unnested *rows) {
    rf_arena *arena = outer->binder->arena;
    RF_TRY(unnest_input(outer, node, 0, rows));
    sort_key *keys = arena_copy(arena, node->sort.keys, node->sort.key_count * sizeof *keys);
    for (size_t i = 0; i < node->sort.key_count; i++)
        keys[i].column = rows->values.items[keys[i].column]->column;
    plan *sort = node_over(arena, PLAN_SORT, rows->plan, NULL, 0);
    sort->sort = (plan_sort){keys, node->sort.key_count, NO_LIMIT};
    sort->needs_ordered_input = true;
    rows->plan = sort;
    return RF_OK;
}

static rf_status unnest_generator(outer_rows *outer, const plan *node, unnested *rows) {
    rf_arena *arena = outer->binder->arena;
    size_t width = node->children[0]->column_count;
    plan *moved;
    RF_TRY(unnest_input(outer, node, 0, rows));
    RF_TRY(move_node(outer, node, rows, &moved));
    plan *made = node_over(arena, PLAN_GENERATE, rows->plan, node->columns + width,
                           node->column_count - width);
    made->generate = moved->generate;
    take_new_columns(arena, rows, made, true);
    return RF_OK;
}

rf_status unnest(outer_rows *outer, const plan *node, unnested *rows) {
    binder *binder = outer->binder;
    if (!is_correlated(binder, node)) {
        *rows = (unnested){node, .values = node_columns(binder->arena, node)};
        return RF_OK;
    }
    RF_TRY(binder_count(binder, outer->span, 1 + node->column_count / 4));
    switch (node->kind) {
    case PLAN_FILTER:
        RF_TRY(unnest_input(outer, node, 0, rows));
        add_conditions(binder->arena, rows, node->filter);
        return RF_OK;
    case PLAN_PROJECT:
        return node->project.list_count == 1 ? unnest_projection(outer, node, rows)
                                             : unnest_grouping_sets(outer, node, rows);
    case PLAN_AGGREGATE:
        return unnest_aggregate(outer, node, rows);
    case PLAN_SORT:
        return unnest_sort(outer, node, rows);
    case PLAN_GENERATE:
        return unnest_generator(outer, node, rows);
    case PLAN_UNION:
        return unnest_union(outer, node, rows);
    case PLAN_OVER:
        return unnest_over(outer, node, rows);
    case PLAN_LIMIT:
        return unnest_limit(outer, node, rows);
    default:
        return unnest_join(outer, node, rows);
    }
}
