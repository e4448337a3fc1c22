// Linked into a traced build in place of the sanitizers' own runtimes, which a library that is
// loaded late cannot count on. GCC and Clang call the same hooks.
#include "rankfold_probe.h"

plugin_probe rankfold_probe;

#pragma GCC visibility push(hidden)

#define SITE ((uintptr_t)__builtin_return_address(0))
#define TELL(event, ...)                                                                           \
    (rankfold_probe.listener ? rankfold_probe.event(rankfold_probe.listener, __VA_ARGS__) : (void)0)

void __sanitizer_cov_trace_pc(void) { TELL(entered, SITE); }

#define COMPARISONS(bytes, type)                                                                   \
    void __sanitizer_cov_trace_cmp##bytes(type a, type b) { TELL(compared, SITE, a, b, false); }   \
    void __sanitizer_cov_trace_const_cmp##bytes(type constant, type a) {                           \
        TELL(compared, SITE, a, constant, true);                                                   \
    }
COMPARISONS(1, uint8_t)
COMPARISONS(2, uint16_t)
COMPARISONS(4, int32_t)
COMPARISONS(8, int64_t)

void __sanitizer_cov_trace_cmpf(float a, float b) { TELL(compared, SITE, a, b, true); }
void __sanitizer_cov_trace_cmpd(double a, double b) { TELL(compared, SITE, a, b, true); }

// The count of cases, their width, and then the cases.
void __sanitizer_cov_trace_switch(int64_t value, const int64_t *cases) {
    for (int64_t i = 0; i < cases[0] && i < 16; i++)
        TELL(compared, SITE + (uintptr_t)(i + 1) * 4099, value, cases[2 + i], true);
}

// What each handler is given starts with this.
typedef struct {
    const char *file;
    uint32_t line, column;
} place;

#define HANDLER(name, is_overflow, what)                                                           \
    void __ubsan_handle_##name(const place *at) {                                                  \
        TELL(misbehaved, what, is_overflow, at->file, at->line);                                   \
    }
HANDLER(add_overflow, true, "a signed sum overflows")
HANDLER(sub_overflow, true, "a signed difference overflows")
HANDLER(mul_overflow, true, "a signed product overflows")
HANDLER(negate_overflow, true, "a negation overflows")
HANDLER(float_cast_overflow, true, "a floating-point number does not fit the type it is cast to")
HANDLER(divrem_overflow, false, "an integer is divided by zero, or its quotient overflows")
HANDLER(shift_out_of_bounds, false, "a shift is negative, or as wide as its type")
HANDLER(out_of_bounds, false, "an index is outside its array")
HANDLER(invalid_builtin, false, "the leading or trailing zeros of 0 are counted")
