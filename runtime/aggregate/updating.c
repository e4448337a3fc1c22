// Gives a batch's rows to the buffers of their groups.
#include "runtime/aggregate/group_set.h"
#include "runtime/aggregate/key_numbers.h"
#include "udaf/builtin/aggregate/fixed_sums.h"

enum {
    LONG_RUN_ROWS = 64, // on average, from which each run of a group is a batch of its own
    MOST_WAITING_GROUPS = 1 << 15, // whose pending sums stay in the cache
    RECENT_GROUPS = 1024,
};

// Some rows of a batch, and their groups.
typedef struct {
    const uint8_t *nulls; // that chose them, if no filter did
    const uint32_t *rows, *groups;
    size_t count;
} chosen_rows;

typedef struct {
    const rf_vector *inputs;
    chosen_rows all, last_chosen;
    bool has_long_runs, may_wait;
} update_pass;

VECTORISED static void mark_dropped(uint8_t *restrict dropped, const uint8_t *restrict nulls,
                                    size_t count) {
    for (size_t i = 0; i < count; i++)
        dropped[i] |= nulls[i];
}

// Those that the filter takes, without those that have a NULL which the function must not see.
static chosen_rows choose_rows(rf_arena *arena, const buffer_slot *slot, const rf_vector *arguments,
                               update_pass *pass) {
    const chosen_rows all = pass->all;
    rf_vector wanted = slot->filter == NO_INPUT ? (rf_vector){0} : pass->inputs[slot->filter];
    if (slot->counted_nulls != NO_INPUT &&
        !(wanted.values = pass->inputs[slot->counted_nulls].nulls))
        return (chosen_rows){0};
    bool hides_nulls = !(slot->function->function->flags & RF_SEES_NULLS);
    for (size_t i = 0; hides_nulls && i < slot->function->call.argument_count; i++) {
        if (arguments[i].nulls && wanted.nulls) {
            wanted.nulls = arena_copy(arena, wanted.nulls, all.count);
            mark_dropped(wanted.nulls, arguments[i].nulls, all.count);
        } else if (arguments[i].nulls) {
            wanted.nulls = arguments[i].nulls;
        }
    }
    if (!wanted.values && !wanted.nulls)
        return all;
    if (!wanted.values && wanted.nulls == pass->last_chosen.nulls)
        return pass->last_chosen;
    const uint8_t *choosing_nulls = wanted.values ? NULL : wanted.nulls;
    if (!wanted.values)
        wanted.values = memset(arena_allocate(arena, all.count), true, all.count);
    uint32_t *rows = arena_allocate(arena, 2 * all.count * sizeof *rows),
             *groups = rows + all.count;
    size_t count = vector_true_rows(&wanted, all.count, rows);
    for (size_t i = 0; all.groups && i < count; i++)
        groups[i] = all.groups[rows[i]];
    return pass->last_chosen =
               (chosen_rows){choosing_nulls, rows, all.groups ? groups : NULL, count};
}

// Updates one buffer of each group with the rows that its repeat filter lets through.
typedef struct {
    row_sink sink;
    group_set *set;
    const buffer_slot *slot;
} buffer_sink;

static rf_status push_to_buffer(row_sink *sink, const rf_batch *rows) {
    const buffer_sink *self = (buffer_sink *)sink;
    group_set *set = self->set;
    uint32_t groups[BATCH_ROWS];
    for (size_t i = 0; i < rows->count; i++)
        groups[i] = (uint32_t)((const int64_t *)rows->columns[0].values)[i];
    rf_update_batch batch = {rows->columns + 1, rows->count,
                             group_set_payload(set, 0) + self->slot->offset, set->table.rows.stride,
                             layout_key_count(set->layout) ? groups : NULL};
    rf_status status = aggregate_update(self->slot->function, set->pool, &batch, set->run->error);
    set->run->error->has_row = false;
    RF_TRY(status);
    return budget_make_room(set->run->budget, buffer_pool_size(set->pool) / 2);
}

