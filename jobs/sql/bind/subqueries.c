// Subqueries inside expressions. Each becomes a PLAN_SUBQUERY, which runs before the query.
#include "jobs/sql/bind/grouping.h"

#include "jobs/sql/syntax/lexer.h"
#include "udaf/text/ascii.h"

#include <inttypes.h>
#include <xxhash.h>

static rf_status locate(const void *node, rf_error *error) {
    return span_locate(((const ast_expression *)node)->span, error);
}

static subquery_kind kind_of(const ast_expression *node) {
    return same_name(node->text, "scalar") ? SUBQUERY_SCALAR
           : same_name(node->text, "in")   ? SUBQUERY_LIST
                                           : SUBQUERY_EXISTS;
}

// `value` is over the columns of `rows`. The node gets just the rows that it needs.
static const expression *make_subquery(binder *binder, const ast_expression *node, const plan *rows,
                                       const expression *value) {
    rf_arena *arena = binder->arena;
    subquery_kind kind = kind_of(node);
    expression_list values = {0};
    expression_list_add(arena, &values, value);
    rows = node_project(arena, rows, values, NULL);
    rows = kind == SUBQUERY_LIST
               ? node_distinct(arena, rows)
               : node_limit(arena, rows, (plan_limit){0, kind == SUBQUERY_SCALAR ? 2 : 1});
    plan *subquery = node_over(arena, PLAN_SUBQUERY, rows, NULL, 0);
    subquery->subquery = (plan_subquery){kind, locate, node};
    const rf_type *type = kind == SUBQUERY_LIST ? type_array(arena, value->type) : value->type;
    return expression_subquery(arena, binder->subquery_count++, type, subquery);
}

static rf_status bind_rows(const scope *names, const ast_expression *node, const expression **out) {
    binder *binder = names->binder;
    relation result;
    binder->around = names;
    RF_TRY(bind_query(binder, node->query, &result));
    binder->around = names->outer;
    if (reads_stream(binder, result.plan))
        return refuse(
            binder, node->span,
            "a subquery cannot read a stream: the query would wait for its end, and never print",
            "read a file here");
    if (kind_of(node) == SUBQUERY_EXISTS) {
        *out = make_subquery(binder, node, result.plan, expression_boolean(binder->arena, true));
        return RF_OK;
    }
    size_t shown = 0, position = 0;
    for (size_t i = 0; i < result.plan->column_count; i++)
        if (result.columns[i].visibility == SHOWN && shown++ == 0)
            position = i;
    if (shown != 1) {
        span_error(node->span, binder->error, "this subquery must have one column, not %zu", shown);
        return error_hint(binder->error,
                          "select one; for IN with several, JOIN the subquery's DISTINCT rows");
    }
    scope inside = scope_new(binder, &result, "a subquery");
    const expression *value = scope_column_at(&inside, position);
    const expression *twin = quotients_in_double(&inside, value);
    expression *made = (expression *)make_subquery(binder, node, result.plan, value);
    if (twin && kind_of(node) == SUBQUERY_SCALAR)
        made->in_double = make_subquery(binder, node, result.plan, twin);
    *out = made;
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

static rf_status bind_once(const scope *names, const ast_expression *node, const expression **out) {
    binder *binder = names->binder;
    void **same =
        binder_memo(binder, arena_printf(binder->arena, "subquery %p", (const void *)node));
    void **alike = *same ? same : binder_memo(binder, spelling_key(binder, node));
    *out = *alike;
    if (!*out) {
        size_t calls = binder->nondeterministic_calls;
        RF_TRY(bind_rows(names, node, out));
        *alike = binder->nondeterministic_calls == calls ? (void *)*out : NULL;
    }
    *same = (void *)*out;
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

rf_status bind_subquery(const scope *names, const ast_expression *node, const expression **out) {
    RF_TRY(bind_once(names, node, out));
    if (kind_of(node) != SUBQUERY_LIST)
        return RF_OK;
    const expression *sought, *found, *size, *has_any;
    RF_TRY(bind_expression(names, node->operands.items[0], &sought));
    RF_TRY(make_search(names, node->span, sought, *out, &found));
    // Not even NULL is in an empty list.
    RF_TRY(make_builtin(names, node->span, "size", EXPRESSIONS(*out), &size));
    RF_TRY(make_builtin(names, node->span, ">",
                        EXPRESSIONS(size, expression_bigint(names->binder->arena, 0)), &has_any));
    *out = make_lazy(names, EXPRESSION_AND, found->type, EXPRESSIONS(has_any, found));
    return RF_OK;
}

static bool varies_by_row(void *context, const expression *node) {
    (void)context;
    return node->kind == EXPRESSION_COLUMN || is_aggregate(node);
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
    if (!expression_has_subquery(*value))
        return RF_OK;
    rf_arena *arena = binder->arena;
    const plan *query, *ready;
    expression_list values = {0};
    expression_list_add(arena, &values, *value);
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
