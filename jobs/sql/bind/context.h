// What the parts of the binder share.
#pragma once

#include "jobs/sql/bind/name_list.h"
#include "jobs/sql/binder.h"
#include "jobs/sql/names.h"
#include "jobs/sql/plan/fuse_window.h"

// Never leaves the binder; see definitions.c.
enum { STATUS_TOO_DEEP = 100 };

// The WITH queries that a name can mean: so many first ones of a clause, then those further out.
typedef struct with_scope {
    const struct with_clause *clause;
    size_t visible;
    const struct with_scope *outer;
    const struct scope *around; // the expression whose subquery has the clause, or NULL
} with_scope;

// What the names of tables mean at some place.
typedef struct {
    const with_scope *with;
    const void *home; // see sql_host
} surroundings;

// One attempt at binding one statement.
typedef struct {
    const sql_host *host;
    query_facts *facts;
    rf_arena *arena;
    rf_error *error;

    surroundings where;
    const char *base_folder;
    const struct scope *around;   // the expression whose subquery is being bound, or NULL
    struct definition *innermost; // of those being bound
    name_index memo_keys;
    void ***memo;

    name_index mentioned;
    bool takes_all_columns; // the SELECT being bound has a `*`

    // See late_fields.h.
    bool may_lack_fields;      // a failure may come from that
    name_index doubtful_names; // no column is spelt so, and they were taken for something else

    size_t depth, work, work_allowed;
    sql_span deepest; // where STATUS_TOO_DEEP arose
    size_t subquery_count, stream_count, nondeterministic_calls;
    size_t open_sessions; // SESSION tables that no GROUP BY has taken up yet
    sql_span session_span;
} binder;

// A place to keep something under a key for the rest of the binding. At first it holds NULL.
void **binder_memo(binder *binder, const char *key);

// Aliases can make a short text stand for a huge query, so each step down is counted.
MUST_CHECK rf_status binder_count(binder *binder, sql_span span, size_t terms);
// After a success, binder_leave goes back up.
MUST_CHECK rf_status binder_enter(binder *binder, sql_span span);
static inline rf_status binder_leave(binder *binder, rf_status status) {
    binder->depth--;
    return status;
}

// Passes a status on, pointing its error at the span.
static inline rf_status located(const binder *binder, sql_span span, rf_status status) {
    return status == RF_FAILED ? span_locate(span, binder->error) : status;
}

// Returns RF_FAILED.
rf_status refuse(const binder *binder, sql_span span, const char *message, const char *hint);

// For a step that may fail on some ranks only, such as a plugin's callback.
COLLECTIVE MUST_CHECK rf_status binder_agree(const binder *binder, rf_status status,
                                             rf_error *error);

// plan_optimize, with an error for a query that is too large.
MUST_CHECK rf_status optimize(binder *binder, sql_span span, const plan *query, const plan **out);

// ---- Tables ----

typedef enum {
    SHOWN,
    SHOWN_IF_QUALIFIED, // the right table's copy of a USING column
    HIDDEN,
    HIDDEN_FILE_NAME,
} column_visibility;

typedef struct {
    const char *table, *name; // `table` may be NULL
    column_visibility visibility;
    const text_fallback *fallback; // see table_column
    // Shared by a DECIMAL quotient and the hidden column after it that has it as a DOUBLE.
    const void *pair;
} scope_column;

// A plan, and the names that a query knows its columns by.
typedef struct {
    const plan *plan;
    scope_column *columns;
    const window_table *window; // if it is one
} relation;

// With the plan's own names.
relation relation_of(binder *binder, const plan *node);
// `node` has the columns of `input` and then more, which `more` names.
relation relation_extended(binder *binder, const relation *input, const plan *node,
                           const scope_column *more);
// With the columns of a table function, whose call is bound.
relation relation_generated(binder *binder, const relation *input, const expression *call,
                            bool outer);
// The values over the rows, under the names of `columns`.
relation relation_projected(rf_arena *arena, const plan *rows, expression_list values,
                            scope_column *columns);
expression_list relation_shown_columns(rf_arena *arena, const relation *input);
relation relation_without_hidden(binder *binder, const relation *input);
// Gives the shown columns from `first` on the alias's names.
MUST_CHECK rf_status relation_rename(binder *binder, relation *table, size_t first,
                                     const ast_alias *alias, sql_span span);

COLLECTIVE MUST_CHECK rf_status bind_statement(binder *binder, const ast_query *query,
                                               relation *out);
// A WITH query or a view, which sees the names of the place `where` it was written.
COLLECTIVE MUST_CHECK rf_status bind_definition(binder *binder, sql_span use, const void *identity,
                                                const ast_query *query, surroundings where,
                                                relation *out);
// Does nothing if no WITH query has the table's name.
COLLECTIVE MUST_CHECK rf_status bind_with_query(binder *binder, const ast_from *from, relation *out,
                                                bool *is_found);
// Adds the query's WITH queries to `binder->where`.
void enter_with_clause(binder *binder, const ast_query *query);

COLLECTIVE MUST_CHECK rf_status bind_query(binder *binder, const ast_query *query, relation *out);
// A SELECT over `input`, with the ORDER BY and LIMIT of `query`.
COLLECTIVE MUST_CHECK rf_status bind_select(binder *binder, const ast_select *select,
                                            const ast_query *query, relation input, relation *out);
COLLECTIVE MUST_CHECK rf_status bind_from(binder *binder, const ast_from *from, relation *out);
COLLECTIVE MUST_CHECK rf_status bind_join(binder *binder, const ast_from *join, relation *out);
// Adds the columns of a table function to `table`.
COLLECTIVE MUST_CHECK rf_status bind_generator(binder *binder, const ast_expression *call,
                                               bool outer, relation *table);

// `call` is set to NULL unless the item of a SELECT is a table function.
COLLECTIVE MUST_CHECK rf_status find_generator(binder *binder, const ast_expression *item,
                                               const ast_expression **call);
// Whether one of the items is a table function of aggregates. Such a SELECT is bound by the next.
COLLECTIVE MUST_CHECK rf_status generates_from_groups(binder *binder, ast_list items, bool *does);
COLLECTIVE MUST_CHECK rf_status bind_group_generators(binder *binder, const ast_query *query,
                                                      relation *rows);

bool reads_stream(const binder *binder, const plan *rows);
// Whether the call is read_FORMAT, read_files, read_stream or random_stream.
bool is_reader(const ast_expression *call);
COLLECTIVE MUST_CHECK rf_status bind_reader(binder *binder, const ast_expression *call,
                                            relation *out);
COLLECTIVE MUST_CHECK rf_status bind_files(binder *binder, const table_spec *spec, relation *out);
COLLECTIVE MUST_CHECK rf_status bind_stream(binder *binder, const table_spec *spec, relation *out);
