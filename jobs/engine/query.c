// Runs one query.
#include "jobs/engine/query.h"

#include "jobs/launch/front.h"
#include "jobs/sql/binder.h"
#include "runtime/checkpoint/checkpoint.h"
#include "runtime/stream/stream.h"
#include "udaf/base/memory.h"

typedef struct {
    const ast_query *query;
    const output_settings *output; // NULL if the plan goes to another use
    plan_user use;
    void *context;

    query_facts facts;
    rf_arena arena; // of the current binding
    bound_query bound;
    run_stats stats;
} running_query;

static rf_status bind(session *session, running_query *running, rf_error *error) {
    arena_reset(&running->arena);
    stats_enter(&running->stats, PHASE_PLAN);
    return bind_statement_query(session, &running->facts, &running->arena, running->query,
                                &running->bound, error);
}

static void release(running_query *running) {
    arena_release(&running->arena);
    arena_release(&running->facts.arena);
}

typedef struct {
    const bound_query *bound;
    const output_settings *output;
} output_question;

static rf_status check_output_on_root(void *context, rf_bytes *fact, rf_error *error) {
    const output_question *asked = context;
    (void)fact;
    const bound_query *bound = asked->bound;
    for (size_t i = 0; i < bound->pending_count; i++)
        RF_TRY(output_check(asked->output, bound->pending[i].plan, error));
    return output_check(asked->output, bound->plan, error);
}

static rf_status check_output(session *session, running_query *running, rf_error *error) {
    if (!running->output)
        return RF_OK;
    // A query that prints must not read what a later one of its script will overwrite.
    output_question asked = {&running->bound,
                             running->output->path ? running->output : &session->output};
    if (!asked.output->path)
        return RF_OK;
    rf_bytes nothing = {0};
    rf_status status = session_share(session, check_output_on_root, &asked, &nothing, error);
    bytes_release(&nothing);
    return status;
}

typedef struct {
    row_sink sink;
    execution *run;
    rf_bytes values;
} value_collector;

// Every rank ends up with all the values, decoded and hashed.
static rf_status check_values_fit(uint64_t size, rf_error *error) {
    enum { BYTES_HELD_PER_BYTE = 16 };
    if (size <= memory_limit() / BYTES_HELD_PER_BYTE)
        return RF_OK;
    error_set(error, "the values of a subquery do not fit in a rank's memory");
    return error_hint(error, "raise --memory, or have it give fewer rows");
}

static rf_status collect_values(row_sink *sink, const rf_batch *batch) {
    value_collector *collector = (value_collector *)sink;
    for (size_t row = 0; row < batch->count; row++) {
        rf_value value = vector_get(batch->columns, row);
        value_write(&collector->values, batch->columns->type, &value);
    }
    return check_values_fit(collector->values.size, collector->run->error);
}

static rf_status run_subquery(execution *run, const pending_subquery *subquery,
                              query_facts *facts) {
    const plan *rows = subquery->plan;
    value_collector collector = {.sink.push = collect_values, .run = run};
    rf_bytes all = {0};
    rf_status status = plan_run(run, rows, &collector.sink);
    if (status == RF_OK) {
        uint64_t total = collector.values.size;
        comm_all_combine(run->ranks, COMBINE_SUM, &total, 1);
        status = check_values_fit(total, run->error);
    }
    if (status == RF_OK) {
        comm_all_gather(run->ranks, bytes_text(&collector.values), &all, NULL);

        rf_value *values = NULL;
        size_t count = 0;
        for (rf_cursor in = cursor_over(arena_text(&facts->arena, bytes_text(&all))); in.left;)
            ARENA_APPEND(&facts->arena, values, count,
                         value_read(&in, &facts->arena, rows->columns->type));
        ARENA_APPEND(&facts->arena, facts->subqueries, facts->subquery_count,
                     (subquery_result){subquery->node, {values, count}});
    }
    bytes_release(&collector.values);
    bytes_release(&all);
    return status;
}

static rf_status run_subqueries(execution run, running_query *running) {
    run_settings settings = *run.settings;
    settings.checkpoint_folder = NULL;
    run.settings = &settings;
    query_facts *facts = &running->facts;
    for (size_t i = 0; i < running->bound.pending_count; i++)
        if (!find_subquery_result(facts, running->bound.pending[i].node))
            RF_TRY(run_subquery(&run, &running->bound.pending[i], facts));
    facts->released_count = facts->subquery_count;
    return RF_OK;
}

// The query is already bound, so that forked ranks can scan while MPI is still starting.
static rf_status run_attempts(session *session, void *context, rf_error *error) {
    running_query *running = context;
    execution run = {.ranks = session->ranks,
                     .settings = &session->run,
                     .stats = &running->stats,
                     .error = error};
    for (;;) {
        bool is_main = running->bound.pending_count == 0;
        running->stats.attempts += is_main;
        rf_status status = is_main ? running->use(running->context, &run, running->bound.plan)
                                   : run_subqueries(run, running);
        if (status == RF_OK && is_main && running->output && session->shows_stats)
            stats_report(&running->stats, session->ranks);
        if (status != STATUS_RETRY && (is_main || status != RF_OK))
            return status;
        RF_TRY(bind(session, running, error));
        RF_TRY(check_output(session, running, error));
    }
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

static rf_status start(session *session, running_query *running, rf_error *error) {
    running->stats.enabled = session->shows_stats;
    RF_TRY(bind(session, running, error));
    if (!running->output)
        return run_attempts(session, running, error);
    RF_TRY(check_output(session, running, error));
    if (session->run.checkpoint_folder)
        checkpoint_advise(running->bound.plan);
    // A stream waits more than it works, so it gets more ranks only if the user asks.
    uint64_t size = stream_below(running->bound.plan) ? 0 : input_size(&running->facts);
    return front_run(session, size, run_attempts, running, error);
}

rf_status query_write(session *session, const ast_query *query, const output_settings *output,
                      rf_error *error) {
    running_query running = {query, output, write_rows, .context = (void *)output};
    rf_status status = start(session, &running, error);
    release(&running);
    return status;
}

rf_status query_use(session *session, const ast_query *query, plan_user use, void *context,
                    rf_error *error) {
    running_query running = {query, NULL, use, .context = context};
    rf_status status = start(session, &running, error);
    release(&running);
    return status;
}

rf_status query_inspect(session *session, const ast_query *query, plan_report report,
                        const output_settings *output, rf_error *error) {
    running_query running = {query, output, .facts.spares_pipes = !report};
    rf_status status = bind(session, &running, error);
    if (status == RF_OK)
        status = check_output(session, &running, error);
    if (status == RF_OK && report)
        status = rows_write(session, report(&running.arena, running.bound.plan), output, error);
    release(&running);
    return status == STATUS_ENOUGH && !report ? RF_OK : status;
}

rf_status rows_write(session *session, const plan *rows, const output_settings *output,
                     rf_error *error) {
    run_stats stats = {0};
    execution run = {
        .ranks = session->ranks, .settings = &session->run, .stats = &stats, .error = error};
    return write_result(&run, rows, output);
}
