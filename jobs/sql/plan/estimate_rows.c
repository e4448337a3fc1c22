#include "jobs/sql/names.h"
#include "jobs/sql/plan/estimates.h"
#include "partition/format.h"

#include <math.h>

static const double bytes_per_field = 8, rows_of_unknown_input = 1e9, most_rows = 1e18;
static const double share_equal = 0.1, share_otherwise = 1.0 / 3, groups_per_row = 0.1;
static const double generated_per_row = 10;

column_estimate *estimate_of(optimizer *self, column_id id) {
    while (self->estimate_count <= id)
        ARENA_APPEND(self->arena, self->estimates, self->estimate_count, (column_estimate){0});
    return &self->estimates[id];
}

// A computed value is taken to be as varied as the most varied of its columns.
static column_estimate estimate_value(optimizer *self, const expression *value) {
    if (value->kind == EXPRESSION_COLUMN)
        return *estimate_of(self, value->column);
    column_estimate most = {.distinct = 1};
    for (size_t i = 0; i < value->operand_count && most.distinct > 0; i++) {
        column_estimate next = estimate_value(self, value->operands[i]);
        most = next.distinct == 0 || next.distinct > most.distinct ? next : most;
    }
    return most;
}

// ---- Conditions ----

double selectivity(optimizer *self, const expression *condition) {
    static const char *const equalities[] = {"=", "<=>", NULL};
    static const char *const inequalities[] = {"!=", "isnotnull", NULL};
    if (!condition)
        return 1;
    if (condition->kind == EXPRESSION_LET)
        return selectivity(self, condition->operands[1]);
    if (condition->kind == EXPRESSION_AND || condition->kind == EXPRESSION_OR) {
        bool is_and = condition->kind == EXPRESSION_AND;
        double all = 1; // that pass each part of an AND, or fail each part of an OR
        for (size_t i = 0; i < condition->operand_count; i++) {
            double share = selectivity(self, condition->operands[i]);
            all *= is_and ? share : 1 - share;
        }
        return is_and ? all : 1 - all;
    }
    const char *name = builtin_name(condition);
    if (same_name(name, "not"))
        return 1 - selectivity(self, condition->operands[0]);
    if (name_is_one_of(name, equalities)) {
        double distinct = estimate_value(self, condition).distinct;
        return distinct > 0 ? 1 / distinct : share_equal;
    }
    return same_name(name, "isnull")            ? share_equal
           : name_is_one_of(name, inequalities) ? 1 - share_equal
                                                : share_otherwise;
}

static bool is_other_column(void *only, const expression *node) {
    const expression **column = only;
    if (node->kind == EXPRESSION_COLUMN && !*column)
        *column = node;
    return node->kind == EXPRESSION_COLUMN && node->column != (*column)->column;
}

// Conditions on one column are judged together, since two bounds of a range are not independent.
static double filtered_share(optimizer *self, const expression *filter) {
    expression_list parts = {0}, *groups = NULL;
    expression_set columns = {0};
    expression_split(self->arena, filter, &parts);
    double all = 1;
    for (size_t i = 0, count = 0; i < parts.count; i++) {
        const expression *column = NULL;
        bool has_several = expression_any(parts.items[i], is_other_column, &column) || !column;
        size_t group =
            expression_set_add(self->arena, &columns, has_several ? parts.items[i] : column);
        if (group == count)
            ARENA_APPEND(self->arena, groups, count, (expression_list){0});
        expression_list_add(self->arena, &groups[group], parts.items[i]);
    }
    for (size_t i = 0; i < columns.list.count; i++) {
        const expression *condition = expression_all_of(self->arena, groups[i]);
        double share = sampled_share(self, condition);
        share = share < 0 ? selectivity(self, condition) : share;
        all *= share;
        if (columns.list.items[i]->kind != EXPRESSION_COLUMN)
            continue;
        column_estimate *column = estimate_of(self, columns.list.items[i]->column);
        column->distinct = ceil(column->distinct * share);
    }
    return all;
}

// ---- Joins ----

