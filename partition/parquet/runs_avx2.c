#include "partition/parquet/runs.h"

#include <immintrin.h>

// Each half of a vector takes four values of a group, and each lane the four bytes around one.
void unpack_groups_avx2(const char *packed, unsigned bits, size_t count, uint32_t *values) {
    int half = (int)bits / 2;
    __m256i starts = _mm256_sub_epi32(
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)bits)),
        _mm256_set_m128i(_mm_set1_epi32(8 * half), _mm_setzero_si128()));
    __m256i bytes = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((1 << bits) - 1);
    for (size_t i = 0; i < count; i += RUN_GROUP, packed += bits) {
        __m256i group = _mm256_loadu2_m128i((const void *)(packed + half), (const void *)packed);
        group = _mm256_srlv_epi32(_mm256_shuffle_epi8(group, bytes), shifts);
        _mm256_storeu_si256((void *)(values + i), _mm256_and_si256(group, mask));
    }
}
