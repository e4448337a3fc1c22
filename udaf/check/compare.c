// No fixed tolerance suits both joules and light years, or a result that cancels to nothing. So
// where answers differ, their recipes run again under other rounding modes. How far that moves a
// number is its noise, and a difference must stand well above it.
#include "udaf/check/compare.h"

#include "udaf/function/host.h"

#include <fenv.h>
#include <math.h>
#include <xxhash.h>

// Shares of a number that may be lost with no sign of noise, and multiples of the noise.
#define GENERIC_SHARE 1e-9
#define LUCKY_SHARE 1e-6
#define NOISE_MARGIN 64.0
#define LUCKY_MARGIN 1e8 // for one row, and less for more: few roundings may all cancel

// Over more rows than this, a correct product may overflow in one order and not in another.
enum { ROWS_THAT_MAY_OVERFLOW = 20, MANY_ROWS = 2000, VARIANTS_FOR_MANY_ROWS = 3 };

// An answer taken apart.
typedef struct {
    rf_bytes numbers; // its doubles, with -NAN for NULL
    uint64_t rest;    // a hash of all else
    bool is_null;
} flat_answer;

static void flatten_value(flat_answer *flat, const rf_type *type, const rf_value *value) {
    uint64_t seed = flat->rest + 1;
    if (type->kind == RF_DOUBLE) {
        double number = value->is_null ? -NAN : isnan(value->real) ? NAN : value->real;
        flat->rest = seed;
        bytes_append(&flat->numbers, &number, sizeof number);
    } else if (value->is_null) {
        flat->rest = XXH3_64bits_withSeed("NULL", 4, ~seed);
    } else if (type_is_nested(type)) {
        flat->rest = XXH3_64bits_withSeed(&value->items.count, sizeof(size_t), seed);
        for (size_t i = 0; i < value->items.count; i++)
            flatten_value(flat, type_of_item(type, i), &value->items.values[i]);
    } else if (type->kind == RF_STRING) {
        flat->rest = XXH3_64bits_withSeed(value->text.data, value->text.length, seed);
    } else {
        flat->rest = XXH3_64bits_withSeed(value, type_width(type), seed);
    }
}

// All errors count as one answer.
static flat_answer flatten(const answer *given) {
    flat_answer flat = {.is_null = given->kind == ANSWER_VALUE && given->value.is_null};
    if (given->kind == ANSWER_VALUE)
        flatten_value(&flat, given->type, &given->value);
    return flat;
}

static size_t number_count(const flat_answer *flat) { return flat->numbers.size / sizeof(double); }

static double number_at(const flat_answer *flat, size_t i) {
    return ((const double *)flat->numbers.data)[i];
}

static bool are_identical(const flat_answer *a, const flat_answer *b) {
    return a->rest == b->rest && text_equal(bytes_text(&a->numbers), bytes_text(&b->numbers));
}

typedef struct {
    const answer *given;
    flat_answer flat;
    const flat_answer *usual; // what its recipe gives: `flat`, unless ranks gave that
    double *noise;            // for each number
    bool jumps;               // rounding changed more than its numbers
    bool lacks_spread;        // the rows do
} side;

static flat_answer run_again(comparison *state, const char *recipe, const trial *attempt,
                             int rounding) {
    rf_arena arena = {0};
    answer again;
    recipe_run(recipe, attempt, rounding, &state->progress, &arena, &again);
    flat_answer flat = flatten(&again);
    arena_release(&arena);
    return flat;
}

static void add_noise(side *of, flat_answer rounded) {
    of->jumps |= rounded.rest != of->usual->rest;
    bool lines_up = rounded.rest == of->usual->rest && rounded.rest == of->flat.rest;
    for (size_t i = 0; lines_up && i < number_count(&rounded); i++) {
        double usual = number_at(of->usual, i), moved = number_at(&rounded, i);
        // Rounding down turns an overflow into the largest double, which says nothing.
        if (!isfinite(usual) && of->given->exceptions & FE_OVERFLOW)
            continue;
        if (moved != usual && !(isnan(moved) && isnan(usual)))
            of->noise[i] =
                isfinite(moved - usual) ? fmax(of->noise[i], fabs(moved - usual)) : INFINITY;
    }
    bytes_release(&rounded.numbers);
}

