// The process's counted memory. Operators spill when memory_used() nears memory_limit(); an
// allocation that the system itself refuses ends the process with a message.
#pragma once

#include "udaf/base/error.h"

void *memory_allocate(size_t size) __attribute__((returns_nonnull));
void *memory_zeroed(size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t size) __attribute__((returns_nonnull));
// For sizes that grow with the data: NULL if the system refuses, with the old block unchanged.
void *memory_try_allocate(size_t size) MUST_CHECK;
void *memory_try_zeroed(size_t size) MUST_CHECK;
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
