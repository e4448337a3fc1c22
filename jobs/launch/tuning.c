// Most of Open MPI's start goes on finding network cards, mapping the hardware and opening
// components that one host does not need.
#include "jobs/launch/tuning.h"

#include "jobs/launch/mca.h"
#include "runtime/ranks/mpi_process.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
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
    {0},
};

static const variable for_own_server[] = {
    {"OMPI_MCA_mpi_yield_when_idle", "1"},
    {"PMIX_MCA_gds", "hash"},
    {"PMIX_MCA_psec", "native"},
    {"PMIX_MCA_pcompress", "^zlib,zlibng"},
    {"PMIX_MCA_prm", "^slurm"},
    {"PMIX_MCA_pcompress_base_silence_warning", "1"},
    {0},
};

static const variable for_version_4[] = {
    {"OMPI_MCA_if", "^linux_ipv6"},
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

// Nothing is bound to a core, so a made-up machine will do.
static const variable made_up_machine[] = {
    {"HWLOC_SYNTHETIC", "core:1 pu:1"},
    {"HWLOC_PLUGINS_PATH", ""},
    {0},
};

static const variable without_single_copy[] = {
    {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
    {"OMPI_MCA_smsc", "^cma"},
    {0},
};

// Some containers forbid the call with which MPI copies straight from another rank.
static bool may_read_other_processes(void) {
    char byte = 0;
    struct iovec place = {&byte, 1};
    return process_vm_readv(getpid(), &place, 1, &place, 1, 0) == 1;
}

// Whether a list such as "^ucx,ofi" leaves out only components that are not among `needed`.
static bool only_excludes_others(const char *list, const char *needed) {
    if (*list != '^')
        return false;
    for (size_t length; *needed; needed += length + (needed[length] == ',')) {
        length = strcspn(needed, ",");
        for (const char *item = list; *item; item += 1 + strcspn(item + 1, ","))
            if (strcspn(item + 1, ",") == length && strncmp(item + 1, needed, length) == 0)
                return false;
    }
    return true;
}

// To rule out a network, as Debian's own file does, is not to choose one.
static bool is_transport_chosen(mca_files *files) {
    static const variable transports[] = {{"OMPI_MCA_pml", "ob1"},
                                          {"OMPI_MCA_btl", "self,vader,sm"},
                                          {"OMPI_MCA_mtl", ""},
                                          {"OMPI_MCA_pml_monitoring_enable", ""}};
    for (const variable *ours = transports; ours < transports + COUNT_OF(transports); ours++) {
        const char *value = mca_users_value(files, ours->name);
        value = value ? value : mca_sites_value(files, ours->name);
        if (value && !only_excludes_others(value, ours->value))
            return true;
    }
    return false;
}

static void set_defaults(const variable *defaults, mca_files *files, bool heeds_site) {
    for (; defaults->name; defaults++) {
        const char *sites = heeds_site ? mca_sites_value(files, defaults->name) : NULL;
        const char *ours = defaults->value;
        if (sites && *sites == '^' && *ours == '^')
            ours = arena_printf(&files->arena, "%s,%s", ours, sites + 1);
        else if (sites && !only_excludes_others(sites, ours))
            continue;
        if (!mca_users_value(files, defaults->name))
            setenv(defaults->name, ours, true);
    }
}

static void skip_networks(mca_files *files, bool heeds_site) {
    set_defaults(for_any_version, files, heeds_site);
    set_defaults(mpi_is_open_mpi_4() ? for_version_4 : for_version_5, files, heeds_site);
    if (!may_read_other_processes())
        set_defaults(without_single_copy, files, heeds_site);
}

void tune_for_forked_ranks(const char *folder) {
    // Open MPI 5 does not start without a home.
    setenv("HOME", "/nonexistent", false);
    setenv("TMPDIR", folder, true);
    mca_files files = mca_files_read();
    const variable shared_memory[] = {{mpi_is_open_mpi_4() ? "OMPI_MCA_btl_vader_backing_directory"
                                                           : "OMPI_MCA_btl_sm_backing_directory",
                                       folder},
                                      {0}};
    if (mpi_is_open_mpi()) {
        skip_networks(&files, false);
        set_defaults(for_own_server, &files, false);
        set_defaults(shared_memory, &files, false);
    }
    set_defaults(made_up_machine, &files, false);
    arena_release(&files.arena);
}

void tune_for_launched_ranks(void) {
    mca_files files = mca_files_read();
    if (mpi_is_open_mpi() && !is_transport_chosen(&files))
        skip_networks(&files, true);
    arena_release(&files.arena);
}

void tune_for_plain_pmix(void) {
    if (!mpi_is_open_mpi_4())
        return;
    // It otherwise looks for a launcher that it knows, and stands alone without one.
    setenv("OMPI_MCA_ess", "pmi", true);
    setenv("OMPI_MCA_schizo", "ompi", true);
    // Its shared-memory transport crashes under prterun.
    setenv("OMPI_MCA_btl", "self,tcp", false);
}

void tune_pmix_connection(void) {
    enum { EARLY_DESCRIPTORS = 64 };
    const char *server = getenv("PMIX_SERVER_URI2"), *port = server ? strrchr(server, ':') : NULL;
    for (int fd = STDERR_FILENO + 1; port && fd < EARLY_DESCRIPTORS; fd++) {
        struct sockaddr_in peer = {0};
        if (getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0 &&
            peer.sin_family == AF_INET && ntohs(peer.sin_port) == strtol(port + 1, NULL, 10))
            setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
}
