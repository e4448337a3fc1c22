// Runs one query.
#include "jobs/engine/query.h"

#include "jobs/engine/binding.h"
#include "jobs/launch/front.h"
#include "jobs/sql/binder.h"
#include "runtime/checkpoint/checkpoint.h"
#include "runtime/plan/walk.h"
#include "runtime/stream/stream.h"
#include "runtime/with/with.h"

// Binding needs the value of a subquery that reads files, and the ranks are not there yet.
enum { STATUS_NEEDS_RANKS = 200 };

typedef struct {
    session *session; // first, for session_as_host
    const ast_query *query;
    const output_settings *output; // NULL if the plan goes to another use
    plan_user use;
    void *context;

    bool awaits_ranks;
    query_facts facts;
    with_results results;
    memory_budget budget;
    rf_arena arena;    // of the current binding
    const plan *bound; // NULL while the query must be bound anew
    run_stats stats;
} running_query;

static void release(running_query *running) {
    arena_release(&running->arena);
    arena_release(&running->results.arena);
    arena_release(&running->facts.arena);
}

static execution execution_of(running_query *running, rf_error *error) {
    return (execution){.ranks = running->session->ranks,
                       .settings = &running->session->run,
                       .stats = &running->stats,
                       .budget = &running->budget,
                       .error = error};
}

typedef struct {
    const plan *bound;
    const output_settings *output;
} output_question;

static rf_status check_output_on_root(void *context, rf_bytes *fact, rf_error *error) {
    const output_question *asked = context;
    (void)fact;
    return output_check(asked->output, asked->bound, error);
}

static rf_status check_output(running_query *running, const plan *bound, rf_error *error) {
    session *session = running->session;
    if (!running->output)
        return RF_OK;
    // A query that prints must not read what a later one of its script will overwrite.
    output_question asked = {bound, running->output->path ? running->output : &session->output};
    if (!asked.output->path)
        return RF_OK;
    rf_bytes nothing = {0};
    rf_status status = session_share(session, check_output_on_root, &asked, &nothing, error);
    bytes_release(&nothing);
    return status;
}

static plan *note_scan(void *reads_files, plan *node) {
    *(bool *)reads_files |= node->kind == PLAN_SCAN || node->kind == PLAN_STREAM;
    return node;
}

static rf_status run_definitions(void *context, const plan *query, const plan **ready,
                                 rf_error *error) {
    running_query *running = context;
    bool reads_files = false;
    plan_walk(query, note_scan, NULL, &reads_files);
    if (reads_files && running->awaits_ranks)
        return STATUS_NEEDS_RANKS;
    RF_TRY(check_output(running, query, error));
    execution run = execution_of(running, error);
    return with_run(&run, &running->results, &running->arena, query, ready);
}

static rf_status bind(running_query *running, rf_error *error) {
    sql_host host = session_as_host(&running->session);
    host.run_definitions = run_definitions;
    // A checkpoint, like the checker, takes an aggregate together with the files below it.
    host.shares_work = running->output && !running->session->run.checkpoint_folder;
    rf_status status;
    do {
        arena_reset(&running->arena);
        stats_enter(&running->stats, PHASE_PLAN);
        status = bind_statement_query(&host, &running->facts, &running->arena, running->query,
                                      &running->bound, error);
    } while (status == STATUS_RETRY);
    RF_TRY(status);
    return check_output(running, running->bound, error);
}

static rf_status attempt(running_query *running, rf_error *error) {
    if (!running->bound)
        RF_TRY(bind(running, error));
    execution run = execution_of(running, error);
    const plan *ready;
    RF_TRY(with_run(&run, &running->results, &running->arena, running->bound, &ready));
    if (running->stats.attempts++ == 0 && running->output && run.settings->checkpoint_folder)
        checkpoint_advise(ready);
    return running->use(running->context, &run, ready);
}

// The query is bound already if it could be, so that forked ranks scan while MPI is still starting.
static rf_status run_attempts(session *session, void *context, rf_error *error) {
    running_query *running = context;
    running->session = session;
    running->awaits_ranks = false;
    rf_status status;
    while ((status = attempt(running, error)) == STATUS_RETRY)
        running->bound = NULL;
    if (status == RF_OK && running->output && session->shows_stats)
        stats_report(&running->stats, session->ranks);
    return status;
}

static rf_status write_rows(void *output, execution *run, const plan *query) {
    return write_result(run, query, output);
}

static uint64_t input_size(const query_facts *facts) {
    uint64_t total = 0;
    for (size_t i = 0; i < facts->source_count; i++)
        if (__builtin_add_overflow(total, facts->sources[i]->estimated_size, &total))
            return UINT64_MAX;
    return total;
}

static rf_status start(running_query *running, rf_error *error) {
    session *session = running->session;
    running->stats.enabled = session->shows_stats;
    if (!running->output)
        return run_attempts(session, running, error);
    running->awaits_ranks = true;
    rf_status status = bind(running, error);
    if (status != RF_OK && status != STATUS_NEEDS_RANKS)
        return status;
    // A stream waits more than it works, so it gets more ranks only if the user asks.
    uint64_t size =
        running->bound && stream_below(running->bound) ? 0 : input_size(&running->facts);
    return front_run(session, size, run_attempts, running, error);
}

rf_status query_write(session *session, const ast_query *query, const output_settings *output,
                      rf_error *error) {
    running_query running = {session, query, output, write_rows, .context = (void *)output};
    rf_status status = start(&running, error);
    release(&running);
    return status;
}

rf_status query_use(session *session, const ast_query *query, plan_user use, void *context,
                    rf_error *error) {
    running_query running = {session, query, NULL, use, .context = context};
    rf_status status = start(&running, error);
    release(&running);
    return status;
}

rf_status query_inspect(session *session, const ast_query *query, plan_report report,
                        const output_settings *output, rf_error *error) {
    running_query running = {session, query, output, .awaits_ranks = !report,
                             .facts.spares_pipes = !report};
    rf_status status = bind(&running, error);
    if (status == RF_OK && report)
        status = rows_write(session, report(&running.arena, running.bound), output, error);
    release(&running);
    return !report && (status == STATUS_ENOUGH || status == STATUS_NEEDS_RANKS) ? RF_OK : status;
}

rf_status rows_write(session *session, const plan *rows, const output_settings *output,
                     rf_error *error) {
    run_stats stats = {0};
    execution run = {
        .ranks = session->ranks, .settings = &session->run, .stats = &stats, .error = error};
    return write_result(&run, rows, output);
}
