// Finds the column, alias or field that a name means.
#include "jobs/sql/bind/joins.h"
#include "udaf/base/suggest.h"
#include "udaf/text/parse_number.h"

#define NO_COLUMN SIZE_MAX

void scope_set_items(scope *names, const select_item *items, size_t count) {
    names->items = items;
    names->item_count = count;
    for (size_t i = 0; i < count; i++)
        name_list_add(names->binder->arena, &names->item_index, items[i].name);
}

scope scope_new(binder *binder, const relation *input, const char *clause) {
    if (!input) {
        relation nothing = relation_of(binder, node_one_row());
        input = arena_copy(binder->arena, &nothing, sizeof nothing);
    }
    name_list columns = {0};
    for (size_t i = 0; i < input->plan->column_count; i++)
        name_list_add(binder->arena, &columns, input->columns[i].name);
    return (scope){binder, input, columns, .clause = clause, .outer = binder->around};
}

static bool is_visible(const scope_column *column, const char *table) {
    if (!table)
        return column->visibility == SHOWN;
    return column->visibility <= SHOWN_IF_QUALIFIED && same_name(column->table, table);
}

static rf_status ambiguous(const scope *names, const ast_expression *name,
                           const scope_column *first, const scope_column *second) {
    rf_error *error = names->binder->error;
    span_error(name->span, error, "the column name '%s' is ambiguous", name->text);
    if (first->table && second->table && !same_name(first->table, second->table))
        return error_hint(error, "write %s.%s or %s.%s", first->table, first->name, second->table,
                          second->name);
    return error_hint(error, "give the tables or the columns different names with AS");
}

// `position` is NO_COLUMN if there is none. Several are an error, but of a table's `t` and `T` the
// one wins that is spelt as in the query. `table` may be NULL.
static rf_status scope_find(const scope *names, const char *table, const ast_expression *name,
                            size_t *position) {
    const scope_column *columns = names->input->columns;
    size_t rival = NO_COLUMN, exact = NO_COLUMN;
    *position = NO_COLUMN;
    FOR_EACH_PLACE (i, &names->column_index, name->text) {
        if (!is_visible(&columns[i], table))
            continue;
        bool is_exact = strcmp(columns[i].name, name->text) == 0;
        if (is_exact && exact != NO_COLUMN)
            return ambiguous(names, name, &columns[i], &columns[exact]);
        if (*position != NO_COLUMN && columns[i].table != columns[*position].table)
            return ambiguous(names, name, &columns[i], &columns[*position]);
        exact = is_exact ? i : exact;
        rival = *position;
        *position = i;
    }
    if (exact != NO_COLUMN) {
        *position = exact;
        return RF_OK;
    }
    name_add(&names->binder->doubtful_names, names->binder->arena, text_of(name->text));
    return rival == NO_COLUMN ? RF_OK
                              : ambiguous(names, name, &columns[*position], &columns[rival]);
}

const expression *scope_column_at(const scope *names, size_t position) {
    const rf_type *type = names->input->plan->columns[position].type;
    return expression_column(names->binder->arena, position, type);
}

const expression *scope_file_name(const scope *names) {
    for (size_t i = 0; i < names->input->plan->column_count; i++)
        if (names->input->columns[i].visibility == HIDDEN_FILE_NAME)
            return scope_column_at(names, i);
    return NULL;
}

const text_fallback *scope_fallback(const scope *names, const expression *value) {
    if (value->kind == EXPRESSION_OUTER && names->outer)
        return scope_fallback(names->outer, names->outer->taken->list.items[value->column]);
    if (value->kind != EXPRESSION_COLUMN || value->column >= names->input->plan->column_count)
        return NULL;
    return names->input->columns[value->column].fallback;
}

bool scope_has_column(const scope *names, const char *table, const char *name) {
    const scope_column *columns = names->input->columns;
    FOR_EACH_PLACE (i, &names->column_index, name)
        if (is_visible(&columns[i], table))
            return true;
    return false;
}

bool scope_has_name(const scope *names, const char *name) {
    FOR_EACH_PLACE (i, &names->item_index, name)
        if (i < names->item_count && names->items[i].is_alias)
            return true;
    return scope_has_column(names, NULL, name);
}

rf_status check_quoted_name(const scope *names, const ast_expression *string) {
    if (span_text(string->span).data[0] != '"' || !scope_has_name(names, string->text))
        return RF_OK;
    span_error(string->span, names->binder->error,
               "\"%s\" could be the column or the text: double quotes make text here, as in Spark",
               string->text);
    return error_hint(names->binder->error, "write `%s` for the column, or '%s' for the text",
                      string->text, string->text);
}

