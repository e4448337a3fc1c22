// Ranks that are at different collectives would hang, or take one's message for the other's.
#include "runtime/ranks/link.h"
#include "udaf/base/context.h"

#include <stdio.h>

void link_check_site(rank_group *ranks) {
    if (!ranks->site)
        return;
    enum { SITE_BYTES = 256 };
    char mine[SITE_BYTES] = {0}, other[SITE_BYTES];
    snprintf(mine, sizeof mine, "%s", ranks->site);
    // Around a ring, by messages, so that the check cannot itself be matched with a collective.
    MPI_Comm world = link_communicator(ranks);
    int before = (ranks->rank + ranks->size - 1) % ranks->size;
    MPI_Request sent, received;
    MPI_Isend(mine, SITE_BYTES, MPI_CHAR, (ranks->rank + 1) % ranks->size, TAG_SITE, world, &sent);
    MPI_Irecv(other, SITE_BYTES, MPI_CHAR, before, TAG_SITE, world, &received);
    link_wait_idly(&received, MPI_STATUS_IGNORE);
    link_wait_idly(&sent, MPI_STATUS_IGNORE);
    if (strcmp(mine, other) == 0)
        return;
    char report[3 * SITE_BYTES];
    snprintf(report, sizeof report,
             "rankfold: rank %d is at the collective in %s, and rank %d in %s\n", ranks->rank, mine,
             before, other);
    context_tell(MESSAGE_REPORT, report);
    MPI_Abort(world, 99);
}
