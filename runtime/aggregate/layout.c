#include "runtime/aggregate/layout.h"

#include "runtime/aggregate/percentile/percentile.h"
#include "udaf/builtin/aggregate/aggregate.h"

// Sharing only saves work, so a query with thousands of calls looks over just the nearest.
enum { LOOK_AROUND = 128 };
static size_t first_candidate(size_t count) { return count - MIN(count, LOOK_AROUND); }

static row_format format_of(rf_arena *arena, const expression *const *inputs, size_t count,
                            bool is_key) {
    const rf_type **types = ARENA_ARRAY(arena, const rf_type *, count);
    for (size_t i = 0; i < count; i++)
        types[i] = inputs[i]->type;
    return row_format_new(arena, types, count, is_key);
}

static bool same_inputs(const aggregate_call *a, const aggregate_call *b, size_t argument_count) {
    if (a->distinct != b->distinct || !a->filter != !b->filter ||
        (a->filter && !expression_equal(a->filter, b->filter)))
        return false;
    for (size_t i = 0; i < argument_count; i++)
        if (!expression_equal(a->arguments[i], b->arguments[i]))
            return false;
    return true;
}

// As with sum and avg, or with two percentiles of one column.
static bool can_share_buffer(const aggregate_call *a, const aggregate_call *b) {
    const bound_function *x = a->function, *y = b->function;
    if (is_percentile(x) || is_percentile(y))
        return is_percentile(x) && is_percentile(y) && same_inputs(a, b, 1);
    // A user's `evaluate` may spoil its buffer, and one with a serializer may rearrange it.
    return !x->is_plugin && !y->is_plugin && !x->function->serialize &&
           x->function->update == y->function->update &&
           x->function->initialize == y->function->initialize &&
           x->function->merge == y->function->merge && x->function->flags == y->function->flags &&
           !x->call.settings && !y->call.settings && x->call.buffer_size == y->call.buffer_size &&
           x->call.argument_count == y->call.argument_count &&
           same_inputs(a, b, x->call.argument_count);
}

// The call whose buffer serves call `index` best, as a variance's serves avg and count.
static size_t find_holder(const plan_aggregate *grouping, size_t index) {
    const aggregate_call *calls = grouping->calls;
    size_t holder = index, end = MIN(grouping->call_count, index + LOOK_AROUND);
    for (size_t i = first_candidate(index); i < end; i++)
        if (buffer_starts_with(calls[i].function, calls[holder].function) &&
            same_inputs(&calls[i], &calls[index], 1))
            holder = i;
    return holder;
}

static update_stage new_stage(rf_arena *arena, const plan_aggregate *grouping) {
    update_stage stage = {0};
    for (size_t i = 0; i < grouping->key_count; i++)
        ARENA_APPEND(arena, stage.inputs, stage.input_count, grouping->keys[i]);
    return stage;
}

// A key's packed form has lost the sign of zero, so an argument never borrows a key's column.
static size_t add_input(rf_arena *arena, update_stage *stage, size_t key_count,
                        const expression *input) {
    for (size_t i = MAX(key_count, first_candidate(stage->input_count)); i < stage->input_count;
         i++)
        if (expression_equal(stage->inputs[i], input))
            return i;
    ARENA_APPEND(arena, stage->inputs, stage->input_count, input);
    return stage->input_count - 1;
}

// CASE WHEN filter THEN argument END: a row that the filter drops cannot make the argument fail.
static const expression *guarded(rf_arena *arena, const expression *argument,
                                 const expression *filter) {
    expression *null = ARENA_NEW(arena, expression), *choice = ARENA_NEW(arena, expression);
    *null =
        (expression){.kind = EXPRESSION_CONSTANT, .type = argument->type, .constant = NULL_VALUE};
    const expression *operands[] = {filter, argument, null};
    *choice = (expression){.kind = EXPRESSION_CASE,
                           .type = argument->type,
                           .operands = arena_copy(arena, operands, sizeof operands),
                           .operand_count = COUNT_OF(operands)};
    return choice;
}

static void connect_inputs(rf_arena *arena, const aggregate_call *call, size_t key_count,
                           update_stage *stage, buffer_slot *slot) {
    size_t count = slot->function->call.argument_count;
    slot->inputs = ARENA_ARRAY(arena, size_t, count);
    slot->constants = ARENA_ARRAY(arena, rf_vector, count);
    for (size_t i = 0; i < count; i++) {
        const expression *argument = call->arguments[i];
        if (argument->kind == EXPRESSION_CONSTANT) {
            rf_value constant = value_copy(arena, argument->type, &argument->constant);
            slot->inputs[i] = NO_INPUT;
            slot->constants[i] = vector_repeat(arena, argument->type, &constant, BATCH_ROWS);
            continue;
        }
        if (call->filter && (call->distinct || argument->kind != EXPRESSION_COLUMN))
            argument = guarded(arena, argument, call->filter);
        slot->inputs[i] = add_input(arena, stage, key_count, argument);
    }
    slot->filter = call->filter ? add_input(arena, stage, key_count, call->filter) : NO_INPUT;
}

static bool same_stage(const update_stage *a, const update_stage *b) {
    bool same = a->input_count == b->input_count;
    for (size_t i = 0; same && i < a->input_count; i++)
        same = expression_equal(a->inputs[i], b->inputs[i]);
    return same;
}

static size_t add_distinct_stage(rf_arena *arena, group_layout *layout, const update_stage *stage) {
    for (size_t i = MAX(1, first_candidate(layout->stage_count)); i < layout->stage_count; i++)
        if (same_stage(&layout->stages[i], stage))
            return i;
    ARENA_APPEND(arena, layout->stages, layout->stage_count, *stage);
    return layout->stage_count - 1;
}

