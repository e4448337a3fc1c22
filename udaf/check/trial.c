// Runs a trial's recipes, and decides what counts as a failure.
#include "udaf/check/trial.h"

#include "udaf/text/print.h"
#include "udaf/text/utf8.h"

#include <malloc.h>
#include <stdio.h>
#include <xxhash.h>

// Small values do not overflow in this many rows. An error in more is not worth comparing.
enum { FEW_ROWS = 20, ROWS_OF_ERRORS = 300 };

typedef struct {
    const trial *attempt;
    coverage *traces;
    trial_log *log;
    rf_arena arenas[2];
    answer given[2];
    const char *first_recipe; // that given[0] came from
} trial_state;

static void print_answer(rf_bytes *text, const answer *given) {
    if (given->kind != ANSWER_VALUE)
        bytes_printf(text, "%s%s", given->kind == ANSWER_ERROR ? "the error: " : "",
                     given->error.message);
    else if (given->value.is_null)
        bytes_append_string(text, "NULL");
    else
        print_json(text, given->type, &given->value);
}

// Of long answers, the stretch where they first differ.
static void log_answers(trial_state *self) {
    enum { SHOWN = 200, BEFORE_DIFFERENCE = 60 };
    rf_bytes texts[2] = {0};
    for (int side = 0; side <= self->log->side; side++)
        print_answer(&texts[side], &self->given[side]);
    size_t same = 0;
    while (same < MIN(texts[0].size, texts[1].size) && texts[0].data[same] == texts[1].data[same])
        same++;
    for (int side = 0; side < 2; side++) {
        const char *text = bytes_string(&texts[side]);
        size_t start = same < SHOWN - BEFORE_DIFFERENCE ? 0 : same - BEFORE_DIFFERENCE;
        size_t end = MIN(start + SHOWN, texts[side].size);
        while (start < end && utf8_is_continuation(text[start]))
            start++;
        while (end > start && utf8_is_continuation(text[end]))
            end--;
        snprintf(self->log->answers[side], ANSWER_TEXT_SIZE, "%s%.*s%s", start ? "..." : "",
                 (int)(end - start), text + start, end < texts[side].size ? "..." : "");
        bytes_release(&texts[side]);
    }
}

// Large values may be outside what the function is meant for, and then plain `update` overflows.
// An overflow that only merging brings matters if it changes the answer.
static trial_outcome judge_undefined(const trial *attempt, undefined_behaviour found, int side) {
    bool is_plain = side == 0 && attempt->copies == 1;
    bool is_tame =
        attempt->values == VALUES_SMALL && attempt->count <= FEW_ROWS && attempt->copies == 1;
    if (is_tame || (!found.is_overflow && !(is_plain && attempt->values == VALUES_HARSH)))
        return TRIAL_UNDEFINED;
    return is_plain ? TRIAL_REFUSED : TRIAL_PASSED;
}

static trial_outcome run_side(trial_state *self, const law *rule, int side) {
    trial_log *log = self->log;
    answer *given = &self->given[side];
    log->side = side;
    // Memory that is freed or not yet set reads differently on the two sides.
    mallopt(M_PERTURB, side == 0 ? 0x3b : 0xa6);
    arena_release(&self->arenas[side]);
    if (self->traces)
        self->traces->first = (undefined_behaviour){0};
    recipe_run(rule->recipes[side], self->attempt, ROUNDING_USUAL, &log->state.progress,
               &self->arenas[side], given);
    if (given->kind == ANSWER_FAULT || given->kind == ANSWER_TOO_LARGE)
        return given->kind == ANSWER_FAULT ? TRIAL_FAULTED : TRIAL_TOO_LARGE;
    if (self->traces && self->traces->first.what) {
        log->undefined = self->traces->first;
        trial_outcome outcome = judge_undefined(self->attempt, log->undefined, side);
        if (outcome != TRIAL_PASSED)
            return outcome;
    }
    bool is_refused = side == 0 && given->kind == ANSWER_ERROR && self->attempt->copies == 1;
    return is_refused && self->attempt->count > ROWS_OF_ERRORS ? TRIAL_REFUSED : TRIAL_PASSED;
}

// A checked sum of huge numbers of either sign overflows in some orders only.
static bool error_is_excused(const trial_state *self) {
    for (size_t i = 0; i < 2 && self->attempt->values == VALUES_HARSH; i++)
        if (self->given[i].kind == ANSWER_ERROR && !strstr(self->given[i].callback, "serialize"))
            return true;
    return false;
}

static trial_outcome try_law(trial_state *self, const law *rule) {
    trial_log *log = self->log;
    log->rule = rule;
    bool has_first = self->first_recipe && strcmp(self->first_recipe, rule->recipes[0]) == 0;
    self->first_recipe = rule->recipes[0];
    for (int side = has_first; side < 2; side++) {
        trial_outcome outcome = run_side(self, rule, side);
        if (outcome != TRIAL_PASSED)
            return outcome;
    }
    likeness found = answers_compare(&log->state, rule, self->attempt, self->given);
    if (found == ANSWERS_DIFFERENT)
        return error_is_excused(self) ? TRIAL_REFUSED : TRIAL_DIFFERED;
    log->likeness = MAX(log->likeness, found);
    return TRIAL_PASSED;
}

static uint64_t hash_of(const answer *given) {
    rf_bytes bytes = {0};
    value_write(&bytes, given->type, &given->value);
    uint64_t hash = XXH3_64bits(bytes.data, bytes.size);
    bytes_release(&bytes);
    return hash;
}

void trial_run(const trial *attempt, law_choice choice, coverage *traces, trial_log *log) {
    trial_state self = {attempt, traces, .log = log};
    *log = (trial_log){.rule = laws, .state = log->state};
    log->state.is_measuring = false;
    for (const law *rule = laws; rule < laws + law_count && log->outcome == TRIAL_PASSED; rule++)
        if ((!choice.only || rule == choice.only) && (rule->flags & choice.with) == choice.with &&
            !(rule->flags & choice.without) && law_applies(rule, attempt))
            log->outcome = try_law(&self, rule);
    if (log->outcome == TRIAL_PASSED && self.given[0].kind == ANSWER_ERROR)
        log->outcome = TRIAL_REFUSED;
    if (log->outcome == TRIAL_PASSED && self.first_recipe)
        log->answer_hash = hash_of(&self.given[0]);
    else if (trial_failed(log->outcome) || self.given[0].kind == ANSWER_ERROR)
        log_answers(&self);
    arena_release(&self.arenas[0]);
    arena_release(&self.arenas[1]);
}
