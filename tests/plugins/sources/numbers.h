// Shorthand for aggregates whose buffer is a few numbers.
#include <math.h>
#include <rankfold.h>
#include <stdlib.h>

typedef struct {
    int64_t n, whole;
    double v[6];
} numbers;

#define UPDATE(name, ...)                                                                          \
    static rf_status name##_row(rf_call *call, void *buffer, rf_row row) {                         \
        numbers *a = buffer;                                                                       \
        __VA_ARGS__;                                                                               \
        return RF_OK;                                                                              \
    }                                                                                              \
    RF_UPDATE(name, name##_row)
#define MERGE(name, ...)                                                                           \
    static rf_status name(rf_call *call, void *into, const void *from) {                           \
        numbers *a = into;                                                                         \
        const numbers *b = from;                                                                   \
        __VA_ARGS__;                                                                               \
        return RF_OK;                                                                              \
    }
#define EVALUATE(name, member, value)                                                              \
    static rf_status name(rf_call *call, void *buffer, rf_value *result) {                         \
        const numbers *a = buffer;                                                                 \
        result->is_null = a->n == 0;                                                               \
        if (a->n > 0)                                                                              \
            result->member = (value);                                                              \
        return RF_OK;                                                                              \
    }
#define AGGREGATE(function, given, type, add, combine, finish, ...)                                \
    static const rf_function function = {.name = #function,                                        \
                                         .arguments = given,                                       \
                                         .returns = type,                                          \
                                         .buffer_size = sizeof(numbers),                           \
                                         .update = add,                                            \
                                         .merge = combine,                                         \
                                         .evaluate = finish,                                       \
                                         __VA_ARGS__}
#define X rf_double(row, 0)
#define Y rf_double(row, 1)
#define N rf_bigint(row, 0)
