// A spool with an index of its records, and the order of those on all ranks.
#include "runtime/store/backlog.h"

#include "udaf/base/memory.h"

#include <stdlib.h>

static rf_status add(backlog *held, rf_text data, backlog_record record, rf_error *error) {
    RF_TRY(spool_append(&held->store, data, &record.place, error));
    if (held->count == held->capacity) {
        held->capacity = MAX(2 * held->capacity, 16);
        held->records = memory_resize(held->records, held->capacity * sizeof record);
    }
    held->records[held->count++] = record;
    held->amount += record.amount;
    return RF_OK;
}

rf_status backlog_add_text(backlog *held, rf_text text, uint64_t position, rf_error *error) {
    return add(held, text, (backlog_record){.position = position, .amount = text.length}, error);
}

rf_status backlog_add_batch(backlog *held, const rf_batch *batch, rf_error *error) {
    held->buffer.size = 0;
    batch_write(&held->buffer, batch);
    return backlog_add_written(held, bytes_text(&held->buffer), error);
}

rf_status backlog_add_written(backlog *held, rf_text batch, rf_error *error) {
    rf_cursor in = cursor_over(batch);
    rf_batch head = batch_read(&in, &held->scratch, NULL, 0);
    return add(held, batch, (backlog_record){.position = head.position, .amount = head.count},
               error);
}

rf_status backlog_text(backlog *held, size_t index, rf_text *text, rf_error *error) {
    return spool_read(&held->store, held->records[index].place, &held->buffer, text, error);
}

rf_status backlog_batch(backlog *held, size_t index, const rf_column *columns, size_t column_count,
                        rf_batch *batch, rf_error *error) {
    rf_text record;
    RF_TRY(backlog_text(held, index, &record, error));
    rf_cursor in = cursor_over(record);
    arena_reset(&held->scratch);
    *batch = batch_read(&in, &held->scratch, columns, column_count);
    return RF_OK;
}

static int compare_records(const void *left, const void *right) {
    const backlog_record *a = left, *b = right;
    return a->position != b->position ? COMPARE(a->position, b->position)
                                      : COMPARE(a->place.offset, b->place.offset);
}

void backlog_sort(backlog *held) {
    for (size_t i = 1; i < held->count; i++)
        held->is_reordered |= held->records[i].position < held->records[i - 1].position;
    if (held->is_reordered)
        qsort(held->records, held->count, sizeof *held->records, compare_records);
}

void backlog_release(backlog *held) {
    spool_release(&held->store);
    memory_free(held->records);
    bytes_release(&held->buffer);
    arena_release(&held->scratch);
    *held = (backlog){.store = held->store};
}

static int compare_stretches(const void *a, const void *b) {
    const stretch *left = a, *right = b;
    if (left->position != right->position)
        return left->position < right->position ? -1 : 1;
    return COMPARE(left->rank, right->rank);
}

input_order backlog_order(const backlog *held, rank_group *ranks, rf_arena *arena) {
    rf_bytes mine = {0}, all = {0};
    stretch *last = NULL;
    for (size_t i = 0; i < held->count; i++) {
        const backlog_record *record = &held->records[i];
        if (!last || last->position != record->position) {
            last = bytes_extend(&mine, sizeof *last);
            *last = (stretch){record->position, (uint64_t)ranks->rank, .first_record = i};
        }
        last->record_count++;
        last->amount += record->amount;
    }
    comm_all_gather(ranks, bytes_text(&mine), &all);
    stretch *stretches = arena_copy(arena, bytes_text(&all).data, all.size);
    input_order order = {stretches, all.size / sizeof(stretch), 0};
    qsort(stretches, order.count, sizeof(stretch), compare_stretches);
    for (size_t i = 0; i < order.count; i++) {
        stretches[i].start = order.amount;
        order.amount += stretches[i].amount;
    }
    bytes_release(&mine);
    bytes_release(&all);
    return order;
}
