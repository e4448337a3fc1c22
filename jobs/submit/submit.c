// `rankfold submit`: checks a job, then hands it to mpirun or to Slurm.
#include "jobs/cli/command.h"
#include "jobs/cli/job_options.h"
#include "jobs/launch/environment.h"
#include "jobs/sql/names.h"
#include "jobs/sql/parser.h"
#include "jobs/submit/script.h"
#include "udaf/base/files.h"

#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const option_spec submit_options[] = {
    {"--dry-run", NULL, "check the job and print its script", NULL},
    {"--wait", NULL, "wait for Slurm, and exit with the job's status", NULL},
    {0},
};

static bool is_on_path(rf_arena *arena, const char *program) {
    char *folders = arena_string(arena, getenv("PATH") ? getenv("PATH") : "");
    for (const char *folder; (folder = strsep(&folders, ":"));)
        if (access(path_join(arena, *folder ? folder : ".", program), X_OK) == 0)
            return true;
    return false;
}

// A configuration without sbatch counts too: an error is better than a job on the login node.
static bool slurm_is_set_up(rf_arena *arena) {
    return is_on_path(arena, "sbatch") || getenv("SLURM_CONF") ||
           access("/etc/slurm/slurm.conf", F_OK) == 0 || access("/run/slurm/conf", F_OK) == 0;
}

static bool uses_slurm(rf_arena *arena, const job_resources *resources) {
    if (resources->launcher != LAUNCHER_AUTO)
        return resources->launcher == LAUNCHER_SLURM;
    if (resources->partition || resources->account || resources->sbatch_args.count)
        return true;
    // Here the job has its hosts already.
    if (resources->hosts.count || resources->hostfile || getenv("SLURM_JOB_ID"))
        return false;
    return resources->nodes > 1 || slurm_is_set_up(arena);
}

// By any name in its query that is the table's. It does not look into views.
static bool reads_its_table(const ast_statement *statement) {
    for (size_t i = 0; i < statement->tables.count; i++)
        if (same_name(statement->tables.items[i], statement->name.name))
            return true;
    return false;
}

// Rows would be added again, or a table made from its own rows a second time.
static bool may_run_twice(rf_arena *arena, const sql_script *script) {
    const ast_statement *statement;
    rf_error ignored;
    for (size_t offset = 0;;) {
        if (sql_parse_next(arena, script, &offset, NULL, &statement, &ignored) != RF_OK)
            return false;
        if (!statement)
            return true;
        if ((statement->kind == STATEMENT_LOAD_DATA || statement->kind == STATEMENT_INSERT) &&
            !statement->overwrite)
            return false;
        if (statement->kind != STATEMENT_CACHE && !statement->temporary &&
            reads_its_table(statement))
            return false;
    }
}

static void add_word(submission *request, const char *word) {
    ARENA_APPEND(&request->engine->arena, request->command, request->command_length, word);
}

// Each option is one word, so that mpirun cannot take a value such as ":" for its own.
static rf_status describe_command(submission *request, const arguments *given, rf_error *error) {
    rf_arena *arena = &request->engine->arena;
    char path[PATH_MAX];
    if (!getcwd(path, sizeof path))
        return error_from_errno(error, "cannot find the working folder");
    request->working_folder = arena_string(arena, path);
    if (!realpath("/proc/self/exe", path))
        return error_from_errno(error, "cannot find this program's path");
    add_word(request, arena_string(arena, path));
    add_word(request, "run");
    request->job_path = path_join(arena, request->working_folder, given->operands[0]);
    add_word(request, request->job_path);
    for (size_t i = 0; i < given->option_count; i++) {
        const option_spec *spec = given->options[i].spec;
        bool is_for_submit =
            spec >= submit_options && spec < submit_options + COUNT_OF(submit_options);
        if (is_for_submit || strcmp(spec->name, "--ranks") == 0)
            continue;
        add_word(request, spec->value_name
                              ? arena_printf(arena, "%s=%s", spec->name, given->options[i].value)
                              : spec->name);
    }
    return RF_OK;
}

static rf_status check_output_folder(engine *engine, rf_error *error) {
    if (!engine->output.path)
        return RF_OK;
    const char *folder = dirname(arena_string(&engine->arena, engine->output.path));
    if (access(folder, W_OK) == 0 || access(engine->output.path, W_OK) == 0)
        return RF_OK;
    return error_from_errno(error, "cannot write %s", engine->output.path);
}

// sbatch passes the environment on, and the new job's srun would take the variables of the present
// allocation for its options. Those that a user or a site sets stay.
static void forget_allocation(void) {
    static const char *const settings[] = {"SLURM_CONF",
                                           "SLURM_CLUSTERS=",
                                           "SLURM_JWT=",
                                           "SLURM_MPI_TYPE=",
                                           "SLURM_HINT=",
                                           "SLURM_TIME_FORMAT=",
                                           "SLURM_EXIT_ERROR=",
                                           "SLURM_DEBUG_FLAGS=",
                                           "SLURM_PMIX_DIRECT_CONN",
                                           NULL};
    environment_remove((const char *const[]){"SLURM_", NULL}, settings);
}

// The launcher takes this process's place, so its signals and exit status are the user's own.
static rf_status become_launcher(bool uses_slurm, bool waits, rf_bytes *script, rf_error *error) {
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    if (!uses_slurm) {
        execlp("bash", "bash", "-c", bytes_string(script), (char *)NULL);
        return error_from_errno(error, "cannot run bash");
    }
    forget_allocation();
    int input = memfd_create("script", MFD_CLOEXEC);
    if (input >= 0 && fd_write_at(input, script->data, script->size, 0) &&
        dup2(input, STDIN_FILENO) >= 0)
        execlp("sbatch", "sbatch", waits ? "--wait" : (char *)NULL, (char *)NULL);
    error_from_errno(error, "cannot run sbatch");
    return error_hint(error, "without Slurm, put `launcher: mpirun` under `resources`");
}

static rf_status submit(engine *engine, const arguments *given, rf_error *error) {
    if (engine->ranks->size > 1)
        return usage_error(error,
                           "submit starts the launcher itself; under one, use `rankfold run`");
    if (strcmp(given->operands[0], "-") == 0)
        return usage_error(error, "submit needs a file, which the job reads when it starts");
    submission request = {.engine = engine};
    RF_TRY(job_open(engine, given->operands[0], given, &request.job, error));
    RF_TRY(engine_check(engine, &request.job->query, error));
    RF_TRY(check_output_folder(engine, error));
    RF_TRY(describe_command(&request, given, error));
    const job_resources *resources = &request.job->resources;
    request.uses_slurm = uses_slurm(&engine->arena, resources);
    request.may_run_twice = may_run_twice(&engine->arena, &request.job->query);
    request.ranks = engine->requested_ranks ? engine->requested_ranks : resources->ranks;

    rf_bytes script = {0};
    rf_status status = submission_write_script(&request, &script, error);
    if (status == RF_OK && arguments_value(given, "--dry-run"))
        fputs(bytes_string(&script), stdout);
    else if (status == RF_OK)
        status =
            become_launcher(request.uses_slurm, arguments_value(given, "--wait"), &script, error);
    bytes_release(&script);
    return status;
}

const command submit_command = {
    .name = "submit",
    .operands = "JOB.yaml",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Check a job, then start it through mpirun or Slurm",
    .options = {submit_options, job_options, output_options},
    .run = submit,
};
