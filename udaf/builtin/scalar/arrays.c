// Searching, ordering and combining arrays.
#include "udaf/builtin/scalar/nested.h"
#include "udaf/builtin/scalar/time.h"
#include "udaf/builtin/scalar/value_set.h"

#include <stdlib.h>

static size_t find_element(const rf_call *call, rf_row row, rf_value wanted) {
    return find_item(element_type(call, 0), rf_nested(row, 0), 1, wanted);
}

PER_ROW(array_contains, bool) {
    size_t size = rf_nested(row, 0).count;
    *out = find_element(call, row, rf_get(row, 1)) < size;
    return !*out && find_element(call, row, NULL_VALUE) < size ? GIVES_NULL : RF_OK;
}

PER_ROW_VALUE(array_position, int64_t,
              (find_element(call, row, rf_get(row, 1)) + 1) % (rf_nested(row, 0).count + 1))

static rf_status extreme_element(rf_call *call, rf_items items, int sign, rf_value *out) {
    for (size_t i = 0; i < items.count; i++)
        if (out->is_null || (!items.values[i].is_null &&
                             sign * value_compare(call->result_type, &items.values[i], out) > 0))
            *out = items.values[i];
    return RF_OK;
}

PER_ROW_ANY(array_max) { return extreme_element(call, rf_nested(row, 0), 1, out); }
PER_ROW_ANY(array_min) { return extreme_element(call, rf_nested(row, 0), -1, out); }

typedef struct {
    const rf_type *type;
    int sign;
    bool nulls_last;
} element_order;

static int compare_elements(const void *left, const void *right, void *context) {
    const element_order *order = context;
    const rf_value *a = left, *b = right;
    if (order->nulls_last && a->is_null != b->is_null)
        return a->is_null - b->is_null;
    return order->sign * value_compare(order->type, a, b);
}

static rf_status sorted(rf_call *call, rf_row row, int sign, bool nulls_last, rf_items *out) {
    RF_TRY(reserve_items(call, rf_nested(row, 0).count, out));
    add_items(out, rf_nested(row, 0));
    element_order order = {element_type(call, 0), sign, nulls_last};
    qsort_r((void *)out->values, out->count, sizeof(rf_value), compare_elements, &order);
    return RF_OK;
}

PER_ROW(sort_array, rf_items) {
    return sorted(call, row, optional_boolean(call, row, 1, true) ? 1 : -1, false, out);
}
PER_ROW(array_sort, rf_items) { return sorted(call, row, 1, true, out); }

PER_ROW(reverse, rf_items) {
    rf_items items = rf_nested(row, 0);
    RF_TRY(reserve_items(call, items.count, out));
    while (items.count > 0)
        add_item(out, items.values[--items.count]);
    return RF_OK;
}

PER_ROW(slice, rf_items) {
    rf_items items = rf_nested(row, 0);
    int64_t start = rf_bigint(row, 1), length = rf_bigint(row, 2);
    if (start == 0 || length < 0)
        return rf_fail(call, "the start is counted from 1, or from -1 at the end, and the length "
                             "cannot be negative");
    uint64_t first = start > 0 ? start - 1 : start + (int64_t)items.count;
    *out = first < items.count
               ? (rf_items){items.values + first, MIN((uint64_t)length, items.count - first)}
               : (rf_items){NULL, 0};
    return RF_OK;
}

PER_ROW(concat, rf_items) { return concatenate_arguments(call, row, out); }

BIND(bind_flatten) {
    call->result_type = element_type(call, 0);
    return call->result_type->kind == RF_ARRAY ? RF_OK
                                               : rf_fail(call, "the elements must be arrays");
}

PER_ROW(flatten, rf_items) {
    rf_items arrays = rf_nested(row, 0);
    size_t total = 0;
    for (size_t i = 0; i < arrays.count; i++) {
        if (arrays.values[i].is_null)
            return GIVES_NULL;
        total += arrays.values[i].items.count;
    }
    RF_TRY(reserve_items(call, total, out));
    for (size_t i = 0; i < arrays.count; i++)
        add_items(out, arrays.values[i].items);
    return RF_OK;
}

static rf_status with_element(rf_call *call, rf_row row, bool in_front, rf_items *out) {
    if (rf_is_null(row, 0))
        return GIVES_NULL;
    RF_TRY(reserve_items(call, rf_nested(row, 0).count + 1, out));
    if (in_front)
        add_item(out, rf_get(row, 1));
    add_items(out, rf_nested(row, 0));
    if (!in_front)
        add_item(out, rf_get(row, 1));
    return RF_OK;
}

PER_ROW(array_append, rf_items) { return with_element(call, row, false, out); }
PER_ROW(array_prepend, rf_items) { return with_element(call, row, true, out); }

static rf_status without_element(rf_call *call, rf_items items, rf_value unwanted, rf_items *out) {
    RF_TRY(reserve_items(call, items.count, out));
    for (size_t i = 0; i < items.count; i++)
        if (value_compare(element_type(call, 0), &items.values[i], &unwanted) != 0)
            add_item(out, items.values[i]);
    return RF_OK;
}

