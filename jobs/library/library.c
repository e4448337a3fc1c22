// An engine's life, its settings and its functions, and what all calls share.
#include "jobs/library/library.h"

#include "jobs/catalog/linked.h"
#include "jobs/descriptor/settings.h"
#include "jobs/launch/machine.h"
#include "runtime/ranks/rank_group.h"

#include <stdio.h>
#include <strings.h>
#include <xxhash.h>

const char *rf_version(void) { return RANKFOLD_VERSION; }

// ---- Calls ----

library_call library_enter(rf_engine *engine, interrupt_meaning meaning) {
    library_call call = {engine, context_enter(&engine->core->context),
                         .locale = uselocale(engine->c_locale)};
    fegetenv(&call.floats);
    fesetenv(FE_DFL_ENV);
    context_expect_interrupt(meaning);
    current_context->memory.was_refused = false;
    return call;
}

// Messages are written for the command line.
static void copy_without_options(char *out, size_t size, const char *text) {
    static const char *const words[][2] = {{"--memory", "memory setting"},
                                           {"--temp-dir", "temp_dir setting"},
                                           {"--load PLUGIN", "a plugin"},
                                           {"--set ", "the parameter "}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const char *found = strstr(text, words[i][0]);
        if (found) {
            snprintf(out, size, "%.*s%s%s", (int)(found - text), text, words[i][1],
                     found + strlen(words[i][0]));
            return;
        }
    }
    snprintf(out, size, "%s", text);
}

static rf_status report(rf_status status, const rf_error *error, rf_failure *failure) {
    if (status != RF_OK && failure) {
        copy_without_options(failure->message, sizeof failure->message, error->message);
        copy_without_options(failure->hint, sizeof failure->hint, error->hint);
        snprintf(failure->detail, sizeof failure->detail, "%s", error->detail);
    }
    return status == RF_OK ? RF_OK : RF_FAILED;
}

rf_status library_leave(library_call *call, rf_status status, rf_failure *failure) {
    fesetenv(&call->floats);
    uselocale(call->locale);
    context_enter(call->context);
    return report(status, &call->engine->error, failure);
}

static uint64_t hash_text(const char *text, uint64_t hash) {
    return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : ~hash;
}

rf_status library_agree(rf_engine *engine, rf_status status, const char *call, const char *first,
                        const char *second, const rf_option *options) {
    rank_group *ranks = engine->core->ranks;
    uint64_t hash = hash_text(second, hash_text(first, hash_text(call, 0)));
    for (; options && options->name; options++)
        hash = hash_text(options->value, hash_text(options->name, hash));
    uint64_t highest[] = {status != RF_OK, hash, ~hash};
    comm_all_combine(ranks, COMBINE_MAX, highest, COUNT_OF(highest));
    if (highest[0])
        return comm_agree(ranks, status, &engine->error);
    if (highest[1] == ~highest[2])
        return RF_OK;
    error_set(&engine->error, "the ranks made different calls, or gave %s different arguments",
              call);
    error_hint(&engine->error, "all ranks must make it together; only their rows may differ");
    return comm_agree(ranks, RF_FAILED, &engine->error);
}

static void take_parameters_back(void *core) { ((engine *)core)->given_count = 0; }

rf_status library_give_parameters(rf_engine *engine, const rf_option *parameters, rf_arena *arena) {
    struct engine *core = engine->core;
    arena_defer(arena, take_parameters_back, core);
    for (; parameters && parameters->name; parameters++) {
        if (!parameters->value)
            return error_set(&engine->error, "the parameter '%s' has no value", parameters->name);
        ARENA_APPEND(arena, core->given, core->given_count,
                     (parameter){parameters->name, parameters->value});
    }
    return RF_OK;
}

// ---- Engines ----

static rf_status apply_setting(engine *core, const char *name, const char *value, rf_error *error) {
    if (strcmp(name, "memory") == 0)
        return setting_parse_memory(name, value, &core->memory_per_rank, error);
    if (strcmp(name, "merge") == 0)
        return setting_parse_merge(name, value, &core->run.merge, error);
    if (strcmp(name, "temp_dir") == 0) {
        core->run.temp_folder = arena_string(&core->arena, value);
        return *value ? RF_OK : error_set(error, "temp_dir needs a path");
    }
    if (strcmp(name, "stats") == 0) {
        core->shows_stats = strcasecmp(value, "true") == 0;
        return core->shows_stats || strcasecmp(value, "false") == 0
                   ? RF_OK
                   : error_set(error, "stats must be true or false, not '%s'", value);
    }
    error_set(error, "unknown setting '%s'", name);
    return error_hint(error, "the settings are memory, temp_dir, merge and stats");
}

