#include "runtime/aggregate/percentile/percentile.h"

#include "runtime/aggregate/aggregator.h"
#include "runtime/aggregate/percentile/selection.h"
#include "udaf/builtin/aggregate/aggregate.h"
#include "udaf/function/host.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    double *fractions;
    size_t count;
    bool is_discrete, is_descending;
} percentile_settings;

// ---- From a count of values to places, and from the values there to a result ----

// Counted in the direction of the sort. A discrete percentile falls on a value.
static double position_of(const percentile_settings *settings, double fraction, uint64_t count) {
    if (settings->is_discrete)
        return fmax(ceil((double)count * fraction) - 1, 0);
    return (double)(count - 1) * fraction;
}

static int ascending(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return COMPARE(a, b);
}

// The positions of the values on either side, which are the same if it falls on one.
typedef struct {
    int64_t ends[2];
} bracket;

static bracket bracket_of(double position) {
    int64_t floor = (int64_t)position;
    return (bracket){{floor, floor + ((double)floor < position)}};
}

static uint64_t place_of(const percentile_settings *settings, int64_t position, uint64_t count) {
    return settings->is_descending ? count - 1 - (uint64_t)position : (uint64_t)position;
}

// Two places for each fraction.
static void list_places(const percentile_settings *settings, uint64_t count, uint64_t *places) {
    for (size_t i = 0; i < settings->count; i++) {
        bracket around = bracket_of(position_of(settings, settings->fractions[i], count));
        uint64_t a = place_of(settings, around.ends[0], count);
        uint64_t b = place_of(settings, around.ends[1], count);
        places[2 * i] = MIN(a, b);
        places[2 * i + 1] = MAX(a, b);
    }
    if (settings->count > 1)
        qsort(places, 2 * settings->count, sizeof *places, ascending);
}

// The place is among them. No branch depends on it.
static size_t find_place(const uint64_t *places, size_t count, uint64_t place) {
    size_t first = 0;
    for (size_t half; (half = count / 2) > 0; count -= half)
        first += half * (places[first + half] <= place);
    return first;
}

// An interval is cut to whole months or microseconds.
ALWAYS_INLINE void set_value(const rf_type *type, double number, rf_value *value) {
    if (type->kind == RF_DOUBLE)
        value->real = number;
    else
        value->bigint = number >= 0x1p63 ? INT64_MAX : (int64_t)fmax(number, -0x1p63);
}

ALWAYS_INLINE double number_at(const percentile_settings *settings, double fraction, uint64_t count,
                               const uint64_t *places, const uint64_t *found) {
    double position = position_of(settings, fraction, count), values[2];
    bracket around = bracket_of(position);
    for (size_t end = 0; end < 2; end++)
        values[end] = double_of_rank(found[find_place(
            places, 2 * settings->count, place_of(settings, around.ends[end], count))]);
    double between = ((double)around.ends[1] - position) * values[0] +
                     (position - (double)around.ends[0]) * values[1];
    bool are_same = (around.ends[0] == around.ends[1]) | (values[0] == values[1]);
    return ((const double[]){between, values[0]})[are_same];
}

ALWAYS_INLINE void set_result(const rf_call *call, uint64_t count, const uint64_t *places,
                              const uint64_t *found, rf_arena *arena, rf_value *result) {
    const percentile_settings *settings = call->settings;
    rf_value *values = result;
    result->is_null = false;
    if (call->result_type->kind == RF_ARRAY) {
        values = ARENA_ARRAY(arena, rf_value, settings->count);
        result->items = (rf_items){values, settings->count};
    }
    for (size_t i = 0; i < settings->count; i++)
        set_value(call->argument_types[0],
                  number_at(settings, settings->fractions[i], count, places, found), &values[i]);
}

// It rearranges the values. `places` has room for twice those of list_places.
ALWAYS_INLINE void select_result(const rf_call *call, uint64_t *values, size_t count,
                                 uint64_t *places, rf_arena *arena, rf_value *result) {
    const percentile_settings *settings = call->settings;
    size_t place_count = 2 * settings->count;
    result->is_null = count == 0 || place_count == 0;
    if (result->is_null)
        return;
    if (count == 1 && call->result_type->kind != RF_ARRAY) {
        set_value(call->argument_types[0], double_of_rank(*values), result);
        return;
    }
    list_places(settings, count, places);
    select_in_memory(values, count, places, place_count, places + place_count);
    set_result(call, count, places, places + place_count, arena, result);
}

