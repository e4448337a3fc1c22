// approx_count_distinct: a set of hashes while that is small, and then HyperLogLog with Ertl's
// estimator (arXiv:1702.01284). Both depend only on which values were seen.
#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/builtin/aggregate/packed.h"
#include "udaf/function/host.h"

#include <math.h>

enum { LEAST_PRECISION = 14, MOST_PRECISION = 24, HASH_BITS = 64 };
#define ERROR_FACTOR 1.04 // the standard error is this over the root of the number of registers

typedef struct {
    void *cells;     // a hash table of hashes, where 0 is empty; or a byte for each register
    uint32_t size;   // of the cells, in bytes
    uint32_t hashes; // in the table; HAS_REGISTERS once they would take more room than those
} sketch;
#define HAS_REGISTERS UINT32_MAX

static int precision_of(const rf_call *call) { return *(const int *)call->settings; }

static rf_status bind(rf_call *call, const rf_value *const *constants) {
    int *precision = NEW_SETTINGS(call, int);
    double error = call->argument_count > 1 ? constants[1]->real : 1;
    double needed = ceil(2 * log2(ERROR_FACTOR / error));
    if (!(error > 0 && needed <= MOST_PRECISION))
        return rf_fail(call, "the relative error must be at least 0.0003, but is %g", error);
    *precision = (int)MAX(needed, LEAST_PRECISION);
    return RF_OK;
}

static void add_to_registers(uint8_t *registers, int precision, uint64_t hash) {
    uint8_t run =
        (uint8_t)(__builtin_clzll(hash << precision | UINT64_C(1) << (precision - 1)) + 1);
    uint8_t *cell = &registers[hash >> (HASH_BITS - precision)];
    *cell = MAX(*cell, run);
}

static uint64_t *slot_of(const sketch *seen, uint64_t hash) {
    for (size_t i = hash;; i++) {
        uint64_t *slot = (uint64_t *)seen->cells + (i & (seen->size / sizeof hash - 1));
        if (*slot == 0 || *slot == hash)
            return slot;
    }
}

// Moves the hashes to a larger table, or to the registers.
static rf_status grow(rf_call *call, sketch *seen, bool to_registers) {
    sketch old = *seen;
    size_t register_count = (size_t)1 << precision_of(call);
    to_registers |= old.size == register_count;
    *seen = (sketch){.size = to_registers ? register_count : MAX(2 * old.size, 32),
                     .hashes = to_registers ? HAS_REGISTERS : old.hashes};
    RF_TRY(rf_resize(call, &seen->cells, seen->size));
    memset(seen->cells, 0, seen->size);
    for (size_t i = 0; i < old.size / sizeof(uint64_t); i++) {
        uint64_t hash = ((uint64_t *)old.cells)[i];
        if (hash && to_registers)
            add_to_registers(seen->cells, precision_of(call), hash);
        else if (hash)
            *slot_of(seen, hash) = hash;
    }
    return rf_resize(call, &old.cells, 0);
}

static inline rf_status add_hash(rf_call *call, sketch *seen, uint64_t hash) {
    if (seen->hashes == HAS_REGISTERS) {
        add_to_registers(seen->cells, precision_of(call), hash);
        return RF_OK;
    }
    if (!seen->cells)
        RF_TRY(grow(call, seen, false));
    uint64_t *slot = slot_of(seen, hash);
    seen->hashes += *slot == 0;
    *slot = hash;
    return seen->hashes > seen->size / sizeof hash / 2 ? grow(call, seen, false) : RF_OK;
}

static rf_status update(rf_call *call, const rf_update_batch *batch) {
    rf_bytes scratch = {0};
    rf_status status = RF_OK;
    for (size_t row = 0; row < batch->count && status == RF_OK; row++) {
        rf_text packed = packed_from_row(batch->arguments, row, true, &scratch);
        uint64_t hash = packed_hash(packed);
        status = add_hash(call, buffer_for(batch, row), MAX(hash, 1));
    }
    bytes_release(&scratch);
    return status;
}

static rf_status merge(rf_call *call, void *into, const void *from) {
    sketch *seen = into;
    const sketch *other = from;
    if (other->hashes != HAS_REGISTERS) {
        for (size_t i = 0; i < other->size / sizeof(uint64_t); i++)
            if (((const uint64_t *)other->cells)[i])
                RF_TRY(add_hash(call, seen, ((const uint64_t *)other->cells)[i]));
        return RF_OK;
    }
    if (seen->hashes != HAS_REGISTERS)
        RF_TRY(grow(call, seen, true));
    uint8_t *registers = seen->cells;
    const uint8_t *others = other->cells;
    for (size_t i = 0, count = other->size; i < count; i++)
        registers[i] = MAX(registers[i], others[i]);
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const sketch *seen = buffer;
    RF_TRY(rf_write(call, &seen->size, sizeof seen->size));
    RF_TRY(rf_write(call, &seen->hashes, sizeof seen->hashes));
    return rf_write(call, seen->cells, seen->size);
}

static rf_status deserialize(rf_call *call, void *buffer) {
    sketch *seen = buffer;
    RF_TRY(rf_read(call, &seen->size, sizeof seen->size));
    RF_TRY(rf_read(call, &seen->hashes, sizeof seen->hashes));
    RF_TRY(rf_resize(call, &seen->cells, seen->size));
    return rf_read(call, seen->cells, seen->size);
}

// What the registers that are still 0, a share of all, add to the harmonic mean.
static double empty_correction(double share) {
    double sum = share, before = 0;
    for (int doublings = 0; sum != before; doublings++) {
        share *= share;
        before = sum;
        sum += ldexp(share, doublings);
    }
    return sum;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    (void)call;
    const sketch *seen = buffer;
    result->bigint = seen->hashes;
    if (seen->hashes != HAS_REGISTERS)
        return RF_OK;
    size_t with_run[HASH_BITS] = {0};
    for (size_t i = 0; i < seen->size; i++)
        with_run[((const uint8_t *)seen->cells)[i]]++;
    double registers = seen->size, harmonic = 0;
    for (int run = HASH_BITS - 1; run > 0; run--)
        harmonic = (harmonic + (double)with_run[run]) / 2;
    harmonic += registers * empty_correction((double)with_run[0] / registers);
    result->bigint = llround(registers * registers / (2 * M_LN2 * harmonic));
    return RF_OK;
}

static const rf_function functions[] = {{
    .name = "approx_count_distinct",
    .arguments = "value ANY, relative_error OPTIONAL CONSTANT DOUBLE",
    .returns = "BIGINT",
    .description = "An estimate of the number of distinct values, the same in any row order.",
    .details = "It is exact up to 1,024 values. Above that its standard error is 0.81%, in 16 KiB "
               "a group, or relative_error where that is smaller.",
    .example = "SELECT approx_count_distinct(x) FROM VALUES (1), (1), (2) AS t(x) -> 2",
    .buffer_size = sizeof(sketch),
    .bind = bind,
    .update = update,
    .merge = merge,
    .evaluate = evaluate,
    .serialize = serialize,
    .deserialize = deserialize,
}};

FUNCTION_SET(distinct_sketch_functions, "Statistics", functions);
