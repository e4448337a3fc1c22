// Each site has a bit for every way in which it was reached. A new bit is a discovery.
#include "udaf/check/coverage.h"

#include <math.h>

// A call takes four bytes or more.
static size_t slot_of(uintptr_t site) { return site / 4 % COVERAGE_SITES; }

bool coverage_has_run(const coverage *self, uintptr_t site) { return self->seen[slot_of(site)]; }

// A helper that `update` has been through is new again when `merge` calls it.
// Says whether the site itself is new.
static bool note(coverage *self, uintptr_t site, unsigned way) {
    uint32_t *seen = &self->seen[slot_of(site - self->base)], before = *seen;
    uint32_t bit = UINT32_C(1) << (way + (self->progress->is_combining ? 16 : 0));
    self->events++;
    if (LIKELY(before & bit))
        return false;
    *seen |= bit;
    self->discoveries++;
    return before == 0;
}

static void entered(void *listener, uintptr_t site) { note(listener, site, 0); }

static void learn(dictionary *known, double number) {
    // Larger constants are masks, the multipliers of hashes, and stand-ins for infinity.
    bool is_new = fabs(number) <= 0x1p42 && known->number_count < DICTIONARY_NUMBERS;
    for (size_t i = 0; is_new && i < known->number_count; i++)
        is_new = known->numbers[i] != number;
    if (is_new)
        known->numbers[known->number_count++] = number;
}

static void compared(void *listener, uintptr_t site, double a, double b, bool may_be_constant) {
    coverage *self = listener;
    double high = a < b ? b : a, low = a < b ? a : b;
    unsigned distance = 0;
    if (high < 0x1p62 && low > -0x1p62) {
        uint64_t gap = (uint64_t)((int64_t)high - (int64_t)low);
        distance = (gap > 1) + (gap > 3) + (gap > 15) + (gap > 255) + (gap > 65535);
    }
    if (note(self, site, a == b ? 0 : (a < b ? 1 : 7) + distance) && may_be_constant)
        learn(self->known, b);
}

static void misbehaved(void *listener, const char *what, bool is_overflow, const char *file,
                       unsigned line) {
    coverage *self = listener;
    if (!self->first.what || (self->first.is_overflow && !is_overflow))
        self->first = (undefined_behaviour){what, file, line, is_overflow};
}

void coverage_listen(coverage *self, plugin_probe *probe) {
    *probe = (plugin_probe){self, entered, compared, misbehaved};
}
