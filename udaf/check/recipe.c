// Runs recipes as harshly as the engine may: rows, buffers and pools are freed as soon as the
// interface allows, so that a pointer kept to any of them shows.
#include "udaf/check/recipe.h"

#include "udaf/base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

// The odd number of guard words keeps a buffer of 16-byte members from being aligned by luck.
enum { STACK_DEPTH = TRIAL_PARTS + 1, GUARD_BYTES = 72, GUARD = 0x5c };

// The buffer under test is the second of two groups, and has guard bytes after it.
typedef struct {
    char *groups;
    buffer_pool *pool;
} test_buffer;

typedef struct {
    const bound_function *function;
    const rf_batch *table;
    const trial_rows *trial;
    size_t stride;
    test_buffer stack[STACK_DEPTH];
    size_t depth;
    answer *result;
    rf_error *error;
} machine;

static test_buffer *top(machine *run) { return &run->stack[run->depth - 1]; }
static char *bytes_of(machine *run, const test_buffer *buffer) {
    return buffer->groups + run->stride;
}

static rf_status fault(machine *run, const char *what) {
    run->result->kind = ANSWER_FAULT;
    return error_set(run->error, "%s", what);
}

static rf_status check_guard(machine *run, const test_buffer *buffer) {
    for (size_t i = run->function->call.buffer_size; i < run->stride; i++)
        if (bytes_of(run, buffer)[i] != GUARD)
            return fault(run, "a write past the end of the buffer: .buffer_size is too small");
    return RF_OK;
}

static rf_status push_empty(machine *run) {
    test_buffer *buffer = &run->stack[run->depth++];
    *buffer = (test_buffer){memory_zeroed(2 * run->stride), buffer_pool_new()};
    memset(bytes_of(run, buffer) + run->function->call.buffer_size, GUARD, GUARD_BYTES);
    return aggregate_initialize(run->function, buffer->pool, buffer->groups, run->stride, 2,
                                run->error);
}

static void pop(machine *run) {
    memory_free(top(run)->groups);
    buffer_pool_free(top(run)->pool);
    run->depth--;
}

static void move_top(machine *run) {
    char *moved = memcpy(memory_allocate(2 * run->stride), top(run)->groups, 2 * run->stride);
    memory_free(top(run)->groups);
    top(run)->groups = moved;
}

static bool is_shown(const machine *run, uint32_t row) {
    bool has_null = false;
    for (size_t i = 0; i < run->table->column_count; i++)
        has_null |= vector_is_null(&run->table->columns[i], row);
    return !has_null || run->function->function->flags & RF_SEES_NULLS;
}

// Without `groups`, all rows go to the buffer under test.
static rf_status update(machine *run, const uint32_t *rows, size_t count, const uint32_t *groups) {
    rf_arena arena = {0};
    rf_batch gathered = batch_gather(&arena, run->table, rows, count);
    rf_batch copy = batch_copy(&arena, &gathered);
    rf_update_batch batch = {copy.columns, count,
                             groups ? top(run)->groups : bytes_of(run, top(run)), run->stride,
                             groups};
    rf_status status = aggregate_update(run->function, top(run)->pool, &batch, run->error);
    arena_release(&arena);
    return status;
}

static rf_status update_range(machine *run, size_t first, size_t end, bool reversed) {
    uint32_t rows[BATCH_ROWS];
    while (first < end) {
        size_t count = 0;
        while (first < end && count < BATCH_ROWS) {
            rows[count] = run->trial->rows[reversed ? --end : first++];
            count += is_shown(run, rows[count]);
        }
        RF_TRY(update(run, rows, count, NULL));
    }
    return RF_OK;
}

static rf_status update_one_by_one(machine *run) {
    for (size_t i = 0; i < run->trial->count; i++) {
        uint32_t row = run->trial->rows[i];
        if (is_shown(run, row))
            RF_TRY(update(run, (uint32_t[]){row, row}, 2, (uint32_t[]){0, 1}));
        if (i < TRIAL_PARTS)
            move_top(run);
    }
    return RF_OK;
}

