// The deepest fall from a peak of the running total of some changes.
// call: drawdown(change)
#include <rankfold.h>

typedef struct {
    int64_t total, peak, trough, fall;
} state;

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    state *s = buffer;
    int64_t change = rf_bigint(row, 0);
    if (change > 1 << 20 || change < -(1 << 20))
        return rf_fail(call, "a change is too large");
    s->total += change;
    s->peak = s->total > s->peak ? s->total : s->peak;
    s->trough = s->total < s->trough ? s->total : s->trough;
    s->fall = s->peak - s->total > s->fall ? s->peak - s->total : s->fall;
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    state *a = into;
    const state *b = from;
    int64_t peak = a->total + b->peak;
    int64_t trough = a->total + b->trough;
    int64_t across = a->peak - trough;
    if (b->fall > a->fall)
        a->fall = b->fall;
    if (across > a->fall)
        a->fall = across;
    a->peak = peak > a->peak ? peak : a->peak;
    a->trough = trough < a->trough ? trough : a->trough;
    a->total += b->total;
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    result->bigint = ((const state *)buffer)->fall;
    return RF_OK;
}

static const rf_function drawdown = {.name = "drawdown",
                                     .arguments = "change BIGINT",
                                     .returns = "BIGINT",
                                     .flags = RF_ORDER_SENSITIVE,
                                     .buffer_size = sizeof(state),
                                     .update = update,
                                     .merge = merge,
                                     .evaluate = evaluate};
RF_PLUGIN(&drawdown)
