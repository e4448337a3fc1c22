// The instruction set that vector code uses, chosen at run time because cluster nodes differ.
#pragma once

#include "udaf/base/error.h"

// Files named *_avx2.c and *_avx512.c are compiled for that set on x86-64; *_neon.c on Arm.
typedef enum { SIMD_PLAIN, SIMD_NEON, SIMD_AVX2, SIMD_AVX512, SIMD_LEVEL_COUNT } simd_level;

// The best that this CPU has, unless another was forced.
simd_level simd_current(void);
bool simd_is_supported(simd_level level);
const char *simd_name(simd_level level);
MUST_CHECK rf_status simd_force(const char *name, rf_error *error);
