// Aggregates that pick a row by its place in the input: first and last.
#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/builtin/aggregate/packed.h"

// The settings are the second argument, and only where that is true.
static rf_status bind(rf_call *call, const rf_value *const *constants) {
    if (call->argument_count > 1 && constants[1]->boolean)
        call->settings = (void *)constants[1];
    return RF_OK;
}

static bool is_ignored(rf_call *call, const rf_update_batch *batch, size_t row) {
    return call->settings && vector_is_null(&batch->arguments[0], row);
}

static rf_status update_first(rf_call *call, const rf_update_batch *batch) {
    for (size_t row = 0; row < batch->count; row++) {
        held_value *first = buffer_for(batch, row);
        if (!first->is_set && !is_ignored(call, batch, row))
            RF_TRY(held_set_from_row(call, first, &batch->arguments[0], row));
        else if (first->is_set && !batch->groups)
            break;
    }
    return RF_OK;
}

static rf_status update_last(rf_call *call, const rf_update_batch *batch) {
    if (batch->groups) {
        for (size_t row = 0; row < batch->count; row++)
            if (!is_ignored(call, batch, row))
                RF_TRY(held_set_from_row(call, buffer_of_row(batch, row), batch->arguments, row));
        return RF_OK;
    }
    for (size_t row = batch->count; row-- > 0;)
        if (!is_ignored(call, batch, row))
            return held_set_from_row(call, (held_value *)batch->buffers, batch->arguments, row);
    return RF_OK;
}

static rf_status merge_last(rf_call *call, void *into, const void *from) {
    return ((const held_value *)from)->is_set ? held_copy(call, into, from) : RF_OK;
}

static rf_status merge_first(rf_call *call, void *into, const void *from) {
    return ((held_value *)into)->is_set ? RF_OK : merge_last(call, into, from);
}

#define PICK(which)                                                                                \
    .arguments = "value T, ignore_nulls OPTIONAL CONSTANT BOOLEAN", .returns = "T",                \
    .flags = RF_SEES_NULLS | RF_ORDER_SENSITIVE, .bind = bind, .update = update_##which,           \
    .merge = merge_##which, HELD_VALUES(1)

static const rf_function functions[] = {
    {.name = "first",
     .aliases = "first_value",
     .description = "The value in the first row, in input order.",
     .example = "SELECT first(x, true) FROM VALUES (NULL), (5), (7) AS t(x) -> 5",
     PICK(first)},
    {.name = "last",
     .aliases = "last_value",
     .description = "The value in the last row, in input order.",
     .example = "SELECT last(x) FROM VALUES (5), (7) AS t(x) -> 7",
     PICK(last)},
    {.name = "any_value",
     .description = "Some value of the group: the first, so that every run gives the same.",
     .example = "SELECT any_value(x) FROM VALUES (5), (7) AS t(x) -> 5",
     PICK(first)},
};

FUNCTION_SET(pick_functions, "Aggregates", functions);
