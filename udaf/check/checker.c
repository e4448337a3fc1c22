// Searches for a failing trial, from few rows to many, then shrinks it and words the verdict.
#include "udaf/check/checker.h"

#include "udaf/base/clock.h"
#include "udaf/base/random.h"
#include "udaf/check/trial.h"
#include "udaf/function/signature.h"
#include "udaf/text/print.h"

enum { CALLS_PER_OVERLOAD = 12, ROWS_PER_TABLE = 400, MOST_ROWS_SHOWN = 20 };

// In CPU seconds, so that a busy machine does not shorten the search.
#define SECONDS_PER_STAGE 0.2
#define SECONDS_TO_HANG 1.5
#define SECONDS_TO_HANG_AGAIN 0.25
#define SECONDS_TO_SHRINK 1.5

// Small sets of rows come first and most often: they are quick, and show most faults.
static const struct {
    size_t most_rows, samples;
} stages[] = {{0, 12}, {2, 250}, {3, 250}, {5, 150}, {20, 40}, {300, 4}, {TRIAL_MOST_ROWS, 1}};

typedef struct {
    const bound_function *function;
    rf_batch table;
    bool is_hard_to_read; // so its rows are left out of the smallest trials
} subject;

typedef struct {
    rf_arena arena;
    const check_options *options;
    uint64_t random;
    subject *subjects;
    size_t subject_count, own_row_count;
    trial_log log;
} search;

static void add_made_up_rows(search *self, const sample_call *call) {
    for (value_style style = 0; style < STYLE_COUNT; style++)
        if (style != STYLE_EXTREME || self->options->tries_extremes)
            ARENA_APPEND(
                &self->arena, self->subjects, self->subject_count,
                (subject){call->function,
                          sample_rows(&self->arena, call, style, ROWS_PER_TABLE, &self->random),
                          style == STYLE_ROUGH});
}

// Neighbouring rows of real data tend to be alike, so some trials take a run of them.
static void draw_rows(search *self, trial *attempt, size_t count) {
    uint64_t *random = &self->random;
    size_t available = attempt->table->count, start = random_below(random, available);
    bool takes_a_run = random_below(random, 4) == 0;
    for (size_t i = 0; i < count; i++)
        attempt->rows.rows[i] =
            (uint32_t)(takes_a_run ? (start + i) % available : random_below(random, available));
    size_t first_cut = count < 2 ? 0 : 1 + random_below(random, count - 1);
    attempt->rows.count = attempt->rows.part_ends[2] = count;
    attempt->rows.part_ends[0] = first_cut;
    attempt->rows.part_ends[1] = first_cut + (count - first_cut + 1) / 2 - (count - first_cut == 1);
}

static bool try_rules(trial_log *log, bool of_order) {
    trial *attempt = &log->latest;
    const rf_function *function = attempt->function->function;
    for (size_t i = 0; i < (function->update ? check_rule_count : ROW_FUNCTION_RULES); i++) {
        attempt->rule = &check_rules[i];
        if ((attempt->rule->excused_by != 0) == of_order &&
            !(function->flags & attempt->rule->excused_by) &&
            recipe_has_rows(attempt->rule->recipe, &attempt->rows) && !trial_run(log))
            return false;
    }
    return true;
}

static void run_stages(search *self, trial_log *log, bool of_order) {
    size_t next = 0;
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++) {
        double deadline = clock_cpu_seconds() + SECONDS_PER_STAGE;
        size_t most = stages[stage].most_rows;
        bool is_slow = false;
        for (size_t i = 0; i < stages[stage].samples && !is_slow; i++) {
            const subject *chosen = &self->subjects[next++ % self->subject_count];
            if (chosen->is_hard_to_read && most <= TRIAL_PARTS)
                continue;
            log->latest.function = chosen->function;
            log->latest.table = &chosen->table;
            draw_rows(self, &log->latest, most - random_below(&self->random, most / 4 + 1));
            if (!try_rules(log, of_order))
                return;
            is_slow = clock_cpu_seconds() > deadline;
        }
        // A function that is this slow could be taken for hung on many more rows.
        if (is_slow && most >= MOST_ROWS_SHOWN)
            return;
    }
}

// Most faults also make the order matter, and declaring that would only hide them. So it comes
// last.
static void search_for_failure(trial_log *log, void *context) {
    run_stages(context, log, false);
    if (!log->failed)
        run_stages(context, log, true);
}

static void run_latest(trial_log *log, void *context) {
    (void)context;
    trial_run(log);
}

static void drop_rows(trial_rows *rows, size_t first, size_t count) {
    memmove(rows->rows + first, rows->rows + first + count,
            (rows->count - first - count) * sizeof rows->rows[0]);
    rows->count -= count;
    for (size_t part = 0; part < TRIAL_PARTS; part++)
        if (rows->part_ends[part] > first)
            rows->part_ends[part] -= MIN(count, rows->part_ends[part] - first);
}

// Drops runs of rows, of halving lengths, for as long as the trial still fails in the same way.
static void shrink(trial_log *log) {
    double deadline = clock_seconds() + SECONDS_TO_SHRINK;
    for (size_t run = log->latest.rows.count; run > 0;) {
        bool shrank = false;
        for (size_t first = 0;
             first + run <= log->latest.rows.count && clock_seconds() < deadline;) {
            trial_log smaller = *log;
            drop_rows(&smaller.latest.rows, first, run);
            if (recipe_has_rows(log->latest.rule->recipe, &smaller.latest.rows) &&
                trials_isolate(&smaller, SECONDS_TO_HANG_AGAIN, run_latest, NULL) &&
                smaller.failed && smaller.broke_down == log->broke_down) {
                *log = smaller;
                shrank = true;
            } else {
                first += run;
            }
        }
        run = run == 1 && shrank ? 1 : run / 2;
    }
}

