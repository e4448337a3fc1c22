#include "udaf/base/memory.h"

#include "udaf/base/context.h"

#include <stdlib.h>
#include <sys/mman.h>

// Large blocks are mapped: they get huge pages, grow without a copy and go back to the system
// when freed. ASan only watches malloc.
#ifdef __SANITIZE_ADDRESS__
#define MAPPED_FROM SIZE_MAX
#else
#define MAPPED_FROM (HUGE_PAGE * 3 / 4)
#endif
// Address space alone, until it is needed.
#define SPARE_BYTES (24 * MIB)
#define LARGEST_KEPT (18 * MIB)

// It stands right before its block.
typedef struct {
    memory_account *account;
    size_t size;
} block_header;

enum { MAPPED_HEADER = 64 }; // so that a mapped block starts a cache line

static block_header *header_of(void *block) { return (block_header *)block - 1; }

static bool is_spare(const block_header *header) {
    return (uintptr_t)header - (uintptr_t)header->account->spare < header->account->spare_taken;
}

static void *map(size_t length, int flags) {
    void *start =
        mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

rf_status memory_account_open(memory_account *account, rf_error *error) {
    *account = (memory_account){.limit = SIZE_MAX, .spare = map(SPARE_BYTES, MAP_NORESERVE)};
    return account->spare ? RF_OK : memory_refused(error);
}

static void forget_kept(memory_account *account, size_t index) {
    if (account->kept[index].length)
        munmap(account->kept[index].start, account->kept[index].length);
    account->kept[index].length = 0;
}

// It takes the place of a smaller one. Only an engine keeps any, and only far from its limit.
static void keep_or_unmap(memory_account *account, char *start, size_t length) {
    size_t smallest = 0;
    for (size_t i = 0; i < COUNT_OF(account->kept); i++)
        smallest = account->kept[i].length < account->kept[smallest].length ? i : smallest;
    size_t most = account->spare ? MIN(LARGEST_KEPT, account->limit / 64) : 0;
    size_t kept = MIN(length, most - most % HUGE_PAGE);
    kept = kept > account->kept[smallest].length ? kept : 0;
    if (kept < length)
        munmap(start + kept, length - kept);
    if (kept == 0)
        return;
    forget_kept(account, smallest);
    account->kept[smallest].start = start;
    account->kept[smallest].length = kept;
}

// The front of the largest kept block, lengthened if need be. NULL if there is none.
static char *take_kept(memory_account *account, size_t length) {
    size_t largest = 0;
    for (size_t i = 0; i < COUNT_OF(account->kept); i++)
        largest = account->kept[i].length > account->kept[largest].length ? i : largest;
    char *start = account->kept[largest].start;
    size_t taken = MIN(length, account->kept[largest].length);
    char *moved = taken == length ? start
                  : taken         ? mremap(start, taken, length, MREMAP_MAYMOVE)
                                  : MAP_FAILED;
    if (moved == MAP_FAILED)
        return NULL;
    account->kept[largest].start += taken;
    account->kept[largest].length -= taken;
    return moved;
}

void memory_account_close(memory_account *account) {
    for (size_t i = 0; i < COUNT_OF(account->kept); i++)
        forget_kept(account, i);
    if (account->spare)
        munmap(account->spare, SPARE_BYTES);
}

static size_t mapped_length(size_t size) {
    // The kernel aligns a mapping to huge pages only if its length is a multiple of them.
    return round_up(size + MAPPED_HEADER, HUGE_PAGE);
}

static void *adopt(char *start, size_t offset, size_t size) {
    if (!start || start == MAP_FAILED)
        return NULL;
    if (offset == MAPPED_HEADER)
        madvise(start, mapped_length(size), MADV_HUGEPAGE);
    memory_account *account = &current_context->memory;
    *header_of(start + offset) = (block_header){account, size};
    account->used += size;
    account->peak = MAX(account->peak, account->used);
    return start + offset;
}

static void *allocate(size_t size, bool zeroed, int map_flags) {
    if (size > PTRDIFF_MAX)
        return NULL;
    if (size >= MAPPED_FROM) {
        char *kept = zeroed ? NULL : take_kept(&current_context->memory, mapped_length(size));
        return adopt(kept ? kept : map(mapped_length(size), map_flags), MAPPED_HEADER, size);
    }
    size_t whole = sizeof(block_header) + size;
    return adopt(zeroed ? calloc(1, whole) : malloc(whole), sizeof(block_header), size);
}

void *memory_try_allocate(size_t size) { return allocate(size, false, 0); }

void *memory_try_zeroed(size_t size) { return allocate(size, true, 0); }

// It gets small pages, all in one call. Huge ones would save little here, and a virtual machine's
// host takes back those that lie idle, which makes them over ten times as slow to get.
void *memory_try_sequential(size_t size) { return allocate(size, false, MAP_POPULATE); }

static void *move_into(void *moved, void *block) {
    if (moved && block) {
        memcpy(moved, block, MIN(header_of(block)->size, header_of(moved)->size));
        memory_free(block);
    }
    return moved;
}

void *memory_try_resize(void *block, size_t size) {
    if (!block || size > PTRDIFF_MAX || is_spare(header_of(block)) ||
        (header_of(block)->size >= MAPPED_FROM) != (size >= MAPPED_FROM))
        return move_into(memory_try_allocate(size), block);
    block_header old = *header_of(block);
    void *start = size < MAPPED_FROM
                      ? realloc(header_of(block), sizeof old + size)
                      : mremap((char *)block - MAPPED_HEADER, mapped_length(old.size),
                               mapped_length(size), MREMAP_MAYMOVE);
    if (!start || start == MAP_FAILED)
        return NULL;
    old.account->used -= old.size;
    return adopt(start, size < MAPPED_FROM ? sizeof old : MAPPED_HEADER, size);
}

rf_status memory_refused(rf_error *error) {
    error_set(error, "the system refused more memory, with %zu bytes in use", memory_used());
    error->is_from_system = true;
    return error_hint(error, "give a lower --memory, so that the job spills sooner");
}

static void *take_spare(size_t size) {
    memory_account *account = &current_context->memory;
    size_t whole = round_up(sizeof(block_header) + MIN(size, SPARE_BYTES), sizeof(block_header));
    account->was_refused = true;
    if (!account->spare || whole > SPARE_BYTES - account->spare_taken) {
        // The caller cannot take NULL, and should have used a memory_try_ call.
        context_tell(MESSAGE_REPORT, "rankfold: error: the system refused more memory\n");
        abort();
    }
    char *start = account->spare + account->spare_taken;
    account->spare_taken += whole;
    account->spare_blocks++;
    return memset(adopt(start, sizeof(block_header), size), 0, size);
}

void *memory_allocate(size_t size) {
    void *block = memory_try_allocate(size);
    return block ? block : take_spare(size);
}

void *memory_zeroed(size_t size) {
    void *block = memory_try_zeroed(size);
    return block ? block : take_spare(size);
}

void *memory_resize(void *block, size_t size) {
    void *moved = memory_try_resize(block, size);
    return moved ? moved : move_into(take_spare(size), block);
}

void memory_free(void *block) {
    if (!block)
        return;
    block_header *header = header_of(block);
    memory_account *account = header->account;
    account->used -= header->size;
    if (is_spare(header))
        account->spare_taken = --account->spare_blocks ? account->spare_taken : 0;
    else if (header->size >= MAPPED_FROM)
        keep_or_unmap(account, (char *)block - MAPPED_HEADER, mapped_length(header->size));
    else
        free(header);
}

char *memory_copy_string(const char *string) {
    size_t size = strlen(string) + 1;
    return memcpy(memory_allocate(size), string, size);
}

size_t memory_used(void) { return current_context->memory.used; }
size_t memory_peak(void) { return current_context->memory.peak; }
size_t memory_limit(void) { return current_context->memory.limit; }
void memory_set_limit(size_t bytes) { current_context->memory.limit = bytes; }
size_t memory_available(void) { return memory_limit() - MIN(memory_limit(), memory_used()); }
