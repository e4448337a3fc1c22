// Runs the search in processes of its own, decides what a crash or a delay means, and shrinks a
// failure.
#include "jobs/check/checker.h"

#include "jobs/check/isolate.h"
#include "jobs/check/verdict.h"
#include "udaf/base/memory.h"
#include "udaf/check/sample_calls.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>

// In CPU seconds.
#define SECONDS_TO_HANG 1.5
#define SECONDS_TO_HANG_AGAIN 0.1
#define SECONDS_PER_JOB_ROW 1e-4
#define SECONDS_TO_SHRINK 1.2

#define MADE_UP_MEMORY (512 * MIB)

enum { FEW_ROWS = 20, FEWEST_MERGES = 20 };

typedef struct {
    search search;
    watchdog watch;
    bool stops_before_tracing;
} shared_state;

typedef struct {
    rf_arena arena;
    const check_options *options;
    shared_state *shared;
    search *search;
    const char *source; // NULL where there is none
    traced_build traced;
    const char *why_untraced;
    rf_error *error;
    double shrinking_seconds;
} checker;

// A buffer may grow with the size of a value.
static void limit_memory(const search *state) {
    if (state->job.table.count == 0)
        memory_set_limit(MIN(memory_limit(), memory_used() + MADE_UP_MEMORY));
}

static void search_until_failure(void *context) {
    const checker *self = context;
    search *state = self->search;
    limit_memory(state);
    while (search_next(state, self->shared->stops_before_tracing)) {
        bool is_unlimited = state->takes_all_job_rows && state->plan.source != ROWS_MADE_UP;
        self->shared->watch.round++;
        self->shared->watch.round_seconds =
            SECONDS_TO_HANG * fmax(1, state->seconds / USUAL_SECONDS) +
            (is_unlimited ? SECONDS_PER_JOB_ROW * (double)shape_row_count(&state->plan.shape) : 0);
        search_run(state);
        if (trial_failed(state->log.outcome))
            return;
    }
}

static void log_end(trial_log *log, work_end end) {
    const char *callback = log->state.progress.callback;
    bool is_crash = end.how == WORK_CRASHED;
    log->state.progress.callback = NULL;
    if (end.how == WORK_FINISHED)
        return;
    log->outcome = end.how == WORK_TOO_SLOW ? TRIAL_TOO_LARGE
                   : is_crash               ? TRIAL_CRASHED
                                            : TRIAL_HUNG;
    snprintf(log->answers[log->side], ANSWER_TEXT_SIZE, "a %s in %s: %s",
             is_crash ? "crash" : "hang",
             callback ? callback : "a callback, or on memory that one left",
             !is_crash           ? "it does not return"
             : end.signal_number ? strsignal(end.signal_number)
                                 : "the process exited");
}

typedef struct {
    search *search;
    const failure *candidate;
    law_choice laws;
} single_trial;

static void run_single(void *context) {
    const single_trial *single = context;
    limit_memory(single->search);
    trial_run(&single->candidate->rows, single->laws,
              single->candidate->is_traced ? &single->search->traces : NULL, &single->search->log);
}

// Sets the candidate's log, and returns the CPU time that it took.
static double retry(checker *self, failure *candidate, law_choice laws, double seconds) {
    work_end end = {.how = WORK_TOO_SLOW};
    rf_error ignored;
    self->shared->watch.round_seconds = seconds;
    if (isolate(run_single, &(single_trial){self->search, candidate, laws}, &self->shared->watch,
                &end, &ignored) != RF_OK)
        end.how = WORK_TOO_SLOW;
    log_end(&self->search->log, end);
    candidate->log = self->search->log;
    return end.seconds;
}

static trial without_rows(const trial *whole, size_t first, size_t count, uint32_t *rows) {
    trial fewer = *whole;
    fewer.rows = rows;
    fewer.count -= count;
    memmove(rows, whole->rows, first * sizeof *rows);
    memmove(rows + first, whole->rows + first + count, (fewer.count - first) * sizeof *rows);
    for (size_t part = 0; part < PARTS; part++)
        if (fewer.part_ends[part] > first)
            fewer.part_ends[part] -= MIN(count, fewer.part_ends[part] - first);
    return fewer;
}

