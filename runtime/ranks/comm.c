// Collectives and messages over MPI.
#define DEFINES_COLLECTIVES
#include "runtime/ranks/link.h"

enum {
    // MPI buffers a message this short, so its sender need not wait for the receiver.
    SHORT_MESSAGE = 1024,
    // A broadcast starts with a message of this size, which holds an error or most facts whole.
    HEAD_BYTES = 3072,
};

static void send_bytes(MPI_Comm communicator, int to, int tag, rf_text text) {
    for (size_t at = 0; at < text.length; at += PIECE)
        MPI_Send(text.data + at, piece_at(text.length, at), MPI_BYTE, to, tag, communicator);
}

static void receive_bytes(MPI_Comm communicator, int from, int tag, char *data, size_t size) {
    for (size_t at = 0; at < size; at += PIECE)
        MPI_Recv(data + at, piece_at(size, at), MPI_BYTE, from, tag, communicator,
                 MPI_STATUS_IGNORE);
}

static void broadcast_bytes(MPI_Comm communicator, int from, void *data, size_t size) {
    for (size_t at = 0; at < size; at += PIECE)
        MPI_Bcast((char *)data + at, piece_at(size, at), MPI_BYTE, from, communicator);
}

typedef struct {
    uint64_t size;
    rf_status status;
    char data[HEAD_BYTES - 2 * sizeof(uint64_t)];
} broadcast_head;

_Static_assert(sizeof(rf_error) <= sizeof((broadcast_head){0}.data), "an error fits in a head");

// The other ranks get the sender's status, and in place of their bytes either its own or its error.
static rf_status broadcast(rank_group *ranks, int from, rf_status status, rf_bytes *bytes,
                           rf_error *error) {
    link_check_site(ranks);
    MPI_Comm communicator = link_communicator(ranks);
    broadcast_head head = {status == RF_OK ? bytes->size : 0, status, {0}};
    if (ranks->rank == from && status != RF_OK)
        memcpy(head.data, error, sizeof *error);
    else if (ranks->rank == from)
        memcpy(head.data, bytes_text(bytes).data, MIN(head.size, sizeof head.data));
    MPI_Request request;
    MPI_Ibcast(&head, sizeof head, MPI_BYTE, from, communicator, &request);
    link_wait_idly(&request, MPI_STATUS_IGNORE);
    if (head.status != RF_OK && error)
        memcpy(error, head.data, sizeof *error);
    size_t in_head = MIN(head.size, sizeof head.data);
    if (ranks->rank != from)
        bytes->size = 0;
    if (ranks->rank != from && head.size > 0)
        memcpy(bytes_extend(bytes, head.size), head.data, in_head);
    if (head.size > in_head)
        broadcast_bytes(communicator, from, bytes->data + in_head, head.size - in_head);
    return head.status;
}

void comm_all_combine(rank_group *ranks, comm_combine how, uint64_t *values, size_t count) {
    if (ranks->size == 1)
        return;
    link_check_site(ranks);
    // Some MPI builds compare unsigned numbers as signed ones. With the top bit flipped, signed
    // order is the order we want.
    uint64_t flip = how == COMBINE_MIN || how == COMBINE_MAX ? UINT64_C(1) << 63 : 0;
    for (size_t i = 0; i < count; i++)
        values[i] ^= flip;
    MPI_Op operations[] = {MPI_SUM, MPI_MIN, MPI_MAX, MPI_BOR}, operation = operations[how];
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, (int)count, flip ? MPI_INT64_T : MPI_UINT64_T, operation,
                   link_communicator(ranks), &request);
    link_wait_idly(&request, MPI_STATUS_IGNORE);
    for (size_t i = 0; i < count; i++)
        values[i] ^= flip;
}

rf_status comm_agree(rank_group *ranks, rf_status status, rf_error *error) {
    if (ranks->size == 1)
        return status;
    uint64_t first_failed = status == RF_OK ? ranks->size : ranks->rank;
    comm_all_combine(ranks, COMBINE_MIN, &first_failed, 1);
    if (first_failed == (uint64_t)ranks->size)
        return RF_OK;
    return broadcast(ranks, (int)first_failed, status, &(rf_bytes){0}, error);
}

