#include "partition/files/gzip.h"

#ifdef HAVE_ISAL
#include "udaf/base/memory.h"

#include <isa-l/igzip_lib.h>

size_t gzip_pack(rf_text text, char *out, size_t room) {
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

size_t gzip_pack(rf_text text, char *out, size_t room) {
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