static rf_status update_without_repeats(group_set *set, size_t index,
                                        const rf_update_batch *batch) {
    const buffer_slot *slot = &set->layout->buffers[index];
    const rf_call *call = &slot->function->call;
    if (!set->repeats[index])
        set->repeats[index] = repeat_filter_new(set->run, call);
    rf_vector *columns = ARENA_ARRAY(&set->scratch, rf_vector, call->argument_count + 1);
    columns[0] = vector_new(&set->scratch, type_of(RF_BIGINT), batch->count);
    for (size_t i = 0; i < batch->count; i++)
        ((int64_t *)columns[0].values)[i] = batch->groups ? batch->groups[i] : 0;
    memcpy(columns + 1, batch->arguments, call->argument_count * sizeof *columns);
    rf_batch rows = {columns, call->argument_count + 1, batch->count, 0};
    buffer_sink buffer = {{.push = push_to_buffer}, set, slot};
    return repeat_filter_push(set->repeats[index], &rows, &buffer.sink);
}

rf_status group_set_finish_updates(group_set *set) {
    for (size_t i = 0; i < set->layout->buffer_count; i++) {
        buffer_sink buffer = {{.push = push_to_buffer}, set, &set->layout->buffers[i]};
        if (set->repeats[i])
            RF_TRY(repeat_filter_finish(set->repeats[i], &buffer.sink));
        repeat_filter_free(set->repeats[i]);
        set->repeats[i] = NULL;
    }
    return RF_OK;
}

VECTORISED static size_t count_changes(const uint32_t *groups, size_t count) {
    uint32_t changes = 0;
    for (size_t i = 1; i < count; i++)
        changes += groups[i] != groups[i - 1];
    return changes;
}

static size_t end_of_run(const uint32_t *groups, size_t first, size_t count) {
    enum { STEP = 16 };
    size_t end = first + 1;
    while (end + STEP <= count &&
           memcmp(groups + end - 1, groups + end, STEP * sizeof *groups) == 0)
        end += STEP;
    while (end < count && groups[end] == groups[first])
        end++;
    return end;
}

// An aggregate takes the rows of one buffer several at a time.
static rf_status update_by_runs(group_set *set, const bound_function *function,
                                const rf_update_batch *batch) {
    rf_batch all = {batch->arguments, .column_count = function->call.argument_count};
    for (size_t first = 0, end; first < batch->count; first = end) {
        end = end_of_run(batch->groups, first, batch->count);
        rf_update_batch run = {batch_slice(&set->scratch, &all, first, end - first).columns,
                               end - first, batch->buffers + batch->groups[first] * batch->stride,
                               batch->stride, NULL};
        if (aggregate_update(function, set->pool, &run, set->run->error) != RF_OK) {
            set->run->error->row += (uint32_t)first;
            return RF_FAILED;
        }
    }
    return RF_OK;
}

static rf_status update_buffer(group_set *set, size_t index, update_pass *pass) {
    const buffer_slot *slot = &set->layout->buffers[index];
    const bound_function *function = slot->function;
    rf_error *error = set->run->error;
    size_t argument_count = function->call.argument_count;
    rf_vector *arguments = arena_allocate(&set->scratch, argument_count * sizeof *arguments);
    for (size_t i = 0; i < argument_count; i++)
        arguments[i] =
            slot->inputs[i] == NO_INPUT ? slot->constants[i] : pass->inputs[slot->inputs[i]];
    chosen_rows chosen = choose_rows(&set->scratch, slot, arguments, pass);
    if (chosen.count == 0)
        return RF_OK;
    for (size_t i = 0; chosen.count < pass->all.count && i < argument_count; i++) {
        arguments[i].nulls = function->function->flags & RF_SEES_NULLS ? arguments[i].nulls : NULL;
        arguments[i] = vector_gather(&set->scratch, &arguments[i], chosen.rows, chosen.count);
    }
    rf_update_batch batch = {arguments, chosen.count, group_set_payload(set, 0) + slot->offset,
                             set->table.rows.stride, chosen.groups};
    if (slot->drops_repeats)
        return update_without_repeats(set, index, &batch);
    rf_status status = pass->has_long_runs ? update_by_runs(set, function, &batch)
                       : pass->may_wait && sums_can_wait(function)
                           ? pending_sums_update(&set->pending[index], function, set->pool, &batch,
                                                 group_set_count(set), error)
                           : aggregate_update(function, set->pool, &batch, error);
    return chosen.rows ? error_map_row(error, status, chosen.rows) : status;
}