static void halve(trial *attempt) {
    if (attempt->copies > 2) {
        attempt->copies = (attempt->copies + 1) / 2;
        return;
    }
    for (size_t part = PARTS; part-- > 0;) {
        size_t size = attempt->part_ends[part] - (part ? attempt->part_ends[part - 1] : 0);
        *attempt =
            without_rows(attempt, attempt->part_ends[part] - size / 2, size / 2, attempt->rows);
    }
}

// A slow function gets quicker step by step as its trial is halved. A hang ends all at once.
static bool is_truly_hung(checker *self, const failure *found) {
    failure smaller = *found;
    smaller.rows.rows =
        arena_copy(&self->arena, found->rows.rows, found->rows.count * sizeof(uint32_t));
    double seconds = 0;
    while (smaller.log.outcome == TRIAL_HUNG &&
           (smaller.rows.count > FEW_ROWS || smaller.rows.copies > 2)) {
        halve(&smaller.rows);
        seconds =
            retry(self, &smaller, (law_choice){.only = found->log.rule}, SECONDS_TO_HANG_AGAIN);
        self->search->spent += seconds;
    }
    // The time that `update` takes may depend on the size of a value.
    if (found->log.side == 0 && found->rows.values != VALUES_SMALL &&
        smaller.rows.count <= FEW_ROWS)
        return false;
    return smaller.log.outcome == TRIAL_HUNG || seconds < SECONDS_TO_HANG_AGAIN / 12;
}

static bool is_a_fault(checker *self, const failure *found, work_end end) {
    if (!trial_failed(found->log.outcome) || found->log.state.is_measuring)
        return false;
    if (found->log.outcome == TRIAL_HUNG)
        return is_truly_hung(self, found);
    bool ran_out_of_memory =
        end.how == WORK_CRASHED && (!end.signal_number || end.signal_number == SIGKILL);
    return !ran_out_of_memory || found->rows.values == VALUES_SMALL || found->log.side == 1;
}

// Most faults also make the order matter, and declaring that would only hide them. So the search
// goes on, and such a failure stands only if it finds no other.
static rf_status search_for_failure(checker *self, failure *found) {
    search *state = self->search;
    for (;;) {
        work_end end;
        state->log.outcome = TRIAL_PASSED;
        RF_TRY(isolate(search_until_failure, self, &self->shared->watch, &end, self->error));
        log_end(&state->log, end);
        if (end.how == WORK_FINISHED && !trial_failed(state->log.outcome))
            return RF_OK;
        failure latest = {search_make_trial(state, &state->plan, &self->arena), state->log,
                          &state->subjects[state->plan.subject].call, state->plan.is_traced};
        if (!is_a_fault(self, &latest, end)) {
            search_note_stop(state,
                             end.how == WORK_CRASHED ? 0 : self->shared->watch.round_seconds);
            continue;
        }
        *found = latest;
        if (latest.log.outcome != TRIAL_DIFFERED || !(latest.log.rule->flags & LAW_OF_ORDER))
            return RF_OK;
        state->skipped_laws = LAW_OF_ORDER;
    }
}

// Takes the candidate if it fails as `found` does.
static bool try_instead(checker *self, failure *found, trial rows, law_choice laws) {
    failure candidate = *found;
    candidate.rows = rows;
    if (self->shrinking_seconds > SECONDS_TO_SHRINK || !law_applies(found->log.rule, &rows))
        return false;
    bool hangs = found->log.outcome == TRIAL_HUNG;
    self->shrinking_seconds +=
        retry(self, &candidate, laws, hangs ? SECONDS_TO_HANG_AGAIN : SECONDS_TO_HANG);
    if (candidate.log.outcome != found->log.outcome)
        return false;
    *found = candidate;
    return true;
}

