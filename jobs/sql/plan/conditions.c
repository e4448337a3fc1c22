#include "jobs/sql/plan/conditions.h"

#include "jobs/sql/names.h"

bool expression_is_equality(const expression *node) {
    return name_is_one_of(builtin_name(node), (const char *const[]){"=", "<=>", NULL}) &&
           type_equal(node->operands[0]->type, node->operands[1]->type);
}

static bool cast_may_fail(const rf_type *from, const rf_type *to) {
    enum { BIGINT_DIGITS = 19 };
    if (from->kind == RF_NULL || to->kind == RF_STRING)
        return false;
    if (from->kind == RF_DATE || to->kind == RF_DATE)
        return from->kind != RF_TIMESTAMP && to->kind != RF_TIMESTAMP;
    if (!type_is_number(from))
        return true;
    if (to->kind != RF_DECIMAL || from->kind == RF_DOUBLE)
        return to->kind != RF_DOUBLE;
    int digits = from->kind == RF_BIGINT ? BIGINT_DIGITS : from->precision - from->scale;
    return to->precision - to->scale < digits + (to->scale < from->scale);
}

static bool varies(void *context, const expression *node) {
    (void)context;
    return node->kind == EXPRESSION_COLUMN || node->kind == EXPRESSION_OUTER ||
           node->kind == EXPRESSION_SUBJECT;
}

bool step_may_fail(void *context, const expression *node) {
    static const char *const safe[] = {
        "=",          "!=",        "<",       "<=",           ">",
        ">=",         "<=>",       "not",     "in_list",      "in",
        "isnull",     "isnotnull", "like",    "ilike",        "contains",
        "startswith", "endswith",  "upper",   "lower",        "length",
        "substring",  "trim",      "concat",  "year",         "month",
        "day",        "try_cast",  "try_add", "try_subtract", NULL};
    static const char *const arithmetic[] = {"+", "-", "*", NULL};
    (void)context;
    const char *name = builtin_name(node);
    if (!node->function || name_is_one_of(name, safe))
        return false;
    // What is computed from subqueries alone is a constant by the time that rows arrive.
    if (expression_has_subquery(node) && !expression_any(node, varies, NULL))
        return is_nondeterministic_call(NULL, node);
    if (name && same_name(node->function->name, "cast"))
        return cast_may_fail(node->operands[0]->type, node->type);
    const rf_type *type = node->type;
    bool has_room = type->kind == RF_DOUBLE ||
                    (type->kind == RF_DECIMAL && type->precision < DECIMAL_MAX_PRECISION);
    return !has_room || !name_is_one_of(name, arithmetic);
}

static bool is_plain_sum(const expression *node) {
    return name_is_one_of(builtin_name(node), (const char *const[]){"+", "-", NULL}) &&
           expression_is_plain(node->operands[0]) && expression_is_plain(node->operands[1]);
}

bool is_equality_of_sums(const expression *node) {
    bool is_one = expression_is_equality(node);
    for (size_t i = 0; is_one && i < 2; i++)
        is_one = is_plain_sum(node->operands[i]) || !expression_may_fail(node->operands[i]);
    return is_one;
}

const expression *expression_when(rf_arena *arena, const expression *condition,
                                  const expression *value) {
    const expression *parts[] = {condition, value,
                                 expression_constant(arena, value->type, NULL_VALUE)};
    return expression_node(arena, EXPRESSION_CASE, value->type, NULL, (expression_list){parts, 3});
}

const expression *expression_guarded(rf_arena *arena, const expression *guard,
                                     const expression *value) {
    return guard && expression_may_fail(value) ? expression_when(arena, guard, value) : value;
}

typedef struct {
    expression_test is_null;
    void *context;
    bool subject_is_null;
} null_question;

static bool is_null(null_question asked, const expression *node) {
    if (node->kind == EXPRESSION_COLUMN)
        return asked.is_null(asked.context, node);
    if (node->kind == EXPRESSION_SUBJECT)
        return node->column == 0 && asked.subject_is_null;
    if (node->kind == EXPRESSION_LET) {
        asked.subject_is_null = is_null(asked, node->operands[0]);
        return is_null(asked, node->operands[1]);
    }
    if (same_name(builtin_name(node), "in_list") || same_name(builtin_name(node), "in"))
        return is_null(asked, node->operands[0]);
    if (node->kind == EXPRESSION_CALL && node->function->function->flags & RF_SEES_NULLS)
        return false;
    if (node->kind == EXPRESSION_CONSTANT)
        return node->constant.is_null;
    size_t nulls = 0;
    for (size_t i = 0; i < node->operand_count; i++) {
        bool is_when = node->kind == EXPRESSION_CASE && i % 2 == 0 && i + 1 < node->operand_count;
        nulls += is_when || is_null(asked, node->operands[i]);
    }
    return nulls > 0 && (node->kind == EXPRESSION_CALL || nulls == node->operand_count);
}

