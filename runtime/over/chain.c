// Each stretch of the input is a segment. The ranks tell each other how their segments begin and
// end, then send the rows that frames reach by an offset, and then a buffer for those that frames
// take in whole.
#include "runtime/over/chain.h"

#include "runtime/shuffle/shuffle.h"

#include <stdlib.h>

// Every segment may send to every other, so input that was dealt out in many is sorted instead.
enum { MOST_SEGMENTS_PER_RANK = 8, MOST_SEGMENTS_BESIDES = 64 };

#define NO_ROW UINT64_MAX

// What the marks of a segment say, that of its first row aside.
typedef struct {
    uint64_t first_marked[MARK_KINDS], last_marked[MARK_KINDS]; // or NO_ROW
    int64_t last_peer_groups;                                   // that start in its last partition
} outline;

typedef struct {
    segment rows;
    outline marks;
    rf_batch end_rows[FRAME_EDGES];
    uint8_t first_mark;
    // For each RANGE edge: the least limit in its first partition, and the greatest in its last.
    rf_value (*limits)[FRAME_EDGES];
    size_t *carried, carried_count; // of an own one: its records among the chain's
} chain_link;

typedef struct {
    execution *run;
    const over_layout *layout;
    page_store *store;
    call_runner *calls;
    input_order order;
    chain_link *links;
    range_edge *edges;
    size_t edge_count;
    uint64_t reach[FRAME_EDGES]; // in rows, back and ahead
    const segment *started;      // by `calls`
    backlog carried;             // buffers, each after its call and side
    rf_bytes message;
    rf_arena arena, scratch;
} chain;

static bool is_own(const chain *self, size_t link) {
    return self->order.stretches[link].rank == (uint64_t)self->run->ranks->rank;
}

static row_range overlap(row_range a, row_range b) {
    uint64_t first = MAX(a.first, b.first);
    return (row_range){first, MAX(MIN(a.end, b.end), first)};
}

static void list_edges(chain *self) {
    const over_layout *layout = self->layout;
    for (const call_layout *call = layout->calls; call < layout->calls + layout->call_count;
         call++) {
        for (size_t side = 0; side < FRAME_EDGES; side++) {
            const frame_edge *edge = &call->call->edges[side];
            int64_t offset = call->call->kind == OVER_SHIFT ? call->call->amount : edge->offset;
            uint64_t *reach = &self->reach[offset < 0 ? FRAME_START : FRAME_END];
            *reach = MAX(*reach, (uint64_t)llabs(offset));
            if (edge->kind == EDGE_RANGE)
                ARENA_APPEND(&self->arena, self->edges, self->edge_count,
                             range_edge_of(layout, call, side));
        }
    }
}

// ---- How segments begin and end ----

static void open_links(chain *self) {
    self->links = ARENA_ARRAY(&self->arena, chain_link, self->order.count);
    for (size_t i = 0; i < self->order.count; i++) {
        const stretch *part = &self->order.stretches[i];
        segment *rows = &self->links[i].rows;
        rows->own = rows->held = (row_range){part->start, part->start + part->amount};
        rows->store = self->store;
        uint64_t first = part->start;
        for (size_t page = 0; is_own(self, i) && page < part->record_count; page++) {
            size_t index = part->first_record + page;
            ARENA_APPEND(&self->arena, rows->places, rows->place_count, (page_place){first, index});
            first += self->store->pages.records[index].amount;
        }
    }
}

static rf_status draw_outline(segment *rows, bool needs_peers, outline *out) {
    *out = (outline){{NO_ROW, NO_ROW, NO_ROW}, {NO_ROW, NO_ROW, NO_ROW}, 0};
    rows->around[MARK_PEERS].end = rows->around[MARK_PARTITION].end = NO_ROW;
    RF_TRY(segment_open_marks(rows, rows->own.first));
    for (int mark = MARK_PARTITION; mark >= (needs_peers ? MARK_PEERS : MARK_PARTITION); mark--) {
        RF_TRY(segment_group_end(rows, mark, rows->own.first, &out->first_marked[mark]));
        for (uint64_t row = out->first_marked[mark]; row != NO_ROW;) {
            uint64_t partition = out->last_marked[MARK_PARTITION];
            out->last_peer_groups +=
                mark == MARK_PEERS && (partition == NO_ROW || row >= partition);
            out->last_marked[mark] = row;
            RF_TRY(segment_group_end(rows, mark, row, &row));
        }
    }
    return RF_OK;
}

