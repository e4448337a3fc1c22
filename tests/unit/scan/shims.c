// The scanner's properties, on every shim that this CPU can run.
#include "tests/unit/scan/properties.h"
#include "udaf/base/cpu.h"

#include <criterion/criterion.h>

static void check_on_every_shim(const char *(*check)(uint64_t), uint64_t seed_count) {
    for (simd_level level = 0; level < SIMD_LEVEL_COUNT; level++) {
        rf_error error;
        if (simd_force(simd_name(level), &error) != RF_OK)
            continue;
        for (uint64_t seed = 0; seed < seed_count; seed++) {
            const char *problem = check(seed);
            cr_assert_null(problem, "%s, seed %d: %s", simd_name(level), (int)seed, problem);
        }
    }
}

Test(scanner, matches_the_reference_at_every_cut) { check_on_every_shim(check_every_cut, 120); }

Test(scanner, matches_the_reference_on_long_files) { check_on_every_shim(check_long_file, 100); }

Test(scanner, doubles_match_strtod) { check_on_every_shim(check_doubles, 35); }