bool percentile_evaluate(const bound_function *percentile, const char *buffers, size_t stride,
                         size_t count, rf_arena *arena, rf_vector *result) {
    const percentile_settings *settings = percentile->call.settings;
    uint64_t *places = ARENA_ARRAY(arena, uint64_t, 4 * settings->count);
    *result = vector_new_nullable(arena, percentile->call.result_type, count);
    rf_bytes values = {0};
    bool is_complete = true;
    for (size_t row = 0; row < count; row++, buffers += stride) {
        rf_value value = NULL_VALUE;
        held_values_list(buffers, &values);
        if (held_values_are_spread(buffers))
            is_complete = false;
        else
            select_result(&percentile->call, (uint64_t *)values.data,
                          values.size / sizeof(uint64_t), places, arena, &value);
        rf_put(result, row, &value);
    }
    bytes_release(&values);
    return is_complete;
}

// ---- Values that are spread over the ranks ----

// A request as all ranks see it is this, then its blocks, then its places.
typedef struct {
    uint64_t block_count, place_count;
} request_header;

typedef struct {
    const bound_function *percentile;
    uint64_t count;
    rf_arena *arena;
    rf_vector *cell;
} request_receiver;

rf_status percentile_request(value_store *store, const bound_function *percentile,
                             const void *buffer, rf_arena *arena, rf_vector *cell,
                             rf_error *error) {
    const percentile_settings *settings = percentile->call.settings;
    if (settings->count == 0)
        return RF_OK;
    rf_bytes *out = &store->requests;
    size_t start = out->size;
    bytes_extend(out, sizeof(request_header));
    RF_TRY(held_values_blocks(store, buffer, out, error));
    request_header *header = (request_header *)(out->data + start);
    const value_block *blocks = (const value_block *)(header + 1);
    *header = (request_header){(out->size - start - sizeof *header) / sizeof *blocks,
                               2 * settings->count};
    request_receiver receiver = {percentile, 0, arena, cell};
    for (size_t i = 0; i < header->block_count; i++)
        receiver.count += blocks[i].place.size / sizeof(uint64_t);
    list_places(settings, receiver.count, bytes_extend(out, header->place_count * 8));
    bytes_append(&store->receivers, &receiver, sizeof receiver);
    return RF_OK;
}

static selection_task read_task(rf_cursor *in, rf_arena *arena) {
    request_header header;
    cursor_read(in, &header, sizeof header);
    const char *blocks = cursor_take(in, header.block_count * sizeof(value_block));
    const char *places = cursor_take(in, header.place_count * sizeof(uint64_t));
    return (selection_task){(const value_block *)blocks, header.block_count,
                            (const uint64_t *)places, header.place_count,
                            ARENA_ARRAY(arena, uint64_t, header.place_count)};
}

rf_status percentiles_resolve(execution *run, value_store *store) {
    const request_receiver *receivers = (const request_receiver *)store->receivers.data;
    size_t own_count = store->receivers.size / sizeof *receivers;
    size_t first_own = comm_sum_before(run->ranks, own_count);
    rf_bytes all = {0};
    comm_all_gather(run->ranks, bytes_text(&store->requests), &all);

    rf_arena arena = {0};
    selection_task *tasks = NULL;
    size_t task_count = 0;
    for (rf_cursor in = cursor_over(bytes_text(&all)); in.left > 0;)
        ARENA_APPEND(&arena, tasks, task_count, read_task(&in, &arena));
    rf_status status = task_count ? select_across_ranks(run, store, tasks, task_count) : RF_OK;
    for (size_t i = 0; status == RF_OK && i < own_count; i++) {
        const request_receiver *to = &receivers[i];
        const selection_task *task = &tasks[first_own + i];
        rf_value value = NULL_VALUE;
        set_result(&to->percentile->call, to->count, task->places, task->found, to->arena, &value);
        rf_put(to->cell, 0, &value);
    }
    arena_release(&arena);
    bytes_release(&all);
    return status;
}

// ---- Values in an ordinary growing buffer ----

static rf_status add_listed(rf_call *call, void *buffer, rf_row row) {
    bool is_double = call->argument_types[0]->kind == RF_DOUBLE;
    uint64_t value = rank_of_double(is_double ? rf_double(row, 0) : (double)rf_bigint(row, 0));
    return rf_list_append(call, buffer, &value, 1, sizeof value);
}

RF_UPDATE(update_listed, add_listed)

