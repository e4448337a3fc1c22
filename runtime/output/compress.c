// One library call for each format, at its fast level.
#include "runtime/output/compress.h"

#include "partition/files/gzip.h"

#include <zstd.h>

static size_t pack_zstd(rf_text text, char *out, size_t room) {
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        return 0;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, out, room, text.data, text.length);
    ZSTD_freeCCtx(context);
    return ZSTD_isError(size) ? 0 : size;
}

rf_status compress_piece(compression_kind kind, rf_text text, rf_bytes *packed, rf_error *error) {
    size_t room = text.length + text.length / 64 + KIB;
    packed->size = 0;
    if (room <= UINT32_MAX)
        packed->size = (kind == COMPRESSION_GZIP ? gzip_pack : pack_zstd)(
            text, bytes_reserve(packed, room), room);
    return packed->size ? RF_OK
                        : error_set(error, "cannot compress %zu bytes of rows", text.length);
}
