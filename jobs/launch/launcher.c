// Tells a launcher's ranks from other processes that have its variables, and joins them.
#include "jobs/launch/launcher.h"

#include "jobs/launch/environment.h"
#include "jobs/launch/tuning.h"
#include "runtime/ranks/mpi_process.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    const char *name;
    const char *mark; // a variable that shows it
    const char *rank_variable;
    const char *size_variable; // NULL if only MPI can tell
    const char *advice;        // for when MPI does not see the launcher's tasks
} launcher;

#define OWN_MPIRUN "use the mpirun of the MPI that rankfold was built with"

// Those before srun start their helpers through it, so their ranks have its variables too. Those
// after it are protocols, which srun may speak.
static const launcher launchers[] = {
    {"mpirun", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", OWN_MPIRUN},
    {"prterun", "PRTE_LAUNCHED", "PMIX_RANK", NULL, OWN_MPIRUN},
    {"mpiexec", "MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE", OWN_MPIRUN},
    {"srun", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS",
     "use `srun --mpi=pmix` (`srun --mpi=list` shows what this site has), or mpirun"},
    {"the launcher", "PMIX_RANK", "PMIX_RANK", NULL, OWN_MPIRUN},
    {"mpiexec", "PMI_SIZE", "PMI_RANK", "PMI_SIZE", OWN_MPIRUN},
    {"mpiexec", "PMI_RANK", "PMI_RANK", NULL, OWN_MPIRUN},
};

static bool is_srun(const launcher *by) { return strcmp(by->name, "srun") == 0; }

static bool is_in_same_job(pid_t process, const launcher *by) {
    return process_shares_variable(process, by->mark) &&
           process_shares_variable(process, "PMIX_NAMESPACE");
}

static const launcher *find_launcher(void) {
    // What srun's own task has already comes from a launcher further out.
    pid_t task = getenv("SLURM_STEP_NUM_TASKS") ? environment_number("SLURM_TASK_PID") : 0;
    for (const launcher *by = launchers; by < launchers + COUNT_OF(launchers); by++)
        if (getenv(by->mark) && (is_srun(by) || !task || !is_in_same_job(task, by)))
            return by;
    return NULL;
}

bool world_is_launched(void) { return find_launcher() != NULL; }

int launcher_rank(void) {
    const launcher *by = find_launcher();
    return by ? environment_number(by->rank_variable) : 0;
}

static bool is_mpi_program(pid_t process) {
    static const char *const libraries[] = {"/libmpi.so", "/libmpi_", "/libmpi-", "/libmpich"};
    // A preloaded profiler brings the library even into a shell, but not MPI's threads.
    if (getenv("LD_PRELOAD") && process_status(process, "Threads") < 2)
        return false;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (process_file_holds(process, "maps", libraries[i]))
            return true;
    return false;
}

// The nearest process above this one that is no mere wrapper: an MPI program, or the launcher.
static pid_t find_starter(const launcher *by) {
    pid_t above = getppid();
    while (is_in_same_job(above, by) && !is_mpi_program(above))
        above = process_status(above, "PPid");
    return above;
}

static bool is_run_by_mpi_program(const launcher *by) {
    pid_t starter = find_starter(by);
    // A program that no launcher started gets the variables from Open MPI 4, as it runs.
    const char *start = getenv("OMPI_MCA_ess");
    bool made_them = start && strcmp(start, "singleton") == 0;
    return (made_them || is_in_same_job(starter, by)) && is_mpi_program(starter);
}

// Whether srun's task is a shell that a user types into, or a batch script that was submitted
// from a task. The other tasks then run no such command.
static bool is_only_slurm_task(void) {
    pid_t task = environment_number("SLURM_TASK_PID");
    if (process_file_holds(process_status(task, "PPid"), "cmdline", ".batch]"))
        return true;
    if (!getenv("SLURM_PTY_PORT") || environment_number("SLURM_PROCID") != 0)
        return false;
    if (environment_number("SLURM_STEP_NUM_TASKS") == 1 || !task || getpgid(task) < 0)
        return true;
    // An interactive shell gives each command a process group of its own; a script does not.
    return process_reads_terminal(task) && getpgid(task) != getpgrp();
}

bool launcher_carries_output(void) {
    const launcher *by = find_launcher();
    return by && !(is_srun(by) && is_only_slurm_task());
}

void launcher_forget_if_foreign(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_",
                                            "OMPI_MCA_orte_",
                                            "OMPI_MCA_ess",
                                            "OMPI_MCA_pmix=",
                                            "OMPI_APP_CTX_",
                                            "ORTE_SCHIZO_",
                                            "PRTE_LAUNCHED=",
                                            "PMIX_",
                                            "PMI_",
                                            "MPI_LOCALNRANKS=",
                                            "SLURM_STEP_NUM_TASKS=",
                                            "SLURM_PTY_",
                                            NULL};
    static const char *const settings[] = {"PMIX_MCA_", "PMIX_INSTALL_PREFIX=", NULL};
    const launcher *by = find_launcher();
    if (by && (environment_number("RANKFOLD_ALONE") || (is_srun(by) && is_only_slurm_task()) ||
               is_run_by_mpi_program(by)))
        environment_remove(variables, settings);
}

