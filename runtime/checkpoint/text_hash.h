// The hash of a span's text, whatever the blocks in which it comes.
#pragma once

#include "udaf/base/base.h"

typedef struct text_hash text_hash;

text_hash *text_hash_new(void);
void text_hash_free(text_hash *hash);
void text_hash_add(text_hash *hash, rf_text text);
// It then starts again.
uint64_t text_hash_take(text_hash *hash);

// text_hash_add on a CPU with AVX2.
void text_hash_add_avx2(text_hash *hash, rf_text text);
