// The buffer has the first n values, or the last n, each as value_write gives it, after its length.
#include "runtime/over/nth.h"

#include "udaf/function/host.h"

#include <stdlib.h>

typedef struct {
    rf_list bytes;
    int64_t count;
} kept_values;

static int64_t place_of(const rf_call *call) { return *(const int64_t *)call->settings; }

static rf_status bind(rf_call *call, const rf_value *const *constants) {
    call->settings =
        memcpy(rf_allocate(call, sizeof(int64_t)), &constants[1]->bigint, sizeof(int64_t));
    return RF_OK;
}

static size_t size_of_first(const char *values, int64_t count) {
    const char *next = values;
    for (uint32_t length; count > 0; count--, next += sizeof length + length)
        memcpy(&length, next, sizeof length);
    return (size_t)(next - values);
}

static rf_status append(rf_call *call, kept_values *kept, rf_text values, int64_t count) {
    int64_t place = place_of(call), surplus = kept->count + count - llabs(place);
    if (place > 0 && surplus > 0) {
        count -= surplus;
        values.length = size_of_first(values.data, count);
    }
    RF_TRY(rf_list_append(call, &kept->bytes, values.data, values.length, 1));
    kept->count += count;
    if (place < 0 && surplus > 0) {
        char *first = kept->bytes.items;
        size_t dropped = size_of_first(first, surplus);
        memmove(first, first + dropped, kept->bytes.count -= dropped);
        kept->count -= surplus;
    }
    return RF_OK;
}

static rf_status update(rf_call *call, const rf_update_batch *batch) {
    rf_bytes written = {0};
    rf_status status = RF_OK;
    for (size_t row = 0; status == RF_OK && row < batch->count; row++) {
        kept_values *kept =
            (kept_values *)(batch->buffers +
                            (batch->groups ? batch->groups[row] * batch->stride : 0));
        if (kept->count == place_of(call))
            continue;
        rf_value value = vector_get(batch->arguments, row);
        written.size = 0;
        bytes_extend(&written, sizeof(uint32_t));
        value_write(&written, batch->arguments->type, &value);
        memcpy(written.data, &(uint32_t){written.size - sizeof(uint32_t)}, sizeof(uint32_t));
        status = append(call, kept, bytes_text(&written), 1);
    }
    bytes_release(&written);
    return status;
}

static rf_status merge(rf_call *call, void *into, const void *from) {
    const kept_values *other = from;
    return append(call, into, (rf_text){other->bytes.items, other->bytes.count}, other->count);
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const kept_values *kept = buffer;
    int64_t place = place_of(call);
    *result = NULL_VALUE;
    if (kept->count < llabs(place))
        return RF_OK;
    size_t start = size_of_first(kept->bytes.items, MAX(place - 1, 0)) + sizeof(uint32_t);
    rf_cursor in =
        cursor_over((rf_text){(char *)kept->bytes.items + start, kept->bytes.count - start});
    rf_value value = value_read(&in, call_arena(call), call->result_type);
    *result = value_copy(call_arena(call), call->result_type, &value);
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const kept_values *kept = buffer;
    RF_TRY(rf_write(call, &kept->count, sizeof kept->count));
    return rf_write_list(call, &kept->bytes, 1);
}

static rf_status deserialize(rf_call *call, void *buffer) {
    kept_values *kept = buffer;
    RF_TRY(rf_read(call, &kept->count, sizeof kept->count));
    return rf_read_list(call, &kept->bytes, 1);
}

static const rf_function nth = {.name = "nth_value",
                                .arguments = "value T, n CONSTANT BIGINT",
                                .returns = "T",
                                .flags = RF_SEES_NULLS | RF_ORDER_SENSITIVE,
                                .buffer_size = sizeof(kept_values),
                                .bind = bind,
                                .update = update,
                                .merge = merge,
                                .evaluate = evaluate,
                                .serialize = serialize,
                                .deserialize = deserialize};

const function_entry nth_aggregate = {"nth_value", (const rf_function *[]){&nth}, .count = 1};
