// min and max, and the values that stand beside them: min_by and max_by.
#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/builtin/aggregate/packed.h"

// Each `update` is written once for both directions.
typedef enum { LEAST = -1, GREATEST = 1 } direction;

// ---- Types of 8 bytes ----

// A value is kept as its rank: an unsigned number that is higher the better the value is. No
// double has the rank 0 of an empty buffer, so a buffer of doubles ends before `seen`.
typedef struct {
    uint64_t rank, seen;
} best_number;

enum { RANKED_AT_ONCE = 256 };

ALWAYS_INLINE uint64_t rank_at(const void *values, size_t row, bool is_double, direction towards) {
    uint64_t rank = is_double ? rank_of_double(((const double *)values)[row])
                              : ((const uint64_t *)values)[row] ^ SIGN_BIT;
    return towards == GREATEST ? rank : ~rank;
}

ALWAYS_INLINE void keep_best(best_number *best, uint64_t rank, bool is_double) {
    best->rank = MAX(best->rank, rank);
    if (!is_double)
        best->seen = true;
}

ALWAYS_INLINE rf_status update_numbers(const rf_update_batch *batch, bool is_double,
                                       direction towards) {
    const rf_update_batch rows = *batch;
    const void *values = rows.arguments[0].values;
    if (rows.groups) {
        // Ranking goes several rows at a time, and few rows are the best so far.
        uint64_t ranks[RANKED_AT_ONCE];
        for (size_t first = 0; first < rows.count; first += RANKED_AT_ONCE) {
            size_t count = MIN(rows.count - first, RANKED_AT_ONCE);
            for (size_t i = 0; i < count; i++)
                ranks[i] = rank_at(values, first + i, is_double, towards);
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++) {
                best_number *best = buffer_of_row(&rows, first + i);
                if (UNLIKELY(ranks[i] > best->rank || (!is_double && ranks[i] == 0)))
                    keep_best(best, ranks[i], is_double);
            }
        }
        return RF_OK;
    }
    uint64_t best = 0;
    for (size_t row = 0; row < rows.count; row++) {
        uint64_t rank = rank_at(values, row, is_double, towards);
        best = MAX(best, rank);
    }
    keep_best((best_number *)rows.buffers, best, is_double);
    return RF_OK;
}

static rf_status merge_numbers(rf_call *call, void *into, const void *from) {
    for (size_t i = 0; i < call->buffer_size / sizeof(uint64_t); i++)
        ((uint64_t *)into)[i] = MAX(((uint64_t *)into)[i], ((const uint64_t *)from)[i]);
    return RF_OK;
}

static rf_status evaluate_number(rf_call *call, const best_number *best, direction towards,
                                 rf_value *result) {
    bool is_double = call->result_type->kind == RF_DOUBLE;
    uint64_t rank = towards == GREATEST ? best->rank : ~best->rank;
    result->is_null = is_double ? best->rank == 0 : !best->seen;
    if (is_double)
        result->real = double_of_rank(rank);
    else
        result->bigint = (int64_t)(rank ^ SIGN_BIT);
    return RF_OK;
}

// ---- Any type ----

// The buffer holds a value for each argument, and the last is the one compared. A tie keeps the
// earlier row.
ALWAYS_INLINE bool beats(const rf_type *type, rf_text challenger, const held_value *best,
                         direction towards) {
    return !best->is_set || packed_compare(type, challenger, held_bytes(best)) * towards > 0;
}

// They always fit inside the buffer.
ALWAYS_INLINE void update_decimals(const rf_update_batch rows, direction towards) {
    const rf_int128 *values = rows.arguments[0].values;
    for (size_t row = 0; row < rows.count; row++) {
        held_value *best = buffer_for(&rows, row);
        rf_int128 value = values[row], held;
        memcpy(&held, best->inside, sizeof held);
        if (UNLIKELY(!best->is_set || (towards == GREATEST ? value > held : value < held))) {
            memcpy(best->inside, &value, sizeof value);
            best->length = sizeof value;
            best->is_set = true;
        }
    }
}

