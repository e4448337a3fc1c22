// WITH queries, views and the statement's own query. Each is bound once, when it is first used.
//
// A chain of them may be of any length. When binding gets too deep it unwinds with
// STATUS_TOO_DEEP, and the definitions that were open are started again from the innermost on.
#include "jobs/sql/bind/joins.h"

typedef struct definition {
    const ast_query *query;
    surroundings where;
    enum { UNBOUND, OPEN, BOUND } state;
    struct definition *user; // the open definition that needs this one, while this one is open
    relation rows;
} definition;

typedef struct with_clause {
    const ast_definition **items;
    name_list names;
} with_clause;

void **binder_memo(binder *binder, const char *key) {
    size_t known = binder->memo_keys.count;
    size_t number = name_add(&binder->memo_keys, binder->arena, text_of(key));
    if (number == known)
        ARENA_APPEND(binder->arena, binder->memo, known, ARENA_NEW(binder->arena, void *));
    return binder->memo[number];
}

void enter_with_clause(binder *binder, const ast_query *query) {
    rf_arena *arena = binder->arena;
    if (!query->with)
        return;
    void **known = binder_memo(binder, arena_printf(arena, "with %p", (const void *)query));
    if (!*known) {
        with_clause *clause = *known = ARENA_NEW(arena, with_clause);
        size_t count = 0;
        for (const ast_definition *item = query->with; item; item = item->earlier)
            count++;
        clause->items = ARENA_ARRAY(arena, const ast_definition *, count);
        size_t next = count;
        for (const ast_definition *item = query->with; item; item = item->earlier)
            clause->items[--next] = item;
        for (size_t i = 0; i < count; i++)
            name_list_add(arena, &clause->names, clause->items[i]->alias.name);
    }
    const with_clause *clause = *known;
    with_scope inner = {clause, clause->names.count, binder->where.with, binder->around};
    binder->where.with = arena_copy(arena, &inner, sizeof inner);
}

static void move_to(binder *binder, surroundings where) {
    binder->where = where;
    binder->base_folder = binder->host->enter(binder->host->context, where.home);
}

// Files are opened with the names that the statement has shown so far.
static void take_in(binder *binder, const ast_query *query) {
    binder->work_allowed += 2 * query->statement_size;
    for (size_t i = 0; i < query->mentioned.count; i++)
        name_add(&binder->mentioned, binder->arena, text_of(query->mentioned.items[i]));
}

static definition *definition_of(binder *binder, const void *identity, const ast_query *query,
                                 surroundings where) {
    void **known = binder_memo(binder, arena_printf(binder->arena, "%p", identity));
    if (!*known) {
        *known =
            arena_copy(binder->arena, &(definition){query, .where = where}, sizeof(definition));
        take_in(binder, query);
    }
    return *known;
}

static void open_definition(binder *binder, definition *opened) {
    opened->state = OPEN;
    opened->user = binder->innermost;
    binder->innermost = opened;
}

// Binds the innermost open definition, and closes it.
static rf_status close_definition(binder *binder) {
    definition *open = binder->innermost;
    surroundings here = binder->where;
    size_t streams = binder->stream_count, sessions = binder->open_sessions;
    move_to(binder, open->where);
    // It sees the query around a subquery only if it is written in that subquery.
    const scope *around = binder->around;
    binder->around = open->where.with && open->where.with->around == around ? around : NULL;
    rf_status status = bind_query(binder, open->query, &open->rows);
    binder->around = around;
    move_to(binder, here);
    RF_TRY(status);
    // A session's bounds depend on other rows, so only an aggregate can find them.
    if (binder->open_sessions != sessions)
        return refuse(binder, binder->session_span,
                      "a SESSION table can only be aggregated by its windows",
                      "in the same SELECT, GROUP BY window_start, window_end and any columns of "
                      "PARTITION BY");
    // The rows of a stream cannot be held for a second use, and outer values are one subquery's.
    bool serves_all = binder->stream_count == streams && !is_correlated(binder, open->rows.plan);
    open->state = serves_all ? BOUND : UNBOUND;
    binder->innermost = open->user;
    return RF_OK;
}

rf_status bind_definition(binder *binder, sql_span use, const void *identity,
                          const ast_query *query, surroundings where, relation *out) {
    definition *used = definition_of(binder, identity, query, where);
    if (used->state == OPEN)
        return refuse(binder, use, "this view is defined by itself", "no view may use itself");
    if (used->state == UNBOUND) {
        open_definition(binder, used);
        RF_TRY(close_definition(binder));
    }
    *out = used->rows; // its user renames the columns
    out->columns =
        arena_copy(binder->arena, out->columns, out->plan->column_count * sizeof *out->columns);
    return RF_OK;
}

rf_status bind_with_query(binder *binder, const ast_from *from, relation *out, bool *is_found) {
    *is_found = false;
    for (const with_scope *with = binder->where.with; with; with = with->outer) {
        FOR_EACH_PLACE (i, &with->clause->names, from->name.name) {
            if (i >= with->visible)
                continue;
            const ast_definition *named = with->clause->items[i];
            with_scope before = {with->clause, i, with->outer, with->around};
            surroundings where = {arena_copy(binder->arena, &before, sizeof before),
                                  binder->where.home};
            *is_found = true;
            RF_TRY(bind_definition(binder, from->span, named, named->query, where, out));
            return relation_rename(binder, out, 0, &named->alias, from->span);
        }
    }
    return RF_OK;
}

rf_status bind_statement(binder *binder, const ast_query *query, relation *out) {
    definition *whole = definition_of(binder, query, query, binder->where);
    open_definition(binder, whole);
    while (binder->innermost) {
        const definition *started = binder->innermost;
        binder->depth = binder->open_sessions = 0;
        binder->around = NULL;
        rf_status status = close_definition(binder);
        if (status != RF_OK && status != STATUS_TOO_DEEP)
            return status;
        bool cannot_go_on = status == STATUS_TOO_DEEP ? binder->innermost == started
                                                      : started != whole && started->state != BOUND;
        if (cannot_go_on) {
            nesting_error(binder->deepest, binder->error);
            return error_hint(binder->error, "aliases count where they are used, and so do views "
                                             "and WITH queries that read a stream");
        }
    }
    *out = whole->rows;
    return RF_OK;
}
