// Counts in equal bins, with one below and one above. Only the bins in use travel, as varints.
// call: histogram(x, 0, 100, 200)
#include <rankfold.h>

typedef struct {
    double low, high;
    size_t slots;
} axis;

static rf_status bind(rf_call *call, const rf_value *const *constants) {
    int64_t bins = constants[3]->bigint;
    if (bins < 1 || bins > 5000 || !(constants[1]->real < constants[2]->real))
        return rf_fail(call, "needs a range, and 1 to 5000 bins");
    axis *range = call->settings = rf_allocate(call, sizeof(axis));
    *range = (axis){constants[1]->real, constants[2]->real, (size_t)bins + 2};
    call->buffer_size = range->slots * sizeof(uint64_t);
    return RF_OK;
}

static size_t slots_of(const rf_call *call) { return ((const axis *)call->settings)->slots; }

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    const axis *range = call->settings;
    double place = (rf_double(row, 0) - range->low) / (range->high - range->low);
    size_t bins = range->slots - 2;
    ((uint64_t *)buffer)[place < 0   ? 0
                         : place < 1 ? 1 + (size_t)(place * (double)bins)
                                     : bins + 1]++;
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    uint64_t *a = into;
    const uint64_t *b = from;
    for (size_t i = 0; i < slots_of(call); i++) {
        uint64_t sum = a[i] + b[i];
        a[i] = sum;
    }
    return RF_OK;
}

static rf_status write_varint(rf_call *call, uint64_t number) {
    uint8_t bytes[10];
    size_t size = 0;
    for (; number >= 128; number >>= 7)
        bytes[size++] = (number & 127) | 128;
    bytes[size++] = number;
    return rf_write(call, bytes, size);
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const uint64_t *counts = buffer;
    for (size_t i = 0; i < slots_of(call); i++) {
        if (counts[i] > 0) {
            RF_TRY(write_varint(call, i + 1));
            RF_TRY(write_varint(call, counts[i]));
        }
    }
    return write_varint(call, 0);
}

static rf_status read_varint(rf_call *call, uint64_t *number) {
    uint64_t value = 0;
    uint8_t byte = 128;
    for (int shift = 0; byte & 128; shift += 7) {
        RF_TRY(rf_read(call, &byte, 1));
        value |= (uint64_t)(byte & 127) << shift;
    }
    *number = value;
    return RF_OK;
}

static rf_status deserialize(rf_call *call, void *buffer) {
    uint64_t *counts = buffer, slot;
    RF_TRY(read_varint(call, &slot));
    while (slot > 0) {
        RF_TRY(read_varint(call, &counts[slot - 1]));
        RF_TRY(read_varint(call, &slot));
    }
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    rf_value *items = rf_allocate(call, slots_of(call) * sizeof *items);
    for (size_t i = 0; i < slots_of(call); i++)
        items[i] = (rf_value){.bigint = ((const int64_t *)buffer)[i]};
    result->items = (rf_items){items, slots_of(call)};
    return RF_OK;
}

static const rf_function histogram = {
    .name = "histogram",
    .arguments = "x DOUBLE, low CONSTANT DOUBLE, high CONSTANT DOUBLE, bins CONSTANT BIGINT",
    .returns = "ARRAY<BIGINT>",
    .bind = bind,
    .update = update,
    .merge = merge,
    .evaluate = evaluate,
    .serialize = serialize,
    .deserialize = deserialize};
RF_PLUGIN(&histogram)
