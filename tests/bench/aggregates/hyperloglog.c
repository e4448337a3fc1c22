// A HyperLogLog of texts. Its registers travel six bits each.
// call: hyperloglog(s, 12)
#include <math.h>
#include <rankfold.h>

static rf_status bind(rf_call *call, const rf_value *const *constants) {
    if (constants[1]->bigint < 4 || constants[1]->bigint > 16)
        return rf_fail(call, "the precision must be from 4 to 16");
    call->buffer_size = (size_t)1 << constants[1]->bigint;
    return RF_OK;
}

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    uint8_t *registers = buffer;
    rf_text text = rf_string(row, 0);
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (uint8_t)text.data[i]) * 0x100000001b3U;
    hash = (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9U;
    hash ^= hash >> 29;
    uint8_t rank = (uint8_t)(1 + __builtin_clzll(hash | UINT64_C(1) << 16));
    size_t at = hash & (call->buffer_size - 1);
    registers[at] = rank > registers[at] ? rank : registers[at];
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    uint8_t *a = into;
    const uint8_t *b = from;
    for (size_t i = 0; i < call->buffer_size; i++)
        a[i] = b[i] > a[i] ? b[i] : a[i];
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const uint8_t *registers = buffer;
    for (size_t i = 0; i < call->buffer_size; i += 8) {
        uint64_t word = 0;
        for (size_t j = 0; j < 8; j++)
            word |= (uint64_t)(registers[i + j] & 63) << (6 * j);
        RF_TRY(rf_write(call, &word, 6));
    }
    return RF_OK;
}

static rf_status deserialize(rf_call *call, void *buffer) {
    uint8_t *registers = buffer;
    for (size_t i = 0; i < call->buffer_size; i += 8) {
        uint64_t word = 0;
        RF_TRY(rf_read(call, &word, 6));
        for (size_t j = 0; j < 8; j++)
            registers[i + j] = (word >> (6 * j)) & 63;
    }
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const uint8_t *registers = buffer;
    double count = (double)call->buffer_size, inverse = 0, empty = 0;
    for (size_t i = 0; i < call->buffer_size; i++) {
        inverse += 1 / (double)(UINT64_C(1) << (registers[i] & 63));
        empty += registers[i] == 0;
    }
    double estimate = 0.7213 / (1 + 1.079 / count) * count * count / inverse;
    result->bigint =
        llround(estimate <= 2.5 * count && empty > 0 ? count * log(count / empty) : estimate);
    return RF_OK;
}

static const rf_function hyperloglog = {.name = "hyperloglog",
                                        .arguments = "s STRING, precision CONSTANT BIGINT",
                                        .returns = "BIGINT",
                                        .bind = bind,
                                        .update = update,
                                        .merge = merge,
                                        .evaluate = evaluate,
                                        .serialize = serialize,
                                        .deserialize = deserialize};
RF_PLUGIN(&hyperloglog)
