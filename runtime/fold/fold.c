#include "runtime/fold/fold.h"

#include "runtime/fold/fold_file.h"
#include "runtime/fold/group_shuffle.h"
#include "runtime/ranks/rank_group.h"

#include <inttypes.h>

struct fold {
    rf_arena arena;
    fold_plan plan;
    portable_form form;
    // Its own, since a spill that failed inside another query would lose groups unnoticed.
    memory_budget budget;
    run_stats stats;
    run_settings local_settings;
    rank_group this_rank;
    execution all, local;

    aggregator *held;
    // Where order matters, other ranks' rows lie between two updates of this one. Each update's
    // groups then go from here to `waiting`, and in the end to the one rank that holds their key.
    aggregator *latest; // or else NULL
    group_shuffle waiting;

    uint64_t update_count;
    bool has_failed;
    rf_error failure;
};

static aggregator *new_groups(fold *self) {
    return aggregator_new(&self->local, &self->plan.aggregate->aggregate);
}

fold *fold_new(const execution *run, const fold_plan *plan) {
    fold *self = NEW(fold);
    self->plan = *plan;
    self->all = (execution){.ranks = run->ranks,
                            .settings = run->settings,
                            .budget = &self->budget,
                            .stats = &self->stats,
                            .error = run->error};
    // Under this strategy rows never skip the table, so memory does not grow with their number.
    self->local_settings = *run->settings;
    self->local_settings.merge = MERGE_REDUCE;
    self->this_rank = rank_group_alone();
    self->local = self->all;
    self->local.ranks = &self->this_rank;
    self->local.settings = &self->local_settings;
    self->held = new_groups(self);
    self->form = portable_form_of(self->held, &plan->aggregate->aggregate, &self->arena);
    self->waiting = (group_shuffle){&self->all, .form = &self->form};
    if (self->form.is_order_sensitive && run->ranks->size > 1)
        self->latest = new_groups(self);
    return self;
}

static void free_groups(fold *self) {
    group_shuffle_release(&self->waiting);
    aggregator_free(self->held);
    if (self->latest)
        aggregator_free(self->latest);
}

void fold_free(fold *self) {
    if (!self)
        return;
    free_groups(self);
    arena_release(&self->arena);
    memory_free(self);
}

// For work that the groups do not survive a failure of.
static rf_status note_status(fold *self, rf_status status) {
    if (status != RF_OK && !self->has_failed) {
        self->failure = *self->all.error;
        self->has_failed = true;
    }
    return status;
}

static rf_status earlier_status(fold *self) {
    if (self->has_failed)
        *self->all.error = self->failure;
    return self->has_failed ? RF_FAILED : RF_OK;
}

// ---- Updates ----

rf_status fold_add(fold *self) {
    RF_TRY(earlier_status(self));
    return plan_run(&self->local, self->plan.aggregate->children[0],
                    aggregator_sink(self->latest ? self->latest : self->held));
}

rf_status fold_end_update(fold *self, rf_status status) {
    RF_TRY(earlier_status(self));
    self->update_count++;
    if (status == RF_OK && self->latest)
        status = portable_export(self->latest, &self->form, group_shuffle_add, &self->waiting);
    self->waiting.position++;
    if (status != RF_OK)
        error_prefix(self->all.error, "update %" PRIu64 " on rank %d: ", self->update_count,
                     self->all.ranks->rank);
    return note_status(self, status);
}

// Afterwards all groups are in `held`; with `merges`, each key on one rank only.
COLLECTIVE static rf_status collect_groups(fold *self, bool merges) {
    rf_status status = earlier_status(self);
    if (!self->latest && (!merges || self->all.ranks->size == 1))
        return status;
    if (status == RF_OK && !self->latest)
        status = portable_export(self->held, &self->form, group_shuffle_add, &self->waiting);
    return group_shuffle_deliver(&self->waiting, status, self->held);
}

// ---- Evaluating ----

typedef struct {
    fold *owner;
    backlog records;
    rf_bytes record;
} snapshot;

static rf_status keep_chunk(void *context, rf_text chunk) {
    snapshot *self = context;
    return backlog_add_text(&self->records, chunk, 0, self->owner->all.error);
}