// Drops runs of rows, of halving lengths. Fewer rows get more copies, for the same total.
static void drop_rows(checker *self, failure *found) {
    uint32_t *spare = ARENA_ARRAY(&self->arena, uint32_t, found->rows.count);
    for (size_t run = found->rows.count; run > 0 && self->shrinking_seconds < SECONDS_TO_SHRINK;) {
        bool shrank = false;
        for (size_t first = 0;
             first + run <= found->rows.count && self->shrinking_seconds < SECONDS_TO_SHRINK;) {
            trial whole = found->rows, fewer = without_rows(&whole, first, run, spare);
            if (whole.copies > 1 && fewer.count > 0)
                fewer.copies = (whole.copies * whole.count + fewer.count - 1) / fewer.count;
            bool took = try_instead(self, found, fewer, (law_choice){.only = found->log.rule});
            spare = took ? whole.rows : spare;
            first += took ? 0 : run;
            shrank |= took;
        }
        // Where very many rows are needed, a few more or less make no odds.
        if (found->rows.count > 1000 && run < found->rows.count / 16)
            return;
        run = run == 1 && shrank ? 1 : run / 2;
    }
}

static void shrink(checker *self, failure *found) {
    law_choice any_law = {.without = found->log.rule->flags & LAW_OF_ORDER ? 0 : LAW_OF_ORDER};
    trial lenient = found->rows;
    lenient.values = VALUES_ANY;
    if (found->rows.values == VALUES_GENERIC)
        try_instead(self, found, lenient, (law_choice){.only = found->log.rule});
    try_instead(self, found, found->rows, any_law);
    drop_rows(self, found);
    for (uint64_t step = found->rows.copies / 2; step > 0; step /= 2) {
        trial fewer = found->rows;
        fewer.copies -= MIN(step, fewer.copies - 2);
        try_instead(self, found, fewer, (law_choice){.only = found->log.rule});
    }
    const law *rule = found->log.rule;
    if (try_instead(self, found, found->rows, any_law) && found->log.rule != rule)
        drop_rows(self, found);
}

// Most faults show at once, and then the second compilation is saved.
static void start_tracing(checker *self) {
    search *state = self->search;
    rf_error error;
    self->shared->stops_before_tracing = false;
    if (!self->source)
        return;
    state->traces.progress = &state->log.state.progress;
    state->traces.known = &state->known;
    rf_status status = source_trace(&self->arena, state->subjects[0].call.function, &state->traces,
                                    &self->traced, &error);
    for (size_t i = 0; i < state->subject_count && status == RF_OK; i++)
        status = sample_call_rebind(&self->arena, &state->subjects[i].call, self->traced.function,
                                    &state->subjects[i].traced, &error);
    self->why_untraced = status == RF_OK ? NULL : arena_string(&self->arena, error.message);
}

static void replay(checker *self, failure *found) {
    search *state = self->search;
    start_tracing(self);
    const sample_call *call = &state->subjects[0].call;
    const trial *saved = self->options->replay;
    *found = (failure){trial_of_table(&self->arena, call, state->job.table), .call = call};
    trial *rows = &found->rows;
    rows->copies = saved->copies;
    rows->values = saved->values;
    for (size_t part = 0; part + 1 < PARTS; part++)
        rows->part_ends[part] = MIN(saved->part_ends[part], rows->count);
    const bound_function *builds[] = {state->subjects[0].call.function, state->subjects[0].traced};
    for (size_t i = 0; i < 2 && builds[i] && !trial_failed(found->log.outcome); i++) {
        rows->function = builds[i];
        found->is_traced = i == 1;
        retry(self, found, (law_choice){0}, 10 * SECONDS_TO_HANG);
    }
}

static void report_lines(checker *self, rf_bytes *report) {
    line_report lines;
    rf_error error;
    if (self->source && !self->why_untraced &&
        source_report_lines(&self->arena, self->source, &self->traced, &self->search->traces,
                            &lines, &error) != RF_OK)
        self->why_untraced = arena_string(&self->arena, error.message);
    if (self->why_untraced)
        bytes_printf(report, "  lines: not known, since %s\n", self->why_untraced);
    else
        verdict_lines(&lines, report);
}

