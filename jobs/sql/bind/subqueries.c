// Subqueries inside expressions. One with a small result that is the same for all rows becomes a
// PLAN_SUBQUERY, which runs before the query. The others become joins; see joins.h.
#include "jobs/sql/bind/joins.h"

#include "jobs/sql/plan/estimates.h"
#include "jobs/sql/syntax/lexer.h"
#include "udaf/text/ascii.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

static rf_status locate(const void *node, rf_error *error) {
    return span_locate(((const ast_expression *)node)->span, error);
}

static subquery_kind kind_of(const ast_expression *node) {
    return same_name(node->text, "scalar") ? SUBQUERY_SCALAR
           : same_name(node->text, "in")   ? SUBQUERY_LIST
                                           : SUBQUERY_EXISTS;
}

// The node gets just the rows that it needs.
const expression *constant_subquery(binder *binder, plan_subquery asked, const plan *rows,
                                    const expression *value) {
    rf_arena *arena = binder->arena;
    rows = node_project(arena, rows, expression_list_of(arena, &value, 1), NULL);
    rows = asked.kind == SUBQUERY_LIST
               ? node_distinct(arena, rows)
               : node_limit(arena, rows, (plan_limit){0, asked.kind == SUBQUERY_SCALAR ? 2 : 1});
    plan *subquery = node_over(arena, PLAN_SUBQUERY, rows, NULL, 0);
    subquery->subquery = asked;
    const rf_type *type =
        asked.kind == SUBQUERY_LIST ? type_array(arena, value->type) : value->type;
    return expression_subquery(arena, binder->subquery_count++, type, subquery);
}

// A subquery as it is bound, before anything is made of it.
typedef struct {
    const ast_expression *node;
    relation rows;
    expression_list columns;  // those that it shows
    expression_list operands; // the values that it takes from the query around it
    size_t number;
    const expression *value; // once it is made; for IN, the list
} inner_query;

static const expression *joined_subquery(binder *binder, const inner_query *inner,
                                         expression_list columns, expression_list sought,
                                         size_t number) {
    rf_arena *arena = binder->arena;
    subquery_kind kind = kind_of(inner->node);
    plan *subquery = node_over(arena, PLAN_SUBQUERY,
                               node_project(arena, inner->rows.plan, columns, NULL), NULL, 0);
    subquery->subquery = (plan_subquery){kind, locate, inner->node};
    expression_list operands = {0};
    expression_list_append(arena, &operands, inner->operands);
    expression_list_append(arena, &operands, sought);
    expression made = {EXPRESSION_CORRELATED,
                       kind == SUBQUERY_SCALAR ? columns.items[0]->type : type_of(RF_BOOLEAN),
                       number,
                       .operands = operands.items,
                       .operand_count = operands.count,
                       .subquery = subquery};
    return arena_copy(arena, &made, sizeof made);
}

static const expression *make_subquery(binder *binder, const inner_query *inner,
                                       const expression *value) {
    if (!inner->operands.count)
        return constant_subquery(binder, (plan_subquery){kind_of(inner->node), locate, inner->node},
                                 inner->rows.plan, value);
    expression_list columns = expression_list_of(binder->arena, &value, 1);
    return joined_subquery(binder, inner, columns, (expression_list){0}, binder->subquery_count++);
}

static rf_status bind_rows(const scope *names, inner_query *inner) {
    binder *binder = names->binder;
    const ast_expression *node = inner->node;
    RF_TRY(bind_inner_query(names, node->query, &inner->rows, &inner->operands));
    if (reads_stream(binder, inner->rows.plan))
        return refuse(
            binder, node->span,
            "a subquery cannot read a stream: the query would wait for its end, and never print",
            "read a file here");
    inner->number = binder->subquery_count++;
    scope inside = scope_new(binder, &inner->rows, "a subquery");
    inner->columns = relation_shown_columns(binder->arena, &inner->rows);
    if (kind_of(node) == SUBQUERY_EXISTS)
        inner->value = make_subquery(binder, inner, expression_boolean(binder->arena, true));
    if (kind_of(node) != SUBQUERY_SCALAR)
        return RF_OK;
    if (inner->columns.count != 1) {
        span_error(node->span, binder->error, "this subquery must have one column, not %zu",
                   inner->columns.count);
        return error_hint(binder->error, "select one, or put them in a struct(...)");
    }
    const expression *twin = quotients_in_double(&inside, inner->columns.items[0]);
    expression *made = (expression *)make_subquery(binder, inner, inner->columns.items[0]);
    made->in_double = twin ? make_subquery(binder, inner, twin) : NULL;
    inner->value = made;
    return RF_OK;
}

