#include "runtime/over/segment.h"

segment segment_of_rows(const rf_batch *rows, const uint8_t *marks) {
    row_range all = {0, rows->count};
    return (segment){all,          all,          {all, all, all}, 1, .page = *rows, .marks = marks,
                     .paged = all, .marked = all};
}

static const page_place *place_of(const segment *self, uint64_t row) {
    size_t low = 0, high = self->place_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(self->places[middle].first <= row ? &low : &high) = middle;
    }
    return &self->places[low];
}

static bool is_among(uint64_t row, row_range range) {
    return row >= range.first && row < range.end;
}

rf_status segment_open(segment *self, uint64_t row) {
    if (!self->store)
        return RF_OK;
    const page_place *place = place_of(self, row);
    RF_TRY(page_store_read(self->store, place->index, &self->page));
    self->paged = (row_range){place->first, place->first + self->page.count};
    return RF_OK;
}

rf_status segment_open_marks(segment *self, uint64_t row) {
    if (!self->store)
        return RF_OK;
    const page_place *place = place_of(self, row);
    rf_text marks;
    RF_TRY(backlog_text(&self->store->marks, place->index, &marks, self->store->run->error));
    self->marks = (const uint8_t *)marks.data;
    self->marked = (row_range){place->first, place->first + marks.length};
    return RF_OK;
}

rf_status segment_group_end(segment *self, int mark, uint64_t row, uint64_t *end) {
    for (row++; row < self->own.end; row = self->marked.end) {
        if (!is_among(row, self->marked))
            RF_TRY(segment_open_marks(self, row));
        const uint8_t *next = self->marks + (row - self->marked.first);
        const uint8_t *stop = self->marks + (self->marked.end - self->marked.first);
        if (mark == MARK_PARTITION)
            next = memchr(next, mark, (size_t)(stop - next));
        while (next && next < stop && *next == MARK_NONE)
            next++;
        if (next && next < stop) {
            *end = self->marked.first + (uint64_t)(next - self->marks);
            return RF_OK;
        }
    }
    *end = self->around[mark].end;
    return RF_OK;
}

range_edge range_edge_of(const over_layout *layout, const call_layout *call, size_t side) {
    size_t key = call->operands[OPERAND_KEYS + side].column;
    return (range_edge){side, key, call->operands[OPERAND_LIMITS + side].column,
                        layout->columns[key].type->kind,
                        .direction = layout->order.keys[layout->partition_key_count]};
}

// Whether the edge lies after the row.
ALWAYS_INLINE rf_status is_passed(const range_edge *edge, segment *rows, uint64_t row,
                                  const rf_value *limit, bool *passed) {
    if (!is_among(row, rows->paged))
        RF_TRY(segment_open(rows, row));
    rf_value key = vector_get(&rows->page.columns[edge->key_column], row - rows->paged.first);
    *passed = range_edge_compare(edge, &key, limit) < (edge->side == FRAME_END);
    return RF_OK;
}

rf_status range_edge_seek(range_edge *edge, segment *rows, row_range among, const rf_value *limit,
                          bool may_go_back) {
    uint64_t row = MIN(MAX(edge->row, among.first), among.end);
    for (bool passed = false; may_go_back && row > among.first; row--) {
        RF_TRY(is_passed(edge, rows, row - 1, limit, &passed));
        if (passed)
            break;
    }
    for (bool passed = false; row < among.end; row++) {
        RF_TRY(is_passed(edge, rows, row, limit, &passed));
        if (!passed)
            break;
    }
    edge->row = row;
    return RF_OK;
}