static rf_status merge(machine *run) {
    test_buffer *from = top(run), *into = from - 1;
    RF_TRY(check_guard(run, from));
    RF_TRY(aggregate_merge(run->function, into->pool, bytes_of(run, into), NULL,
                           bytes_of(run, from), run->stride, 1, run->error));
    pop(run);
    return RF_OK;
}

static rf_status fold(machine *run) {
    for (size_t i = 0; i < run->trial->count; i++) {
        RF_TRY(push_empty(run));
        RF_TRY(update_range(run, i, i + 1, false));
        RF_TRY(merge(run));
    }
    return RF_OK;
}

// Memory from malloc would still be there after a trip within one process, so such a pointer has
// to be recognised. Few numbers are both this large and the address of a page in use.
static bool holds_pointer(const char *buffer, size_t size) {
    const uintptr_t lowest = UINT64_C(0x500000000000), highest = UINT64_C(1) << 48;
    uintptr_t page = (uintptr_t)getpagesize();
    for (const uintptr_t *word = (const uintptr_t *)buffer;
         word < (const uintptr_t *)(buffer + size); word++)
        if (*word >= lowest && *word < highest &&
            msync((void *)(*word / page * page), 1, MS_ASYNC) == 0)
            return true;
    return false;
}

static rf_status check_can_travel(machine *run) {
    const bound_function *function = run->function;
    for (size_t i = 0; i < run->depth && !function->function->serialize; i++)
        if (holds_pointer(bytes_of(run, &run->stack[i]), function->call.buffer_size))
            return fault(run, "a buffer that holds a pointer, but no serialize and deserialize");
    return RF_OK;
}

static rf_status travel(machine *run, rf_bytes *wire) {
    const bound_function *function = run->function;
    const char *buffer = bytes_of(run, top(run));
    RF_TRY(check_can_travel(run));
    RF_TRY(aggregate_serialize(function, top(run)->pool, buffer, wire, run->error));
    RF_TRY(push_empty(run));
    rf_cursor in = cursor_over(bytes_text(wire));
    RF_TRY(
        aggregate_deserialize(function, top(run)->pool, bytes_of(run, top(run)), &in, run->error));
    test_buffer copy = *top(run);
    *top(run) = top(run)[-1];
    top(run)[-1] = copy;
    pop(run);
    return RF_OK;
}

// The rows that an updating step takes.
static void step_range(const trial_rows *trial, char step, size_t *first, size_t *end) {
    int part = step == STEP_LATER_PARTS ? 1 : step - STEP_FIRST_PART;
    bool is_part = part >= 0 && part < TRIAL_PARTS;
    *first = is_part && part > 0 ? trial->part_ends[part - 1] : 0;
    *end = is_part && step != STEP_LATER_PARTS ? trial->part_ends[part] : trial->count;
}

bool recipe_has_rows(const char *recipe, const trial_rows *trial) {
    for (const char *step = recipe; *step; step++) {
        size_t first = 0, end = 0;
        step_range(trial, *step, &first, &end);
        if (first == end && *step >= STEP_FIRST_PART && *step <= STEP_LATER_PARTS)
            return false;
    }
    return true;
}

static rf_status run_step(machine *run, char step) {
    size_t first = 0, end = 0;
    step_range(run->trial, step, &first, &end);
    switch (step) {
    case STEP_EMPTY:
        return push_empty(run);
    case STEP_ONE_BY_ONE:
        return update_one_by_one(run);
    case STEP_FOLD:
        return fold(run);
    case STEP_MERGE:
        return merge(run);
    case STEP_SERIALIZE: {
        rf_bytes wire = {0};
        rf_status status = travel(run, &wire);
        bytes_release(&wire);
        return status;
    }
    default:
        return update_range(run, first, end, step == STEP_REVERSED);
    }
}

static rf_status run_aggregate(machine *run, const char *recipe, rf_arena *arena) {
    for (const char *step = recipe; *step; step++) {
        RF_TRY(run_step(run, *step));
        RF_TRY(check_guard(run, top(run)));
    }
    rf_vector value;
    RF_TRY(aggregate_evaluate(run->function, top(run)->pool, bytes_of(run, top(run)), run->stride,
                              1, arena, &value, run->error));
    run->result->type = value.type;
    run->result->value = vector_get(&value, 0);
    return check_guard(run, top(run));
}

