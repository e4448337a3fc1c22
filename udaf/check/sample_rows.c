// Makes up rows.
#include "udaf/check/sample_rows.h"

#include "udaf/function/decimal.h"
#include "udaf/text/print.h"
#include "udaf/value/calendar.h"

#include <float.h>
#include <math.h>

enum { DAY_IN_2015 = 16600, DAYS_PER_YEAR = 365, DAYS_REACHED = 40000, MOST_MAP_KEYS = 8 };

// Of text or items, in a column.
#define COLUMN_BYTES (512 * KIB)
#define ROW_BYTES 20

typedef struct {
    rf_arena *arena;
    const sample_call *call; // whose constants values gather around; may be NULL
    const dictionary *known; // may be NULL
    const column_shape *shape;
    size_t length;     // the shape's, or less where the column would be too large
    uint64_t traits;   // random bits that all values of the column share
    double low, width; // of STYLE_SMOOTH
    uint64_t key_count;

    uint64_t key, random; // of the value in hand
} sampler;

static uint64_t mixed(uint64_t a, uint64_t b) {
    return random_next(&(uint64_t){a * 0xd1342543de82ef95U + b});
}

// The same for all values of a column.
static uint64_t trait(const sampler *from, int which, uint64_t choices) {
    return (from->traits >> 8 * which & 0xff) % choices;
}

// One of the call's constants, as a number: in days for a date or time, if `of_time`.
static bool pick_anchor(sampler *from, bool of_time, double *anchor) {
    size_t seen = 0;
    for (size_t i = 0; from->call && i < from->call->function->call.argument_count; i++) {
        const rf_value *constant = from->call->constants[i];
        if (!constant || constant->is_null)
            continue;
        const rf_type *type = from->call->function->call.argument_types[i];
        if (type->kind == RF_ARRAY && constant->items.count > 0) {
            constant = &constant->items.values[random_below(&from->random, constant->items.count)];
            type = type->children[0];
        }
        bool suits =
            of_time ? type_is_time(type) : type->kind == RF_BIGINT || type->kind == RF_DOUBLE;
        if (constant->is_null || !suits)
            continue;
        double number = type->kind == RF_DOUBLE ? constant->real : (double)constant->bigint;
        if (fabs(number) < 0x1p60 && one_in(&from->random, ++seen))
            *anchor = type->kind == RF_TIMESTAMP ? floor(number / MICROS_PER_DAY) : number;
    }
    return seen > 0;
}

// A constant, a step to either side of one, or a point between two.
static bool near_anchor(sampler *from, bool of_time, double step, double *number) {
    double other = 0;
    if (!pick_anchor(from, of_time, number) || !pick_anchor(from, of_time, &other))
        return false;
    if (other == *number || one_in(&from->random, 3))
        *number += step * (double)random_within(&from->random, 2);
    else
        *number += step * floor((other - *number) / step * random_fraction(&from->random));
    return true;
}

// Whole numbers stay under 2^43, so that a million of them add up within 64 bits.
static void choose_range(sampler *from, bool is_whole, bool needs_many) {
    uint64_t *random = &from->random;
    double other = 0;
    if (!(is_whole && needs_many) && one_in(random, 2) && pick_anchor(from, false, &from->low) &&
        pick_anchor(from, false, &other) && other != from->low) {
        from->width = fabs(other - from->low) * 1.25;
        from->low = fmin(from->low, other) - from->width / 10;
        return;
    }
    from->width = is_whole ? PICK(random, (const double[]){1e3, 1e5, 1e7, 1e7, 0x1p33, 0x1p42})
                           : PICK(random, (const double[]){1, 1, 100, 100, 1e4, 1e-7, 1e11});
    from->width = is_whole && needs_many ? fmax(from->width, 1e7) : from->width;
    double offset = PICK(random, (const double[]){0, 0, 0, 1, -0.5, -0.5, -1, 1e4, 1e4});
    from->low = is_whole ? fmin(offset * from->width, 0x1p42) : offset * from->width;
}

// From 0 to 1, rising with the key.
static double key_fraction(sampler *from) {
    return ((double)from->key + random_fraction(&from->random)) / (double)from->key_count;
}

static double with_sign(sampler *from, double size) {
    return trait(from, 0, 2) && one_in(&from->random, 2) ? -size : size;
}

static double sample_small_number(sampler *from, double step) {
    double number = 0;
    if (one_in(&from->random, 2) && near_anchor(from, false, step, &number))
        return number;
    int64_t reach = trait(from, 1, 4) == 0 ? 2 : one_in(&from->random, 2) ? 9 : 400;
    number = (reach == 400 ? step : 1) * (double)random_within(&from->random, reach);
    return trait(from, 0, 3) == 0 ? fabs(number) + step : number;
}

