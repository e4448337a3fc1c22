// The joins of FROM.
#include "jobs/sql/bind/joins.h"
#include "jobs/sql/bind/late_fields.h"

typedef struct {
    binder *binder;
    const ast_from *from;
    join_kind kind;
    relation left, right;
    relation both; // as ON sees them
    expression_list conditions;
    expression_list keys; // of USING, as the result shows them
} join_parts;

static rf_status bind_on(join_parts *join, const ast_expression *on) {
    scope names = scope_new(join->binder, &join->both, "ON");
    expression_list_add(join->binder->arena, &join->conditions, NULL);
    return bind_as(&names, on, RF_BOOLEAN, "ON", &join->conditions.items[0]);
}

static ast_list common_columns(const join_parts *join) {
    rf_arena *arena = join->binder->arena;
    scope right = scope_new(join->binder, &join->right, "USING");
    ast_list keys = {0};
    show_all_fields(&join->both);
    for (size_t i = 0; i < join->left.plan->column_count; i++) {
        const scope_column *column = &join->left.columns[i];
        ast_expression name = {AST_COLUMN, join->from->span, .text = column->name};
        if (column->visibility == SHOWN && scope_has_name(&right, column->name))
            ARENA_APPEND(arena, keys.items, keys.count, arena_copy(arena, &name, sizeof name));
    }
    return keys;
}

// The key that the result shows is from a side that keeps its rows.
static rf_status bind_using_key(join_parts *join, const scope sides[3],
                                const ast_expression *name) {
    binder *binder = join->binder;
    const expression *left, *right, *equal;
    RF_TRY(bind_name(&sides[0], name, &left));
    RF_TRY(bind_name(&sides[1], name, &right));
    if (left->kind != EXPRESSION_COLUMN || right->kind != EXPRESSION_COLUMN)
        return span_error(name->span, binder->error, "USING takes columns of both tables");
    right = scope_column_at(&sides[2], join->left.plan->column_count + right->column);
    RF_TRY(make_builtin(&sides[2], name->span, "=", EXPRESSIONS(left, right), &equal));
    expression_list_add(binder->arena, &join->conditions, equal);
    scope_column *columns = join->both.columns;
    if (columns[left->column].visibility != SHOWN || columns[right->column].visibility != SHOWN)
        return RF_OK; // it is listed twice
    const expression *shown = join->kind == JOIN_RIGHT ? right : left;
    if (join->kind == JOIN_FULL)
        shown = expression_node(binder->arena, EXPRESSION_COALESCE, equal->operands[0]->type, NULL,
                                EXPRESSIONS(equal->operands[0], equal->operands[1]));
    expression_list_add(binder->arena, &join->keys, shown);
    columns[left->column].visibility = shown == left ? SHOWN : SHOWN_IF_QUALIFIED;
    columns[right->column].visibility = shown == right ? SHOWN : SHOWN_IF_QUALIFIED;
    return RF_OK;
}

static rf_status bind_using(join_parts *join, ast_list keys) {
    const scope sides[] = {scope_new(join->binder, &join->left, "USING"),
                           scope_new(join->binder, &join->right, "USING"),
                           scope_new(join->binder, &join->both, "USING")};
    for (size_t i = 0; i < keys.count; i++)
        RF_TRY(bind_using_key(join, sides, keys.items[i]));
    return RF_OK;
}

static bool find_column(void *column, const expression *node) {
    *(size_t *)column = node->column;
    return node->kind == EXPRESSION_COLUMN;
}

// The columns as SELECT * shows them after USING.
static relation with_keys_first(const join_parts *join, const plan *rows) {
    rf_arena *arena = join->binder->arena;
    expression_list all = node_columns(arena, rows);
    expression_set values = {0};
    for (size_t i = 0; i < join->keys.count + all.count; i++)
        expression_set_add(arena, &values,
                           i < join->keys.count ? join->keys.items[i]
                                                : all.items[i - join->keys.count]);
    scope_column *columns = ARENA_ARRAY(arena, scope_column, values.list.count);
    for (size_t i = 0; i < values.list.count; i++) {
        size_t source;
        expression_any(values.list.items[i], find_column, &source);
        columns[i] = join->both.columns[source];
        if (values.list.items[i]->kind != EXPRESSION_COLUMN) {
            columns[i].table = columns[i].pair = NULL;
            columns[i].visibility = SHOWN;
        }
    }
    return relation_projected(arena, rows, values.list, columns);
}

