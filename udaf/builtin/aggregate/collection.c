// Aggregates that keep every value, in input order: collect_list and listagg.
#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/builtin/aggregate/packed.h"
#include "udaf/function/host.h"

typedef struct {
    rf_list bytes;
    size_t count; // of values
} collection;

static rf_status append(rf_call *call, collection *values, rf_text bytes) {
    return rf_list_append(call, &values->bytes, bytes.data, bytes.length, 1);
}

static rf_text contents(const collection *values) {
    return (rf_text){values->bytes.items, values->bytes.count};
}

static rf_status merge(rf_call *call, void *into, const void *from) {
    ((collection *)into)->count += ((const collection *)from)->count;
    return append(call, into, contents(from));
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const collection *values = buffer;
    RF_TRY(rf_write(call, &values->count, sizeof values->count));
    return rf_write_list(call, &values->bytes, 1);
}

static rf_status deserialize(rf_call *call, void *buffer) {
    collection *values = buffer;
    RF_TRY(rf_read(call, &values->count, sizeof values->count));
    return rf_read_list(call, &values->bytes, 1);
}

// ---- collect_list: packed values, each after its length if that varies ----

static rf_status update_list(rf_call *call, const rf_update_batch *batch) {
    bool length_varies = type_has_contents(batch->arguments->type);
    rf_bytes scratch = {0};
    rf_status status = RF_OK;
    for (size_t row = 0; row < batch->count && status == RF_OK; row++) {
        collection *values = buffer_for(batch, row);
        rf_text packed = packed_from_row(batch->arguments, row, false, &scratch);
        values->count++;
        if (length_varies)
            status = append(call, values, (rf_text){(char *)&packed.length, sizeof packed.length});
        if (status == RF_OK)
            status = append(call, values, packed);
    }
    bytes_release(&scratch);
    return status;
}

static rf_status evaluate_list(rf_call *call, void *buffer, rf_value *result) {
    const collection *values = buffer;
    const rf_type *type = call->argument_types[0];
    RF_TRY(call_check_room(call, values->count * sizeof(rf_value) + values->bytes.count));
    rf_value *items = rf_allocate(call, values->count * sizeof(rf_value));
    rf_cursor in = cursor_over(contents(values));
    for (size_t i = 0; i < values->count; i++) {
        size_t length = type_has_contents(type) ? cursor_u64(&in) : type_width(type);
        items[i] = packed_result(call, type, (rf_text){cursor_take(&in, length), length});
    }
    result->items = (rf_items){items, values->count};
    return RF_OK;
}

// ---- listagg: each value after a delimiter ----

static rf_status bind_delimiter(rf_call *call, const rf_value *const *constants) {
    rf_text *delimiter = NEW_SETTINGS(call, rf_text);
    if (call->argument_count > 1)
        *delimiter = constants[1]->text;
    return RF_OK;
}

static rf_status add_text(rf_call *call, void *buffer, rf_row row) {
    if (rf_is_null(row, 0))
        return RF_OK;
    ((collection *)buffer)->count++;
    RF_TRY(append(call, buffer, *(const rf_text *)call->settings));
    return append(call, buffer, rf_string(row, 0));
}
RF_UPDATE(update_text, add_text)

static rf_status evaluate_text(rf_call *call, void *buffer, rf_value *result) {
    if (((collection *)buffer)->count == 0)
        return give_null(result);
    rf_text all = contents(buffer);
    size_t skipped = ((const rf_text *)call->settings)->length;
    RF_TRY(call_check_room(call, all.length));
    result->text = rf_copy_text(call, all.data ? all.data + skipped : "", all.length - skipped);
    return RF_OK;
}

#define COLLECTION(kind)                                                                           \
    .buffer_size = sizeof(collection), .update = update_##kind, .merge = merge,                    \
    .evaluate = evaluate_##kind, .serialize = serialize, .deserialize = deserialize

static const rf_function functions[] = {
    {.name = "collect_list",
     .aliases = "array_agg",
     .arguments = "value T",
     .returns = "ARRAY<T>",
     .description = "The values that are not NULL, in input order.",
     .example = "SELECT collect_list(x) FROM VALUES (2), (1), (NULL), (2) AS t(x) -> [2,1,2]",
     .flags = RF_ORDER_SENSITIVE,
     COLLECTION(list)},
    {.name = "listagg",
     .aliases = "string_agg",
     .arguments = "value STRING, delimiter OPTIONAL CONSTANT STRING",
     .returns = "STRING",
     .description = "The values that are not NULL, joined in input order.",
     .example = "SELECT listagg(x, '/') FROM VALUES ('b'), (NULL), ('a') AS t(x) -> b/a",
     .flags = RF_ORDER_SENSITIVE | RF_SEES_NULLS,
     .bind = bind_delimiter,
     COLLECTION(text)},
};

FUNCTION_SET(collection_functions, "Aggregates", functions);
