#include "runtime/over/marks.h"

#include "runtime/sort/key_order.h"

// A key that differs overrules what later keys have said.
VECTORISED static void compare_integers(const int64_t *earlier, const int64_t *later, size_t count,
                                        uint8_t if_less, uint8_t if_greater,
                                        uint8_t *restrict marks) {
    for (size_t i = 0; i < count; i++)
        marks[i] = earlier[i] < later[i] ? if_less : earlier[i] > later[i] ? if_greater : marks[i];
}

static void compare_key(const sort_key *key, const rf_vector *earlier, const rf_vector *later,
                        size_t count, uint8_t mark, uint8_t *marks) {
    const rf_type *type = earlier->type;
    bool has_nulls = earlier->nulls || later->nulls;
    uint8_t if_less = mark | (key->descending ? GOES_BACK : 0), if_greater = if_less ^ GOES_BACK;
    if (!has_nulls && type->kind != RF_DOUBLE && type_width(type) == sizeof(int64_t)) {
        compare_integers(earlier->values, later->values, count, if_less, if_greater, marks);
        return;
    }
    bool is_text = type->kind == RF_STRING && !type->orders_as_number;
    plan_sort ascending = {&(sort_key){.nulls_first = key->nulls_first != key->descending}, 1, 0};
    rf_batch a = {earlier, 1, count, 0}, b = {later, 1, count, 0};
    for (size_t i = 0; i < count; i++) {
        rf_row left = {earlier, i}, right = {later, i};
        int order = has_nulls ? rows_compare(&ascending, &a, i, &b, i)
                    : type->kind == RF_DOUBLE
                        ? double_compare(rf_double(left, 0), rf_double(right, 0))
                    : is_text ? text_compare(rf_string(left, 0), rf_string(right, 0))
                              : rows_compare(&ascending, &a, i, &b, i);
        marks[i] = order < 0 ? if_less : order > 0 ? if_greater : marks[i];
    }
}

void mark_rows(const plan_sort *order, size_t partition_key_count, const rf_batch *a,
               size_t earlier, const rf_batch *b, size_t later, size_t count, uint8_t *marks) {
    memset(marks, MARK_NONE, count);
    for (size_t i = order->key_count; i-- > 0;) {
        const sort_key *key = &order->keys[i];
        rf_vector left = vector_from(&a->columns[key->column], earlier);
        rf_vector right = vector_from(&b->columns[key->column], later);
        compare_key(key, &left, &right, count,
                    i < partition_key_count ? MARK_PARTITION : MARK_PEERS, marks);
    }
}

bool marks_are_in_order(const uint8_t *marks, size_t count) {
    uint8_t seen = 0;
    for (size_t i = 0; i < count; i++)
        seen |= marks[i];
    return !(seen & GOES_BACK);
}

bool mark_next_rows(const plan_sort *order, size_t partition_key_count, row_table *last_row,
                    const rf_batch *rows, uint8_t *marks) {
    rf_batch before = row_table_rows(last_row);
    marks[0] = MARK_PARTITION;
    if (before.count > 0)
        mark_rows(order, partition_key_count, &before, 0, rows, 0, 1, marks);
    mark_rows(order, partition_key_count, rows, 0, rows, 1, rows->count - 1, marks + 1);
    rf_arena arena = {0};
    rf_batch last = batch_slice(&arena, rows, rows->count - 1, 1);
    row_table_clear(last_row);
    row_table_append(last_row, &last);
    arena_release(&arena);
    return marks_are_in_order(marks, rows->count);
}
