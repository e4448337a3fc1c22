// The shell script that starts a job, for bash or for sbatch.
#include "jobs/submit/script.h"

#include "jobs/cli/sweep.h"
#include "jobs/launch/machine.h"
#include "jobs/submit/supervise.h"
#include "runtime/ranks/mpi_process.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// Characters that mean nothing to a shell, to sbatch or to `module`.
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@="

// Slurm's limit covers the code, MPI and an operator's overshoot as well as the counted memory.
#define ALLOCATION_MARGIN (128 * MIB)

typedef struct {
    const submission *request;
    const job_resources *resources;
    rf_bytes *out;
    rf_error *error;
} script_writer;

static bool consists_of(const char *text, const char *characters) {
    return *text && !text[strspn(text, characters)];
}

static void write_quoted(rf_bytes *out, const char *word) {
    if (consists_of(word, PLAIN)) {
        bytes_append_string(out, word);
        return;
    }
    bytes_append_char(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            bytes_append_string(out, "'\\'");
        bytes_append_char(out, *word);
    }
    bytes_append_char(out, '\'');
}

static void write_word(rf_bytes *out, const char *word) {
    bytes_append_char(out, ' ');
    write_quoted(out, word);
}

// A value with its parameters filled in, if it holds only the allowed characters.
static rf_status checked_text(script_writer *writer, const document_node *node, const char *allowed,
                              const char **text) {
    rf_error *error = writer->error;
    RF_TRY(descriptor_text(writer->request->engine, node, text, error));
    if (consists_of(*text, allowed))
        return RF_OK;
    node_locate(node, error_set(error, "'%s' cannot be passed to a launcher", *text), error);
    return error_hint(error, "use only letters, digits and %s; several words go in a list: [a, b]",
                      strchr(allowed, '_'));
}

static rf_status checked_name(script_writer *writer, const document_node *node, const char **name) {
    RF_TRY(checked_text(writer, node, PLAIN "[]", name));
    if (**name != '-')
        return RF_OK;
    return node_locate(node, error_set(writer->error, "'%s' is not a name", *name), writer->error);
}

// The first `most` hosts, or all for 0.
static rf_status write_host_list(script_writer *writer, const char *option, size_t most) {
    text_list hosts = writer->resources->hosts;
    rf_arena *arena = &writer->request->engine->arena;
    rf_bytes list = {0};
    rf_status status = RF_OK;
    for (size_t i = 0; i < hosts.count && status == RF_OK; i++) {
        const char *host = "";
        status = checked_name(writer, hosts.items[i], &host);
        if (!most || i < most)
            bytes_printf(&list, "%s%s", i ? "," : "", host);
    }
    const char *joined = bytes_keep(&list, arena);
    bytes_append_string(writer->out, option);
    write_word(writer->out, joined);
    return status;
}

static rf_status write_hostfile(script_writer *writer, const char *option) {
    const submission *request = writer->request;
    const document_node *node = writer->resources->hostfile;
    const char *path = NULL;
    RF_TRY(descriptor_path(request->job, request->engine, node, &path, writer->error));
    if (strpbrk(path, "\n\r") || access(path, R_OK) != 0)
        return node_locate(node, error_set(writer->error, "cannot read the hostfile %s", path),
                           writer->error);
    bytes_append_string(writer->out, option);
    write_word(writer->out, path);
    return RF_OK;
}

static rf_status write_named_directive(script_writer *writer, const char *option,
                                       const document_node *node) {
    const char *name;
    if (!node)
        return RF_OK;
    RF_TRY(checked_name(writer, node, &name));
    bytes_printf(writer->out, "#SBATCH %s=%s\n", option, name);
    return RF_OK;
}

static rf_status write_extra_directives(script_writer *writer) {
    text_list extras = writer->resources->sbatch_args;
    for (size_t i = 0; i < extras.count; i++) {
        const char *option;
        RF_TRY(checked_text(writer, extras.items[i], PLAIN "[]%&|*", &option));
        // sbatch takes any prefix of --wrap, whose value is shell code.
        if (strncmp(option, "--", 2) != 0 || strncmp(option, "--wr", 4) == 0)
            return node_locate(extras.items[i],
                               error_set(writer->error,
                                         "'%s' must be --NAME or --NAME=VALUE, other than --wrap",
                                         option),
                               writer->error);
        if (writer->request->after && strncmp(option, "--dep", 5) == 0)
            return node_locate(extras.items[i],
                               error_set(writer->error, "give --after or --dependency, not both"),
                               writer->error);
        if (writer->request->tasks && strncmp(option, "--ar", 4) == 0) {
            error_set(writer->error, "a sweep is an array already");
            error_hint(writer->error, "choose its tasks with " COMBINATIONS_OPTION " and at_once");
            return node_locate(extras.items[i], RF_FAILED, writer->error);
        }
        bytes_printf(writer->out, "#SBATCH %s\n", option);
    }
    return RF_OK;
}

