// The mean, variance, skewness and kurtosis, by the updates of Welford and Pébay.
// call: moments(x)
#include <math.h>
#include <rankfold.h>

typedef struct {
    int64_t count;
    double mean, m2, m3, m4;
} state;

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    state *s = buffer;
    double n = (double)++s->count, delta = rf_double(row, 0) - s->mean, step = delta / n;
    double term = delta * step * (n - 1);
    s->mean += step;
    s->m4 += term * step * step * (n * n - 3 * n + 3) + 6 * step * step * s->m2 - 4 * step * s->m3;
    s->m3 += term * step * (n - 2) - 3 * step * s->m2;
    s->m2 += term;
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    state *a = into;
    const state *b = from;
    if (b->count == 0)
        return RF_OK;
    int64_t total = a->count + b->count;
    double left = (double)a->count;
    double right = (double)b->count;
    double delta = b->mean - a->mean;
    double step = delta / (double)total;
    double term = delta * step * left * right;
    a->m4 += b->m4 + term * step * step * (left * left - left * right + right * right);
    a->m4 += 6 * step * step * (left * left * b->m2 + right * right * a->m2);
    a->m4 += 4 * step * (left * b->m3 - right * a->m3);
    a->m3 += b->m3 + term * step * (left - right);
    a->m3 += 3 * step * (left * b->m2 - right * a->m2);
    a->m2 += b->m2 + term;
    a->mean += step * right;
    a->count = total;
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const state *s = buffer;
    double n = (double)s->count;
    rf_value *items = rf_allocate(call, 4 * sizeof *items);
    items[0] = (rf_value){.real = s->mean};
    items[1] = (rf_value){.real = s->m2 / n};
    items[2] = (rf_value){.real = sqrt(n) * s->m3 / pow(s->m2, 1.5), .is_null = s->m2 == 0};
    items[3] = (rf_value){.real = n * s->m4 / (s->m2 * s->m2), .is_null = s->m2 == 0};
    *result = (rf_value){.items = {items, 4}, .is_null = s->count == 0};
    return RF_OK;
}

static const rf_function moments = {.name = "moments",
                                    .arguments = "x DOUBLE",
                                    .returns = "ARRAY<DOUBLE>",
                                    .buffer_size = sizeof(state),
                                    .update = update,
                                    .merge = merge,
                                    .evaluate = evaluate};
RF_PLUGIN(&moments)
