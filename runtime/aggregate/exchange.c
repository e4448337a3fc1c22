#include "runtime/aggregate/exchange.h"

#include "runtime/aggregate/squeeze.h"
#include "udaf/base/memory.h"

#include <stdlib.h>

// Small buckets travel together, up to about this many bytes for an owner.
#define STEP_BYTES MIB

// How far the sending to one owner has come.
typedef struct {
    size_t bucket, chunk, group;
    rf_bytes bytes;
    bool waits; // its bytes were not sent in the last round
} outbox;

typedef struct {
    uint64_t position, rank, sequence;
    const spool *holder;
    spooled place;
} arrival;

// Bucket b belongs to rank b % size, so each row of `size` buckets has one for every rank.
typedef struct {
    execution *run;
    rank_group *ranks; // this rank alone, when it splits a bucket that is too large
    partial *local;
    group_results *results;
    bucket_order table_order;
    uint64_t most_incoming; // in a round; the same on all ranks
    outbox *outboxes;
    rf_text *outgoing;
    uint64_t *incoming_sizes;
    uint64_t *loads; // the bytes ready for each owner, then the outboxes with more to come
    rf_bytes incoming, arrivals, read_buffer, expanded;
    spool earlier_rounds;
    partial owned;
} exchange;

static rf_status exchange_among(rank_group *ranks, partial *local, group_results *results);

static void add_arrival(exchange *self, uint64_t position, int rank, const spool *holder,
                        spooled place) {
    arrival entry = {position, (uint64_t)rank, self->arrivals.size, holder, place};
    bytes_append(&self->arrivals, &entry, sizeof entry);
}

// Adds one chunk of the outbox's bucket, or moves on to the next bucket.
static rf_status send_next(exchange *self, int owner, outbox *box) {
    partial *local = self->local;
    size_t stored_count, end = self->table_order.starts[box->bucket + 1];
    const stored_chunk *stored = bucket_chunks(&local->buckets, box->bucket, &stored_count);
    size_t first = self->table_order.starts[box->bucket] + box->group, count = end - first;
    if (box->chunk < stored_count) {
        stored += box->chunk++;
        if (owner == self->ranks->rank) {
            add_arrival(self, stored->position, owner, &local->buckets.spool, stored->place);
            return RF_OK;
        }
        rf_text bytes;
        RF_TRY(spool_read(&local->buckets.spool, stored->place, &self->read_buffer, &bytes,
                          self->run->error));
        bytes_append(&box->bytes, bytes.data, bytes.length);
    } else if (count > 0) {
        live_groups live = group_set_live(&local->live);
        size_t before = box->bytes.size;
        RF_TRY(chunk_write_groups(&box->bytes, &live, self->table_order.order + first, &count,
                                  8 * local->buckets.chunk_size, local->position,
                                  self->run->error));
        self->run->stats->bytes[PHASE_SERIALIZE] += box->bytes.size - before;
        box->group += count;
    } else {
        box->bucket += (size_t)self->ranks->size;
        box->chunk = box->group = 0;
    }
    return RF_OK;
}

static rf_status fill_outboxes(exchange *self, size_t end_bucket) {
    size_t share = MIN(memory_limit() / 16, 32 * MIB) / (size_t)self->ranks->size + 1;
    uint64_t *unfinished = &self->loads[self->ranks->size];
    *unfinished = 0;
    for (int owner = 0; owner < self->ranks->size; owner++) {
        outbox *box = &self->outboxes[owner];
        if (!box->waits) {
            if (box->bytes.capacity > 4 * share)
                bytes_release(&box->bytes);
            box->bytes.size = 0;
        }
        while (box->bucket < end_bucket && box->bytes.size < share)
            RF_TRY(send_next(self, owner, box));
        *unfinished += box->bucket < end_bucket;
        self->loads[owner] = box->bytes.size;
    }
    return RF_OK;
}