// The same for two subqueries that are spelt alike and see the same tables, so that one which is
// repeated in SELECT and GROUP BY is equal to itself, and runs once.
static const char *spelling_key(const binder *binder, const ast_expression *node) {
    static const char *const keywords[] = {"select", "from", "where", NULL};
    const char *text = node->span.script->text;
    rf_bytes spelling = {0};
    for (lexeme word = lexeme_at(text, node->span.start); word.start < node->span.end;
         word = lexeme_at(text, word.end)) {
        size_t start = spelling.size;
        bytes_append(&spelling, text + word.start, word.end - word.start);
        bytes_append_char(&spelling, '\0');
        bool ignores_case =
            word.kind == LEXEME_WORD &&
            (text[word.end] == '(' || name_is_one_of(spelling.data + start, keywords));
        for (size_t i = start; ignores_case && i < spelling.size; i++)
            spelling.data[i] = ascii_lower(spelling.data[i]);
    }
    XXH128_hash_t hash = XXH3_128bits(spelling.data, spelling.size);
    bytes_release(&spelling);
    const with_scope *with = binder->where.with;
    return arena_printf(binder->arena, "%p %p %" PRIx64 " %" PRIx64, (void *)binder->innermost,
                        with ? (const void *)with->clause : NULL, hash.high64, hash.low64);
}

// A correlated one is the same only over the same input.
static rf_status bind_once(const scope *names, const ast_expression *node, inner_query **inner) {
    binder *binder = names->binder;
    void **places[2][2] = {0}; // by the node and by its spelling; for all inputs and for this one
    *inner = NULL;
    for (size_t i = 0; i < 2 && !*inner; i++) {
        const char *key = i ? spelling_key(binder, node)
                            : arena_printf(binder->arena, "subquery %p", (const void *)node);
        places[i][0] = binder_memo(binder, key);
        places[i][1] = binder_memo(
            binder, arena_printf(binder->arena, "%s %p", key, (const void *)names->input->columns));
        *inner = *places[i][0] ? *places[i][0] : *places[i][1];
    }
    if (!*inner) {
        size_t calls = binder->nondeterministic_calls;
        *inner = arena_copy(binder->arena, &(inner_query){.node = node}, sizeof **inner);
        RF_TRY(bind_rows(names, *inner));
        if (binder->nondeterministic_calls == calls)
            *places[1][(*inner)->operands.count > 0] = *inner;
    }
    *places[0][(*inner)->operands.count > 0] = *inner;
    return RF_OK;
}

// Both sides get the type that = would compare them as, whatever the list will hold. in_list is
// bound to an empty list here, and to the real one once that is known.
static rf_status make_search(const scope *names, sql_span span, const expression *sought,
                             const expression *list, const expression **out) {
    static const rf_value empty;
    binder *binder = names->binder;
    const expression *item =
        expression_subquery(binder->arena, list->column, list->type->children[0], NULL);
    const bound_function *search;
    RF_TRY(located(
        binder, span,
        pick_overload(binder, find_builtin(binder, "="), EXPRESSIONS(sought, item), &search)));
    const rf_type *type = search->call.argument_types[0];
    RF_TRY(coerce(names, span, type, &sought));
    RF_TRY(coerce(names, span, type_array(binder->arena, type), &list));
    const expression *no_list = expression_constant(binder->arena, list->type, empty);
    RF_TRY(located(binder, span,
                   pick_overload(binder, find_builtin(binder, "in_list"),
                                 EXPRESSIONS(sought, no_list), &search)));
    *out = expression_node(binder->arena, EXPRESSION_CALL, search->call.result_type, search,
                           EXPRESSIONS(sought, list));
    return RF_OK;
}

static rf_status search_list(const scope *names, sql_span span, inner_query *inner,
                             const expression *sought, const expression **out) {
    const expression *found, *size, *has_any;
    if (!inner->value)
        inner->value = make_subquery(names->binder, inner, inner->columns.items[0]);
    RF_TRY(make_search(names, span, sought, inner->value, &found));
    // Not even NULL is in an empty list.
    RF_TRY(make_builtin(names, span, "size", EXPRESSIONS(inner->value), &size));
    RF_TRY(make_builtin(names, span, ">",
                        EXPRESSIONS(size, expression_bigint(names->binder->arena, 0)), &has_any));
    *out = make_lazy(names, EXPRESSION_AND, found->type, EXPRESSIONS(has_any, found));
    return RF_OK;
}

// About the most rows that a plan can give. It looks at no more than `*visits` nodes.
static double most_rows(const plan *node, size_t *visits) {
    if (node->kind == PLAN_AGGREGATE && node->column_count == node->aggregate.call_count)
        return 1;
    double rows = node->kind == PLAN_SCAN ? rows_by_size(node->scan.source)
                  : node->kind == PLAN_VALUES
                      ? (double)(node->values.row_count + node->values.cached.row_count)
                      : node->kind != PLAN_UNION;
    for (size_t i = 0; i < node->child_count; i++) {
        double child = *visits ? (--*visits, most_rows(node->children[i], visits)) : INFINITY;
        rows = node->kind == PLAN_UNION ? rows + child : rows * fmax(child, 1);
    }
    return node->kind == PLAN_GENERATE ? rows * rows_generated(&node->generate)
           : node->kind == PLAN_LIMIT  ? fmin(rows, (double)node->limit.count)
                                       : rows;
}

