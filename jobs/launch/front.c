// Gives a query to a rank per core when the process was started alone.
#include "jobs/launch/front.h"

#include "jobs/launch/keeper.h"
#include "jobs/launch/launcher.h"
#include "jobs/launch/machine.h"
#include "runtime/ranks/rank_group.h"
#include "udaf/base/files.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// Starting MPI and merging take a rank about as long as this much work does.
#define BYTES_WORTH_A_RANK (40 * MIB)

// One rank reads a pipe, and cannot feed more.
enum { RANKS_FOR_A_PIPE = 4 };

static bool isolates_queries;
static int most_ranks = MAX_LOCAL_RANKS;

void front_limit_ranks(int most) { most_ranks = MIN(most, MAX_LOCAL_RANKS); }

void front_isolate_queries(void) { isolates_queries = true; }

static int choose_rank_count(const engine *engine, uint64_t input_bytes) {
    if (engine->requested_ranks)
        return engine->requested_ranks;
    uint64_t useful =
        input_bytes == UINT64_MAX ? RANKS_FOR_A_PIPE : input_bytes / BYTES_WORTH_A_RANK;
    if (useful < 2)
        return 1;
    uint64_t cores = machine_usable_cores();
    return (int)MIN(useful, MIN(cores, (uint64_t)most_ranks));
}

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

// Passes signals on until the keeper ends. Returns the last one that asked for an end, or 0.
static int relay_signals(pid_t keeper, int *how) {
    sigset_t awaited = keeper_signals();
    int request = 0;
    while (waitpid(keeper, how, WNOHANG) == 0) {
        int number = sigwaitinfo(&awaited, NULL);
        if (number < 0 || number == SIGCHLD || is_ignored(number))
            continue;
        kill(keeper, number);
        if (number == SIGTSTP)
            raise(SIGSTOP);
        else if (number == SIGINT || number == SIGTERM || number == SIGHUP)
            request = number;
    }
    return request;
}

static void fork_and_wait(forked_job *job) {
    job_outcome *outcome = job->outcome;
    sigset_t awaited = keeper_signals();
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &job->usual_mask);
    pid_t keeper = fork();
    if (keeper == 0)
        keeper_run(job);

    int how = 0, request = 0;
    if (keeper < 0)
        outcome->status = error_from_errno(&outcome->error, "cannot start the ranks");
    else
        request = relay_signals(keeper, &how);
    if (how != 0)
        outcome->status = error_set(&outcome->error, "the process that keeps the ranks was killed");
    if ((keeper < 0 || how != 0) && job->size > 1)
        folder_remove(job->mpi.folder);
    sigprocmask(SIG_SETMASK, &job->usual_mask, NULL);

    // A stream takes Ctrl-C as its end and succeeds; the shell outlives it in any case.
    bool survives = request == SIGINT && (isolates_queries || outcome->status == RF_OK);
    if (request && !survives)
        raise(request);
}

static rf_status run_forked(forked_job *job, bool *may_repeat, rf_error *error) {
    *may_repeat = true;
    job_outcome *outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED)
        return error_from_errno(error, "cannot start the ranks");
    job->outcome = outcome;
    rf_status status = RF_OK;
    if (job->size > 1)
        status = local_mpi_prepare(&job->mpi, job->size, job->engine->run.temp_folder, error);
    if (status == RF_OK) {
        fork_and_wait(job);
        status = outcome->status;
        *error = outcome->error;
        // No row leaves a rank before the ranks have agreed on it.
        *may_repeat = outcome->mpi_failed;
        for (int rank = 0; rank < job->size; rank++)
            *may_repeat &= outcome->stages[rank] != STAGE_JOINED;
    }
    munmap(outcome, sizeof *outcome);
    return status;
}

rf_status front_run(engine *engine, uint64_t input_bytes, ranked_work work, void *context,
                    rf_error *error) {
    if (engine->ranks->size > 1 || launcher_is_present())
        return work(engine, context, error);
    forked_job job = {.engine = engine,
                      .work = work,
                      .context = context,
                      .size = choose_rank_count(engine, input_bytes),
                      .front = getpid()};
    if (job.size > MAX_LOCAL_RANKS) {
        error_set(error, "%d ranks are more than the %d for one host", job.size, MAX_LOCAL_RANKS);
        return error_hint(error, "use mpirun or `rankfold submit` for several hosts");
    }
    bool may_repeat;
    if (job.size > 1) {
        rf_status status = run_forked(&job, &may_repeat, error);
        if (!may_repeat || engine->requested_ranks || input_bytes == UINT64_MAX)
            return status;
        notice("running on one core, because MPI does not start here; `-n 2` shows why");
        job.size = 1;
    }
    return isolates_queries ? run_forked(&job, &may_repeat, error) : work(engine, context, error);
}
