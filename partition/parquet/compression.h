// The compression and checksums of pages.
#pragma once

#include "partition/parquet/spec.h"
#include "udaf/base/bytes.h"

// What the libraries keep from page to page. Zeroed, it is ready.
typedef struct {
    struct codec *gzip;
    struct ZSTD_DCtx_s *zstd_in;
    struct ZSTD_CCtx_s *zstd_out;
} page_codecs;

void codecs_release(page_codecs *codecs);

// Appends exactly `size` bytes. The output has room for them, and UNPACK_ROOM more.
enum { UNPACK_ROOM = 64 };
MUST_CHECK rf_status page_unpack(page_codecs *codecs, int64_t kind, rf_text stored, size_t size,
                                 rf_bytes *out, rf_error *error);
MUST_CHECK rf_status page_pack(page_codecs *codecs, page_codec kind, rf_text page, rf_bytes *out,
                               rf_error *error);

uint32_t page_checksum(rf_text stored);
