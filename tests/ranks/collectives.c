// Checks runtime/ranks on real ranks: `mpirun -n N collectives [BYTES]`. Rank r's message holds
// r * BYTES bytes, so the first is empty.
#ifndef RANKFOLD_CHECK_COLLECTIVES
#define RANKFOLD_CHECK_COLLECTIVES
#endif
#include "runtime/ranks/exchange.h"
#include "runtime/ranks/mpi_process.h"
#include "udaf/base/context.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static size_t unit;

// A period that no power of two shares, so that a misplaced piece shows.
static char byte_at(size_t offset, int seed) { return (char)(offset % 251 + seed); }

static rf_text fill(rf_bytes *bytes, size_t size, int seed) {
    bytes->size = 0;
    char *data = bytes_extend(bytes, size);
    for (size_t i = 0; i < size; i++)
        data[i] = byte_at(i, seed);
    return bytes_text(bytes);
}

static void check_next(rf_cursor *cursor, size_t size, int seed) {
    const char *data = cursor_take(cursor, size);
    CHECK(!cursor->failed);
    for (size_t i = 0; i < size; i++)
        CHECK(data[i] == byte_at(i, seed));
}

static void check_whole(const rf_bytes *bytes, size_t size, int seed) {
    rf_cursor cursor = cursor_over(bytes_text(bytes));
    check_next(&cursor, size, seed);
    CHECK(cursor.left == 0);
}

static void check_all_messages(const rank_group *ranks, rf_bytes *all) {
    rf_cursor cursor = cursor_over(bytes_text(all));
    for (int rank = 0; rank < ranks->size; rank++)
        check_next(&cursor, rank * unit, rank);
    CHECK(cursor.left == 0);
    all->size = 0;
}

static void check_numbers(rank_group *ranks) {
    uint64_t rank = ranks->rank, size = ranks->size;
    uint64_t sum = rank, least = rank ? UINT64_MAX : 7, most = least;
    comm_all_combine(ranks, COMBINE_SUM, &sum, 1);
    comm_all_combine(ranks, COMBINE_MIN, &least, 1);
    comm_all_combine(ranks, COMBINE_MAX, &most, 1);
    CHECK(sum == size * (size - 1) / 2 && least == 7 && most == (size > 1 ? UINT64_MAX : 7));
    CHECK(comm_sum_before(ranks, rank + 1) == rank * (rank + 1) / 2);
}

static void check_agreement(rank_group *ranks) {
    rf_error error = {0};
    CHECK(comm_agree(ranks, RF_OK, &error) == RF_OK);
    int first_failed = ranks->size / 2;
    rf_status mine = ranks->rank >= first_failed ? error_set(&error, "%d", ranks->rank) : RF_OK;
    CHECK(comm_agree(ranks, mine, &error) == RF_FAILED);
    CHECK(strtol(error.message, NULL, 10) == first_failed);
}

static void check_bytes(rank_group *ranks) {
    rf_bytes mine = {0}, all = {0};
    uint64_t *sizes = NEW_ARRAY(uint64_t, ranks->size);
    rf_text message = fill(&mine, ranks->rank * unit, ranks->rank);
    comm_gather(ranks, message, &all);
    if (comm_is_root(ranks))
        check_all_messages(ranks, &all);
    comm_all_gather(ranks, message, &all);
    check_all_messages(ranks, &all);

    rf_text *outgoing = NEW_ARRAY(rf_text, ranks->size);
    for (int rank = 0; rank < ranks->size; rank++)
        outgoing[rank] = message;
    exchange_buffers arrived = {0};
    exchange_round(ranks, outgoing, (ranks->size - 1) * unit, &arrived, sizes);
    check_all_messages(ranks, &arrived.incoming);
    for (int rank = 0; rank < ranks->size; rank++)
        CHECK(sizes[rank] == rank * unit);
    exchange_buffers_release(&arrived);

    if (!comm_is_root(ranks))
        comm_send(ranks, 0, 5, message);
    for (int left = ranks->size - 1; left > 0 && comm_is_root(ranks); left--) {
        int sender = comm_receive(ranks, COMM_ANY_RANK, 5, &all);
        check_whole(&all, sender * unit, sender);
    }
    CHECK(!comm_has_message(ranks, COMM_ANY_RANK, 5));

    int last = ranks->size - 1;
    comm_broadcast(ranks, last, &mine);
    check_whole(&mine, last * unit, last);
    memory_free(outgoing);
    memory_free(sizes);
    bytes_release(&mine);
    bytes_release(&all);
}

static size_t size_between(int from, int to) { return (size_t)(from * 7 + to * 3) % 11 * 13; }

