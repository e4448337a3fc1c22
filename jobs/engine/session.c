// A session's life, its parameters, and the facts that the root shares.
#include "jobs/engine/session.h"

#include "jobs/catalog/catalog.h"
#include "jobs/sql/binder.h"
#include "jobs/sql/names.h"
#include "runtime/aggregate/aggregator.h"
#include "udaf/base/memory.h"
#include "udaf/base/suggest.h"

session *session_new(rank_group *ranks) {
    session *fresh = NEW(session);
    fresh->ranks = ranks;
    fresh->functions = registry_new();
    registry_add_builtins(fresh->functions, &percentile_functions);
    registry_add_builtins(fresh->functions, &special_forms);
    registry_add_builtins(fresh->functions, &row_generators);
    fresh->catalog = catalog_new(fresh);
    return fresh;
}

void session_free(session *session) {
    catalog_free(session->catalog);
    registry_free(session->functions);
    arena_release(&session->arena);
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
    for (size_t i = 0; i < session->parameter_count; i++)
        if (same_name(session->parameters[i].name, without_namespace(name)))
            return &session->parameters[i];
    return NULL;
}

void session_set_parameter(session *session, const char *name, const char *value) {
    rf_arena *arena = &session->arena;
    parameter fresh = {arena_string(arena, without_namespace(name)), arena_string(arena, value)};
    parameter *known = find_parameter(session, name);
    if (known)
        *known = fresh;
    else
        ARENA_APPEND(arena, session->parameters, session->parameter_count, fresh);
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