// Evaluating uses buffers up, so it gets a copy.
static rf_status copy_groups(fold *self, aggregator *copy) {
    snapshot saved = {self, .records.store.run = &self->local};
    rf_status status = aggregator_save(self->held, keep_chunk, &saved);
    for (size_t i = 0; i < saved.records.count && status == RF_OK; i++) {
        rf_text chunk;
        backlog_forget_before(&saved.records, i);
        status = backlog_text(&saved.records, i, &chunk, self->all.error);
        status = status == RF_OK ? aggregator_load(self->held, 0, chunk) : status;
        status = status == RF_OK ? aggregator_load(copy, 0, chunk) : status;
    }
    backlog_release(&saved.records);
    return status;
}

typedef struct {
    row_sink sink;
    fold *owner;
} result_sink;

static rf_status keep_result(row_sink *sink, const rf_batch *rows) {
    fold *self = ((result_sink *)sink)->owner;
    return backlog_add_batch(&self->plan.groups->rows, rows, self->all.error);
}

static void expect_unordered(row_sink *sink) {
    ((result_sink *)sink)->owner->plan.groups->is_unordered = true;
}

rf_status fold_evaluate(fold *self, result_user use, void *context) {
    execution *run = &self->all;
    definition_result *groups = self->plan.groups;
    *groups = (definition_result){.rows.store.run = run};
    aggregator *copy = aggregator_new(run, &self->plan.aggregate->aggregate);
    interrupt_meaning meaning = current_context->interrupt_meaning;
    current_context->interrupt_meaning = INTERRUPT_FINISHES;
    rf_status status = collect_groups(self, false);
    status = status == RF_OK ? copy_groups(self, copy) : status;
    status = note_status(self, comm_agree(run->ranks, status, run->error));
    current_context->interrupt_meaning = meaning;

    result_sink results = {{.push = keep_result, .expect_unordered = expect_unordered}, self};
    if (status == RF_OK)
        status = aggregator_finish(copy, &results.sink);
    aggregator_free(copy);
    if (status == RF_OK)
        status = use(context, run, self->plan.rest);
    backlog_release(&groups->rows);
    return status;
}

// ---- Saving ----

static rf_status keep_record(void *context, size_t part, const rf_batch *rows) {
    snapshot *self = context;
    self->record.size = 0;
    fold_record_write(&self->record, part, rows);
    return backlog_add_text(&self->records, bytes_text(&self->record), 0, self->owner->all.error);
}

// The fold goes on from the records, just as a restored one will.
static rf_status take_records(fold *self, const fold_file *file, snapshot *saved) {
    RF_TRY(portable_export(self->held, &self->form, keep_record, saved));
    for (size_t i = 0; i < saved->records.count; i++) {
        rf_text record;
        RF_TRY(backlog_text(&saved->records, i, &record, self->all.error));
        RF_TRY(fold_record_read(file, record, portable_import, self->held, self->all.error));
    }
    return RF_OK;
}

rf_status fold_save(fold *self, const char *path, const char *query) {
    execution *run = &self->all;
    fold_file file = {path, query, &self->form};
    snapshot saved = {self, .records.store.run = &self->local};
    rf_status status = collect_groups(self, true);
    status = status == RF_OK ? take_records(self, &file, &saved) : status;
    status = note_status(self, comm_agree(run->ranks, status, run->error));
    if (status == RF_OK)
        status = fold_file_write(&file, &saved.records, run->ranks, run->error);
    backlog_release(&saved.records);
    bytes_release(&saved.record);
    return status;
}

rf_status fold_restore(fold *self, const char *path, const char *query) {
    execution *run = &self->all;
    group_shuffle read = {run, .form = &self->form};
    aggregator *restored = new_groups(self);
    rf_status status = comm_is_root(run->ranks)
                           ? fold_file_read(&(fold_file){path, query, &self->form},
                                            group_shuffle_add, &read, run->error)
                           : RF_OK;
    status = group_shuffle_deliver(&read, status, restored);
    if (status != RF_OK) {
        aggregator_free(restored);
        return status;
    }
    free_groups(self);
    self->held = restored;
    self->latest = self->latest ? new_groups(self) : NULL;
    self->has_failed = false;
    return RF_OK;
}
