// `rankfold bench merge`: reads the options, finds ranks for each count, and writes the reports.
#include "jobs/bench/measure.h"
#include "jobs/bench/report.h"
#include "jobs/check/calls.h"
#include "jobs/check/isolate.h"
#include "jobs/cli/command.h"
#include "jobs/cli/job_options.h"
#include "jobs/launch/front.h"
#include "jobs/launch/launcher.h"
#include "jobs/launch/machine.h"
#include "runtime/output/destination.h"
#include "runtime/ranks/mpi_process.h"
#include "runtime/ranks/rank_group.h"
#include "udaf/base/files.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define ALGORITHM_VARIABLE "OMPI_MCA_coll_tuned_reduce_algorithm"

enum { MOST_REPEATS = 10000, MOST_RESULTS = 1 << 20 };

static const option_spec bench_options[] = {
    {"--call", "CALL", "the aggregate (default: sum(x)), on " SAMPLE_COLUMNS_HELP, NULL},
    {"--job", "JOB", "instead, the first aggregation of this descriptor or script", NULL},
    {"--load", "PLUGIN", "register the functions of a .so, .c or .cpp file; may be repeated", NULL},
    {"--set", "NAME=VALUE", "give :NAME and ${NAME} a value; may be repeated", NULL},
    {"--ranks", "N,...", "rank counts (default: 2,4,8, or all that a launcher gave)", "-n"},
    {"--groups", "N,...", "group counts (default: 1,1000,100000)", NULL},
    {"--rows", "N,...", "row counts (default: 1000000)", NULL},
    {"--scaling", "KIND", "strong: the rows are for all ranks (default); weak: for each", NULL},
    {"--methods", "NAME,...",
     "default: reduce,exchange,gather,mpi_sum; also ordered, direct, pairwise", NULL},
    {"--algorithm", "NAME", "force Open MPI's reduce: linear or in_order_binary", NULL},
    {"--warmup", "N", "untimed runs first (default: 1)", NULL},
    {"--repeat", "N", "timed runs (default: 5)", NULL},
    {"--seed", "N", "of the made-up rows (default: 1)", NULL},
    {"--memory", "SIZE", "limit for each rank", NULL},
    {"--csv", "PATH", "write a row for each repetition", NULL},
    {"--svg", "PATH", "write a chart", NULL},
    {0},
};

static const char *value_or(const arguments *given, const char *name, const char *fallback) {
    const char *value = arguments_value(given, name);
    return value ? value : fallback;
}

static rf_status read_number(const arguments *given, const char *name, const char *fallback,
                             int most, bool allows_zero, int *number, rf_error *error) {
    const char *text = value_or(given, name, fallback);
    *number = 0;
    return allows_zero && strcmp(text, "0") == 0
               ? RF_OK
               : setting_parse_count(name, text, most, number, error);
}

static rf_status read_list(rf_arena *arena, const arguments *given, const char *name,
                           const char *fallback, int most, number_list *list, rf_error *error) {
    for (char *rest = arena_string(arena, value_or(given, name, fallback)); rest;) {
        int number = 0;
        RF_TRY(setting_parse_count(name, strsep(&rest, ","), most, &number, error));
        ARENA_APPEND(arena, list->values, list->count, number);
    }
    return RF_OK;
}

static rf_status read_methods(rf_arena *arena, const char *names, sweep *plan, rf_error *error) {
    for (char *rest = arena_string(arena, names); rest;) {
        const char *name = strsep(&rest, ",");
        merge_method method = 0;
        while (method < METHOD_COUNT && strcmp(name, method_names[method]) != 0)
            method++;
        if (method == METHOD_COUNT)
            return error_set(error,
                             "a method is reduce, exchange, gather, mpi_sum, ordered, direct or "
                             "pairwise, not '%s'",
                             name);
        plan->uses[method] = true;
    }
    return RF_OK;
}

