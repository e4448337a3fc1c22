// mpirun as the ranks' server. It starts a stub for each, which hands over the variables it got.
#include "jobs/launch/local_mpi.h"

#include "runtime/ranks/mpi_process.h"
#include "udaf/base/files.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

// $0 is the folder. The stub sends its variables and an empty one, then lives as long as the
// lifeline. It opens each pipe both ways first, so that no open blocks if the job has ended.
static const char STUB[] = "rank=$0/rank-${OMPI_COMM_WORLD_RANK-$PMI_ID};"
                           "exec 3<>\"$0/lifeline\" <\"$0/lifeline\" 3<>\"$rank\" >\"$rank\" 3>&-;"
                           "env -0 && printf '\\0' && read -r never";

static _Noreturn void become_mpirun(const local_mpi *job) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    int log = open(local_mpi_path(job, "log").text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);

    char count[16], host[32];
    snprintf(count, sizeof count, "%d", job->size);
    snprintf(host, sizeof host, "localhost:%d", job->size);
    const char *program = access(BUILT_WITH_MPIRUN, X_OK) == 0 ? BUILT_WITH_MPIRUN : "mpirun";
    if (mpi_is_open_mpi())
        execlp(program, program, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
               "--host", host, "-n", count, "/bin/sh", "-c", STUB, job->folder, (char *)NULL);
    else // Hydra otherwise gives each stub a descriptor, which no variable can pass on
        execlp(program, program, "-pmi-port", "-launcher", "fork", "-rmk", "user", "-hosts", host,
               "-localhost", "localhost", "-n", count, "/bin/sh", "-c", STUB, job->folder,
               (char *)NULL);
    perror(program);
    _exit(127);
}

rf_status server_start(local_mpi *job, rf_error *error) {
    job->lifeline = local_mpi_open_pipe(job, "lifeline");
    pid_t mpirun = job->lifeline < 0 ? -1 : fork();
    if (mpirun < 0)
        return error_from_errno(error, "cannot start mpirun");
    if (mpirun == 0)
        become_mpirun(job);
    setpgid(mpirun, mpirun);
    job->mpirun = mpirun;
    return RF_OK;
}

rf_status server_check_child(const local_mpi *job, pid_t ended, rf_error *error) {
    if (ended != job->mpirun)
        return RF_OK;
    rf_bytes log = {0};
    bool has_log = file_read(local_mpi_path(job, "log").text, &log, error) == RF_OK;
    error_set(error, "mpirun ended before the job did");
    if (has_log)
        error_detail(error, "%s", bytes_string(&log));
    bytes_release(&log);
    return error_hint(error, "`-n 1` runs without MPI");
}

void server_stop(local_mpi *job) {
    if (job->mpirun)
        kill(-job->mpirun, SIGKILL);
    if (job->lifeline >= 0)
        close(job->lifeline);
}
