// Makes up calls.
#include "udaf/check/sample_calls.h"

#include "udaf/check/sample_rows.h"
#include "udaf/function/cast.h"
#include "udaf/function/signature.h"

#include <math.h>

enum { MOST_CALLS = 48, BIND_ATTEMPTS = 150 };
#define LARGEST_BUFFER (4 * MIB)

typedef struct {
    rf_arena *arena;
    const dictionary *known;
    uint64_t random;
    bool is_large;
} caller;

static const rf_type *sample_type(caller *self, const type_pattern *pattern,
                                  const rf_type *common) {
    const rf_type *bigint = type_of(RF_BIGINT), *string = type_of(RF_STRING);
    const rf_type *types[] = {
        bigint,
        type_of(RF_DOUBLE),
        string,
        type_of(RF_DATE),
        type_of(RF_TIMESTAMP),
        type_of(RF_BOOLEAN),
        type_decimal(one_in(&self->random, 2) ? 9 : DECIMAL_MAX_PRECISION, 2),
        type_array(self->arena, string),
        type_struct(self->arena, (rf_column[]){{"n", bigint}, {"s", string}}, 2),
        type_map(self->arena, string, bigint)};
    if (pattern->form == PATTERN_EXACT)
        return pattern->type;
    if (pattern->form == PATTERN_T || pattern->form == PATTERN_ARRAY_OF_T)
        return pattern->form == PATTERN_T ? common : type_array(self->arena, common);
    for (size_t i = 0; pattern->form == PATTERN_KIND && i < COUNT_OF(types); i++)
        if (types[i]->kind == pattern->kind)
            return types[i];
    return types[random_below(&self->random, COUNT_OF(types) - 1)]; // a MAP has no order
}

// Precisions lie near 12, capacities at and past the powers of two.
static int64_t sample_count(caller *self) {
    uint64_t *random = &self->random;
    if (!self->is_large)
        return PICK(random, (const int[]){0, 1, 2, 2, 3, 3, 4, 5, 8, 10, 100, -1});
    if (one_in(random, 3))
        return 4 + (int64_t)random_below(random, 17);
    if (one_in(random, 3))
        return PICK(random, (const int[]){25, 50, 100, 200, 300, 1000, 5000, 10000, 100000});
    return (INT64_C(16) << random_below(random, 13)) + PICK(random, (const int[]){0, 0, 1, 7, -1});
}

// Counts, fractions and bounds, as people give them.
static rf_value sample_constant(caller *self, const rf_type *type) {
    static const double small[] = {0, 0.03125, 0.25, 0.5, 0.75, 1, 2, 10, 100, -5};
    static const double large[] = {0, 0.001, 0.01, 0.05, 0.1, 0.5, 0.9, 0.99, 1, 1e3, 1e6, -1e3};
    uint64_t *random = &self->random;
    const dictionary *known = self->known;
    if (type->kind == RF_BIGINT)
        return (rf_value){.bigint = sample_count(self)};
    if (type->kind == RF_DOUBLE)
        return (rf_value){.real = self->is_large ? PICK(random, large) : PICK(random, small)};
    if (type->kind == RF_STRING && known->word_count > 0 && one_in(random, 2))
        return (rf_value){.text = known->words[random_below(random, known->word_count)]};
    if (type->kind != RF_ARRAY)
        return sample_small_value(self->arena, type, random);
    size_t count = 1 + random_below(random, self->is_large ? 12 : 3);
    rf_value *items = ARENA_ARRAY(self->arena, rf_value, count);
    bool ascends = one_in(random, 2); // as the edges of bins do
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        items[kept] = sample_constant(self, type->children[0]);
        kept += !ascends || kept == 0 ||
                value_compare(type->children[0], &items[kept - 1], &items[kept]) < 0;
    }
    return (rf_value){.items = {items, kept}};
}

// Neighbouring constants of one type are most often the ends of a range.
static void order_ranges(function_argument *arguments, size_t count) {
    for (size_t i = 1; i < count; i++) {
        function_argument *low = &arguments[i - 1], *high = &arguments[i], swapped = *low;
        if (low->constant && high->constant && low->type == high->type &&
            value_compare(low->type, low->constant, high->constant) > 0) {
            *low = *high;
            *high = swapped;
        }
    }
}

