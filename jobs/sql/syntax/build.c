// Builds the syntax tree, and turns special syntax into plain calls.
#include "jobs/sql/syntax/build.h"

#include "jobs/sql/names.h"
#include "partition/format.h"

// True for the statement's first fault, the only one that is reported.
static bool fail(tree_builder *tree) {
    bool is_first = !tree->failed;
    tree->failed = true;
    return is_first;
}

void build_refuse(tree_builder *tree, sql_span span, const char *message, const char *hint) {
    if (!fail(tree))
        return;
    span_error(span, tree->error, "%s", message);
    if (hint)
        error_hint(tree->error, "%s", hint);
}

static size_t deeper(tree_builder *tree, sql_span span, size_t depth) {
    if (depth > MAX_NESTING && fail(tree))
        nesting_error(span, tree->error);
    return depth + 1;
}

ast_list build_append(tree_builder *tree, ast_list list, ast_expression *item) {
    if (item)
        ARENA_APPEND(tree->arena, list.items, list.count, item);
    return list;
}

ast_list build_list(tree_builder *tree, ast_expression *const *items, size_t count) {
    ast_list list = {0};
    for (size_t i = 0; i < count; i++)
        list = build_append(tree, list, items[i]);
    return list;
}

ast_list build_prepend(tree_builder *tree, ast_expression *item, ast_list list) {
    ast_list whole = LIST(tree, item);
    for (size_t i = 0; i < list.count; i++)
        whole = build_append(tree, whole, list.items[i]);
    return whole;
}

ast_words build_word(tree_builder *tree, ast_words words, const char *word) {
    ARENA_APPEND(tree->arena, words.items, words.count, word);
    return words;
}

ast_expression *build_node(tree_builder *tree, ast_kind kind, sql_span span, const char *text,
                           ast_list operands) {
    size_t depth = 0;
    for (size_t i = 0; i < operands.count; i++)
        depth = MAX(depth, operands.items[i]->depth);
    bool only_labels = kind == AST_NAMED || kind == AST_ORDER;
    ast_expression *node = ARENA_NEW(tree->arena, ast_expression);
    node->kind = kind;
    node->span = span;
    node->depth = only_labels ? depth : deeper(tree, span, depth);
    node->text = text;
    node->operands = operands;
    return node;
}

ast_expression *build_leaf(tree_builder *tree, ast_kind kind, sql_span span, const char *text) {
    return build_node(tree, kind, span, text, (ast_list){0});
}

ast_expression *build_column(tree_builder *tree, sql_span span, ast_expression *owner,
                             const char *name) {
    tree->mentioned = build_word(tree, tree->mentioned, name);
    return build_node(tree, owner ? AST_FIELD : AST_COLUMN, span, name, LIST(tree, owner));
}

const char *build_qualifier(tree_builder *tree, const ast_expression *name) {
    if (name->kind == AST_COLUMN || name->kind == AST_FIELD)
        return name->text;
    build_refuse(tree, name->span, "a name is needed before this dot", NULL);
    return "";
}

ast_expression *build_not_if(tree_builder *tree, bool negated, ast_expression *operand) {
    if (!negated)
        return operand;
    return build_node(tree, AST_OPERATOR, operand->span, "not", LIST(tree, operand));
}

void build_flip_sign(tree_builder *tree, ast_expression *number) {
    const char *text = number->text;
    number->text = *text == '-' ? text + 1 : arena_printf(tree->arena, "-%s", text);
}

ast_expression *build_negative(tree_builder *tree, sql_span span, ast_expression *operand) {
    if (operand->kind != AST_NUMBER || operand->text[0] == '-')
        return build_node(tree, AST_OPERATOR, span, "negative", LIST(tree, operand));
    // The sign is part of a number, or the least BIGINT could not be written.
    build_flip_sign(tree, operand);
    operand->span = span;
    return operand;
}