static void print_rows(rf_arena *arena, const trial *attempt, rf_bytes *report) {
    signature declared;
    rf_error ignored;
    if (signature_parse(arena, attempt->function->function, &declared, &ignored) != RF_OK)
        return;
    size_t count = attempt->rows.count;
    if (count > 0)
        bytes_printf(report, "  on %zu row%s:\n", count, count == 1 ? "" : "s");
    for (size_t row = 0; row < MIN(count, MOST_ROWS_SHOWN); row++) {
        bytes_printf(report, "    row %zu:", row + 1);
        for (size_t i = 0; i < attempt->table->column_count; i++) {
            const rf_vector *column = &attempt->table->columns[i];
            rf_value value = vector_get(column, attempt->rows.rows[row]);
            bytes_printf(report, "%s %s = ", i ? "," : "", signature_argument(&declared, i)->name);
            if (value.is_null)
                bytes_append_string(report, "NULL");
            else
                print_json(report, column->type, &value);
        }
        bytes_append_char(report, '\n');
    }
    if (count > MOST_ROWS_SHOWN)
        bytes_printf(report, "    and %zu more\n", count - MOST_ROWS_SHOWN);
}

static void print_failure(rf_arena *arena, const trial_log *log, rf_bytes *report) {
    const trial *attempt = &log->latest;
    bytes_printf(report, "  %s\n",
                 log->broke_down ? log->answers[log->side] : attempt->rule->finding);
    print_rows(arena, attempt, report);
    for (int side = log->broke_down ? log->side : PLAIN_SIDE; side <= log->side; side++) {
        const char *recipe = side == PLAIN_SIDE ? PLAIN_RECIPE : attempt->rule->recipe;
        const char *steps = recipe_describe(arena, recipe, attempt->function, &attempt->rows);
        if (log->broke_down)
            bytes_printf(report, "  during %s\n", steps);
        else
            bytes_printf(report, "  %s gives %s\n", steps, log->answers[side]);
    }
    if (!log->broke_down)
        bytes_printf(report, "  hint: %s\n", attempt->rule->hint);
}

static void print_success(const search *self, rf_bytes *report) {
    const trial_log *log = &self->log;
    bytes_printf(report, "  %zu trials", log->trials);
    if (self->own_row_count > 0)
        bytes_printf(report, ", on %zu of the job's rows and on made-up ones", self->own_row_count);
    if (log->latest.function->function->flags & RF_NONDETERMINISTIC)
        bytes_append_string(report, ": no crash; results are declared nondeterministic\n");
    else if (log->rounds)
        bytes_append_string(report, ": equal up to rounding, but not bit-identical\n"
                                    "  note: the last digits may depend on the rank count; adding "
                                    "with rf_sum makes sums exact\n");
    else
        bytes_append_string(report, ": bit-identical\n");
    if (!log->varies)
        bytes_append_string(report,
                            "  note: every trial gave the same answer, so the rows may miss "
                            "its branches; check a job that uses it\n");
}

#define OWN_ARGUMENTS_HINT "give the arguments with --call 'f(x, 10)', or check a job that uses it"

static rf_status search_and_report(search *self, const char *title, rf_bytes *report, bool *passed,
                                   rf_error *error) {
    trial_log *log = &self->log;
    if (!trials_isolate(log, SECONDS_TO_HANG, search_for_failure, self))
        return error_from_errno(error, "cannot start a process to check %s in", title);
    bool was_refused = !log->failed && log->errors * 10 > log->trials * 9;
    *passed &= !log->failed && !was_refused;
    bytes_printf(report, "%s %s\n", log->failed || was_refused ? "FAILED" : "ok", title);
    if (log->failed) {
        shrink(log);
        print_failure(&self->arena, log, report);
    } else if (was_refused) {
        bytes_printf(report, "  not checked, since nearly all rows give %s\n  hint: %s\n",
                     log->answers[RULE_SIDE], OWN_ARGUMENTS_HINT);
    } else {
        print_success(self, report);
    }
    return RF_OK;
}

rf_status check_overload(const function_entry *entry, size_t overload, const check_options *options,
                         rf_bytes *report, bool *passed, rf_error *error) {
    search self = {.options = options, .random = options->seed};
    const char *title = function_signature(&self.arena, entry->name, entry->overloads[overload]);
    for (size_t i = 0; i < CALLS_PER_OVERLOAD; i++) {
        sample_call call;
        if (sample_bind(&self.arena, entry, overload, &self.random, &call, error) == RF_OK)
            add_made_up_rows(&self, &call);
    }
    rf_status status = RF_OK;
    if (self.subject_count > 0) {
        status = search_and_report(&self, title, report, passed, error);
    } else {
        *passed = false;
        bytes_printf(
            report,
            "FAILED %s\n  not checked, since it refuses all made-up arguments: %s\n  hint: %s\n",
            title, error->message, OWN_ARGUMENTS_HINT);
    }
    arena_release(&self.arena);
    return status;
}

rf_status check_call(const sample_call *call, const rf_batch *rows, const check_options *options,
                     rf_bytes *report, bool *passed, rf_error *error) {
    search self = {.options = options, .random = options->seed, .own_row_count = rows->count};
    // The job's own rows come first, and get as many trials as the made-up ones.
    for (size_t i = 0; rows->count > 0 && i < STYLE_EXTREME; i++)
        ARENA_APPEND(&self.arena, self.subjects, self.subject_count,
                     (subject){call->function, *rows, false});
    add_made_up_rows(&self, call);
    const bound_function *function = call->function;
    const char *title = function_signature(&self.arena, function->name, function->function);
    rf_status status = search_and_report(&self, title, report, passed, error);
    arena_release(&self.arena);
    return status;
}