// Open MPI's other algorithms do not keep rank order.
static rf_status force_algorithm(const char *name, sweep *plan, rf_error *error) {
    plan->forces_algorithm = name || getenv(ALGORITHM_VARIABLE);
    if (!name) {
        plan->algorithm = getenv(ALGORITHM_VARIABLE) ? getenv(ALGORITHM_VARIABLE) : "chosen by MPI";
        return RF_OK;
    }
    if (!mpi_is_open_mpi())
        return error_set(error, "--algorithm works only with Open MPI");
    plan->algorithm = name;
    if (strcmp(name, "linear") != 0 && strcmp(name, "in_order_binary") != 0)
        return error_set(
            error, "--algorithm is linear or in_order_binary, which keep rank order, not '%s'",
            name);
    const char *number = strcmp(name, "linear") == 0 ? "1" : "6";
    if (launcher_is_present()) {
        error_set(error, "--algorithm comes too late under a launcher: MPI has started");
        return error_hint(error,
                          "give mpirun --mca coll_tuned_use_dynamic_rules 1 --mca "
                          "coll_tuned_reduce_algorithm %s",
                          number);
    }
    setenv("OMPI_MCA_coll_tuned_use_dynamic_rules", "1", true);
    setenv(ALGORITHM_VARIABLE, number, true);
    return RF_OK;
}

static rf_status read_sweep(engine *engine, const arguments *given, sweep *plan, rf_error *error) {
    rf_arena *arena = &engine->arena;
    const char *scaling = value_or(given, "--scaling", "strong");
    plan->is_job = arguments_value(given, "--job");
    plan->subject = value_or(given, "--job", value_or(given, "--call", "sum(x)"));
    plan->is_weak = strcmp(scaling, "weak") == 0;
    if (strcmp(given->operands[0], "merge") != 0)
        return error_set(error, "there is no benchmark '%s': try `rankfold bench merge`",
                         given->operands[0]);
    if (!plan->is_weak && strcmp(scaling, "strong") != 0)
        return error_set(error, "--scaling is strong or weak, not '%s'", scaling);
    if (plan->is_job && (plan->is_weak || arguments_value(given, "--call") ||
                         arguments_value(given, "--groups") || arguments_value(given, "--rows")))
        return error_set(error,
                         "a job has its own aggregate, groups and rows, and scales strongly");
    int launched = launcher_is_present() ? engine->ranks->size : 0;
    RF_TRY(read_list(arena, given, "--ranks",
                     launched ? arena_printf(arena, "%d", launched) : "2,4,8",
                     launched ? launched : MAX_RANKS, &plan->ranks, error));
    RF_TRY(read_list(arena, given, "--groups", plan->is_job ? "1" : "1,1000,100000", INT_MAX,
                     &plan->groups, error));
    RF_TRY(read_list(arena, given, "--rows", "1000000", INT_MAX, &plan->rows, error));
    RF_TRY(read_number(given, "--warmup", "1", MOST_REPEATS, true, &plan->warmups, error));
    RF_TRY(read_number(given, "--repeat", "5", MOST_REPEATS, false, &plan->repeats, error));
    RF_TRY(read_number(given, "--seed", "1", INT_MAX, true, &plan->seed, error));
    if (sweep_result_count(plan) > MOST_RESULTS)
        return error_set(error, "that is more than %d runs", MOST_RESULTS);
    RF_TRY(read_methods(arena, value_or(given, "--methods", "reduce,exchange,gather,mpi_sum"), plan,
                        error));
    return force_algorithm(arguments_value(given, "--algorithm"), plan, error);
}

// The sweep's --ranks is a list, which the options that commands share would refuse.
static rf_status open_subject(engine *engine, const arguments *given, sweep *plan,
                              rf_error *error) {
    arguments shared = {0};
    for (size_t i = 0; i < given->option_count; i++)
        if (strcmp(given->options[i].name, "--ranks") != 0)
            ARENA_APPEND(&engine->arena, shared.options, shared.option_count, given->options[i]);
    if (!plan->is_job) {
        plan->query = call_as_query(&engine->arena, plan->subject);
        return job_options_apply(engine, &shared, error);
    }
    const job_descriptor *job = NULL;
    RF_TRY(job_open(engine, plan->subject, &shared, &job, error));
    plan->query = job->query;
    engine->requested_ranks = 0; // the sweep's counts replace the job's
    return RF_OK;
}

// A launcher may bind each rank to one of the host's cores.
static int cores_here(void) {
    return launcher_is_present() ? (int)sysconf(_SC_NPROCESSORS_ONLN) : machine_usable_cores();
}

static const char *describe_machine(rf_arena *arena) {
    rf_bytes cpus = {0};
    rf_error ignored;
    const char *model = NULL;
    if (file_read("/proc/cpuinfo", &cpus, &ignored) == RF_OK)
        model = strstr(bytes_string(&cpus), "model name");
    model = model ? model + strcspn(model, ":") + strlen(": ") : "An unnamed CPU";
    const char *line =
        arena_printf(arena, "%.*s, %d cores on the first host, %s", (int)strcspn(model, "\n"),
                     model, cores_here(), comm_library_name());
    bytes_release(&cpus);
    return line;
}

