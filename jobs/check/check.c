// `rankfold check`: chooses the functions and rows, and prints the checker's verdicts.
#include "jobs/catalog/catalog.h"
#include "jobs/check/calls.h"
#include "jobs/check/checker.h"
#include "jobs/check/job_rows.h"
#include "jobs/check/reproducer.h"
#include "jobs/cli/command.h"
#include "jobs/cli/job_options.h"
#include "jobs/sql/names.h"
#include "udaf/base/files.h"
#include "udaf/base/suggest.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { USUAL_JOB_ROWS = 1000000, MOST_JOB_ROWS = INT_MAX };

// Of CPU time. Unless --seconds is given, many functions share one allowance.
#define SECONDS_FOR_ALL 6.5
#define FEWEST_SECONDS 0.05

static const option_spec check_options_table[] = {
    {"--job", "JOB", "check the calls that this descriptor or script makes, on its rows", NULL},
    {"--call", "CALL", "check one call, such as 'topk(x, 3)', on " SAMPLE_COLUMNS_HELP, NULL},
    {"--extremes", NULL, "also try NaN, infinities, -0.0 and the limits of each type", NULL},
    {"--rows", "COUNT|all", "how many of a job's rows to try (default: a million, if time allows)",
     NULL},
    {"--seconds", "NUMBER", "the CPU time for each function (default: 4, or less for many)", NULL},
    {"--seed", "NUMBER", "of the made-up rows (default: 1)", NULL},
    {"--set", "NAME=VALUE", "give a job's parameter a value; may be repeated", NULL},
    {"--load", "PLUGIN", "another plugin that the job needs; may be repeated", NULL},
    {0},
};

typedef struct {
    engine *engine;
    check_options options;
    const char *only;     // the function to check; NULL for all
    size_t job_row_limit; // 0 for made-up rows alone
    bool has_own_seconds, passed;
    size_t checked;
    suggestion nearest;
    rf_bytes report;
} check_run;

static bool is_wanted(check_run *self, const char *name) {
    if (self->only)
        suggestion_offer(&self->nearest, arena_string(&self->engine->arena, name));
    return !self->only || same_name(self->only, name);
}

static void print_report(check_run *self) {
    fputs(bytes_string(&self->report), stdout);
    fflush(stdout);
    self->report.size = 0;
}

static void share_time(check_run *self, size_t function_count) {
    if (!self->has_own_seconds)
        self->options.seconds =
            fmax(FEWEST_SECONDS, fmin(USUAL_SECONDS, SECONDS_FOR_ALL / (double)function_count));
}

static rf_status check_registered(check_run *self, bool builtins, rf_error *error) {
    rf_arena *arena = &self->engine->arena;
    size_t count = 0, wanted_count = 0;
    const function_entry *const *entries = registry_list(self->engine->functions, arena, &count);
    const function_entry **wanted = NULL;
    for (size_t i = 0; i < count; i++) {
        const function_entry *entry = entries[i];
        bool is_alias = !same_name(entry->name, entry->overloads[0]->name);
        bool qualifies = builtins ? entry->overloads[0]->update != NULL : entry->resource != NULL;
        if (!qualifies || (is_alias && !self->only) || !is_wanted(self, entry->name))
            continue;
        ARENA_APPEND(arena, wanted, wanted_count, entry);
        self->checked += entry->count;
    }
    share_time(self, self->checked);
    for (size_t i = 0; i < wanted_count; i++) {
        for (size_t overload = 0; overload < wanted[i]->count; overload++) {
            RF_TRY(check_overload(wanted[i], overload, &self->options, &self->report, &self->passed,
                                  error));
            print_report(self);
        }
    }
    return RF_OK;
}

typedef struct {
    const plan *grouping;
    const aggregate_call *call;
} job_call;

static rf_status check_job_call(check_run *self, execution *run, job_call found) {
    rf_arena arena = {0};
    const aggregate_call *call = found.call;
    size_t count = call->function->call.argument_count;
    const rf_value **constants = ARENA_ARRAY(&arena, const rf_value *, count);
    for (size_t i = 0; i < count; i++)
        if (call->arguments[i]->kind == EXPRESSION_CONSTANT)
            constants[i] = &call->arguments[i]->constant;
    job_rows rows = {0};
    rf_status status = RF_OK;
    if (self->job_row_limit > 0)
        status = job_rows_read(&arena, run, found.grouping, call, self->job_row_limit, &rows);
    if (status == RF_OK)
        status = check_call(&(sample_call){call->function, constants}, &rows, &self->options,
                            &self->report, &self->passed, run->error);
    arena_release(&arena);
    return status;
}

