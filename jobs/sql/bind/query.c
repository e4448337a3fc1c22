// WITH, set operations and VALUES, around the SELECTs.
#include "jobs/sql/bind/joins.h"
#include "runtime/expression/evaluator.h"

static const rf_type **null_types(rf_arena *arena, size_t count) {
    const rf_type **types = ARENA_ARRAY(arena, const rf_type *, count);
    for (size_t i = 0; i < count; i++)
        types[i] = type_of(RF_NULL);
    return types;
}

static rf_status wrong_width(binder *binder, sql_span span, size_t width, size_t first_width) {
    binder->may_lack_fields = true;
    return span_error(span, binder->error, "this has %zu column%s, but the first one has %zu",
                      width, width == 1 ? "" : "s", first_width);
}

static ast_list cells_of(ast_expression **row) {
    return (*row)->kind == AST_ROW ? (*row)->operands : (ast_list){row, 1};
}

static rf_status bind_values(binder *binder, ast_list rows, relation *out) {
    rf_arena *arena = binder->arena;
    scope nothing = scope_new(binder, NULL, "VALUES");
    size_t width = cells_of(&rows.items[0]).count;
    const rf_type **types = null_types(arena, width);
    expression_list *bound = ARENA_ARRAY(arena, expression_list, rows.count);
    for (size_t row = 0; row < rows.count; row++) {
        sql_span span = rows.items[row]->span;
        RF_TRY(bind_each(&nothing, cells_of(&rows.items[row]), &bound[row]));
        if (bound[row].count != width)
            return wrong_width(binder, span, bound[row].count, width);
        for (size_t i = 0; i < width; i++)
            RF_TRY(widen_type(binder, span, bound[row].items[i]->type, &types[i]));
    }
    rf_value *cells = ARENA_ARRAY(arena, rf_value, rows.count * width);
    for (size_t i = 0; i < rows.count * width; i++) {
        sql_span span = rows.items[i / width]->span;
        const expression **cell = &bound[i / width].items[i % width];
        // Among numbers, '007' would lose its zeros. Spark refuses it too.
        if ((*cell)->type->kind == RF_STRING && type_is_number(types[i % width]) &&
            !ast_is_parameter(cells_of(&rows.items[i / width]).items[i % width]))
            return refuse(binder, span, "this column of VALUES has both text and numbers",
                          "put all of its values in quotes, or none");
        RF_TRY(coerce(&nothing, span, types[i % width], cell));
        RF_TRY(run_subqueries_now(binder, span, cell));
    }
    rf_status status = RF_OK;
    for (size_t i = 0; i < rows.count * width && status == RF_OK; i++) {
        const expression *cell = bound[i / width].items[i % width];
        cells[i] = cell->constant;
        if (cell->kind != EXPRESSION_CONSTANT)
            status = located(binder, rows.items[i / width]->span,
                             expression_fold(cell, arena, &cells[i], binder->error));
    }
    RF_TRY(binder_agree(binder, status, binder->error));
    rf_column *columns = ARENA_ARRAY(arena, rf_column, width);
    for (size_t i = 0; i < width; i++)
        columns[i] = (rf_column){arena_printf(arena, "col%zu", i + 1), types[i]};
    *out =
        relation_of(binder, node_copy(arena, &(plan){PLAN_VALUES, columns, width,
                                                     .values = {cells, .row_count = rows.count}}));
    return RF_OK;
}

typedef struct {
    scope names;
    sql_span span;
    expression_list values; // its shown columns, then the twins of quotients
} union_branch;

// Gives all branches one type in this column, and says what the union's column is.
static rf_status unite_column(binder *binder, union_branch *branches, size_t count, size_t column,
                              scope_column *name, bool *has_quotient) {
    const rf_type *type = type_of(RF_NULL);
    for (union_branch *branch = branches; branch < branches + count; branch++) {
        const expression *value = branch->values.items[column];
        RF_TRY(widen_type(binder, branch->span, value->type, &type));
        name->fallback = name->fallback ? name->fallback : scope_fallback(&branch->names, value);
    }
    for (union_branch *branch = branches; branch < branches + count; branch++) {
        RF_TRY(coerce(&branch->names, branch->span, type, &branch->values.items[column]));
        *has_quotient |= quotients_in_double(&branch->names, branch->values.items[column]) != NULL;
    }
    if (branches->values.items[column]->type != type) { // alike, but for an INT's digits, say
        expression *first =
            arena_copy(binder->arena, branches->values.items[column], sizeof *first);
        first->type = type;
        branches->values.items[column] = first;
    }
    return RF_OK;
}

