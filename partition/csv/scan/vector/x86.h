// What the AVX2 and AVX-512 shims have in common.
#pragma once

#include "partition/csv/scan/vector/shim.h"

#include <immintrin.h>

// A byte is a line end if its low four bits look up the byte itself.
ALWAYS_INLINE __m128i line_end_table(void) {
    return _mm_setr_epi8(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, '\n', 0, 0, '\r', 0, 0);
}

ALWAYS_INLINE uint64_t prefix_parity(uint64_t mask) {
    return _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(mask), _mm_set1_epi8(-1), 0));
}

// Separate loads beat the gather instruction on Zen, and on Intel with the Downfall microcode.
ALWAYS_INLINE __m256i gather_four(const char *text, const field_span *spans) {
#define WORD(i) _mm256_set1_epi64x(load_word(text + spans[i].begin))
    return _mm256_blend_epi32(_mm256_blend_epi32(WORD(0), WORD(1), 0x0c),
                              _mm256_blend_epi32(WORD(2), WORD(3), 0xc0), 0xf0);
#undef WORD
}
