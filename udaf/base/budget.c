#include "udaf/base/budget.h"

#include "udaf/base/context.h"

#include <malloc.h>

// What a rank needs to read and write at all, however low its limit.
#define LEAST_OVERRUN (8 * MIB)

static size_t working_memory(void) { return memory_limit() / 8; }

size_t budget_batch_bytes(void) { return MIN(MAX(working_memory() / 8, 64 * KIB), 4 * MIB); }

size_t budget_buffer_bytes(void) { return MIN(MAX(working_memory() / 2, 256 * KIB), 32 * MIB); }

bool budget_is_overrun(size_t size) {
    size_t wanted = memory_used() + size;
    return wanted > memory_limit() &&
           wanted - memory_limit() > MAX(working_memory(), LEAST_OVERRUN);
}

size_t budget_room(const memory_budget *budget) {
    size_t shared = memory_limit() - working_memory();
    return shared - MIN(shared, memory_used() + budget->reserved);
}

static void set_claim(memory_claim *claim, size_t spillable, size_t reserved) {
    memory_budget *budget = claim->budget;
    if (!claim->link) {
        claim->link = &budget->claims;
        claim->next = budget->claims;
        if (claim->next)
            claim->next->link = &claim->next;
        budget->claims = claim;
        budget->claim_count++;
    }
    budget->reserved += reserved - claim->reserved;
    claim->spillable = spillable;
    claim->reserved = reserved;
}

void budget_offer(memory_claim *claim, size_t spillable) { set_claim(claim, spillable, 0); }

void budget_withdraw(memory_claim *claim) {
    if (!claim->link)
        return;
    set_claim(claim, 0, 0);
    *claim->link = claim->next;
    if (claim->next)
        claim->next->link = claim->link;
    claim->link = NULL;
    claim->budget->claim_count--;
}

// Holders so small that all together they fit the working memory are left alone. Otherwise they
// would spill at each batch while something that cannot spill fills the rest.
static memory_claim *next_to_spill(const memory_budget *budget) {
    memory_claim *largest = NULL;
    size_t size = working_memory() / MAX(budget->claim_count, 2);
    for (memory_claim *claim = budget->claims; claim; claim = claim->next) {
        if (claim->spillable > size) {
            largest = claim;
            size = claim->spillable;
        }
    }
    return largest;
}

rf_status budget_make_room(memory_budget *budget, size_t size) {
    for (memory_claim *claim; budget_room(budget) <= size && (claim = next_to_spill(budget));) {
        budget_withdraw(claim);
        RF_TRY(claim->spill(claim));
        malloc_trim(
            0); // or its small blocks would stay resident beside the next holder's large ones
    }
    return RF_OK;
}

rf_status budget_require(memory_budget *budget, size_t size, const char *what, rf_error *error) {
    RF_TRY(context_check(error));
    RF_TRY(budget_make_room(budget, size));
    if (!budget_is_overrun(size))
        return RF_OK;
    error_set(error, "out of memory: %s cannot spill, and a rank would need %zu MiB", what,
              round_up(memory_used() + size, MIB) / MIB);
    return error_hint(error, "raise --memory, now %zu MiB", memory_limit() / MIB);
}

rf_status budget_reserve(memory_claim *claim, size_t spillable, size_t more, rf_error *error) {
    set_claim(claim, spillable, more);
    return budget_require(claim->budget, 0, "what the query still holds", error);
}