// A table that uses the columns to its left is a correlated subquery.
static rf_status bind_lateral(join_parts *join, expression_list *operands) {
    binder *binder = join->binder;
    ast_from table = *join->from->right;
    if (join->kind == JOIN_RIGHT || join->kind == JOIN_FULL)
        return refuse(binder, table.span, "a RIGHT or FULL join cannot be LATERAL",
                      "use an inner or a LEFT join");
    table.is_lateral = false;
    ast_expression star = {AST_STAR, .span = table.span}, *items[] = {&star};
    ast_query query = {QUERY_SELECT, table.span, .select = {.items = {items, 1}, .from = &table}};
    scope names = scope_new(binder, &join->left, "LATERAL");
    RF_TRY(bind_inner_query(&names, &query, &join->right, operands));
    return relation_rename(binder, &join->right, 0, &(ast_alias){.name = table.alias.name},
                           table.span);
}

static rf_status plan_lateral(join_parts *join, expression_list operands, const plan **out) {
    rf_arena *arena = join->binder->arena;
    outer_rows outer = {join->binder, join->from->span, join->left.plan, .operands = operands};
    unnested rows;
    RF_TRY(unnest(&outer, join->right.plan, &rows));
    RF_TRY(unnested_compute(&outer, &rows));
    expression_list columns = node_columns(arena, join->left.plan);
    for (size_t i = 0; i < rows.values.count; i++)
        expression_list_add(arena, &columns, beside_outer_rows(&outer, rows.values.items[i]));
    expression_list conditions = unnested_conditions(&outer, &rows);
    for (size_t i = 0; i < join->conditions.count; i++)
        expression_list_add(
            arena, &conditions,
            expression_substitute(arena, join->conditions.items[i], EXPRESSION_COLUMN, columns));
    *out = node_join(arena, join->kind, join->left.plan, rows.plan, conditions);
    if (join_gives_right(join->kind))
        *out = node_project(arena, *out, columns, NULL);
    return RF_OK;
}

rf_status bind_join(binder *binder, const ast_from *from, relation *out) {
    static const join_kind kinds[] = {
        [AST_INNER_JOIN] = JOIN_INNER, [AST_LEFT_JOIN] = JOIN_LEFT, [AST_RIGHT_JOIN] = JOIN_RIGHT,
        [AST_FULL_JOIN] = JOIN_FULL,   [AST_SEMI_JOIN] = JOIN_SEMI, [AST_ANTI_JOIN] = JOIN_ANTI};
    rf_arena *arena = binder->arena;
    const ast_from *right = from->right;
    join_parts join = {binder, from, .kind = kinds[from->join]};
    RF_TRY(bind_from(binder, from->input, &join.left));
    if (right->is_lateral && right->call && join.kind == JOIN_INNER && !from->on &&
        !from->keys.count) {
        *out = join.left;
        RF_TRY(bind_generator(binder, right->call, false, out));
        return relation_rename(binder, out, join.left.plan->column_count, &right->alias,
                               right->span);
    }
    expression_list operands = {0};
    RF_TRY(right->is_lateral ? bind_lateral(&join, &operands)
                             : bind_from(binder, right, &join.right));
    const plan *pairs =
        node_join(arena, JOIN_INNER, join.left.plan, join.right.plan, join.conditions);
    join.both = relation_extended(binder, &join.left, pairs, join.right.columns);
    RF_TRY(from->on ? bind_on(&join, from->on)
                    : bind_using(&join, from->is_natural ? common_columns(&join) : from->keys));
    const plan *rows =
        node_join(arena, join.kind, join.left.plan, join.right.plan, join.conditions);
    if (operands.count)
        RF_TRY(plan_lateral(&join, operands, &rows));
    *out = join.keys.count ? with_keys_first(&join, rows)
                           : (relation){rows, .columns = join.both.columns};
    return RF_OK;
}
