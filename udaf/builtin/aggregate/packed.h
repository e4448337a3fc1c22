// Values of any type as runs of bytes, for buffers that keep them.
#pragma once

#include "udaf/value/vector.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

rf_text packed_from_nested(const rf_vector *vector, size_t row, bool as_key, rf_bytes *scratch);

// The bytes of a value that is not NULL: those in the vector, those of its text, or for a nested
// one an encoding in `scratch`. With `as_key`, values that compare equal give equal bytes.
ALWAYS_INLINE rf_text packed_from_row(const rf_vector *vector, size_t row, bool as_key,
                                      rf_bytes *scratch) {
    const rf_type *type = vector->type;
    if (type->kind == RF_STRING)
        return ((const rf_text *)vector->values)[row];
    if (type_is_nested(type))
        return packed_from_nested(vector, row, as_key, scratch);
    size_t width = type_width(type);
    const void *bytes = (const char *)vector->values + row * width;
    if (as_key && type->kind == RF_DOUBLE) {
        static const double canonical[READ_PADDING / sizeof(double) + 2] = {0, __builtin_nan("")};
        double number = *(const double *)bytes;
        bytes = number == 0 ? &canonical[0] : number != number ? &canonical[1] : bytes;
    }
    return (rf_text){bytes, width};
}

// For `evaluate`: the value, which no longer points into the bytes.
rf_value packed_result(rf_call *call, const rf_type *type, rf_text packed);

int packed_compare_slowly(const rf_type *type, rf_text a, rf_text b);

// As value_compare.
ALWAYS_INLINE int packed_compare(const rf_type *type, rf_text a, rf_text b) {
    if (type->kind == RF_STRING && !type->orders_as_number)
        return text_compare(a, b);
    if (type->kind == RF_DECIMAL)
        return COMPARE(*(const rf_int128 *)a.data, *(const rf_int128 *)b.data);
    if (type_width(type) != sizeof(int64_t))
        return packed_compare_slowly(type, a, b);
    rf_value left, right;
    memcpy(&left.bigint, a.data, sizeof left.bigint);
    memcpy(&right.bigint, b.data, sizeof right.bigint);
    return type->kind == RF_DOUBLE ? double_compare(left.real, right.real)
                                   : COMPARE(left.bigint, right.bigint);
}

// The same for equal keys on every rank.
ALWAYS_INLINE uint64_t packed_hash(rf_text packed) {
    return packed.length == sizeof(int64_t) ? XXH3_64bits(packed.data, sizeof(int64_t))
                                            : XXH3_64bits(packed.data, packed.length);
}

// One value in a buffer. Zeroed, it holds none.
typedef struct {
    union {
        char inside[16];
        void *outside; // where the value is longer than that
    };
    uint32_t length;
    bool is_set, is_null;
} held_value;

static inline rf_text held_bytes(const held_value *held) {
    return (rf_text){held->length > sizeof held->inside ? held->outside : held->inside,
                     held->length};
}

MUST_CHECK rf_status held_set(rf_call *call, held_value *held, rf_text packed, bool is_null);
MUST_CHECK rf_status held_set_from_row(rf_call *call, held_value *held, const rf_vector *vector,
                                       size_t row);
MUST_CHECK rf_status held_copy(rf_call *call, held_value *held, const held_value *from);

// Callbacks for a buffer made of held values, whose first is the result.
rf_status held_serialize(rf_call *call, const void *buffer);
rf_status held_deserialize(rf_call *call, void *buffer);
rf_status held_evaluate(rf_call *call, void *buffer, rf_value *result);

#define HELD_VALUES(count)                                                                         \
    .buffer_size = (count) * sizeof(held_value), .evaluate = held_evaluate,                        \
    .serialize = held_serialize, .deserialize = held_deserialize
