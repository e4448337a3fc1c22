// Sends what comm_send does, a size and then the bytes, without waiting.
#include "runtime/ranks/parcel.h"

#include "runtime/ranks/link.h"
#include "udaf/base/memory.h"

struct parcel_transfer {
    uint64_t size;
    MPI_Request requests[2];
};

void parcel_post(rank_group *ranks, int to, int tag, parcel *sent) {
    MPI_Comm communicator = link_communicator(ranks);
    struct parcel_transfer *transfer = sent->transfer = NEW(struct parcel_transfer);
    transfer->size = sent->contents.size;
    MPI_Isend(&transfer->size, 1, MPI_UINT64_T, to, tag, communicator, &transfer->requests[0]);
    MPI_Issend(sent->contents.data, (int)transfer->size, MPI_BYTE, to, tag, communicator,
               &transfer->requests[1]);
}

bool parcel_is_taken(parcel *sent) {
    int is_taken = true;
    if (sent->transfer)
        MPI_Testall(COUNT_OF(sent->transfer->requests), sent->transfer->requests, &is_taken,
                    MPI_STATUSES_IGNORE);
    if (is_taken) {
        memory_free(sent->transfer);
        sent->transfer = NULL;
    }
    return is_taken;
}

void parcel_release(parcel *sent) {
    for (size_t i = 0; sent->transfer && i < COUNT_OF(sent->transfer->requests); i++)
        link_wait_idly(&sent->transfer->requests[i], MPI_STATUS_IGNORE);
    memory_free(sent->transfer);
    bytes_release(&sent->contents);
    *sent = (parcel){0};
}
