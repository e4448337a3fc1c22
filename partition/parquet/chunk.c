#include "partition/parquet/chunk.h"

#include "partition/parquet/encodings.h"
#include "udaf/base/files.h"
#include "udaf/base/memory.h"

enum { REPETITIONS, DEFINITIONS };
// A header may hold statistics of any length.
#define USUAL_HEADER_BYTES 256
#define MAX_HEADER_BYTES (16 * MIB)

rf_status chunk_begin(chunk_reader *chunk, const thrift_struct *column, rf_error *error) {
    int64_t data = column->at[COLUMN_DATA_OFFSET].number;
    int64_t dictionary = column->at[COLUMN_DICTIONARY_OFFSET].number;
    int64_t first = dictionary > 0 && (dictionary < data || data == 0) ? dictionary : data;
    if (first < MAGIC_BYTES || column->at[COLUMN_VALUES].number < 0 ||
        column->at[COLUMN_TYPE].number != chunk->reading.leaf->physical)
        return parquet_damaged(error, "a column chunk is not described");
    chunk->codec = column->at[COLUMN_CODEC].number;
    chunk->next_page = (uint64_t)first;
    chunk->unopened = (uint64_t)column->at[COLUMN_VALUES].number;
    chunk->left = chunk->dictionary.dictionary_size = 0;
    chunk->dictionary_page = (page_header){0};
    return RF_OK;
}

void chunk_release(chunk_reader *chunk) {
    bytes_release(&chunk->bytes);
    bytes_release(&chunk->plain_bytes);
    bytes_release(&chunk->dictionary_bytes);
    bytes_release(&chunk->dictionary_values);
    arena_release(&chunk->dictionary_arena);
}

// ---- Finding pages ----

// Appends to `out`.
static rf_status fetch(page_source *source, uint64_t offset, size_t size, rf_bytes *out,
                       rf_error *error) {
    if (!bytes_try_reserve(out, size))
        return memory_refused(error);
    source->bytes_read += size;
    return fd_read_at(source->fd, bytes_extend(out, size), size, offset)
               ? RF_OK
               : error_from_errno(error, "cannot read it");
}

static page_header header_of(const thrift_struct *page, uint64_t offset) {
    int64_t type = page->at[PAGE_TYPE].number;
    bool is_v2 = type == DATA_PAGE_V2;
    thrift_struct data;
    thrift_open(page->at[is_v2               ? PAGE_DATA_V2
                         : type == DATA_PAGE ? PAGE_DATA
                                             : PAGE_DICTIONARY],
                &data);
    return (page_header){.type = type,
                         .encoding = data.at[is_v2 ? V2_ENCODING : DATA_ENCODING].number,
                         .level_encodings = {data.at[DATA_REPETITION_ENCODING].number,
                                             data.at[DATA_DEFINITION_ENCODING].number},
                         .offset = offset,
                         .stored_size = (uint64_t)page->at[PAGE_STORED_BYTES].number,
                         .size = (uint64_t)page->at[PAGE_BYTES].number,
                         .level_sizes = {is_v2 ? (uint32_t)data.at[V2_REPETITION_BYTES].number : 0,
                                         is_v2 ? (uint32_t)data.at[V2_DEFINITION_BYTES].number : 0},
                         .count = (uint64_t)data.at[DATA_VALUES].number,
                         .has_checksum = page->at[PAGE_CHECKSUM].type != THRIFT_ABSENT,
                         .is_compressed = !is_v2 || data.at[V2_IS_COMPRESSED].type != THRIFT_FALSE,
                         .checksum = (uint32_t)page->at[PAGE_CHECKSUM].number};
}

