// A long record is stored as several fragments. Each fragment names the one before it in its
// partition, so only the partitions on their way need an index in memory.
#include "runtime/shuffle/shuffle.h"

#include "runtime/ranks/exchange.h"
#include "runtime/store/spool.h"
#include "udaf/base/context.h"

#include <stdlib.h>

// Small partitions travel together, up to about this many bytes for an owner. What it builds from
// them is a few times larger, and should stay in the cache.
#define STEP_BYTES (384 * KIB)

typedef struct {
    spooled previous; // of size 0 at the partition's start
    uint64_t position;
    uint32_t size;           // with this header
    uint32_t has_sequel : 1; // the record goes on in the next fragment
    uint32_t turn : 31;      // see shuffle_read_in_turns
} fragment_header;

typedef enum { IN_OUTGOING, IN_EARLIER_ROUNDS, IN_LAST_ROUND } fragment_home;

typedef struct {
    spooled place;
    uint64_t position, sequence;
    int sender;
    uint32_t home : 2, has_sequel : 1, turn : 29;
} fragment;

// Fragments `next` up to `end` of those listed for sending.
typedef struct {
    size_t next, end;
} outbox;

struct shuffle {
    execution *run;
    rank_group *ranks, alone;
    size_t partition_count;
    size_t share; // a round brings an owner under two shares from each rank
    spool outgoing;
    spooled *last_fragments;
    uint64_t *own_sizes, *total_sizes; // of each partition; the latter once delivery has begun
    size_t next_partition;
    uint64_t last_position;
    bool has_gone_back; // a position was lower than the one before it

    rf_bytes to_send, delivered; // fragment
    outbox *outboxes;
    rf_text *messages;
    uint64_t *arrived_sizes;
    uint64_t awaited; // bytes of this step that other ranks still hold
    rf_bytes sent;
    exchange_buffers last_round;
    spool earlier_rounds;

    bool is_read_in_turns;
    uint32_t turn;
    size_t next_read;
    rf_status listing_status; // of the last round, which shuffle_read reports
    rf_bytes read_buffer, joined;
};

static shuffle *new_among(execution *run, rank_group *ranks, size_t partition_count) {
    shuffle *self = NEW(shuffle);
    size_t rank_count = ranks ? (size_t)ranks->size : 1;
    *self = (shuffle){.run = run,
                      .ranks = ranks ? ranks : &self->alone,
                      .alone.size = 1,
                      .partition_count = partition_count,
                      .share = round_up(MAX(budget_buffer_bytes() / 4 / rank_count, 4 * KIB), 8),
                      .outgoing.run = run,
                      .last_fragments = NEW_ARRAY(spooled, partition_count),
                      .own_sizes = NEW_ARRAY(uint64_t, partition_count),
                      .outboxes = NEW_ARRAY(outbox, rank_count),
                      .messages = NEW_ARRAY(rf_text, rank_count),
                      .arrived_sizes = NEW_ARRAY(uint64_t, rank_count),
                      .earlier_rounds.run = run};
    return self;
}

shuffle *shuffle_new(execution *run, size_t partition_count) {
    return new_among(run, run->ranks, partition_count);
}

shuffle *shuffle_new_local(execution *run, size_t partition_count) {
    return new_among(run, NULL, partition_count);
}

void shuffle_free(shuffle *self) {
    if (!self)
        return;
    spool_release(&self->outgoing);
    spool_release(&self->earlier_rounds);
    exchange_buffers_release(&self->last_round);
    rf_bytes *buffers[] = {&self->to_send, &self->delivered, &self->sent, &self->read_buffer,
                           &self->joined};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        bytes_release(buffers[i]);
    void *arrays[] = {self->last_fragments,
                      self->own_sizes,
                      self->total_sizes,
                      self->outboxes,
                      self->messages,
                      self->arrived_sizes,
                      self};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        memory_free(arrays[i]);
}

size_t shuffle_partition_count(const shuffle *self) { return self->partition_count; }

