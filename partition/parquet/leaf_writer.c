#include "partition/parquet/leaf_writer.h"

#include "partition/parquet/runs.h"
#include "partition/parquet/thrift.h"
#include "udaf/base/memory.h"
#include "udaf/text/utf8.h"

enum { PAGE_ENTRIES = 1 << 15, DICTIONARY_ENTRIES = 1 << 16, BOUND_BYTES = 64, FIRST_SLOTS = 64 };
enum { INT32_DIGITS = 9, INT64_DIGITS = 18 };
#define FULL_PAGE_BYTES MIB
#define DICTIONARY_BYTES MIB

leaf_writer leaf_writer_of(const rf_type *type, uint32_t definition, uint32_t repetition) {
    static const size_t widths[] = {
        [PHYSICAL_BOOLEAN] = 4, [PHYSICAL_INT32] = 4, [PHYSICAL_INT64] = 8,
        [PHYSICAL_DOUBLE] = 8,  [PHYSICAL_BYTES] = 0, [PHYSICAL_FIXED_BYTES] = 16};
    static const physical_type by_kind[RF_ARRAY] = {
        [RF_NULL] = PHYSICAL_INT32,    [RF_BOOLEAN] = PHYSICAL_BOOLEAN,
        [RF_BIGINT] = PHYSICAL_INT64,  [RF_DOUBLE] = PHYSICAL_DOUBLE,
        [RF_DECIMAL] = PHYSICAL_INT32, [RF_STRING] = PHYSICAL_BYTES,
        [RF_DATE] = PHYSICAL_INT32,    [RF_TIMESTAMP] = PHYSICAL_INT64,
        [RF_MONTHS] = PHYSICAL_INT64,  [RF_DURATION] = PHYSICAL_INT64};
    physical_type physical = by_kind[type->kind];
    if (type->kind == RF_DECIMAL && type->precision > INT32_DIGITS)
        physical = type->precision > INT64_DIGITS ? PHYSICAL_FIXED_BYTES : PHYSICAL_INT64;
    if (type->kind == RF_BIGINT && type->precision)
        physical = PHYSICAL_INT32;
    return (leaf_writer){type, physical, widths[physical], definition, .repetition = repetition};
}

void leaf_writer_release(leaf_writer *leaf) {
    rf_bytes *held[] = {&leaf->definitions, &leaf->repetitions, &leaf->values,
                        &leaf->pages,       &leaf->least,       &leaf->greatest,
                        &leaf->dictionary,  &leaf->entry_starts};
    for (size_t i = 0; i < COUNT_OF(held); i++)
        bytes_release(held[i]);
    memory_free(leaf->slots);
    *leaf = leaf_writer_of(leaf->type, leaf->definition, leaf->repetition);
}

size_t leaf_held_bytes(const leaf_writer *leaf) {
    return leaf->definitions.size + leaf->repetitions.size + leaf->values.size + leaf->pages.size +
           leaf->dictionary.size + leaf->entry_starts.size + leaf->slot_count * sizeof(uint32_t);
}

// ---- Taking entries ----

// `value` is as a vector holds it.
ALWAYS_INLINE void add_value(leaf_writer *leaf, const void *value) {
    rf_bytes *out = &leaf->values;
    if (leaf->physical == PHYSICAL_BYTES) {
        rf_text text = *(const rf_text *)value;
        char *next = bytes_extend(out, LENGTH_BYTES + text.length);
        memcpy(next, &(uint32_t){(uint32_t)text.length}, LENGTH_BYTES);
        if (text.length > 0)
            memcpy(next + LENGTH_BYTES, text.data, text.length);
    } else if (leaf->physical == PHYSICAL_FIXED_BYTES) {
        uint64_t halves[2];
        memcpy(halves, value, sizeof halves);
        bytes_write_u64(out, __builtin_bswap64(halves[1]));
        bytes_write_u64(out, __builtin_bswap64(halves[0]));
    } else if (leaf->physical == PHYSICAL_BOOLEAN) {
        bytes_append(out, &(uint32_t){*(const bool *)value}, sizeof(uint32_t));
    } else if (leaf->width == 4) {
        int64_t number = *(const int64_t *)value;
        leaf->magnitudes |= (uint64_t)(number ^ number >> 63);
        bytes_append(out, value, 4);
    } else {
        bytes_append(out, value, 8);
    }
    leaf->value_count++;
}