// The side with fewer values is taken to have only values of the other.
void estimate_key(key_estimate *keys, const expression *left, const expression *right) {
    column_estimate sides[] = {estimate_value(keys->optimizer, left),
                               estimate_value(keys->optimizer, right)};
    double present[2];
    for (size_t i = 0; i < 2; i++) {
        if (sides[i].distinct == 0) // as if it were unique in the smaller side
            sides[i].distinct = fmin(keys->rows[0], keys->rows[1]);
        present[i] = fmin(sides[i].distinct, keys->rows[i]);
    }
    double values = fmax(fmin(sides[0].distinct, sides[1].distinct), fmax(present[0], present[1]));
    double table_rows =
        fmin(fmax(sides[0].table_rows, keys->rows[0]), fmax(sides[1].table_rows, keys->rows[1]));
    keys->values *= values;
    keys->most = fmax(keys->most, values);
    keys->table_rows = fmax(keys->table_rows, table_rows);
    keys->right_values = (keys->count++ ? keys->right_values : 1) * present[1];
}

double estimate_join(const key_estimate *keys, join_kind kind, double share) {
    double left = keys->rows[0], right = keys->rows[1];
    double values = fmax(fmin(keys->values, fmax(keys->table_rows, keys->most)), 1);
    double pairs = left * right / values * share;
    double matched = fmin(pairs, left * fmin(keys->count ? keys->right_values / values : 1, 1));
    switch (kind) {
    case JOIN_INNER:
        return pairs;
    case JOIN_LEFT:
        return fmax(pairs, left);
    case JOIN_RIGHT:
        return fmax(pairs, right);
    case JOIN_FULL:
        return fmax(pairs, fmax(left, right));
    case JOIN_SEMI:
        return matched;
    case JOIN_ANTI:
        return fmax(left - matched, left * share_otherwise);
    default:
        return left;
    }
}

typedef struct {
    const optimizer *optimizer;
    const plan *rows;
} column_owner;

static bool is_owned(void *context, const expression *node) {
    const column_owner *owner = context;
    return node->kind == EXPRESSION_COLUMN &&
           slot_of(owner->optimizer, owner->rows, node->column) != NO_SLOT;
}

double joined_rows(optimizer *self, const plan *node, double left, double right) {
    const plan_join *join = &node->join;
    key_estimate keys = {self, {left, right}, .values = 1};
    for (size_t i = 0; i < join->key_count; i++)
        estimate_key(&keys, join->left_keys[i], join->right_keys[i]);
    expression_list conditions = {0};
    expression_split(self->arena, join->residual, &conditions);
    column_owner right_side = {self, node->children[1]};
    note_slots(self, right_side.rows);
    double share = 1;
    for (size_t i = 0; i < conditions.count; i++) {
        const expression *const *operands = conditions.items[i]->operands;
        bool is_equality = expression_is_equality(conditions.items[i]);
        bool is_turned = is_equality && expression_any(operands[0], is_owned, &right_side);
        if (is_equality && is_turned != expression_any(operands[1], is_owned, &right_side))
            estimate_key(&keys, operands[is_turned], operands[!is_turned]);
        else
            share *= selectivity(self, conditions.items[i]);
    }
    return estimate_join(&keys, join->kind, share);
}

// ---- The other nodes ----

// A table's estimated size also counts the work of opening its files.
static uint64_t data_size(const input_table *table) {
    uint64_t stored = 0;
    for (const table_file *file = table->files; file < table->files + table->file_count; file++) {
        if (file->is_pipe || file->compression != COMPRESSION_NONE)
            return table->estimated_size;
        stored += file->size;
    }
    return stored;
}

double rows_by_size(const input_table *table) {
    double rows = 0;
    for (size_t i = 0; i < table->file_count && !table->format->count_rows; i++)
        rows += (double)table->files[i].row_count;
    if (rows > 0)
        return rows;
    uint64_t size = data_size(table);
    double fields = (double)MAX(table->column_count - 1, 1);
    return size == UINT64_MAX ? rows_of_unknown_input : (double)size / bytes_per_field / fields;
}

