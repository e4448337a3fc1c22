// Starts and ends MPI.
#include "runtime/ranks/world.h"

#include "runtime/ranks/link.h"
#include "udaf/base/clock.h"
#include "udaf/base/memory.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#else
#define __lsan_disable()
#define __lsan_enable()
#define __lsan_do_leak_check()
#endif

struct comm_link {
    MPI_Comm communicator;
    bool has_started;
    int ranks_on_this_host; // 0 until it is known
    join_hooks hooks;
};

// MPI starts once in a process.
static struct comm_link world;

typedef struct {
    const char *name;
    const char *size_variable, *rank_variable;
    const char *advice; // for when MPI does not see the launcher's tasks
} launcher;

// mpirun comes first: inside a Slurm job, its ranks inherit the variables of its own srun.
static const launcher launchers[] = {
    {"mpirun", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK",
     "use the mpirun of the MPI that rankfold was built with"},
    {"srun", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID",
     "use `srun --mpi=pmix` (`srun --mpi=list` shows what this site has), or mpirun"},
    {"mpiexec", "PMI_SIZE", "PMI_RANK", "use the mpirun of the MPI that rankfold was built with"},
};

static int number_in_environment(const char *name) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static const launcher *find_launcher(void) {
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        int tasks = number_in_environment(launchers[i].size_variable);
        // The one task of `srun --pty bash` is the user's shell, not this process.
        bool is_login = tasks == 1 && getenv("SLURM_PTY_PORT") && !getenv("OMPI_COMM_WORLD_SIZE");
        if (tasks > 0 && !is_login)
            return &launchers[i];
    }
    return NULL;
}

bool world_is_launched(void) { return find_launcher() != NULL; }

static void start_mpi(void) {
    // MPI's threads inherit the mask, which leaves Ctrl-C to the thread that does the work.
    sigset_t blocked, earlier;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier);
    __lsan_disable();
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    __lsan_enable();
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    world.communicator = MPI_COMM_WORLD;
    world.has_started = true;
}

rf_status world_join(rank_group *ranks, rf_error *error) {
    const launcher *by = find_launcher();
    *ranks = world_alone();
    int tasks = by ? number_in_environment(by->size_variable) : 1;
    if (tasks == 1)
        return RF_OK;

    // Open MPI finds the other tasks through PMIx. Without it MPI_Init aborts or stands alone.
    int seen = 1;
    if (getenv("PMIX_RANK")) {
        start_mpi();
        ranks->link = &world;
        MPI_Comm_size(world.communicator, &seen);
    }
    if (seen != tasks) {
        ranks->rank = number_in_environment(by->rank_variable);
        error_set(error, "%s started %d tasks, but %s sees %d", by->name, tasks,
                  comm_library_name(), seen);
        return error_hint(error, "%s", by->advice);
    }
    ranks->size = tasks;
    MPI_Comm_rank(world.communicator, &ranks->rank);
    return RF_OK;
}

int world_ranks_on_this_host(rank_group *ranks) {
    if (ranks->size == 1)
        return 1;
    struct comm_link *link = ranks->link;
    if (link->ranks_on_this_host)
        return link->ranks_on_this_host;
    MPI_Comm host;
    MPI_Comm_split_type(link_communicator(ranks), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &link->ranks_on_this_host);
    MPI_Comm_free(&host);
    return link->ranks_on_this_host;
}

void world_leave(rank_group *ranks) {
    if (!ranks->link)
        return;
    // Now, while MPI still holds the memory that MPI_Finalize would leak.
    __lsan_do_leak_check();
    MPI_Finalize();
}

rank_group world_first_ranks(rank_group *ranks, int count) {
    if (ranks->size == 1)
        return world_alone();
    // The ranks left out may wait here for a long time, which they should do idly.
    uint64_t nothing = 0;
    comm_all_combine(ranks, COMBINE_SUM, &nothing, 1);
    bool is_member = ranks->rank < count;
    MPI_Comm communicator;
    MPI_Comm_split(link_communicator(ranks), is_member ? 0 : MPI_UNDEFINED, ranks->rank,
                   &communicator);
    if (!is_member)
        return (rank_group){0};
    struct comm_link *link = NEW(struct comm_link);
    *link = (struct comm_link){.communicator = communicator, .has_started = true};
    return (rank_group){.rank = ranks->rank, .size = MIN(count, ranks->size), .link = link};
}

void world_release(rank_group *subset) {
    if (subset->link)
        MPI_Comm_free(&subset->link->communicator);
    memory_free(subset->link);
}

rank_group world_join_later(int rank, int size, join_hooks hooks) {
    world.hooks = hooks;
    world.ranks_on_this_host = size;
    return (rank_group){.rank = rank, .size = size, .link = &world};
}

MPI_Comm link_communicator(rank_group *ranks) {
    struct comm_link *link = ranks->link;
    if (!link->has_started) {
        link->hooks.before(link->hooks.context);
        start_mpi();
        int rank, size;
        MPI_Comm_rank(link->communicator, &rank);
        MPI_Comm_size(link->communicator, &size);
        // An MPI that ignored the variables would take this rank's share for the whole input.
        if (rank != ranks->rank || size != ranks->size)
            _exit(EXIT_FAILURE);
        link->hooks.after(link->hooks.context);
    }
    return link->communicator;
}

void link_wait_idly(MPI_Request *request, MPI_Status *status) {
    // Each nap is a small part of the wait so far, so it adds little to any wait.
    const double spin_seconds = 500e-6, nap_share = 1.0 / 32, longest_nap = 2e-3;
    double start = clock_seconds();
    for (int done; MPI_Test(request, &done, status), !done;) {
        double waited = clock_seconds() - start;
        if (waited < spin_seconds) {
            sched_yield();
        } else {
            struct timespec nap = {.tv_nsec = (long)(MIN(waited * nap_share, longest_nap) * 1e9)};
            nanosleep(&nap, NULL);
        }
    }
}

const char *comm_library_name(void) {
    static char name[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(name, &length);
    name[strcspn(name, ",\n")] = '\0';
    return name;
}
