// The start that all texts share, up to 500 bytes, as its length; and their total length.
// call: common_prefix(path)
#include <rankfold.h>

enum { LONGEST = 500 };

typedef struct {
    int64_t count, bytes;
    size_t length;
    char prefix[LONGEST];
} state;

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    state *s = buffer;
    rf_text text = rf_string(row, 0);
    if (s->count++ == 0)
        memcpy(s->prefix, text.data, s->length = text.length < LONGEST ? text.length : LONGEST);
    size_t same = 0;
    while (same < s->length && same < text.length && s->prefix[same] == text.data[same])
        same++;
    s->length = same;
    s->bytes += (int64_t)text.length;
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    state *a = into;
    const state *b = from;
    if (a->count == 0) {
        *a = *b;
        return RF_OK;
    }
    size_t same = 0;
    while (same < a->length && same < b->length && a->prefix[same] == b->prefix[same])
        same++;
    if (b->count > 0)
        a->length = same;
    int64_t bytes = a->bytes + b->bytes;
    a->bytes = bytes;
    a->count += b->count;
    return RF_OK;
}

static rf_status serialize(rf_call *call, const void *buffer) {
    const state *s = buffer;
    int64_t totals[] = {s->count, s->bytes};
    uint16_t length = s->length;
    RF_TRY(rf_write(call, totals, sizeof totals));
    RF_TRY(rf_write(call, &length, sizeof length));
    return rf_write(call, s->prefix, length);
}

static rf_status deserialize(rf_call *call, void *buffer) {
    state *s = buffer;
    int64_t totals[2];
    uint16_t length;
    RF_TRY(rf_read(call, totals, sizeof totals));
    RF_TRY(rf_read(call, &length, sizeof length));
    s->count = totals[0];
    s->bytes = totals[1];
    s->length = length;
    return rf_read(call, s->prefix, length);
}

static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    const state *s = buffer;
    rf_value *fields = rf_allocate(call, 3 * sizeof *fields);
    fields[0] = (rf_value){.bigint = (int64_t)s->length};
    fields[1] = (rf_value){.bigint = s->count};
    fields[2] = (rf_value){.bigint = s->bytes};
    result->items = (rf_items){fields, 3};
    return RF_OK;
}

static const rf_function common_prefix = {
    .name = "common_prefix",
    .arguments = "s STRING",
    .returns = "STRUCT<length: BIGINT, texts: BIGINT, bytes: BIGINT>",
    .buffer_size = sizeof(state),
    .update = update,
    .merge = merge,
    .evaluate = evaluate,
    .serialize = serialize,
    .deserialize = deserialize};
RF_PLUGIN(&common_prefix)
