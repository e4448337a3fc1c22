#include "jobs/check/verdict.h"

#include "jobs/check/reproducer.h"
#include "udaf/function/signature.h"
#include "udaf/text/print.h"

#include <inttypes.h>

enum { MOST_ROWS_SHOWN = 20, SAMPLE_ROWS = 3, MOST_COLUMNS_SHOWN = 12, LONGEST_VALUE = 80 };

static const char *grouped(rf_arena *arena, uint64_t number) {
    return number < 1000 ? arena_printf(arena, "%" PRIu64, number)
                         : arena_printf(arena, "%s,%03d", grouped(arena, number / 1000),
                                        (int)(number % 1000));
}

static const char *counted(rf_arena *arena, uint64_t number, const char *noun) {
    return arena_printf(arena, "%s %s%s", grouped(arena, number), noun, number == 1 ? "" : "s");
}

// Says whether it is shown whole.
static bool print_short(rf_bytes *report, const rf_type *type, const rf_value *value) {
    rf_bytes text = {0};
    if (value->is_null)
        bytes_append_string(&text, "NULL");
    else
        print_json(&text, type, value);
    size_t head = MIN(text.size, LONGEST_VALUE / 2), tail = MAX(text.size - head, head);
    while (text.size > LONGEST_VALUE && (text.data[head] & 0xc0) == 0x80)
        head--;
    while (text.size > LONGEST_VALUE && (text.data[tail] & 0xc0) == 0x80)
        tail++;
    bytes_append(report, text.data, head);
    if (tail > head)
        bytes_printf(report, "...(%zu more bytes)...", tail - head);
    bytes_append(report, text.data + tail, text.size - tail);
    bytes_release(&text);
    return tail == head;
}

static signature signature_of(rf_arena *arena, const bound_function *bound) {
    signature declared = {0};
    rf_error ignored;
    rf_status parsed = signature_parse(arena, bound->function, &declared, &ignored);
    (void)parsed; // as it was when the function was bound
    return declared;
}

// Says whether they are shown whole.
static bool print_rows(rf_arena *arena, const trial *attempt, rf_bytes *report) {
    signature declared = signature_of(arena, attempt->function);
    size_t count = attempt->count, shown = count > MOST_ROWS_SHOWN ? SAMPLE_ROWS : count;
    size_t width = attempt->table.column_count;
    bool is_whole = shown == count && width <= MOST_COLUMNS_SHOWN;
    if (count > 0)
        bytes_printf(report, "  on %s:\n", counted(arena, count, "row"));
    for (size_t row = 0; row < shown; row++) {
        bytes_printf(report, "    row %zu:", row + 1);
        for (size_t i = 0; i < MIN(width, MOST_COLUMNS_SHOWN); i++) {
            const rf_vector *column = &attempt->table.columns[i];
            rf_value value = vector_get(column, attempt->rows[row]);
            bytes_printf(report, "%s %s = ", i ? "," : "", signature_argument(&declared, i)->name);
            is_whole &= print_short(report, column->type, &value);
        }
        if (width > MOST_COLUMNS_SHOWN)
            bytes_printf(report, ", and %zu more", width - MOST_COLUMNS_SHOWN);
        bytes_append_char(report, '\n');
    }
    if (shown < count)
        bytes_printf(report, "    and %s more\n", grouped(arena, count - shown));
    return is_whole;
}

static void print_undefined(const undefined_behaviour *found, const char *lead, rf_bytes *report) {
    bytes_printf(report, "  %sundefined behaviour at %s:%u: %s\n", lead, found->file, found->line,
                 found->what);
}

static void print_difference(rf_arena *arena, const failure *found, rf_bytes *report) {
    const trial_log *log = &found->log;
    const rf_function *function = found->rows.function->function;
    for (int side = 0; side < 2; side++)
        bytes_printf(report, "  %s gives %s\n",
                     recipe_describe(arena, log->rule->recipes[side], &found->rows),
                     log->answers[side]);
    if (log->undefined.what)
        print_undefined(&log->undefined, "with ", report);
    bool may_differ = !(log->rule->flags & LAW_EXACT);
    if (function->agree && may_differ)
        bytes_append_string(report, "  hint: the function's `agree` does not accept these two\n");
    else
        bytes_printf(report, "  hint: %s\n", log->rule->hint);
    if (!function->agree && may_differ && found->rows.count > MOST_ROWS_SHOWN)
        bytes_append_string(report, "  hint: if the aggregate is approximate, say in its .agree "
                                    "callback how close two results must be\n");
}

