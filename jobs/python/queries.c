// A small query runs in Python's own process. Any other runs in a forked child, which then does
// what the command line does: it starts ranks, handles signals and reports a plugin's crash.
#include "jobs/python/native.h"

#include "jobs/launch/front.h"
#include "jobs/launch/launcher.h"
#include "jobs/launch/signals.h"
#include "jobs/library/library.h"
#include "jobs/library/result.h"
#include "jobs/sql/parser.h"
#include "udaf/base/files.h"
#include "udaf/plugin/loader.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

// Ranks that are forks of Python, with pandas and the like loaded, take some 50 ms to start.
#define BYTES_WORTH_A_CHILD (256 * MIB)

void python_allow_sources(rf_engine *engine) { engine->core->host.refuses_sources = false; }

bool python_is_one_query(const char *sql) {
    rf_arena arena = {0};
    rf_error ignored;
    const sql_script script = {.text = sql};
    const ast_statement *first = NULL, *second = NULL;
    size_t offset = 0;
    bool is_parsed = sql_parse_next(&arena, &script, &offset, NULL, &first, &ignored) == RF_OK &&
                     sql_parse_next(&arena, &script, &offset, NULL, &second, &ignored) == RF_OK;
    bool is_one_query = is_parsed && first && !second && first->kind == STATEMENT_QUERY;
    arena_release(&arena);
    return is_one_query;
}

// It never takes the number of a closed standard stream, which the child replaces.
int python_memory_file(void) {
    int first = memfd_create("rankfold", MFD_CLOEXEC);
    if (first < 0)
        return first;
    int file = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(first);
    return file;
}

// A pipe has been read from already, so a child would not find its start.
static rf_status run_if_small(engine *engine, uint64_t input_bytes, ranked_work work, void *context,
                              rf_error *error) {
    if (input_bytes < BYTES_WORTH_A_CHILD || input_bytes == UINT64_MAX)
        return work(engine, context, error);
    engine->context.needs_child = true;
    return error_set(error, "the query needs more ranks");
}

rf_status python_try_query(rf_engine *handle, const char *sql, const rf_option *parameters,
                           int rows, bool *needs_child, rf_failure *failure) {
    engine *engine = handle->core;
    *needs_child = plugin_any_is_loaded();
    if (*needs_child)
        return RF_OK;
    engine->run_on_ranks = run_if_small;
    engine->context.refuses_plugins = true;
    rf_status status = library_query_to_file(handle, sql, parameters, rows, failure);
    *needs_child = engine->context.needs_child;
    engine->context.refuses_plugins = engine->context.needs_child = false;
    engine->run_on_ranks = NULL;
    return status;
}

rf_status python_read_rows(rf_engine *engine, int rows, rf_output *output, rf_failure *failure) {
    library_call call = library_enter(engine, INTERRUPT_CANCELS);
    rf_status status = result_from_file(rows, output, &engine->error);
    return library_leave(&call, result_finish(output, status, &engine->error), failure);
}

// ---- The child ----

static void write_notice(void *query, const char *text) {
    (void)!fd_write(((const child_query *)query)->notices, text, strlen(text) + 1);
}

// MPI cannot start again in the child of a process that has started it.
static rf_status run_on_one_rank(engine *engine, uint64_t input_bytes, ranked_work work,
                                 void *context, rf_error *error) {
    bool wants_more =
        engine->requested_ranks ? engine->requested_ranks > 1 : input_bytes >= BYTES_WORTH_A_CHILD;
    if (wants_more)
        notice("running on one core, because this process has started MPI itself");
    return work(engine, context, error);
}

static void take_over_signals(engine *engine, pid_t parent) {
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    signals_install(&engine->context);
    signals_mute();
    plugin_report_crashes();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void run_child(rf_engine *handle, const child_query *query, pid_t parent) {
    engine *engine = handle->core;
    dup2(query->errors, STDERR_FILENO);
    take_over_signals(engine, parent);
    rf_engine_listen(handle, write_notice, (void *)query);
    engine->requested_ranks = query->ranks;
    engine->run_on_ranks = query->has_started_mpi ? run_on_one_rank : front_run;
    // The query's process is no launcher's rank, even if Python is.
    setenv("RANKFOLD_ALONE", "1", true);
    launcher_forget_if_foreign();

    rf_failure failure = {0};
    rf_status status = RF_OK;
    for (const char *const *path = query->plugins; *path && status == RF_OK; path++)
        status = rf_engine_load(handle, *path, &failure);
    if (status == RF_OK)
        status =
            library_query_to_file(handle, query->sql, query->parameters, query->rows, &failure);
    fflush(NULL);
    _exit(!fd_write(query->outcome, &failure, status == RF_OK ? 1 : sizeof failure));
}

void python_fork_query(rf_engine *engine, const child_query *query, pid_t *child) {
    // No handler of Python's may run in the child, and nothing buffered may be written twice.
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    fflush(NULL);
    pid_t parent = getpid();
    *child = fork();
    if (*child >= 0)
        setpgid(*child, 0);
    if (*child == 0)
        run_child(engine, query, parent);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}