static rf_status merge_listed(rf_call *call, void *into, const void *from) {
    const rf_list *other = from;
    return rf_list_append(call, into, other->items, other->count, sizeof(uint64_t));
}

static rf_status serialize_listed(rf_call *call, const void *buffer) {
    return rf_write_list(call, buffer, sizeof(uint64_t));
}

static rf_status deserialize_listed(rf_call *call, void *buffer) {
    return rf_read_list(call, buffer, sizeof(uint64_t));
}

static rf_status evaluate_listed(rf_call *call, void *buffer, rf_value *result) {
    const percentile_settings *settings = call->settings;
    const rf_list *list = buffer;
    uint64_t *places = rf_allocate(call, 4 * settings->count * sizeof *places);
    select_result(call, list->items, list->count, places, call_arena(call), result);
    return RF_OK;
}

const bound_function *percentile_in_memory(rf_arena *arena, const bound_function *percentile) {
    static const rf_function listing = {.name = "percentile",
                                        .update = update_listed,
                                        .merge = merge_listed,
                                        .serialize = serialize_listed,
                                        .deserialize = deserialize_listed,
                                        .evaluate = evaluate_listed};
    bound_function *bound = arena_copy(arena, percentile, sizeof *percentile);
    bound->function = &listing;
    bound->call.argument_count = 1;
    bound->call.buffer_size = sizeof(rf_list);
    return bound;
}

// ---- Values with frequencies: an ordinary growing buffer, which lists them ----

typedef struct {
    uint64_t value, frequency;
} repeated_value;

static rf_status add_repeated(rf_call *call, void *buffer, rf_row row) {
    int64_t frequency = rf_bigint(row, 2);
    if (frequency < 0)
        return rf_fail(call, "a frequency cannot be negative, as %" PRId64 " is", frequency);
    repeated_value item = {rank_of_double(rf_double(row, 0)), (uint64_t)frequency};
    return rf_list_append(call, buffer, &item, frequency > 0, sizeof item);
}

RF_UPDATE(update_repeated, add_repeated)

static rf_status merge_repeated(rf_call *call, void *into, const void *from) {
    const rf_list *other = from;
    return rf_list_append(call, into, other->items, other->count, sizeof(repeated_value));
}

static rf_status serialize_repeated(rf_call *call, const void *buffer) {
    return rf_write_list(call, buffer, sizeof(repeated_value));
}

static rf_status deserialize_repeated(rf_call *call, void *buffer) {
    return rf_read_list(call, buffer, sizeof(repeated_value));
}

static rf_status evaluate_repeated(rf_call *call, void *buffer, rf_value *result) {
    const percentile_settings *settings = call->settings;
    const rf_list *list = buffer;
    repeated_value *items = list->items;
    if (list->count == 0 || settings->count == 0)
        return give_null(result);
    int64_t total = 0;
    for (size_t i = 0; i < list->count; i++)
        if (__builtin_add_overflow(total, items[i].frequency, &total))
            return rf_fail(call, "the sum of the frequencies overflows BIGINT");
    qsort(items, list->count, sizeof *items, ascending);
    size_t place_count = 2 * settings->count;
    uint64_t *places = rf_allocate(call, 2 * place_count * sizeof *places);
    uint64_t *found = places + place_count, below = 0;
    list_places(settings, (uint64_t)total, places);
    for (size_t i = 0, at = 0; i < place_count; i++) {
        // Past 2^53 values, rounding can put a place beyond the last.
        while (at + 1 < list->count && below + items[at].frequency <= places[i])
            below += items[at++].frequency;
        found[i] = items[at].value;
    }
    set_result(call, (uint64_t)total, places, found, call_arena(call), result);
    return RF_OK;
}

// ---- The functions ----

static rf_status bind_fractions(rf_call *call, const rf_value *fractions, size_t count,
                                bool is_discrete, bool is_descending) {
    percentile_settings *settings = call->settings = rf_allocate(call, sizeof *settings);
    *settings = (percentile_settings){rf_allocate(call, count * sizeof(double)), count, is_discrete,
                                      is_descending};
    for (size_t i = 0; i < count; i++) {
        if (fractions[i].is_null || !(fractions[i].real >= 0 && fractions[i].real <= 1))
            return rf_fail(call, "the fraction must be between 0.0 and 1.0");
        settings->fractions[i] = fractions[i].real;
    }
    return RF_OK;
}

