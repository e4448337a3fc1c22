// Runs compiled steps over a batch, each only for the rows that need it. When a call fails or its
// results grow too wide, the batch ends there, and the other steps go on with the rows before.
#include "runtime/expression/evaluator.h"

#include "runtime/expression/steps.h"
#include "udaf/base/budget.h"
#include "udaf/base/memory.h"
#include "udaf/function/call.h"

// A cheap step runs on all rows when at least one in so many needs it.
enum { CHEAP_STEP_SHARE = 16 };

// The whole batch, or some rows of an outer selection. Vectors hold a value for each of its rows.
typedef struct selection {
    const struct selection *outer;
    const uint32_t *rows;
    size_t count;
    uint64_t id; // grows with each new selection
} selection;

struct evaluator {
    rf_arena arena;   // steps and constants
    rf_arena scratch; // one batch's values
    step **roots;
    rf_vector *results;
    size_t count;
    uint64_t selections;
    size_t most_rows; // that evaluator_feed expects to fit in a batch's bytes
    // Of the batch at hand:
    const rf_batch *input;
    size_t size_goal;
    size_t end;              // later rows get NULL from every call
    const rf_error *failure; // of the earliest row, or NULL; it is at `end` or later
    bool is_guessing;        // rows are computed that may not be needed, so a failure is passed up
    rf_error *error;
};

static rf_status evaluate(evaluator *self, step *node, const selection *rows, rf_vector *result);

static selection select_rows(evaluator *self, const selection *outer, const uint32_t *rows,
                             size_t count) {
    return (selection){outer, rows, count, ++self->selections};
}

// Takes the values from this selection or one around it, if they are there.
static bool recall(evaluator *self, const step *node, const selection *rows, rf_vector *result) {
    if (node->known_in == rows->id) {
        *result = node->values;
        return true;
    }
    if (!rows->outer) {
        if (node->source->kind == EXPRESSION_COLUMN)
            *result = self->input->columns[node->source->column];
        return node->source->kind == EXPRESSION_COLUMN;
    }
    if (!recall(self, node, rows->outer, result))
        return false;
    *result = vector_gather(&self->scratch, result, rows->rows, rows->count);
    return true;
}

static rf_vector repeat_constant(evaluator *self, step *node, size_t count) {
    if (node->repeats < count || node->repeats == 0) {
        node->repeats = count <= 16 ? 16 : count <= 256 ? 256 : BATCH_ROWS;
        node->values =
            vector_repeat(&self->arena, node->source->type, &node->source->constant, node->repeats);
    }
    return node->values;
}

static rf_vector vector_of_nulls(evaluator *self, const rf_type *type, size_t count) {
    return (rf_vector){type, arena_zeroed(&self->scratch, count * type_width(type)),
                       memset(arena_allocate(&self->scratch, count), 1, count)};
}

static size_t row_in_batch(const selection *rows, size_t row) {
    for (; rows->outer; rows = rows->outer)
        row = rows->rows[row];
    return row;
}

static rf_status evaluate_call(evaluator *self, step *node, const selection *rows,
                               rf_vector *result) {
    size_t operand_count = node->source->operand_count;
    rf_vector *arguments = arena_allocate(&self->scratch, operand_count * sizeof(rf_vector));
    for (size_t i = 0; i < operand_count; i++)
        RF_TRY(evaluate(self, node->operands[i], rows, &arguments[i]));
    size_t wanted = rows->count;
    while (wanted > 0 && row_in_batch(rows, wanted - 1) >= self->end)
        wanted--;
    size_t done = wanted;
    rf_status status =
        wanted == 0    ? RF_OK
        : node->lambda ? closure_compute_some(node->lambda, arguments, &done, self->size_goal,
                                              &self->scratch, result, self->error)
                       : scalar_compute_some(node->source->function, arguments, &done,
                                             self->size_goal, &self->scratch, result, self->error);
    if (LIKELY(status == RF_OK && done == rows->count))
        return RF_OK;
    if (status != RF_OK) {
        if (self->is_guessing)
            return status;
        done = self->error->has_row ? self->error->row : 0;
        self->error->row = (uint32_t)row_in_batch(rows, done);
        self->failure = arena_copy(&self->scratch, self->error, sizeof(rf_error));
    }
    if (done < wanted)
        self->end = row_in_batch(rows, done);
    rf_vector padded = vector_of_nulls(self, node->source->type, rows->count);
    for (size_t row = 0; row < done; row++) {
        rf_value value = vector_get(result, row);
        rf_put(&padded, row, &value);
    }
    *result = padded;
    return RF_OK;
}

