// Aggregates with one mistake each, which `rankfold check` must find.
#include <rankfold.h>
#include <stdlib.h>

typedef struct {
    double slots[2];
} pair;

#define SLOTS(buffer) (((pair *)(buffer))->slots)
#define UPDATE(name, ...)                                                                          \
    static rf_status name##_row(rf_call *call, void *buffer, rf_row row) {                         \
        double x = rf_double(row, 0), *slots = SLOTS(buffer);                                      \
        (void)call, (void)x, (void)slots;                                                          \
        __VA_ARGS__;                                                                               \
        return RF_OK;                                                                              \
    }                                                                                              \
    RF_UPDATE(name, name##_row)
#define MERGE(name, ...)                                                                           \
    static rf_status name(rf_call *call, void *into, const void *from) {                           \
        double *slots = SLOTS(into);                                                               \
        const double *other = SLOTS(from);                                                         \
        (void)call, (void)slots, (void)other;                                                      \
        __VA_ARGS__;                                                                               \
        return RF_OK;                                                                              \
    }
#define EVALUATE(name, value)                                                                      \
    static rf_status name(rf_call *call, void *buffer, rf_value *result) {                         \
        const double *slots = SLOTS(buffer);                                                       \
        (void)call, (void)slots;                                                                   \
        result->real = (value);                                                                    \
        return RF_OK;                                                                              \
    }
#define AGGREGATE(function, ...)                                                                   \
    static const rf_function function = {.name = #function, .returns = "DOUBLE", __VA_ARGS__}
#define OF_PAIRS .arguments = "x DOUBLE", .buffer_size = sizeof(pair)
#define OF_LISTS .arguments = "x DOUBLE", .buffer_size = sizeof(rf_list)

UPDATE(add_and_count, slots[0] += x, slots[1]++)
MERGE(add_slots, slots[0] += other[0], slots[1] += other[1])
EVALUATE(first_slot, slots[0])
EVALUATE(mean, slots[1] ? slots[0] / slots[1] : 0)

// No mistake, but its sums round.
AGGREGATE(plain_mean, OF_PAIRS, .update = add_and_count, .merge = add_slots, .evaluate = mean);

// Nor here, though a long product overflows in some orders.
UPDATE(multiply, slots[0] = slots[1]++ ? slots[0] * x : x)
MERGE(multiply_slots,
      slots[0] = !other[1]   ? slots[0]
                 : !slots[1] ? other[0]
                             : slots[0] * other[0],
      slots[1] += other[1])
AGGREGATE(plain_product, OF_PAIRS, .update = multiply, .merge = multiply_slots,
          .evaluate = first_slot);

UPDATE(hoard, memset(rf_allocate(call, 1000), 1, 1000))
AGGREGATE(hoarder, OF_PAIRS, .update = hoard, .merge = add_slots, .evaluate = first_slot);

static bool is_in_period(rf_call *call, rf_row row, int months) {
    return rf_date(row, 1) >= rf_add_months(call, rf_date(row, 2), months) &&
           rf_date(row, 1) <= rf_add_months(call, rf_date(row, 3), months);
}
UPDATE(add_to_other_slot, if (is_in_period(call, row, 0)) slots[0] += x;
       if (is_in_period(call, row, -12)) slots[1] = slots[0] + x)
EVALUATE(growth, slots[1] ? (slots[0] - slots[1]) / slots[1] * 100 : 0)
AGGREGATE(wrong_slot, .arguments = "x DOUBLE, day DATE, first CONSTANT DATE, last CONSTANT DATE",
          .buffer_size = sizeof(pair), .update = add_to_other_slot, .merge = add_slots,
          .evaluate = growth);

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}
static double middle(rf_list *list) {
    if (list->count == 0)
        return 0;
    qsort(list->items, list->count, sizeof(double), compare);
    return ((double *)list->items)[list->count / 2];
}
static rf_status write_list(rf_call *call, const void *buffer) {
    return rf_write_list(call, buffer, sizeof(double));
}
static rf_status read_list(rf_call *call, void *buffer) {
    return rf_read_list(call, buffer, sizeof(double));
}
UPDATE(append, RF_TRY(rf_list_append(call, buffer, &x, 1, sizeof x)))
MERGE(do_nothing, (void)0)
MERGE(append_list, const rf_list *list = from;
      RF_TRY(rf_list_append(call, into, list->items, list->count, sizeof(double))))
EVALUATE(median, middle(buffer))
AGGREGATE(dropped_list, OF_LISTS, .update = append, .merge = do_nothing, .evaluate = median,
          .serialize = write_list, .deserialize = read_list);
AGGREGATE(no_serializer, OF_LISTS, .update = append, .merge = append_list, .evaluate = median);

UPDATE(running_mean, slots[1]++, slots[0] += (x - slots[0]) / slots[1])
MERGE(halve,
      slots[0] = !slots[1]   ? other[0]
                 : !other[1] ? slots[0]
                             : (slots[0] + other[0]) / 2,
      slots[1] += other[1])
AGGREGATE(mean_of_means, OF_PAIRS, .update = running_mean, .merge = halve, .evaluate = first_slot);

UPDATE(keep_greater, slots[0] = !slots[1]++ || x > slots[0] ? x : slots[0])
MERGE(greatest_from_zero, double best = 0; best = slots[1] && slots[0] > best ? slots[0] : best;
      slots[0] = other[1] && other[0] > best ? other[0] : best; slots[1] += other[1])
AGGREGATE(max_from_zero, OF_PAIRS, .update = keep_greater, .merge = greatest_from_zero,
          .evaluate = first_slot);

static rf_status write_first_slot(rf_call *call, const void *buffer) {
    return rf_write(call, buffer, sizeof(double));
}
static rf_status read_first_slot(rf_call *call, void *buffer) {
    return rf_read(call, buffer, sizeof(double));
}
AGGREGATE(lost_field, OF_PAIRS, .update = add_and_count, .merge = add_slots, .evaluate = mean,
          .serialize = write_first_slot, .deserialize = read_first_slot);

UPDATE(keep_last, slots[0] = x, slots[1] = 1)
MERGE(keep_later, slots[0] = other[1] ? other[0] : slots[0], slots[1] += other[1])
AGGREGATE(undeclared_order, OF_PAIRS, .update = keep_last, .merge = keep_later,
          .evaluate = first_slot);
AGGREGATE(declared_order, OF_PAIRS, .flags = RF_ORDER_SENSITIVE, .update = keep_last,
          .merge = keep_later, .evaluate = first_slot);

MERGE(abort_on_two, if (slots[1] && other[1]) abort(); add_slots(call, into, from))
AGGREGATE(crashing_merge, OF_PAIRS, .update = add_and_count, .merge = abort_on_two,
          .evaluate = mean);

UPDATE(spin_on_negative, for (volatile double again = x; again < 0;)(void) again)
AGGREGATE(endless_update, OF_PAIRS, .update = spin_on_negative, .merge = add_slots,
          .evaluate = mean);

MERGE(take_slots, add_slots(call, into, from), SLOTS(from)[0] = 0)
AGGREGATE(plundered, OF_PAIRS, .update = add_and_count, .merge = take_slots, .evaluate = mean);

static double rows_ever_seen;
UPDATE(count_in_static, slots[0] = ++rows_ever_seen)
AGGREGATE(static_state, OF_PAIRS, .update = count_in_static, .merge = add_slots,
          .evaluate = first_slot);

AGGREGATE(small_buffer, .arguments = "x DOUBLE", .buffer_size = sizeof(double),
          .update = add_and_count, .merge = add_slots, .evaluate = mean);

RF_PLUGIN(&plain_mean, &plain_product, &hoarder, &wrong_slot, &dropped_list, &no_serializer,
          &mean_of_means, &max_from_zero, &lost_field, &undeclared_order, &declared_order,
          &crashing_merge, &endless_update, &static_state, &small_buffer, &plundered)
