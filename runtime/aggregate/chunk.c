#include "runtime/aggregate/chunk.h"

#include "runtime/aggregate/bit_packing.h"
#include "udaf/base/memory.h"

chunk chunk_unpack(const char *bytes, rf_bytes *rows) {
    chunk_header header = *(const chunk_header *)bytes;
    rf_cursor in = cursor_over((rf_text){bytes + sizeof header, header.size - sizeof header});
    chunk whole = {
        header, cursor_over((rf_text){cursor_take(&in, header.buffers_size), header.buffers_size}),
        .rows = {
            .stride = header.stride, .count = header.count, .has_long_text = header.has_long_text}};
    size_t rows_size = header.count * header.stride;
    if (rows && header.is_bit_packed) {
        rows->size = 0;
        whole.rows.data = bytes_extend(rows, rows_size);
        rows_unpack_bits(&in, &whole.rows);
        whole.header.is_bit_packed = false;
        whole.header.size = sizeof header + header.buffers_size + rows_size + in.left;
    } else {
        whole.rows.data = (char *)cursor_take(&in, rows_size);
    }
    whole.rows.text_base = (uintptr_t)in.next;
    whole.texts = (rf_text){in.next, in.left};
    return whole;
}

chunk chunk_at(const char *bytes) { return chunk_unpack(bytes, NULL); }

static void align(rf_bytes *out) {
    size_t gap = -out->size % 8;
    memset(bytes_extend(out, gap), 0, gap);
}

// Ends the chunk whose header's room starts at `start`.
static void chunk_close(rf_bytes *out, size_t start, chunk_header header) {
    align(out);
    header.size = out->size - start;
    memcpy(out->data + start, &header, sizeof header);
}

void chunk_append(rf_bytes *out, const chunk *parts) {
    size_t start = out->size;
    bytes_extend(out, sizeof parts->header);
    bytes_append(out, parts->buffers.next, parts->buffers.left);
    if (parts->header.is_bit_packed)
        rows_pack_bits(&parts->rows, out);
    else
        bytes_append(out, parts->rows.data, parts->rows.count * parts->rows.stride);
    bytes_append(out, parts->texts.data, parts->texts.length);
    chunk_close(out, start, parts->header);
}

static const uint64_t *listed_row(const packed_rows *rows, const uint32_t *list, size_t index) {
    return packed_row(rows, list ? list[index] : index);
}

// Listed groups lie anywhere in memory, and so does what their buffers point to. This fetches a
// row well ahead, and for a nearer one whatever in it looks like an address.
static void prefetch_ahead(const live_groups *groups, const uint32_t *list, size_t index,
                           size_t count) {
    enum { AHEAD = 8, MOST_WORDS = 24 };
    size_t words = MIN(groups->rows.stride / 8, MOST_WORDS);
    const uint64_t *far = listed_row(&groups->rows, list, MIN(index + 2 * AHEAD, count - 1));
    const uint64_t *near = listed_row(&groups->rows, list, MIN(index + AHEAD, count - 1));
    for (size_t word = 0; word < words; word += 8)
        __builtin_prefetch(far + word);
    __builtin_prefetch(far + words - 1);
    for (size_t word = groups->layout->key_format.words; word < words; word++)
        if (near[word] >> 32 && !(near[word] >> 48))
            __builtin_prefetch((const void *)(uintptr_t)near[word]);
}

static rf_status serialize_buffers(rf_bytes *out, const live_groups *groups, const uint32_t *list,
                                   size_t *count, size_t size_goal, rf_error *error) {
    const group_layout *layout = groups->layout;
    size_t start = out->size, done = 0;
    for (; done < *count && out->size - start + done * layout_key_size(layout) < size_goal;
         done++) {
        prefetch_ahead(groups, list, done, *count);
        const char *payload =
            (const char *)listed_row(&groups->rows, list, done) + layout_key_size(layout);
        for (size_t i = 0; i < layout->buffer_count; i++)
            RF_TRY(aggregate_serialize(layout->buffers[i].function, groups->pool,
                                       payload + layout->buffers[i].offset, out, error));
    }
    *count = done;
    align(out);
    return RF_OK;
}

static size_t long_texts_size(const row_format *format, const uint64_t *row) {
    size_t size = 0;
    for (size_t i = 0; i < format->text_count; i++) {
        const uint64_t *words = row + format->text_words[i];
        size += is_long_text(words) ? long_text(words, 0).length : 0;
    }
    return size;
}

static void append_texts(rf_bytes *out, const row_format *format, const chunk_header *header,
                         uintptr_t text_base) {
    size_t origin = out->size, first_row = origin - header->count * header->stride, total = 0;
    packed_rows rows = {.data = out->data + first_row, .stride = header->stride};
    for (size_t row = 0; row < header->count; row++)
        total += long_texts_size(format, packed_row(&rows, row));
    // With the room reserved, the rows do not move while their texts are added.
    bytes_reserve(out, total);
    rows.data = out->data + first_row;
    for (size_t row = 0; row < header->count; row++)
        append_long_texts(format, packed_row(&rows, row), text_base, out, origin);
}

rf_status chunk_write_groups(rf_bytes *out, const live_groups *groups, const uint32_t *list,
                             size_t *count, size_t size_goal, uint64_t position, rf_error *error) {
    const group_layout *layout = groups->layout;
    const packed_rows *rows = &groups->rows;
    bool is_flat = !layout->must_serialize && buffer_pool_size(groups->pool) == 0;
    chunk_header header = {.position = position,
                           .stride = is_flat ? rows->stride : layout_key_size(layout),
                           .kind = is_flat ? CHUNK_FLAT : CHUNK_SERIALIZED,
                           .has_long_text = rows->has_long_text};
    for (size_t i = 0, size = 0; rows->has_long_text && i < *count; i++) {
        size += rows->stride + long_texts_size(&layout->key_format, listed_row(rows, list, i));
        *count = size < size_goal ? *count : i + 1;
    }
    size_t start = out->size;
    bytes_extend(out, sizeof header);
    if (is_flat)
        *count = MIN(*count, size_goal / rows->stride + 1);
    else
        RF_TRY(serialize_buffers(out, groups, list, count, size_goal, error));
    header.count = *count;
    header.buffers_size = out->size - start - sizeof header;
    if (!bytes_try_reserve(out, header.count * header.stride))
        return memory_refused(error);
    char *next = bytes_extend(out, header.count * header.stride);
    for (size_t i = 0; i < header.count; i++, next += header.stride) {
        enum { AHEAD = 8 };
        __builtin_prefetch(listed_row(rows, list, MIN(i + AHEAD, header.count - 1)));
        memcpy(next, listed_row(rows, list, i), header.stride);
    }
    if (header.has_long_text)
        append_texts(out, &layout->key_format, &header, rows->text_base);
    chunk_close(out, start, header);
    return RF_OK;
}