// Nothing is printed yet, since a scan may still widen a column and start the query again.
static rf_status check_plan(void *context, execution *run, const plan *query) {
    check_run *self = context;
    self->report.size = self->checked = 0;
    self->passed = true;
    rf_arena *arena = &self->engine->arena;
    plan_list found = {0};
    job_call *calls = NULL;
    plan_find_aggregates(arena, query, &found);
    for (size_t i = 0; i < found.count; i++) {
        const plan_aggregate *grouping = &found.nodes[i]->aggregate;
        for (const aggregate_call *call = grouping->calls;
             call < grouping->calls + grouping->call_count; call++)
            if (call->function->function->update && is_wanted(self, call->function->name))
                ARENA_APPEND(arena, calls, self->checked, (job_call){found.nodes[i], call});
    }
    share_time(self, self->checked);
    for (size_t i = 0; i < self->checked; i++)
        RF_TRY(check_job_call(self, run, calls[i]));
    return RF_OK;
}

static rf_status check_target(check_run *self, const arguments *given, rf_error *error) {
    engine *engine = self->engine;
    const char *target = given->operands[0], *call = arguments_value(given, "--call");
    bool is_job = path_is_descriptor(target) || path_has_suffix(target, ".sql");
    const char *job_path = is_job ? target : arguments_value(given, "--job");
    bool builtins = strcmp(target, "builtins") == 0;
    const job_descriptor *job = NULL;
    RF_TRY(job_path ? job_open(engine, job_path, given, &job, error)
                    : job_options_apply(engine, given, error));
    engine->run.checkpoint_folder = NULL;
    if (!builtins && target != job_path)
        RF_TRY(catalog_load_plugin(engine->catalog, target, error));
    if (!job && !call)
        return check_registered(self, builtins, error);
    sql_script query = call ? call_as_query(&engine->arena, call) : job->query;
    trial *saved = ARENA_NEW(&engine->arena, trial);
    self->options.replay = reproducer_read(query.text, saved) ? saved : NULL;
    self->job_row_limit = call ? 0 : self->options.replay ? MOST_JOB_ROWS : self->job_row_limit;
    RF_TRY(engine_with_plan(engine, &query, check_plan, self, error));
    print_report(self);
    return RF_OK;
}

static rf_status read_options(check_run *self, const arguments *given, rf_error *error) {
    const char *seed_text = arguments_value(given, "--seed"),
               *rows_text = arguments_value(given, "--rows");
    const char *seconds_text = arguments_value(given, "--seconds");
    int seed = 1, rows = rows_text ? MOST_JOB_ROWS : USUAL_JOB_ROWS;
    if (seed_text)
        RF_TRY(setting_parse_count("--seed", seed_text, INT_MAX, &seed, error));
    if (rows_text && strcmp(rows_text, "all") != 0)
        RF_TRY(setting_parse_count("--rows", rows_text, MOST_JOB_ROWS, &rows, error));
    char *end = NULL;
    double seconds = seconds_text ? strtod(seconds_text, &end) : USUAL_SECONDS;
    if (seconds_text && (*end || !(seconds > 0 && seconds <= 1e6)))
        return error_set(error, "--seconds must be a number above 0, up to a million, not '%s'",
                         seconds_text);
    self->options =
        (check_options){seed, seconds, arguments_value(given, "--extremes") != NULL,
                        rows_text != NULL, .temp_folder = self->engine->run.temp_folder};
    self->job_row_limit = (size_t)rows;
    self->has_own_seconds = seconds_text != NULL;
    return RF_OK;
}

static rf_status run_check(engine *engine, const arguments *given, rf_error *error) {
    if (engine->ranks->size > 1)
        return usage_error(error, "the checker plays all ranks itself: run it without a launcher");
    const char *only = given->operand_count > 1 ? given->operands[1] : NULL;
    check_run self = {engine, .only = only, .passed = true, .nearest = {.wanted = only}};
    if (read_options(&self, given, error) != RF_OK)
        return STATUS_USAGE;
    rf_status status = check_target(&self, given, error);
    bytes_release(&self.report);
    RF_TRY(status);
    if (self.checked > 0)
        return self.passed ? RF_OK : error_set(error, "%s did not pass", given->operands[0]);
    error_set(error, "%s has no %s%s to check", given->operands[0],
              only ? "function " : "aggregate", only ? only : "");
    return self.nearest.best ? error_hint(error, "did you mean %s?", self.nearest.best) : RF_FAILED;
}

const command check_command = {
    .name = "check",
    .operands = "PLUGIN|JOB|builtins [FUNCTION]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "Look for rows on which a merge goes wrong",
    .options = {check_options_table},
    .run = run_check,
};
