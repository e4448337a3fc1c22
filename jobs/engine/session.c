// A session's life, its parameters, and the facts that the root shares.
#include "jobs/engine/session.h"

#include "jobs/catalog/catalog.h"
#include "jobs/engine/settings.h"
#include "jobs/sql/binder.h"
#include "runtime/aggregate/aggregator.h"
#include "udaf/base/memory.h"
#include "udaf/base/name_index.h"
#include "udaf/base/suggest.h"
#include "udaf/builtin/builtins.h"

#include <strings.h>

rf_status session_open(rank_group *ranks, session **opened, rf_error *error) {
    session *fresh = *opened = memory_try_zeroed(sizeof *fresh);
    rf_status status = fresh ? context_open(&fresh->context, error) : memory_refused(error);
    if (comm_agree(ranks, status, error) != RF_OK || !fresh) {
        if (fresh)
            context_close(&fresh->context);
        memory_free(fresh);
        return RF_FAILED;
    }
    engine_context *outer = context_enter(&fresh->context);
    fresh->ranks = ranks;
    fresh->functions = builtin_registry_new();
    registry_add_builtins(fresh->functions, &percentile_functions);
    registry_add_builtins(fresh->functions, &special_forms);
    registry_add_builtins(fresh->functions, &row_generators);
    fresh->catalog = catalog_new(fresh);
    context_enter(outer);
    return RF_OK;
}

void session_close(session *session) {
    catalog_free(session->catalog);
    registry_free(session->functions);
    arena_release(&session->arena);
    context_close(&session->context);
    memory_free(session);
}

// Hive's two kinds of variable are one kind here.
static const char *without_namespace(const char *name) {
    static const char *const prefixes[] = {"hivevar:", "hiveconf:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

static parameter *find_parameter(const session *session, const char *name) {
    size_t number = session->parameter_names
                        ? name_find(session->parameter_names, text_of(without_namespace(name)))
                        : NAME_UNKNOWN;
    return number == NAME_UNKNOWN ? NULL : &session->parameters[number];
}

rf_status session_set_parameter(session *session, const char *name, const char *value,
                                rf_error *error) {
    rf_arena *arena = &session->arena;
    parameter fresh = {arena_string(arena, without_namespace(name)), arena_string(arena, value)};
    if (strncasecmp(name, "hivevar:", strlen("hivevar:")) != 0)
        RF_TRY(setting_check(fresh.name, value, error));
    if (!session->parameter_names)
        session->parameter_names = ARENA_NEW(arena, name_index);
    size_t number = name_add(session->parameter_names, arena, text_of(fresh.name));
    if (number == session->parameter_count)
        ARENA_APPEND(arena, session->parameters, session->parameter_count, fresh);
    session->parameters[number] = fresh;
    return RF_OK;
}

rf_status session_parameter(const session *session, const char *name, const char **value,
                            rf_error *error) {
    const parameter *known = find_parameter(session, name);
    if (known) {
        *value = known->value;
        return RF_OK;
    }
    suggestion search = {.wanted = without_namespace(name)};
    for (size_t i = 0; i < session->parameter_count; i++)
        suggestion_offer(&search, session->parameters[i].name);
    error_set(error, "the parameter '%s' is not set", search.wanted);
    if (search.best)
        return error_hint(error, "did you mean %s?", search.best);
    return error_hint(error, "give it with --set %s=VALUE", search.wanted);
}

static rf_status expand_into(const session *session, rf_arena *arena, const char *text,
                             rf_bytes *out, rf_error *error) {
    enum { LONGEST_TEXT = 64 * MIB };
    const char *open, *close;
    while ((open = strstr(text, "${")) && (close = strchr(open, '}'))) {
        const char *value = NULL;
        rf_text name = arena_text(arena, (rf_text){open + 2, close - open - 2});
        RF_TRY(session_parameter(session, name.data, &value, error));
        bytes_append(out, text, open - text);
        bytes_append_string(out, value);
        if (out->size > LONGEST_TEXT)
            return error_set(error, "with its parameters filled in, this text is over 64 MiB");
        text = close + 1;
    }
    bytes_append_string(out, text);
    return RF_OK;
}

rf_status session_expand(const session *session, rf_arena *arena, const char *text,
                         const char **expanded, rf_error *error) {
    rf_bytes out = {0};
    rf_status status = expand_into(session, arena, text, &out, error);
    *expanded = arena_text(arena, bytes_text(&out)).data;
    bytes_release(&out);
    return status;
}

rf_status session_share(session *session, fact_producer produce, void *context, rf_bytes *fact,
                        rf_error *error) {
    rf_status status = comm_is_root(session->ranks) ? produce(context, fact, error) : RF_OK;
    RF_TRY(comm_agree(session->ranks, status, error));
    comm_broadcast(session->ranks, 0, fact);
    return RF_OK;
}
