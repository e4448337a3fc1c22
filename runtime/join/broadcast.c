// The rows travel in rounds, each a run of row numbers, so that a table fills in input order.
#include "runtime/join/broadcast.h"

#include "runtime/operators/operators.h"

#include <stdlib.h>

// Small enough to stay in the cache from packing to unpacking.
#define ROUND_BYTES (512 * KIB)

typedef struct {
    prober *owner;
    held_rows *built;
    size_t next_batch;
    rf_bytes mine, all;
    rf_arena scratch;
} sharing;

// The batch's position is then the number of its first row.
static rf_status take_next(sharing *work, rf_batch *rows) {
    size_t index = work->next_batch++;
    if (!work->owner->built_marks)
        backlog_forget_before(&work->built->batches, index);
    RF_TRY(held_rows_read(work->built, index, rows));
    rows->column_count = work->owner->table.width;
    rows->position = work->built->first_numbers[index];
    return RF_OK;
}

static bool has_batch_before(const sharing *work, uint64_t end) {
    return work->next_batch < held_batch_count(work->built) &&
           work->built->first_numbers[work->next_batch] < end;
}

static int by_position(const void *left, const void *right) {
    return COMPARE(((const rf_batch *)left)->position, ((const rf_batch *)right)->position);
}

static rf_status add_arrivals(sharing *work) {
    join_table *table = &work->owner->table;
    rf_batch *batches = NULL;
    size_t count = 0;
    arena_reset(&work->scratch);
    for (rf_cursor in = cursor_over(bytes_text(&work->all)); in.left > 0;)
        ARENA_APPEND(&work->scratch, batches, count,
                     batch_read(&in, &work->scratch, work->built->columns, table->width));
    if (count > 0)
        qsort(batches, count, sizeof *batches, by_position);
    for (size_t i = 0; i < count; i++)
        RF_TRY(join_table_add(table, &batches[i], work->owner->run->error));
    return RF_OK;
}

// A rank that has failed stays in step, and sends nothing.
COLLECTIVE static rf_status share_round(sharing *work, uint64_t end, rf_status status) {
    execution *run = work->owner->run;
    work->mine.size = work->all.size = 0;
    while (status == RF_OK && has_batch_before(work, end)) {
        rf_batch rows;
        if ((status = take_next(work, &rows)) != RF_OK)
            break;
        if (run->ranks->size == 1)
            status = join_table_add(&work->owner->table, &rows, run->error);
        else
            batch_write(&work->mine, &rows);
    }
    stats_enter(run->stats, PHASE_SEND);
    comm_all_gather(run->ranks, bytes_text(&work->mine), &work->all);
    run->stats->bytes[PHASE_SEND] += work->mine.size;
    stats_enter(run->stats, PHASE_COMPUTE);
    return status == RF_OK ? add_arrivals(work) : status;
}

rf_status broadcast_build(prober *self, held_rows *built) {
    execution *run = self->run;
    rf_status status =
        join_table_open(&self->table, self->layout, self->built, built, built->rows, run->error);
    if (status == RF_OK)
        status = marks_new(&self->layout->sides[self->built], built->rows, &self->built_marks,
                           run->error);
    sharing work = {self, .built = built};
    uint64_t round_rows = built->rows / (built->bytes / ROUND_BYTES + 1) + 1;
    for (uint64_t done = 0; done < built->rows; done += round_rows)
        status = share_round(&work, done + round_rows, status);
    bytes_release(&work.mine);
    bytes_release(&work.all);
    arena_release(&work.scratch);
    if (!self->built_marks)
        held_rows_release(built);
    if (status == RF_OK)
        status = join_table_index(&self->table, run->error);
    return comm_agree(run->ranks, status, run->error);
}

// Under a LIMIT that has its rows, some rank may have stopped before it had set all its marks.
COLLECTIVE static bool limit_is_reached(const prober *self) {
    const row_quota *quota = self->out->quota;
    if (!quota)
        return false;
    uint64_t taken = quota->taken;
    comm_all_combine(self->run->ranks, COMBINE_SUM, &taken, 1);
    return taken >= quota->needed;
}

rf_status broadcast_finish(prober *self, held_rows *built, uint64_t shift) {
    if (!self->built_marks || limit_is_reached(self))
        return RF_OK;
    join_table_release(&self->table);
    comm_all_combine(self->run->ranks, COMBINE_OR, self->built_marks, mark_words(built->rows));
    rf_status status = RF_OK;
    for (size_t i = 0; i < held_batch_count(built) && status == RF_OK; i++) {
        rf_batch rows;
        if ((status = held_rows_read(built, i, &rows)) != RF_OK)
            break;
        rows.position += MIN(shift, ANY_POSITION - rows.position);
        status = give_lone_built_rows(self, &rows, built->first_numbers[i]);
    }
    return sink_agree(self->run, self->out, status);
}