static rf_status write_furthest_limit(chain *self, segment *rows, const range_edge *edge,
                                      row_range among, int direction) {
    rf_value furthest = NULL_VALUE;
    for (uint64_t row = among.first; row < among.end;) {
        RF_TRY(segment_open(rows, row));
        for (; row < MIN(among.end, rows->paged.end); row++) {
            rf_value limit =
                vector_get(&rows->page.columns[edge->limit_column], row - rows->paged.first);
            if (row == among.first || range_edge_compare(edge, &limit, &furthest) * direction > 0)
                furthest = limit;
        }
    }
    bytes_append(&self->message, &furthest, sizeof furthest);
    return RF_OK;
}

static rf_status describe_link(chain *self, size_t index) {
    segment *rows = &self->links[index].rows;
    outline marks;
    RF_TRY(draw_outline(rows, self->layout->needs_peers, &marks));
    bytes_write_u64(&self->message, index);
    bytes_append(&self->message, &marks, sizeof marks);
    for (size_t side = 0; side < FRAME_EDGES; side++) {
        uint64_t row = side == FRAME_START ? rows->own.first : rows->own.end - 1;
        RF_TRY(segment_open(rows, row));
        rf_batch alone = batch_slice(&self->scratch, &rows->page, row - rows->paged.first, 1);
        alone.column_count = self->layout->window_column_count;
        batch_write(&self->message, &alone);
    }
    uint64_t last_partition = marks.last_marked[MARK_PARTITION];
    row_range first = overlap(rows->own, (row_range){0, marks.first_marked[MARK_PARTITION]});
    row_range last = {last_partition == NO_ROW ? rows->own.first : last_partition, rows->own.end};
    for (size_t i = 0; i < self->edge_count; i++) {
        RF_TRY(write_furthest_limit(self, rows, &self->edges[i], first, -1));
        RF_TRY(write_furthest_limit(self, rows, &self->edges[i], last, 1));
    }
    return RF_OK;
}

COLLECTIVE static rf_status share_descriptions(chain *self) {
    rf_status status = RF_OK;
    for (size_t i = 0; status == RF_OK && i < self->order.count; i++)
        status = is_own(self, i) ? describe_link(self, i) : RF_OK;
    RF_TRY(comm_agree(self->run->ranks, status, self->run->error));
    rf_bytes all = {0};
    comm_all_gather(self->run->ranks, bytes_text(&self->message), &all);
    rf_cursor in = cursor_over((rf_text){arena_copy(&self->arena, all.data, all.size), all.size});
    bytes_release(&all);
    while (in.left > 0) {
        chain_link *link = &self->links[cursor_u64(&in)];
        cursor_read(&in, &link->marks, sizeof link->marks);
        for (size_t side = 0; side < FRAME_EDGES; side++)
            link->end_rows[side] = batch_read(&in, &self->arena, self->layout->columns,
                                              self->layout->window_column_count);
        link->limits = (void *)cursor_take(&in, self->edge_count * sizeof *link->limits);
    }
    return RF_OK;
}

// Finds the groups that reach from one segment into the next. False if those are out of order.
static bool join_links(chain *self) {
    chain_link *first = self->links, *last = first + self->order.count - 1;
    for (chain_link *link = first; link <= last; link++) {
        segment *rows = &link->rows;
        for (int mark = MARK_PEERS; mark < MARK_KINDS; mark++)
            rows->around[mark] = rows->own;
        rows->first_dense_rank = 1;
        if (link == first)
            continue;
        const chain_link *before = link - 1;
        mark_rows(&self->layout->order, self->layout->partition_key_count,
                  &before->end_rows[FRAME_END], 0, &link->end_rows[FRAME_START], 0, 1,
                  &link->first_mark);
        if (link->first_mark & GOES_BACK)
            return false;
        const uint64_t *marked = before->marks.last_marked;
        for (int mark = link->first_mark + 1; mark < MARK_KINDS; mark++)
            rows->around[mark].first =
                marked[mark] == NO_ROW ? before->rows.around[mark].first : marked[mark];
        if (link->first_mark < MARK_PARTITION)
            rows->first_dense_rank =
                (marked[MARK_PARTITION] == NO_ROW ? before->rows.first_dense_rank : 0) +
                before->marks.last_peer_groups + (link->first_mark == MARK_PEERS);
    }
    for (const chain_link *after = last; after > first; after--) {
        const uint64_t *marked = after->marks.first_marked;
        for (int mark = after->first_mark + 1; mark < MARK_KINDS; mark++)
            first[after - first - 1].rows.around[mark].end =
                marked[mark] == NO_ROW ? after->rows.around[mark].end : marked[mark];
    }
    return true;
}