// One group's buffers cannot be cut to a share, so where an owner could not hold those of all
// ranks at once, the ranks take turns. Says whether another round is needed.
COLLECTIVE static bool choose_senders(exchange *self, uint64_t round) {
    size_t rank_count = (size_t)self->ranks->size, rank = (size_t)self->ranks->rank;
    comm_all_combine(self->ranks, COMBINE_SUM, self->loads, rank_count + 1);
    uint64_t has_more = self->loads[rank_count];
    for (size_t owner = 0; owner < rank_count; owner++) {
        outbox *box = &self->outboxes[owner];
        uint64_t turns = MIN(self->loads[owner] / self->most_incoming + 1, rank_count);
        has_more |= turns > 1;
        box->waits = rank % turns != round % turns;
        self->outgoing[owner] = (rf_text){box->bytes.data, box->waits ? 0 : box->bytes.size};
        if (owner != rank)
            self->run->stats->bytes[PHASE_SEND] += self->outgoing[owner].length;
    }
    return has_more;
}

// The last round's chunks stay where they came in.
static rf_status file_arrivals(exchange *self, bool is_last_round) {
    const char *next = self->incoming.data;
    for (int rank = 0; rank < self->ranks->size; rank++) {
        for (size_t left = self->incoming_sizes[rank]; left > 0;) {
            chunk_header header = *(const chunk_header *)next;
            spooled place = {.data = next, .size = header.size};
            if (!is_last_round)
                RF_TRY(spool_append(&self->earlier_rounds, (rf_text){next, header.size}, &place,
                                    self->run->error));
            add_arrival(self, header.position, rank, &self->earlier_rounds, place);
            next += header.size;
            left -= header.size;
        }
    }
    return RF_OK;
}

// Unless `*all_failed`, the status is this rank's alone.
static rf_status move_chunks(exchange *self, size_t end_bucket, bool *all_failed) {
    execution *run = self->run;
    rf_status status = RF_OK;
    bool has_more = true;
    for (uint64_t round = 0; has_more; round++) {
        stats_enter(run->stats, PHASE_SERIALIZE);
        if (status == RF_OK)
            status = fill_outboxes(self, end_bucket);
        stats_enter(run->stats, PHASE_SEND);
        status = comm_agree(self->ranks, status, run->error);
        *all_failed = status != RF_OK;
        RF_TRY(status);
        has_more = choose_senders(self, round);
        self->incoming.size = 0;
        comm_exchange(self->ranks, self->outgoing, &self->incoming, self->incoming_sizes);
        status = file_arrivals(self, !has_more);
    }
    return status;
}

static int in_input_order(const void *left, const void *right) {
    const arrival *a = left, *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->sequence < b->sequence ? -1 : 1;
}

static rf_status merge_arrivals(exchange *self) {
    stats_enter(self->run->stats, PHASE_MERGE);
    arrival *arrivals = (arrival *)self->arrivals.data;
    size_t count = self->arrivals.size / sizeof *arrivals;
    if (count && self->local->live.layout->is_order_sensitive)
        qsort(arrivals, count, sizeof *arrivals, in_input_order);
    for (size_t i = 0; i < count; i++) {
        rf_text bytes;
        RF_TRY(spool_read(arrivals[i].holder, arrivals[i].place, &self->read_buffer, &bytes,
                          self->run->error));
        RF_TRY(
            partial_absorb(&self->owned, chunk_at(chunk_expand(bytes.data, &self->expanded)), 0));
    }
    self->arrivals.size = 0;
    spool_release(&self->earlier_rounds);
    if (partial_is_in_memory(&self->owned)) {
        live_groups merged = group_set_live(&self->owned.live);
        RF_TRY(results_add(self->results, &merged));
    } else {
        RF_TRY(exchange_among(&(rank_group){.size = 1}, &self->owned, self->results));
        buckets_release(&self->owned.buckets);
    }
    group_set_clear(&self->owned.live);
    return RF_OK;
}