static bool left_the_range(const trial *attempt, const side sides[2], double a, double b) {
    int exceptions = sides[0].given->exceptions;
    if (attempt->count > ROWS_THAT_MAY_OVERFLOW || attempt->copies > 1)
        exceptions |= sides[1].given->exceptions;
    return exceptions & (FE_OVERFLOW | FE_UNDERFLOW) && !(isnormal(a) && isnormal(b));
}

// Where a column's values are all the same, a spread is 0 in one order and a rounding error in
// another, and whatever is divided by it can be anything.
static bool has_no_spread(const trial *attempt) {
    for (size_t i = 0; i < attempt->table.column_count; i++) {
        const rf_vector *column = &attempt->table.columns[i];
        size_t alike = 0, shown = 0;
        rf_value first = NULL_VALUE;
        for (size_t at = 0; at < attempt->count && alike == shown; at++) {
            if (!trial_shows_row(attempt, attempt->rows[at]))
                continue;
            rf_value value = vector_get(column, attempt->rows[at]);
            first = shown++ ? first : value;
            alike += value_compare(column->type, &first, &value) == 0;
        }
        if (type_is_number(column->type) && !attempt->constants[i] && alike == shown &&
            shown * attempt->copies > 1)
            return true;
    }
    return false;
}

static bool rounds(const side sides[2]) {
    return (sides[0].given->exceptions | sides[1].given->exceptions) & FE_INEXACT;
}

static bool numbers_are_close(const trial *attempt, const side sides[2], size_t i) {
    double a = number_at(&sides[0].flat, i), b = number_at(&sides[1].flat, i);
    if (a == b || (isnan(a) && isnan(b) && signbit(a) == signbit(b)) ||
        left_the_range(attempt, sides, a, b))
        return true;
    bool is_blank = a == 0 || b == 0 || isnan(a) || isnan(b) || attempt->copies > 1;
    if (rounds(sides) && (attempt->values == VALUES_HARSH || (is_blank && sides[0].lacks_spread)))
        return true;
    double own_noise = sides[0].noise[i], noise = own_noise + sides[1].noise[i];
    if (!isfinite(a - b))
        return isinf(noise);
    double gap = fabs(a - b), size = fmax(fabs(a), fabs(b));
    // Here plain `update` shows how many digits can be had, so a merge that is itself noisy, as
    // one through a float is, has no excuse.
    if (attempt->values == VALUES_GENERIC && own_noise < LUCKY_SHARE * fabs(a))
        return gap <= GENERIC_SHARE * size || gap <= NOISE_MARGIN * own_noise;
    double margin = fmax(NOISE_MARGIN, LUCKY_MARGIN / (double)(attempt->count + 1));
    return gap <= LUCKY_SHARE * size || gap <= margin * noise;
}

static bool is_small(const trial *attempt) {
    return attempt->values == VALUES_SMALL && attempt->copies == 1;
}

// A rounded mean may land on either side of a half. But a count that only `merge` takes through a
// float is a fault.
static bool may_jump(const comparison *state, const trial *attempt, const side sides[2]) {
    bool is_usual = state->rounds_to_steps || is_small(attempt);
    return (sides[0].jumps && attempt->copies == 1) ||
           (is_usual && (sides[0].jumps || sides[1].jumps));
}

static bool sides_are_close(const comparison *state, const trial *attempt, const side sides[2]) {
    bool close = sides[0].flat.rest == sides[1].flat.rest;
    for (size_t i = 0; close && i < number_count(&sides[0].flat); i++)
        close = numbers_are_close(attempt, sides, i);
    // As a line through points with one x is NULL as a whole.
    bool lost_numbers = number_count(&sides[0].flat) != number_count(&sides[1].flat) &&
                        (sides[0].flat.is_null || sides[1].flat.is_null);
    return close || may_jump(state, attempt, sides) ||
           (lost_numbers && rounds(sides) &&
            (sides[0].lacks_spread || attempt->values == VALUES_HARSH));
}