PER_ROW(array_remove, rf_items) {
    return without_element(call, rf_nested(row, 0), rf_get(row, 1), out);
}
PER_ROW(array_compact, rf_items) {
    return without_element(call, rf_nested(row, 0), NULL_VALUE, out);
}

PER_ROW(array_repeat, rf_items) {
    if (rf_is_null(row, 1))
        return GIVES_NULL;
    size_t times = MAX(rf_bigint(row, 1), 0);
    RF_TRY(reserve_items(call, times, out));
    while (out->count < times)
        add_item(out, rf_get(row, 0));
    return RF_OK;
}

// ---- Arrays as sets ----

PER_ROW(distinct, rf_items) {
    value_set seen = value_set_new(call_arena(call), element_type(call, 0), total_count(call, row));
    RF_TRY(reserve_items(call, total_count(call, row), out));
    for (size_t n = 0; n < call->argument_count; n++)
        for (size_t i = 0; i < rf_nested(row, n).count; i++)
            if (value_set_add(&seen, &rf_nested(row, n).values[i]))
                add_item(out, rf_nested(row, n).values[i]);
    return RF_OK;
}

// The distinct elements of the first array that are, or are not, in the second.
static rf_status select_by_membership(rf_call *call, rf_row row, bool wanted, rf_items *out) {
    rf_items first = rf_nested(row, 0), second = rf_nested(row, 1);
    value_set members = value_set_new(call_arena(call), element_type(call, 0), second.count);
    value_set seen = value_set_new(call_arena(call), element_type(call, 0), first.count);
    for (size_t i = 0; i < second.count; i++)
        value_set_add(&members, &second.values[i]);
    RF_TRY(reserve_items(call, first.count, out));
    for (size_t i = 0; i < first.count; i++)
        if (value_set_has(&members, &first.values[i]) == wanted &&
            value_set_add(&seen, &first.values[i]))
            add_item(out, first.values[i]);
    return RF_OK;
}

PER_ROW(array_intersect, rf_items) { return select_by_membership(call, row, true, out); }
PER_ROW(array_except, rf_items) { return select_by_membership(call, row, false, out); }

static bool has_null(rf_items items) {
    return find_item(type_of(RF_NULL), items, 1, NULL_VALUE) < items.count;
}

PER_ROW(arrays_overlap, bool) {
    rf_items a = rf_nested(row, 0), b = rf_nested(row, 1), shared;
    RF_TRY(select_by_membership(call, row, true, &shared));
    *out = shared.count > has_null(shared);
    return !*out && a.count && b.count && (has_null(a) || has_null(b)) ? GIVES_NULL : RF_OK;
}

// ---- Sequences ----

static rf_status count_steps(rf_call *call, int64_t start, int64_t stop, rf_int128 step,
                             rf_items *out, size_t *count) {
    if (start != stop && (step == 0 || (step > 0) != (stop > start)))
        return rf_fail(call, "the step does not lead from the start to the end");
    rf_int128 steps = start == stop ? 0 : ((rf_int128)stop - start) / step;
    *count = (size_t)MIN(steps, INT64_MAX) + 1;
    return reserve_items(call, *count, out);
}

// For integers, and for dates and timestamps in steps of fixed length.
PER_ROW(sequence, rf_items) {
    int64_t start = rf_bigint(row, 0), stop = rf_bigint(row, 1);
    rf_kind kind = call->argument_types[0]->kind;
    int64_t unit = kind == RF_BIGINT ? 1 : MICROS_PER_DAY;
    int64_t step = optional_bigint(call, row, 2, start <= stop ? unit : -unit);
    if (kind == RF_DATE && step % MICROS_PER_DAY != 0)
        return rf_fail(call, "dates step by whole days");
    step /= kind == RF_DATE ? MICROS_PER_DAY : 1;
    size_t count = 0;
    RF_TRY(count_steps(call, start, stop, step, out, &count));
    while (out->count < count)
        add_item(out, (rf_value){.bigint = (int64_t)(start + (rf_int128)step * out->count)});
    return RF_OK;
}

PER_ROW(sequence_by_months, rf_items) {
    enum { SHORTEST_MONTH = 28 };
    int64_t start = rf_bigint(row, 0), stop = rf_bigint(row, 1), months = rf_bigint(row, 2);
    int64_t day = call->argument_types[0]->kind == RF_DATE ? 1 : MICROS_PER_DAY;
    size_t most = 0;
    RF_TRY(count_steps(call, start, stop, (rf_int128)months * SHORTEST_MONTH * day, out, &most));
    while (out->count < most) {
        int64_t date = date_add_months(floor_divide(start, day), months * (int64_t)out->count);
        rf_int128 next = (rf_int128)date * day + floor_remainder(start, day);
        if (months > 0 ? next > stop : next < stop)
            break;
        add_item(out, (rf_value){.bigint = (int64_t)next});
    }
    return RF_OK;
}

