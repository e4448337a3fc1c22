// The parent watches the child's CPU clock, so that a busy machine is not taken for a hang.
#include "jobs/check/isolate.h"

#include "udaf/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FINISHED_STATUS = 77, POLL_MILLISECONDS = 20, LONGEST_SLEEP = 120 };

typedef struct {
    void *start;
    size_t size;
} mapping;

static void unmap(void *made) { munmap(((mapping *)made)->start, ((mapping *)made)->size); }

void *shared_memory(rf_arena *owner, size_t size) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    arena_defer(owner, unmap, arena_copy(owner, &(mapping){start, size}, sizeof(mapping)));
    return start;
}

static _Noreturn void work_alone(void (*work)(void *), void *context) {
    for (int number = 1; number < SIGSYS; number++)
        signal(number, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    work(context);
    _exit(FINISHED_STATUS);
}

static double cpu_seconds_of(pid_t process) {
    clockid_t clock = 0;
    struct timespec used = {0};
    if (clock_getcpuclockid(process, &clock) == 0)
        clock_gettime(clock, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

// `alive` hangs up when the child ends.
static void watch_child(pid_t child, int alive, const volatile watchdog *watch, work_end *end) {
    uint64_t round = watch->round, steps = *watch->steps;
    double round_start = 0, last_step = 0, last_work = clock_seconds(), used = 0;
    while (poll(&(struct pollfd){.fd = alive}, 1, POLL_MILLISECONDS) <= 0) {
        double before = used;
        used = cpu_seconds_of(child);
        last_work = used > before ? clock_seconds() : last_work;
        round_start = watch->round != round ? used : round_start;
        last_step = *watch->steps != steps ? used : last_step;
        round = watch->round;
        steps = *watch->steps;
        bool is_asleep = clock_seconds() - last_work > LONGEST_SLEEP;
        if (is_asleep || used - round_start > watch->round_seconds) {
            bool is_stuck = is_asleep || used - last_step > watch->round_seconds / 2;
            end->how = is_stuck ? WORK_STUCK : WORK_TOO_SLOW;
            kill(child, SIGKILL);
            return;
        }
    }
}

rf_status isolate(void (*work)(void *), void *context, const volatile watchdog *watch,
                  work_end *end, rf_error *error) {
    int alive[2], status = 0;
    if (pipe2(alive, O_CLOEXEC) != 0)
        return error_from_errno(error, "cannot start a process for the trials");
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        work_alone(work, context);
    rf_status started =
        child > 0 ? RF_OK : error_from_errno(error, "cannot start a process for the trials");
    close(alive[1]);
    *end = (work_end){.how = WORK_CRASHED};
    struct rusage used = {0};
    if (child > 0) {
        watch_child(child, alive[0], watch, end);
        TEMP_FAILURE_RETRY(wait4(child, &status, 0, &used));
    }
    close(alive[0]);
    if (WIFEXITED(status) && WEXITSTATUS(status) == FINISHED_STATUS)
        end->how = WORK_FINISHED;
    end->signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    end->seconds = (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                   (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
    return started;
}