ast_expression *build_chain(tree_builder *tree, sql_span span, const char *name,
                            ast_expression *left, ast_expression *right) {
    if (left->kind != AST_OPERATOR || strcmp(left->text, name) != 0)
        return build_node(tree, AST_OPERATOR, span, name, LIST(tree, left, right));
    size_t depth = deeper(tree, span, right->depth);
    left->operands = build_append(tree, left->operands, right);
    left->depth = MAX(left->depth, depth);
    left->span = span;
    return left;
}

ast_expression *build_like_each(tree_builder *tree, sql_span span, const char *like, bool negated,
                                const char *joiner, ast_expression *value, ast_list patterns) {
    for (size_t i = 0; i < patterns.count; i++) {
        ast_list operands = LIST(tree, value, patterns.items[i]);
        patterns.items[i] =
            build_not_if(tree, negated, build_node(tree, AST_OPERATOR, span, like, operands));
    }
    return build_node(tree, AST_OPERATOR, span, joiner, patterns);
}

ast_expression *build_case(tree_builder *tree, sql_span span, ast_expression *subject,
                           ast_list branches, ast_expression *otherwise) {
    ast_expression *node =
        build_node(tree, AST_CASE, span, NULL, build_append(tree, branches, otherwise));
    size_t depth = deeper(tree, span, subject ? subject->depth : 0);
    node->depth = MAX(node->depth, depth);
    node->subject = subject;
    return node;
}

ast_expression *build_cast(tree_builder *tree, sql_span span, const char *name,
                           ast_expression *operand, const rf_type *type) {
    ast_expression *cast = build_node(tree, AST_CAST, span, name, LIST(tree, operand));
    cast->type = type;
    return cast;
}

ast_expression *build_typed(tree_builder *tree, sql_span span, const char *type, const char *text) {
    if (same_name(type, "x")) {
        if (text[strspn(text, "0123456789abcdefABCDEF")])
            build_refuse(tree, span, "a BINARY literal takes only hexadecimal digits",
                         "write two for each byte, as in X'1AFF'");
        return build_call(tree, span, "unhex",
                          LIST(tree, build_leaf(tree, AST_STRING, span, text)));
    }
    ast_expression *literal = build_leaf(tree, AST_TYPED, span, text);
    bool is_date = same_name(type, "date");
    literal->type = type_of(is_date ? RF_DATE : RF_TIMESTAMP);
    if (!is_date && !name_has_prefix(type, "timestamp"))
        build_refuse(tree, span, "syntax error: a string follows a name",
                     "a comma or a keyword may be missing or misspelt; only DATE, TIMESTAMP, "
                     "INTERVAL and X go before a string");
    return literal;
}

ast_expression *build_call(tree_builder *tree, sql_span span, const char *name,
                           ast_list arguments) {
    static const char *const take_a_unit[] = {
        "timestampadd", "timestampdiff", "dateadd",  "date_add",
        "datediff",     "date_diff",     "timediff", NULL};
    if (arguments.count == 3 && arguments.items[0]->kind == AST_COLUMN &&
        name_is_one_of(name, take_a_unit)) {
        arguments.items[0]->kind = AST_STRING;
        name = strcasestr(name, "add") ? "timestampadd" : "timestampdiff";
    }
    return build_node(tree, AST_CALL, span, name, arguments);
}

ast_expression *build_filtered(tree_builder *tree, ast_expression *call,
                               const ast_expression *filter) {
    if (call->call.filter)
        build_refuse(tree, filter->span, "a call takes one FILTER", "join the conditions with AND");
    size_t depth = deeper(tree, call->span, filter->depth);
    call->depth = MAX(call->depth, depth);
    call->call.filter = filter;
    return call;
}

ast_expression *build_from_call(tree_builder *tree, sql_span span, const char *name,
                                ast_expression *first, ast_expression *second,
                                ast_expression *third) {
    if (same_name(name, "extract") && !third) {
        if (first->kind == AST_COLUMN)
            first->kind = AST_STRING;
        return build_node(tree, AST_OPERATOR, span, "date_part", LIST(tree, first, second));
    }
    if (same_name(name, "trim") && !third)
        return build_node(tree, AST_OPERATOR, span, "trim", LIST(tree, first, second));
    if (!same_name(name, "substring") && !same_name(name, "substr"))
        build_refuse(tree, span, "syntax error: this function takes no FROM",
                     "is a closing parenthesis missing?");
    return build_node(tree, AST_OPERATOR, span, "substring", LIST(tree, first, second, third));
}