// Whether the value uses a column that is not known to be the same for a whole file.
static bool varies_in_file(void *context, const expression *value) {
    const plan *node = context;
    size_t column = value->column;
    if (value->kind != EXPRESSION_COLUMN || column >= node->column_count)
        return value->kind == EXPRESSION_COLUMN || is_outer(NULL, value) || is_aggregate(value);
    while (node->kind != PLAN_SCAN) {
        size_t child = node->kind == PLAN_JOIN && column >= node->children[0]->column_count;
        if (node->kind == PLAN_PROJECT &&
            node->project.expressions[column]->kind == EXPRESSION_COLUMN)
            column = node->project.expressions[column]->column;
        else if (node->kind == PLAN_FILTER ||
                 (node->kind == PLAN_JOIN && node->join.kind != JOIN_MARK))
            column -= child ? node->children[0]->column_count : 0;
        else
            return true;
        node = node->children[child];
    }
    return node->scan.source->columns[column].origin == COLUMN_FROM_FIELD;
}

// Every rank holds a list whole, so a long one becomes a join. But only a list can choose the files
// to read, or serve an ON that compares both sides with it.
static bool suits_a_list(const scope *names, const inner_query *inner, const expression *sought) {
    enum { MOST_VALUES = 10000 };
    size_t visits = MAX_NESTING;
    return !inner->operands.count && inner->columns.count == 1 &&
           (most_rows(inner->rows.plan, &visits) <= MOST_VALUES ||
            !expression_any(sought, varies_in_file, (void *)names->input->plan) ||
            (same_name(names->clause, "ON") && sought->kind != EXPRESSION_COLUMN));
}

static rf_status bind_in(const scope *names, const ast_expression *node, inner_query *inner,
                         const expression **out) {
    binder *binder = names->binder;
    const ast_expression *left = node->operands.items[0];
    bool is_row = left->kind == AST_ROW && inner->columns.count > 1;
    expression_list sought, columns = {0};
    RF_TRY(bind_each(names, is_row ? left->operands : node->operands, &sought));
    if (sought.count != inner->columns.count)
        return span_error(
            node->span, binder->error,
            "this subquery must have %zu column%s, one for each value before IN, not %zu",
            sought.count, sought.count == 1 ? "" : "s", inner->columns.count);
    if (suits_a_list(names, inner, sought.items[0]))
        return search_list(names, node->span, inner, sought.items[0], out);
    scope inside = scope_new(binder, &inner->rows, "a subquery");
    for (size_t i = 0; i < sought.count; i++) {
        const expression *column = inner->columns.items[i];
        const bound_function *equal;
        RF_TRY(located(binder, node->span,
                       pick_overload(binder, find_builtin(binder, "="),
                                     EXPRESSIONS(sought.items[i], column), &equal)));
        RF_TRY(coerce(names, node->span, equal->call.argument_types[0], &sought.items[i]));
        RF_TRY(coerce(&inside, node->span, equal->call.argument_types[0], &column));
        expression_list_add(binder->arena, &columns, column);
    }
    *out = joined_subquery(binder, inner, columns, sought, inner->number);
    return RF_OK;
}

rf_status bind_subquery(const scope *names, const ast_expression *node, const expression **out) {
    inner_query *inner;
    RF_TRY(bind_once(names, node, &inner));
    *out = inner->value;
    return kind_of(node) == SUBQUERY_LIST ? bind_in(names, node, inner, out) : RF_OK;
}

static bool varies_by_row(void *context, const expression *node) {
    (void)context;
    return node->kind == EXPRESSION_COLUMN || node->kind == EXPRESSION_OUTER ||
           node->kind == EXPRESSION_CORRELATED || is_aggregate(node);
}

static bool is_subject(void *context, const expression *node) {
    (void)context;
    return node->kind == EXPRESSION_SUBJECT;
}

bool awaits_subqueries(const expression *value) {
    return expression_has_subquery(value) && !expression_any(value, varies_by_row, NULL) &&
           !expression_any(value, is_subject, NULL) && expression_is_deterministic(value);
}

rf_status run_subqueries_now(binder *binder, sql_span span, const expression **value) {
    if (!expression_has_subquery(*value) && !expression_any(*value, varies_by_row, NULL))
        return RF_OK;
    rf_arena *arena = binder->arena;
    const plan *query, *ready;
    expression_list values = expression_list_of(arena, value, 1);
    if (expression_any(*value, varies_by_row, NULL))
        return refuse(binder, span, "this needs a constant, not a value for each row",
                      "in place of VALUES, write SELECT ... UNION ALL SELECT ...");
    RF_TRY(optimize(binder, span, node_project(arena, node_one_row(), values, NULL), &query));
    RF_TRY(binder->host->run_definitions(binder->host->context, query, &ready, binder->error));
    *value = ready->project.expressions[0];
    rf_value constant;
    if (!expression_is_deterministic(*value))
        return RF_OK;
    RF_TRY(located(binder, span, binder_fold(binder, *value, &constant, binder->error)));
    *value = expression_constant(arena, (*value)->type, constant);
    return RF_OK;
}
