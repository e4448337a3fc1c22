#include "partition/parquet/encodings.h"

#include "partition/parquet/runs.h"
#include "udaf/base/memory.h"

#include <inttypes.h>

static rf_status make_room(rf_bytes *out, uint64_t size, rf_error *error) {
    if (size > MAX_PAGE_BYTES)
        return error_set(error, "a page's values are larger than the limit of 256 MiB");
    out->size = 0;
    if (!bytes_try_reserve(out, size + sizeof(uint64_t)))
        return memory_refused(error);
    out->size = size;
    return RF_OK;
}

static rf_status refuse_deltas(rf_error *error) {
    return parquet_damaged(error, "a page's deltas cannot be read");
}

// Integers of `width` bytes. Each is stored as a whole word, of which the next covers the rest.
static rf_status read_deltas(rf_cursor *in, size_t width, size_t most, rf_bytes *out,
                             rf_error *error) {
    out->size = 0;
    if (in->left == 0)
        return RF_OK;
    uint64_t block_size = cursor_varint(in), parts = cursor_varint(in), count = cursor_varint(in);
    uint64_t value = (uint64_t)cursor_zigzag(in), part_size = parts ? block_size / parts : 0;
    if (in->failed || count > most || part_size == 0 || part_size % 8 || block_size > INT32_MAX)
        return refuse_deltas(error);
    RF_TRY(make_room(out, count * width, error));
    char *next = memcpy(out->data, &value, sizeof value);
    for (uint64_t done = 1; done < count;) {
        uint64_t least = (uint64_t)cursor_zigzag(in);
        const uint8_t *widths = (const uint8_t *)cursor_take(in, parts);
        if (in->failed)
            return refuse_deltas(error);
        for (size_t part = 0; part < parts && done < count; part++) {
            unsigned bits = widths[part];
            size_t taken = MIN(part_size, count - done);
            if (bits > 64 || (taken * bits + 7) / 8 > in->left)
                return refuse_deltas(error);
            const char *packed = cursor_take(in, MIN(part_size * bits / 8, in->left));
            for (size_t i = 0; i < taken; i++) {
                value += least + packed_value(packed, i, bits);
                memcpy(next += width, &value, sizeof value);
            }
            done += taken;
        }
    }
    return RF_OK;
}

// Each value is a prefix of the one before, and then a suffix from the cursor.
static rf_status join_affixes(const parquet_field *leaf, const uint32_t *prefixes,
                              const uint32_t *suffixes, size_t count, rf_cursor *in,
                              rf_bytes *plain, rf_error *error) {
    size_t header = leaf->width ? 0 : LENGTH_BYTES;
    uint64_t total = 0, stored = 0;
    for (uint64_t i = 0, length = 0; i < count; i++) {
        uint64_t prefix = prefixes ? prefixes[i] : 0;
        if (prefix > length || (stored += suffixes[i]) > in->left)
            return refuse_deltas(error);
        length = prefix + suffixes[i];
        if (leaf->width && length != leaf->width)
            return refuse_deltas(error);
        total += header + length;
    }
    RF_TRY(make_room(plain, total, error));
    char *next = plain->data, *last = next;
    for (size_t i = 0; i < count; i++) {
        uint32_t prefix = prefixes ? prefixes[i] : 0, length = prefix + suffixes[i];
        next = mempcpy(next, &length, header);
        last = memmove(next, last, prefix);
        next = mempcpy(next + prefix, cursor_take(in, suffixes[i]), suffixes[i]);
    }
    return RF_OK;
}

static rf_status read_delta_bytes(const parquet_field *leaf, bool has_prefixes, rf_cursor *in,
                                  size_t most, rf_bytes *plain, rf_error *error) {
    rf_bytes prefixes = {0}, suffixes = {0};
    most = MIN(most, MAX_PAGE_BYTES / 16);
    rf_status status = has_prefixes ? read_deltas(in, LENGTH_BYTES, most, &prefixes, error) : RF_OK;
    if (status == RF_OK)
        status = read_deltas(in, LENGTH_BYTES, most, &suffixes, error);
    if (status == RF_OK && has_prefixes && prefixes.size != suffixes.size)
        status = refuse_deltas(error);
    if (status == RF_OK)
        status = join_affixes(leaf, (uint32_t *)prefixes.data, (uint32_t *)suffixes.data,
                              suffixes.size / LENGTH_BYTES, in, plain, error);
    bytes_release(&prefixes);
    bytes_release(&suffixes);
    return status;
}

ALWAYS_INLINE void interleave(const char *restrict streams, size_t count, size_t width,
                              char *restrict values) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            values[i * width + byte] = streams[byte * count + i];
}

VECTORISED static rf_status join_streams(size_t width, rf_text streams, rf_bytes *plain,
                                         rf_error *error) {
    if (streams.length % width)
        return parquet_damaged(error, "a page's byte streams differ in length");
    RF_TRY(make_room(plain, streams.length, error));
    if (width == 8)
        interleave(streams.data, streams.length / 8, 8, plain->data);
    else if (width == 4)
        interleave(streams.data, streams.length / 4, 4, plain->data);
    else
        interleave(streams.data, streams.length / width, width, plain->data);
    return RF_OK;
}

rf_status encoding_to_plain(const parquet_field *leaf, int64_t encoding, rf_text encoded,
                            size_t most, rf_bytes *plain, rf_error *error) {
    rf_cursor in = cursor_over(encoded);
    physical_type physical = leaf->physical;
    if (encoding == ENCODING_DELTA && (physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64))
        return read_deltas(&in, leaf->width, most, plain, error);
    if ((encoding == ENCODING_DELTA_LENGTHS || encoding == ENCODING_DELTA_BYTES) &&
        physical >= PHYSICAL_BYTES)
        return read_delta_bytes(leaf, encoding == ENCODING_DELTA_BYTES, &in, most, plain, error);
    if (encoding == ENCODING_BYTE_STREAM_SPLIT && leaf->width > 0)
        return join_streams(leaf->width, encoded, plain, error);
    static const char *const names[] = {"PLAIN",
                                        "GROUP_VAR_INT",
                                        "PLAIN_DICTIONARY",
                                        "RLE",
                                        "BIT_PACKED",
                                        "DELTA_BINARY_PACKED",
                                        "DELTA_LENGTH_BYTE_ARRAY",
                                        "DELTA_BYTE_ARRAY",
                                        "RLE_DICTIONARY",
                                        "BYTE_STREAM_SPLIT",
                                        "ALP"};
    if ((uint64_t)encoding < COUNT_OF(names))
        error_set(error, "the encoding %s cannot be read for its type", names[encoding]);
    else
        error_set(error, "its encoding, number %" PRId64 ", is unknown", encoding);
    return error_hint(error, "write the file again with the writer's default encodings");
}
