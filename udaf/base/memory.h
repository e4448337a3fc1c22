// The current engine's counted memory. Operators spill before memory_used() passes memory_limit().
//
// The system may still refuse. A block whose size grows with the data comes from a memory_try_
// call, whose caller returns an error. The others never give NULL: they fall back on the engine's
// spare memory, which lasts until context_check has failed the work and it has been cleaned up.
#pragma once

#include "udaf/base/error.h"

typedef struct {
    size_t used, peak, limit;
    char *spare;
    size_t spare_taken, spare_blocks;
    // Large blocks that were freed lately. Their pages need not be cleared for the next ones.
    struct {
        char *start;
        size_t length;
    } kept[4];
    bool was_refused; // so the spare was needed
} memory_account;

MUST_CHECK rf_status memory_account_open(memory_account *account, rf_error *error);
void memory_account_close(memory_account *account);

void *memory_allocate(size_t size) __attribute__((returns_nonnull));
void *memory_zeroed(size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t size) __attribute__((returns_nonnull));
// For sizes that grow with the data: NULL if the system refuses, with the old block unchanged.
void *memory_try_allocate(size_t size) MUST_CHECK;
void *memory_try_zeroed(size_t size) MUST_CHECK;
// For a block that will soon be filled from front to back.
void *memory_try_sequential(size_t size) MUST_CHECK;
void *memory_try_resize(void *block, size_t size) MUST_CHECK;
// The error for such a NULL. It returns RF_FAILED.
rf_status memory_refused(rf_error *error);
void memory_free(void *block);
char *memory_copy_string(const char *string);

#define NEW(type) ((type *)memory_zeroed(sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_zeroed(sizeof(type) * (count)))

size_t memory_used(void);
size_t memory_peak(void);
size_t memory_limit(void); // SIZE_MAX until one is set
void memory_set_limit(size_t bytes);
// What is left under the limit.
size_t memory_available(void);