// Some writers' chunk sizes leave out a header, so only the footer's start bounds the pages.
static rf_status read_header(page_source *source, uint64_t offset, page_header *header,
                             rf_error *error) {
    uint64_t room = source->data_end - MIN(offset, source->data_end);
    thrift_struct page;
    rf_cursor in;
    for (size_t size = USUAL_HEADER_BYTES;; size *= 16) {
        source->stored.size = 0;
        RF_TRY(fetch(source, offset, MIN(size, room), &source->stored, error));
        in = cursor_over(bytes_text(&source->stored));
        thrift_read(&in, &page);
        if (!in.failed || size >= MIN(room, MAX_HEADER_BYTES))
            break;
    }
    if (in.failed || !page.at[PAGE_TYPE].type || !page.at[PAGE_STORED_BYTES].type)
        return parquet_damaged(error, "a page's header cannot be read");
    *header = header_of(&page, offset + source->stored.size - in.left);
    if (header->stored_size > source->data_end - header->offset || header->count > INT32_MAX ||
        header->level_sizes[0] + header->level_sizes[1] > MIN(header->size, header->stored_size))
        return parquet_damaged(error, "a page's sizes are wrong");
    if (MAX(header->size, header->stored_size) > MAX_PAGE_BYTES)
        return error_set(error, "a page is larger than the limit of 256 MiB");
    return RF_OK;
}

rf_status chunk_advance(chunk_reader *chunk, rf_error *error) {
    while (chunk->left == 0 && chunk->unopened > 0) {
        page_header *page = &chunk->page;
        RF_TRY(context_check(error));
        RF_TRY(read_header(chunk->source, chunk->next_page, page, error));
        chunk->next_page = page->offset + page->stored_size;
        if (page->type == DICTIONARY_PAGE && chunk->dictionary_page.offset)
            return parquet_damaged(error, "a column chunk has two dictionaries");
        if (page->type == DICTIONARY_PAGE)
            chunk->dictionary_page = *page;
        if (page->type != DATA_PAGE && page->type != DATA_PAGE_V2)
            continue;
        if (page->count > chunk->unopened)
            return parquet_damaged(error, "a page has more values than its column chunk");
        chunk->unopened -= chunk->left = page->count;
        chunk->skipped = 0;
        chunk->is_loaded = false;
    }
    return RF_OK;
}

// ---- Loading a page ----

// The levels of a version 2 page are never compressed.
// It starts after `gap` bytes of `out`.
static rf_status load_bytes(chunk_reader *chunk, const page_header *page, size_t gap, rf_bytes *out,
                            rf_error *error) {
    page_source *source = chunk->source;
    bool is_compressed = page->is_compressed && chunk->codec != CODEC_NONE;
    rf_bytes *stored = is_compressed ? &source->stored : out;
    source->stored.size = 0;
    out->size = 0;
    bytes_extend(out, gap);
    rf_text bytes = {NULL, page->stored_size};
    if (is_compressed)
        bytes.data =
            mapping_view(&source->mapping, source->fd, source->name, page->offset, bytes.length);
    if (bytes.data) {
        source->bytes_read += bytes.length;
    } else {
        RF_TRY(fetch(source, page->offset, bytes.length, stored, error));
        bytes.data = stored->data + stored->size - bytes.length;
    }
    if (page->has_checksum && page_checksum(bytes) != page->checksum)
        return parquet_damaged(error, "a page's checksum is wrong");
    if (!is_compressed)
        return RF_OK;
    size_t levels = page->level_sizes[0] + page->level_sizes[1];
    if (!bytes_try_reserve(out, page->size + UNPACK_ROOM))
        return memory_refused(error);
    bytes_append(out, bytes.data, levels);
    return page_unpack(&source->codecs, chunk->codec,
                       (rf_text){bytes.data + levels, bytes.length - levels}, page->size - levels,
                       out, error);
}

