// What the grammar's actions call to build the syntax tree. None of them fails: a fault is
// recorded, the tree stays well formed, and the parser stops before the next token.
#pragma once

#include "jobs/sql/syntax/tokens.h"
#include "udaf/base/name_index.h"

typedef struct {
    rf_arena *arena;
    ast_statement *statement;
    ast_words mentioned;
    name_index aliases, reused_names;  // see mentions.c
    const sql_token *token, *previous; // the one being parsed, and the one before it or NULL
    bool failed;
    rf_error *error;
} tree_builder;

// `hint` may be NULL.
void build_refuse(tree_builder *tree, sql_span span, const char *message, const char *hint);
void build_syntax_error(tree_builder *tree, const char *const *expected, size_t count);

// A list of the given expressions, leaving out NULLs.
#define LIST(tree, ...)                                                                            \
    build_list(tree, (ast_expression *[]){__VA_ARGS__},                                            \
               sizeof((ast_expression *[]){__VA_ARGS__}) / sizeof(ast_expression *))
ast_list build_list(tree_builder *tree, ast_expression *const *items, size_t count);
ast_list build_append(tree_builder *tree, ast_list list, ast_expression *item);
ast_list build_prepend(tree_builder *tree, ast_expression *item, ast_list list);
ast_words build_word(tree_builder *tree, ast_words words, const char *word);

ast_expression *build_node(tree_builder *tree, ast_kind kind, sql_span span, const char *text,
                           ast_list operands);
ast_expression *build_leaf(tree_builder *tree, ast_kind kind, sql_span span, const char *text);
ast_expression *build_column(tree_builder *tree, sql_span span, ast_expression *owner,
                             const char *name);
// The last name of `a.b`, which stands before `.*` or `.f()`.
const char *build_qualifier(tree_builder *tree, const ast_expression *name);
ast_expression *build_not_if(tree_builder *tree, bool negated, ast_expression *operand);
void build_flip_sign(tree_builder *tree, ast_expression *number);
ast_expression *build_negative(tree_builder *tree, sql_span span, ast_expression *operand);
// A chain of one of AND, OR and || is one node, however long it is.
ast_expression *build_chain(tree_builder *tree, sql_span span, const char *name,
                            ast_expression *left, ast_expression *right);
// x LIKE ANY (...) and x LIKE ALL (...), joined by "or" or "and".
ast_expression *build_like_each(tree_builder *tree, sql_span span, const char *like, bool negated,
                                const char *joiner, ast_expression *value, ast_list patterns);
ast_expression *build_case(tree_builder *tree, sql_span span, ast_expression *subject,
                           ast_list branches, ast_expression *otherwise);
ast_expression *build_cast(tree_builder *tree, sql_span span, const char *name,
                           ast_expression *operand, const rf_type *type);
ast_expression *build_typed(tree_builder *tree, sql_span span, const char *type, const char *text);
ast_expression *build_call(tree_builder *tree, sql_span span, const char *name, ast_list arguments);
ast_expression *build_filtered(tree_builder *tree, ast_expression *call,
                               const ast_expression *filter);
// name(first FROM second [FOR third])
ast_expression *build_from_call(tree_builder *tree, sql_span span, const char *name,
                                ast_expression *first, ast_expression *second,
                                ast_expression *third);
ast_expression *build_subquery(tree_builder *tree, sql_span span, const char *kind,
                               const ast_query *query, ast_expression *sought);
const rf_type *build_type(tree_builder *tree, sql_span span);

ast_from *build_from(tree_builder *tree, ast_from from);
ast_from *build_path(tree_builder *tree, sql_span span, const char *path);
ast_from *build_table_name(tree_builder *tree, sql_span span, ast_name name);
ast_query *build_query(tree_builder *tree, ast_query query);
ast_query *build_select(tree_builder *tree, sql_span span, ast_select select);
ast_query *build_select_all(tree_builder *tree, const ast_from *from);
ast_query *build_nested(tree_builder *tree, const ast_query *inner);
ast_query *build_union(tree_builder *tree, ast_query *left, bool all, const ast_query *right);
// SELECT * FROM (query) AS alias
ast_query *build_renamed(tree_builder *tree, const ast_query *query, ast_alias alias);

// ---- build_functions.c ----

// `head` is a name or a row of names.
ast_expression *build_lambda(tree_builder *tree, sql_span span, ast_expression *head,
                             ast_expression *body);
ast_query *build_summary(tree_builder *tree, const ast_query *query);

// ---- build_joins.c ----

typedef struct {
    ast_query_kind kind;
    bool all;
} set_operator;

ast_query *build_set_operation(tree_builder *tree, ast_query *left, set_operator operation,
                               const ast_query *right);
ast_from *build_join(tree_builder *tree, sql_span span, const ast_from *left, ast_join_kind kind,
                     const ast_from *right);

void note_aliases(tree_builder *tree, const ast_select *select);
ast_words mentioned_columns(tree_builder *tree);
void build_time_zone(tree_builder *tree, sql_span span, const char *words, const char *zone);
// Makes the query the statement's own.
void build_statement_query(tree_builder *tree, ast_statement_kind kind, ast_query *query);
