// An engine's life and its parameters.
#include "jobs/engine/engine.h"

#include "jobs/catalog/catalog.h"
#include "jobs/engine/query.h"
#include "jobs/engine/settings.h"
#include "jobs/sql/binder.h"
#include "runtime/aggregate/aggregator.h"
#include "runtime/ranks/rank_group.h"
#include "udaf/base/memory.h"
#include "udaf/base/name_index.h"
#include "udaf/base/suggest.h"
#include "udaf/builtin/builtins.h"

#include "jobs/sql/names.h"
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static rf_status expand(const void *engine, rf_arena *arena, const char *text,
                        const char **expanded, rf_error *error) {
    return engine_expand(engine, arena, text, expanded, error);
}

static rf_status check_query(void *engine, const ast_query *query, rf_error *error) {
    return query_inspect(engine, query, NULL, NULL, error);
}

static rf_status run_query(void *engine, const ast_query *query, const query_target *target,
                           rf_error *error) {
    return query_run(engine, query, target, error);
}

// Hive's two kinds of variable are one kind here.
static const char *without_namespace(const char *name) {
    static const char *const prefixes[] = {"hivevar:", "hiveconf:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (name_has_prefix(name, prefixes[i]))
            return name + strlen(prefixes[i]);
    return name;
}

static parameter *find_given(const engine *engine, const char *name) {
    for (size_t i = engine->given_count; i-- > 0;)
        if (strcasecmp(without_namespace(engine->given[i].name), without_namespace(name)) == 0)
            return &engine->given[i];
    return NULL;
}

static parameter *find_parameter(const engine *engine, const char *name) {
    parameter *given = find_given(engine, name);
    if (given)
        return given;
    size_t number = engine->parameter_names
                        ? name_find(engine->parameter_names, text_of(without_namespace(name)))
                        : NAME_UNKNOWN;
    return number == NAME_UNKNOWN ? NULL : &engine->parameters[number];
}

// Spark hands settings with these prefixes on to Hive.
static const char *find_setting(const void *engine, const char *name) {
    static const char *const prefixes[] = {"", "spark.", "spark.hadoop."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        char whole[256];
        snprintf(whole, sizeof whole, "%s%s", prefixes[i], name);
        const parameter *known = find_parameter(engine, whole);
        if (known)
            return known->value;
    }
    return NULL;
}

rf_status engine_open(rank_group ranks, engine **opened, rf_error *error) {
    engine *fresh = *opened = memory_try_zeroed(sizeof *fresh);
    rf_status status = fresh ? context_open(&fresh->context, error) : memory_refused(error);
    if (comm_agree(&ranks, status, error) != RF_OK || !fresh) {
        if (fresh)
            context_close(&fresh->context);
        memory_free(fresh);
        rank_group_release(&ranks);
        return RF_FAILED;
    }
    engine_context *outer = context_enter(&fresh->context);
    fresh->own_ranks = ranks;
    fresh->ranks = &fresh->own_ranks;
    const char *temp_folder = getenv("TMPDIR");
    fresh->run.temp_folder =
        arena_string(&fresh->arena, temp_folder && *temp_folder ? temp_folder : "/tmp");
    fresh->functions = builtin_registry_new();
    registry_add_builtins(fresh->functions, &percentile_functions);
    registry_add_builtins(fresh->functions, &special_forms);
    registry_add_builtins(fresh->functions, &window_functions);
    registry_add_builtins(fresh->functions, &row_generators);
    fresh->host = (catalog_host){fresh->ranks,
                                 fresh->functions,
                                 &fresh->guard,
                                 .run = &fresh->run,
                                 .parameters = {expand, fresh},
                                 .check_query = check_query,
                                 .run_query = run_query,
                                 .setting = find_setting};
    fresh->catalog = catalog_new(&fresh->host);
    context_enter(outer);
    return RF_OK;
}

void engine_close(engine *engine) {
    catalog_free(engine->catalog);
    registry_free(engine->functions);
    arena_release(&engine->arena);
    guard_release(&engine->guard);
    rank_group_release(engine->ranks);
    context_close(&engine->context);
    memory_free(engine);
}

rf_status engine_set_parameter(engine *engine, const char *name, const char *value,
                               rf_error *error) {
    rf_arena *arena = &engine->arena;
    parameter fresh = {arena_string(arena, without_namespace(name)), arena_string(arena, value)};
    if (!name_has_prefix(name, "hivevar:"))
        RF_TRY(setting_check(fresh.name, value, error));
    parameter *given = find_given(engine, name);
    if (given)
        given->value = fresh.value;
    if (!engine->parameter_names)
        engine->parameter_names = ARENA_NEW(arena, name_index);
    size_t number = name_add(engine->parameter_names, arena, text_of(fresh.name));
    if (number == engine->parameter_count)
        ARENA_APPEND(arena, engine->parameters, engine->parameter_count, fresh);
    engine->parameters[number] = fresh;
    return RF_OK;
}

rf_status engine_parameter(const engine *engine, const char *name, const char **value,
                           rf_error *error) {
    const parameter *known = find_parameter(engine, name);
    if (known) {
        *value = known->value;
        return RF_OK;
    }
    suggestion search = {.wanted = without_namespace(name)};
    for (size_t i = 0; i < engine->parameter_count; i++)
        suggestion_offer(&search, engine->parameters[i].name);
    for (size_t i = 0; i < engine->given_count; i++)
        suggestion_offer(&search, engine->given[i].name);
    error_set(error, "the parameter '%s' is not set", search.wanted);
    if (search.best)
        return error_hint(error, "did you mean %s?", search.best);
    return error_hint(error, "give it with --set %s=VALUE", search.wanted);
}

static rf_status expand_into(const engine *engine, rf_arena *arena, const char *text, rf_bytes *out,
                             rf_error *error) {
    enum { LONGEST_TEXT = 64 * MIB };
    const char *open, *close;
    while ((open = strstr(text, "${")) && (close = strchr(open, '}'))) {
        const char *value = NULL;
        rf_text name = arena_text(arena, (rf_text){open + 2, close - open - 2});
        RF_TRY(engine_parameter(engine, name.data, &value, error));
        bytes_append(out, text, open - text);
        bytes_append_string(out, value);
        if (out->size > LONGEST_TEXT)
            return error_set(error, "with its parameters filled in, this text is over 64 MiB");
        text = close + 1;
    }
    bytes_append_string(out, text);
    return RF_OK;
}

rf_status engine_expand(const engine *engine, rf_arena *arena, const char *text,
                        const char **expanded, rf_error *error) {
    rf_bytes out = {0};
    rf_status status = expand_into(engine, arena, text, &out, error);
    *expanded = bytes_keep(&out, arena);
    return status;
}
