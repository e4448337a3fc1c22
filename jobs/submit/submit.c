// `rankfold submit`: checks a job, then hands it to mpirun or to Slurm.
#include "jobs/cli/command.h"
#include "jobs/cli/job_options.h"
#include "jobs/cli/sweep.h"
#include "jobs/launch/environment.h"
#include "jobs/sql/names.h"
#include "jobs/sql/parser.h"
#include "jobs/submit/script.h"
#include "udaf/base/files.h"
#include "udaf/text/ascii.h"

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
    {"--after", "JOB_ID", "start once that Slurm job has succeeded; may be repeated", NULL},
    {"--parsable", NULL, "print only the Slurm job's id, for a later --after", NULL},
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
        if ((statement->kind == STATEMENT_LOAD_DATA || statement->kind == STATEMENT_INSERT ||
             statement->kind == STATEMENT_RENAME_TABLE) &&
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
        if (is_for_submit || strcmp(spec->name, "--ranks") == 0 ||
            (request->tasks && strcmp(spec->name, COMBINATIONS_OPTION) == 0))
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
static rf_status become_launcher(const submission *request, const arguments *given,
                                 const char *script, rf_error *error) {
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    if (!request->uses_slurm) {
        execlp("bash", "bash", "-c", script, (char *)NULL);
        return error_from_errno(error, "cannot run bash");
    }
    forget_allocation();
    const char *words[4] = {"sbatch"}, **next = words + 1;
    if (arguments_value(given, "--wait"))
        *next++ = "--wait";
    if (arguments_value(given, "--parsable"))
        *next = "--parsable";
    int input = memfd_create("script", MFD_CLOEXEC);
    if (input >= 0 && fd_write_at(input, script, strlen(script), 0) &&
        dup2(input, STDIN_FILENO) >= 0)
        execvp(words[0], (char *const *)words);
    error_from_errno(error, "cannot run sbatch");
    return error_hint(error, "without Slurm, put `launcher: mpirun` under `resources`");
}

// It takes what `sbatch --parsable` prints: 12, or 12;cluster. 12_3 is one task of an array.
static rf_status read_earlier_jobs(submission *request, const arguments *given, rf_error *error) {
    for (size_t i = 0; i < given->option_count; i++) {
        if (strcmp(given->options[i].name, "--after") != 0)
            continue;
        const char *id = given->options[i].value, *before = request->after;
        size_t length = strcspn(id, ";");
        if (!ascii_is_digit(*id) || strspn(id, "0123456789_") != length) {
            usage_error(error, "--after needs the id of a Slurm job, not '%s'", id);
            error_hint(error, "`rankfold submit --parsable JOB.yaml` prints one");
            return STATUS_USAGE;
        }
        request->after = arena_printf(&request->engine->arena, "%s%s%.*s", before ? before : "",
                                      before ? ":" : "", (int)length, id);
    }
    return RF_OK;
}

static rf_status choose_launcher(submission *request, const arguments *given, rf_error *error) {
    const job_resources *resources = &request->job->resources;
    bool needs_slurm = request->after || arguments_value(given, "--parsable");
    if (needs_slurm && resources->launcher == LAUNCHER_MPIRUN)
        return usage_error(error, "--after and --parsable need Slurm, and the job asks for mpirun");
    request->uses_slurm = needs_slurm || uses_slurm(&request->engine->arena, resources);
    return RF_OK;
}

typedef struct {
    const job_sweep *sweep;
    submission request;
    const char *script; // NULL until the first combination has given it
} script_search;

// One script serves all combinations, so each must lead to the same.
static rf_status check_combination(void *context, engine *engine, const job_descriptor *job,
                                   rf_error *error) {
    script_search *search = context;
    submission request = search->request;
    // Otherwise its input may not be there yet, or be an earlier one with other columns.
    if (!request.after) {
        RF_TRY(sweep_check_combination(NULL, engine, job, error));
        RF_TRY(check_output_folder(engine, error));
    }
    request.engine = engine;
    request.ranks = engine->requested_ranks ? engine->requested_ranks : job->resources.ranks;
    rf_bytes script = {0};
    rf_status status = submission_write_script(&request, &script, error);
    if (!search->script)
        search->script = sweep_keep(search->sweep, bytes_text(&script));
    else if (status == RF_OK && strcmp(search->script, bytes_string(&script)) != 0)
        status = error_set(error, "the resources cannot depend on a swept parameter");
    bytes_release(&script);
    return status;
}

static rf_status submit(engine *engine, const arguments *given, rf_error *error) {
    if (engine->ranks->size > 1)
        return usage_error(error,
                           "submit starts the launcher itself; under one, use `rankfold run`");
    if (strcmp(given->operands[0], "-") == 0)
        return usage_error(error, "submit needs a file, which the job reads when it starts");
    job_sweep sweep;
    RF_TRY(sweep_open(engine, given, &sweep, error));
    script_search search = {&sweep, .request = {.engine = engine, .job = sweep.job}};
    submission *request = &search.request;
    RF_TRY(read_earlier_jobs(request, given, error));
    RF_TRY(choose_launcher(request, given, error));
    if (request->uses_slurm && sweep.job->swept_count)
        request->tasks = sweep_list_chosen(&sweep);
    request->may_run_twice = may_run_twice(&engine->arena, &sweep.job->query);
    RF_TRY(describe_command(request, given, error));
    RF_TRY(sweep_claim_outputs(&sweep, !request->tasks, error));
    RF_TRY(sweep_each(&sweep, check_combination, &search, error));
    if (!arguments_value(given, "--dry-run"))
        return become_launcher(request, given, search.script, error);
    fputs(search.script, stdout);
    return RF_OK;
}

const command submit_command = {
    .name = "submit",
    .operands = "JOB.yaml",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Check a job, then start it through mpirun or Slurm",
    .options = {submit_options, job_options, output_options, sweep_options},
    .run = submit,
};
