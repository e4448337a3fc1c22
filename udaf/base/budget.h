// How the operators of a query share a rank's memory limit. Each says what it could spill and what
// it is about to need; when the sum does not fit, the budget asks the largest holders to spill.
#pragma once

#include "udaf/base/error.h"

// Zeroed, it is ready. It must outlast its claims.
typedef struct {
    struct memory_claim *claims;
    size_t claim_count;
    size_t reserved; // by all claims together
} memory_budget;

// One holder's part. Set the first two members; it may not move while it is in the budget.
typedef struct memory_claim {
    memory_budget *budget;
    // Frees what it called spillable. It may not communicate or reserve.
    rf_status (*spill)(struct memory_claim *claim);
    size_t spillable, reserved;
    struct memory_claim *next, **link; // `link` is NULL outside the budget
} memory_claim;

// The holder of a claim, for its `spill`.
#define CLAIM_HOLDER(type, pointer) ((type *)((char *)(pointer)-offsetof(type, claim)))

// Says that the holder could free `spillable` bytes, and keeps `more` for it to grow into or to
// spill with. Any holder may then be asked to spill, this one too: now, and whenever another
// reserves.
MUST_CHECK rf_status budget_reserve(memory_claim *claim, size_t spillable, size_t more,
                                    rf_error *error);
// The same without asking anyone to spill now, for code that runs in the middle of another's work.
void budget_offer(memory_claim *claim, size_t spillable);
// The holder is not asked again. Call it before passing on rows that point into what it holds.
void budget_withdraw(memory_claim *claim);

// What can be allocated without anyone spilling.
size_t budget_room(const memory_budget *budget);
// Has holders spill until there is room for `size` bytes, or none of them can.
MUST_CHECK rf_status budget_make_room(memory_budget *budget, size_t size);
// The same for bytes that cannot spill. If they would overrun the limit, the error names `what`.
MUST_CHECK rf_status budget_require(memory_budget *budget, size_t size, const char *what,
                                    rf_error *error);

// Part of the limit is never given out. It covers what passes through the operators, which keep
// to these sizes: the values of one batch, and one set of message or partition buffers.
size_t budget_batch_bytes(void);
size_t budget_buffer_bytes(void);
// Whether `size` more bytes would take the rank so far past its limit that it must stop.
bool budget_is_overrun(size_t size);
