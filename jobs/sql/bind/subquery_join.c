// The joins that stand for one scalar, EXISTS or IN subquery.
#include "jobs/sql/bind/joins.h"

// What decides whether there is a row, and not what the row holds.
static const plan *existence_of(const plan *node) {
    while (node->kind == PLAN_PROJECT || node->kind == PLAN_SORT ||
           (node->kind == PLAN_LIMIT && node->limit.count > 0 && node->limit.offset == 0) ||
           (node->kind == PLAN_AGGREGATE && node->aggregate.key_count &&
            node->aggregate.window.kind == WINDOW_NONE))
        node = node->children[0];
    return node;
}

// One subquery, on its way to being joined.
typedef struct {
    scope names; // there are none; it is for making calls
    outer_rows *outer;
    const plan *query;
    expression_list sought; // the values before IN, as more outer values
} subquery_join;

static rf_status make(subquery_join *self, const char *name, expression_list arguments,
                      const expression **out) {
    return make_builtin(&self->names, self->outer->span, name, arguments, out);
}

static void add_join(subquery_join *self, join_kind kind, const unnested *rows) {
    rf_arena *arena = self->outer->binder->arena;
    const expression *on = expression_all_of(arena, unnested_conditions(self->outer, rows));
    if (self->outer->guard && expression_may_fail(on))
        on = expression_all_of(arena, EXPRESSIONS(self->outer->guard, on));
    self->outer->input =
        node_join(arena, kind, self->outer->input, rows->plan, (expression_list){&on, on != NULL});
}

// Asks whether the query has a row that passes the test, which may be NULL. `found` gets the mark.
static rf_status join_exists(subquery_join *self, join_kind kind, const plan *query,
                             const expression *test, expression_list *found) {
    rf_arena *arena = self->outer->binder->arena;
    unnested rows;
    RF_TRY(unnest(self->outer, query, &rows));
    rows.values.count = test ? rows.values.count : 0;
    RF_TRY(unnested_compute(self->outer, &rows));
    expression_split(arena, expression_substitute(arena, test, EXPRESSION_COLUMN, rows.values),
                     &rows.conditions);
    expression_list_add(
        arena, found,
        expression_column(arena, self->outer->input->column_count, type_of(RF_BOOLEAN)));
    add_join(self, kind, &rows);
    return RF_OK;
}

static rf_status any_is_null(subquery_join *self, expression_list values, const expression **out) {
    expression_list tests = {0};
    for (size_t i = 0; i < values.count; i++) {
        RF_TRY(make(self, "isnull", EXPRESSIONS(values.items[i]), out));
        expression_list_add(self->outer->binder->arena, &tests, *out);
    }
    *out = make_lazy(&self->names, EXPRESSION_OR, type_of(RF_BOOLEAN), tests);
    return RF_OK;
}

// Asks for rows that would make IN true, were it not for a NULL. No join here compares all pairs.
static rf_status join_unknowns(subquery_join *self, join_kind kind, const expression *all_equal,
                               expression_list *found) {
    rf_arena *arena = self->outer->binder->arena;
    const rf_type *boolean = type_of(RF_BOOLEAN);
    expression_list columns = node_columns(arena, self->query);
    const expression *seeks_null, *offers_null, *yes = expression_boolean(arena, true);
    RF_TRY(any_is_null(self, self->sought, &seeks_null));
    RF_TRY(any_is_null(self, columns, &offers_null));
    if (columns.count == 1) {
        expression_list verdict = expression_list_of(arena, &offers_null, 1);
        const plan *verdicts =
            node_distinct(arena, node_project(arena, self->query, verdict, NULL));
        return join_exists(self, kind, verdicts,
                           make_lazy(&self->names, EXPRESSION_OR, boolean,
                                     EXPRESSIONS(seeks_null, expression_column(arena, 0, boolean))),
                           found);
    }
    const expression *may_be_equal =
        make_lazy(&self->names, EXPRESSION_COALESCE, boolean, EXPRESSIONS(all_equal, yes));
    RF_TRY(join_exists(self, kind, self->query,
                       expression_all_of(arena, EXPRESSIONS(offers_null, may_be_equal)), found));
    // As a key, which only the outer rows with a NULL match.
    RF_TRY(make(self, "=",
                EXPRESSIONS(seeks_null, expression_column(arena, columns.count, boolean)),
                &seeks_null));
    expression_list_add(arena, &columns, yes);
    return join_exists(self, kind, node_project(arena, self->query, columns, NULL),
                       expression_all_of(arena, EXPRESSIONS(seeks_null, may_be_equal)), found);
}