void verdict_of_failure(rf_arena *arena, const char *title, const failure *found,
                        const char *temp_folder, rf_bytes *report) {
    const trial_log *log = &found->log;
    bytes_printf(report, "FAILED %s\n", title);
    if (log->outcome == TRIAL_UNDEFINED)
        print_undefined(&log->undefined, "", report);
    else
        bytes_printf(report, "  %s\n",
                     log->outcome == TRIAL_DIFFERED ? log->rule->finding : log->answers[log->side]);
    bool is_whole = print_rows(arena, &found->rows, report);
    if (log->outcome == TRIAL_DIFFERED)
        print_difference(arena, found, report);
    else
        bytes_printf(report, "  during %s\n",
                     recipe_describe(arena, log->rule->recipes[log->side], &found->rows));
    if (!temp_folder || !found->rows.function->function->update ||
        (is_whole && found->rows.copies == 1))
        return;
    const char *path = NULL;
    rf_error error;
    if (reproducer_write(arena, temp_folder, found->call, &found->rows, &path, &error) == RF_OK)
        bytes_printf(report, "  to run this trial again: rankfold check %s\n", path);
    else
        bytes_printf(report, "  the rows were not saved: %s\n", error.message);
}

void verdict_of_refusal(const char *title, const char *reason, const char *message,
                        rf_bytes *report) {
    bytes_printf(report,
                 "FAILED %s\n  not checked, since %s%s\n"
                 "  hint: give the arguments with --call 'f(x, 10)', or check a job that uses it\n",
                 title, reason, message);
}

static const char *likeness_words(const rf_function *function, likeness found) {
    if (function->flags & RF_NONDETERMINISTIC && !function->agree)
        return "no crash; results are declared nondeterministic";
    if (found == ANSWERS_AGREED)
        return "approximate, and always as close as its `agree` asks";
    return found == ANSWERS_ROUNDED ? "equal up to rounding, but not bit-identical"
                                    : "bit-identical";
}

// The least and the greatest of argument `index`, where it is a constant that can be ordered.
static void print_constant_range(const search *state, const char *name, size_t index,
                                 rf_bytes *calls) {
    const rf_value *ends[2] = {0};
    const rf_type *type = NULL;
    for (const search_subject *subject = state->subjects;
         subject < state->subjects + state->subject_count; subject++) {
        const rf_call *call = &subject->call.function->call;
        const rf_value *value =
            index < call->argument_count ? subject->call.constants[index] : NULL;
        if (!subject->was_tried || !value || !type_is_number(call->argument_types[index]) ||
            (type && !type_equal(type, call->argument_types[index])))
            continue;
        type = call->argument_types[index];
        ends[0] = !ends[0] || value_compare(type, value, ends[0]) < 0 ? value : ends[0];
        ends[1] = !ends[1] || value_compare(type, value, ends[1]) > 0 ? value : ends[1];
    }
    if (!type)
        return;
    bytes_printf(calls, ", %s %s ", name, ends[0] == ends[1] ? "=" : "from");
    print_short(calls, type, ends[0]);
    if (ends[0] != ends[1]) {
        bytes_append_string(calls, " to ");
        print_short(calls, type, ends[1]);
    }
}

static void print_calls(rf_arena *arena, const search *state, rf_bytes *report) {
    signature declared = signature_of(arena, state->subjects[0].call.function);
    size_t tried = 0, fewest = SIZE_MAX, most = 0;
    for (size_t i = 0; i < state->subject_count; i++) {
        size_t count = state->subjects[i].call.function->call.argument_count;
        if (!state->subjects[i].was_tried)
            continue;
        tried++;
        fewest = MIN(fewest, count);
        most = MAX(most, count);
    }
    if (state->subject_count == 1)
        return;
    bytes_printf(report, "  calls: %zu", tried);
    if (fewest < most)
        bytes_printf(report, ", of %zu to %zu arguments", fewest, most);
    for (size_t i = 0; i < declared.count; i++)
        print_constant_range(state, declared.arguments[i].name, i, report);
    bytes_append_char(report, '\n');
}