void list_by_partition(const uint32_t *partitions, size_t count, size_t partition_count,
                       uint32_t *starts, uint32_t *order) {
    for (size_t i = 0; i < count; i++)
        starts[partitions[i] + 2]++;
    for (size_t i = 2; i < partition_count + 2; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++)
        order[starts[partitions[i] + 1]++] = (uint32_t)i;
}

rf_status shuffle_add(shuffle *self, size_t partition, uint64_t position, rf_text record) {
    self->has_gone_back |= position < self->last_position;
    self->last_position = position;
    uint32_t turn = self->is_read_in_turns ? (uint32_t)(partition / (size_t)self->ranks->size) : 0;
    for (size_t done = 0, size; done < record.length; done += size) {
        size = MIN(record.length - done, self->share);
        fragment_header header = {self->last_fragments[partition], position,
                                  (uint32_t)(sizeof header + size), done + size < record.length,
                                  turn};
        char *stored;
        RF_TRY(spool_extend(&self->outgoing, header.size, &stored, &self->last_fragments[partition],
                            self->run->error));
        memcpy(stored, &header, sizeof header);
        memcpy(stored + sizeof header, record.data + done, size);
        self->own_sizes[partition] += header.size;
    }
    return RF_OK;
}

// ---- Listing fragments ----

static fragment *fragments_in(const rf_bytes *list) { return (fragment *)list->data; }

static size_t fragment_count(const rf_bytes *list) { return list->size / sizeof(fragment); }

static rf_status list_fragment(shuffle *self, rf_bytes *list, const fragment_header *header,
                               int sender, fragment_home home, uint64_t offset) {
    fragment entry = {{offset, header->size}, header->position, fragment_count(list), sender, home,
                      header->has_sequel,     header->turn};
    if (list->capacity - list->size < sizeof entry && !bytes_try_reserve(list, sizeof entry))
        return memory_refused(self->run->error);
    bytes_append(list, &entry, sizeof entry);
    return RF_OK;
}

static rf_status list_partition(shuffle *self, size_t partition, rf_bytes *list) {
    size_t first = fragment_count(list);
    for (spooled place = self->last_fragments[partition]; place.size > 0;) {
        rf_text bytes;
        RF_TRY(spool_read(&self->outgoing, (spooled){place.offset, sizeof(fragment_header)},
                          &self->read_buffer, &bytes, self->run->error));
        const fragment_header *header = (const fragment_header *)bytes.data;
        RF_TRY(list_fragment(self, list, header, self->ranks->rank, IN_OUTGOING, place.offset));
        place = header->previous;
    }
    fragment *listed = fragments_in(list);
    for (size_t end = fragment_count(list); first + 1 < end; first++) {
        fragment later = listed[first];
        listed[first] = listed[--end];
        listed[end] = later;
        listed[first].sequence = first;
        listed[end].sequence = end;
    }
    return RF_OK;
}

static void forget_delivered(shuffle *self) {
    self->delivered.size = self->to_send.size = self->next_read = 0;
    spool_release(&self->earlier_rounds);
}

rf_status shuffle_take_back(shuffle *self, size_t partition) {
    forget_delivered(self);
    return list_partition(self, partition, &self->delivered);
}

static rf_status list_step(shuffle *self, size_t end) {
    forget_delivered(self);
    size_t rank_count = (size_t)self->ranks->size;
    for (size_t owner = 0; owner < rank_count; owner++) {
        bool is_own = owner == (size_t)self->ranks->rank;
        self->outboxes[owner].next = fragment_count(&self->to_send);
        for (size_t index = self->next_partition + owner; index < end; index += rank_count) {
            RF_TRY(list_partition(self, index, is_own ? &self->delivered : &self->to_send));
            self->awaited += is_own ? self->total_sizes[index] - self->own_sizes[index] : 0;
        }
        self->outboxes[owner].end = fragment_count(&self->to_send);
    }
    return RF_OK;
}

// ---- Rounds ----

