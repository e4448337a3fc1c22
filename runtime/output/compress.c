// One library call for each format, at its fast level.
#include "runtime/output/compress.h"

#include <zstd.h>

#ifdef HAVE_ISAL
#include "udaf/base/memory.h"

#include <isa-l/igzip_lib.h>

static size_t pack_gzip(rf_text text, char *out, size_t room) {
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.next_in = (uint8_t *)text.data;
    stream.avail_in = (uint32_t)text.length;
    stream.next_out = (uint8_t *)out;
    stream.avail_out = (uint32_t)room;
    stream.end_of_stream = 1;
    stream.gzip_flag = IGZIP_GZIP;
    stream.level = 1;
    stream.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream.level_buf = memory_allocate(stream.level_buf_size);
    int outcome = isal_deflate_stateless(&stream);
    memory_free(stream.level_buf);
    return outcome == COMP_OK ? stream.total_out : 0;
}
#else
#include <zlib.h>

static size_t pack_gzip(rf_text text, char *out, size_t room) {
    enum { GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (Bytef *)text.data,
                       .avail_in = (uInt)text.length,
                       .next_out = (Bytef *)out,
                       .avail_out = (uInt)room};
    bool packed = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                               Z_DEFAULT_STRATEGY) == Z_OK &&
                  deflate(&stream, Z_FINISH) == Z_STREAM_END;
    deflateEnd(&stream);
    return packed ? stream.total_out : 0;
}
#endif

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
        packed->size = (kind == COMPRESSION_GZIP ? pack_gzip : pack_zstd)(
            text, bytes_reserve(packed, room), room);
    return packed->size ? RF_OK
                        : error_set(error, "cannot compress %zu bytes of rows", text.length);
}
