// LATERAL VIEW: each row beside every row that a table function makes of it.
#include "runtime/operators/operators.h"
#include "runtime/operators/relay.h"
#include "udaf/function/call.h"

typedef struct {
    relay relay;
    const rf_type *fields;
    const rf_batch *input;
    uint32_t row; // of the input, whose turn it is
    bool row_has_output;
    rf_arena call_memory;
    // The rows made so far, in the relay's scratch, and the input row behind each.
    rf_vector *made;
    uint32_t sources[BATCH_ROWS];
    size_t count;
    size_t full_size; // of the scratch, when their text and items fill a batch
    bool sink_has_failed;
} generator;

static void start_batch(generator *self) {
    rf_arena *arena = &self->relay.scratch;
    arena_reset(arena);
    self->made = ARENA_ARRAY(arena, rf_vector, self->fields->child_count);
    for (size_t i = 0; i < self->fields->child_count; i++)
        self->made[i] = vector_new_nullable(arena, self->fields->children[i], BATCH_ROWS);
    self->count = 0;
    self->full_size = arena_used(arena) + budget_batch_bytes();
}

static rf_status pass_on(generator *self) {
    if (self->count == 0)
        return RF_OK;
    rf_arena *arena = &self->relay.scratch;
    for (size_t i = 0; i < self->fields->child_count; i++)
        vector_drop_unused_nulls(&self->made[i], self->count);
    rf_batch left = batch_gather(arena, self->input, self->sources, self->count);
    rf_batch right = {.columns = self->made, .column_count = self->fields->child_count};
    rf_batch rows = batch_beside(arena, &left, &right);
    rf_status status = sink_push(self->relay.run, self->relay.out, &rows, self->sources);
    self->sink_has_failed = status != RF_OK;
    start_batch(self);
    return status;
}

// No `values` stands for a row of NULLs.
static rf_status take_row(void *context, const rf_value *values) {
    generator *self = context;
    for (size_t i = 0; i < self->fields->child_count; i++) {
        rf_value value =
            values ? value_copy(&self->relay.scratch, self->made[i].type, &values[i]) : NULL_VALUE;
        rf_put(&self->made[i], self->count, &value);
    }
    self->sources[self->count++] = self->row;
    self->row_has_output = true;
    bool is_full = self->count == BATCH_ROWS || arena_used(&self->relay.scratch) > self->full_size;
    return is_full ? pass_on(self) : RF_OK;
}

static rf_status generate_rows(void *context, const rf_batch *rows, const rf_batch *arguments) {
    generator *self = context;
    const plan_generate *generate = &self->relay.node->generate;
    self->input = rows;
    start_batch(self);
    rf_status status = RF_OK;
    for (self->row = 0; self->row < rows->count && status == RF_OK; self->row++) {
        self->row_has_output = false;
        arena_reset(&self->call_memory);
        status = table_generate(generate->function, (rf_row){arguments->columns, self->row},
                                &self->call_memory, take_row, self, self->relay.run->error);
        if (status == RF_OK && generate->outer && !self->row_has_output)
            status = take_row(self, NULL);
    }
    if (status == RF_OK)
        return pass_on(self);
    if (self->sink_has_failed)
        return status;
    error_at_row(self->relay.run->error, self->row - 1);
    // The rows before a failure go on too: they may be all that a LIMIT needs.
    rf_error failure = *self->relay.run->error;
    RF_TRY(pass_on(self));
    *self->relay.run->error = failure;
    return status;
}

rf_status generate_run(execution *run, const plan *node, row_sink *out) {
    const rf_call *call = &node->generate.function->call;
    generator self = {
        .relay = {.run = run, .node = node, .out = out, .receive = generate_rows},
        .fields = call->result_type,
    };
    rf_status status = relay_run(&self.relay, node->generate.arguments, call->argument_count);
    arena_release(&self.call_memory);
    return status;
}
