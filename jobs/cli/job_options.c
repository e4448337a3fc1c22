// The options that commands which run queries share, and how a job and they set up an engine.
#include "jobs/cli/job_options.h"

#include "jobs/catalog/catalog.h"
#include "jobs/launch/launcher.h"
#include "udaf/base/files.h"
#include "udaf/base/memory.h"
#include "udaf/text/ascii.h"

#include <sys/stat.h>

#define MAX_JOB_FILE (64 * MIB)

const option_spec job_options[] = {
    {"--set", "NAME=VALUE", "give :NAME and ${NAME} a value; may be repeated", NULL},
    {"--load", "PLUGIN", "register the functions of a .so, .c or .cpp file; may be repeated", NULL},
    {"--ranks", "RANKS", "ranks to start here (default: one a core for a large input)", "-n"},
    {"--memory", "SIZE", "limit for each rank, such as 512M (default: a share of what there is)",
     NULL},
    {"--temp-dir", "DIR", "where to spill (default: $TMPDIR)", NULL},
    {"--merge", "HOW", "auto, reduce or exchange: how partial results meet", NULL},
    {"--join", "HOW", NULL, NULL},
    {"--stats", NULL, "report time and bytes for each phase on stderr", NULL},
    {0},
};

const option_spec output_options[] = {
    {"--output", "PATH", "write the result to a file, whole or not at all", "-o"},
    {"--format", "FORMAT", "csv, tsv, jsonl, parquet, table or excel (default: by name)", NULL},
    {"--compression", "CODEC", "of Parquet: snappy (default), zstd, gzip, lz4 or none", NULL},
    {"--no-header", NULL, "leave out the row of names", NULL},
    {"--delimiter", "CHARACTER", "between the fields of the result", NULL},
    {"--null-value", "TEXT", "how NULL is written", NULL},
    {"--checkpoint", "DIR", "keep partial results there, and resume from them", NULL},
    {0},
};

static rf_status set_parameters(engine *engine, const arguments *given, rf_error *error) {
    for (size_t i = 0; i < given->option_count; i++) {
        if (strcmp(given->options[i].name, "--set") != 0)
            continue;
        const char *setting = given->options[i].value, *equals = strchr(setting, '=');
        if (!equals || equals == setting)
            return usage_error(error, "--set needs NAME=VALUE, not '%s'", setting);
        rf_text name = arena_text(&engine->arena, (rf_text){setting, equals - setting});
        RF_TRY(engine_set_parameter(engine, name.data, equals + 1, error));
    }
    return RF_OK;
}

// As an unset shell variable gives.
static rf_status refuse_empty_paths(const arguments *given, rf_error *error) {
    static const char *const names[] = {"--output", "--temp-dir", "--checkpoint", "--load"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = arguments_value(given, names[i]);
        if (path && !*path)
            return error_set(error, "%s needs a path", names[i]);
    }
    return RF_OK;
}

static rf_status set_output(output_settings *output, const arguments *given, rf_error *error) {
    static const char *const names[][2] = {{"--format", "format"},
                                           {"--delimiter", "delimiter"},
                                           {"--null-value", "null_value"},
                                           {"--compression", "compression"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = arguments_value(given, names[i][0]);
        if (value)
            RF_TRY(output_option_set(output, names[i][1], value, error));
    }
    const char *path = arguments_value(given, "--output");
    if (path)
        output->path = strcmp(path, "-") == 0 ? NULL : path;
    output->omits_header |= arguments_value(given, "--no-header") != NULL;
    return RF_OK;
}

static rf_status parse_join(const char *text, join_strategy *join, rf_error *error) {
    static const char *const names[] = {"auto", "broadcast", "reverse", "shuffle"};
    for (*join = JOIN_AUTO; *join < COUNT_OF(names); ++*join)
        if (strcmp(text, names[*join]) == 0)
            return RF_OK;
    return usage_error(error, "--join must be auto, broadcast, reverse or shuffle, not '%s'", text);
}

static rf_status set_resources(engine *engine, const arguments *given, rf_error *error) {
    const char *value;
    if ((value = arguments_value(given, "--ranks")))
        RF_TRY(setting_parse_count("-n", value, MAX_RANKS, &engine->requested_ranks, error));
    if ((value = arguments_value(given, "--memory")))
        RF_TRY(setting_parse_memory("--memory", value, &engine->memory_per_rank, error));
    if ((value = arguments_value(given, "--merge")))
        RF_TRY(setting_parse_merge("--merge", value, &engine->run.merge, error));
    if ((value = arguments_value(given, "--join")))
        RF_TRY(parse_join(value, &engine->run.join, error));
    if ((value = arguments_value(given, "--temp-dir")))
        engine->run.temp_folder = value;
    if ((value = arguments_value(given, "--checkpoint")))
        engine->run.checkpoint_folder = value;
    engine->shows_stats = arguments_value(given, "--stats") != NULL;
    return RF_OK;
}

rf_status job_options_apply(engine *engine, const arguments *given, rf_error *error) {
    if (set_parameters(engine, given, error) != RF_OK ||
        refuse_empty_paths(given, error) != RF_OK ||
        set_output(&engine->output, given, error) != RF_OK ||
        set_resources(engine, given, error) != RF_OK)
        return STATUS_USAGE;
    int requested = engine->requested_ranks;
    if (launcher_is_present() && requested && requested != engine->ranks->size)
        notice("-n %d is ignored: the launcher gave %d", requested, engine->ranks->size);
    if (engine->memory_per_rank)
        memory_set_limit(engine->memory_per_rank);
    for (size_t i = 0; i < given->option_count; i++)
        if (strcmp(given->options[i].name, "--load") == 0)
            RF_TRY(catalog_load_plugin(engine->catalog, given->options[i].value, error));
    return RF_OK;
}

bool path_is_descriptor(const char *path) {
    return path_has_suffix(path, ".yaml") || path_has_suffix(path, ".yml") ||
           path_has_suffix(path, ".json");
}

static rf_status read_job_file(void *path, rf_bytes *contents, rf_error *error) {
    struct stat file;
    if (stat(path, &file) == 0 && (size_t)file.st_size > MAX_JOB_FILE) {
        error_set(error, "%s is larger than the %zu MiB that a job or script may be", (char *)path,
                  MAX_JOB_FILE / MIB);
        return error_hint(error, "to query a data file: rankfold sql \"SELECT ... FROM 'FILE'\"");
    }
    return file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, contents, error);
}