static rf_status bind_median(rf_call *call, const rf_value *const *constants) {
    (void)constants;
    return bind_fractions(call, &(rf_value){.real = 0.5}, 1, false, false);
}

static rf_status bind_arguments(rf_call *call, const rf_value *const *constants, bool is_discrete) {
    const rf_value *wanted = constants[1];
    bool is_descending = call->argument_count > 2 && call->argument_types[2]->kind == RF_BOOLEAN &&
                         !constants[2]->is_null && constants[2]->boolean;
    if (call->argument_types[1]->kind == RF_ARRAY && !wanted->is_null)
        return bind_fractions(call, wanted->items.values, wanted->items.count, false, false);
    return bind_fractions(call, wanted, 1, is_discrete, is_descending);
}

static rf_status bind_continuous(rf_call *call, const rf_value *const *constants) {
    return bind_arguments(call, constants, false);
}

static rf_status bind_discrete(rf_call *call, const rf_value *const *constants) {
    return bind_arguments(call, constants, true);
}

#define FRACTION ", fraction CONSTANT DOUBLE"
#define FRACTIONS ", fractions CONSTANT ARRAY<DOUBLE>"
#define WITHIN_GROUP FRACTION ", descending OPTIONAL CONSTANT BOOLEAN"

#define OF_TYPE(type, more, before, after, ...)                                                    \
    { .arguments = "value " type more, .returns = before type after, __VA_ARGS__ }
// DOUBLE comes first, as the overload for text and for NULL.
#define OF_EACH_TYPE(...)                                                                          \
    OF_TYPE("DOUBLE", __VA_ARGS__), OF_TYPE("INTERVAL YEAR TO MONTH", __VA_ARGS__),                \
        OF_TYPE("INTERVAL DAY TO SECOND", __VA_ARGS__)
#define WITH_FREQUENCY(fractions, result)                                                          \
    {                                                                                              \
        .name = "percentile", .arguments = "value DOUBLE" fractions ", frequency BIGINT",          \
        .returns = (result),                                                                       \
        .description = "With a frequency, each value counts that many times. One group's rows "    \
                       "must then fit in memory.",                                                 \
        .example = "SELECT percentile(v, 0.5, n) FROM VALUES (0, 1), (10, 3) AS t(v, n) -> 10.0",  \
        .buffer_size = sizeof(rf_list), .bind = bind_continuous, .update = update_repeated,        \
        .merge = merge_repeated, .serialize = serialize_repeated,                                  \
        .deserialize = deserialize_repeated, .evaluate = evaluate_repeated                         \
    }

static const rf_function functions[] = {
    OF_EACH_TYPE("", "", "", .name = "median",
                 .description = "The exact middle value, or the mean of the two in the middle.",
                 .example = "SELECT median(v) FROM VALUES (1), (2), (4), (8) AS t(v) -> 3.0",
                 .bind = bind_median),
    OF_EACH_TYPE(
        FRACTION, "", "", .name = "percentile",
        .description =
            "The exact value at a fraction of the way up, interpolated between neighbours.",
        .example = "SELECT percentile(v, 0.25) FROM VALUES (0), (10) AS t(v) -> 2.5",
        .bind = bind_continuous),
    OF_EACH_TYPE(
        FRACTIONS, "ARRAY<", ">", .name = "percentile",
        .description = "The same for several fractions at once.",
        .example =
            "SELECT percentile(v, array(0.25, 0.75)) FROM VALUES (0), (10) AS t(v) -> [2.5,7.5]",
        .bind = bind_continuous),
    WITH_FREQUENCY(FRACTION, "DOUBLE"),
    WITH_FREQUENCY(FRACTIONS, "ARRAY<DOUBLE>"),
    OF_EACH_TYPE(
        WITHIN_GROUP, "", "", .name = "percentile_cont",
        .description =
            "percentile, written as percentile_cont(fraction) WITHIN GROUP (ORDER BY value).",
        .example = "SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY v) "
                   "FROM VALUES (0), (10) AS t(v) -> 2.5",
        .bind = bind_continuous),
    OF_EACH_TYPE(
        WITHIN_GROUP, "", "", .name = "percentile_disc",
        .description =
            "The first value that has at least the fraction of all values at or before it.",
        .example = "SELECT percentile_disc(0.25) WITHIN GROUP (ORDER BY v) "
                   "FROM VALUES (0), (10) AS t(v) -> 0.0",
        .bind = bind_discrete),
};

const function_set percentile_functions = {"Exact percentiles", functions, COUNT_OF(functions)};