// ---- What segments send each other ----

// For an own link, and another with which it shares a partition.
typedef rf_status (*link_sender)(chain *self, shuffle *out, size_t from, size_t to);
typedef rf_status (*link_receiver)(chain *self, chain_link *to, rf_cursor *in);

static rf_status send_message(chain *self, shuffle *out, size_t from, size_t to) {
    size_t gap = -self->message.size % 8;
    memset(bytes_extend(&self->message, gap), 0, gap);
    memcpy(self->message.data, &(uint64_t){to}, sizeof(uint64_t));
    return shuffle_add(out, self->order.stretches[to].rank, from, bytes_text(&self->message));
}

static void start_message(chain *self, uint64_t subject) {
    self->message.size = 0;
    bytes_write_u64(&self->message, 0);
    bytes_write_u64(&self->message, subject);
}

// A link's messages arrive in the order of their senders.
COLLECTIVE static rf_status exchange(chain *self, link_sender send, link_receiver receive) {
    shuffle *messages = shuffle_new(self->run, (size_t)self->run->ranks->size);
    rf_status status = RF_OK;
    for (size_t from = 0; from < self->order.count; from++) {
        for (size_t to = 0; status == RF_OK && is_own(self, from) && to < self->order.count; to++) {
            row_range shared =
                overlap(self->links[from].rows.own, self->links[to].rows.around[MARK_PARTITION]);
            if (to != from && shared.first < shared.end)
                status = send(self, messages, from, to);
        }
    }
    while (shuffle_deliver(&messages, 1, &status)) {
        for (rf_text record; status == RF_OK &&
                             (status = shuffle_read(messages, &record)) == RF_OK && record.data;) {
            rf_cursor in = cursor_over(record);
            chain_link *to = &self->links[cursor_u64(&in)];
            status = receive(self, to, &in);
        }
    }
    shuffle_free(messages);
    return status;
}

static rf_status find_reached_rows(chain *self, segment *rows, const chain_link *to,
                                   row_range *reached) {
    row_range among = overlap(rows->own, to->rows.around[MARK_PARTITION]), own = to->rows.own;
    size_t side = rows->own.first < own.first ? FRAME_START : FRAME_END;
    *reached = (row_range){own.first - MIN(self->reach[FRAME_START], own.first),
                           own.end + self->reach[FRAME_END]};
    for (size_t i = 0; i < self->edge_count; i++) {
        range_edge *edge = &self->edges[i];
        edge->row = side == FRAME_START ? among.end : among.first;
        RF_TRY(segment_open(rows, among.first));
        RF_TRY(range_edge_seek(edge, rows, among, &to->limits[i][side], true));
        *reached = (row_range){MIN(reached->first, edge->row), MAX(reached->end, edge->row)};
    }
    *reached = overlap(*reached, among);
    return RF_OK;
}

static rf_status send_rows(chain *self, shuffle *out, size_t from, size_t to) {
    segment *rows = &self->links[from].rows;
    row_range reached;
    RF_TRY(find_reached_rows(self, rows, &self->links[to], &reached));
    for (uint64_t row = reached.first; row < reached.end; row = rows->paged.end) {
        RF_TRY(segment_open(rows, row));
        arena_reset(&self->scratch);
        rf_batch part = batch_slice(&self->scratch, &rows->page, row - rows->paged.first,
                                    MIN(reached.end, rows->paged.end) - row);
        start_message(self, row);
        bytes_write_u64(&self->message, row + part.count);
        batch_write(&self->message, &part);
        RF_TRY(send_message(self, out, from, to));
    }
    return RF_OK;
}

static rf_status receive_rows(chain *self, chain_link *to, rf_cursor *in) {
    segment *rows = &to->rows;
    page_place place = {cursor_u64(in), self->store->pages.count};
    uint64_t end = cursor_u64(in);
    rows->held = (row_range){MIN(rows->held.first, place.first), MAX(rows->held.end, end)};
    ARENA_APPEND(&self->arena, rows->places, rows->place_count, place);
    return page_store_add_written(self->store, (rf_text){in->next, in->left});
}

static int by_first_row(const void *a, const void *b) {
    return COMPARE(((const page_place *)a)->first, ((const page_place *)b)->first);
}

