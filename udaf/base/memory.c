#include "udaf/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// Large blocks are mapped: they get huge pages, grow without a copy and go back to the system
// when freed. ASan only watches malloc.
#ifdef __SANITIZE_ADDRESS__
#define MAPPED_FROM SIZE_MAX
#else
#define MAPPED_FROM MIB
#endif
#define HUGE_PAGE (2 * MIB)

// The bytes before a block, of which the last word is its size. A mapped block starts a cache line.
enum { MALLOC_HEADER = 16, MAPPED_HEADER = 64 };

static size_t used, peak, limit = SIZE_MAX;

static size_t size_of_block(const void *block) { return ((const size_t *)block)[-1]; }

static size_t mapped_length(size_t size) {
    // The kernel aligns a mapping to huge pages only if its length is a multiple of them.
    return round_up(size + MAPPED_HEADER, size >= HUGE_PAGE * 3 / 4 ? HUGE_PAGE : 64 * KIB);
}

static void *adopt(char *start, size_t header, size_t size) {
    if (!start || start == MAP_FAILED)
        return NULL;
    if (header == MAPPED_HEADER)
        madvise(start, mapped_length(size), MADV_HUGEPAGE);
    ((size_t *)(start + header))[-1] = size;
    used += size;
    peak = MAX(peak, used);
    return start + header;
}

static void *allocate(size_t size, bool zeroed) {
    if (size > PTRDIFF_MAX)
        return adopt(NULL, 0, size);
    if (size >= MAPPED_FROM)
        return adopt(mmap(NULL, mapped_length(size), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                     MAPPED_HEADER, size);
    size_t whole = size + MALLOC_HEADER;
    return adopt(zeroed ? calloc(1, whole) : malloc(whole), MALLOC_HEADER, size);
}

void *memory_try_allocate(size_t size) { return allocate(size, false); }

void *memory_try_zeroed(size_t size) { return allocate(size, true); }

void *memory_try_resize(void *block, size_t size) {
    if (!block)
        return memory_try_allocate(size);
    size_t old = size_of_block(block);
    void *moved;
    if ((old >= MAPPED_FROM) != (size >= MAPPED_FROM) || size > PTRDIFF_MAX) {
        if ((moved = memory_try_allocate(size))) {
            memcpy(moved, block, MIN(old, size));
            memory_free(block);
        }
        return moved;
    }
    if (size >= MAPPED_FROM)
        moved = adopt(mremap((char *)block - MAPPED_HEADER, mapped_length(old), mapped_length(size),
                             MREMAP_MAYMOVE),
                      MAPPED_HEADER, size);
    else
        moved = adopt(realloc((char *)block - MALLOC_HEADER, size + MALLOC_HEADER), MALLOC_HEADER,
                      size);
    used -= moved ? old : 0;
    return moved;
}

rf_status memory_refused(rf_error *error) {
    error_set(error, "the system refused more memory, with %zu bytes in use", used);
    error->is_from_system = true;
    return error_hint(error, "give a lower --memory, so that the job spills sooner");
}

static void *or_exit(void *block) {
    if (!block) {
        rf_error error;
        memory_refused(&error);
        error_print(&error);
        _exit(EXIT_FAILURE);
    }
    return block;
}

void *memory_allocate(size_t size) { return or_exit(memory_try_allocate(size)); }

void *memory_zeroed(size_t size) { return or_exit(memory_try_zeroed(size)); }

void *memory_resize(void *block, size_t size) { return or_exit(memory_try_resize(block, size)); }

void memory_free(void *block) {
    if (!block)
        return;
    size_t size = size_of_block(block);
    used -= size;
    if (size >= MAPPED_FROM)
        munmap((char *)block - MAPPED_HEADER, mapped_length(size));
    else
        free((char *)block - MALLOC_HEADER);
}

char *memory_copy_string(const char *string) {
    size_t size = strlen(string) + 1;
    return memcpy(memory_allocate(size), string, size);
}

size_t memory_used(void) { return used; }

size_t memory_peak(void) { return peak; }

size_t memory_limit(void) { return limit; }

void memory_set_limit(size_t bytes) { limit = bytes; }

size_t memory_available(void) { return limit - MIN(limit, used); }
