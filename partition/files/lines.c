// Counts line ends.
#include "partition/files/lines.h"

enum { COUNTING_BLOCK_BYTES = 128 << 10, LANE_RUN = 128 };

static inline bool ends_line(char before, char c) {
    return (c == '\r') | ((c == '\n') & (before != '\r'));
}

VECTORISED uint64_t count_line_ends(rf_text text, bool follows_cr) {
    if (text.length == 0)
        return 0;
    uint64_t count = ends_line(follows_cr ? '\r' : 0, text.data[0]);
    size_t i = 1;
    for (; i + LANE_RUN <= text.length; i += LANE_RUN) {
        uint8_t in_run = 0; // a byte, so that the compiler adds in byte lanes
        for (size_t j = i; j < i + LANE_RUN; j++)
            in_run += ends_line(text.data[j - 1], text.data[j]);
        count += in_run;
    }
    for (; i < text.length; i++)
        count += ends_line(text.data[i - 1], text.data[i]);
    return count;
}

rf_status reader_count_lines(file_reader *reader, uint64_t begin, uint64_t end, uint64_t *count,
                             rf_error *error) {
    *count = 0;
    rf_bytes block = {0};
    rf_status status = reader_skip_to(reader, begin - (begin > 0), error);
    if (status == RF_OK && begin > 0)
        status = reader_read(reader, &block, 1, error);
    for (; status == RF_OK && begin < end && !reader_has_ended(reader); begin += block.size) {
        bool follows_cr = block.size > 0 && block.data[block.size - 1] == '\r';
        block.size = 0;
        status = reader_read(reader, &block, MIN(end - begin, COUNTING_BLOCK_BYTES), error);
        *count += count_line_ends(bytes_text(&block), follows_cr);
    }
    bytes_release(&block);
    return status;
}

size_t first_line_length(rf_text text) {
    size_t length = 0;
    while (length < text.length && !is_line_end(text.data[length]))
        length++;
    if (length + 1 < text.length && memcmp(text.data + length, "\r\n", 2) == 0)
        length++;
    return MIN(length + 1, text.length);
}
