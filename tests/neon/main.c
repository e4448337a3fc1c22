// Runs the scanner's properties without Criterion, so that they can be cross-compiled. It prints
// the shim that they ran on.
#include "tests/unit/scan/properties.h"
#include "udaf/base/cpu.h"

#include <stdio.h>

enum { SEED_COUNT = 150 };

int main(void) {
    const char *(*const checks[])(uint64_t) = {check_every_cut, check_long_file, check_doubles};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        for (int seed = 0; seed < SEED_COUNT; seed++) {
            const char *problem = checks[i](seed);
            if (problem) {
                printf("check %zu, seed %d: %s\n", i, seed, problem);
                return 1;
            }
        }
    }
    puts(simd_name(simd_current()));
    return 0;
}
