// Values of any type as runs of bytes.
#include "udaf/builtin/aggregate/packed.h"

#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/function/host.h"

rf_text packed_from_nested(const rf_vector *vector, size_t row, bool as_key, rf_bytes *scratch) {
    rf_value value = vector_get(vector, row);
    scratch->size = 0;
    (as_key ? value_write_key : value_write)(scratch, vector->type, &value);
    return bytes_text(scratch);
}

static rf_value packed_value(rf_arena *arena, const rf_type *type, rf_text packed) {
    if (type_is_nested(type)) {
        rf_cursor in = cursor_over(packed);
        return value_read(&in, arena, type);
    }
    rf_value value = {.is_null = false};
    if (type->kind == RF_STRING)
        value.text = packed;
    else if (packed.length == sizeof value.bigint)
        memcpy(&value.bigint, packed.data, sizeof value.bigint);
    else
        memcpy(&value.decimal, packed.data, packed.length);
    return value;
}

rf_value packed_result(rf_call *call, const rf_type *type, rf_text packed) {
    rf_arena *arena = call_arena(call);
    return packed_value(arena, type, type_has_contents(type) ? arena_text(arena, packed) : packed);
}

int packed_compare_slowly(const rf_type *type, rf_text a, rf_text b) {
    rf_arena arena = {0};
    rf_value left = packed_value(&arena, type, a), right = packed_value(&arena, type, b);
    int order = value_compare(type, &left, &right);
    if (arena.chunks)
        arena_release(&arena);
    return order;
}

// Makes room for a value of this length, and gives its place.
static rf_status held_resize(rf_call *call, held_value *held, size_t length, void **place) {
    if (length > UINT32_MAX)
        return rf_fail(call, "a value of %zu bytes is too long to keep", length);
    bool was_outside = held->length > sizeof held->inside,
         is_outside = length > sizeof held->inside;
    if (was_outside || is_outside) {
        if (!was_outside)
            held->outside = NULL;
        RF_TRY(rf_resize(call, &held->outside, is_outside ? length : 0));
    }
    held->length = (uint32_t)length;
    *place = is_outside ? held->outside : held->inside;
    return RF_OK;
}

rf_status held_set(rf_call *call, held_value *held, rf_text packed, bool is_null) {
    void *place = NULL;
    RF_TRY(held_resize(call, held, packed.length, &place));
    if (packed.length == sizeof(int64_t))
        memcpy(place, packed.data, sizeof(int64_t));
    else if (packed.length > 0)
        memcpy(place, packed.data, packed.length);
    held->is_set = true;
    held->is_null = is_null;
    return RF_OK;
}

rf_status held_set_from_row(rf_call *call, held_value *held, const rf_vector *vector, size_t row) {
    if (vector_is_null(vector, row))
        return held_set(call, held, (rf_text){0}, true);
    rf_bytes scratch = {0};
    rf_status status = held_set(call, held, packed_from_row(vector, row, false, &scratch), false);
    if (scratch.data)
        bytes_release(&scratch);
    return status;
}

rf_status held_copy(rf_call *call, held_value *held, const held_value *from) {
    return held_set(call, held, held_bytes(from), from->is_null);
}

rf_status held_serialize(rf_call *call, const void *buffer) {
    const held_value *held = buffer;
    RF_TRY(rf_write(call, buffer, call->buffer_size));
    for (size_t i = 0; i < call->buffer_size / sizeof *held; i++)
        if (held[i].length > sizeof held->inside)
            RF_TRY(rf_write(call, held[i].outside, held[i].length));
    return RF_OK;
}

rf_status held_deserialize(rf_call *call, void *buffer) {
    held_value *held = buffer;
    RF_TRY(rf_read(call, buffer, call->buffer_size));
    for (size_t i = 0; i < call->buffer_size / sizeof *held; i++) {
        if (held[i].length > sizeof held->inside) {
            held[i].outside = NULL;
            RF_TRY(rf_resize(call, &held[i].outside, held[i].length));
            RF_TRY(rf_read(call, held[i].outside, held[i].length));
        }
    }
    return RF_OK;
}

rf_status held_evaluate(rf_call *call, void *buffer, rf_value *result) {
    const held_value *held = buffer;
    if (!held->is_set || held->is_null)
        return give_null(result);
    *result = packed_result(call, call->result_type, held_bytes(held));
    return RF_OK;
}
