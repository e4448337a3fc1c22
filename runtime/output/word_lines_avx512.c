// Prints what print.c prints, for the values of everyday size.
#include "runtime/output/word_lines.h"

#include "udaf/value/calendar.h"

#include <immintrin.h>

typedef uint64_t lanes __attribute__((vector_size(64), aligned(8), may_alias));
typedef int64_t signed_lanes __attribute__((vector_size(64)));
typedef uint32_t half_lanes __attribute__((vector_size(64)));
typedef uint16_t quarter_lanes __attribute__((vector_size(64)));

#define ZERO_DIGITS UINT64_C(0x3030303030303030)
#define AT_BYTE(index, c) ((uint64_t)(unsigned char)(c) << 8 * (index))
#define EACH_EIGHT_ROWS(tile, row) for (size_t row = 0; (row) < (tile)->rows; (row) += WORD_LANES)

enum { FIRST_DATE = -719162, LAST_DATE = 2932896 }; // the years 1 to 9999

// ---- Lanes ----

// Word `index` of the column being added, for eight rows.
ALWAYS_INLINE lanes *word_at(const word_tile *tile, size_t index, size_t row) {
    return (lanes *)(tile->words + (tile->word_count + index) * tile->stride + row);
}

ALWAYS_INLINE __mmask8 rows_from(const word_tile *tile, size_t row) {
    return (__mmask8)_bzhi_u32(0xff, (unsigned)MIN(tile->rows - row, WORD_LANES));
}

ALWAYS_INLINE __mmask8 present_rows(const word_tile *tile, const rf_vector *column, size_t row) {
    __mmask8 rows = rows_from(tile, row);
    if (!column->nulls)
        return rows;
    __m128i nulls = _mm_maskz_loadu_epi8(rows, column->nulls + row);
    return rows & (__mmask8)_mm_testn_epi8_mask(nulls, nulls);
}

ALWAYS_INLINE lanes only(__mmask8 rows, lanes words) {
    return (lanes)_mm512_maskz_mov_epi64(rows, (__m512i)words);
}

ALWAYS_INLINE lanes load_values(const rf_vector *column, size_t row, __mmask8 present) {
    return (lanes)_mm512_maskz_loadu_epi64(present, (const int64_t *)column->values + row);
}

ALWAYS_INLINE bool any(lanes words) {
    return _mm512_test_epi64_mask((__m512i)words, (__m512i)words);
}

// For factors below 2^32.
ALWAYS_INLINE lanes times(lanes a, uint32_t b) {
    return (lanes)_mm512_mul_epu32((__m512i)a, _mm512_set1_epi64(b));
}

// Rounds down. Below 2^53 the division never rounds up to the next whole number.
ALWAYS_INLINE lanes divide(lanes number, double divisor) {
    return (lanes)_mm512_cvttpd_epi64(_mm512_cvtepi64_pd((__m512i)number) / divisor);
}

// Of numbers below 10^8: a digit's value in each byte, the leading one in the lowest.
ALWAYS_INLINE lanes eight_digits(lanes number) {
    lanes high = times(number, 109951163) >> 40; // by 10,000
    quarter_lanes fours = (quarter_lanes)(high | (number - times(high, 10000)) << 32);
    quarter_lanes hundreds =
        (quarter_lanes)_mm512_mulhi_epu16((__m512i)fours, _mm512_set1_epi16(5243)) >> 3;
    quarter_lanes twos = hundreds | (quarter_lanes)((half_lanes)(fours - hundreds * 100) << 16);
    quarter_lanes tens = (quarter_lanes)_mm512_mulhi_epu16((__m512i)twos, _mm512_set1_epi16(6554));
    return (lanes)(tens | (twos - tens * 10) << 8);
}

// Characters from the first digit that is not 0, or from the byte that `from` marks.
ALWAYS_INLINE lanes without_leading_zeros(lanes digits, lanes from) {
    lanes marked = digits | from;
    return digits | ((marked | -marked) & ZERO_DIGITS);
}

// Characters up to the last digit that is not 0, and at least one.
ALWAYS_INLINE lanes without_trailing_zeros(lanes digits) {
    return digits | ZERO_DIGITS >> ((lanes)_mm512_lzcnt_epi64((__m512i)(digits | 1)) & 56);
}

// Of numbers below 10^7, leaving the last byte free.
ALWAYS_INLINE lanes short_number(lanes number) {
    return without_leading_zeros(eight_digits(number), (lanes){0} + AT_BYTE(7, 1)) >> 8;
}

