#include "jobs/bench/judge.h"

#include "udaf/check/compare.h"

#include <stdlib.h>

// The buffer is a list of bytes: each row's arguments, as value_write gives them.
static rf_status collect_rows(rf_call *call, const rf_update_batch *batch) {
    rf_bytes row = {0};
    rf_status status = RF_OK;
    for (size_t at = 0; at < batch->count && status == RF_OK; at++) {
        row.size = 0;
        bytes_append_char(&row, '\n'); // so that a row without arguments shows
        for (size_t i = 0; i < call->argument_count; i++) {
            rf_value value = vector_get(&batch->arguments[i], at);
            value_write(&row, call->argument_types[i], &value);
        }
        char *buffer = batch->buffers + (batch->groups ? batch->groups[at] * batch->stride : 0);
        status = rf_list_append(call, (rf_list *)buffer, row.data, row.size, 1);
    }
    bytes_release(&row);
    return status;
}

static rf_status join_rows(rf_call *call, void *into, const void *from) {
    const rf_list *later = from;
    return rf_list_append(call, into, later->items, later->count, 1);
}

static rf_status write_rows(rf_call *call, const void *rows) {
    return rf_write_list(call, rows, 1);
}
static rf_status read_rows(rf_call *call, void *rows) { return rf_read_list(call, rows, 1); }

static rf_status give_rows(rf_call *call, void *buffer, rf_value *result) {
    const rf_list *rows = buffer;
    result->text = rf_copy_text(call, rows->items, rows->count);
    return RF_OK;
}

static const rf_function collector = {
    .name = "collect",
    .flags = RF_ORDER_SENSITIVE | RF_SEES_NULLS,
    .buffer_size = sizeof(rf_list),
    .update = collect_rows,
    .merge = join_rows,
    .evaluate = give_rows,
    .serialize = write_rows,
    .deserialize = read_rows,
};

// An exact percentile has no `update`, so it stays as it is.
plan_aggregate grouping_that_collects(rf_arena *arena, const plan_aggregate *grouping) {
    plan_aggregate collecting = *grouping;
    aggregate_call *calls =
        arena_copy(arena, grouping->calls, grouping->call_count * sizeof *calls);
    for (size_t i = 0; i < grouping->call_count; i++) {
        if (!calls[i].function->function->update)
            continue;
        bound_function *bound = arena_copy(arena, calls[i].function, sizeof *bound);
        bound->function = &collector;
        bound->is_plugin = false;
        bound->call.result_type = type_of(RF_STRING);
        bound->call.buffer_size = collector.buffer_size;
        calls[i].function = bound;
    }
    collecting.calls = calls;
    return collecting;
}

void results_write(rf_bytes *out, const plan_aggregate *grouping, const rf_batch *batch) {
    rf_bytes key = {0}, values = {0};
    for (size_t row = 0; row < batch->count; row++) {
        key.size = values.size = 0;
        for (size_t i = 0; i < batch->column_count; i++) {
            rf_value value = vector_get(&batch->columns[i], row);
            if (i < grouping->key_count)
                value_write_key(&key, batch->columns[i].type, &value);
            else
                value_write(&values, batch->columns[i].type, &value);
        }
        bytes_write_text(out, bytes_text(&key));
        bytes_write_text(out, bytes_text(&values));
    }
    bytes_release(&key);
    bytes_release(&values);
}

typedef struct {
    rf_text key, values;
} group_row;

static int compare_keys(const void *a, const void *b) {
    return text_compare(((const group_row *)a)->key, ((const group_row *)b)->key);
}

static group_row *sort_groups(rf_arena *arena, rf_text written, size_t *count) {
    group_row *groups = NULL;
    for (rf_cursor in = cursor_over(written); in.left > 0;) {
        rf_text key = cursor_text(&in);
        ARENA_APPEND(arena, groups, *count, (group_row){key, cursor_text(&in)});
    }
    if (groups)
        qsort(groups, *count, sizeof *groups, compare_keys);
    return groups;
}

static trial trial_of(rf_arena *arena, const aggregate_call *call, rf_text collected) {
    const rf_call *bound = &call->function->call;
    size_t width = bound->argument_count, count = 0, value_count = 0;
    rf_value *values = NULL;
    for (rf_cursor in = cursor_over(collected); cursor_take(&in, 1); count++)
        for (size_t i = 0; i < width; i++)
            ARENA_APPEND(arena, values, value_count,
                         value_read(&in, arena, bound->argument_types[i]));
    rf_vector *columns = ARENA_ARRAY(arena, rf_vector, width);
    const rf_value **constants = ARENA_ARRAY(arena, const rf_value *, width);
    for (size_t i = 0; i < width; i++) {
        columns[i] = vector_new_nullable(arena, bound->argument_types[i], count);
        for (size_t row = 0; row < count; row++)
            rf_put(&columns[i], row, &values[row * width + i]);
        if (call->arguments[i]->kind == EXPRESSION_CONSTANT)
            constants[i] = &call->arguments[i]->constant;
    }
    return trial_of_table(arena, &(sample_call){call->function, constants},
                          (rf_batch){columns, width, count, 0});
}

static likeness judge_group(const plan_aggregate *grouping, rf_text results, rf_text collected) {
    rf_arena arena = {0};
    rf_cursor found = cursor_over(results), rows = cursor_over(collected);
    likeness worst = ANSWERS_IDENTICAL;
    for (const aggregate_call *call = grouping->calls;
         call < grouping->calls + grouping->call_count; call++) {
        const rf_type *type = call->function->call.result_type;
        bool has_rows = call->function->function->update;
        rf_value result = value_read(&found, &arena, type);
        rf_value other = value_read(&rows, &arena, has_rows ? type_of(RF_STRING) : type);
        likeness judged = ANSWERS_IDENTICAL;
        if (has_rows) {
            trial attempt = trial_of(&arena, call, other.text);
            judged = result_compare(&attempt, &result);
        } else if (value_compare(type, &result, &other) != 0) {
            judged = ANSWERS_DIFFERENT;
        }
        worst = MAX(worst, judged);
    }
    arena_release(&arena);
    return worst;
}

result_check results_judge(const plan_aggregate *grouping, rf_text results, rf_text collected) {
    static const result_check checks[] = {[ANSWERS_IDENTICAL] = RESULT_EXACT,
                                          [ANSWERS_ROUNDED] = RESULT_ROUNDED,
                                          [ANSWERS_AGREED] = RESULT_APPROXIMATE,
                                          [ANSWERS_DIFFERENT] = RESULT_WRONG};
    rf_arena arena = {0};
    size_t count = 0, collected_count = 0;
    const group_row *found = sort_groups(&arena, results, &count);
    const group_row *rows = sort_groups(&arena, collected, &collected_count);
    likeness worst = count == collected_count ? ANSWERS_IDENTICAL : ANSWERS_DIFFERENT;
    for (size_t i = 0; i < count && worst != ANSWERS_DIFFERENT; i++) {
        likeness judged = text_equal(found[i].key, rows[i].key)
                              ? judge_group(grouping, found[i].values, rows[i].values)
                              : ANSWERS_DIFFERENT;
        worst = MAX(worst, judged);
    }
    arena_release(&arena);
    return checks[worst];
}