typedef struct {
    const arguments *given;
    sweep *plan;
    size_t ranks_index;
} sweep_step;

// Each step has an engine of its own, since the ranks of an engine must all have the same past.
static rf_status measure_on(rank_group ranks, const engine *outer, const sweep_step *step,
                            rf_error *error) {
    uint64_t oversubscribed = rank_group_count_on_host(&ranks) > cores_here();
    comm_all_combine(&ranks, COMBINE_MAX, &oversubscribed, 1);
    engine *own;
    RF_TRY(engine_open(ranks, &own, error));
    own->run = outer->run;
    own->context.memory.limit = memory_limit();
    engine_context *usual = context_enter(&own->context);
    rf_status status = open_subject(own, step->given, step->plan, error);
    if (status == RF_OK)
        status = measure_merges(own, step->plan, step->ranks_index, oversubscribed, error);
    engine_close(own);
    context_enter(usual);
    return status;
}

// Under a launcher, the ranks that a smaller count leaves out sleep meanwhile.
static rf_status measure_step(engine *outer, void *context, rf_error *error) {
    rank_group some = rank_group_first(outer->ranks, outer->requested_ranks);
    rf_status status = some.size > 0 ? measure_on(some, outer, context, error) : RF_OK;
    return comm_agree(outer->ranks, status, error);
}

static rf_status run_step(engine *engine, sweep_step *step, rf_error *error) {
    engine->requested_ranks = step->plan->ranks.values[step->ranks_index];
    return front_run(engine, 0, measure_step, step, error);
}

static rf_status write_whole(destination *file, rf_text text, rf_error *error) {
    RF_TRY(destination_open(file, &(output_settings){.path = file->name}, error));
    RF_TRY(destination_prepare(file, error));
    RF_TRY(destination_write(file, text, error));
    RF_TRY(destination_flush(file, error));
    return destination_publish(file, error);
}

static rf_status write_report(const sweep *plan, void (*report)(const sweep *, rf_bytes *),
                              const char *path, rf_error *error) {
    rf_bytes text = {0};
    destination file = {.fd = -1, .name = path};
    report(plan, &text);
    rf_status status = write_whole(&file, bytes_text(&text), error);
    destination_close(&file);
    bytes_release(&text);
    return status == STATUS_ENOUGH ? RF_OK : status;
}

static rf_status write_reports(const sweep *plan, const arguments *given, rf_error *error) {
    const char *csv = arguments_value(given, "--csv"), *svg = arguments_value(given, "--svg");
    if (!(csv && strcmp(csv, "-") == 0) && !(svg && strcmp(svg, "-") == 0))
        RF_TRY(write_report(plan, report_table, "-", error));
    if (csv)
        RF_TRY(write_report(plan, report_csv, csv, error));
    if (svg)
        RF_TRY(write_report(plan, report_chart, svg, error));
    for (size_t i = 0; i < sweep_result_count(plan); i++) {
        if (plan->results[i].check == RESULT_WRONG) {
            error_set(error, "a merge of '%s' gave a wrong result", plan->subject);
            return error_hint(error, "`rankfold check` finds the fewest rows that show why");
        }
    }
    return RF_OK;
}

static rf_status run_bench(engine *engine, const arguments *given, rf_error *error) {
    sweep plan = {.machine = describe_machine(&engine->arena)};
    if (read_sweep(engine, given, &plan, error) != RF_OK)
        return STATUS_USAGE;
    RF_TRY(open_subject(engine, given, &plan, error)); // a plugin compiles before any launch
    // Shared, since the root of a step may be a forked process.
    plan.results = shared_memory(&engine->arena, sweep_result_count(&plan) * sizeof(measurement));
    rf_status status = plan.results ? RF_OK : error_from_errno(error, "cannot hold the results");
    RF_TRY(comm_agree(engine->ranks, status, error));
    for (sweep_step step = {given, &plan, 0};
         step.ranks_index < plan.ranks.count && status == RF_OK; step.ranks_index++)
        status = run_step(engine, &step, error);
    if (status == RF_OK && comm_is_root(engine->ranks))
        status = write_reports(&plan, given, error);
    return comm_agree(engine->ranks, status, error);
}

const command bench_command = {
    .name = "bench",
    .operands = "merge",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Measure how an aggregate's merge scales",
    .options = {bench_options},
    .run = run_bench,
};
