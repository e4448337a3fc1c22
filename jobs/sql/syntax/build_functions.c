// The trees of lambdas and of SUMMARIZE.
#include "jobs/sql/syntax/build.h"

#include "jobs/sql/names.h"

ast_expression *build_lambda(tree_builder *tree, sql_span span, ast_expression *head,
                             ast_expression *body) {
    ast_list given = head->kind == AST_ROW ? head->operands : LIST(tree, head), parts = {0};
    for (size_t i = 0; i < given.count && !tree->failed; i++) {
        ast_expression *name = given.items[i];
        if (name->kind != AST_COLUMN)
            build_refuse(tree, name->span, "only a lambda's parameters stand before ->",
                         "write x -> x + 1 or (x, y) -> x + y; get_json_object reads JSON text");
        else if (i > 0 && same_name(name->text, given.items[i - 1]->text))
            build_refuse(tree, name->span, "a lambda's parameters need different names", NULL);
        parts = build_append(tree, parts, name);
    }
    return build_node(tree, AST_LAMBDA, span, NULL, build_append(tree, parts, body));
}

static ast_query *select_one(tree_builder *tree, ast_expression *item, const ast_query *input) {
    const ast_from *from = build_from(tree, (ast_from){FROM_QUERY, input->span, .query = input});
    return build_select(tree, input->span, (ast_select){.items = LIST(tree, item), .from = from});
}

// SELECT inline(summary) FROM (SELECT <summary of *> AS summary FROM (query))
ast_query *build_summary(tree_builder *tree, const ast_query *query) {
    sql_span span = query->span;
    ast_expression *star = build_leaf(tree, AST_STAR, span, NULL);
    ast_expression *summary = build_node(tree, AST_SUMMARY, span, "summary", LIST(tree, star));
    ast_expression *column = build_leaf(tree, AST_COLUMN, span, summary->text);
    return select_one(tree, build_call(tree, span, "inline", LIST(tree, column)),
                      select_one(tree, summary, query));
}