ast_expression *build_subquery(tree_builder *tree, sql_span span, const char *kind,
                               const ast_query *query, ast_expression *sought) {
    ast_expression *subquery = build_node(tree, AST_SUBQUERY, span, kind, LIST(tree, sought));
    subquery->query = query;
    return subquery;
}

const rf_type *build_type(tree_builder *tree, sql_span span) {
    const rf_type *type;
    rf_error error;
    if (!type_parse(tree->arena, arena_text(tree->arena, span_text(span)).data, &type, &error))
        return type;
    build_refuse(tree, span, error.message, error.hint);
    return type_of(RF_NULL);
}

ast_from *build_from(tree_builder *tree, ast_from from) {
    from.depth = deeper(tree, from.span, from.input ? from.input->depth : 0);
    return arena_copy(tree->arena, &from, sizeof from);
}

static ast_from *build_reader(tree_builder *tree, sql_span span, const char *function,
                              const char *path) {
    ast_list arguments = LIST(tree, build_leaf(tree, AST_STRING, span, path));
    return build_from(
        tree, (ast_from){FROM_FUNCTION, span, .call = build_call(tree, span, function, arguments)});
}

ast_from *build_path(tree_builder *tree, sql_span span, const char *path) {
    return build_reader(tree, span, "read_files", path);
}

ast_from *build_table_name(tree_builder *tree, sql_span span, ast_name name) {
    if (name.database && table_format_named(name.database)) // Spark's csv.`path`
        return build_reader(tree, span, arena_printf(tree->arena, "read_%s", name.database),
                            name.name);
    tree->statement->tables = build_word(tree, tree->statement->tables, name.name);
    return build_from(tree, (ast_from){FROM_NAME, span, .name = name});
}

ast_query *build_query(tree_builder *tree, ast_query query) {
    return arena_copy(tree->arena, &query, sizeof query);
}

ast_query *build_select(tree_builder *tree, sql_span span, ast_select select) {
    note_aliases(tree, &select);
    return build_query(tree, (ast_query){QUERY_SELECT, span, .select = select});
}

ast_query *build_select_all(tree_builder *tree, const ast_from *from) {
    ast_list items = LIST(tree, build_leaf(tree, AST_STAR, from->span, NULL));
    return build_select(tree, from->span, (ast_select){.items = items, .from = from});
}

ast_query *build_nested(tree_builder *tree, const ast_query *inner) {
    ast_query *outer = build_query(tree, (ast_query){QUERY_NESTED, .span = inner->span});
    ARENA_APPEND(tree->arena, outer->branches, outer->branch_count, inner);
    return outer;
}

ast_query *build_union(tree_builder *tree, ast_query *left, bool all, const ast_query *right) {
    if (left->kind != QUERY_UNION) {
        left = build_nested(tree, left);
        left->kind = QUERY_UNION;
    }
    ARENA_APPEND(tree->arena, left->branches, left->branch_count, right);
    if (!all)
        left->distinct_branches = left->branch_count;
    return left;
}

ast_query *build_renamed(tree_builder *tree, const ast_query *query, ast_alias alias) {
    ast_from from = {FROM_QUERY, query->span, .alias = alias, .query = query};
    return build_select_all(tree, build_from(tree, from));
}

void build_time_zone(tree_builder *tree, sql_span span, const char *words, const char *zone) {
    if (!same_name(words, "time zone"))
        build_refuse(tree, span, "syntax error: = is missing", "write SET name = value");
    tree->statement->name.name = TIME_ZONE_SETTING;
    tree->statement->value = zone;
}

void build_statement_query(tree_builder *tree, ast_statement_kind kind, ast_query *query) {
    query->mentioned = mentioned_columns(tree);
    query->statement_size = tree->token->span.end - tree->statement->span.start;
    tree->statement->kind = kind;
    tree->statement->query = query;
}