static bool has_table(const scope *names, const char *table) {
    for (size_t i = 0; i < names->input->plan->column_count; i++)
        if (is_visible(&names->input->columns[i], table))
            return true;
    return false;
}

static rf_status unknown_column(const scope *names, const char *table, const ast_expression *name) {
    enum { LISTED_BYTES = 200 };
    binder *binder = names->binder;
    binder->may_lack_fields = true;
    suggestion search = {.wanted = name->text};
    const char *listed = "";
    bool lists_all = true;
    for (size_t i = 0; i < names->input->plan->column_count; i++) {
        const scope_column *column = &names->input->columns[i];
        if (!is_visible(column, table))
            continue;
        suggestion_offer(&search, column->name);
        lists_all = strlen(listed) < LISTED_BYTES;
        if (lists_all)
            listed = arena_printf(binder->arena, "%s%s%s", listed, *listed ? ", " : "",
                                  sql_name(binder->arena, column->name));
    }
    for (size_t i = 0; i < names->item_count && !table; i++)
        if (names->items[i].is_alias)
            suggestion_offer(&search, names->items[i].name);

    span_error(name->span, binder->error, "unknown column '%s'%s%s", name->text,
               table ? " in " : "", table ? table : "");
    if (search.best)
        return error_hint(binder->error, "did you mean %s?", sql_name(binder->arena, search.best));
    if (!*listed)
        return error_hint(binder->error, "there are no columns here; text goes in 'quotes'");
    return error_hint(binder->error, "the columns are %s%s", listed, lists_all ? "" : ", ...");
}

rf_status bind_item(const scope *names, size_t index, const expression **out) {
    scope earlier = *names;
    earlier.item_count = index;
    earlier.aliases = ALIASES_LAST;
    earlier.lambdas = NULL;
    return bind_expression(&earlier, names->items[index].node, out);
}

static bool is_named_item(const scope *names, size_t index) {
    return index < names->item_count &&
           (names->items[index].is_alias || names->aliases == ALIASES_FIRST);
}

// Leaves `*out` NULL if no item has the name.
static rf_status bind_alias(const scope *names, const ast_expression *name,
                            const expression **out) {
    *out = NULL;
    // In ORDER BY T, the item `t` does not hide the column `T`.
    bool must_be_exact = false;
    FOR_EACH_PLACE (i, &names->item_index, name->text)
        must_be_exact |= is_named_item(names, i) && strcmp(names->items[i].name, name->text) == 0;
    size_t last = name_list_last(&names->column_index, name->text);
    const scope_column *columns = names->input->columns;
    bool has_two_spellings = false;
    FOR_EACH_PLACE (i, &names->column_index, name->text)
        has_two_spellings |= columns[i].table == columns[last].table &&
                             strcmp(columns[i].name, columns[last].name) != 0;
    FOR_EACH_PLACE (i, &names->item_index, name->text) {
        const select_item *item = &names->items[i];
        if (!is_named_item(names, i) ||
            ((must_be_exact || (has_two_spellings && !item->is_alias)) &&
             strcmp(item->name, name->text) != 0))
            continue;
        const expression *earlier = *out;
        RF_TRY(bind_item(names, i, out));
        if (earlier && !expression_equal(earlier, *out))
            return span_error(name->span, names->binder->error,
                              "'%s' is ambiguous: several items of the SELECT have that name",
                              name->text);
    }
    return RF_OK;
}

static rf_status bind_plain_name(const scope *names, const ast_expression *name,
                                 const expression **out) {
    if (names->aliases == ALIASES_FIRST) {
        RF_TRY(bind_alias(names, name, out));
        if (*out)
            return RF_OK;
    }
    size_t position;
    RF_TRY(scope_find(names, NULL, name, &position));
    const expression *column = position == NO_COLUMN ? NULL : scope_column_at(names, position);
    *out = NULL;
    if (!column || (names->aliases == ALIASES_AFTER_KEYS &&
                    grouping_find_key(names->grouping, column) == NOT_IN_SET))
        RF_TRY(bind_alias(names, name, out));
    if (!*out)
        *out = column;
    if (*out)
        return RF_OK;
    if (is_window_column(names, name))
        return bind_window_struct(names, name, out);
    RF_TRY(bind_outer_name(names, NULL, name, out));
    if (*out)
        return RF_OK;
    if (!is_call_without_parentheses(name))
        return unknown_column(names, NULL, name);
    ast_expression call = {AST_CALL, name->span, .text = name->text};
    return bind_expression(names, &call, out);
}