static double sample_bound(sampler *from, double step) {
    uint64_t *random = &from->random;
    double beside = step * (double)random_within(random, 1);
    if (from->known && from->known->number_count > 0 && trait(from, 1, 3) > 0)
        return from->known->numbers[random_below(random, from->known->number_count)] +
               (one_in(random, 2) ? beside : 0);
    int power = PICK(random, (const int[]){0, 5, 6, 7, 8, 15, 16, 24, 31, 32});
    return with_sign(from, ldexp(1, power)) + beside;
}

// `step` is 1 where a whole number is wanted.
static double sample_number(sampler *from, double step) {
    switch (from->shape->style) {
    case STYLE_COUNTING: {
        uint64_t count = MIN(from->key_count, 1 << 22), below_zero = trait(from, 0, 4) ? 0 : count;
        return (double)(from->key % count + trait(from, 1, 2)) - floor((double)below_zero / 2);
    }
    case STYLE_SMOOTH:
        return from->low + from->width * key_fraction(from);
    case STYLE_CLUSTERS: {
        double clusters = (double)(2 + trait(from, 1, 6)), at = key_fraction(from) * clusters;
        return from->low + from->width * (floor(at) + (at - floor(at)) / 500) / clusters;
    }
    case STYLE_WIDE:
        return with_sign(from,
                         exp2(step == 1 ? 42 * key_fraction(from) : 80 * key_fraction(from) - 40));
    case STYLE_BOUNDS:
        return sample_bound(from, step);
    case STYLE_HUGE:
        return trait(from, 1, 2) ? 1e15 + (double)from->key : 1 + (double)from->key * DBL_EPSILON;
    default:
        return sample_small_number(from, step);
    }
}

// Any two differ by less than 2^63.
static int64_t sample_integer(sampler *from) {
    if (from->shape->style != STYLE_HUGE)
        return (int64_t)floor(sample_number(from, 1));
    if (trait(from, 1, 2))
        return (INT64_C(1) << (53 + trait(from, 2, 4))) + (int64_t)from->key;
    return (int64_t)with_sign(from, 1) * (int64_t)(random_next(&from->random) >> 2);
}

// Periods are often compared with those a week, a month or a year away.
static int64_t sample_day(sampler *from) {
    uint64_t *random = &from->random;
    value_style style = from->shape->style;
    int64_t usual = DAY_IN_2015 + (int64_t)trait(from, 3, 3) * 4 * DAYS_PER_YEAR;
    double day = 0;
    if (style != STYLE_WIDE && !one_in(random, 8) && near_anchor(from, true, 1, &day))
        return (int64_t)day +
               PICK(random, (const int[]){0, 0, 0, 0, 0, -365, -365, -365, -366, 365, -30, -7});
    if (style == STYLE_COUNTING)
        return usual + (int64_t)(from->key % DAYS_REACHED);
    if (style == STYLE_SMALL)
        return usual + random_within(random, trait(from, 1, 4) ? DAYS_PER_YEAR / 2 : 1);
    double reach = style == STYLE_WIDE ? DAYS_REACHED : 3 * DAYS_PER_YEAR;
    return usual + (int64_t)((2 * key_fraction(from) - 1) * reach);
}

static int64_t sample_timestamp(sampler *from) {
    if (from->shape->style == STYLE_COUNTING) {
        int64_t tick = (const int64_t[]){1, 1000000, 60000000}[trait(from, 1, 3)];
        return DAY_IN_2015 * MICROS_PER_DAY + (int64_t)(from->key % (1 << 24)) * tick;
    }
    int64_t day = sample_day(from), micros = (int64_t)random_below(&from->random, MICROS_PER_DAY);
    int64_t tick = from->shape->style == STYLE_SMALL ? MICROS_PER_DAY / 24 : 1;
    return day * MICROS_PER_DAY + micros / tick * tick;
}

static rf_text sample_word(sampler *from) {
    static const char *const texts[] = {
        "a",          "b",   "",   "A",         "ab",
        "two words",  " x ", "12", "-3.5",      "2-12-1981",
        "2015-01-31", "a,b", "é",  "广州 天河", "a text that is much longer than sixteen bytes"};
    uint64_t *random = &from->random;
    for (size_t i = 0; from->call && i < from->call->function->call.argument_count; i++) {
        const rf_value *constant = from->call->constants[i];
        if (constant && !constant->is_null && one_in(random, 3) &&
            from->call->function->call.argument_types[i]->kind == RF_STRING)
            return constant->text;
    }
    if (from->shape->style == STYLE_BOUNDS && from->known && from->known->word_count > 0 &&
        !one_in(random, 4))
        return from->known->words[random_below(random, from->known->word_count)];
    const char *text = texts[random_below(random, trait(from, 1, 4) ? COUNT_OF(texts) : 3)];
    return arena_text(from->arena, text_of(text));
}

