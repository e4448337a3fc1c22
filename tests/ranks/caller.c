// A user's MPI program. `caller during|after RANK COMMAND` runs a command on that rank, while MPI
// runs or once it has ended. `caller groups` makes rank groups from its own communicators.
#include "runtime/ranks/rank_group.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static uint64_t sum_over(rank_group *ranks, uint64_t value) {
    comm_all_combine(ranks, COMBINE_SUM, &value, 1);
    return value;
}

// On three ranks.
static void check_groups(int rank) {
    rf_error error;
    rank_group all, same_parity, none;
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    CHECK(rank_group_from_communicator(MPI_Comm_c2f(MPI_COMM_WORLD), &all, &error) == RF_OK);
    CHECK(rank_group_from_communicator(MPI_Comm_c2f(half), &same_parity, &error) == RF_OK);
    CHECK(rank_group_from_communicator(MPI_Comm_c2f(MPI_COMM_NULL), &none, &error) != RF_OK);
    MPI_Comm_free(&half);
    CHECK(same_parity.rank == (rank == 0) && same_parity.size == 2 - rank % 2);

    // The program's receive would take any message that a group sent on its communicator.
    int received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    rf_bytes gathered = {0};
    comm_all_gather(&all, (rf_text){&"abc"[rank], 1}, &gathered);
    CHECK(strcmp(bytes_string(&gathered), "abc") == 0);
    bytes_release(&gathered);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(received == rank);

    CHECK(sum_over(&all, 1 << rank) == 7);
    rank_group_release(&all);
    CHECK(sum_over(&same_parity, 1 << rank) == (rank == 1 ? 2 : 5));
    rank_group_release(&same_parity);
    CHECK(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
}

static void run_if(bool is_chosen, const char *command) {
    CHECK(!is_chosen || system(command) == 0); // NOLINT(cert-env33-c)
}

int main(int argc, char **argv) {
    rf_error error;
    rank_group ranks;
    CHECK(argc > 1 && rank_group_from_communicator(0, &ranks, &error) != RF_OK);
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "groups") == 0)
        check_groups(rank);
    bool is_chosen = argc > 3 && rank == strtol(argv[2], NULL, 10);
    run_if(is_chosen && strcmp(argv[1], "during") == 0, argv[argc - 1]);
    MPI_Finalize();
    run_if(is_chosen && strcmp(argv[1], "after") == 0, argv[argc - 1]);
    CHECK(rank_group_from_communicator(0, &ranks, &error) != RF_OK);
    return 0;
}
