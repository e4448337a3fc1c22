// The label of the greatest score. Among equal scores the least label wins.
// call: arg_max(s, small)
#include <rankfold.h>

typedef struct {
    int64_t score, has_row;
    rf_list label;
} state;

static rf_status keep(rf_call *call, state *s, int64_t score, const char *label, size_t length) {
    *s = (state){score, 1, {s->label.items, 0, s->label.capacity}};
    return rf_list_append(call, &s->label, label, length, 1);
}

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    state *s = buffer;
    rf_text label = rf_string(row, 0);
    int64_t score = rf_bigint(row, 1);
    if (s->has_row && score == s->score) {
        size_t shorter = label.length < s->label.count ? label.length : s->label.count;
        int order = shorter ? memcmp(label.data, s->label.items, shorter) : 0;
        if (order > 0 || (order == 0 && label.length >= s->label.count))
            return RF_OK;
    }
    return s->has_row && score < s->score ? RF_OK : keep(call, s, score, label.data, label.length);
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    state *a = into;
    const state *b = from;
    size_t shorter = a->label.count < b->label.count ? a->label.count : b->label.count;
    int order = shorter > 0 ? memcmp(b->label.items, a->label.items, shorter) : 0;
    bool is_less = order < 0 || (order == 0 && b->label.count < a->label.count);
    bool wins = b->score > a->score || (b->score == a->score && is_less);
    if (b->has_row && (!a->has_row || wins))
        RF_TRY(keep(call, a, b->score, b->label.items, b->label.count));
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const state *s = buffer;
    int64_t score = s->score;
    uint32_t length = s->has_row ? s->label.count + 1 : 0;
    RF_TRY(rf_write(call, &score, sizeof score));
    RF_TRY(rf_write(call, &length, sizeof length));
    RF_TRY(rf_write(call, s->label.items, s->label.count));
    return RF_OK;
}

static rf_status deserialize(rf_call *call, void *buffer) {
    state *s = buffer;
    int64_t score = 0;
    uint32_t length = 0;
    RF_TRY(rf_read(call, &score, sizeof score));
    RF_TRY(rf_read(call, &length, sizeof length));
    s->score = score;
    s->has_row = length > 0;
    size_t count = length - s->has_row;
    RF_TRY(call->host->list_reserve(call, &s->label, count, 1));
    s->label.count = count;
    return rf_read(call, s->label.items, count);
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const state *s = buffer;
    *result = (rf_value){.text = rf_copy_text(call, s->label.items, s->label.count),
                         .is_null = !s->has_row};
    return RF_OK;
}

static const rf_function arg_max = {.name = "arg_max",
                                    .arguments = "label STRING, score BIGINT",
                                    .returns = "STRING",
                                    .buffer_size = sizeof(state),
                                    .update = update,
                                    .merge = merge,
                                    .evaluate = evaluate,
                                    .serialize = serialize,
                                    .deserialize = deserialize};
RF_PLUGIN(&arg_max)
