// `rankfold check`: chooses the functions and rows, and prints the checker's verdicts.
#include "jobs/catalog/catalog.h"
#include "jobs/check/calls.h"
#include "jobs/cli/command.h"
#include "jobs/cli/job_options.h"
#include "jobs/sql/plan/nodes.h"
#include "runtime/store/row_table.h"
#include "udaf/base/files.h"
#include "udaf/base/suggest.h"
#include "udaf/check/checker.h"

#include <limits.h>
#include <stdio.h>
#include <strings.h>

enum { JOB_ROWS = 20000 };

static const option_spec check_options_table[] = {
    {"--job", "JOB", "check the calls that this descriptor or script makes, on its rows", NULL},
    {"--call", "CALL", "check one call, such as 'topk(x, 3)', on " SAMPLE_COLUMNS_HELP, NULL},
    {"--extremes", NULL, "also try NaN, infinities, -0.0 and the limits of each type", NULL},
    {"--seed", "NUMBER", "of the made-up rows (default: 1)", NULL},
    {"--set", "NAME=VALUE", "give a job's parameter a value; may be repeated", NULL},
    {"--load", "PLUGIN", "another plugin that the job needs; may be repeated", NULL},
    {0},
};

typedef struct {
    engine *engine;
    check_options options;
    const char *only; // the function to check; NULL for all
    bool uses_job_rows, passed;
    size_t checked;
    suggestion nearest;
    rf_bytes report;
} check_run;

static bool is_wanted(check_run *self, const char *name) {
    if (self->only)
        suggestion_offer(&self->nearest, arena_string(&self->engine->arena, name));
    return !self->only || strcasecmp(self->only, name) == 0;
}

static void print_report(check_run *self) {
    fputs(bytes_string(&self->report), stdout);
    fflush(stdout);
    self->report.size = 0;
}

static rf_status check_registered(check_run *self, bool builtins, rf_error *error) {
    size_t count = 0;
    const function_entry *const *entries =
        registry_list(self->engine->functions, &self->engine->arena, &count);
    for (size_t i = 0; i < count; i++) {
        const function_entry *entry = entries[i];
        bool is_alias = strcasecmp(entry->name, entry->overloads[0]->name) != 0;
        bool qualifies = builtins ? entry->overloads[0]->update != NULL : entry->resource != NULL;
        if (!qualifies || (is_alias && !self->only) || !is_wanted(self, entry->name))
            continue;
        for (size_t overload = 0; overload < entry->count; overload++, self->checked++) {
            RF_TRY(check_overload(entry, overload, &self->options, &self->report, &self->passed,
                                  error));
            print_report(self);
        }
    }
    return RF_OK;
}

typedef struct {
    row_sink sink;
    row_table rows;
} row_collector;

static rf_status collect(row_sink *sink, const rf_batch *batch) {
    row_table_append(&((row_collector *)sink)->rows, batch);
    return RF_OK;
}

static rf_status check_job_call(check_run *self, execution *run, const plan *input,
                                const aggregate_call *call) {
    rf_arena *arena = &self->engine->arena;
    size_t count = call->function->call.argument_count;
    const rf_value **constants = ARENA_ARRAY(arena, const rf_value *, count);
    expression_list arguments = {0}, conditions = {0};
    for (size_t i = 0; i < count; i++) {
        expression_list_add(arena, &arguments, call->arguments[i]);
        if (call->arguments[i]->kind == EXPRESSION_CONSTANT)
            constants[i] = &call->arguments[i]->constant;
    }
    expression_split(arena, call->filter, &conditions);
    const plan *rows = node_project(arena, node_filter(arena, input, conditions), arguments, NULL);
    row_collector first = {{.push = collect}, row_table_new(rows->columns, count)};
    rf_status status = RF_OK;
    if (self->uses_job_rows)
        status = plan_run(run, node_limit(arena, rows, (plan_limit){0, JOB_ROWS}), &first.sink);
    rf_batch table = row_table_rows(&first.rows);
    if (status == RF_OK)
        status = check_call(&(sample_call){call->function, constants}, &table, &self->options,
                            &self->report, &self->passed, run->error);
    row_table_release(&first.rows);
    self->checked++;
    return status;
}

// Nothing is printed yet, since a scan may still widen a column and start the query again.
static rf_status check_plan(void *context, execution *run, const plan *query) {
    check_run *self = context;
    self->report.size = self->checked = 0;
    self->passed = true;
    plan_list found = {0};
    plan_find_aggregates(&self->engine->arena, query, &found);
    for (size_t i = 0; i < found.count; i++) {
        const plan_aggregate *grouping = &found.nodes[i]->aggregate;
        for (const aggregate_call *call = grouping->calls;
             call < grouping->calls + grouping->call_count; call++)
            if (call->function->function->update && is_wanted(self, call->function->name))
                RF_TRY(check_job_call(self, run, found.nodes[i]->children[0], call));
    }
    return RF_OK;
}

static bool is_job(const char *path) {
    return path_has_suffix(path, ".yaml") || path_has_suffix(path, ".yml") ||
           path_has_suffix(path, ".json") || path_has_suffix(path, ".sql");
}

static rf_status check_target(check_run *self, const arguments *given, rf_error *error) {
    engine *engine = self->engine;
    const char *target = given->operands[0], *call = arguments_value(given, "--call");
    const char *job_path = is_job(target) ? target : arguments_value(given, "--job");
    bool builtins = strcmp(target, "builtins") == 0;
    const job_descriptor *job = NULL;
    RF_TRY(job_path ? job_open(engine, job_path, given, &job, error)
                    : job_options_apply(engine, given, error));
    engine->run.checkpoint_folder = NULL;
    if (!builtins && target != job_path)
        RF_TRY(catalog_load_plugin(engine->catalog, target, error));
    if (!job && !call)
        return check_registered(self, builtins, error);
    self->uses_job_rows = !call;
    sql_script query = call ? call_as_query(&engine->arena, call) : job->query;
    RF_TRY(engine_with_plan(engine, &query, check_plan, self, error));
    print_report(self);
    return RF_OK;
}

static rf_status run_check(engine *engine, const arguments *given, rf_error *error) {
    if (engine->ranks->size > 1)
        return usage_error(error, "the checker plays all ranks itself: run it without a launcher");
    const char *only = given->operand_count > 1 ? given->operands[1] : NULL;
    const char *seed_text = arguments_value(given, "--seed");
    int seed = 1;
    if (seed_text && setting_parse_count("--seed", seed_text, INT_MAX, &seed, error) != RF_OK)
        return STATUS_USAGE;
    check_run self = {engine,
                      {seed, arguments_value(given, "--extremes") != NULL},
                      only,
                      .passed = true,
                      .nearest = {.wanted = only}};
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
