// Where a grouping's buffers lie in a group's row, and which columns feed them.
#pragma once

#include "runtime/aggregate/percentile/held_values.h"
#include "runtime/plan/plan.h"
#include "runtime/store/packed_rows.h"

#define NO_INPUT SIZE_MAX

// Stage 0 takes the query's rows. Each further stage takes the distinct combinations of its
// inputs, for the calls with DISTINCT that share them.
typedef struct {
    const expression **inputs; // the keys, then the arguments and filters that are not constant
    size_t input_count;
    row_format argument_format; // of the inputs after the keys
    size_t buffer_count;
} update_stage;

typedef struct {
    const bound_function *function;
    size_t offset; // in the payload
    size_t stage;
    size_t *inputs;       // for each argument; NO_INPUT for a constant
    rf_vector *constants; // for each argument that is one
    size_t filter;        // an input, or NO_INPUT
    size_t
        counted_nulls; // an input, if it takes only the rows where that is NULL; see group_output
    bool holds_values; // for percentiles
    // DISTINCT where order matters: the group's owner drops repeats as the rows come by.
    bool drops_repeats;
} buffer_slot;

typedef struct {
    const bound_function *function;
    size_t offset; // of its buffer, which other calls may share
    // count(*) beside sum(x) counts only the rows where x is NULL, and adds the count in the sum's
    // buffer, which lies here. Otherwise NO_INPUT.
    size_t other_count;
    size_t counted_key; // for count(DISTINCT key), which has no buffer; otherwise NO_INPUT
} group_output;

typedef struct {
    row_format key_format;
    size_t payload_size;
    buffer_slot *buffers;
    size_t buffer_count;
    update_stage *stages;
    size_t stage_count;
    group_output *outputs;
    size_t output_count;
    bool is_order_sensitive;
    bool has_serializer, has_plugin;
    bool must_serialize;  // even while the buffers have taken nothing from their pool
    bool needs_every_row; // a buffer drops repeats, so rows travel to their owner unaggregated
    // With GROUP BY and DISTINCT, the first words of the key, which hold the GROUP BY's values in
    // every stage. Otherwise 0.
    size_t group_words;
    bool is_distinct_stage;
} group_layout;

// Percentiles put their long lists of values in `values`.
const group_layout *group_layout_new(rf_arena *arena, const plan_aggregate *grouping,
                                     value_store *values);

// A grouping without calls, whose keys are the stage's inputs.
const group_layout *group_layout_of_stage(rf_arena *arena, const group_layout *layout,
                                          size_t stage);

static inline size_t layout_key_count(const group_layout *layout) {
    return layout->key_format.column_count;
}

static inline size_t layout_key_size(const group_layout *layout) {
    return 8 * layout->key_format.words;
}
