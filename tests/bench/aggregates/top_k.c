// The k greatest values, kept in order.
// call: top_k(x, 100)
#include <rankfold.h>

typedef struct {
    size_t count;
    double values[];
} state;

static size_t limit_of(const rf_call *call) {
    return (call->buffer_size - sizeof(state)) / sizeof(double);
}

static rf_status bind(rf_call *call, const rf_value *const *constants) {
    if (constants[1]->bigint < 1 || constants[1]->bigint > 1000)
        return rf_fail(call, "k must be from 1 to 1000");
    call->buffer_size = sizeof(state) + (size_t)constants[1]->bigint * sizeof(double);
    return RF_OK;
}

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    state *s = buffer;
    double x = rf_double(row, 0);
    if (s->count == limit_of(call) && x <= s->values[s->count - 1])
        return RF_OK;
    size_t at = s->count < limit_of(call) ? s->count++ : s->count - 1;
    for (; at > 0 && s->values[at - 1] < x; at--)
        s->values[at] = s->values[at - 1];
    s->values[at] = x;
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    state *a = into;
    const state *b = from;
    double merged[1000];
    size_t i = 0;
    size_t j = 0;
    size_t count = 0;
    while (count < limit_of(call) && (i < a->count || j < b->count)) {
        bool takes_left = j == b->count || (i < a->count && a->values[i] >= b->values[j]);
        double next = takes_left ? a->values[i++] : b->values[j++];
        merged[count++] = next;
    }
    memcpy(a->values, merged, count * sizeof merged[0]);
    a->count = count;
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const state *s = buffer;
    rf_value *items = rf_allocate(call, s->count * sizeof *items);
    for (size_t i = 0; i < s->count; i++)
        items[i] = (rf_value){.real = s->values[i]};
    result->items = (rf_items){items, s->count};
    return RF_OK;
}

static const rf_function top_k = {.name = "top_k",
                                  .arguments = "x DOUBLE, k CONSTANT BIGINT",
                                  .returns = "ARRAY<DOUBLE>",
                                  .bind = bind,
                                  .update = update,
                                  .merge = merge,
                                  .evaluate = evaluate};
RF_PLUGIN(&top_k)
