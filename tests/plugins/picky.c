// Functions that refuse one value, and abort if they are called again after that.
#include <rankfold.h>
#include <stdlib.h>

static rf_status check(rf_call *call, rf_row row, int64_t *refused) {
    int64_t value = rf_bigint(row, 0);
    if (value != rf_bigint(row, 1))
        return RF_OK;
    if (*refused == value)
        abort();
    *refused = value;
    return rf_fail(call, "refuses %lld", (long long)value);
}

static rf_status pass_row(rf_call *call, rf_row row, rf_value *result) {
    static int64_t refused = -1;
    result->bigint = rf_bigint(row, 0);
    return check(call, row, &refused);
}
RF_SCALAR(pass, pass_row)

static rf_status count_row(rf_call *call, void *buffer, rf_row row) {
    static int64_t refused = -1;
    ++*(int64_t *)buffer;
    return check(call, row, &refused);
}
RF_UPDATE(count, count_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    (void)call;
    *(int64_t *)into += *(const int64_t *)from;
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    (void)call;
    result->bigint = *(int64_t *)buffer;
    return RF_OK;
}

static rf_status twice(rf_call *call, rf_row row) {
    static int64_t refused = -1;
    RF_TRY(check(call, row, &refused));
    rf_value value = rf_get(row, 0);
    RF_TRY(rf_emit(call, &value));
    return rf_emit(call, &value);
}

#define ARGUMENTS .arguments = "value BIGINT, refused BIGINT"
static const rf_function picky = {.name = "picky", ARGUMENTS, .returns = "BIGINT", .compute = pass};
static const rf_function picky_count = {.name = "picky_count",
                                        ARGUMENTS,
                                        .returns = "BIGINT",
                                        .buffer_size = sizeof(int64_t),
                                        .update = count,
                                        .merge = merge,
                                        .evaluate = evaluate};
static const rf_function picky_twice = {
    .name = "picky_twice", ARGUMENTS, .returns = "STRUCT<copy: BIGINT>", .generate = twice};

RF_PLUGIN(&picky, &picky_count, &picky_twice)