// The key, spelled in some alphabet, after or before a stretch that all the column's texts share.
static rf_text sample_text(sampler *from) {
    static const char *const alphabets[] = {"ab", "0123456789", "abcdefghijklmnopqrstuvwxyz",
                                            " ,-09AZ_az~", "àéöÿжя"};
    enum { MOST_SPELLED = 72 };
    value_style style = from->shape->style;
    if (style == STYLE_SMALL || style == STYLE_BOUNDS || style == STYLE_EXTREME)
        return sample_word(from);
    const char *alphabet = alphabets[trait(from, 1, COUNT_OF(alphabets))];
    size_t width = alphabet[0] & 0x80 ? 2 : 1, letters = strlen(alphabet) / width;
    size_t shared =
        style == STYLE_WIDE ? random_below(&from->random, from->length + 1) : from->length;
    char spelled[MOST_SPELLED], *start = spelled + sizeof spelled;
    // Texts of one length rise with their keys. The others may be the start of one another.
    uint64_t rest = from->key, padding = style == STYLE_SMOOTH ? from->key_count : 0;
    for (; rest > 0 || padding > 0; rest /= letters, padding /= letters)
        memcpy(start -= width, alphabet + rest % letters * width, width);
    size_t own = (size_t)(spelled + sizeof spelled - start);
    char *text = arena_allocate(from->arena, shared + own);
    bool ends_alike = trait(from, 2, 4) == 0;
    memset(text + (ends_alike ? own : 0), 'a', shared);
    memcpy(text + (ends_alike ? 0 : shared), start, own);
    return (rf_text){text, shared + own};
}

static rf_value sample_value(sampler *from, const rf_type *type);

static bool has_key(const rf_type *type, const rf_value *items, size_t count) {
    for (size_t i = 0; i < count; i += 2)
        if (value_compare(type, &items[i], &items[count]) == 0)
            return true;
    return false;
}

// Arrays that stand for vectors must all be of one length.
static rf_items sample_items(sampler *from, const rf_type *type) {
    size_t most = MAX(MIN(from->length, type->kind == RF_MAP ? MOST_MAP_KEYS : 300), 3);
    size_t count = trait(from, 4, 2) ? most : random_below(&from->random, most + 1);
    count = type->child_count * (type->kind == RF_STRUCT ? 1 : count);
    rf_value *items = ARENA_ARRAY(from->arena, rf_value, count);
    sampler inner = *from;
    inner.length = type->kind == RF_STRUCT ? from->length : 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_key = type->kind == RF_MAP && kept % 2 == 0;
        inner.key = random_below(&from->random, from->key_count);
        inner.random = mixed(inner.key, from->traits);
        bool is_null = !is_key && random_below(&from->random, 8) < from->shape->null_eighths[0];
        items[kept] = is_null ? NULL_VALUE : sample_value(&inner, type_of_item(type, kept));
        kept += !is_key || !has_key(type->children[0], items, kept);
    }
    return (rf_items){items, type->kind == RF_MAP ? kept / 2 * 2 : kept};
}

static rf_value sample_value(sampler *from, const rf_type *type) {
    static const double extreme_doubles[] = {NAN,     INFINITY, -INFINITY,    -0.0,  0.0,
                                             DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, 1e200, 1e-200};
    static const int64_t extreme_integers[] = {INT64_MAX, INT64_MIN, INT32_MAX, (1 << 30) - 1};
    uint64_t *random = &from->random;
    bool is_extreme = from->shape->style == STYLE_EXTREME && one_in(random, 3);
    switch (type->kind) {
    case RF_NULL:
        return NULL_VALUE;
    case RF_BOOLEAN:
        return (rf_value){.boolean = (key_fraction(from) < 0.5) == trait(from, 0, 2)};
    case RF_DOUBLE:
        return (rf_value){.real = is_extreme ? PICK(random, extreme_doubles)
                                             : sample_number(from, 0.25) + 0.0};
    case RF_DECIMAL: {
        rf_int128 limit = decimal_power(type->precision);
        rf_int128 scale = from->shape->style == STYLE_HUGE && trait(from, 3, 2) ? 1000000007 : 1;
        return (rf_value){.decimal = is_extreme ? random_within(random, 1) * (limit - 1)
                                                : sample_integer(from) * scale % limit};
    }
    case RF_STRING:
        return (rf_value){.text = sample_text(from)};
    case RF_DATE:
        return (rf_value){.bigint = sample_day(from)};
    case RF_TIMESTAMP:
        return (rf_value){.bigint = sample_timestamp(from)};
    case RF_BIGINT:
        return (rf_value){.bigint =
                              is_extreme ? PICK(random, extreme_integers) : sample_integer(from)};
    case RF_MONTHS:
    case RF_DURATION:
        return (rf_value){.bigint = sample_integer(from) % (1 << 20)};
    default:
        return (rf_value){.items = sample_items(from, type)};
    }
}