static const char *job_name(const submission *request) {
    const char *given_name = request->job->name;
    char *name =
        arena_string(&request->engine->arena, given_name && *given_name ? given_name : "rankfold");
    for (char *c = name; *c; c++)
        if (!strchr(PLAIN, *c) || *c == '/')
            *c = '_';
    return name;
}

static rf_status write_directives(script_writer *writer) {
    const submission *request = writer->request;
    const job_resources *resources = writer->resources;
    rf_bytes *out = writer->out;
    const char *name = job_name(request), *id = request->tasks ? "%A_%a" : "%j";
    bytes_printf(out,
                 "#SBATCH --job-name=%s\n#SBATCH --output=%s-%s.out\n#SBATCH --error=%s-%s.err\n"
                 "#SBATCH --open-mode=append\n#SBATCH --%s\n",
                 name, name, id, name, id, request->may_run_twice ? "requeue" : "no-requeue");
    if (request->tasks && resources->at_once)
        bytes_printf(out, "#SBATCH --array=%s%%%d\n", request->tasks, resources->at_once);
    else if (request->tasks)
        bytes_printf(out, "#SBATCH --array=%s\n", request->tasks);
    // Without the second line it would stay in the queue for ever once the other job has failed.
    if (request->after)
        bytes_printf(out, "#SBATCH --dependency=afterok:%s\n#SBATCH --kill-on-invalid-dep=yes\n",
                     request->after);
    if (request->ranks)
        bytes_printf(out, "#SBATCH --ntasks=%d\n", request->ranks);
    if (resources->nodes)
        bytes_printf(out, "#SBATCH --nodes=%d\n", resources->nodes);
    size_t memory = request->engine->memory_per_rank;
    if (memory)
        bytes_printf(out, "#SBATCH --mem-per-cpu=%zuM\n",
                     (memory + memory / 4 + ALLOCATION_MARGIN) / MIB);
    int seconds = resources->seconds;
    if (seconds)
        bytes_printf(out, "#SBATCH --time=%02d:%02d:%02d\n", seconds / 3600, seconds / 60 % 60,
                     seconds % 60);
    RF_TRY(write_named_directive(writer, "--partition", resources->partition));
    RF_TRY(write_named_directive(writer, "--account", resources->account));
    if (resources->hosts.count || resources->hostfile) {
        RF_TRY(resources->hostfile ? write_hostfile(writer, "#SBATCH --nodefile")
                                   : write_host_list(writer, "#SBATCH --nodelist", 0));
        bytes_append_char(out, '\n');
    }
    return write_extra_directives(writer);
}

static rf_status write_modules(script_writer *writer) {
    text_list modules = writer->resources->modules;
    if (modules.count)
        bytes_append_string(writer->out, "type module >/dev/null 2>&1 || . /etc/profile\n");
    for (size_t i = 0; i < modules.count; i++) {
        const char *name;
        RF_TRY(checked_name(writer, modules.items[i], &name));
        bytes_append_string(writer->out, "module load");
        write_word(writer->out, name);
        bytes_append_string(writer->out, " || exit\n");
    }
    return RF_OK;
}

static rf_status write_open_mpi_placement(script_writer *writer) {
    const job_resources *resources = writer->resources;
    rf_bytes *out = writer->out;
    int ranks = writer->request->ranks;
    if (ranks)
        bytes_printf(out, " --oversubscribe -n %d", ranks);
    else if (resources->nodes)
        bytes_printf(out, " -n %d", resources->nodes);
    if (resources->nodes || resources->hosts.count)
        bytes_append_string(out, " --map-by node");
    if (resources->seconds)
        bytes_printf(out, " --timeout %d", resources->seconds);
    if (resources->hosts.count)
        return write_host_list(writer, " --host", (size_t)resources->nodes);
    // The first hosts of the hostfile or the allocation, which may have more.
    for (int node = 0; node < resources->nodes; node++)
        bytes_printf(out, "%s+n%d", node ? "," : " --host ", node);
    return resources->hostfile ? write_hostfile(writer, " --hostfile") : RF_OK;
}

