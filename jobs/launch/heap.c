#include "jobs/launch/heap.h"

#include "jobs/launch/machine.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define HEAP_STEP (16 * MIB)

void heap_use_huge_pages(void) {
#ifndef __SANITIZE_ADDRESS__
    if (machine_address_space() < GIB) // it has none to spare
        return;
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
    mallopt(M_TOP_PAD, HEAP_STEP);
    mallopt(M_TRIM_THRESHOLD, 2 * HEAP_STEP);
    // A block too large for any gap comes from the heap's top. It then takes up the rest of the
    // page there, which is in use already, for as long as the process lives.
    static char *filler;
    filler = malloc(HUGE_PAGE / 8);
    uintptr_t start = round_up((uintptr_t)filler + HUGE_PAGE / 8 + 64, HUGE_PAGE);
    uintptr_t end = (uintptr_t)sbrk(0);
    if (filler && start < end && madvise((void *)start, end - start, MADV_HUGEPAGE) == 0)
        filler = realloc(filler, start - (uintptr_t)filler);
#endif
}
