// The length of the longest run of equal neighbours.
// call: longest_run(run)
#include <rankfold.h>

typedef struct {
    int64_t count, first, last;
    int64_t head, tail, best; // lengths of the first run, the last and the longest
} state;

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    state *s = buffer;
    int64_t n = rf_bigint(row, 0);
    s->first = s->count++ ? s->first : n;
    s->tail = s->last == n ? s->tail + 1 : 1;
    s->head = s->tail == s->count ? s->tail : s->head;
    s->best = s->tail > s->best ? s->tail : s->best;
    s->last = n;
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    state *a = into;
    const state *b = from;
    if (a->count == 0)
        *a = *b;
    else if (b->count > 0) {
        int64_t end = a->last;
        int64_t joined = end == b->first ? a->tail + b->head : 0;
        a->best = b->best > a->best ? b->best : a->best;
        a->best = joined > a->best ? joined : a->best;
        if (joined > 0 && a->head == a->count)
            a->head = joined;
        a->tail = joined > 0 && b->tail == b->count ? joined : b->tail;
        a->last = b->last;
        a->count += b->count;
    }
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    result->bigint = ((const state *)buffer)->best;
    return RF_OK;
}

static const rf_function longest_run = {.name = "longest_run",
                                        .arguments = "n BIGINT",
                                        .returns = "BIGINT",
                                        .flags = RF_ORDER_SENSITIVE,
                                        .buffer_size = sizeof(state),
                                        .update = update,
                                        .merge = merge,
                                        .evaluate = evaluate};
RF_PLUGIN(&longest_run)
