// Which names of a statement may be columns of its files. An alias is none, unless the SELECT that
// defines it has used that name before.
#include "jobs/sql/syntax/build.h"

static void add_names(rf_arena *arena, name_index *names, const ast_expression *node) {
    if (!node)
        return;
    if (node->kind == AST_COLUMN || node->kind == AST_FIELD)
        name_add(names, arena, text_of(node->text));
    for (size_t i = 0; i < node->operands.count; i++)
        add_names(arena, names, node->operands.items[i]);
    if (node->kind == AST_CASE)
        add_names(arena, names, node->subject);
    if (node->kind == AST_CALL)
        add_names(arena, names, node->call.filter);
}

void note_aliases(tree_builder *tree, const ast_select *select) {
    rf_arena scratch = {0};
    name_index used = {0};
    add_names(&scratch, &used, select->where);
    for (size_t i = 0; i < select->windows.count; i++)
        add_names(&scratch, &used, select->windows.items[i]);
    for (const ast_from *from = select->from; from; from = from->input)
        add_names(&scratch, &used, from->on);
    for (size_t i = 0; i < select->items.count; i++) {
        const ast_expression *item = select->items.items[i];
        add_names(&scratch, &used, item);
        if (item->kind == AST_NAMED)
            name_add(name_is_known(&used, text_of(item->text)) ? &tree->reused_names
                                                               : &tree->aliases,
                     tree->arena, text_of(item->text));
    }
    arena_release(&scratch);
}

ast_words mentioned_columns(tree_builder *tree) {
    ast_words columns = {0};
    for (size_t i = 0; i < tree->mentioned.count; i++) {
        rf_text name = text_of(tree->mentioned.items[i]);
        if (!name_is_known(&tree->aliases, name) || name_is_known(&tree->reused_names, name))
            columns = build_word(tree, columns, name.data);
    }
    return columns;
}
