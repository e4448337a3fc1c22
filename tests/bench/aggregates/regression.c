// The slope and intercept of a least-squares line, with a serializer of its own.
// call: regression(y, x)
#include <rankfold.h>

typedef struct {
    int64_t count;
    double mean_x, mean_y, xx, xy;
} state;

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    state *s = buffer;
    double y = rf_double(row, 0), x = rf_double(row, 1), dx = x - s->mean_x;
    s->count++;
    s->mean_x += dx / (double)s->count;
    s->mean_y += (y - s->mean_y) / (double)s->count;
    s->xx += dx * (x - s->mean_x);
    s->xy += dx * (y - s->mean_y);
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    state *a = into;
    const state *b = from;
    if (a->count == 0 || b->count == 0) {
        *a = a->count == 0 ? *b : *a;
        return RF_OK;
    }
    int64_t total = a->count + b->count;
    double share = (double)b->count / (double)total;
    double dx = b->mean_x - a->mean_x;
    double dy = b->mean_y - a->mean_y;
    a->xx += b->xx + dx * dx * share * (double)a->count;
    a->xy += b->xy + dx * dy * share * (double)a->count;
    a->mean_x += dx * share;
    a->mean_y += dy * share;
    a->count = total;
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const state *s = buffer;
    int64_t count = s->count;
    RF_TRY(rf_write(call, &count, sizeof count));
    double sums[] = {s->mean_x, s->mean_y, s->xx, s->xy};
    return count > 0 ? rf_write(call, sums, sizeof sums) : RF_OK;
}

static rf_status deserialize(rf_call *call, void *buffer) {
    state *s = buffer;
    int64_t count = 0;
    RF_TRY(rf_read(call, &count, sizeof count));
    double sums[4] = {0};
    if (count > 0)
        RF_TRY(rf_read(call, sums, sizeof sums));
    *s = (state){count, sums[0], sums[1], sums[2], sums[3]};
    return RF_OK;
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const state *s = buffer;
    rf_value *line = rf_allocate(call, 2 * sizeof *line);
    line[0] = (rf_value){.real = s->xy / s->xx};
    line[1] = (rf_value){.real = s->mean_y - line[0].real * s->mean_x};
    *result = (rf_value){.items = {line, 2}, .is_null = s->xx == 0};
    return RF_OK;
}

static const rf_function regression = {.name = "regression",
                                       .arguments = "y DOUBLE, x DOUBLE",
                                       .returns = "STRUCT<slope: DOUBLE, intercept: DOUBLE>",
                                       .buffer_size = sizeof(state),
                                       .update = update,
                                       .merge = merge,
                                       .evaluate = evaluate,
                                       .serialize = serialize,
                                       .deserialize = deserialize};
RF_PLUGIN(&regression)
