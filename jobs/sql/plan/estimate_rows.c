// Guesses how many rows each node gives. The guesses rest on the plan and the files' sizes alone,
// so they are the same on any rank count.
#include "jobs/sql/names.h"
#include "jobs/sql/plan/passes.h"

#include <math.h>

static const double bytes_per_field = 8, rows_of_unknown_input = 1e9, most_rows = 1e18;
static const double share_equal = 0.1, share_otherwise = 1.0 / 3, groups_per_row = 0.1;
static const double generated_per_row = 10;

// The share of rows that pass. The condition may be NULL.
static double selectivity(const expression *condition) {
    static const char *const equalities[] = {"=", "<=>", "isnull", NULL};
    static const char *const inequalities[] = {"!=", "isnotnull", NULL};
    if (!condition)
        return 1;
    if (condition->kind == EXPRESSION_LET)
        return selectivity(condition->operands[1]);
    if (condition->kind == EXPRESSION_AND || condition->kind == EXPRESSION_OR) {
        bool is_and = condition->kind == EXPRESSION_AND;
        double all = 1; // that pass each part of an AND, or fail each part of an OR
        for (size_t i = 0; i < condition->operand_count; i++) {
            double share = selectivity(condition->operands[i]);
            all *= is_and ? share : 1 - share;
        }
        return is_and ? all : 1 - all;
    }
    const char *name = condition->function ? condition->function->name : NULL;
    if (same_name(name, "not"))
        return 1 - selectivity(condition->operands[0]);
    return name_is_one_of(name, equalities)     ? share_equal
           : name_is_one_of(name, inequalities) ? 1 - share_equal
                                                : share_otherwise;
}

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

static double scanned_rows(const plan_scan *scan) {
    uint64_t size = data_size(scan->source);
    double fields = (double)MAX(scan->source->column_count - 1, 1);
    double rows =
        size == UINT64_MAX ? rows_of_unknown_input : (double)size / bytes_per_field / fields;
    return rows * selectivity(scan->file_filter);
}

// A key is taken to be unique in the smaller table.
static double joined_rows(const plan *node) {
    double left = node->children[0]->rows, right = node->children[1]->rows;
    double rows = (node->join.key_count ? fmax(left, right) : left * right) *
                  selectivity(node->join.residual);
    return node->join.kind == JOIN_LEFT ? fmax(rows, left) : rows;
}

static double rows_of(const optimizer *self, const plan *node) {
    double input = 0;
    for (size_t i = 0; i < node->child_count; i++)
        input += node->children[i]->rows;
    switch (node->kind) {
    case PLAN_SCAN:
        return scanned_rows(&node->scan);
    case PLAN_STREAM:
        return rows_of_unknown_input;
    case PLAN_VALUES:
        return (double)(node->values.row_count + node->values.cached.row_count);
    case PLAN_SHARED:
        return self->roots[node->shared.number]->rows;
    case PLAN_FILTER:
        return input * selectivity(node->filter);
    case PLAN_PROJECT:
        return input * (double)node->project.list_count;
    case PLAN_GENERATE:
        return input * generated_per_row;
    case PLAN_JOIN:
        return joined_rows(node);
    case PLAN_AGGREGATE:
        return node->column_count > node->aggregate.call_count ? input * groups_per_row : 1;
    case PLAN_LIMIT:
        return fmin(input - (double)node->limit.offset, (double)node->limit.count);
    case PLAN_SUBQUERY:
        return 1;
    case PLAN_OVER:
    case PLAN_SORT:
    case PLAN_UNION:
    case PLAN_ORDINAL:
    case PLAN_WITH:
        break;
    }
    return input;
}

static plan *estimate(void *self, plan *node) {
    node->rows = fmin(fmax(rows_of(self, node), 1), most_rows);
    return node;
}

void plan_estimate_rows(optimizer *self) { walk_roots(self, NULL, estimate, self); }