bool rejects_nulls(const expression *condition, expression_test test, void *context) {
    if (condition->kind != EXPRESSION_AND && condition->kind != EXPRESSION_OR)
        return is_null((null_question){test, .context = context},
                       same_name(builtin_name(condition), "isnotnull") ? condition->operands[0]
                                                                       : condition);
    size_t count = 0;
    for (size_t i = 0; i < condition->operand_count; i++)
        count += rejects_nulls(condition->operands[i], test, context);
    return condition->kind == EXPRESSION_AND ? count > 0 : count == condition->operand_count;
}

// a = b and b = a are one condition.
static const expression *in_normal_form(rf_arena *arena, const expression *node) {
    if (!expression_is_equality(node) ||
        expression_compare(node->operands[0], node->operands[1]) <= 0)
        return node;
    const expression *turned[] = {node->operands[1], node->operands[0]};
    return expression_node(arena, node->kind, node->type, node->function,
                           (expression_list){turned, 2});
}

// The parts of the first branch that the others have too. One that may fail is taken only from the
// front, where every row reaches it.
static expression_set common_parts(rf_arena *arena, const expression_list *branches, size_t count) {
    expression_set common = {0};
    for (size_t i = 0; i < branches->count; i++)
        if (expression_is_deterministic(branches->items[i]))
            expression_set_add(arena, &common, in_normal_form(arena, branches->items[i]));
    for (size_t b = 1; b < count && common.list.count; b++) {
        expression_set kept = {0};
        for (size_t i = 0; i < branches[b].count; i++) {
            const expression *part = in_normal_form(arena, branches[b].items[i]);
            if (expression_set_find(&common, part) != NOT_IN_SET)
                expression_set_add(arena, &kept, part);
        }
        common = kept;
    }
    expression_set taken = {0};
    for (size_t i = 0; i < branches->count; i++) {
        const expression *part = in_normal_form(arena, branches->items[i]);
        if (expression_set_find(&common, part) != NOT_IN_SET &&
            (taken.list.count == i || !expression_may_fail(part)))
            expression_set_add(arena, &taken, part);
    }
    return taken;
}

static void factor(rf_arena *arena, const expression *either, expression_list *parts) {
    expression_list *branches = ARENA_ARRAY(arena, expression_list, either->operand_count);
    for (size_t b = 0; b < either->operand_count; b++)
        split_and_factor(arena, either->operands[b], &branches[b]);
    expression_set common = common_parts(arena, branches, either->operand_count);
    expression_list_append(arena, parts, common.list);
    expression_list rests = {0};
    for (size_t b = 0; b < either->operand_count && common.list.count; b++) {
        expression_list rest = {0};
        for (size_t i = 0; i < branches[b].count; i++)
            if (expression_set_find(&common, in_normal_form(arena, branches[b].items[i])) ==
                NOT_IN_SET)
                expression_list_add(arena, &rest, branches[b].items[i]);
        if (rest.count == 0)
            return;
        expression_list_add(arena, &rests, expression_all_of(arena, rest));
    }
    expression_list_add(arena, parts, rests.count ? expression_any_of(arena, rests) : either);
}

void split_and_factor(rf_arena *arena, const expression *condition, expression_list *parts) {
    expression_list all = {0};
    expression_split(arena, condition, &all);
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i]->kind == EXPRESSION_OR)
            factor(arena, all.items[i], parts);
        else
            expression_list_add(arena, parts, all.items[i]);
    }
}

const expression *implied_part(rf_arena *arena, const expression *condition,
                               expression_test is_usable, void *context) {
    if (is_usable(context, condition))
        return condition;
    if (condition->kind != EXPRESSION_AND && condition->kind != EXPRESSION_OR)
        return NULL;
    expression_list parts = {0};
    for (size_t i = 0; i < condition->operand_count; i++) {
        const expression *part = implied_part(arena, condition->operands[i], is_usable, context);
        if (part)
            expression_list_add(arena, &parts, part);
        else if (condition->kind == EXPRESSION_OR)
            return NULL;
    }
    return condition->kind == EXPRESSION_AND ? expression_all_of(arena, parts)
                                             : expression_any_of(arena, parts);
}