// Every pair of ranks has a message of its own, and some have none.
static void check_exchange(rank_group *ranks) {
    rf_bytes *messages = NEW_ARRAY(rf_bytes, ranks->size);
    rf_text *outgoing = NEW_ARRAY(rf_text, ranks->size);
    uint64_t *sizes = NEW_ARRAY(uint64_t, ranks->size);
    for (int to = 0; to < ranks->size; to++)
        outgoing[to] = fill(&messages[to], size_between(ranks->rank, to), ranks->rank * 5 + to);
    exchange_buffers arrived = {0};
    exchange_round(ranks, outgoing, 10 * 13, &arrived, sizes);
    rf_cursor cursor = cursor_over(bytes_text(&arrived.incoming));
    for (int from = 0; from < ranks->size; from++) {
        CHECK(sizes[from] == size_between(from, ranks->rank));
        check_next(&cursor, sizes[from], from * 5 + ranks->rank);
        bytes_release(&messages[from]);
    }
    CHECK(cursor.left == 0);
    exchange_buffers_release(&arrived);
    memory_free(messages);
    memory_free(outgoing);
    memory_free(sizes);
}

static rf_status produce(void *size, rf_bytes *fact, rf_error *error) {
    fill(fact, *(size_t *)size, 3);
    return *(size_t *)size == 1 ? error_set(error, "no fact") : RF_OK;
}

// The sizes lie around that of a broadcast's first message.
static void check_share(rank_group *ranks) {
    rf_bytes fact = {0};
    rf_error error = {0};
    for (size_t size = 3050; size < 3080; size += 3) {
        CHECK(comm_share(ranks, produce, &size, &fact, &error) == RF_OK);
        check_whole(&fact, size, 3);
    }
    CHECK(comm_share(ranks, produce, &(size_t){0}, &fact, &error) == RF_OK && fact.size == 0);
    CHECK(comm_share(ranks, produce, &(size_t){1}, &fact, &error) == RF_FAILED);
    CHECK(strcmp(error.message, "no fact") == 0);
    bytes_release(&fact);
}

typedef struct {
    uint64_t first, last;
} rank_span;

static void join_spans(void *calls, const void *earlier, void *later) {
    const rank_span *left = earlier;
    rank_span *right = later;
    CHECK(left->last + 1 == right->first);
    right->first = left->first;
    ++*(uint64_t *)calls;
}

static void check_reduce(rank_group *ranks) {
    size_t size = sizeof(rank_span) + round_up(unit, 8);
    rank_span *frame = memory_zeroed(size), *result = memory_zeroed(size);
    frame->first = frame->last = ranks->rank;
    uint64_t calls = 0, last = ranks->size - 1;
    comm_reduce(ranks, frame, result, size, false, join_spans, &calls);
    CHECK(!comm_is_root(ranks) || (result->first == 0 && result->last == last));
    comm_all_combine(ranks, COMBINE_SUM, &calls, 1);
    CHECK(calls == last);
    memory_free(frame);
    memory_free(result);
}

static void fold_spans(void *calls, rf_bytes *earlier, rf_text later) {
    rank_span joined = *(const rank_span *)later.data;
    join_spans(calls, earlier->data, &joined);
    *(rank_span *)earlier->data = joined;
}

static void check_fold(rank_group *ranks) {
    rf_bytes bytes = {0};
    bytes_append(&bytes, &(rank_span){ranks->rank, ranks->rank}, sizeof(rank_span));
    uint64_t calls = 0, last = ranks->size - 1;
    comm_fold(ranks, &bytes, fold_spans, &calls);
    const rank_span *result = (const rank_span *)bytes.data;
    CHECK(!comm_is_root(ranks) || (result->first == 0 && result->last == last));
    CHECK(UINT64_C(1) << calls < 2 * (uint64_t)ranks->size);
    bytes_release(&bytes);
}

static void print(void *unused, message_kind kind, const char *text) {
    (void)unused, (void)kind;
    fputs(text, stderr);
}

static void part_ways(rank_group *ranks) {
    current_context->listen = print;
    uint64_t number = 1;
    if (ranks->rank == 1)
        comm_all_combine(ranks, COMBINE_SUM, &number, 1);
    else
        comm_all_combine(ranks, COMBINE_MAX, &number, 1);
}

int main(int argc, char **argv) {
    unit = argc > 1 ? strtoull(argv[1], NULL, 10) : 700;
    rank_group ranks;
    rf_error error;
    CHECK(rank_group_from_communicator(mpi_start(), &ranks, &error) == RF_OK);
    if (argc > 2)
        part_ways(&ranks);
    check_numbers(&ranks);
    check_agreement(&ranks);
    check_bytes(&ranks);
    check_exchange(&ranks);
    check_share(&ranks);
    check_reduce(&ranks);
    check_fold(&ranks);
    rank_group most = rank_group_first(&ranks, MAX(ranks.size - 1, 1));
    if (most.size)
        check_numbers(&most);
    rank_group_release(&most);
    if (comm_is_root(&ranks))
        printf("%d ranks agree\n", ranks.size);
    rank_group_release(&ranks);
    mpi_end();
    return 0;
}
