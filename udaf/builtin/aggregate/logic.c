// Aggregates that fold booleans and bits.
#include "udaf/builtin/aggregate/aggregate.h"

// All that any of them needs. A boolean counts as 0 or 1.
typedef struct {
    uint64_t set_somewhere, clear_somewhere, set_oddly;
} bit_summary;

static rf_status merge(rf_call *call, void *into, const void *from) {
    (void)call;
    bit_summary *bits = into;
    const bit_summary *other = from;
    bits->set_somewhere |= other->set_somewhere;
    bits->clear_somewhere |= other->clear_somewhere;
    bits->set_oddly ^= other->set_oddly;
    return RF_OK;
}

static rf_status add_bits(rf_call *call, void *buffer, uint64_t value) {
    return merge(call, buffer, &(bit_summary){value, ~value, value});
}

static rf_status add_bigint(rf_call *call, void *buffer, rf_row row) {
    return add_bits(call, buffer, (uint64_t)rf_bigint(row, 0));
}
RF_UPDATE(update_BIGINT, add_bigint)

static rf_status add_boolean(rf_call *call, void *buffer, rf_row row) {
    return add_bits(call, buffer, rf_boolean(row, 0));
}
RF_UPDATE(update_BOOLEAN, add_boolean)

static rf_status give_bits(rf_call *call, const bit_summary *bits, uint64_t value,
                           rf_value *result) {
    result->is_null = (bits->set_somewhere | bits->clear_somewhere) == 0;
    if (call->result_type->kind == RF_BOOLEAN)
        result->boolean = value & 1;
    else
        result->bigint = (int64_t)value;
    return RF_OK;
}

static rf_status evaluate_and(rf_call *call, void *buffer, rf_value *result) {
    return give_bits(call, buffer, ~((bit_summary *)buffer)->clear_somewhere, result);
}

static rf_status evaluate_or(rf_call *call, void *buffer, rf_value *result) {
    return give_bits(call, buffer, ((bit_summary *)buffer)->set_somewhere, result);
}

static rf_status evaluate_xor(rf_call *call, void *buffer, rf_value *result) {
    return give_bits(call, buffer, ((bit_summary *)buffer)->set_oddly, result);
}

#define FOLD(type, operation)                                                                      \
    .arguments = "value " #type, .returns = #type, .buffer_size = sizeof(bit_summary),             \
    .update = update_##type, .merge = merge, .evaluate = evaluate_##operation

static const rf_function functions[] = {
    {.name = "bool_and",
     .aliases = "every",
     .description = "Whether every value is true.",
     .example = "SELECT bool_and(x) FROM VALUES (true), (NULL), (false) AS t(x) -> false",
     FOLD(BOOLEAN, and)},
    {.name = "bool_or",
     .aliases = "any, some",
     .description = "Whether at least one value is true.",
     .example = "SELECT bool_or(x) FROM VALUES (true), (NULL), (false) AS t(x) -> true",
     FOLD(BOOLEAN, or)},
    {.name = "bit_and",
     .description = "The bitwise AND of the values.",
     .example = "SELECT bit_and(x) FROM VALUES (3), (5) AS t(x) -> 1",
     FOLD(BIGINT, and)},
    {.name = "bit_or",
     .description = "The bitwise OR of the values.",
     .example = "SELECT bit_or(x) FROM VALUES (3), (5) AS t(x) -> 7",
     FOLD(BIGINT, or)},
    {.name = "bit_xor",
     .description = "The bitwise XOR of the values.",
     .example = "SELECT bit_xor(x) FROM VALUES (3), (5) AS t(x) -> 6",
     FOLD(BIGINT, xor)},
};

FUNCTION_SET(logic_functions, "Aggregates", functions);