// About how many bytes each bucket holds on all ranks together.
static uint64_t *bucket_sizes(const exchange *self) {
    const partial *local = self->local;
    size_t group_size = group_set_size(&local->live) / MAX(group_set_count(&local->live), 1);
    uint64_t *sizes = NEW_ARRAY(uint64_t, local->buckets.count);
    for (size_t index = 0; index < local->buckets.count; index++) {
        const uint32_t *start = &self->table_order.starts[index];
        sizes[index] = (start[1] - start[0]) * group_size;
        size_t count;
        const stored_chunk *stored = bucket_chunks(&local->buckets, index, &count);
        for (size_t i = 0; i < count; i++)
            sizes[index] += stored[i].place.size;
    }
    comm_all_combine(self->ranks, COMBINE_SUM, sizes, local->buckets.count);
    return sizes;
}

static rf_status run_steps(exchange *self, const uint64_t *sizes) {
    size_t rank_count = (size_t)self->ranks->size, bucket_count = self->local->buckets.count;
    for (size_t end = 0; end < bucket_count;) {
        for (uint64_t load = 0; end < bucket_count && load < STEP_BYTES; end += rank_count) {
            uint64_t largest = 0;
            for (size_t i = 0; i < rank_count; i++)
                largest = MAX(largest, sizes[end + i]);
            load += largest;
        }
        bool all_failed;
        rf_status status = move_chunks(self, end, &all_failed);
        if (all_failed)
            return status;
        if (status == RF_OK)
            status = merge_arrivals(self);
        stats_enter(self->run->stats, PHASE_SEND);
        RF_TRY(comm_agree(self->ranks, status, self->run->error));
        if (self->local->buckets.level == 0)
            RF_TRY(results_review(self->results));
    }
    return RF_OK;
}

static rf_status exchange_among(rank_group *ranks, partial *local, group_results *results) {
    execution *run = local->live.run;
    // The table's groups are sent from where they lie, unless the merge needs their room.
    bool needs_room = memory_used() > memory_limit() / 2 && group_set_count(&local->live) > 1;
    rf_status sealed = needs_room ? partial_flush(local) : buckets_seal(&local->buckets);
    RF_TRY(comm_agree(ranks, sealed, run->error));

    size_t rank_count = (size_t)ranks->size;
    stats_enter(run->stats, PHASE_SERIALIZE);
    exchange self = {.run = run,
                     .ranks = ranks,
                     .local = local,
                     .results = results,
                     .table_order = bucket_order_new(&local->buckets, &local->live.table.rows),
                     .most_incoming = memory_limit() / 4,
                     .loads = NEW_ARRAY(uint64_t, rank_count + 1),
                     .outboxes = NEW_ARRAY(outbox, rank_count),
                     .outgoing = NEW_ARRAY(rf_text, rank_count),
                     .incoming_sizes = NEW_ARRAY(uint64_t, rank_count),
                     .earlier_rounds.temp_folder = run->settings->temp_folder,
                     .owned = partial_new(run, local->live.layout, local->buckets.level + 1)};
    for (size_t owner = 0; owner < rank_count; owner++)
        self.outboxes[owner].bucket = owner;
    comm_all_combine(ranks, COMBINE_MIN, &self.most_incoming, 1);
    uint64_t *sizes = bucket_sizes(&self);
    rf_status status = run_steps(&self, sizes);

    memory_free(sizes);
    partial_release(&self.owned);
    spool_release(&self.earlier_rounds);
    bytes_release(&self.incoming);
    bytes_release(&self.arrivals);
    bytes_release(&self.read_buffer);
    bytes_release(&self.expanded);
    for (size_t owner = 0; owner < rank_count; owner++)
        bytes_release(&self.outboxes[owner].bytes);
    memory_free(self.incoming_sizes);
    memory_free(self.loads);
    memory_free(self.outgoing);
    memory_free(self.outboxes);
    bucket_order_release(&self.table_order);
    return status;
}

rf_status exchange_groups(partial *local, group_results *results) {
    local->live.run->stats->exchanges++;
    return exchange_among(local->live.run->ranks, local, results);
}
