// Collectives and messages over MPI. MPI counts in `int`, so bytes travel in pieces.
#define DEFINES_COLLECTIVES
#include "runtime/ranks/link.h"
#include "udaf/base/memory.h"

#define PIECE GIB

enum {
    // MPI promises tags up to 32767; callers use small ones.
    TAG_COLLECTIVE = 32767,
    // MPI buffers a message this short, so its sender need not wait for the receiver.
    SHORT_MESSAGE = 1024,
};

static int piece_at(size_t size, size_t offset) {
    return offset < size ? (int)MIN(size - offset, PIECE) : 0;
}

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

static void await_all(rank_group *ranks) {
    link_check_site(ranks);
    MPI_Request request;
    MPI_Ibarrier(link_communicator(ranks), &request);
    link_wait_idly(&request, MPI_STATUS_IGNORE);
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
    broadcast_bytes(link_communicator(ranks), (int)first_failed, &status, sizeof status);
    broadcast_bytes(link_communicator(ranks), (int)first_failed, error, sizeof *error);
    return status;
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
    if (ranks->size == 1)
        return;
    uint64_t size = ranks->rank == from ? bytes->size : 0;
    comm_all_combine(ranks, COMBINE_SUM, &size, 1);
    if (ranks->rank != from) {
        bytes->size = 0;
        bytes_extend(bytes, size);
    }
    broadcast_bytes(link_communicator(ranks), from, bytes->data, size);
}

rf_status comm_share(rank_group *ranks, fact_producer produce, void *context, rf_bytes *fact,
                     rf_error *error) {
    RF_TRY(comm_agree(ranks, comm_is_root(ranks) ? produce(context, fact, error) : RF_OK, error));
    if (fact)
        comm_broadcast(ranks, 0, fact);
    return RF_OK;
}

// Gives every rank all the sizes, and returns their sum.
static size_t share_sizes(rank_group *ranks, uint64_t mine, uint64_t *sizes) {
    sizes[ranks->rank] = mine;
    if (ranks->size > 1) {
        await_all(ranks);
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, sizes, 1, MPI_UINT64_T,
                      link_communicator(ranks));
    }
    size_t total = 0;
    for (int rank = 0; rank < ranks->size; rank++)
        total += sizes[rank];
    return total;
}

static void gather(rank_group *ranks, rf_text mine, rf_bytes *all, uint64_t *sizes, bool to_all) {
    uint64_t *own_sizes = sizes ? NULL : NEW_ARRAY(uint64_t, ranks->size);
    sizes = sizes ? sizes : own_sizes;
    size_t total = share_sizes(ranks, mine.length, sizes);
    char *gathered = to_all || comm_is_root(ranks) ? bytes_extend(all, total) : NULL;
    if (comm_is_root(ranks)) {
        if (mine.length)
            memcpy(gathered, mine.data, mine.length);
        char *next = gathered + mine.length;
        for (int rank = 1; rank < ranks->size; next += sizes[rank++])
            receive_bytes(link_communicator(ranks), rank, TAG_COLLECTIVE, next, sizes[rank]);
    } else {
        send_bytes(link_communicator(ranks), 0, TAG_COLLECTIVE, mine);
    }
    if (to_all && ranks->size > 1)
        broadcast_bytes(link_communicator(ranks), 0, gathered, total);
    memory_free(own_sizes);
}

void comm_gather(rank_group *ranks, rf_text mine, rf_bytes *all, uint64_t *sizes) {
    gather(ranks, mine, all, sizes, false);
}

void comm_all_gather(rank_group *ranks, rf_text mine, rf_bytes *all, uint64_t *sizes) {
    gather(ranks, mine, all, sizes, true);
}

static void swap_bytes(MPI_Comm communicator, int to, rf_text outgoing, int from, char *incoming,
                       size_t size) {
    for (size_t at = 0; at < MAX(outgoing.length, size); at += PIECE) {
        int sent = piece_at(outgoing.length, at), received = piece_at(size, at);
        MPI_Sendrecv(sent ? outgoing.data + at : NULL, sent, MPI_BYTE, sent ? to : MPI_PROC_NULL,
                     TAG_COLLECTIVE, received ? incoming + at : NULL, received, MPI_BYTE,
                     received ? from : MPI_PROC_NULL, TAG_COLLECTIVE, communicator,
                     MPI_STATUS_IGNORE);
    }
}

void comm_exchange(rank_group *ranks, const rf_text *outgoing, rf_bytes *incoming,
                   uint64_t *sizes) {
    int me = ranks->rank, count = ranks->size;
    for (int rank = 0; rank < count; rank++)
        sizes[rank] = outgoing[rank].length;
    size_t *starts = NEW_ARRAY(size_t, count + 1);
    if (count > 1) {
        await_all(ranks);
        MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, sizes, 1, MPI_UINT64_T,
                     link_communicator(ranks));
    }
    for (int rank = 0; rank < count; rank++)
        starts[rank + 1] = starts[rank] + sizes[rank];
    char *arrived = bytes_extend(incoming, starts[count]);
    if (sizes[me])
        memcpy(arrived + starts[me], outgoing[me].data, sizes[me]);
    // One partner at a time, so that no rank is flooded and MPI holds one message for each.
    for (int step = 1; step < count; step++) {
        int to = (me + step) % count, from = (me - step + count) % count;
        swap_bytes(link_communicator(ranks), to, outgoing[to], from, arrived + starts[from],
                   sizes[from]);
    }
    memory_free(starts);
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

int comm_receive(rank_group *ranks, int from, int tag, rf_bytes *message) {
    MPI_Comm communicator = link_communicator(ranks);
    uint64_t size;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(&size, 1, MPI_UINT64_T, source_of(from), tag, communicator, &request);
    link_wait_idly(&request, &status);
    message->size = 0;
    receive_bytes(communicator, status.MPI_SOURCE, tag, bytes_extend(message, size), size);
    return status.MPI_SOURCE;
}

bool comm_has_message(rank_group *ranks, int from, int tag) {
    int found = false;
    // A probe looks before it lets MPI take in what has arrived, so the first may miss it.
    for (int probe = 0; probe < 2 && !found && ranks->size > 1; probe++)
        MPI_Iprobe(source_of(from), tag, link_communicator(ranks), &found, MPI_STATUS_IGNORE);
    return found;
}
