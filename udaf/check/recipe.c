// Runs recipes as harshly as the engine may: rows, buffers and pools are freed as soon as the
// interface allows, so that a pointer kept to any of them shows.
#include "udaf/check/recipe.h"

#include "udaf/base/memory.h"

#include <fenv.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

// The odd number of guard words keeps a buffer of 16-byte members from being aligned by luck.
enum { GUARD_BYTES = 72, GUARD_STEP = 0x5d };
enum { STACK_DEPTH = 12, FEW_PIECES = 8, MOST_PIECES = 32, FEW_ROWS = 64 };
enum { WORK_PER_CALLBACK = 150, WORK_PER_VALUE = 6, WORK_PER_ITEM = 30 };
#define LARGEST_COPY (256 * KIB)

// The buffer under test is the second of two groups, and has guard bytes after it.
typedef struct {
    char *groups;
    buffer_pool *pool;
    char guard; // its own, so that a copy of another buffer's guard bytes shows too
} test_buffer;

typedef struct {
    const bound_function *function;
    const trial *trial;
    int rounding;
    uint64_t random;
    recipe_progress *progress;
    size_t stride;
    test_buffer stack[STACK_DEPTH];
    size_t depth, buffers_made;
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

static void enter(machine *run, const char *callback, bool is_combining, size_t work) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    run->progress->callback = run->result->callback = callback;
    run->progress->is_combining = is_combining;
    run->progress->work += WORK_PER_CALLBACK + work;
    if (run->rounding >= (int)COUNT_OF(modes))
        fesetround(PICK(&run->random, modes));
    else if (run->rounding != ROUNDING_USUAL)
        fesetround(modes[run->rounding]);
}

static rf_status leave(machine *run, rf_status status) {
    run->progress->callback = NULL;
    return status;
}

static rf_status check_guard(machine *run, const test_buffer *buffer) {
    for (size_t i = run->function->call.buffer_size; i < run->stride; i++)
        if (bytes_of(run, buffer)[i] != buffer->guard)
            return fault(run, "a write past the end of the buffer: .buffer_size is too small");
    return RF_OK;
}