void leaf_add_vector(leaf_writer *leaf, const rf_vector *vector, size_t count) {
    uint32_t *levels = bytes_extend(&leaf->definitions, count * sizeof *levels);
    size_t stride = type_width(leaf->type);
    bool has_values = leaf->type->kind != RF_NULL;
    for (size_t i = 0; i < count; i++)
        levels[i] = has_values && !vector_is_null(vector, i);
    if (has_values && !vector->nulls && stride == 8 && leaf->width == 8) {
        bytes_append(&leaf->values, vector->values, count * stride);
        leaf->value_count += count;
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (levels[i])
            add_value(leaf, (const char *)vector->values + i * stride);
}

void leaf_add_entry(leaf_writer *leaf, uint32_t repetition, uint32_t definition,
                    const rf_value *value) {
    bytes_append(&leaf->definitions, &definition, sizeof definition);
    if (leaf->repetition > 0)
        bytes_append(&leaf->repetitions, &repetition, sizeof repetition);
    if (definition == leaf->definition)
        add_value(leaf, value);
}

// The PLAIN value that starts here, with its length.
ALWAYS_INLINE rf_text value_at(size_t width, const char *start) {
    return (rf_text){start, width ? width : LENGTH_BYTES + (size_t)(uint32_t)load_word(start)};
}

// ---- Bounds ----

ALWAYS_INLINE bool is_less(physical_type physical, rf_text a, rf_text b) {
    union {
        uint64_t word;
        int64_t integer;
        double real;
    } x = {load_word(a.data)}, y = {load_word(b.data)};
    if (physical == PHYSICAL_INT64)
        return x.integer < y.integer;
    if (physical == PHYSICAL_DOUBLE)
        return x.real < y.real;
    if (physical == PHYSICAL_FIXED_BYTES && (a.data[0] ^ b.data[0]) & 0x80)
        return a.data[0] & 0x80;
    return physical >= PHYSICAL_BYTES ? text_compare(a, b) < 0 : (int32_t)x.word < (int32_t)y.word;
}

static void set_bound(rf_bytes *bound, rf_text value) {
    bound->size = 0;
    memmove(bytes_extend(bound, value.length), value.data, value.length);
}

ALWAYS_INLINE void widen_bounds_as(leaf_writer *leaf, physical_type physical, rf_text values) {
    rf_text least = bytes_text(&leaf->least), greatest = bytes_text(&leaf->greatest);
    size_t width = leaf->width, header = width ? 0 : LENGTH_BYTES;
    bool has_bounds = leaf->summary.has_bounds;
    while (values.length > 0) {
        rf_text value =
            text_from(text_advance(&values, value_at(width, values.data).length), header);
        if (physical == PHYSICAL_DOUBLE && load_word(value.data) << 1 > UINT64_C(0x7ff) << 53) {
            leaf->summary.nans++;
            continue;
        }
        if (UNLIKELY(!has_bounds || is_less(physical, value, least)))
            least = value;
        if (UNLIKELY(!has_bounds || is_less(physical, greatest, value)))
            greatest = value;
        has_bounds = true;
    }
    leaf->summary.has_bounds = has_bounds;
    set_bound(&leaf->least, least);
    set_bound(&leaf->greatest, greatest);
}

static void widen_bounds(leaf_writer *leaf, rf_text values) {
    if (leaf->physical == PHYSICAL_INT64)
        widen_bounds_as(leaf, PHYSICAL_INT64, values);
    else if (leaf->physical == PHYSICAL_DOUBLE)
        widen_bounds_as(leaf, PHYSICAL_DOUBLE, values);
    else
        widen_bounds_as(leaf, leaf->physical, values);
}

// Long text is cut where it stays UTF-8, and the upper bound's last byte is then raised. Readers
// differ on where NaN belongs, so a chunk with one gets no bounds; and either zero is both zeros.
static void finish_bounds(leaf_writer *leaf) {
    rf_bytes *least = &leaf->least, *greatest = &leaf->greatest;
    leaf->summary.has_bounds &= leaf->summary.nans == 0;
    if (leaf->summary.has_bounds && leaf->physical == PHYSICAL_DOUBLE) {
        double *low = (double *)least->data, *high = (double *)greatest->data;
        *low = *low == 0 ? -0.0 : *low;
        *high = *high == 0 ? 0.0 : *high;
    }
    if (leaf->summary.has_bounds && leaf->physical == PHYSICAL_BOOLEAN)
        least->size = greatest->size = 1;
    if (least->size > BOUND_BYTES)
        for (least->size = BOUND_BYTES;
             least->size && utf8_is_continuation(least->data[least->size]);)
            least->size--;
    if (greatest->size <= BOUND_BYTES)
        return;
    for (greatest->size = BOUND_BYTES;
         greatest->size && (uint8_t)greatest->data[greatest->size - 1] >= 0x7f;)
        greatest->size--;
    if (greatest->size > 0)
        greatest->data[greatest->size - 1]++;
    leaf->summary.has_bounds = greatest->size > 0;
}

// ---- The dictionary ----

static size_t entry_count(const leaf_writer *leaf) {
    return leaf->entry_starts.size / sizeof(uint32_t);
}

ALWAYS_INLINE rf_text entry_of(const leaf_writer *leaf, size_t width, size_t code) {
    return value_at(width,
                    leaf->dictionary.data +
                        (width ? code * width : ((uint32_t *)leaf->entry_starts.data)[code]));
}

ALWAYS_INLINE uint32_t *find_slot(const leaf_writer *leaf, size_t width, rf_text value) {
    for (size_t place = text_hash(value);; place++) {
        uint32_t *slot = &leaf->slots[place & (leaf->slot_count - 1)];
        if (!*slot || padded_text_equal(entry_of(leaf, width, *slot - 1), value))
            return slot;
    }
}

static void grow_slots(leaf_writer *leaf) {
    memory_free(leaf->slots);
    leaf->slot_count = MAX(4 * leaf->slot_count, FIRST_SLOTS);
    leaf->slots = NEW_ARRAY(uint32_t, leaf->slot_count);
    for (size_t code = 0; code < entry_count(leaf); code++)
        *find_slot(leaf, leaf->width, entry_of(leaf, leaf->width, code)) = (uint32_t)code + 1;
}

// False once the dictionary is too large.
ALWAYS_INLINE bool find_codes_as(leaf_writer *leaf, size_t width, uint32_t *codes) {
    rf_text values = bytes_text(&leaf->values);
    while (values.length > 0) {
        rf_text value = text_advance(&values, value_at(width, values.data).length);
        if (UNLIKELY(entry_count(leaf) * 4 >= leaf->slot_count))
            grow_slots(leaf);
        uint32_t *slot = find_slot(leaf, width, value);
        if (UNLIKELY(!*slot)) {
            if (entry_count(leaf) + 1 == DICTIONARY_ENTRIES ||
                leaf->dictionary.size + value.length > DICTIONARY_BYTES)
                return false;
            bytes_append(&leaf->entry_starts, &(uint32_t){leaf->dictionary.size}, sizeof(uint32_t));
            bytes_append(&leaf->dictionary, value.data, value.length);
            *slot = (uint32_t)entry_count(leaf);
        }
        *codes++ = *slot - 1;
    }
    return true;
}

// Appends the page's codes, unless the dictionary is too large or, on the first page, saves too
// little. It is then left as it was, and takes no more values.
static bool write_codes(leaf_writer *leaf, page_packer *packer) {
    size_t size_before = leaf->dictionary.size, starts_before = leaf->entry_starts.size;
    if (leaf->summary.has_plain_pages || leaf->physical == PHYSICAL_BOOLEAN || !leaf->value_count)
        return false;
    uint32_t *codes =
        (uint32_t *)bytes_reserve(&packer->codes, (leaf->value_count + RUN_GROUP) * sizeof *codes);
    bool fits = leaf->width == 8   ? find_codes_as(leaf, 8, codes)
                : leaf->width == 4 ? find_codes_as(leaf, 4, codes)
                                   : find_codes_as(leaf, leaf->width, codes);
    unsigned bits = MAX(bits_for((uint32_t)entry_count(leaf) - 1), 1);
    if (!fits || (size_before == 0 &&
                  leaf->dictionary.size + leaf->value_count * bits / 8 >= leaf->values.size)) {
        leaf->dictionary.size = size_before;
        leaf->entry_starts.size = starts_before;
        return false;
    }
    widen_bounds(leaf, text_from(bytes_text(&leaf->dictionary), size_before));
    bytes_append_char(&packer->page, (char)bits);
    runs_write(&packer->page, codes, leaf->value_count, bits);
    return true;
}

// ---- Pages ----

static void write_levels(rf_bytes *levels, uint32_t highest, rf_bytes *page) {
    if (highest == 0)
        return;
    size_t start = page->size;
    bytes_extend(page, LENGTH_BYTES);
    bytes_reserve(levels, RUN_GROUP * sizeof(uint32_t));
    runs_write(page, (uint32_t *)levels->data, levels->size / sizeof(uint32_t), bits_for(highest));
    memcpy(page->data + start, &(uint32_t){page->size - start - LENGTH_BYTES}, LENGTH_BYTES);
    levels->size = 0;
}

static void write_plain(leaf_writer *leaf, rf_bytes *page) {
    widen_bounds(leaf, bytes_text(&leaf->values));
    leaf->summary.has_plain_pages |= leaf->value_count > 0;
    if (leaf->physical != PHYSICAL_BOOLEAN) {
        bytes_append(page, leaf->values.data, leaf->values.size);
        return;
    }
    size_t size = (leaf->value_count + 7) / 8;
    uint8_t *bits = memset(bytes_extend(page, size), 0, size);
    for (size_t i = 0; i < leaf->value_count; i++)
        bits[i / 8] |= ((const uint32_t *)leaf->values.data)[i] << i % 8;
}

static rf_status write_page(leaf_writer *leaf, page_packer *packer, int type, int encoding,
                            size_t count, rf_text page, rf_bytes *out, rf_error *error) {
    packer->stored.size = 0;
    if (page.length <= MAX_PAGE_BYTES)
        RF_TRY(page_pack(&packer->codecs, packer->codec, page, &packer->stored, error));
    rf_text stored = bytes_text(&packer->stored);
    if (MAX(page.length, stored.length) > MAX_PAGE_BYTES)
        return error_set(error, "a row's values are larger than the limit of 256 MiB for a page");
    if (!bytes_try_reserve(out, stored.length + KIB))
        return memory_refused(error);
    size_t start = out->size;
    thrift_writer header = {.out = out};
    thrift_put_number(&header, PAGE_TYPE, THRIFT_I32, type);
    thrift_put_number(&header, PAGE_BYTES, THRIFT_I32, (int64_t)page.length);
    thrift_put_number(&header, PAGE_STORED_BYTES, THRIFT_I32, (int64_t)stored.length);
    thrift_put_number(&header, PAGE_CHECKSUM, THRIFT_I32, (int32_t)page_checksum(stored));
    thrift_writer data = thrift_begin(&header, type == DATA_PAGE ? PAGE_DATA : PAGE_DICTIONARY);
    thrift_put_number(&data, DATA_VALUES, THRIFT_I32, (int64_t)count);
    thrift_put_number(&data, DATA_ENCODING, THRIFT_I32, encoding);
    if (type == DATA_PAGE) {
        thrift_put_number(&data, DATA_DEFINITION_ENCODING, THRIFT_I32, ENCODING_RLE);
        thrift_put_number(&data, DATA_REPETITION_ENCODING, THRIFT_I32, ENCODING_RLE);
    }
    thrift_end(&data);
    thrift_end(&header);
    leaf->summary.size += out->size - start + page.length;
    bytes_append(out, stored.data, stored.length);
    leaf->summary.stored_size += out->size - start;
    return RF_OK;
}

static rf_status end_page(leaf_writer *leaf, page_packer *packer, rf_error *error) {
    size_t count = leaf->definitions.size / sizeof(uint32_t);
    if (count == 0)
        return RF_OK;
    packer->page.size = 0;
    write_levels(&leaf->repetitions, leaf->repetition, &packer->page);
    write_levels(&leaf->definitions, leaf->definition, &packer->page);
    bool is_coded = write_codes(leaf, packer);
    if (!is_coded)
        write_plain(leaf, &packer->page);
    leaf->summary.entries += count;
    leaf->summary.nulls += count - leaf->value_count;
    leaf->values.size = leaf->value_count = 0;
    return write_page(leaf, packer, DATA_PAGE, is_coded ? ENCODING_RLE_DICTIONARY : ENCODING_PLAIN,
                      count, bytes_text(&packer->page), &leaf->pages, error);
}

rf_status leaf_offer_page_end(leaf_writer *leaf, page_packer *packer, rf_error *error) {
    if (leaf->type->kind == RF_BIGINT && leaf->magnitudes >> (integer_bits(leaf->type) - 1)) {
        error_set(error, "a value does not fit the %d bits that its column was declared with",
                  integer_bits(leaf->type));
        return error_hint(error, "cast the column to BIGINT");
    }
    bool is_full = leaf->definitions.size >= PAGE_ENTRIES * sizeof(uint32_t) ||
                   leaf->values.size >= FULL_PAGE_BYTES;
    return is_full ? end_page(leaf, packer, error) : RF_OK;
}

rf_status leaf_end_chunk(leaf_writer *leaf, page_packer *packer, rf_bytes *out, rf_bytes *summaries,
                         rf_error *error) {
    RF_TRY(end_page(leaf, packer, error));
    size_t start = out->size;
    if (entry_count(leaf) > 0)
        RF_TRY(write_page(leaf, packer, DICTIONARY_PAGE, ENCODING_PLAIN, entry_count(leaf),
                          bytes_text(&leaf->dictionary), out, error));
    leaf->summary.dictionary_stored_size = out->size - start;
    if (!bytes_try_reserve(out, leaf->pages.size))
        return memory_refused(error);
    bytes_append(out, leaf->pages.data, leaf->pages.size);
    finish_bounds(leaf);
    bytes_append(summaries, &leaf->summary, sizeof leaf->summary);
    bytes_write_text(summaries, bytes_text(&leaf->least));
    bytes_write_text(summaries, bytes_text(&leaf->greatest));
    leaf_writer_release(leaf);
    return RF_OK;
}