ALWAYS_INLINE rf_status update_values(rf_call *call, const rf_update_batch *batch,
                                      direction towards) {
    size_t last = call->argument_count - 1;
    const rf_vector *compared = &batch->arguments[last];
    if (last == 0 && compared->type->kind == RF_DECIMAL) {
        update_decimals(*batch, towards);
        return RF_OK;
    }
    rf_bytes scratch = {0};
    rf_status status = RF_OK;
    for (size_t row = 0; row < batch->count && status == RF_OK; row++) {
        held_value *best = buffer_for(batch, row);
        if (vector_is_null(compared, row))
            continue;
        rf_text key = packed_from_row(compared, row, true, &scratch);
        if (!beats(compared->type, key, &best[last], towards))
            continue;
        status = held_set(call, &best[last], key, false);
        if (last > 0 && status == RF_OK)
            status = held_set_from_row(call, best, batch->arguments, row);
    }
    bytes_release(&scratch);
    return status;
}

static rf_status merge_values(rf_call *call, held_value *best, const held_value *other,
                              direction towards) {
    size_t last = call->argument_count - 1;
    if (other[last].is_set &&
        beats(call->argument_types[last], held_bytes(&other[last]), &best[last], towards))
        for (size_t i = 0; i <= last; i++)
            RF_TRY(held_copy(call, &best[i], &other[i]));
    return RF_OK;
}

// ---- Declarations ----

#define CALLBACKS(name, towards)                                                                   \
    VECTORISED static rf_status name##_update_integers(rf_call *call,                              \
                                                       const rf_update_batch *batch) {             \
        (void)call;                                                                                \
        return update_numbers(batch, false, towards);                                              \
    }                                                                                              \
    VECTORISED static rf_status name##_update_doubles(rf_call *call,                               \
                                                      const rf_update_batch *batch) {              \
        (void)call;                                                                                \
        return update_numbers(batch, true, towards);                                               \
    }                                                                                              \
    static rf_status name##_evaluate_number(rf_call *call, void *buffer, rf_value *result) {       \
        return evaluate_number(call, buffer, towards, result);                                     \
    }                                                                                              \
    static rf_status name##_update_values(rf_call *call, const rf_update_batch *batch) {           \
        return update_values(call, batch, towards);                                                \
    }                                                                                              \
    static rf_status name##_merge_values(rf_call *call, void *into, const void *from) {            \
        return merge_values(call, into, from, towards);                                            \
    }

CALLBACKS(min, LEAST)
CALLBACKS(max, GREATEST)

#define OF_NUMBERS(function, type, kind, size, ...)                                                \
    {                                                                                              \
        .name = #function, .arguments = "value " type, .returns = (type), .buffer_size = (size),   \
        .update = function##_update_##kind, .merge = merge_numbers,                                \
        .evaluate = function##_evaluate_number, __VA_ARGS__                                        \
    }

#define OF_VALUES(function, count)                                                                 \
    .returns = "T", .update = function##_update_values, .merge = function##_merge_values,          \
    HELD_VALUES(count)

#define OVERLOADS(function, ...)                                                                   \
    {.name = #function, .arguments = "value T", OF_VALUES(function, 1), __VA_ARGS__},              \
        OF_NUMBERS(function, "DOUBLE", doubles, sizeof(uint64_t), __VA_ARGS__),                    \
        OF_NUMBERS(function, "BIGINT", integers, sizeof(best_number), __VA_ARGS__),                \
        OF_NUMBERS(function, "DATE", integers, sizeof(best_number), __VA_ARGS__),                  \
        OF_NUMBERS(function, "TIMESTAMP", integers, sizeof(best_number), __VA_ARGS__)

static const rf_function functions[] = {
    OVERLOADS(min, .description = "The least value. NaN is greater than every number.",
              .example = "SELECT min(x) FROM VALUES (3), (1), (2) AS t(x) -> 1"),
    OVERLOADS(max, .description = "The greatest value. NaN is greater than every number.",
              .example = "SELECT max(x) FROM VALUES ('b'), ('c'), ('a') AS t(x) -> c"),
    {.name = "min_by",
     .arguments = "value T, ordering ANY",
     .description = "The value in the row with the least ordering; the earliest row wins a tie.",
     .example = "SELECT min_by(k, x) FROM VALUES ('a', 2), ('b', 1), ('c', 1) AS t(k, x) -> b",
     .flags = RF_SEES_NULLS | RF_ORDER_SENSITIVE,
     OF_VALUES(min, 2)},
    {.name = "max_by",
     .arguments = "value T, ordering ANY",
     .description = "The value in the row with the greatest ordering; the earliest row wins a tie.",
     .example = "SELECT max_by(k, x) FROM VALUES ('a', 1), ('b', 5), ('c', 2) AS t(k, x) -> b",
     .flags = RF_SEES_NULLS | RF_ORDER_SENSITIVE,
     OF_VALUES(max, 2)},
};

FUNCTION_SET(extreme_functions, "Aggregates", functions);