typedef struct {
    rf_arena *arena;
    const rf_type *type;
    rf_value *values;
    size_t count;
} value_list;

static void list_value(value_list *list, rf_value value) {
    ARENA_APPEND(list->arena, list->values, list->count,
                 value_copy(list->arena, list->type, &value));
}

static rf_status list_row(void *context, const rf_value *columns) {
    value_list *list = context;
    list_value(list, (rf_value){.items = {columns, list->type->child_count}});
    return RF_OK;
}

static rf_status list_results(machine *run, const uint32_t *rows, size_t count, value_list *list) {
    const bound_function *function = run->function;
    rf_batch batch = batch_gather(list->arena, run->table, rows, count);
    rf_vector results = {0};
    if (function->function->compute)
        RF_TRY(scalar_compute(function, batch.columns, count, list->arena, &results, run->error));
    for (size_t row = 0; row < count; row++) {
        if (function->function->compute)
            list_value(list, vector_get(&results, row));
        else
            RF_TRY(table_generate(function, (rf_row){batch.columns, row}, list->arena, list_row,
                                  list, run->error));
    }
    return RF_OK;
}

static rf_status run_row_function(machine *run, const char *recipe, rf_arena *arena) {
    value_list list = {.arena = arena, .type = run->function->call.result_type};
    size_t count = run->trial->count, step = strchr(recipe, STEP_ONE_BY_ONE) ? 1 : BATCH_ROWS;
    for (size_t first = 0; first < count; first += step)
        RF_TRY(list_results(run, run->trial->rows + first, MIN(step, count - first), &list));
    run->result->type = type_array(arena, list.type);
    run->result->value = (rf_value){.items = {list.values, list.count}};
    return RF_OK;
}

void recipe_run(const char *recipe, const bound_function *function, const rf_batch *table,
                const trial_rows *trial, rf_arena *arena, answer *result) {
    machine run = {function,
                   table,
                   trial,
                   function->call.buffer_size + GUARD_BYTES,
                   .result = result,
                   .error = &result->error};
    result->kind = ANSWER_VALUE;
    rf_status status = function->function->update ? run_aggregate(&run, recipe, arena)
                                                  : run_row_function(&run, recipe, arena);
    // The host's refusal of a pointer is a finding, and no answer of the function's.
    if (status != RF_OK && result->kind == ANSWER_VALUE && check_can_travel(&run) == RF_OK)
        result->kind = ANSWER_ERROR;
    while (run.depth > 0)
        pop(&run);
}

static const char *describe_rows(rf_arena *arena, char step, const trial_rows *trial) {
    size_t first = 0, end = 0;
    step_range(trial, step, &first, &end);
    const char *manner = step == STEP_REVERSED     ? " in reverse order"
                         : step == STEP_ONE_BY_ONE ? " one at a time"
                         : step == STEP_FOLD       ? " in a buffer each"
                                                   : "";
    if (end - first > 1)
        return arena_printf(arena, "rows %zu-%zu%s", first + 1, end, manner);
    return end > first ? arena_printf(arena, "row %zu%s", end, manner) : "no rows";
}

const char *recipe_describe(rf_arena *arena, const char *recipe, const bound_function *function,
                            const trial_rows *trial) {
    static const char empty[] = "empty";
    if (!function->function->update)
        return describe_rows(arena, recipe[1], trial);
    const char *stack[STACK_DEPTH + 1] = {0}, **last = stack;
    for (const char *step = recipe; *step; step++) {
        if (*step == STEP_EMPTY) {
            *++last = empty;
        } else if (*step == STEP_MERGE) {
            last--;
            *last = arena_printf(arena, "merge(%s, %s)", last[0], last[1]);
        } else if (*step == STEP_SERIALIZE) {
            *last = arena_printf(arena, "deserialize(serialize(%s))", *last);
        } else {
            *last = arena_printf(arena, "%s(%s%s%s)", *step == STEP_FOLD ? "merge" : "update",
                                 *last == empty ? "" : *last, *last == empty ? "" : ", ",
                                 describe_rows(arena, *step, trial));
        }
    }
    return *last;
}
