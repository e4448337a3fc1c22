// The steps that turn stored bytes into text: gzip, zlib, zstd and character encodings.
#pragma once

#include "partition/table.h"

typedef struct codec {
    // Takes from `in` and appends at most `size` bytes to `out`, which has room for them. It does
    // neither if it needs more input. Returns false if the input is not of its format.
    bool (*convert)(struct codec *codec, rf_cursor *in, rf_bytes *out, size_t size);
    // May be NULL. At the input's end, appends what it has held back, in the same way.
    void (*flush)(struct codec *codec, rf_bytes *out, size_t size);
    void (*free)(struct codec *codec);
    const char *format;
    bool is_unfinished; // the input may not end here
} codec;

enum { CODEC_LEAST_OUTPUT = 16 }; // the room in which each of them can go on

// Whether these first bytes of a file decide its compression.
bool compression_detect(const char *name, rf_text start, compression_kind *kind);

codec *codec_for_compression(compression_kind kind);
// NULL if iconv does not know the encoding.
codec *codec_for_encoding(const char *encoding);
