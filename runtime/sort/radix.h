// A stable sort of 64-bit words.
#pragma once

#include "udaf/base/base.h"

typedef struct __attribute__((packed, aligned(4))) {
    uint64_t word;
    uint32_t row;
} sort_entry;

// `spare` has room for as many entries.
void radix_sort(sort_entry *entries, sort_entry *spare, size_t count);