static double scanned_rows(optimizer *self, const plan *node) {
    double rows = sample_scan(self, node);
    return (rows > 0 ? rows : rows_by_size(node->scan.source)) *
           selectivity(self, node->scan.file_filter);
}

double rows_generated(const plan_generate *generate) {
    size_t count = generate->function->call.argument_count;
    if (generate->function->is_plugin || !same_name(generate->function->function->name, "range"))
        return generated_per_row;
    double range[] = {0, 0, 1}; // its start, end and step
    for (size_t i = 0; i < count; i++) {
        if (!expression_value(generate->arguments[i]))
            return generated_per_row;
        range[i + (count == 1)] = (double)generate->arguments[i]->constant.bigint;
    }
    return range[2] == 0 ? 0 : (range[1] - range[0]) / range[2];
}

static void pass_estimates(optimizer *self, const plan *node, size_t first,
                           const expression *const *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        column_estimate passed = estimate_value(self, values[i]);
        *estimate_of(self, node->ids[first + i]) = passed;
    }
}

static double grouped_rows(optimizer *self, const plan *node, double input) {
    const plan_aggregate *grouping = &node->aggregate;
    size_t first_key = node->column_count - grouping->call_count - grouping->key_count;
    pass_estimates(self, node, first_key, grouping->keys, grouping->key_count);
    double groups = first_key ? input * groups_per_row : 1;
    for (size_t i = 0; i < grouping->key_count; i++) {
        double distinct = estimate_value(self, grouping->keys[i]).distinct;
        groups *= distinct > 0 ? distinct : fmax(input * groups_per_row / groups, 1);
    }
    return fmin(groups, input);
}

static double shared_rows(optimizer *self, const plan *node) {
    for (size_t i = 0; i < node->column_count; i++) {
        column_estimate passed = *estimate_of(self, node->shared.columns[i]);
        *estimate_of(self, node->ids[i]) = passed;
    }
    return self->roots[node->shared.number]->rows;
}

static double rows_of(optimizer *self, const plan *node) {
    double input = 0;
    for (size_t i = 0; i < node->child_count; i++)
        input += node->children[i]->rows;
    switch (node->kind) {
    case PLAN_SCAN:
        return scanned_rows(self, node);
    case PLAN_STREAM:
        return rows_of_unknown_input;
    case PLAN_VALUES:
        return (double)(node->values.row_count + node->values.cached.row_count);
    case PLAN_SHARED:
        return shared_rows(self, node);
    case PLAN_FILTER:
        return input * filtered_share(self, node->filter);
    case PLAN_PROJECT:
        pass_estimates(self, node, 0, node->project.expressions, node->column_count);
        return input * (double)node->project.list_count;
    case PLAN_GENERATE:
        return input * rows_generated(&node->generate);
    case PLAN_JOIN:
        return joined_rows(self, node, node->children[0]->rows, node->children[1]->rows);
    case PLAN_AGGREGATE:
        return grouped_rows(self, node, input);
    case PLAN_OVER:
        pass_estimates(self, node, 0, node->over.passed, node->over.passed_count);
        return input;
    case PLAN_UNION:
        pass_estimates(self, node, 0, columns_by_id(self, node->children[0]).items,
                       node->column_count);
        return input;
    case PLAN_LIMIT:
        return fmin(input - (double)node->limit.offset, (double)node->limit.count);
    case PLAN_SUBQUERY:
        return 1;
    default:
        return input;
    }
}

plan *estimate_node(optimizer *self, plan *node) {
    bool is_guess = node->kind == PLAN_FILTER || node->kind == PLAN_JOIN ||
                    (node->kind == PLAN_AGGREGATE && node->aggregate.key_count > 0);
    double fewest = 1;
    for (size_t i = 0; is_guess && i < node->child_count; i++)
        fewest = fmax(fewest, fewest_guessed_from(node->children[i]->rows));
    node->rows = fmin(fmax(rows_of(self, node), fewest), most_rows);
    return node;
}
