// LIMIT and OFFSET. Each rank holds back the rows that may be among the first, and passes on those
// that are. One rank does the same, so that it meets the same errors as many.
#include "runtime/operators/operators.h"
#include "runtime/store/backlog.h"

typedef struct {
    row_sink sink;
    execution *run;
    const plan *node;
    row_sink *out;
    row_quota quota;
    uint64_t to_skip;
    backlog held;
    rf_arena scratch;
} limiter;

static rf_status hold(row_sink *sink, const rf_batch *batch) {
    limiter *self = (limiter *)sink;
    rf_batch wanted = *batch;
    wanted.count = MIN(batch->count, self->quota.needed - self->quota.taken);
    if (wanted.count > 0)
        RF_TRY(backlog_add_batch(&self->held, &wanted, self->run->error));
    self->quota.taken += wanted.count;
    return self->quota.taken == self->quota.needed ? STATUS_ENOUGH : RF_OK;
}

static rf_status pass_stretch(limiter *self, const stretch *mine) {
    uint64_t start = mine->start;
    for (size_t i = mine->first_record; i < mine->first_record + mine->record_count; i++) {
        uint64_t end = start + self->held.records[i].amount;
        uint64_t from = MAX(start, self->to_skip), to = MIN(end, self->quota.needed);
        if (from < to) {
            rf_batch batch;
            RF_TRY(backlog_batch(&self->held, i, self->node->columns, self->node->column_count,
                                 &batch, self->run->error));
            batch = batch_slice(&self->held.scratch, &batch, from - start, to - from);
            RF_TRY(self->out->push(self->out, &batch));
        }
        start = end;
    }
    return RF_OK;
}

COLLECTIVE static rf_status pass_held_rows(limiter *self) {
    arena_reset(&self->scratch);
    input_order order = backlog_order(&self->held, self->run->ranks, &self->scratch);
    rf_status status = RF_OK;
    for (size_t i = 0; i < order.count && status == RF_OK; i++)
        if (order.stretches[i].rank == (uint64_t)self->run->ranks->rank)
            status = pass_stretch(self, &order.stretches[i]);
    backlog_release(&self->held);
    self->to_skip -= MIN(self->to_skip, order.amount);
    self->quota = (row_quota){.needed = self->quota.needed - MIN(self->quota.needed, order.amount)};
    return sink_agree(self->run, self->out, status);
}

COLLECTIVE static rf_status settle(row_sink *sink, int64_t watermark) {
    limiter *self = (limiter *)sink;
    RF_TRY(pass_held_rows(self));
    RF_TRY(sink_settle(self->out, watermark));
    return self->quota.needed == 0 ? STATUS_ENOUGH : RF_OK;
}

rf_status limit_run(execution *run, const plan *node, row_sink *out) {
    plan_limit limit = node->limit;
    if (limit.count == 0)
        return RF_OK;
    limiter self = {
        .sink = {.push = hold, .settle = settle, .quota = &self.quota},
        .run = run,
        .node = node,
        .out = out,
        .quota.needed = limit.offset + MIN(limit.count, NO_LIMIT - limit.offset),
        .to_skip = limit.offset,
        .held.store.run = run,
    };
    rf_status status = plan_run(run, node->children[0], &self.sink);
    if (status == RF_OK)
        status = pass_held_rows(&self);
    backlog_release(&self.held);
    arena_release(&self.scratch);
    return status;
}

rf_status sink_agree(execution *run, const row_sink *out, rf_status status) {
    if (out->quota) {
        uint64_t passed = comm_sum_before(run->ranks, out->quota->taken) + out->quota->taken;
        if (status == RF_FAILED && passed >= out->quota->needed)
            status = RF_OK;
    }
    return comm_agree(run->ranks, status == STATUS_ENOUGH ? RF_OK : status, run->error);
}