// Also makes room for what will arrive, so that nothing can fail while the messages travel.
static rf_status fill_messages(shuffle *self, uint64_t *unsent, uint64_t *largest) {
    size_t rank_count = (size_t)self->ranks->size;
    RF_TRY(context_check(self->run->error));
    self->sent.size = self->last_round.incoming.size = 0;
    for (size_t owner = 0; owner < rank_count; owner++) {
        outbox *box = &self->outboxes[owner];
        size_t start = self->sent.size;
        for (; box->next < box->end && self->sent.size - start < self->share; box->next++) {
            rf_text bytes;
            RF_TRY(spool_read(&self->outgoing, fragments_in(&self->to_send)[box->next].place,
                              &self->read_buffer, &bytes, self->run->error));
            if (!bytes_try_reserve(&self->sent, bytes.length))
                return memory_refused(self->run->error);
            bytes_append(&self->sent, bytes.data, bytes.length);
        }
        self->messages[owner].length = self->sent.size - start;
        *largest = MAX(*largest, self->messages[owner].length);
        *unsent += box->end - box->next;
    }
    const char *next = bytes_text(&self->sent).data;
    for (size_t owner = 0; owner < rank_count; next += self->messages[owner++].length)
        self->messages[owner].data = next;
    size_t most = (rank_count - 1) * (2 * self->share + sizeof(fragment_header));
    if (!bytes_try_reserve(&self->last_round.incoming, MIN(self->awaited, most)))
        return memory_refused(self->run->error);
    return RF_OK;
}

// The last round's fragments stay where they came in.
static rf_status list_arrivals(shuffle *self, bool is_last_round) {
    self->awaited -= self->last_round.incoming.size;
    spooled round = {0};
    if (!is_last_round)
        RF_TRY(spool_append(&self->earlier_rounds, bytes_text(&self->last_round.incoming), &round,
                            self->run->error));
    size_t offset = 0;
    for (int sender = 0; sender < self->ranks->size; sender++) {
        for (size_t end = offset + self->arrived_sizes[sender]; offset < end;) {
            const fragment_header *header =
                (const fragment_header *)(self->last_round.incoming.data + offset);
            RF_TRY(list_fragment(self, &self->delivered, header, sender,
                                 is_last_round ? IN_LAST_ROUND : IN_EARLIER_ROUNDS,
                                 round.offset + offset));
            offset += header->size;
        }
    }
    return RF_OK;
}

static int in_input_order(const void *left, const void *right) {
    const fragment *a = left, *b = right;
    if (a->turn != b->turn)
        return COMPARE(a->turn, b->turn);
    if (a->position != b->position)
        return COMPARE(a->position, b->position);
    return a->sender != b->sender ? COMPARE(a->sender, b->sender)
                                  : COMPARE(a->sequence, b->sequence);
}

// `status` is this rank's, and the result that of all.
COLLECTIVE static rf_status move_step(shuffle *self, size_t end, rf_status status) {
    execution *run = self->run;
    if (status == RF_OK)
        status = list_step(self, end);
    self->next_partition = end;
    for (bool has_more = true; has_more;) {
        enum { FAILED, UNSENT, LARGEST };
        uint64_t most[] = {0, 0, 0};
        if (status == RF_OK)
            status = fill_messages(self, &most[UNSENT], &most[LARGEST]);
        most[FAILED] = status != RF_OK;
        comm_all_combine(self->ranks, COMBINE_MAX, most, COUNT_OF(most));
        if (most[FAILED])
            return comm_agree(self->ranks, status, run->error);
        exchange_round(self->ranks, self->messages, most[LARGEST], &self->last_round,
                       self->arrived_sizes);
        run->stats->bytes[PHASE_SEND] += self->sent.size;
        run->stats->shuffle_messages += self->last_round.messages_sent;
        has_more = most[UNSENT] > 0;
        status = list_arrivals(self, !has_more);
    }
    self->listing_status = status;
    // The owner may need this memory for what it builds from its last partitions.
    if (end == self->partition_count) {
        bytes_release(&self->sent);
        bytes_release(&self->last_round.relayed);
    }
    if (self->delivered.size > 0)
        qsort(self->delivered.data, fragment_count(&self->delivered), sizeof(fragment),
              in_input_order);
    return RF_OK;
}