// ---- Columns. Each gives its number of words, or 0. ----

// A word for the minus sign, if any value has its top bit set.
static size_t add_signs(word_tile *tile, const rf_vector *column) {
    lanes signs = {0};
    EACH_EIGHT_ROWS(tile, row) {
        lanes values = load_values(column, row, present_rows(tile, column, row));
        signs |= *word_at(tile, 0, row) = (lanes)((signed_lanes)values >> 63) & '-';
    }
    return any(signs);
}

static size_t add_bigints(word_tile *tile, const rf_vector *column) {
    __m512i greatest = _mm512_setzero_si512();
    EACH_EIGHT_ROWS(tile, row) {
        lanes values = load_values(column, row, present_rows(tile, column, row));
        greatest = _mm512_max_epu64(greatest, _mm512_abs_epi64((__m512i)values));
    }
    uint64_t bound = _mm512_reduce_max_epu64(greatest);
    if (bound >= UINT64_C(1000000000000000))
        return 0;
    size_t first = add_signs(tile, column);
    EACH_EIGHT_ROWS(tile, row) {
        __mmask8 present = present_rows(tile, column, row);
        lanes number = (lanes)_mm512_abs_epi64((__m512i)load_values(column, row, present));
        if (bound < 10000000) {
            *word_at(tile, first, row) = only(present, short_number(number));
            continue;
        }
        lanes high = divide(number, 1e8), low = number - times(high, 100000000);
        lanes from = ((lanes)(high != 0) & 1) | AT_BYTE(7, 1);
        *word_at(tile, first, row) = without_leading_zeros(eight_digits(high), (lanes){0});
        *word_at(tile, first + 1, row) =
            only(present, without_leading_zeros(eight_digits(low), from));
    }
    return first + (bound < 10000000 ? 1 : 2);
}

// No two decimals of 15 digits share a double, so one that reads back is the shortest.
static size_t add_doubles(word_tile *tile, const rf_vector *column) {
    size_t first = add_signs(tile, column);
    EACH_EIGHT_ROWS(tile, row) {
        __mmask8 present = present_rows(tile, column, row);
        __m512d magnitude = _mm512_abs_pd((__m512d)load_values(column, row, present));
        __m512i units = _mm512_cvttpd_epi64(magnitude * 1e8 + 0.5);
        if (any((lanes)((_mm512_cvtepi64_pd(units) / 1e8 != magnitude) | (magnitude >= 1e7) |
                        ((magnitude < 1e-4) & (magnitude != 0)))))
            return 0;
        lanes whole = (lanes)_mm512_cvttpd_epi64(magnitude);
        lanes fraction = eight_digits((lanes)units - times(whole, 100000000));
        *word_at(tile, first, row) = only(present, short_number(whole) | AT_BYTE(7, '.'));
        *word_at(tile, first + 1, row) = only(present, without_trailing_zeros(fraction));
    }
    return first + 2;
}

// yyyymmdd as characters, for days since FIRST_DATE. It is date_to_civil in small numbers.
ALWAYS_INLINE lanes date_characters(lanes days) {
    lanes quarters = 4 * (days + (DAYS_FROM_YEAR_0_MARCH + FIRST_DATE)) + 3;
    lanes century = times(quarters, 15051803) >> 41; // by DAYS_PER_ERA
    lanes in_century = (quarters - times(century, DAYS_PER_ERA)) | 3;
    lanes years = times(in_century, 2939745) >> 32; // by 1461
    lanes day_of_year = (in_century - times(years, 1461)) >> 2;
    lanes month = times(times(day_of_year, 5) + 2, 28071682) >> 32;            // by 153
    lanes day = day_of_year - (times(times(month, 153) + 2, 858993460) >> 32); // by 5
    lanes month_and_day = times(month + 3, 100) + day + 1 + ((lanes)(month >= 10) & (10000 - 1200));
    return eight_digits(times(times(century, 100) + years, 10000) + month_and_day) | ZERO_DIGITS;
}

ALWAYS_INLINE lanes year_and_month(lanes date) {
    return (date & 0xffffffff) | (date & 0xffff00000000) << 8 | AT_BYTE(4, '-') | AT_BYTE(7, '-');
}

static size_t add_dates(word_tile *tile, const rf_vector *column) {
    EACH_EIGHT_ROWS(tile, row) {
        __mmask8 present = present_rows(tile, column, row);
        lanes days = load_values(column, row, present) - (uint64_t)FIRST_DATE;
        if (any((lanes)(days > LAST_DATE - FIRST_DATE)))
            return 0;
        lanes date = date_characters(days);
        *word_at(tile, 0, row) = only(present, year_and_month(date));
        *word_at(tile, 1, row) = only(present, date >> 48);
    }
    return 2;
}