static rf_status search_and_report(checker *self, rf_bytes *report, bool *passed) {
    search *state = self->search;
    const bound_function *function = state->subjects[0].call.function;
    const char *title = function_signature(&self->arena, function->name, function->function);
    failure found = {0};
    if (self->options->replay) {
        replay(self, &found);
        *passed &= verdict_of_replay(&self->arena, title, &found, report);
        return RF_OK;
    }
    RF_TRY(search_for_failure(self, &found));
    if (!found.call || found.log.rule->flags & state->skipped_laws) {
        start_tracing(self);
        RF_TRY(search_for_failure(self, &found));
    }
    const search_totals *totals = &state->totals;
    bool was_refused = totals->refusals > totals->trials && totals->with_merges < FEWEST_MERGES;
    *passed &= !found.call && !was_refused && totals->trials > 0;
    if (found.call) {
        shrink(self, &found);
        verdict_of_failure(&self->arena, title, &found, self->options->temp_folder, report);
    } else if (was_refused || totals->trials == 0) {
        verdict_of_refusal(title, was_refused ? "nearly all rows give " : "no trial ended in time",
                           was_refused ? totals->refusal : "", report);
    } else {
        verdict_of_success(&self->arena, title, state, report);
        if (function->is_plugin)
            report_lines(self, report);
    }
    return RF_OK;
}

static rf_status open_checker(checker *self, const check_options *options,
                              const bound_function *function, rf_error *error) {
    *self = (checker){.options = options, .error = error, .source = source_of(function)};
    self->shared = shared_memory(&self->arena, sizeof *self->shared);
    if (!self->shared)
        return error_from_errno(error, "cannot hold the checker's state");
    search *state = self->search = &self->shared->search;
    self->shared->stops_before_tracing = true;
    self->shared->watch = (watchdog){0, SECONDS_TO_HANG, &state->log.state.progress.work};
    state->random = options->seed;
    state->seconds = options->seconds;
    state->tries_extremes = options->tries_extremes;
    state->takes_all_job_rows = options->takes_all_job_rows;
    state->log.rule = laws;
    if (self->source)
        source_add_words(&self->arena, self->source, &state->known);
    else
        self->why_untraced = "it was not loaded from its source";
    return RF_OK;
}

typedef struct {
    checker *checker;
    const function_entry *entry;
    size_t overload;
    bool only_small;
} call_maker;

static void make_calls(void *context) {
    const call_maker *maker = context;
    checker *self = maker->checker;
    search *state = self->search;
    const sample_call *calls =
        sample_calls(&self->arena, maker->entry, maker->overload, &state->known,
                     self->options->seed, maker->only_small, &state->subject_count, self->error);
    for (size_t i = 0; i < state->subject_count; i++)
        state->subjects[i].call = calls[i];
}

rf_status check_overload(const function_entry *entry, size_t overload, const check_options *options,
                         rf_bytes *report, bool *passed, rf_error *error) {
    checker self;
    bound_function unbound = {.function = entry->overloads[overload], .is_plugin = !entry->topic};
    RF_TRY(open_checker(&self, options, &unbound, error));
    search *state = self.search;
    // A `bind` may build a table that a large constant makes endless.
    call_maker maker = {&self, entry, overload, false};
    work_end end;
    maker.only_small = isolate(make_calls, &maker, &self.shared->watch, &end, error) != RF_OK ||
                       end.how != WORK_FINISHED;
    make_calls(&maker);
    rf_status status = RF_OK;
    if (state->subject_count > 0) {
        status = search_and_report(&self, report, passed);
    } else {
        *passed = false;
        verdict_of_refusal(function_signature(&self.arena, entry->name, unbound.function),
                           "it refuses all made-up arguments: ", error->message, report);
    }
    arena_release(&self.arena);
    return status;
}

rf_status check_call(const sample_call *call, const job_rows *rows, const check_options *options,
                     rf_bytes *report, bool *passed, rf_error *error) {
    checker self;
    RF_TRY(open_checker(&self, options, call->function, error));
    self.search->subjects[self.search->subject_count++].call = *call;
    self.search->job = *rows;
    rf_status status = search_and_report(&self, report, passed);
    arena_release(&self.arena);
    return status;
}