COLLECTIVE static void share_sizes(shuffle *self) {
    size_t size = self->partition_count * sizeof(uint64_t);
    self->total_sizes = memcpy(memory_allocate(size), self->own_sizes, size);
    comm_all_combine(self->ranks, COMBINE_SUM, self->total_sizes, self->partition_count);
}

// Each row of partitions has one for every rank, and takes as long as its largest.
static size_t end_of_step(shuffle *const *sides, size_t side_count) {
    size_t rank_count = (size_t)sides[0]->ranks->size, end = sides[0]->next_partition;
    size_t goal = sides[0]->is_read_in_turns ? SIZE_MAX : MIN(STEP_BYTES, budget_batch_bytes());
    for (uint64_t load = 0; end < sides[0]->partition_count && load < goal; end += rank_count) {
        for (size_t side = 0; side < side_count; side++) {
            uint64_t largest = 0;
            for (size_t i = 0; i < rank_count; i++)
                largest = MAX(largest, sides[side]->total_sizes[end + i]);
            load += largest;
        }
    }
    return end;
}

bool shuffle_deliver(shuffle *const *sides, size_t side_count, rf_status *status) {
    execution *run = sides[0]->run;
    run_phase phase = stats_enter(run->stats, PHASE_SEND);
    bool has_step = sides[0]->next_partition < sides[0]->partition_count;
    for (size_t side = 0; side < side_count && !sides[side]->total_sizes; side++)
        share_sizes(sides[side]);
    size_t end = end_of_step(sides, side_count);
    for (size_t side = 0; has_step && side < side_count && (side == 0 || *status == RF_OK); side++)
        *status = move_step(sides[side], end, *status);
    if (!has_step)
        *status = comm_agree(sides[0]->ranks, *status, run->error);
    stats_enter(run->stats, phase);
    return has_step && *status == RF_OK;
}

// ---- Reading ----

static rf_status read_fragment(shuffle *self, rf_text *contents) {
    const fragment *next = &fragments_in(&self->delivered)[self->next_read++];
    // With one partition for each rank the others have left, and ours is read as it was added.
    if (next->home == IN_OUTGOING && self->total_sizes && !self->has_gone_back &&
        self->partition_count == (size_t)self->ranks->size)
        spool_forget_before(&self->outgoing, next->place);
    if (next->home == IN_LAST_ROUND)
        *contents =
            (rf_text){self->last_round.incoming.data + next->place.offset, next->place.size};
    else
        RF_TRY(spool_read(next->home == IN_OUTGOING ? &self->outgoing : &self->earlier_rounds,
                          next->place, &self->read_buffer, contents, self->run->error));
    contents->data += sizeof(fragment_header);
    contents->length -= sizeof(fragment_header);
    return RF_OK;
}

void shuffle_read_in_turns(shuffle *self) { self->is_read_in_turns = true; }

bool shuffle_next_turn(shuffle *self) {
    if (self->next_read == fragment_count(&self->delivered))
        return false;
    self->turn = fragments_in(&self->delivered)[self->next_read].turn;
    return true;
}

rf_status shuffle_read(shuffle *self, rf_text *record) {
    *record = (rf_text){0};
    bytes_release(&self->joined);
    if (self->listing_status != RF_OK || self->next_read == fragment_count(&self->delivered))
        return self->listing_status;
    const fragment *first = &fragments_in(&self->delivered)[self->next_read], *last = first;
    if (first->turn != self->turn)
        return RF_OK;
    if (!first->has_sequel)
        return read_fragment(self, record);
    while (last->has_sequel)
        last++;
    size_t size = (size_t)(last - first) * first->place.size + last->place.size;
    RF_TRY(
        budget_require(self->run->budget, size, "one group's buffer or one row", self->run->error));
    if (!bytes_try_reserve(&self->joined, size))
        return memory_refused(self->run->error);
    for (; first <= last; first++) {
        RF_TRY(read_fragment(self, record));
        bytes_append(&self->joined, record->data, record->length);
    }
    *record = bytes_text(&self->joined);
    return RF_OK;
}