// For those from 1970 until 2112.
static size_t add_timestamps(word_tile *tile, const rf_vector *column) {
    lanes fractions = {0};
    EACH_EIGHT_ROWS(tile, row) {
        __mmask8 present = present_rows(tile, column, row);
        lanes micros = load_values(column, row, present);
        if (any(micros >> 52))
            return 0;
        lanes days = divide(micros, MICROS_PER_DAY), in_day = micros - days * MICROS_PER_DAY;
        lanes seconds = divide(in_day, 1e6), fraction = in_day - times(seconds, 1000000);
        lanes minutes = times(seconds, 71582789) >> 32,
              hours = times(minutes, 71582789) >> 32; // by 60
        lanes time = eight_digits(times(hours, 4000) + times(minutes, 40) + seconds) | ZERO_DIGITS;
        lanes date = date_characters(days - (uint64_t)FIRST_DATE);
        *word_at(tile, 0, row) = only(present, year_and_month(date));
        *word_at(tile, 1, row) =
            only(present, date >> 48 | AT_BYTE(2, ' ') | (time & 0xffff0000) << 8 |
                              AT_BYTE(5, ':') | (time >> 32) << 48);
        *word_at(tile, 2, row) = only(present, (time >> 48) << 8 | ':');
        fractions |= *word_at(tile, 3, row) =
            (lanes)(fraction != 0) &
            (without_trailing_zeros(eight_digits(fraction) >> 16) << 8 | '.');
    }
    return 3 + any(fractions);
}

ALWAYS_INLINE lanes lengths_of(const word_tile *tile, const rf_text *texts, size_t row) {
    unsigned halves = _bzhi_u32(0xffff, 2 * (unsigned)MIN(tile->rows - row, WORD_LANES));
    __m512i front = _mm512_maskz_loadu_epi64((__mmask8)halves, texts + row);
    __m512i back =
        _mm512_maskz_loadu_epi64((__mmask8)(halves >> 8), (const char *)(texts + row) + 64);
    return (lanes)_mm512_permutex2var_epi64(front, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15),
                                            back);
}

ALWAYS_INLINE __mmask64 bytes_equal(lanes words, char c) {
    return _mm512_cmpeq_epi8_mask((__m512i)words, _mm512_set1_epi8(c));
}

// The bytes that may call for quotes. `left` counts a text's bytes from this word on.
ALWAYS_INLINE __mmask64 suspect_bytes(lanes words, signed_lanes left, bool is_first,
                                      char delimiter) {
    lanes last = (lanes)_mm512_srlv_epi64((__m512i)words, (__m512i)(8 * left - 8));
    __mmask64 found = bytes_equal(words, delimiter) | bytes_equal(words, '"') |
                      _mm512_cmplt_epu8_mask((__m512i)words, _mm512_set1_epi8(' '));
    lanes edges = (lanes)(last == ' ') & (lanes)(left <= 8);
    if (is_first)
        edges |= (lanes)(((words & 0xff) == ' ') | ((words & 0xffffff) == 0xbfbbef)); // a BOM
    return found | _mm512_test_epi8_mask((__m512i)edges, (__m512i)edges);
}

// Without `rules` the texts are finished cells.
ALWAYS_INLINE size_t add_texts(word_tile *tile, const rf_text *texts, const text_rules *rules) {
    const word_tile place = *tile;
    __m512i longest = _mm512_setzero_si512();
    __mmask64 refused = 0;
    EACH_EIGHT_ROWS(&place, row) {
        lanes lengths = lengths_of(&place, texts, row);
        longest = _mm512_max_epu64(longest, (__m512i)lengths);
        if (rules)
            refused |= any(only(rows_from(&place, row),
                                (lanes)((lengths == 0) | (lengths == rules->null_text.length))));
    }
    size_t count = MAX((_mm512_reduce_max_epu64(longest) + 7) / 8, 1);
    for (size_t index = 0; index < count && count < MAX_CELL_WORDS && !refused; index++) {
        uint64_t *words = (uint64_t *)word_at(&place, index, 0);
#pragma GCC unroll 4
        for (size_t row = 0; row < place.rows; row++)
            memcpy(&words[row], texts[row].data + 8 * index, 8);
        EACH_EIGHT_ROWS(&place, row) {
            signed_lanes left = (signed_lanes)lengths_of(&place, texts, row) - (int64_t)(8 * index);
            __m512i beyond =
                _mm512_sllv_epi64(_mm512_set1_epi64(-1), (__m512i)(8 * (left & (left > 0))));
            lanes kept = *word_at(&place, index, row) &= ~(lanes)beyond;
            refused |= _mm512_testn_epi8_mask(beyond, beyond) &
                       (rules ? suspect_bytes(kept, left, index == 0, rules->delimiter)
                              : bytes_equal(kept, 0));
        }
    }
    return refused || count >= MAX_CELL_WORDS ? 0 : count;
}