static bool start_thread(pthread_t *thread, void *(*run)(void *), void *context) {
    // Signals are for the thread that does the work.
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &earlier);
    bool has_started = pthread_create(thread, NULL, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return has_started;
}

// srun sends its input to every task, and stops once any of them is behind. A short input is left
// alone, since it may be meant for the script around this process.
static void *discard_stdin(void *unused) {
    char block[32 * KIB];
    for (int waiting; ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting < (int)sizeof block;)
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    while (read(STDIN_FILENO, block, sizeof block) > 0)
        ;
    return unused;
}

typedef struct {
    pid_t launcher;
    int local_tasks; // 0 if it is not known
    sem_t has_joined;
} join_watch;

// MPI waits for ever for a rank whose script does not run rankfold.
static void *watch_join(void *context) {
    enum { LAUNCH_SECONDS = 3, MOST_SECONDS = 300 };
    join_watch *watch = context;
    rf_error error = {0};
    for (int waited = 1; !error.message[0]; waited++) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec++;
        if (sem_clockwait(&watch->has_joined, CLOCK_MONOTONIC, &until) == 0)
            return NULL;
        if (waited >= LAUNCH_SECONDS && watch->local_tasks) {
            int living = process_child_count(watch->launcher);
            if (living > 0 && living < watch->local_tasks)
                error_set(&error, "some of the launcher's ranks ended without running rankfold");
        }
        if (waited == MOST_SECONDS)
            error_set(&error, "some of the launcher's ranks did not run rankfold within %d seconds",
                      MOST_SECONDS);
    }
    error_hint(&error, "all of them must run the same command; " ALONE_ADVICE);
    error_print(&error);
    _exit(EXIT_FAILURE);
}

static communicator_handle start_mpi_in_wrapper(const launcher *by, pid_t starter) {
    // A script may run several jobs in turn, and PMIx's other stores serve each rank only once.
    setenv("PMIX_MCA_gds", "hash", false);
    join_watch watch = {.launcher = starter};
    if (!is_srun(by))
        watch.local_tasks = environment_number("OMPI_COMM_WORLD_LOCAL_SIZE");
    else if (environment_number("SLURM_STEP_NUM_NODES") == 1)
        watch.local_tasks = environment_number(by->size_variable);
    sem_init(&watch.has_joined, false, 0);
    pthread_t watcher;
    bool is_watched = start_thread(&watcher, watch_join, &watch);
    communicator_handle all = mpi_start();
    sem_post(&watch.has_joined);
    if (is_watched)
        pthread_join(watcher, NULL);
    sem_destroy(&watch.has_joined);
    return all;
}

static communicator_handle start_mpi(const launcher *by) {
    if (!by->size_variable)
        tune_for_plain_pmix();
    pid_t starter = find_starter(by);
    return starter == getppid() ? mpi_start() : start_mpi_in_wrapper(by, starter);
}

rf_status launcher_join(rank_group *ranks, rf_error *error) {
    *ranks = world_alone();
    const launcher *by = find_launcher();
    int tasks = by && by->size_variable ? environment_number(by->size_variable) : 0;
    if (!by || tasks == 1)
        return RF_OK;
    int rank = environment_number(by->rank_variable);
    // Open MPI finds the other tasks through PMIx. Without it MPI_Init aborts or stands alone.
    bool has_pmix = getenv("PMIX_RANK");
    if (has_pmix)
        RF_TRY(world_from_communicator(start_mpi(by), ranks, error));
    if (tasks ? ranks->size != tasks : !has_pmix || ranks->rank != rank) {
        // Without a count the first task cannot know that it is one of several.
        ranks->rank = has_pmix && !tasks ? 0 : rank;
        if (tasks)
            error_set(error, "%s started %d tasks, but %s sees %d", by->name, tasks,
                      comm_library_name(), ranks->size);
        else
            error_set(error, "%s cannot see the tasks of %s", comm_library_name(), by->name);
        return error_hint(error, "%s", by->advice);
    }
    pthread_t reader;
    if (is_srun(by) && !comm_is_root(ranks) && lseek(STDIN_FILENO, 0, SEEK_CUR) < 0 &&
        start_thread(&reader, discard_stdin, NULL))
        pthread_detach(reader);
    return RF_OK;
}