// It gets one more entry, which is NULL. A chunk of NULLs may have no page for it.
static rf_status load_dictionary(chunk_reader *chunk, rf_error *error) {
    const page_header *page = &chunk->dictionary_page;
    if (page->offset)
        RF_TRY(load_bytes(chunk, page, 0, &chunk->dictionary_bytes, error));
    rf_cursor plain = cursor_over(bytes_text(&chunk->dictionary_bytes));
    if (page->count > plain.left || chunk->reading.leaf->physical == PHYSICAL_BOOLEAN ||
        (page->encoding != ENCODING_PLAIN && page->encoding != ENCODING_PLAIN_DICTIONARY))
        return parquet_damaged(error, "a dictionary cannot be read");
    size_t size = page->count + 1, width = type_width(chunk->reading.type);
    if (size > MAX_PAGE_BYTES / MOST_VALUE_BYTES)
        return error_set(error, "a dictionary has more than the limit of 16,777,215 values");
    char *values = bytes_try_reserve(&chunk->dictionary_values, size * (MOST_VALUE_BYTES + 1));
    if (!values)
        return memory_refused(error);
    arena_reset(&chunk->dictionary_arena);
    for (size_t first = 0; first < page->count; first += BATCH_ROWS) {
        RF_TRY(context_check(error));
        RF_TRY(values_decode(&chunk->reading, &plain, MIN(page->count - first, BATCH_ROWS),
                             values + first * width, &chunk->dictionary_arena, error));
    }
    memset(values + page->count * width, 0, width);
    uint8_t *nulls = memset(values + size * MOST_VALUE_BYTES, 0, size);
    nulls[page->count] = 1;
    chunk->dictionary = (column_values){{chunk->reading.type, values, nulls},
                                        .dictionary_size = size,
                                        .dictionary_id = ++chunk->source->dictionaries_read};
    return RF_OK;
}

static rf_text take_text(rf_cursor *in, size_t size) {
    const char *start = cursor_take(in, size);
    return start ? (rf_text){start, size} : text_of("");
}

static rf_text take_sized_text(rf_cursor *in) {
    uint32_t size;
    cursor_read(in, &size, sizeof size);
    return take_text(in, size);
}

// The oldest pages pack their levels from the highest bit down. This turns them round in place.
static run_reader reverse_levels(rf_text packed, size_t count, unsigned bits) {
    uint8_t *bytes = (uint8_t *)packed.data;
    for (size_t i = 0; i < packed.length; i++)
        bytes[i] = (uint8_t)((bytes[i] * UINT64_C(0x0202020202) & UINT64_C(0x010884422010)) % 1023);
    for (size_t i = 0; packed.length > 0 && i < count; i++) {
        for (size_t low = i * bits, high = low + bits - 1; low < high; low++, high--) {
            unsigned differs = (bytes[low / 8] >> low % 8 ^ bytes[high / 8] >> high % 8) & 1;
            bytes[low / 8] ^= differs << low % 8;
            bytes[high / 8] ^= differs << high % 8;
        }
    }
    return runs_over_packed(packed, bits);
}

static run_reader take_levels(const page_header *page, int kind, unsigned highest, rf_cursor *in) {
    unsigned bits = bits_for(highest);
    if (page->type == DATA_PAGE_V2)
        return runs_over(take_text(in, page->level_sizes[kind]), bits);
    if (bits > 0 && page->level_encodings[kind] == ENCODING_BIT_PACKED)
        return reverse_levels(take_text(in, (page->count * bits + 7) / 8), page->count, bits);
    return runs_over(bits > 0 ? take_sized_text(in) : text_of(""), bits);
}

static bool is_coded(const page_header *page) {
    return page->encoding == ENCODING_RLE_DICTIONARY || page->encoding == ENCODING_PLAIN_DICTIONARY;
}

