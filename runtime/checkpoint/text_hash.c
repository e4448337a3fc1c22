// XXH3 over text in blocks. It is compiled in, since not every libxxhash uses wide vectors.
#include "runtime/checkpoint/text_hash.h"

#include "udaf/base/cpu.h"
#include "udaf/base/memory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// The state is aligned to a cache line, after the pointer that frees it.
text_hash *text_hash_new(void) {
    enum { ALIGNMENT = _Alignof(XXH3_state_t) };
    char *block = memory_zeroed(sizeof(XXH3_state_t) + ALIGNMENT);
    XXH3_state_t *state = (XXH3_state_t *)(block + ALIGNMENT - (uintptr_t)block % ALIGNMENT);
    ((void **)state)[-1] = block;
    XXH3_64bits_reset(state);
    return (text_hash *)state;
}

void text_hash_free(text_hash *hash) { memory_free(((void **)hash)[-1]); }

void text_hash_add(text_hash *hash, rf_text text) {
#ifdef __x86_64__
    if (simd_current() >= SIMD_AVX2) {
        text_hash_add_avx2(hash, text);
        return;
    }
#endif
    XXH3_64bits_update((XXH3_state_t *)hash, text.data, text.length);
}

uint64_t text_hash_take(text_hash *hash) {
    uint64_t result = XXH3_64bits_digest((XXH3_state_t *)hash);
    XXH3_64bits_reset((XXH3_state_t *)hash);
    return result;
}