static void print_job_rows(rf_arena *arena, const search *state, rf_bytes *report) {
    const search_totals *totals = &state->totals;
    const job_rows *job = &state->job;
    if (totals->job_rows == 0 && totals->refusal[0]) {
        bytes_printf(report, "  job: its rows were not checked together, since they give %s\n",
                     totals->refusal);
        return;
    }
    bool is_all = totals->job_rows == job->table.count && !job->has_more;
    bytes_printf(report, "  job: %s %s of the job's rows in one trial",
                 is_all ? "all" : "the first", grouped(arena, totals->job_rows));
    if (job->group_count > 1)
        bytes_printf(report, ", and %s of %s in one each", grouped(arena, totals->job_groups),
                     counted(arena, job->group_count, "group"));
    bool may_do_more = !is_all || (job->group_count > 1 && totals->job_groups < job->group_count);
    bytes_printf(report, "%s\n",
                 may_do_more && !state->takes_all_job_rows ? "; --rows all takes all" : "");
}

void verdict_of_success(rf_arena *arena, const char *title, const search *state, rf_bytes *report) {
    const search_totals *totals = &state->totals;
    const rf_function *function = state->subjects[0].call.function->function;
    bytes_printf(report, "ok %s\n  %s: %s\n", title, counted(arena, totals->trials, "trial"),
                 likeness_words(function, totals->likeness));
    if (state->job.table.count > 0)
        print_job_rows(arena, state, report);
    bytes_printf(report, "  made-up rows: up to %s in a trial", grouped(arena, totals->most_rows));
    if (totals->most_total > totals->most_rows)
        bytes_printf(report, ", and %s by merging copies", grouped(arena, totals->most_total));
    bytes_append_char(report, '\n');
    print_calls(arena, state, report);
    if (totals->refusals > totals->trials / 10 && totals->refusal[0])
        bytes_printf(report, "  refused: %s, as with %s\n",
                     counted(arena, totals->refusals, "more trial"), totals->refusal);
    if (totals->likeness == ANSWERS_ROUNDED)
        bytes_append_string(report, "  note: the last digits may depend on the rank count; adding "
                                    "with rf_sum makes sums exact\n");
    if (totals->undefined.what)
        print_undefined(&totals->undefined, "note: on large values or counts, ", report);
    if (state->keeps_values_small)
        bytes_append_string(report, "  note: a trial with large values was stopped for its time or "
                                    "memory, so the later ones had small values\n");
    if (!totals->varies)
        bytes_append_string(report,
                            "  note: every trial gave the same answer, so the rows may miss "
                            "its branches; check a job that uses it\n");
}

void verdict_lines(const line_report *lines, rf_bytes *report) {
    if (lines->missed_count == 0)
        bytes_printf(report, "  lines: all %zu ran\n", lines->count);
    else
        bytes_printf(report, "  lines: %zu of %zu ran; no trial ran %s\n",
                     lines->count - lines->missed_count, lines->count, lines->missed);
}

bool verdict_of_replay(rf_arena *arena, const char *title, const failure *tried, rf_bytes *report) {
    if (trial_failed(tried->log.outcome))
        verdict_of_failure(arena, title, tried, NULL, report);
    else if (tried->log.outcome != TRIAL_PASSED)
        bytes_printf(report, "FAILED %s\n  not checked, since the saved rows give %s\n", title,
                     tried->log.answers[0][0] ? tried->log.answers[0] : "no answer in time");
    else
        bytes_printf(report, "ok %s\n  the saved trial alone, on %s: %s\n", title,
                     counted(arena, tried->rows.count, "row"),
                     likeness_words(tried->rows.function->function, tried->log.likeness));
    return tried->log.outcome == TRIAL_PASSED;
}
