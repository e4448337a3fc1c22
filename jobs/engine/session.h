// A user's statements and what they share. Under a launcher every rank runs the same statements;
// the root alone looks at the outside world (files, the catalog, the clock) and shares what it saw.
#pragma once

#include "jobs/sql/script.h"
#include "runtime/output/writer.h"
#include "udaf/function/registry.h"

typedef struct {
    const char *name, *value;
} parameter;

typedef struct {
    engine_context context;
    rf_arena arena;
    rank_group *ranks;
    run_settings run;
    output_settings output;
    bool shows_stats;
    // For a process started alone: the ranks to give a query, or 0 to choose by the input's size.
    int requested_ranks;
    size_t memory_per_rank;  // 0 for the default share
    const char *base_folder; // that relative paths in SQL start from; NULL for the working folder

    parameter *parameters;
    size_t parameter_count;
    struct name_index *parameter_names;
    function_registry *functions;
    struct catalog *catalog; // tables, views and users' functions, temporary and stored
} session;

// A thread enters its context before any other call.
COLLECTIVE MUST_CHECK rf_status session_open(rank_group *ranks, session **opened, rf_error *error);
void session_close(session *session);

// Replaces any earlier value. It refuses another engine's setting that would change the answers.
MUST_CHECK rf_status session_set_parameter(session *session, const char *name, const char *value,
                                           rf_error *error);
// For these two, a parameter that is not set is an error.
MUST_CHECK rf_status session_parameter(const session *session, const char *name, const char **value,
                                       rf_error *error);
// Fills in each ${name}.
MUST_CHECK rf_status session_expand(const session *session, rf_arena *arena, const char *text,
                                    const char **expanded, rf_error *error);

// The root calls `produce`, and every rank gets its bytes or its error.
typedef rf_status (*fact_producer)(void *context, rf_bytes *fact, rf_error *error);
COLLECTIVE MUST_CHECK rf_status session_share(session *session, fact_producer produce,
                                              void *context, rf_bytes *fact, rf_error *error);

// Parses the whole script, then runs its statements until one fails. An output file gets the rows
// of the last statement that has any; earlier ones print theirs.
COLLECTIVE MUST_CHECK rf_status session_run(session *session, const sql_script *script,
                                            rf_error *error);

// Finds what it can of a script's faults without running it: the syntax and the parameters, and
// the names and types of the queries up to the first statement that would change anything stored.
COLLECTIVE MUST_CHECK rf_status session_check(session *session, const sql_script *script,
                                              rf_error *error);

// Runs the definitions in a script, whose last statement must be a query, and gives its plan to
// `use` in place of writing its rows. On STATUS_RETRY it binds and calls `use` again.
typedef rf_status (*plan_user)(void *context, execution *run, const plan *query);
COLLECTIVE MUST_CHECK rf_status session_with_plan(session *session, const sql_script *script,
                                                  plan_user use, void *context, rf_error *error);