static bool is_name_character(char c) {
    return ascii_is_letter(c) || ascii_is_digit(c) || c == '_';
}

// As :name or ${name}.
static bool mentions(const char *text, const char *name) {
    for (const char *at = text; *name && (at = strcasestr(at, name)); at++)
        if (at > text && strchr(":{", at[-1]) && !is_name_character(at[strlen(name)]))
            return true;
    return false;
}

static bool has_parameter(const parameter *all, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(all[i].name, name) == 0)
            return true;
    return false;
}

// The engine has only the parameters from --set yet. A mistyped one must not leave the job
// running on a default.
static rf_status check_parameters_are_used(const engine *engine, const job_descriptor *job,
                                           const char *path, const char *text, rf_error *error) {
    const char *left_at_default = NULL;
    for (size_t i = 0; i < job->parameter_count; i++)
        if (!has_parameter(engine->parameters, engine->parameter_count, job->parameters[i].name))
            left_at_default = job->parameters[i].name;
    for (size_t i = 0; i < engine->parameter_count; i++) {
        const char *name = engine->parameters[i].name;
        if (mentions(text, name) || has_parameter(job->parameters, job->parameter_count, name))
            continue;
        if (left_at_default) {
            error_set(error, "--set %s names no parameter of %s", name, path);
            return error_hint(error, "correct it or leave it out; %s would keep its default",
                              left_at_default);
        }
        notice("--set %s has no effect: %s has no such parameter", name, path);
    }
    return RF_OK;
}

rf_status job_read(engine *engine, const char *path, const arguments *given,
                   const job_descriptor **read, rf_error *error) {
    job_descriptor *job = ARENA_NEW(&engine->arena, job_descriptor);
    *read = job;
    RF_TRY(set_parameters(engine, given, error));
    rf_bytes contents = {0};
    rf_status status = comm_share(engine->ranks, read_job_file, (void *)path, &contents, error);
    rf_text text = arena_text(&engine->arena, bytes_text(&contents));
    bytes_release(&contents);
    RF_TRY(status);
    if (path_is_descriptor(path)) {
        RF_TRY(descriptor_parse(&engine->arena, path, text, job, error));
    } else if (strlen(text.data) != text.length) {
        error_set(error, "%s is not a text file in UTF-8", path);
        return error_hint(error, "give an SQL script, or a descriptor named *.yaml or *.json");
    } else {
        job->query = (sql_script){.text = text.data, .file = path, .first_line = 1};
    }
    return check_parameters_are_used(engine, job, path, text.data, error);
}

rf_status job_set_parameters(engine *engine, const job_descriptor *job, const arguments *given,
                             rf_error *error) {
    for (size_t i = 0; i < job->parameter_count; i++)
        RF_TRY(
            engine_set_parameter(engine, job->parameters[i].name, job->parameters[i].value, error));
    return set_parameters(engine, given, error);
}

rf_status job_apply(engine *engine, const job_descriptor *job, const arguments *given,
                    rf_error *error) {
    if (comm_is_root(engine->ranks)) // nothing is to be written yet, so this cannot fail
        RF_TRY(guard_read(&engine->guard, job->query.file, error));
    RF_TRY(job_set_parameters(engine, job, given, error));
    RF_TRY(descriptor_apply(job, engine, error));
    return job_options_apply(engine, given, error);
}

rf_status job_open(engine *engine, const char *path, const arguments *given,
                   const job_descriptor **opened, rf_error *error) {
    RF_TRY(job_read(engine, path, given, opened, error));
    return job_apply(engine, *opened, given, error);
}
