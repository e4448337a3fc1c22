// Aggregates that count rows.
#include "udaf/builtin/aggregate/aggregate.h"

rf_status count_update(rf_call *call, const rf_update_batch *batch) {
    (void)call;
    const rf_update_batch rows = *batch;
    if (!rows.groups)
        *(int64_t *)rows.buffers += (int64_t)rows.count;
    else
#pragma GCC unroll 4
        for (size_t row = 0; row < rows.count; row++)
            ++*(int64_t *)buffer_of_row(&rows, row);
    return RF_OK;
}

static rf_status count_if_true(rf_call *call, void *buffer, rf_row row) {
    (void)call;
    *(int64_t *)buffer += rf_boolean(row, 0);
    return RF_OK;
}
RF_UPDATE(update_count_if, count_if_true)

static rf_status merge(rf_call *call, void *into, const void *from) {
    (void)call;
    *(int64_t *)into += *(const int64_t *)from;
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    (void)call;
    result->bigint = *(int64_t *)buffer;
    return RF_OK;
}

#define COUNTER(update_counter)                                                                    \
    .returns = "BIGINT", .buffer_size = sizeof(int64_t), .update = (update_counter),               \
    .merge = merge, .evaluate = evaluate

static const rf_function functions[] = {
    {.name = "count",
     .arguments = "value OPTIONAL ANY...",
     .description = "The number of rows in which no argument is NULL; count(*) counts every row.",
     .example = "SELECT count(x) FROM VALUES (1), (NULL), (2) AS t(x) -> 2",
     COUNTER(count_update)},
    {.name = "count_if",
     .arguments = "condition BOOLEAN",
     .description = "The number of rows in which the condition is true.",
     .example = "SELECT count_if(x > 1) FROM VALUES (1), (2), (3) AS t(x) -> 2",
     COUNTER(update_count_if)},
    {.name = "regr_count",
     .arguments = "y DOUBLE, x DOUBLE",
     .description = "The number of rows in which neither y nor x is NULL.",
     .example = "SELECT regr_count(y, x) FROM VALUES (1, 2), (2, NULL), (3, 4) AS t(y, x) -> 2",
     COUNTER(count_update)},
};

FUNCTION_SET(count_functions, "Aggregates", functions);