// ---- Operands that only some rows need ----

// A 1 or a 0 for each row of a selection.
typedef uint8_t *row_mask;

static row_mask mask_new(evaluator *self, size_t count, uint8_t value) {
    return memset(arena_allocate(&self->scratch, count), value, count);
}

VECTORISED static size_t mask_count(const uint8_t *mask, size_t count) {
    uint16_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += mask[i];
    return total;
}

static const uint8_t *nulls_of(const rf_vector *vector) {
    static const uint8_t none[BATCH_ROWS];
    return vector->nulls ? vector->nulls : none;
}

// The result has a place for every row of the selection; those outside the mask are arbitrary.
static rf_status evaluate_where(evaluator *self, step *node, const selection *rows, row_mask mask,
                                size_t needed, rf_vector *result) {
    if (needed == rows->count || (node->is_cheap && node->source->operand_count == 0))
        return evaluate(self, node, rows, result);
    if (node->is_cheap && needed * CHEAP_STEP_SHARE >= rows->count) {
        bool was_guessing = self->is_guessing;
        self->is_guessing = true;
        rf_status status = evaluate(self, node, rows, result);
        self->is_guessing = was_guessing;
        if (status == RF_OK)
            return RF_OK;
        node->is_cheap = false;
    }
    uint32_t *listed = arena_allocate(&self->scratch, rows->count * sizeof(uint32_t));
    needed = vector_true_rows(&(rf_vector){.values = mask}, rows->count, listed);
    selection inner = select_rows(self, rows, listed, needed);
    rf_vector dense;
    RF_TRY(evaluate(self, node, &inner, &dense));
    *result = vector_new_nullable(&self->scratch, node->source->type, rows->count);
    vector_scatter(result, &dense, listed, needed);
    return RF_OK;
}

// A row stays undecided until an operand has the deciding value: false for AND, true for OR.
VECTORISED static void apply_operand(uint8_t *restrict undecided, uint8_t *restrict saw_null,
                                     const rf_vector *operand, uint8_t deciding, size_t count) {
    const uint8_t *values = operand->values, *nulls = nulls_of(operand);
    for (size_t i = 0; i < count; i++) {
        undecided[i] &= nulls[i] | (values[i] != deciding);
        saw_null[i] = (saw_null[i] | nulls[i]) & undecided[i];
    }
}

static rf_status evaluate_logic(evaluator *self, step *node, const selection *rows,
                                rf_vector *result) {
    size_t count = rows->count, needed = count;
    uint8_t deciding = node->source->kind == EXPRESSION_OR;
    row_mask undecided = mask_new(self, count, 1), saw_null = mask_new(self, count, 0);
    for (size_t i = 0; i < node->source->operand_count && needed > 0; i++) {
        rf_vector operand;
        RF_TRY(evaluate_where(self, node->operands[i], rows, undecided, needed, &operand));
        apply_operand(undecided, saw_null, &operand, deciding, count);
        needed = mask_count(undecided, count);
    }
    for (size_t i = 0; deciding && i < count; i++)
        undecided[i] ^= 1;
    *result = (rf_vector){node->source->type, undecided, saw_null};
    vector_drop_unused_nulls(result, count);
    return RF_OK;
}

VECTORISED static void blend_bytes(uint8_t *restrict into, const uint8_t *from, const uint8_t *mask,
                                   size_t count) {
    for (size_t i = 0; i < count; i++)
        into[i] ^= (into[i] ^ from[i]) & -mask[i];
}