static size_t add_buffer(rf_arena *arena, group_layout *layout, const plan_aggregate *grouping,
                         const aggregate_call *call, value_store *values) {
    const bound_function *function = call->function;
    if (is_percentile(function))
        function = held_values_function(arena, function, values);
    static const rf_type boolean = {.kind = RF_BOOLEAN};
    static const expression any_row = {.kind = EXPRESSION_CONSTANT, .type = &boolean};
    bool is_ordered = function->function->flags & RF_ORDER_SENSITIVE;
    buffer_slot slot = {.function = function,
                        .offset = layout->payload_size,
                        .counted_nulls = NO_INPUT,
                        .holds_values = is_percentile(call->function),
                        .drops_repeats = call->distinct && is_ordered};
    if (call->distinct && !is_ordered) {
        update_stage stage = new_stage(arena, grouping);
        connect_inputs(arena, call, grouping->key_count, &stage, &slot);
        // Without any key, even an empty input would give one distinct row.
        if (stage.input_count == 0)
            add_input(arena, &stage, 0, &any_row);
        slot.stage = add_distinct_stage(arena, layout, &stage);
    } else {
        connect_inputs(arena, call, grouping->key_count, &layout->stages[0], &slot);
    }
    layout->stages[slot.stage].buffer_count++;
    layout->payload_size += round_up(function->call.buffer_size, 8);
    layout->is_order_sensitive |= is_ordered;
    layout->has_serializer |= function->function->serialize != NULL;
    // A plugin's or a percentile's buffer may point anywhere, and a large one may be mostly unused.
    layout->must_serialize |=
        function->function->serialize &&
        (function->is_plugin || slot.holds_values || function->call.buffer_size > CACHE_LINE);
    layout->has_plugin |= function->is_plugin;
    layout->needs_every_row |= slot.drops_repeats;
    ARENA_APPEND(arena, layout->buffers, layout->buffer_count, slot);
    return slot.offset;
}

static bool takes_every_row(const buffer_slot *slot) {
    return slot->stage == 0 && slot->filter == NO_INPUT && !slot->drops_repeats;
}

// Spares count(*) its pass over the rows, where another buffer counts most of them.
static void share_row_count(group_layout *layout) {
    buffer_slot *rows = NULL;
    const buffer_slot *values = NULL;
    for (buffer_slot *slot = layout->buffers; slot < layout->buffers + layout->buffer_count;
         slot++) {
        const bound_function *bound = slot->function;
        if (!takes_every_row(slot))
            continue;
        if (bound->function->update == count_update && bound->call.argument_count == 0)
            rows = slot;
        if (!values && buffer_starts_with_count(bound) && slot->inputs[0] != NO_INPUT)
            values = slot;
    }
    if (!rows || !values)
        return;
    rows->counted_nulls = values->inputs[0];
    for (size_t i = 0; i < layout->output_count; i++)
        if (layout->outputs[i].offset == rows->offset)
            layout->outputs[i].other_count = values->offset;
}

// A key has one value in its group, so count(DISTINCT key) needs no buffer.
static size_t key_counted_by(const plan_aggregate *grouping, const aggregate_call *call) {
    if (!call->distinct || call->filter || call->function->function->update != count_update)
        return NO_INPUT;
    for (size_t i = 0; i < grouping->key_count; i++)
        if (expression_equal(grouping->keys[i], call->arguments[0]))
            return i;
    return NO_INPUT;
}

const group_layout *group_layout_new(rf_arena *arena, const plan_aggregate *grouping,
                                     value_store *values) {
    group_layout *layout = ARENA_NEW(arena, group_layout);
    layout->key_format = format_of(arena, grouping->keys, grouping->key_count, true);
    ARENA_APPEND(arena, layout->stages, layout->stage_count, new_stage(arena, grouping));
    layout->output_count = grouping->call_count;
    layout->outputs = ARENA_ARRAY(arena, group_output, grouping->call_count);
    const aggregate_call **holders =
        ARENA_ARRAY(arena, const aggregate_call *, grouping->call_count);
    for (size_t i = 0; i < grouping->call_count; i++) {
        const bound_function *function = grouping->calls[i].function;
        size_t key = key_counted_by(grouping, &grouping->calls[i]);
        if (key != NO_INPUT) {
            layout->outputs[i] = (group_output){function, NO_INPUT, NO_INPUT, key};
            continue;
        }
        const aggregate_call *call = holders[i] = &grouping->calls[find_holder(grouping, i)];
        size_t twin = first_candidate(i);
        while (twin < i && !(holders[twin] && can_share_buffer(holders[twin], call)))
            twin++;
        size_t offset = twin < i ? layout->outputs[twin].offset
                                 : add_buffer(arena, layout, grouping, call, values);
        layout->outputs[i] = (group_output){function, offset, NO_INPUT, NO_INPUT};
    }
    share_row_count(layout);
    for (size_t i = 0; i < layout->stage_count; i++) {
        update_stage *stage = &layout->stages[i];
        size_t count = stage->input_count - grouping->key_count;
        stage->argument_format =
            format_of(arena, count ? stage->inputs + grouping->key_count : NULL, count, false);
    }
    layout->group_words = layout->stage_count > 1 ? layout->key_format.first_null_word : 0;
    return layout;
}

const group_layout *group_layout_of_stage(rf_arena *arena, const group_layout *layout,
                                          size_t stage) {
    plan_aggregate distinct = {.keys = layout->stages[stage].inputs,
                               .key_count = layout->stages[stage].input_count};
    group_layout *own = arena_copy(arena, group_layout_new(arena, &distinct, NULL), sizeof *own);
    own->group_words = layout->group_words;
    own->is_distinct_stage = true;
    return own;
}