static rf_status push_empty(machine *run) {
    test_buffer *buffer = &run->stack[run->depth++];
    *buffer = (test_buffer){memory_zeroed(2 * run->stride), buffer_pool_new(),
                            (char)(++run->buffers_made * GUARD_STEP)};
    memset(bytes_of(run, buffer) + run->function->call.buffer_size, buffer->guard, GUARD_BYTES);
    enter(run, "initialize", false, run->stride / 8);
    return leave(run, aggregate_initialize(run->function, buffer->pool, buffer->groups, run->stride,
                                           2, run->error));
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

// Frees the buffer under the top one.
static void drop_second(machine *run) {
    test_buffer kept = *top(run);
    *top(run) = top(run)[-1];
    top(run)[-1] = kept;
    pop(run);
}

trial trial_of_table(rf_arena *arena, const sample_call *call, rf_batch table) {
    size_t count = table.count;
    trial whole = {call->function,
                   table,
                   ARENA_ARRAY(arena, uint32_t, count),
                   count,
                   {(count + 1) / 2, count - count / 4, count},
                   1,
                   VALUES_ANY,
                   call->constants};
    for (size_t i = 0; i < count; i++)
        whole.rows[i] = (uint32_t)i;
    return whole;
}

bool trial_shows_row(const trial *attempt, uint32_t row) {
    bool has_null = false;
    for (size_t i = 0; i < attempt->table.column_count; i++)
        has_null |= vector_is_null(&attempt->table.columns[i], row);
    return !has_null || attempt->function->function->flags & RF_SEES_NULLS;
}

// Without `groups`, all rows go to the buffer under test.
static rf_status update(machine *run, const uint32_t *rows, size_t count, const uint32_t *groups) {
    rf_arena arena = {0};
    rf_batch given = batch_gather(&arena, &run->trial->table, rows, count);
    if (run->trial->count <= BATCH_ROWS)
        given = batch_copy(&arena, &given);
    rf_update_batch batch = {given.columns, count,
                             groups ? top(run)->groups : bytes_of(run, top(run)), run->stride,
                             groups};
    enter(run, "update", false, WORK_PER_VALUE * count * (1 + given.column_count));
    rf_status status =
        leave(run, aggregate_update(run->function, top(run)->pool, &batch, run->error));
    arena_release(&arena);
    return status;
}

// A step that reaches each of so many rows once, and scatters neighbours.
static size_t scattering_step(size_t count) {
    for (size_t step = count * 5 / 8;; step++) {
        size_t a = step, b = count;
        for (size_t rest = 0; b > 0; a = b, b = rest)
            rest = a % b;
        if (a == 1)
            return step;
    }
}

static rf_status update_range(machine *run, size_t first, size_t end, char manner) {
    uint32_t rows[BATCH_ROWS];
    size_t total = end - first;
    size_t step = manner == STEP_REVERSED   ? total - 1
                  : manner == STEP_SHUFFLED ? scattering_step(total)
                                            : 1;
    size_t at = manner == STEP_REVERSED ? step : 0;
    size_t most = run->rounding != ROUNDING_USUAL && total <= FEW_ROWS ? 1 : BATCH_ROWS;
    for (size_t taken = 0; taken < total;) {
        size_t count = 0;
        for (; taken < total && count < most; taken++) {
            rows[count] = run->trial->rows[first + at];
            count += trial_shows_row(run->trial, rows[count]);
            at = at + step < total ? at + step : at + step - total;
        }
        RF_TRY(update(run, rows, count, NULL));
    }
    return RF_OK;
}

static rf_status update_one_by_one(machine *run) {
    for (size_t i = 0; i < run->trial->count; i++) {
        uint32_t row = run->trial->rows[i];
        if (trial_shows_row(run->trial, row))
            RF_TRY(update(run, (uint32_t[]){row, row}, 2, (uint32_t[]){0, 1}));
        if (i < PARTS)
            move_top(run);
    }
    return RF_OK;
}

static rf_status merge_from(machine *run, const test_buffer *into, const test_buffer *from) {
    RF_TRY(check_guard(run, from));
    enter(run, "merge", true, (run->stride + buffer_pool_size(from->pool)) / 4);
    return leave(run, aggregate_merge(run->function, into->pool, bytes_of(run, into), NULL,
                                      bytes_of(run, from), run->stride, 1, run->error));
}

static rf_status merge(machine *run) {
    RF_TRY(merge_from(run, top(run) - 1, top(run)));
    pop(run);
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

static rf_status copy_through(machine *run, const test_buffer *buffer, size_t most_bytes,
                              rf_bytes *wire) {
    const bound_function *function = run->function;
    RF_TRY(check_guard(run, buffer));
    if (run->trial->values == VALUES_SMALL)
        RF_TRY(check_can_travel(run));
    enter(run, "serialize", true, 0);
    RF_TRY(leave(
        run, aggregate_serialize(function, buffer->pool, bytes_of(run, buffer), wire, run->error)));
    if (wire->size > most_bytes) {
        run->result->kind = ANSWER_TOO_LARGE;
        return RF_FAILED;
    }
    RF_TRY(push_empty(run));
    rf_cursor in = cursor_over(bytes_text(wire));
    enter(run, "deserialize", true, wire->size / 2);
    return leave(run, aggregate_deserialize(function, top(run)->pool, bytes_of(run, top(run)), &in,
                                            run->error));
}

// The interface has no other way to copy a buffer than to serialize it.
static rf_status push_copy(machine *run, const test_buffer *buffer, size_t most_bytes) {
    rf_bytes wire = {0};
    rf_status status = copy_through(run, buffer, most_bytes, &wire);
    bytes_release(&wire);
    return status;
}

static rf_status travel(machine *run) {
    RF_TRY(push_copy(run, top(run), SIZE_MAX));
    drop_second(run);
    return RF_OK;
}

// A frame merges a plain buffer as it is, and one with a serializer by way of a copy.
static rf_status lend(machine *run) {
    const test_buffer *lent = top(run);
    if (run->function->function->serialize) {
        RF_TRY(push_copy(run, lent, SIZE_MAX));
    } else {
        RF_TRY(push_empty(run));
        RF_TRY(update_range(run, 0, run->trial->count, STEP_ALL_ROWS));
        RF_TRY(merge_from(run, top(run), lent));
    }
    pop(run);
    return RF_OK;
}

// Doubles the buffer for each binary digit of `copies`, and adds the first one for each 1.
static rf_status merge_copies(machine *run, uint64_t copies) {
    const test_buffer *one = top(run);
    size_t most_bytes = run->stride + LARGEST_COPY;
    RF_TRY(push_copy(run, one, most_bytes));
    for (int digit = 62 - __builtin_clzll(copies); digit >= 0; digit--) {
        RF_TRY(push_copy(run, top(run), most_bytes));
        RF_TRY(merge(run));
        if (copies >> digit & 1) {
            RF_TRY(push_copy(run, one, most_bytes));
            RF_TRY(merge(run));
        }
    }
    drop_second(run);
    return RF_OK;
}

static size_t piece_count(const trial *attempt) {
    return attempt->count > FEW_ROWS ? MOST_PIECES : MIN(attempt->count, FEW_PIECES);
}

static rf_status push_piece(machine *run, size_t piece) {
    size_t count = run->trial->count, pieces = MAX(piece_count(run->trial), 1);
    RF_TRY(push_empty(run));
    return update_range(run, count * piece / pieces, count * (piece + 1) / pieces, STEP_ALL_ROWS);
}

static rf_status fold(machine *run) {
    for (size_t piece = 0; piece < piece_count(run->trial); piece++) {
        RF_TRY(push_piece(run, piece));
        RF_TRY(merge(run));
    }
    return RF_OK;
}

static rf_status push_tree(machine *run, size_t first, size_t end) {
    if (end - first <= 1)
        return push_piece(run, first);
    RF_TRY(push_tree(run, first, (first + end + 1) / 2));
    RF_TRY(push_tree(run, (first + end + 1) / 2, end));
    RF_TRY(travel(run));
    return merge(run);
}

// The rows that an updating step takes.
static void step_range(const trial *attempt, char step, size_t *first, size_t *end) {
    int part = step == STEP_LATER_PARTS ? 1 : step - STEP_FIRST_PART;
    bool is_part = part >= 0 && part < PARTS;
    *first = is_part && part > 0 ? attempt->part_ends[part - 1] : 0;
    *end = is_part && step != STEP_LATER_PARTS ? attempt->part_ends[part] : attempt->count;
}

bool recipe_has_rows(const char *recipe, const trial *attempt) {
    for (const char *step = recipe; *step; step++) {
        size_t first = 0, end = 0;
        step_range(attempt, *step, &first, &end);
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
    case STEP_TREE:
        return push_tree(run, 0, piece_count(run->trial));
    case STEP_SERIALIZE:
        return travel(run);
    case STEP_LEND:
        return lend(run);
    case STEP_COPIES:
    case STEP_COPIES_BUT_ONE:
        return merge_copies(run, run->trial->copies - (step == STEP_COPIES_BUT_ONE));
    default:
        return update_range(run, first, end, step);
    }
}

static rf_status run_aggregate(machine *run, const char *recipe, rf_arena *arena) {
    for (const char *step = recipe; *step; step++) {
        RF_TRY(run_step(run, *step));
        RF_TRY(check_guard(run, top(run)));
    }
    rf_vector value;
    enter(run, "evaluate", false, run->stride + buffer_pool_size(top(run)->pool));
    RF_TRY(leave(run, aggregate_evaluate(run->function, top(run)->pool, bytes_of(run, top(run)),
                                         run->stride, 1, arena, &value, run->error)));
    run->result->type = value.type;
    run->result->value = vector_get(&value, 0);
    if (type_is_nested(value.type) && !run->result->value.is_null)
        run->progress->work += WORK_PER_ITEM * run->result->value.items.count;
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
    rf_batch batch = batch_gather(list->arena, &run->trial->table, rows, count);
    rf_vector results = {0};
    enter(run, function->function->compute ? "compute" : "generate", false,
          WORK_PER_CALLBACK * count);
    if (function->function->compute)
        RF_TRY(scalar_compute(function, batch.columns, count, list->arena, &results, run->error));
    for (size_t row = 0; row < count; row++) {
        if (function->function->compute)
            list_value(list, vector_get(&results, row));
        else
            RF_TRY(table_generate(function, (rf_row){batch.columns, row}, list->arena, list_row,
                                  list, run->error));
    }
    return leave(run, RF_OK);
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

void recipe_run(const char *recipe, const trial *attempt, int rounding, recipe_progress *progress,
                rf_arena *arena, answer *result) {
    const bound_function *function = attempt->function;
    machine run = {function,         attempt,
                   rounding,         (uint64_t)rounding,
                   progress,         function->call.buffer_size + GUARD_BYTES,
                   .result = result, .error = &result->error};
    result->kind = ANSWER_VALUE;
    feclearexcept(FE_ALL_EXCEPT);
    rf_status status = function->function->update ? run_aggregate(&run, recipe, arena)
                                                  : run_row_function(&run, recipe, arena);
    result->exceptions = fetestexcept(FE_ALL_EXCEPT);
    fesetround(FE_TONEAREST);
    // The host's refusal of a pointer is a finding, and no answer of the function's.
    if (status != RF_OK && result->kind == ANSWER_VALUE && check_can_travel(&run) == RF_OK)
        result->kind = ANSWER_ERROR;
    while (run.depth > 0)
        pop(&run);
}

static const char *describe_rows(rf_arena *arena, char step, const trial *attempt) {
    size_t first = 0, end = 0;
    step_range(attempt, step, &first, &end);
    const char *manner = step == STEP_REVERSED     ? " in reverse order"
                         : step == STEP_SHUFFLED   ? " shuffled"
                         : step == STEP_ONE_BY_ONE ? " one at a time"
                                                   : "";
    if (step == STEP_FOLD || step == STEP_TREE)
        manner = arena_printf(arena, " in %zu buffers%s", piece_count(attempt),
                              step == STEP_TREE ? ", sent and merged in pairs" : "");
    if (end - first > 1)
        return arena_printf(arena, "rows %zu-%zu%s", first + 1, end, manner);
    return end > first ? arena_printf(arena, "row %zu", end) : "no rows";
}

const char *recipe_describe(rf_arena *arena, const char *recipe, const trial *attempt) {
    static const char empty[] = "empty";
    if (!attempt->function->function->update)
        return describe_rows(arena, recipe[1], attempt);
    const char *stack[STACK_DEPTH] = {0}, **last = stack;
    for (const char *step = recipe; *step; step++) {
        if (*step == STEP_EMPTY) {
            *++last = empty;
        } else if (*step == STEP_TREE) {
            *++last = arena_printf(arena, "merge(%s)", describe_rows(arena, *step, attempt));
        } else if (*step == STEP_MERGE) {
            last--;
            *last = arena_printf(arena, "merge(%s, %s)", last[0], last[1]);
        } else if (*step == STEP_SERIALIZE) {
            *last = arena_printf(arena, "deserialize(serialize(%s))", *last);
        } else if (*step == STEP_LEND) {
            *last = arena_printf(arena, "%s after it was %s", *last,
                                 attempt->function->function->serialize ? "serialized"
                                                                        : "merged into another");
        } else if (*step == STEP_COPIES || *step == STEP_COPIES_BUT_ONE) {
            *last = arena_printf(arena, "merge(%" PRIu64 " copies of %s)",
                                 attempt->copies - (*step == STEP_COPIES_BUT_ONE), *last);
        } else {
            *last = arena_printf(arena, "%s(%s%s%s)", *step == STEP_FOLD ? "merge" : "update",
                                 *last == empty ? "" : *last, *last == empty ? "" : ", ",
                                 describe_rows(arena, *step, attempt));
        }
    }
    return *last;
}