// The t of t.x or db.t.x, or NULL.
static const char *table_before(const ast_expression *field) {
    const ast_expression *owner = field->operands.items[0];
    bool is_name = owner->kind == AST_COLUMN ||
                   (owner->kind == AST_FIELD && owner->operands.items[0]->kind == AST_COLUMN);
    return is_name ? owner->text : NULL;
}

rf_status bind_name(const scope *names, const ast_expression *name, const expression **out) {
    if (name->kind == AST_COLUMN)
        return bind_plain_name(names, name, out);
    const char *table = table_before(name);
    size_t position = NO_COLUMN;
    if (table)
        RF_TRY(scope_find(names, table, name, &position));
    if (position != NO_COLUMN) {
        *out = scope_column_at(names, position);
        return RF_OK;
    }
    *out = NULL;
    if (table && !scope_has_name(names, table))
        RF_TRY(bind_outer_name(names, table, name, out));
    if (*out)
        return RF_OK;
    const expression *owner;
    rf_status status = bind_expression(names, name->operands.items[0], &owner);
    if ((status == RF_FAILED || (!status && !type_is_nested(owner->type))) && table &&
        has_table(names, table))
        return unknown_column(names, table, name);
    RF_TRY(status);
    const expression *key = expression_string(names->binder->arena, name->text);
    return make_builtin(names, name->span, "field", EXPRESSIONS(owner, key), out);
}

static bool is_ordinal(const ast_expression *node, int64_t *position) {
    return node->kind == AST_NUMBER && parse_bigint(text_of(node->text), position);
}

size_t item_position(const scope *names, const ast_expression *node) {
    int64_t position;
    return is_ordinal(node, &position) && (uint64_t)position <= names->item_count ? position : 0;
}

rf_status bind_key(const scope *names, const ast_expression *node, const expression **out) {
    size_t position = item_position(names, node);
    if (position)
        return bind_item(names, position - 1, out);
    if (names->item_count && is_ordinal(node, &(int64_t){0}))
        return span_error(node->span, names->binder->error,
                          "position %s is not in the SELECT list, which runs from 1 to %zu",
                          node->text, names->item_count);
    return bind_expression(names, node, out);
}

select_item item_at_position(const scope *names, sql_span span, size_t position) {
    const char *name = names->input->columns[position].name;
    ast_expression node = {AST_POSITION, span, .text = name, .position = position};
    return (select_item){arena_copy(names->binder->arena, &node, sizeof node), .name = name};
}

// s.*, where s is a STRUCT
static rf_status expand_fields(const scope *names, const ast_expression *star, select_item **items,
                               size_t *count) {
    rf_arena *arena = names->binder->arena;
    ast_expression column = {AST_COLUMN, star->span, .text = star->text};
    size_t position;
    RF_TRY(scope_find(names, NULL, &column, &position));
    const rf_type *type = position == NO_COLUMN ? NULL : scope_column_at(names, position)->type;
    if (!type || type->kind != RF_STRUCT) {
        names->binder->may_lack_fields = true;
        return span_error(star->span, names->binder->error,
                          "'%s' is neither a table of this query nor a STRUCT", star->text);
    }
    ast_expression *owner = (ast_expression *)item_at_position(names, star->span, position).node;
    for (size_t i = 0; i < type->child_count; i++) {
        ast_expression field = {AST_FIELD, star->span, .text = type->field_names[i],
                                .operands = {arena_copy(arena, &owner, sizeof owner), 1}};
        select_item item = {arena_copy(arena, &field, sizeof field), .name = field.text};
        ARENA_APPEND(arena, *items, *count, item);
    }
    return RF_OK;
}

rf_status expand_star(const scope *names, const ast_expression *star, select_item **items,
                      size_t *count) {
    if (star->text && !has_table(names, star->text))
        return expand_fields(names, star, items, count);
    size_t width = names->input->plan->column_count;
    bool *left_out = ARENA_ARRAY(names->binder->arena, bool, width);
    for (size_t i = 0; i < star->operands.count; i++) {
        const expression *column;
        RF_TRY(bind_expression(names, star->operands.items[i], &column));
        if (column->kind != EXPRESSION_COLUMN || column->column >= width)
            return span_error(star->operands.items[i]->span, names->binder->error,
                              "EXCEPT takes the names of columns");
        left_out[column->column] = true;
    }
    for (size_t i = 0; i < width; i++)
        if (is_visible(&names->input->columns[i], star->text) && !left_out[i])
            ARENA_APPEND(names->binder->arena, *items, *count,
                         item_at_position(names, star->span, i));
    return RF_OK;
}