ALWAYS_INLINE void blend_words(uint64_t *restrict into, const uint64_t *from, const uint8_t *mask,
                               size_t count, size_t words) {
    for (size_t i = 0; i < count; i++)
        for (size_t word = i * words; word < (i + 1) * words; word++)
            into[word] ^= (into[word] ^ from[word]) & -(uint64_t)mask[i];
}

// Copies the masked rows, without a branch for each.
VECTORISED static void blend(rf_vector *into, const rf_vector *from, const uint8_t *mask,
                             size_t count) {
    blend_bytes(into->nulls, nulls_of(from), mask, count);
    if (type_width(into->type) == 1)
        blend_bytes(into->values, from->values, mask, count);
    else if (type_width(into->type) == 8)
        blend_words(into->values, from->values, mask, count, 1);
    else
        blend_words(into->values, from->values, mask, count, 2);
}

// Moves the rows where the condition is true from `undecided` to `taken`.
VECTORISED static void take_true_rows(uint8_t *restrict undecided, uint8_t *restrict taken,
                                      const rf_vector *condition, size_t count) {
    const uint8_t *values = condition->values, *nulls = nulls_of(condition);
    for (size_t i = 0; i < count; i++) {
        taken[i] = undecided[i] & values[i] & ~nulls[i];
        undecided[i] ^= taken[i];
    }
}

static rf_status evaluate_case(evaluator *self, step *node, const selection *rows,
                               rf_vector *result) {
    size_t count = rows->count, left = count;
    row_mask undecided = mask_new(self, count, 1), taken = mask_new(self, count, 0);
    *result = vector_of_nulls(self, node->source->type, count);
    step **operand = node->operands, **otherwise = operand + node->source->operand_count - 1;
    rf_vector values;
    for (; operand < otherwise && left > 0; operand += 2) {
        RF_TRY(evaluate_where(self, operand[0], rows, undecided, left, &values));
        take_true_rows(undecided, taken, &values, count);
        size_t taken_count = mask_count(taken, count);
        if (taken_count == 0)
            continue;
        if (taken_count == count)
            return evaluate(self, operand[1], rows, result);
        RF_TRY(evaluate_where(self, operand[1], rows, taken, taken_count, &values));
        blend(result, &values, taken, count);
        left -= taken_count;
    }
    if (left == count)
        return evaluate(self, *otherwise, rows, result);
    if (left > 0) {
        RF_TRY(evaluate_where(self, *otherwise, rows, undecided, left, &values));
        blend(result, &values, undecided, count);
    }
    vector_drop_unused_nulls(result, count);
    return RF_OK;
}

static rf_status evaluate_coalesce(evaluator *self, step *node, const selection *rows,
                                   rf_vector *result) {
    size_t count = rows->count, left = count;
    row_mask missing = mask_new(self, count, 1);
    for (size_t i = 0; i < node->source->operand_count && left > 0; i++) {
        rf_vector values;
        RF_TRY(evaluate_where(self, node->operands[i], rows, missing, left, &values));
        if (left == count && !values.nulls) {
            *result = values;
            return RF_OK;
        }
        if (i == 0)
            *result = vector_of_nulls(self, node->source->type, count);
        blend(result, &values, missing, count);
        memcpy(missing, result->nulls, count);
        left = mask_count(missing, count);
    }
    vector_drop_unused_nulls(result, count);
    return RF_OK;
}

// ---- Steps and batches ----

static rf_status evaluate(evaluator *self, step *node, const selection *rows, rf_vector *result) {
    expression_kind kind = node->source->kind;
    if (kind == EXPRESSION_CONSTANT || rows->count == 0) {
        *result = kind == EXPRESSION_CONSTANT ? repeat_constant(self, node, rows->count)
                                              : vector_new(&self->scratch, node->source->type, 0);
        return RF_OK;
    }
    if (recall(self, node, rows, result))
        return RF_OK;
    if (kind == EXPRESSION_CALL || node->lambda)
        RF_TRY(evaluate_call(self, node, rows, result));
    else if (kind == EXPRESSION_CASE)
        RF_TRY(evaluate_case(self, node, rows, result));
    else if (kind == EXPRESSION_COALESCE)
        RF_TRY(evaluate_coalesce(self, node, rows, result));
    else
        RF_TRY(evaluate_logic(self, node, rows, result));
    result->type = node->source->type;
    node->values = *result;
    node->known_in = rows->id;
    return RF_OK;
}

