#include "jobs/sql/plan/work.h"

#include "runtime/plan/walk.h"

#include <math.h>

// From the CPU times of drawn workloads. Finding a known group is cheap, and making one is not.
enum { PER_VALUE = 5, PER_WRITTEN_VALUE = 40, PER_JOINED_ROW = 40, PER_SORTED_ROW = 150 };
enum { PER_GROUP = 200, PER_WINDOWED_ROW = 300 };

typedef struct {
    double reading, computing;
    bool has_groups;
} work_sum;

static double reading_work(const plan *node) {
    const input_table *table = node->scan.source;
    double whole = (double)table->estimated_size;
    // A format that knows its rows stores them by column, and reads only those in use.
    bool is_columnar = table->file_count > 0 && table->files[0].row_count > 0;
    double share = (double)node->column_count / (double)MAX(table->column_count - 1, 1);
    return table->estimated_size == UINT64_MAX ? INFINITY
           : is_columnar                       ? whole * fmin(share, 1)
                                               : whole;
}

static double computing_work(const plan *node, double input_rows) {
    switch (node->kind) {
    case PLAN_AGGREGATE:
        return input_rows * (double)node->column_count * PER_VALUE + node->rows * PER_GROUP;
    case PLAN_SORT:
        return input_rows * PER_VALUE + fmin(input_rows, (double)node->sort.keep) * PER_SORTED_ROW;
    case PLAN_OVER:
        return input_rows * PER_WINDOWED_ROW;
    case PLAN_JOIN:
    case PLAN_GENERATE:
        return (input_rows + node->rows) * PER_JOINED_ROW;
    default:
        return input_rows * PER_VALUE;
    }
}

static plan *add_node(void *context, plan *node) {
    work_sum *sum = context;
    double input_rows = 0;
    for (size_t i = 0; i < node->child_count; i++)
        input_rows += node->children[i]->rows;
    if (node->kind == PLAN_SCAN)
        sum->reading += reading_work(node);
    else if (node->kind == PLAN_VALUES)
        sum->reading += (double)node->values.cached.size;
    sum->computing += computing_work(node, input_rows);
    sum->has_groups |= node->kind == PLAN_AGGREGATE && node->aggregate.key_count > 0;
    return node;
}

uint64_t plan_work(const plan *query) {
    work_sum sum = {0};
    plan_walk(query, add_node, NULL, &sum);
    if (sum.reading == 0 || isinf(sum.reading))
        return sum.reading == 0 ? 0 : UINT64_MAX;
    const plan *result = query->kind == PLAN_WITH ? query->children[0] : query;
    double writing = result->rows * (double)result->column_count * PER_WRITTEN_VALUE;
    return (uint64_t)fmin(sum.reading + sum.computing + writing, 1e18);
}

bool plan_work_needs_sample(plan *const *roots, size_t count) {
    work_sum sum = {0};
    for (size_t i = 0; i < count; i++)
        if (roots[i])
            plan_walk(roots[i], add_node, NULL, &sum);
    return sum.has_groups && sum.reading > 14 * MIB && sum.reading < 76 * MIB;
}