static void pass_message_on(void *context, message_kind kind, const char *text) {
    const rf_engine *engine = context;
    if (engine->listen && kind != MESSAGE_PROGRESS && comm_is_root(engine->core->ranks))
        engine->listen(engine->listener, text);
}

COLLECTIVE static rf_status set_up(rf_engine *self, const rf_option *settings) {
    engine *core = self->core;
    core->context.listen = pass_message_on;
    core->context.listener = self;
    core->host.refuses_sources = true;
    rf_status status = RF_OK;
    for (; status == RF_OK && settings && settings->name; settings++)
        status = apply_setting(core, settings->name, settings->value ? settings->value : "",
                               &self->error);
    char shared[64]; // each host may have a temporary folder of its own
    snprintf(shared, sizeof shared, "%zu %d %d", core->memory_per_rank, core->run.merge,
             core->shows_stats);
    RF_TRY(library_agree(self, status, "rf_engine_open", shared, NULL, NULL));
    // The smallest host decides, so that all ranks make the same choices.
    uint64_t share = machine_memory_share(rank_group_count_on_host(core->ranks));
    comm_all_combine(core->ranks, COMBINE_MIN, &share, 1);
    memory_set_limit(core->memory_per_rank ? core->memory_per_rank : share);
    return RF_OK;
}

COLLECTIVE static rf_status open_on(rank_group ranks, const rf_option *settings, rf_engine **opened,
                                    rf_failure *failure) {
    rf_error error = {0};
    engine *core;
    if (engine_open(ranks, &core, &error) != RF_OK)
        return report(RF_FAILED, &error, failure);
    engine_context *outer = context_enter(&core->context);
    rf_engine *self = ARENA_NEW(&core->arena, rf_engine);
    context_enter(outer);
    // glibc has this one ready, so it cannot fail.
    *self = (rf_engine){core, .c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    library_call call = library_enter(self, INTERRUPT_CANCELS);
    rf_status status = library_leave(&call, set_up(self, settings), failure);
    if (status == RF_OK)
        *opened = self;
    else
        rf_engine_close(self);
    return status;
}

rf_status rf_engine_open_handle(int communicator, const rf_option *settings, rf_engine **engine,
                                rf_failure *failure) {
    rf_error error = {0};
    rank_group ranks;
    *engine = NULL;
    if (rank_group_from_communicator(communicator, &ranks, &error) != RF_OK)
        return report(RF_FAILED, &error, failure);
    return open_on(ranks, settings, engine, failure);
}

rf_status rf_engine_open_alone(const rf_option *settings, rf_engine **engine, rf_failure *failure) {
    *engine = NULL;
    return open_on(rank_group_alone(), settings, engine, failure);
}

void rf_engine_close(rf_engine *engine) {
    if (!engine)
        return;
    engine_context *outer = context_enter(&engine->core->context);
    library_close_folds(engine);
    library_free_tables(engine, true);
    freelocale(engine->c_locale);
    engine_close(engine->core);
    context_enter(outer);
}

void rf_engine_listen(rf_engine *engine, void (*listen)(void *context, const char *text),
                      void *context) {
    engine->listen = listen;
    engine->listener = context;
}

void rf_engine_cancel(rf_engine *engine) { engine->core->context.is_interrupted = true; }

// ---- Functions ----

COLLECTIVE static rf_status add_function(rf_engine *engine, const rf_function *function,
                                         size_t size) {
    rf_status status = function ? RF_OK : error_set(&engine->error, "the function is NULL");
    RF_TRY(library_agree(engine, status, "rf_engine_register", function ? function->name : NULL,
                         function ? function->arguments : NULL, NULL));
    rf_plugin linked = {RF_ABI_VERSION, (uint32_t)size, 1, &function};
    return comm_agree(engine->core->ranks,
                      catalog_add_linked(engine->core->catalog, &linked, &engine->error),
                      &engine->error);
}

rf_status rf_engine_register_sized(rf_engine *engine, const rf_function *function, size_t size,
                                   rf_failure *failure) {
    library_call call = library_enter(engine, INTERRUPT_CANCELS);
    return library_leave(&call, add_function(engine, function, size), failure);
}

rf_status rf_engine_load(rf_engine *engine, const char *path, rf_failure *failure) {
    library_call call = library_enter(engine, INTERRUPT_CANCELS);
    rf_status status = path && *path ? RF_OK : error_set(&engine->error, "a plugin needs a path");
    status = library_agree(engine, status, "rf_engine_load", path, NULL, NULL);
    if (status == RF_OK)
        status = catalog_load_plugin(engine->core->catalog, path, &engine->error);
    return library_leave(&call, status, failure);
}