rf_value sample_small_value(rf_arena *arena, const rf_type *type, uint64_t *random) {
    sampler from = {arena, .shape = &(column_shape){0}, .traits = 0x0101, .key_count = 1};
    from.random = random_next(random);
    return sample_value(&from, type);
}

// The key of row `row` of the `count` in a part.
static uint64_t sample_key(const column_shape *shape, uint64_t seed, size_t row, size_t count) {
    uint64_t distinct = shape->distinct;
    switch (shape->order) {
    case KEYS_SKEWED:
        return (uint64_t)pow((double)distinct + 1, random_fraction(&(uint64_t){seed + row})) - 1;
    case KEYS_ASCENDING:
        return row * distinct / count;
    case KEYS_DESCENDING:
        return (count - 1 - row) * distinct / count;
    case KEYS_IN_RUNS:
        return mixed(seed, row / (2 + (count >> (1 + shape->salt % 8)))) % distinct;
    case KEYS_IN_TURN:
        return row % distinct;
    default:
        return mixed(seed, row) % distinct;
    }
}

static bool holds_doubles(const rf_type *type) {
    return type->child_count ? holds_doubles(type->children[type->child_count - 1])
                             : type->kind == RF_DOUBLE;
}

static void fill_column(sampler *from, const table_shape *table, size_t index, rf_vector *column) {
    const column_shape *shape = from->shape;
    const column_shape *keys = shape->follows_first ? &table->columns[0] : shape;
    uint64_t halves = MAX(keys->halves_moved[0], MAX(keys->halves_moved[1], keys->halves_moved[2]));
    from->key_count = keys->distinct + halves * keys->distinct / 2;
    from->random = from->traits = mixed(shape->salt, index);
    choose_range(from, !holds_doubles(column->type),
                 keys->distinct == ALL_DISTINCT && table->part_rows[0] > 1000);
    size_t at = 0;
    for (size_t part = 0; part < PARTS; part++) {
        uint64_t seed = mixed(table->seed + part, shape->follows_first ? 0 : index);
        for (size_t row = 0; row < table->part_rows[part]; row++, at++) {
            from->key = sample_key(keys, seed, row, table->part_rows[part]) +
                        (uint64_t)keys->halves_moved[part] * keys->distinct / 2;
            from->random = mixed(from->key, from->traits);
            bool is_null = mixed(table->seed + index, at) % 8 < shape->null_eighths[part];
            rf_value value = is_null ? NULL_VALUE : sample_value(from, column->type);
            rf_put(column, at, &value);
        }
    }
}

rf_batch sample_rows(rf_arena *arena, const sample_call *call, const dictionary *known,
                     const table_shape *shape) {
    const rf_call *bound = &call->function->call;
    size_t count = shape_row_count(shape), varying = 0;
    rf_vector *columns = ARENA_ARRAY(arena, rf_vector, bound->argument_count);
    for (size_t i = 0; i < bound->argument_count; i++) {
        const rf_type *type = bound->argument_types[i];
        if (call->constants[i]) {
            columns[i] = vector_repeat(arena, type, call->constants[i], count);
            continue;
        }
        sampler from = {arena, call, known, .shape = &shape->columns[varying % SHAPED_COLUMNS]};
        // Among many columns with NULLs, hardly a row would be whole.
        column_shape without_nulls = *from.shape;
        memset(without_nulls.null_eighths, 0, PARTS);
        from.shape = varying < SHAPED_COLUMNS ? from.shape : &without_nulls;
        size_t item_size = type_is_nested(type) ? sizeof(rf_value) : 1;
        size_t room = (COLUMN_BYTES / (count + 1) + ROW_BYTES) / item_size;
        from.length = MIN(from.shape->length, room);
        columns[i] = vector_new_nullable(arena, type, count);
        fill_column(&from, shape, varying++, &columns[i]);
        vector_drop_unused_nulls(&columns[i], count);
    }
    return (rf_batch){columns, bound->argument_count, count, 0};
}