// MPICH's mpirun deals ranks to its hosts in turn, and starts just one unless it is told a number.
static rf_status write_hydra_placement(script_writer *writer) {
    const job_resources *resources = writer->resources;
    int nodes = resources->nodes, ranks = writer->request->ranks ? writer->request->ranks : nodes;
    if (!ranks && !resources->hosts.count && !resources->hostfile && !getenv("SLURM_JOB_ID"))
        ranks = machine_usable_cores();
    if (ranks)
        bytes_printf(writer->out, " -n %d", ranks);
    if (resources->hosts.count)
        return write_host_list(writer, " -hosts", (size_t)nodes);
    if (nodes)
        bytes_printf(writer->out, " -ppn %d", (ranks + nodes - 1) / nodes);
    return resources->hostfile ? write_hostfile(writer, " -f") : RF_OK;
}

static rf_status write_mpirun(script_writer *writer) {
    bool is_open_mpi = mpi_is_open_mpi();
    // The mpirun on the PATH is often Open MPI's, even where MPICH is installed too.
    write_word(writer->out,
               is_open_mpi || access(BUILT_WITH_MPIRUN, X_OK) != 0 ? "mpirun" : BUILT_WITH_MPIRUN);
    if (is_open_mpi && geteuid() == 0)
        write_word(writer->out, "--allow-run-as-root");
    if (writer->request->uses_slurm) // it finds the rest in the allocation
        return RF_OK;
    return is_open_mpi ? write_open_mpi_placement(writer) : write_hydra_placement(writer);
}

// A queued job starts later, and perhaps more than once.
static rf_status write_start_checks(script_writer *writer) {
    const submission *request = writer->request;
    rf_bytes *out = writer->out;
    struct stat file;
    if (stat(request->job_path, &file) != 0)
        return error_from_errno(writer->error, "cannot read '%s'", request->job_path);
    bytes_append_string(out, "job=");
    write_quoted(out, request->job_path);
    bytes_printf(out,
                 "\nif [ \"$(LC_ALL=C stat -L -c %%.9Y \"$job\")\" != %lld.%09ld ]; then\n"
                 "    echo \"rankfold: error: $job has changed since it was submitted\" >&2\n"
                 "    echo 'hint: submit it again; to queue variants of a job, use --set' >&2\n"
                 "    exit 1\nfi\n",
                 (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    bytes_printf(out,
                 "rows=./%s-%s.out\n"
                 "if [ -n \"$SLURM_RESTART_COUNT\" ] && [ -s \"$rows\" ]; then\n"
                 "    cp \"$rows\" \"$rows.$SLURM_RESTART_COUNT\" && : >\"$rows\" || exit\nfi\n",
                 job_name(request),
                 request->tasks ? "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" : "$SLURM_JOB_ID");
    return RF_OK;
}

static rf_status write_launch(script_writer *writer) {
    const submission *request = writer->request;
    rf_bytes *out = writer->out;
    bytes_append_string(out, "cd");
    write_word(out, request->working_folder);
    bytes_append_string(out, " || exit\n");
    if (request->uses_slurm)
        RF_TRY(write_start_checks(writer));
    else if (writer->resources->seconds && !mpi_is_open_mpi())
        bytes_printf(out, "export MPIEXEC_TIMEOUT=%d\n", writer->resources->seconds);
    bytes_append_string(out, "exec");
    write_word(out, request->command[0]);
    write_word(out, SUPERVISE_COMMAND);
    RF_TRY(write_mpirun(writer));
    text_list extras = writer->resources->launcher_args;
    for (size_t i = 0; i < extras.count; i++) {
        // mpirun hands some of its arguments to ssh, and so to a remote shell.
        const char *word;
        RF_TRY(checked_text(writer, extras.items[i], PLAIN "^%", &word));
        write_word(out, word);
    }
    for (size_t i = 0; i < request->command_length; i++)
        write_word(out, request->command[i]);
    if (request->tasks)
        bytes_append_string(out, " " COMBINATIONS_OPTION "=\"$SLURM_ARRAY_TASK_ID\"");
    bytes_append_char(out, '\n');
    return RF_OK;
}

rf_status submission_write_script(const submission *request, rf_bytes *script, rf_error *error) {
    const job_resources *resources = &request->job->resources;
    script_writer writer = {request, resources, script, error};
    if (resources->hostfile && resources->hosts.count)
        return node_locate(resources->hostfile,
                           error_set(error, "give hosts or hostfile, not both"), error);
    if (request->ranks && request->ranks < resources->nodes)
        return error_set(error, "%d ranks cannot fill %d nodes", request->ranks, resources->nodes);
    if (!request->uses_slurm && resources->hosts.count &&
        resources->hosts.count < (size_t)resources->nodes)
        return error_set(error, "%zu hosts cannot be %d nodes", resources->hosts.count,
                         resources->nodes);
    bytes_append_string(script, "#!/bin/bash\n");
    if (request->uses_slurm)
        RF_TRY(write_directives(&writer));
    RF_TRY(write_modules(&writer));
    return write_launch(&writer);
}