// The character takes the last byte of the column's last word if that is free in all rows.
static bool end_column(word_tile *tile, size_t count, char after) {
    if (count == 0)
        return false;
    const word_tile place = *tile;
    lanes used = {0};
    EACH_EIGHT_ROWS(&place, row) { used |= *word_at(&place, count - 1, row); }
    bool is_full = any(used >> 56);
    EACH_EIGHT_ROWS(&place, row) {
        lanes before = is_full ? (lanes){0} : *word_at(&place, count - 1, row);
        *word_at(&place, count - 1 + is_full, row) = before | AT_BYTE(7, after);
    }
    tile->word_count += count + is_full;
    return true;
}

static size_t add_values(word_tile place, rf_vector column, const text_rules *rules) {
    switch (column.type->kind) {
    case RF_BIGINT:
        return add_bigints(&place, &column);
    case RF_DOUBLE:
        return add_doubles(&place, &column);
    case RF_DATE:
        return add_dates(&place, &column);
    case RF_TIMESTAMP:
        return add_timestamps(&place, &column);
    case RF_STRING:
        return column.nulls || rules->checks_every_text || type_is_binary(column.type)
                   ? 0
                   : add_texts(&place, column.values, rules);
    default:
        return 0;
    }
}

__attribute__((flatten)) bool words_add_values(word_tile *tile, const rf_vector *column,
                                               const text_rules *rules, char after) {
    if (column->nulls && rules->null_text.length > 0)
        return false;
    return end_column(tile, add_values(*tile, *column, rules), after);
}

bool words_add_cells(word_tile *tile, const rf_text *cells, char after) {
    return end_column(tile, add_texts(tile, cells, NULL), after);
}

// ---- Lines ----

// Swaps the blocks of `size` lanes that lie off the diagonal of each pair of vectors.
ALWAYS_INLINE void transpose_step(lanes *square, size_t size) {
    const lanes index = {0, 1, 2, 3, 4, 5, 6, 7};
    lanes low = index + ((lanes)((index & size) != 0) & (WORD_LANES - size));
#pragma GCC unroll 8
    for (size_t i = 0; i < WORD_LANES; i++) {
        if (i & size)
            continue;
        __m512i a = (__m512i)square[i], b = (__m512i)square[i + size];
        square[i] = (lanes)_mm512_permutex2var_epi64(a, (__m512i)low, b);
        square[i + size] = (lanes)_mm512_permutex2var_epi64(a, (__m512i)(low + size), b);
    }
}

void words_write(const word_tile *tile, rf_bytes *out) {
    const word_tile all = {tile->words, tile->stride, tile->rows, 0};
    size_t squares = (tile->word_count + WORD_LANES - 1) / WORD_LANES,
           word_count = tile->word_count;
    memset(word_at(&all, word_count, 0), 0, (squares * WORD_LANES - word_count) * all.stride * 8);
    char *next = bytes_reserve(out, 8 * word_count * all.rows + sizeof(lanes));
    EACH_EIGHT_ROWS(&all, row) {
        for (size_t first = 0; first < word_count; first += WORD_LANES) {
            lanes square[WORD_LANES];
            for (size_t i = 0; i < WORD_LANES; i++)
                square[i] = *word_at(&all, first + i, row);
            transpose_step(square, 1);
            transpose_step(square, 2);
            transpose_step(square, 4);
            for (size_t i = 0; i < WORD_LANES; i++)
                *word_at(&all, first + i, row) = square[i];
        }
        for (size_t i = 0; i < MIN(all.rows - row, WORD_LANES); i++) {
            for (size_t first = 0; first < word_count; first += WORD_LANES) {
                __m512i words = (__m512i)*word_at(&all, first + i, row);
                __mmask64 kept = _mm512_test_epi8_mask(words, words);
                _mm512_storeu_si512(next, _mm512_maskz_compress_epi8(kept, words));
                next += _mm_popcnt_u64(kept);
            }
        }
    }
    out->size = (size_t)(next - out->data);
}