static size_t sample_argument_count(caller *self, const signature *declared) {
    size_t optional = declared->count - declared->required_count;
    if (declared->last_repeats && self->is_large)
        optional += (size_t)exp2(2 + 4.5 * random_fraction(&self->random));
    else if (declared->last_repeats)
        optional += 4;
    return declared->required_count + random_below(&self->random, optional + 1);
}

static rf_status try_to_bind(caller *self, const function_entry *entry, const signature *declared,
                             sample_call *call, rf_error *error) {
    size_t count = sample_argument_count(self, declared);
    const rf_type *common = sample_type(self, &(type_pattern){.form = PATTERN_ANY}, NULL);
    function_argument *arguments = ARENA_ARRAY(self->arena, function_argument, count);
    for (size_t i = 0; i < count; i++) {
        const declared_argument *argument = signature_argument(declared, i);
        arguments[i].type = sample_type(self, &argument->pattern, common);
        if (argument->is_constant) {
            rf_value constant = sample_constant(self, arguments[i].type);
            arguments[i].constant = arena_copy(self->arena, &constant, sizeof constant);
        }
    }
    if (!one_in(&self->random, 8))
        order_ranges(arguments, count);
    RF_TRY(function_bind(self->arena, entry, arguments, count, &call->function, error));
    if (call->function->call.buffer_size > MAX(LARGEST_BUFFER, entry->overloads[0]->buffer_size) &&
        self->is_large)
        return error_set(error, "its buffer is too large to try");
    const rf_value **constants = ARENA_ARRAY(self->arena, const rf_value *, count);
    call->constants = constants;
    for (size_t i = 0; i < count; i++) {
        if (!arguments[i].constant)
            continue;
        rf_value *cast = ARENA_NEW(self->arena, rf_value);
        constants[i] = cast;
        RF_TRY(cast_value(self->arena, arguments[i].type, arguments[i].constant,
                          call->function->call.argument_types[i], cast, error));
    }
    return RF_OK;
}

static bool calls_are_equal(const sample_call *a, const sample_call *b) {
    const rf_call *left = &a->function->call, *right = &b->function->call;
    bool equal = left->argument_count == right->argument_count;
    for (size_t i = 0; equal && i < left->argument_count; i++)
        equal = type_equal(left->argument_types[i], right->argument_types[i]) &&
                (!a->constants[i] ||
                 value_compare(left->argument_types[i], a->constants[i], b->constants[i]) == 0);
    return equal;
}

sample_call *sample_calls(rf_arena *arena, const function_entry *entry, size_t overload,
                          const dictionary *known, uint64_t seed, bool only_small, size_t *count,
                          rf_error *error) {
    function_entry alone = *entry;
    alone.overloads += overload;
    alone.count = 1;
    signature declared;
    *count = 0;
    if (signature_parse(arena, alone.overloads[0], &declared, error) != RF_OK)
        return NULL;
    sample_call *calls = ARENA_ARRAY(arena, sample_call, MOST_CALLS);
    caller self = {arena, known, seed, false};
    // What a scalar or table function makes of a large count is its own affair.
    for (size_t i = 0; i < (alone.overloads[0]->update && !only_small ? MOST_CALLS : SMALL_CALLS);
         i++) {
        self.is_large = i >= SMALL_CALLS;
        bool is_new = false;
        for (int attempt = 0; attempt < BIND_ATTEMPTS && !is_new; attempt++) {

            is_new = try_to_bind(&self, &alone, &declared, &calls[*count], error) == RF_OK;
            attempt += is_new * 10; // a function may have few calls
            for (size_t earlier = 0; earlier < *count && is_new; earlier++)
                is_new = !calls_are_equal(&calls[earlier], &calls[*count]);
        }
        *count += is_new;
    }
    return calls;
}

rf_status sample_call_rebind(rf_arena *arena, const sample_call *call, const rf_function *function,
                             const bound_function **bound, rf_error *error) {
    const rf_call *first = &call->function->call;
    function_argument *arguments = ARENA_ARRAY(arena, function_argument, first->argument_count);
    for (size_t i = 0; i < first->argument_count; i++)
        arguments[i] = (function_argument){first->argument_types[i], call->constants[i]};
    function_entry entry = {.name = call->function->name, .overloads = &function, .count = 1};
    return function_bind(arena, &entry, arguments, first->argument_count, bound, error);
}