static rf_status join_in(subquery_join *self, join_kind kind, const expression **value) {
    rf_arena *arena = self->outer->binder->arena;
    const rf_type *boolean = type_of(RF_BOOLEAN);
    expression_list equalities = node_columns(arena, self->query), found = {0};
    for (size_t i = 0; i < equalities.count; i++)
        RF_TRY(make(self, "=", EXPRESSIONS(self->sought.items[i], equalities.items[i]),
                    &equalities.items[i]));
    const expression *all_equal = expression_all_of(arena, equalities);
    RF_TRY(join_exists(self, kind, self->query, all_equal, &found));
    if (kind == JOIN_SEMI)
        return RF_OK;
    RF_TRY(join_unknowns(self, kind, all_equal, &found));
    const expression *is_unknown = make_lazy(&self->names, EXPRESSION_OR, boolean,
                                             (expression_list){found.items + 1, found.count - 1});
    *value =
        make_lazy(&self->names, EXPRESSION_CASE, boolean,
                  EXPRESSIONS(found.items[0], found.items[0], is_unknown,
                              expression_constant(arena, boolean, NULL_VALUE), found.items[0]));
    return RF_OK;
}

static rf_status join_scalar(subquery_join *self, const expression *subquery,
                             const expression **value) {
    unnested rows;
    RF_TRY(unnest(self->outer, self->query, &rows));
    if (!rows.is_single) {
        const plan *only;
        RF_TRY(plan_only_row(&self->names, subquery->subquery->subquery.place, self->query, &only));
        RF_TRY(unnest(self->outer, only, &rows));
    }
    *value = beside_outer_rows(self->outer, rows.values.items[0]);
    add_join(self, JOIN_SINGLE, &rows);
    return RF_OK;
}

// Several joins may use an operand, so one that may fail, or be random, becomes a column first.
static void compute_operands(outer_rows *outer, const expression *subquery) {
    rf_arena *arena = outer->binder->arena;
    expression_list columns = node_columns(arena, outer->input);
    for (size_t i = 0; i < subquery->operand_count; i++) {
        const expression *operand = subquery->operands[i];
        if (expression_may_fail(operand)) {
            expression_list_add(arena, &columns, expression_guarded(arena, outer->guard, operand));
            operand = expression_column(arena, columns.count - 1, operand->type);
        }
        expression_list_add(arena, &outer->operands, operand);
    }
    if (columns.count > outer->input->column_count)
        outer->input = node_project(arena, outer->input, columns, NULL);
}

rf_status join_subquery(outer_rows *outer, const expression *subquery, join_kind kind,
                        const expression **value) {
    rf_arena *arena = outer->binder->arena;
    subquery_kind asked = subquery->subquery->subquery.kind;
    subquery_join self = {scope_new(outer->binder, NULL, NULL), outer,
                          .query = subquery->subquery->children[0]};
    compute_operands(outer, subquery);
    // The sought values stay behind the count, where the domain does not take them.
    outer->operands.count -= asked == SUBQUERY_LIST ? self.query->column_count : 0;
    for (size_t i = outer->operands.count; i < subquery->operand_count; i++)
        expression_list_add(arena, &self.sought,
                            expression_outer(arena, i, outer->operands.items[i]->type));
    if (asked == SUBQUERY_SCALAR)
        return join_scalar(&self, subquery, value);
    if (asked == SUBQUERY_LIST)
        return join_in(&self, kind, value);
    expression_list found = {0};
    RF_TRY(join_exists(&self, kind, existence_of(self.query), NULL, &found));
    *value = found.items[0];
    return RF_OK;
}