COLLECTIVE static void share_held_ranges(chain *self) {
    row_range *ranges = ARENA_ARRAY(&self->arena, row_range, self->order.count);
    for (size_t i = 0; i < self->order.count; i++) {
        segment *rows = &self->links[i].rows;
        if (is_own(self, i)) {
            qsort(rows->places, rows->place_count, sizeof *rows->places, by_first_row);
            ranges[i] = rows->held;
        }
    }
    comm_all_combine(self->run->ranks, COMBINE_SUM, &ranges->first, 2 * self->order.count);
    for (size_t i = 0; i < self->order.count; i++)
        self->links[i].rows.held = ranges[i];
}

// The rows that a call's frames take in at one side of those that the segment holds.
static row_range carried_rows(const segment *rows, const over_call *call, size_t side) {
    edge_kind kind = call->edges[side].kind;
    row_range around = kind == EDGE_PARTITION ? rows->around[MARK_PARTITION]
                       : kind == EDGE_PEERS   ? rows->around[MARK_PEERS]
                                              : rows->held;
    return side == FRAME_START ? (row_range){around.first, rows->held.first}
                               : (row_range){rows->held.end, around.end};
}

static rf_status send_buffers(chain *self, shuffle *out, size_t from, size_t to) {
    segment *rows = &self->links[from].rows;
    size_t side = from < to ? FRAME_START : FRAME_END;
    if (self->started != rows)
        call_runner_start(self->calls, rows);
    self->started = rows;
    for (size_t i = 0; i < self->layout->call_count; i++) {
        const call_layout *call = &self->layout->calls[i];
        row_range wanted =
            overlap(rows->own, carried_rows(&self->links[to].rows, call->call, side));
        if (!call->function || wanted.first == wanted.end)
            continue;
        start_message(self, i * FRAME_EDGES + side);
        RF_TRY(span_write(call_runner_spans(self->calls, i), wanted, &self->message));
        RF_TRY(send_message(self, out, from, to));
    }
    return RF_OK;
}

static rf_status receive_buffer(chain *self, chain_link *to, rf_cursor *in) {
    ARENA_APPEND(&self->arena, to->carried, to->carried_count, self->carried.count);
    return backlog_add_text(&self->carried, (rf_text){in->next, in->left}, 0, self->run->error);
}

// ---- Running ----

static rf_status run_link(chain *self, size_t index) {
    chain_link *link = &self->links[index];
    call_runner_start(self->calls, &link->rows);
    for (size_t i = 0; i < link->carried_count; i++) {
        rf_text record;
        RF_TRY(backlog_text(&self->carried, link->carried[i], &record, self->run->error));
        rf_cursor in = cursor_over(record);
        uint64_t subject = cursor_u64(&in);
        RF_TRY(span_carry(call_runner_spans(self->calls, subject / FRAME_EDGES),
                          subject % FRAME_EDGES, &in));
    }
    return call_runner_finish(self->calls, self->order.stretches[index].position);
}

COLLECTIVE static rf_status run_links(chain *self, bool *is_sorted) {
    list_edges(self);
    open_links(self);
    if (self->order.count > 1)
        RF_TRY(share_descriptions(self));
    *is_sorted = join_links(self);
    if (!*is_sorted)
        return RF_OK;
    if (self->order.count > 1) {
        RF_TRY(exchange(self, send_rows, receive_rows));
        share_held_ranges(self);
        RF_TRY(exchange(self, send_buffers, receive_buffer));
    }
    for (size_t i = 0; i < self->order.count; i++)
        RF_TRY(is_own(self, i) ? run_link(self, i) : RF_OK);
    return RF_OK;
}

rf_status chain_run(page_store *store, call_runner *calls, bool *is_sorted) {
    execution *run = store->run;
    uint64_t is_unsorted = !store->is_sorted;
    comm_all_combine(run->ranks, COMBINE_MAX, &is_unsorted, 1);
    *is_sorted = !is_unsorted;
    if (is_unsorted)
        return RF_OK;
    chain self = {run, store->layout, store, calls, .carried.store.run = run};
    self.order = backlog_order(&store->pages, run->ranks, &self.arena);
    *is_sorted = self.order.count <=
                 MOST_SEGMENTS_BESIDES + MOST_SEGMENTS_PER_RANK * (size_t)run->ranks->size;
    rf_status status = *is_sorted && self.order.count > 0 ? run_links(&self, is_sorted) : RF_OK;
    backlog_release(&self.carried);
    bytes_release(&self.message);
    arena_release(&self.arena);
    arena_release(&self.scratch);
    return status;
}