static rf_status load_page(chunk_reader *chunk, rf_error *error) {
    const page_header *page = &chunk->page;
    const parquet_field *leaf = chunk->reading.leaf;
    if (is_coded(page) && chunk->dictionary.dictionary_size == 0)
        RF_TRY(load_dictionary(chunk, error));
    size_t gap = -chunk->level_bytes % sizeof(int64_t);
    RF_TRY(load_bytes(chunk, page, gap, &chunk->bytes, error));
    rf_cursor in = cursor_over((rf_text){chunk->bytes.data + gap, chunk->bytes.size - gap});
    chunk->levels[REPETITIONS] = take_levels(page, REPETITIONS, leaf->repetition, &in);
    chunk->levels[DEFINITIONS] = take_levels(page, DEFINITIONS, leaf->definition, &in);
    if (in.failed)
        return parquet_damaged(error, "a page's levels cannot be read");
    chunk->is_loaded = true;
    chunk->level_bytes = chunk->bytes.size - gap - in.left;
    chunk->plain = in;
    rf_text rest = {in.next, in.left};
    if (is_coded(page)) {
        uint8_t bits;
        cursor_read(&in, &bits, 1);
        chunk->codes = runs_over((rf_text){in.next, in.left}, bits);
        return bits > MOST_RUN_BITS ? parquet_damaged(error, "a page's codes are too wide") : RF_OK;
    }
    if (leaf->physical == PHYSICAL_BOOLEAN && page->encoding == ENCODING_RLE) {
        chunk->codes = runs_over(take_sized_text(&in), 1);
    } else if (page->encoding == ENCODING_PLAIN) {
        chunk->codes = runs_over_packed(rest, 1); // in case they are booleans
    } else {
        RF_TRY(
            encoding_to_plain(leaf, page->encoding, rest, page->count, &chunk->plain_bytes, error));
        chunk->plain = cursor_over(bytes_text(&chunk->plain_bytes));
    }
    return RF_OK;
}

// ---- Decoding entries ----

VECTORISED static uint32_t highest_of(const uint32_t *values, size_t count) {
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, values[i]);
    return highest;
}

static bool read_levels(run_reader *runs, uint32_t highest, uint32_t *levels, size_t count) {
    if (highest == 0)
        return memset(levels, 0, count * sizeof *levels);
    return runs_read(runs, levels, count) && highest_of(levels, count) <= highest;
}

// Returns how many have a value.
VECTORISED static size_t mark_nulls(const uint32_t *restrict levels, uint32_t defined, size_t count,
                                    uint8_t *restrict nulls) {
    uint32_t present = 0;
    for (size_t i = 0; i < count; i++) {
        nulls[i] = levels[i] != defined;
        present += levels[i] == defined;
    }
    return present;
}

// Moves the values to their rows. A NULL gets the next value, so the caller sets one past the last.
ALWAYS_INLINE void spread_as(const char *restrict dense, const uint8_t *restrict nulls,
                             size_t count, size_t width, char *restrict values) {
#pragma GCC unroll 8
    for (size_t i = 0, missing = 0; i < count; missing += nulls[i++])
        memcpy(values + i * width, dense + (i - missing) * width, width);
}

static void *spread(const void *dense, const uint8_t *nulls, size_t count, size_t width,
                    rf_arena *arena) {
    char *values = arena_allocate(arena, count * width);
    if (width == 4)
        spread_as(dense, nulls, count, 4, values);
    else if (width == 8)
        spread_as(dense, nulls, count, 8, values);
    else if (width == 16)
        spread_as(dense, nulls, count, 16, values);
    else
        spread_as(dense, nulls, count, 1, values);
    return values;
}

VECTORISED static void code_nulls(uint32_t *restrict codes, const uint8_t *restrict nulls,
                                  size_t count, uint32_t null_code) {
    for (size_t i = 0; i < count; i++)
        codes[i] = MAX(codes[i], null_code & -(uint32_t)nulls[i]);
}

static rf_status decode_codes(chunk_reader *chunk, size_t count, size_t present,
                              const uint8_t *nulls, rf_arena *arena, column_values *values,
                              rf_error *error) {
    uint32_t *codes = arena_allocate(arena, (present + RUN_GROUP) * sizeof *codes);
    uint32_t null_code = (uint32_t)chunk->dictionary.dictionary_size - 1;
    if (!runs_read(&chunk->codes, codes, present) ||
        (present > 0 && highest_of(codes, present) >= null_code))
        return parquet_damaged(error, "a page's codes do not fit its dictionary");
    codes[present] = null_code;
    if (nulls)
        code_nulls(codes = spread(codes, nulls, count, sizeof *codes, arena), nulls, count,
                   null_code);
    *values = chunk->dictionary;
    values->codes = codes;
    values->has_nulls = nulls != NULL;
    return RF_OK;
}

