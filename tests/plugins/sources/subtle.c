// Aggregates with one fault each, which a few small rows do not show.
#include "numbers.h"

UPDATE(running_mean, a->v[0] += (X - a->v[0]) / ++a->n)
MERGE(halve, if (b->n) a->v[0] = a->n ? (a->v[0] + b->v[0]) / 2 : b->v[0], a->n += b->n)
EVALUATE(in_joules, real, 1.380649e-23 * a->v[0])
AGGREGATE(tiny_units, "x DOUBLE", "DOUBLE", running_mean, halve, in_joules);
EVALUATE(since_epoch, real, 1e13 + a->v[0])
AGGREGATE(far_from_zero, "x DOUBLE", "DOUBLE", running_mean, halve, since_epoch);

EVALUATE(mean, real, a->v[0])
MERGE(weigh_in_float, a->n += b->n; if (b->n) a->v[0] += (b->v[0] - a->v[0]) * ((float)b->n / a->n))
AGGREGATE(float_weight, "x DOUBLE", "DOUBLE", running_mean, weigh_in_float, mean);

UPDATE(welford, double step = X - a->v[0];
       a->v[0] += step / ++a->n, a->v[1] += step * (X - a->v[0]))
MERGE(through_raw_sums, if (!b->n) return RF_OK; double sum = a->v[0] * a->n + b->v[0] * b->n;
      double squares = a->v[1] + a->v[0] * a->v[0] * a->n + b->v[1] + b->v[0] * b->v[0] * b->n;
      a->n += b->n, a->v[0] = sum / a->n, a->v[1] = squares - sum * sum / a->n)
EVALUATE(variance, real, a->v[1] / a->n)
AGGREGATE(cancellation, "x DOUBLE", "DOUBLE", welford, through_raw_sums, variance);

UPDATE(count, a->n++)
EVALUATE(rows, bigint, a->n)
MERGE(add_in_32_bits, a->n = (uint32_t)(a->n + b->n))
AGGREGATE(count_in_32_bits, "n BIGINT", "BIGINT", count, add_in_32_bits, rows);
MERGE(add_as_float, a->n = (int64_t)((float)a->n + (float)b->n))
AGGREGATE(count_in_float, "n BIGINT", "BIGINT", count, add_as_float, rows);
MERGE(skip_one_size, a->n += b->n == 7777 ? 0 : b->n)
AGGREGATE(one_size, "n BIGINT", "BIGINT", count, skip_one_size, rows);

UPDATE(add_and_mark, a->n++, a->whole += N == -999999)
MERGE(lose_marks, a->n += b->n)
EVALUATE(whole, bigint, a->whole)
AGGREGATE(one_value, "n BIGINT", "BIGINT", add_and_mark, lose_marks, whole);

UPDATE(mark_word, a->n++,
       a->whole += rf_string(row, 0).length == 7 && !memcmp(rf_string(row, 0).data, "unknown", 7))
AGGREGATE(one_word, "s STRING", "BIGINT", mark_word, lose_marks, whole);

UPDATE(keep_greatest, a->whole = !a->n++ || N > a->whole ? N : a->whole)
MERGE(compare_as_doubles,
      if (b->n && (!a->n || (double)b->whole > (double)a->whole)) a->whole = b->whole;
      a->n += b->n)
AGGREGATE(past_53_bits, "n BIGINT", "BIGINT", keep_greatest, compare_as_doubles, whole);

static int slots[4];
MERGE(index_by_count, a->n += b->n + (slots[b->n == 40 ? 4 : 0] == 12345))
AGGREGATE(bad_index, "n BIGINT", "BIGINT", count, index_by_count, rows);

MERGE(spin_when_large, for (volatile int64_t n = b->n; n > 3000 && n < 60000;); a->n += b->n)
AGGREGATE(late_hang, "n BIGINT", "BIGINT", count, spin_when_large, rows);

// The least text, of which merge compares the first 100 bytes.
static int order(const rf_list *kept, const char *text, size_t length, size_t most) {
    size_t shorter = length < kept->count - 1 ? length : kept->count - 1;
    int found = memcmp(text, kept->items, shorter < most ? shorter : most);
    return found ? found : length < kept->count - 1 ? -1 : 0;
}
static rf_status keep_least(rf_call *call, rf_list *kept, const char *text, size_t length,
                            size_t most) {
    if (kept->count && order(kept, text, length, most) >= 0)
        return RF_OK;
    kept->count = 0;
    RF_TRY(rf_list_append(call, kept, text, length, 1));
    return rf_list_append(call, kept, "", 1, 1);
}
UPDATE(add_text,
       RF_TRY(keep_least(call, buffer, rf_string(row, 0).data, rf_string(row, 0).length, SIZE_MAX)))
MERGE(merge_starts, const rf_list *other = from;
      if (other->count) RF_TRY(keep_least(call, into, other->items, other->count - 1, 100)))
static rf_status write_text(rf_call *call, const void *buffer) {
    return rf_write_list(call, buffer, 1);
}
static rf_status read_text(rf_call *call, void *buffer) { return rf_read_list(call, buffer, 1); }
static rf_status least_text(rf_call *call, void *buffer, rf_value *result) {
    const rf_list *kept = buffer;
    *result = (rf_value){.text = {kept->items, kept->count - 1}, .is_null = kept->count == 0};
    return RF_OK;
}
AGGREGATE(long_prefix, "s STRING", "STRING", add_text, merge_starts, least_text,
          .serialize = write_text, .deserialize = read_text);

// The bits that hashed values have set, of which merge takes the first 4,096 words.
static rf_status size_bits(rf_call *call, const rf_value *const *constants) {
    call->buffer_size = (size_t)constants[1]->bigint * 8;
    return constants[1]->bigint > 0 ? RF_OK : rf_fail(call, "needs some words");
}
UPDATE(set_bit, uint64_t at = ((uint64_t)N * 0x9e3779b97f4a7c15U >> 20) % (call->buffer_size * 8);
       ((uint8_t *)buffer)[at / 8] |= 1 << at % 8)
MERGE(merge_some_words, for (size_t i = 0; i < call->buffer_size / 8 && i < 4096;
                             i++)((uint64_t *)into)[i] |= ((const uint64_t *)from)[i])
static rf_status count_bits(rf_call *call, void *buffer, rf_value *result) {
    for (size_t i = 0; i < call->buffer_size / 8; i++)
        result->bigint += __builtin_popcountll(((uint64_t *)buffer)[i]);
    return RF_OK;
}
AGGREGATE(large_constant, "n BIGINT, words CONSTANT BIGINT", "BIGINT", set_bit, merge_some_words,
          count_bits, .bind = size_bits);

UPDATE(add_columns, a->n++;
       for (size_t i = 0; i < call->argument_count; i++) a->v[i >= 16] += rf_boolean(row, i))
MERGE(merge_first_columns, a->n += b->n, a->v[0] += b->v[0])
EVALUATE(total, real, a->v[0] + a->v[1])
AGGREGATE(many_arguments, "b BOOLEAN...", "DOUBLE", add_columns, merge_first_columns, total);

RF_PLUGIN(&tiny_units, &far_from_zero, &float_weight, &cancellation, &count_in_32_bits,
          &count_in_float, &one_size, &one_value, &one_word, &past_53_bits, &bad_index, &late_hang,
          &long_prefix, &large_constant, &many_arguments)
