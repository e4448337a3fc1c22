// Most of Open MPI's start goes on finding network cards, mapping the hardware and opening
// components that one host does not need.
#include "jobs/launch/tuning.h"

#include "runtime/ranks/comm.h"
#include "udaf/base/files.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct {
    const char *name, *value;
} variable;

// A list of components names only those that every build has; the others are excluded with ^.
static const variable for_any_version[] = {
    {"OMPI_MCA_pml", "ob1"},
    {"OMPI_MCA_btl", "self,vader"},
    {"OMPI_MCA_coll", "basic,libnbc,self,tuned"},
    {"OMPI_MCA_osc", "^ucx,rdma,pt2pt,monitoring,portals4,sm"},
    {"OMPI_MCA_op", "^avx,aarch64"},
    {"OMPI_MCA_shmem", "mmap"},
    {"OMPI_MCA_mpi_yield_when_idle", "1"},
    {"PMIX_MCA_gds", "hash"},
    {"PMIX_MCA_psec", "native"},
    {"PMIX_MCA_pcompress", "^zlib,zlibng"},
    {"PMIX_MCA_prm", "^slurm"},
    {"PMIX_MCA_pcompress_base_silence_warning", "1"},
    // Nothing is bound to a core, so a made-up machine will do.
    {"HWLOC_SYNTHETIC", "core:1 pu:1"},
    {"HWLOC_PLUGINS_PATH", ""},
    {0},
};

static const variable for_version_4[] = {
    {"OMPI_MCA_plm", "isolated"},
    {"OMPI_MCA_ras", "^slurm,gridengine,tm,lsf,alps,simulator"},
    {"OMPI_MCA_schizo", "^slurm,jsm,flux,alps,moab"},
    {"OMPI_MCA_state", "hnp,app"},
    {"OMPI_MCA_errmgr", "default_hnp,default_app"},
    {"OMPI_MCA_rtc_hwloc_vmhole", "none"},
    {"OMPI_MCA_rmaps", "round_robin"},
    {"OMPI_MCA_routed", "direct"},
    {"OMPI_MCA_regx", "fwd"},
    {"OMPI_MCA_odls", "default"},
    {"OMPI_MCA_iof", "hnp"},
    {"OMPI_MCA_reachable", "weighted"},
    {"OMPI_MCA_rcache", "^grdma"},
    {"OMPI_MCA_mpool", "^hugepage"},
    {0},
};

static const variable for_version_5[] = {
    {"PRTE_MCA_ras", "^slurm,gridengine,pbs,lsf"},
    {"OMPI_MCA_accelerator", "null"},
    {0},
};

static const variable without_single_copy[] = {
    {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
    {"OMPI_MCA_smsc", "^cma"},
    {0},
};

static bool is_version_4(void) { return strstr(comm_library_name(), " v4.") != NULL; }

// Some containers forbid the call with which MPI copies straight from another rank.
static bool may_read_other_processes(void) {
    char byte = 0;
    struct iovec place = {&byte, 1};
    return process_vm_readv(getpid(), &place, 1, &place, 1, 0) == 1;
}

static bool file_sets(const char *file, const char *parameter) {
    size_t length = strlen(parameter);
    for (const char *line = file; *line; line += strcspn(line, "\n")) {
        line += strspn(line, " \t\n");
        if (strncmp(line, parameter, length) == 0 && strchr(" \t=", line[length]))
            return true;
    }
    return false;
}

static void set_defaults(const variable *defaults, const char *users_file) {
    for (; defaults->name; defaults++) {
        const char *mca = strstr(defaults->name, "_MCA_");
        if (!mca || !file_sets(users_file, mca + strlen("_MCA_")))
            setenv(defaults->name, defaults->value, false);
    }
}

void tune_for_one_host(const char *folder) {
    // Open MPI 5 does not start without a home.
    setenv("HOME", "/nonexistent", false);
    rf_arena arena = {0};
    rf_bytes file = {0};
    rf_error ignored;
    const char *path = path_join(&arena, getenv("HOME"), ".openmpi/mca-params.conf");
    const char *users_file = file_read(path, &file, &ignored) == RF_OK ? bytes_string(&file) : "";

    const variable shared_memory[] = {{is_version_4() ? "OMPI_MCA_btl_vader_backing_directory"
                                                      : "OMPI_MCA_btl_sm_backing_directory",
                                       folder},
                                      {0}};
    set_defaults(for_any_version, users_file);
    set_defaults(is_version_4() ? for_version_4 : for_version_5, users_file);
    set_defaults(shared_memory, users_file);
    if (!may_read_other_processes())
        set_defaults(without_single_copy, users_file);
    setenv("TMPDIR", folder, true);
    bytes_release(&file);
    arena_release(&arena);
}

void tune_for_plain_pmix(void) {
    if (!is_version_4())
        return;
    // It otherwise looks for a launcher that it knows, and stands alone without one.
    setenv("OMPI_MCA_ess", "pmi", true);
    setenv("OMPI_MCA_schizo", "ompi", true);
    // Its shared-memory transport crashes under prterun.
    setenv("OMPI_MCA_btl", "self,tcp", false);
}