static rf_status decode_plain(chunk_reader *chunk, size_t count, size_t present, uint8_t *nulls,
                              rf_arena *arena, column_values *values, rf_error *error) {
    rf_cursor *plain = &chunk->plain, booleans;
    if (chunk->reading.leaf->physical == PHYSICAL_BOOLEAN) {
        uint32_t bits[BATCH_ROWS + RUN_GROUP];
        char *bytes = arena_allocate(arena, present);
        bool is_read = runs_read(&chunk->codes, bits, present);
        for (size_t i = 0; is_read && i < present; i++)
            bytes[i] = (char)bits[i];
        booleans = cursor_over((rf_text){bytes, is_read ? present : 0});
        plain = &booleans;
    }
    size_t width = type_width(chunk->reading.type);
    if (!nulls && values_are_ready(&chunk->reading) && (uintptr_t)plain->next % width == 0 &&
        plain->left >= count * width) {
        *values = (column_values){
            .vector = {chunk->reading.type, .values = (char *)cursor_take(plain, count * width)}};
        return RF_OK;
    }
    char *dense = arena_allocate(arena, (present + 1) * MOST_VALUE_BYTES);
    RF_TRY(values_decode(&chunk->reading, plain, present, dense, arena, error));
    memset(dense + present * width, 0, width);
    *values = (column_values){.vector = {chunk->reading.type,
                                         nulls ? spread(dense, nulls, count, width, arena) : dense,
                                         nulls}};
    return RF_OK;
}

static rf_status decode(chunk_reader *chunk, size_t count, rf_arena *arena, uint32_t *const *levels,
                        column_values *values, rf_error *error) {
    const parquet_field *leaf = chunk->reading.leaf;
    uint32_t own_levels[BATCH_ROWS + RUN_GROUP];
    uint32_t *definitions = levels ? levels[DEFINITIONS] : own_levels;
    uint8_t *nulls = NULL;
    size_t present = count;
    if (levels || (leaf->definition > 0 &&
                   !runs_pass(&chunk->levels[DEFINITIONS], leaf->definition, count))) {
        if (!read_levels(&chunk->levels[DEFINITIONS], leaf->definition, definitions, count) ||
            (levels && !read_levels(&chunk->levels[REPETITIONS], leaf->repetition,
                                    levels[REPETITIONS], count)))
            return parquet_damaged(error, "a page's levels cannot be read");
        nulls = arena_allocate(arena, count);
        present = mark_nulls(definitions, leaf->definition, count, nulls);
    }
    if (present == count)
        nulls = NULL;
    return is_coded(&chunk->page)
               ? decode_codes(chunk, count, present, nulls, arena, values, error)
               : decode_plain(chunk, count, present, nulls, arena, values, error);
}

static rf_status catch_up(chunk_reader *chunk, rf_error *error) {
    rf_arena dropped = {0};
    rf_status status = RF_OK;
    while (chunk->skipped > 0 && status == RF_OK) {
        size_t count = MIN(chunk->skipped, BATCH_ROWS);
        arena_reset(&dropped);
        status = decode(chunk, count, &dropped, NULL, &(column_values){0}, error);
        chunk->skipped -= count;
    }
    arena_release(&dropped);
    return status;
}

rf_status chunk_read(chunk_reader *chunk, size_t count, rf_arena *arena, uint32_t *const *levels,
                     column_values *values, rf_error *error) {
    if (!chunk->is_loaded)
        RF_TRY(load_page(chunk, error));
    if (chunk->skipped > 0)
        RF_TRY(catch_up(chunk, error));
    chunk->left -= count;
    return decode(chunk, count, arena, levels, values, error);
}
