// Aggregates that show how frames call them.
#include "rankfold.h"

#include <inttypes.h>
#include <stdio.h>

static rf_status add(rf_call *call, void *buffer, rf_row row) {
    char text[24];
    int length = snprintf(text, sizeof text, " %" PRId64, rf_bigint(row, 0));
    return rf_list_append(call, buffer, text, (size_t)length, 1);
}
RF_UPDATE(update, add)

// It spoils `from`, as one in C++ may: `from` is gone after the call.
static rf_status merge(rf_call *call, void *into, const void *from) {
    const rf_list *other = from;
    RF_TRY(rf_list_append(call, into, other->items, other->count, 1));
    if (other->count > 0)
        memset(other->items, '?', other->count);
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const rf_list *list = buffer;
    result->text = list->count ? rf_copy_text(call, (char *)list->items + 1, list->count - 1)
                               : rf_copy_text(call, "", 0);
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    return rf_write_list(call, buffer, 1);
}

static rf_status deserialize(rf_call *call, void *buffer) { return rf_read_list(call, buffer, 1); }

static const rf_function plundered_list = {
    .name = "plundered_list",
    .arguments = "n BIGINT",
    .returns = "STRING",
    .description = "The numbers in order, with spaces between them.",
    .flags = RF_ORDER_SENSITIVE,
    .buffer_size = sizeof(rf_list),
    .update = update,
    .merge = merge,
    .evaluate = evaluate,
    .serialize = serialize,
    .deserialize = deserialize,
};

static int64_t work;

static rf_status count_rows(rf_call *call, const rf_update_batch *batch) {
    (void)call;
    work += (int64_t)batch->count;
    return RF_OK;
}

static rf_status count_merge(rf_call *call, void *into, const void *from) {
    (void)call, (void)into, (void)from;
    work++;
    return RF_OK;
}

static rf_status give_work(rf_call *call, void *buffer, rf_value *result) {
    (void)call, (void)buffer;
    result->bigint = work;
    return RF_OK;
}

static const rf_function work_done = {
    .name = "work_done",
    .arguments = "n BIGINT",
    .returns = "BIGINT",
    .description = "The rows and merges that this process has given it so far.",
    .buffer_size = sizeof(int64_t),
    .update = count_rows,
    .merge = count_merge,
    .evaluate = give_work,
};
RF_PLUGIN(&plundered_list, &work_done)