#define ONE "items ARRAY<T>"
#define TWO "a ARRAY<T>, b ARRAY<T>"
#define WITH_ELEMENT "items ARRAY<T>, element T"
#define TIME_SEQUENCES(type)                                                                       \
    OVERLOAD("sequence", "start " type ", end " type ", step OPTIONAL " SQL_DURATION,              \
             "ARRAY<" type ">", sequence),                                                         \
        OVERLOAD("sequence", "start " type ", end " type ", step " SQL_MONTHS, "ARRAY<" type ">",  \
                 sequence_by_months)

static const rf_function functions[] = {
    FUNCTION("array_contains", WITH_ELEMENT, "BOOLEAN", array_contains,
             "Whether the array has the element. Without a match, a NULL in it gives NULL.",
             "array_contains(array(1, 2), 2) -> true"),
    FUNCTION("array_position", WITH_ELEMENT, "BIGINT", array_position,
             "Where the element first stands, from 1; otherwise 0.",
             "array_position(array(7, 8), 8) -> 2"),
    FUNCTION("array_max", ONE, "T", array_max, "The greatest element that is not NULL.",
             "array_max(array(1, NULL, 3)) -> 3"),
    FUNCTION("array_min", ONE, "T", array_min, "The least element that is not NULL.",
             "array_min(array(1, NULL, 3)) -> 1"),
    FUNCTION("sort_array", ONE ", ascending OPTIONAL BOOLEAN", "ARRAY<T>", sort_array,
             "The elements in order, with NULL as the least.",
             "sort_array(array(2, NULL, 1), false) -> [2,1,null]"),
    FUNCTION("array_sort", ONE, "ARRAY<T>", array_sort,
             "The elements in ascending order, with NULLs last.",
             "array_sort(array(2, NULL, 1)) -> [1,2,null]"),
    OVERLOAD("reverse", ONE, "ARRAY<T>", reverse),
    OVERLOAD("concat", "arrays ARRAY<T>...", "ARRAY<T>", concat),
    FUNCTION("slice", ONE ", start BIGINT, length BIGINT", "ARRAY<T>", slice,
             "So many elements from the start on, counted from 1, or from -1 at the end.",
             "slice(array(1, 2, 3, 4), 2, 2) -> [2,3]"),
    FUNCTION("flatten", "arrays ARRAY", "ARRAY", flatten, "The elements of an array's arrays.",
             "flatten(array(array(1), array(2, 3))) -> [1,2,3]", .bind = bind_flatten),
    FUNCTION("array_append", WITH_ELEMENT, "ARRAY<T>", array_append,
             "The array with the element at its end.", "array_append(array(1), 2) -> [1,2]",
             .flags = RF_SEES_NULLS),
    FUNCTION("array_prepend", WITH_ELEMENT, "ARRAY<T>", array_prepend,
             "The array with the element at its front.", "array_prepend(array(1), 2) -> [2,1]",
             .flags = RF_SEES_NULLS),
    FUNCTION("array_remove", WITH_ELEMENT, "ARRAY<T>", array_remove,
             "The array without any element equal to this one.",
             "array_remove(array(1, 2, 1), 1) -> [2]"),
    FUNCTION("array_compact", ONE, "ARRAY<T>", array_compact, "The array without its NULLs.",
             "array_compact(array(1, NULL)) -> [1]"),
    FUNCTION("array_repeat", "element T, times BIGINT", "ARRAY<T>", array_repeat,
             "An array of the element so many times.", "array_repeat(7, 2) -> [7,7]",
             .flags = RF_SEES_NULLS),
    FUNCTION("array_distinct", ONE, "ARRAY<T>", distinct, "The first of each distinct element.",
             "array_distinct(array(2, 1, 2)) -> [2,1]"),
    FUNCTION("array_union", TWO, "ARRAY<T>", distinct, "The distinct elements of either array.",
             "array_union(array(1, 2), array(2, 3)) -> [1,2,3]"),
    FUNCTION("array_intersect", TWO, "ARRAY<T>", array_intersect,
             "The distinct elements that are in both arrays.",
             "array_intersect(array(1, 2), array(2, 3)) -> [2]"),
    FUNCTION("array_except", TWO, "ARRAY<T>", array_except,
             "The distinct elements of a that are not in b.",
             "array_except(array(1, 2), array(2, 3)) -> [1]"),
    FUNCTION("arrays_overlap", TWO, "BOOLEAN", arrays_overlap,
             "Whether the arrays share an element. If not, a NULL in either gives NULL.",
             "arrays_overlap(array(1, 2), array(2, 3)) -> true"),
    FUNCTION("sequence", "start BIGINT, end BIGINT, step OPTIONAL BIGINT", "ARRAY<BIGINT>",
             sequence,
             "The integers, dates or times from start to end, both included. The step is 1, or a "
             "day, towards the end by default.",
             "sequence(1, 7, 3) -> [1,4,7]"),
    TIME_SEQUENCES("DATE"),
    TIME_SEQUENCES("TIMESTAMP"),
};
FUNCTION_SET(array_functions, "Arrays, maps and structs", functions);
