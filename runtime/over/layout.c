#include "runtime/over/layout.h"

#include "runtime/aggregate/percentile/percentile.h"

static size_t column_for(rf_arena *arena, over_layout *layout, const expression *value) {
    for (size_t i = 0; i < layout->column_count; i++)
        if (expression_equal(layout->inputs[i], value))
            return i;
    size_t count = layout->column_count;
    ARENA_APPEND(arena, layout->columns, count, (rf_column){"", value->type});
    ARENA_APPEND(arena, layout->inputs, layout->column_count, value);
    return count - 1;
}

static call_layout lay_out_call(rf_arena *arena, over_layout *layout, const over_call *call) {
    operand *operands = ARENA_ARRAY(arena, operand, call->operand_count);
    for (size_t i = 0; i < call->operand_count; i++) {
        const expression *value = call->operands[i];
        bool is_constant = i >= OPERAND_ARGUMENTS && value->kind == EXPRESSION_CONSTANT;
        operands[i].column = !value || is_constant ? NO_COLUMN : column_for(arena, layout, value);
        if (is_constant)
            operands[i].constant = vector_repeat(arena, value->type, &value->constant, BATCH_ROWS);
    }
    layout->needs_peers |= (call->kind >= OVER_RANK && call->kind <= OVER_CUME_DIST) ||
                           call->edges[FRAME_START].kind == EDGE_PEERS ||
                           call->edges[FRAME_END].kind == EDGE_PEERS;
    const bound_function *function = call->function;
    if (function && is_percentile(function))
        function = percentile_in_memory(arena, function);
    return (call_layout){call, function, operands};
}

const over_layout *over_layout_new(rf_arena *arena, const plan *node) {
    const plan_over *over = &node->over;
    over_layout *layout = ARENA_NEW(arena, over_layout);
    sort_key *keys = ARENA_ARRAY(arena, sort_key, over->key_count);
    for (size_t i = 0; i < over->key_count; i++) {
        keys[i] = over->directions[i];
        keys[i].column = column_for(arena, layout, over->keys[i]);
    }
    layout->order = (plan_sort){keys, over->key_count, NO_LIMIT};
    layout->partition_key_count = over->partition_key_count;
    layout->calls = ARENA_ARRAY(arena, call_layout, over->call_count);
    layout->call_count = over->call_count;
    layout->results = node->columns + over->passed_count;
    for (size_t i = 0; i < over->call_count; i++)
        layout->calls[i] = lay_out_call(arena, layout, &over->calls[i]);
    layout->window_column_count = layout->column_count;
    layout->passed = ARENA_ARRAY(arena, size_t, over->passed_count);
    layout->passed_count = over->passed_count;
    for (size_t i = 0; i < over->passed_count; i++)
        layout->passed[i] = column_for(arena, layout, over->passed[i]);
    return layout;
}

row_format partition_key_format(rf_arena *arena, const over_layout *layout) {
    const rf_type **types = ARENA_ARRAY(arena, const rf_type *, layout->partition_key_count);
    for (size_t i = 0; i < layout->partition_key_count; i++)
        types[i] = layout->columns[layout->order.keys[i].column].type;
    return row_format_new(arena, types, layout->partition_key_count, true);
}

const rf_vector *partition_keys(rf_arena *arena, const over_layout *layout, const rf_batch *rows) {
    rf_vector *keys = ARENA_ARRAY(arena, rf_vector, layout->partition_key_count);
    for (size_t i = 0; i < layout->partition_key_count; i++)
        keys[i] = rows->columns[layout->order.keys[i].column];
    return keys;
}