// The rows of some branches, one after another, under the first one's names.
static rf_status unite(binder *binder, const ast_query *const *queries, const relation *inputs,
                       size_t count, relation *out) {
    rf_arena *arena = binder->arena;
    union_branch *branches = ARENA_ARRAY(arena, union_branch, count);
    for (size_t b = 0; b < count; b++) {
        branches[b] = (union_branch){scope_new(binder, &inputs[b], "UNION"), queries[b]->span,
                                     relation_shown_columns(arena, &inputs[b])};
        if (branches[b].values.count != branches->values.count)
            return wrong_width(binder, queries[b]->span, branches[b].values.count,
                               branches->values.count);
    }
    size_t width = branches->values.count;
    scope_column *names = ARENA_ARRAY(arena, scope_column, 2 * width);
    for (size_t i = 0; i < width; i++) {
        names[i] = inputs->columns[branches->values.items[i]->column];
        names[i].pair = NULL;
        bool has_quotient = false;
        RF_TRY(unite_column(binder, branches, count, i, &names[i], &has_quotient));
        if (!has_quotient)
            continue;
        names[i].pair = &names[i];
        names[branches->values.count] =
            (scope_column){.name = names[i].name, .visibility = HIDDEN, .pair = names[i].pair};
        for (union_branch *branch = branches; branch < branches + count; branch++) {
            const expression *twin = branch->values.items[i];
            RF_TRY(coerce(&branch->names, branch->span, type_of(RF_DOUBLE), &twin));
            expression_list_add(arena, &branch->values, twin);
        }
    }
    const plan *first = relation_projected(arena, inputs->plan, branches->values, names).plan;
    plan *node = node_over(arena, PLAN_UNION, first, NULL, 0);
    for (size_t b = 1; b < count; b++)
        ARENA_APPEND(arena, node->children, node->child_count,
                     relation_projected(arena, inputs[b].plan, branches[b].values, names).plan);
    *out = (relation){node, .columns = names};
    return RF_OK;
}

static rf_status bind_union(binder *binder, const ast_query *query, relation *out) {
    relation *branches = ARENA_ARRAY(binder->arena, relation, query->branch_count);
    for (size_t i = 0; i < query->branch_count; i++)
        RF_TRY(bind_query(binder, query->branches[i], &branches[i]));
    size_t first = 0;
    if (query->distinct_branches) {
        RF_TRY(unite(binder, query->branches, branches, query->distinct_branches, out));
        *out = relation_without_hidden(binder, out);
        out->plan = node_distinct(binder->arena, out->plan);
        first = query->distinct_branches - 1;
        branches[first] = *out;
    }
    size_t count = query->branch_count - first;
    return count == 1 ? RF_OK
                      : unite(binder, query->branches + first, branches + first, count, out);
}

// The two sides get their types as in a union.
static rf_status bind_set_operation(binder *binder, const ast_query *query, relation *out) {
    relation sides[2];
    for (size_t i = 0; i < 2; i++) {
        RF_TRY(bind_query(binder, query->branches[i], &sides[i]));
        sides[i] = relation_without_hidden(binder, &sides[i]);
    }
    RF_TRY(unite(binder, query->branches, sides, 2, out));
    return plan_set_operation(binder, query, out->plan->children[0], out->plan->children[1],
                              &out->plan);
}

static bool has_star(ast_list items) {
    for (size_t i = 0; i < items.count; i++)
        if (items.items[i]->kind == AST_STAR)
            return true;
    return false;
}

// What the query's SELECT list, or else its ORDER BY and LIMIT, apply to.
static rf_status bind_input(binder *binder, const ast_query *query, relation *out) {
    switch (query->kind) {
    case QUERY_VALUES:
        return bind_values(binder, query->rows, out);
    case QUERY_UNION:
        return bind_union(binder, query, out);
    case QUERY_INTERSECT:
    case QUERY_EXCEPT:
        return bind_set_operation(binder, query, out);
    case QUERY_NESTED:
        return bind_query(binder, query->branches[0], out);
    default:
        *out = relation_of(binder, node_one_row());
        binder->takes_all_columns = has_star(query->select.items);
        return query->select.from ? bind_from(binder, query->select.from, out) : RF_OK;
    }
}

static rf_status bind_body(binder *binder, const ast_query *query, relation *out) {
    RF_TRY(bind_input(binder, query, out));
    bool generates;
    RF_TRY(generates_from_groups(binder, query->select.items, &generates));
    if (generates)
        return bind_group_generators(binder, query, out);
    if (query->kind == QUERY_SELECT)
        return bind_select(binder, &query->select, query, *out, out);
    if (!query->order_by.count && !query->range.limit && !query->range.offset)
        return RF_OK;
    ast_expression star = {AST_STAR, .span = query->span}, *items[] = {&star};
    return bind_select(binder, &(ast_select){.items = {items, 1}}, query, *out, out);
}

rf_status bind_query(binder *binder, const ast_query *query, relation *out) {
    RF_TRY(binder_enter(binder, query->span));
    const with_scope *outer = binder->where.with;
    bool took_all_columns = binder->takes_all_columns;
    enter_with_clause(binder, query);
    rf_status status = bind_body(binder, query, out);
    if (status == RF_OK)
        status = join_subqueries(binder, query->span, &out->plan);
    binder->where.with = outer;
    binder->takes_all_columns = took_all_columns;
    return binder_leave(binder, status);
}