evaluator *evaluator_new(const expression *const *expressions, size_t count) {
    evaluator *self = NEW(evaluator);
    self->roots = steps_compile(&self->arena, expressions, count);
    self->results = ARENA_ARRAY(&self->arena, rf_vector, count);
    self->count = count;
    self->most_rows = BATCH_ROWS;
    return self;
}

void evaluator_free(evaluator *evaluator) {
    if (!evaluator)
        return;
    arena_release(&evaluator->arena);
    arena_release(&evaluator->scratch);
    memory_free(evaluator);
}

// The values of the rows up to `self->end`.
static rf_batch evaluate_batch(evaluator *self, const rf_batch *input, size_t size_goal,
                               rf_error *error) {
    arena_reset(&self->scratch);
    self->input = input;
    self->size_goal = size_goal;
    self->end = input->count;
    self->failure = NULL;
    self->error = error;
    selection all = select_rows(self, NULL, NULL, input->count);
    for (size_t i = 0; i < self->count; i++)
        (void)evaluate(self, self->roots[i], &all, &self->results[i]); // only a guess fails
    return (rf_batch){self->results, self->count, self->end, input->position};
}

rf_status evaluator_run(evaluator *evaluator, const rf_batch *input, rf_batch *output,
                        rf_error *error) {
    *output = evaluate_batch(evaluator, input, SIZE_MAX, error);
    if (evaluator->failure)
        *error = *evaluator->failure;
    return evaluator->failure ? RF_FAILED : RF_OK;
}

// The values of as many first rows as fit in a batch's bytes.
static rf_batch evaluate_some(evaluator *self, rf_batch rows, rf_error *error) {
    rows.count = MIN(rows.count, self->most_rows);
    rf_batch values = evaluate_batch(self, &rows, budget_batch_bytes(), error);
    if (values.count < rows.count)
        self->most_rows = MAX(values.count, 1);
    else if (arena_used(&self->scratch) < self->size_goal / 2)
        self->most_rows = MIN(MAX(self->most_rows, 2 * values.count), BATCH_ROWS);
    return values;
}

rf_status evaluator_feed(evaluator *evaluator, const rf_batch *input, value_receiver receive,
                         void *context, rf_error *error) {
    rf_arena slices = {0};
    rf_error failure;
    rf_status status = RF_OK;
    size_t end = input->count;
    for (size_t first = 0; status == RF_OK && first < end; arena_reset(&slices)) {
        rf_batch rows = first ? batch_slice(&slices, input, first, end - first) : *input;
        rf_batch values = evaluate_some(evaluator, rows, error);
        if (evaluator->failure) {
            failure = *evaluator->failure;
            end = failure.row += (uint32_t)first;
        }
        rows.count = values.count;
        status = rows.count > 0 ? receive(context, &rows, &values) : RF_OK;
        if (status == RF_FAILED)
            error->row += (uint32_t)first;
        first += rows.count;
    }
    arena_release(&slices);
    if (status != RF_OK || end == input->count)
        return status;
    *error = failure;
    return RF_FAILED;
}

rf_status expression_fold(const expression *constant, rf_arena *arena, rf_value *value,
                          rf_error *error) {
    evaluator *single = evaluator_new(&constant, 1);
    rf_batch result;
    rf_status status = evaluator_run(single, &(rf_batch){.count = 1}, &result, error);
    if (status == RF_OK) {
        rf_value found = vector_get(&result.columns[0], 0);
        *value = value_copy(arena, constant->type, &found);
    }
    evaluator_free(single);
    return status;
}
