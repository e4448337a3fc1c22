// An aggregate whose `merge` empties `from`, as a C++ one may: `from` is gone after the call.
#include "rankfold.h"

#include <inttypes.h>
#include <stdio.h>

static rf_status add(rf_call *call, void *buffer, rf_row row) {
    char text[24];
    int length = snprintf(text, sizeof text, " %" PRId64, rf_bigint(row, 0));
    return rf_list_append(call, buffer, text, (size_t)length, 1);
}
RF_UPDATE(update, add)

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
RF_PLUGIN(&plundered_list)