uint64_t comm_sum_before(rank_group *ranks, uint64_t value) {
    if (ranks->size == 1)
        return 0;
    link_check_site(ranks);
    uint64_t sum = 0;
    MPI_Request request;
    MPI_Iexscan(&value, &sum, 1, MPI_UINT64_T, MPI_SUM, link_communicator(ranks), &request);
    link_wait_idly(&request, MPI_STATUS_IGNORE);
    return comm_is_root(ranks) ? 0 : sum;
}

void comm_broadcast(rank_group *ranks, int from, rf_bytes *bytes) {
    if (ranks->size > 1)
        broadcast(ranks, from, RF_OK, bytes, NULL);
}

rf_status comm_share(rank_group *ranks, fact_producer produce, void *context, rf_bytes *fact,
                     rf_error *error) {
    rf_status status = comm_is_root(ranks) ? produce(context, fact, error) : RF_OK;
    return ranks->size > 1 ? broadcast(ranks, 0, status, fact ? fact : &(rf_bytes){0}, error)
                           : status;
}

static int source_of(int from) { return from == COMM_ANY_RANK ? MPI_ANY_SOURCE : from; }

void comm_send(rank_group *ranks, int to, int tag, rf_text message) {
    MPI_Comm communicator = link_communicator(ranks);
    uint64_t size = message.length;
    MPI_Request request;
    if (size <= SHORT_MESSAGE)
        MPI_Isend(&size, 1, MPI_UINT64_T, to, tag, communicator, &request);
    else
        MPI_Issend(&size, 1, MPI_UINT64_T, to, tag, communicator, &request);
    link_wait_idly(&request, MPI_STATUS_IGNORE);
    send_bytes(communicator, to, tag, message);
}

static int receive_appending(rank_group *ranks, int from, int tag, rf_bytes *bytes) {
    MPI_Comm communicator = link_communicator(ranks);
    uint64_t size;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(&size, 1, MPI_UINT64_T, source_of(from), tag, communicator, &request);
    link_wait_idly(&request, &status);
    receive_bytes(communicator, status.MPI_SOURCE, tag, bytes_extend(bytes, size), size);
    return status.MPI_SOURCE;
}

int comm_receive(rank_group *ranks, int from, int tag, rf_bytes *message) {
    message->size = 0;
    return receive_appending(ranks, from, tag, message);
}

bool comm_has_message(rank_group *ranks, int from, int tag) {
    int found = false;
    // A probe looks before it lets MPI take in what has arrived, so the first may miss it.
    for (int probe = 0; probe < 2 && !found && ranks->size > 1; probe++)
        MPI_Iprobe(source_of(from), tag, link_communicator(ranks), &found, MPI_STATUS_IGNORE);
    return found;
}

void comm_fold(rank_group *ranks, rf_bytes *bytes, bytes_folder fold, void *context) {
    if (ranks->size == 1)
        return;
    link_check_site(ranks);
    rf_bytes later = {0};
    int rank = ranks->rank, step = 1;
    for (; !(rank & step) && step < ranks->size; step *= 2) {
        if (rank + step >= ranks->size)
            continue;
        later.size = 0;
        receive_appending(ranks, rank + step, TAG_FOLD, fold ? &later : bytes);
        if (fold)
            fold(context, bytes, bytes_text(&later));
    }
    bytes_release(&later);
    if (rank > 0)
        comm_send(ranks, rank - step, TAG_FOLD, bytes_text(bytes));
}

void comm_gather(rank_group *ranks, rf_text mine, rf_bytes *all) {
    rf_bytes subtree = {0}, *gathered = comm_is_root(ranks) ? all : &subtree;
    bytes_append(gathered, mine.data, mine.length);
    comm_fold(ranks, gathered, NULL, NULL);
    bytes_release(&subtree);
}

void comm_all_gather(rank_group *ranks, rf_text mine, rf_bytes *all) {
    rf_bytes apart = {0}, *gathered = all->size == 0 ? all : &apart;
    comm_gather(ranks, mine, gathered);
    comm_broadcast(ranks, 0, gathered);
    bytes_append(all, apart.data, apart.size);
    bytes_release(&apart);
}
