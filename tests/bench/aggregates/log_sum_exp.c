// The logarithm of a sum of exponentials, kept relative to the greatest value so far.
// call: log_sum_exp(x)
#include <math.h>
#include <rankfold.h>

typedef struct {
    double greatest, sum;
} state;

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    state *s = buffer;
    double x = rf_double(row, 0);
    if (s->sum == 0)
        *s = (state){x, 1};
    else if (x > s->greatest)
        *s = (state){x, s->sum * exp(s->greatest - x) + 1};
    else
        s->sum += exp(x - s->greatest);
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    state *a = into;
    const state *b = from;
    if (b->sum == 0)
        return RF_OK;
    if (a->sum == 0) {
        *a = *b;
        return RF_OK;
    }
    double greatest = a->greatest > b->greatest ? a->greatest : b->greatest;
    double left = a->sum * exp(a->greatest - greatest);
    double right = b->sum * exp(b->greatest - greatest);
    a->sum = left + right;
    a->greatest = greatest;
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const state *s = buffer;
    *result = (rf_value){.real = s->greatest + log(s->sum), .is_null = s->sum == 0};
    return RF_OK;
}

static const rf_function log_sum_exp = {.name = "log_sum_exp",
                                        .arguments = "x DOUBLE",
                                        .returns = "DOUBLE",
                                        .buffer_size = sizeof(state),
                                        .update = update,
                                        .merge = merge,
                                        .evaluate = evaluate};
RF_PLUGIN(&log_sum_exp)