static bool rounding_explains(comparison *state, const law *rule, const trial *attempt,
                              side sides[2]) {
    rf_arena arena = {0};
    for (size_t i = 0; i < 2; i++)
        sides[i].noise = ARENA_ARRAY(&arena, double, number_count(&sides[i].flat));
    sides[0].lacks_spread = has_no_spread(attempt);
    bool close = sides_are_close(state, attempt, sides);
    int variants = attempt->count > MANY_ROWS ? VARIANTS_FOR_MANY_ROWS : ROUNDING_VARIANTS;
    bool needs_noise = rounds(sides) && !close;
    state->is_measuring = true;
    for (int run = 0; needs_noise && !close && run < 2 * variants; run++) {
        add_noise(&sides[run % 2], run_again(state, rule->recipes[run % 2], attempt, 1 + run / 2));
        close = sides_are_close(state, attempt, sides);
    }
    // Memory that is not set, or a static variable, must not pass for noise.
    for (size_t i = 0; needs_noise && close && i < 2; i++) {
        flat_answer again = run_again(state, rule->recipes[i], attempt, ROUNDING_USUAL);
        close = are_identical(&again, sides[i].usual);
        bytes_release(&again.numbers);
    }
    state->is_measuring = false;
    state->rounds_to_steps |=
        close && is_small(attempt) && sides[0].flat.rest != sides[1].flat.rest;
    arena_release(&arena);
    return close;
}

static bool author_agrees(comparison *state, const trial *attempt, const answer given[2]) {
    for (size_t i = 0; i < 2; i++)
        if (given[i].kind != ANSWER_VALUE || given[i].value.is_null)
            return false;
    rf_arena arena = {0};
    uint32_t *shown = ARENA_ARRAY(&arena, uint32_t, attempt->count);
    size_t count = 0;
    for (size_t i = 0; i < attempt->count; i++)
        if (trial_shows_row(attempt, attempt->rows[i]))
            shown[count++] = attempt->rows[i];
    rf_rows rows = {batch_gather(&arena, &attempt->table, shown, count).columns, count,
                    (int64_t)attempt->copies};
    rf_error ignored;
    host_call host = {.bound = attempt->function, .error = &ignored, .arena = &arena};
    state->progress.callback = "agree";
    state->progress.work += 20 * count;
    bool agrees = attempt->function->function->agree(host_enter(&host, "agree"), &rows,
                                                     &given[0].value, &given[1].value);
    agrees &= host_leave(&host, RF_OK) == RF_OK;
    state->progress.callback = NULL;
    arena_release(&arena);
    return agrees;
}

static likeness compare_sides(comparison *state, const law *rule, const trial *attempt,
                              const answer given[2], side sides[2]) {
    const rf_function *function = attempt->function->function;
    bool is_random = function->flags & RF_NONDETERMINISTIC;
    if (are_identical(&sides[0].flat, &sides[1].flat))
        return ANSWERS_IDENTICAL;
    if (function->agree && (is_random || !(rule->flags & LAW_EXACT)))
        return author_agrees(state, attempt, given) ? ANSWERS_AGREED : ANSWERS_DIFFERENT;
    if (is_random)
        return given[0].kind == given[1].kind ? ANSWERS_AGREED : ANSWERS_DIFFERENT;
    return rounding_explains(state, rule, attempt, sides) ? ANSWERS_ROUNDED : ANSWERS_DIFFERENT;
}

// Where the second answer did not come from its recipe, `stand_in` is the one that did.
static likeness compare(comparison *state, const law *rule, const trial *attempt,
                        const answer given[2], const flat_answer *stand_in) {
    side sides[2] = {
        {&given[0], flatten(&given[0]), .usual = &sides[0].flat},
        {&given[1], flatten(&given[1]), .usual = stand_in ? stand_in : &sides[1].flat}};
    likeness found = compare_sides(state, rule, attempt, given, sides);
    bytes_release(&sides[0].flat.numbers);
    bytes_release(&sides[1].flat.numbers);
    return found;
}

likeness answers_compare(comparison *state, const law *rule, const trial *attempt,
                         const answer given[2]) {
    return compare(state, rule, attempt, given, NULL);
}

// As far as rounding goes, a tree of merges stands in for the ranks'.
likeness result_compare(const trial *attempt, const rf_value *result) {
    static const law as_ranks_do = {.recipes = {PLAIN_RECIPE, "t"}};
    comparison state = {.rounds_to_steps = true};
    rf_arena arena = {0};
    answer given[2];
    for (size_t i = 0; i < 2; i++)
        recipe_run(as_ranks_do.recipes[i], attempt, ROUNDING_USUAL, &state.progress, &arena,
                   &given[i]);
    flat_answer tree = flatten(&given[1]);
    given[1].kind = ANSWER_VALUE;
    given[1].type = attempt->function->call.result_type;
    given[1].value = *result;
    likeness found = compare(&state, &as_ranks_do, attempt, given, &tree);
    bytes_release(&tree.numbers);
    arena_release(&arena);
    return found;
}