// Pending sums pay once each group has had several rows, and while they stay in the cache. They pay
// sooner and for longer where sums have outgrown two doubles, which shows in the pool.
static bool sums_may_wait(const group_set *set, size_t count) {
    enum { GROUP_BYTES = 64 };
    size_t groups = group_set_count(set);
    bool are_wide = buffer_pool_handle_count(set->pool) > groups / 16;
    return count >= LONG_RUN_ROWS && set->rows_updated >= (are_wide ? 3 : 8) * groups &&
           (are_wide || groups <= MOST_WAITING_GROUPS) &&
           groups <= budget_buffer_bytes() / GROUP_BYTES / set->layout->buffer_count;
}

// After a row has failed, the other buffers still get the rows before it, since one may fail too.
rf_status group_set_update_buffers(group_set *set, size_t stage, const rf_vector *inputs,
                                   const uint32_t *groups, size_t count, bool may_wait) {
    const group_layout *layout = set->layout;
    update_pass pass = {inputs, .all = {.groups = groups, .count = count}};
    if (layout_key_count(layout) == 0)
        pass.all.groups = NULL;
    if (pass.all.groups && layout->buffer_count > 0) {
        pass.has_long_runs = count >= LONG_RUN_ROWS && count_changes(groups, LONG_RUN_ROWS) <= 2 &&
                             (count_changes(groups, count) + 1) * LONG_RUN_ROWS <= count;
        pass.may_wait = may_wait && sums_may_wait(set, count);
    }
    rf_error *error = set->run->error;
    const rf_error *earliest = NULL;
    for (size_t index = 0; index < layout->buffer_count && pass.all.count > 0; index++) {
        if (layout->buffers[index].stage != stage || update_buffer(set, index, &pass) == RF_OK)
            continue;
        earliest = arena_copy(&set->scratch, error, sizeof *error);
        pass.all.count = error->has_row ? error->row : 0;
        pass.last_chosen.nulls = NULL;
    }
    if (earliest)
        *error = *earliest;
    return earliest ? RF_FAILED : RF_OK;
}

VECTORISED static size_t count_below(const uint32_t *groups, size_t count, uint32_t bound) {
    uint32_t below = 0;
    for (size_t i = 0; i < count; i++)
        below += groups[i] < bound;
    return below;
}

static rf_status update_groups(group_set *set, size_t stage, const rf_vector *inputs,
                               size_t count) {
    uint32_t groups[BATCH_ROWS];
    arena_reset(&set->scratch);
    size_t known = group_set_count(set);
    if (layout_key_count(set->layout)) {
        RF_TRY(group_table_reserve(&set->table, count, set->run->error));
        const rf_vector *numbers = key_numbers_find(set->numbers, set->run->scanned, &set->table,
                                                    inputs, count, &set->scratch);
        group_table_insert_numbered(&set->table, inputs, numbers, count, groups);
        if (known > RECENT_GROUPS)
            set->rows_of_old_groups += count_below(groups, count, known - RECENT_GROUPS);
    } else if (known == 0) {
        group_table_insert(&set->table, NULL, 1, groups);
    }
    RF_TRY(group_set_initialize_from(set, known));
    set->rows_updated += count;
    return group_set_update_buffers(set, stage, inputs, groups, count, true);
}

rf_status group_set_update(group_set *set, size_t stage, const rf_vector *inputs, size_t count) {
    rf_status status = update_groups(set, stage, inputs, count);
    // No callback may meet a buffer that another left half changed.
    if (status != RF_OK)
        group_set_clear(set);
    return status;
}

rf_status group_set_update_known(group_set *set, size_t stage, const rf_vector *inputs,
                                 const uint32_t *groups, size_t count) {
    arena_reset(&set->scratch);
    set->rows_updated += count;
    rf_status status = group_set_update_buffers(set, stage, inputs, groups, count, true);
    if (status != RF_OK)
        group_set_clear(set);
    return status;
}

rf_status group_set_apply_pending(group_set *set) {
    for (size_t i = 0; i < set->layout->buffer_count && group_set_count(set) > 0; i++) {
        const buffer_slot *slot = &set->layout->buffers[i];
        RF_TRY(pending_sums_apply(&set->pending[i], slot->function, set->pool,
                                  group_set_payload(set, 0) + slot->offset, set->table.rows.stride,
                                  set->run->error));
    }
    return RF_OK;
}
