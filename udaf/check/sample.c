// Makes up calls and rows.
#include "udaf/check/sample.h"

#include "udaf/base/random.h"
#include "udaf/function/cast.h"
#include "udaf/function/decimal.h"
#include "udaf/function/signature.h"
#include "udaf/value/calendar.h"

#include <float.h>
#include <math.h>

#define PICK(random, ...) ((__VA_ARGS__)[random_below(random, COUNT_OF((__VA_ARGS__)))])

enum { BIND_ATTEMPTS = 400, DAY_IN_2015 = 16600, DAYS_PER_YEAR = 365 };

typedef struct {
    rf_arena *arena;
    uint64_t *random;
    value_style style;
    const sample_call *call; // whose constants values gather around; may be NULL
    int64_t usual_day;
} sampler;

static bool one_in(sampler *from, uint64_t chances) {
    return random_below(from->random, chances) == 0;
}

static int64_t within(sampler *from, int64_t reach) {
    return (int64_t)random_below(from->random, 2 * (uint64_t)reach + 1) - reach;
}

// One of the call's constants, as a number: in days for a date or time, if `of_time`.
static bool pick_anchor(sampler *from, bool of_time, double *anchor) {
    size_t seen = 0;
    for (size_t i = 0; from->call && i < from->call->function->call.argument_count; i++) {
        const rf_value *constant = from->call->constants[i];
        rf_kind kind = from->call->function->call.argument_types[i]->kind;
        bool suits = of_time ? kind == RF_DATE || kind == RF_TIMESTAMP
                             : kind == RF_BIGINT || kind == RF_DOUBLE;
        if (!constant || constant->is_null || !suits)
            continue;
        double number = kind == RF_DOUBLE ? constant->real : (double)constant->bigint;
        if (fabs(number) < 0x1p60 && one_in(from, ++seen))
            *anchor = kind == RF_TIMESTAMP ? floor(number / MICROS_PER_DAY) : number;
    }
    return seen > 0;
}

// A constant, a step to either side of one, or a point between two.
static bool near_anchor(sampler *from, bool of_time, double step, double *number) {
    double other = 0;
    if (!pick_anchor(from, of_time, number) || !pick_anchor(from, of_time, &other))
        return false;
    if (other == *number || one_in(from, 3))
        *number += step * (double)within(from, 2);
    else
        *number += step * floor((other - *number) / step * random_fraction(from->random));
    return true;
}

static double sample_number(sampler *from, double step) {
    double number = 0;
    if (from->style == STYLE_ROUGH) {
        double size = 1 + random_fraction(from->random);
        return ldexp(
            size, (int)(step == 1 ? 6 + within(from, 6) : within(from, one_in(from, 2) ? 6 : 70)));
    }
    if (one_in(from, 2) && near_anchor(from, false, step, &number))
        return number;
    if (from->style == STYLE_FEW)
        return (double)within(from, 2);
    return one_in(from, 2) ? (double)within(from, 9) : step * (double)within(from, 400);
}

// Periods are often compared with those a week, a month or a year away.
static int64_t sample_day(sampler *from) {
    double day = 0;
    if (one_in(from, 8) || !near_anchor(from, true, 1, &day))
        return from->usual_day + within(from, from->style == STYLE_FEW ? 1 : 3 * DAYS_PER_YEAR);
    int64_t shift =
        PICK(from->random, (const int[]){0, 0, 0, 0, 0, -365, -365, -365, -366, 365, -30, -7});
    return (int64_t)day + shift;
}

static rf_text sample_text(sampler *from) {
    for (size_t i = 0; from->call && i < from->call->function->call.argument_count; i++) {
        const rf_value *constant = from->call->constants[i];
        if (constant && !constant->is_null && one_in(from, 3) &&
            from->call->function->call.argument_types[i]->kind == RF_STRING)
            return constant->text;
    }
    static const char *const texts[] = {
        "a",          "b",   "",   "A",         "ab",
        "two words",  " x ", "12", "-3.5",      "2-12-1981",
        "2015-01-31", "a,b", "é",  "广州 天河", "a text that is much longer than sixteen bytes"};
    const char *text =
        texts[random_below(from->random, from->style == STYLE_FEW ? 3 : COUNT_OF(texts))];
    if (from->style == STYLE_ROUGH)
        return text_of(arena_printf(from->arena, "%s%d", text, (int)within(from, 9999)));
    return arena_text(from->arena, text_of(text));
}

static rf_value sample_value(sampler *from, const rf_type *type, bool may_be_null);

static rf_items sample_items(sampler *from, const rf_type *type) {
    size_t count = type->child_count;
    if (type->kind != RF_STRUCT)
        count *= random_below(from->random, type->kind == RF_MAP ? 2 : 4); // no key repeats
    rf_value *items = ARENA_ARRAY(from->arena, rf_value, count);
    for (size_t i = 0; i < count; i++)
        items[i] = sample_value(from, type_of_item(type, i), type->kind != RF_MAP || i % 2);
    return (rf_items){items, count};
}

static rf_value sample_value(sampler *from, const rf_type *type, bool may_be_null) {
    if (type->kind == RF_NULL || (may_be_null && one_in(from, 8)))
        return NULL_VALUE;
    bool is_extreme = from->style == STYLE_EXTREME && one_in(from, 3);
    switch (type->kind) {
    case RF_BOOLEAN:
        return (rf_value){.boolean = one_in(from, 2)};
    case RF_DOUBLE:
        return (rf_value){
            .real = is_extreme ? PICK(from->random,
                                      (const double[]){NAN, INFINITY, -INFINITY, -0.0, 0.0, DBL_MAX,
                                                       -DBL_MAX, DBL_TRUE_MIN, 1e200, 1e-200})
                               : sample_number(from, 0.25)};
    case RF_DECIMAL: {
        rf_int128 largest = decimal_power(type->precision) - 1;
        return (rf_value){.decimal = is_extreme ? within(from, 1) * largest
                                                : (int64_t)sample_number(from, 1) % (largest + 1)};
    }
    case RF_STRING:
        return (rf_value){.text = sample_text(from)};
    case RF_DATE:
        return (rf_value){.bigint = sample_day(from)};
    case RF_TIMESTAMP: {
        int64_t day = sample_day(from), hour = (int64_t)random_below(from->random, 24);
        return (rf_value){.bigint = day * MICROS_PER_DAY + hour * (MICROS_PER_DAY / 24)};
    }
    default:
        if (type_is_nested(type))
            return (rf_value){.items = sample_items(from, type)};
        if (is_extreme && type->kind == RF_BIGINT)
            return (rf_value){
                .bigint = PICK(from->random,
                               (const int64_t[]){INT64_MAX, INT64_MIN, INT32_MAX, (1 << 30) - 1})};
        return (rf_value){.bigint = (int64_t)sample_number(from, 1)};
    }
}

rf_batch sample_rows(rf_arena *arena, const sample_call *call, value_style style, size_t count,
                     uint64_t *random) {
    sampler from = {arena, random, style, call, DAY_IN_2015};
    from.usual_day += (int64_t)random_below(random, 3) * 4 * DAYS_PER_YEAR;
    const rf_call *bound = &call->function->call;
    rf_vector *columns = ARENA_ARRAY(arena, rf_vector, bound->argument_count);
    for (size_t i = 0; i < bound->argument_count; i++) {
        columns[i] = vector_new_nullable(arena, bound->argument_types[i], count);
        for (size_t row = 0; row < count; row++) {
            rf_value value = call->constants[i] ? *call->constants[i]
                                                : sample_value(&from, columns[i].type, true);
            rf_put(&columns[i], row, &value);
        }
    }
    return (rf_batch){columns, bound->argument_count, count, 0};
}

static const rf_type *sample_type(sampler *from, const type_pattern *pattern,
                                  const rf_type *common) {
    const rf_type *bigint = type_of(RF_BIGINT), *string = type_of(RF_STRING);
    const rf_type *types[] = {
        bigint,
        type_of(RF_DOUBLE),
        string,
        type_of(RF_DATE),
        type_of(RF_BOOLEAN),
        type_decimal(one_in(from, 2) ? 9 : DECIMAL_MAX_PRECISION, 2),
        type_array(from->arena, string),
        type_struct(from->arena, (rf_column[]){{"n", bigint}, {"s", string}}, 2),
        type_map(from->arena, string, bigint)};
    if (pattern->form == PATTERN_EXACT)
        return pattern->type;
    if (pattern->form == PATTERN_T || pattern->form == PATTERN_ARRAY_OF_T)
        return pattern->form == PATTERN_T ? common : type_array(from->arena, common);
    for (size_t i = 0; pattern->form == PATTERN_KIND && i < COUNT_OF(types); i++)
        if (types[i]->kind == pattern->kind)
            return types[i];
    return types[random_below(from->random, COUNT_OF(types) - 1)]; // a MAP has no order
}

// Counts, fractions and bounds, as people give them.
static rf_value sample_constant(sampler *from, const rf_type *type) {
    if (type->kind == RF_BIGINT)
        return (rf_value){.bigint =
                              PICK(from->random, (const int[]){0, 1, 2, 2, 3, 3, 5, 10, 100, -1})};
    if (type->kind == RF_DOUBLE)
        return (rf_value){.real = PICK(from->random, (const double[]){0, 0.03125, 0.25, 0.5, 0.75,
                                                                      1, 2, 10, 100, -5})};
    if (type->kind == RF_DATE)
        return (rf_value){.bigint = from->usual_day + within(from, DAYS_PER_YEAR / 2)};
    if (type->kind != RF_ARRAY)
        return sample_value(from, type, false);
    size_t count = 1 + random_below(from->random, 3);
    rf_value *items = ARENA_ARRAY(from->arena, rf_value, count);
    for (size_t i = 0; i < count; i++)
        items[i] = sample_constant(from, type->children[0]);
    return (rf_value){.items = {items, count}};
}

// Neighbouring constants of one type are most often the ends of a range.
static void order_ranges(function_argument *arguments, size_t count) {
    for (size_t i = 1; i < count; i++) {
        function_argument *low = &arguments[i - 1], *high = &arguments[i], swapped = *low;
        if (low->constant && high->constant && low->type == high->type &&
            value_compare(low->type, low->constant, high->constant) > 0) {
            *low = *high;
            *high = swapped;
        }
    }
}

static rf_status try_to_bind(sampler *from, const function_entry *entry, const signature *declared,
                             sample_call *call, rf_error *error) {
    size_t optional = declared->count - declared->required_count + declared->last_repeats;
    size_t count = declared->required_count + random_below(from->random, optional + 1);
    const rf_type *common = sample_type(from, &(type_pattern){.form = PATTERN_ANY}, NULL);
    function_argument *arguments = ARENA_ARRAY(from->arena, function_argument, count);
    for (size_t i = 0; i < count; i++) {
        const declared_argument *argument = signature_argument(declared, i);
        arguments[i].type = sample_type(from, &argument->pattern, common);
        if (argument->is_constant) {
            rf_value constant = sample_constant(from, arguments[i].type);
            arguments[i].constant = arena_copy(from->arena, &constant, sizeof constant);
        }
    }
    if (!one_in(from, 8))
        order_ranges(arguments, count);
    RF_TRY(function_bind(from->arena, entry, arguments, count, &call->function, error));
    const rf_value **constants = ARENA_ARRAY(from->arena, const rf_value *, count);
    call->constants = constants;
    for (size_t i = 0; i < count; i++) {
        if (!arguments[i].constant)
            continue;
        rf_value *cast = ARENA_NEW(from->arena, rf_value);
        constants[i] = cast;
        RF_TRY(cast_value(from->arena, arguments[i].type, arguments[i].constant,
                          call->function->call.argument_types[i], cast, error));
    }
    return RF_OK;
}

rf_status sample_bind(rf_arena *arena, const function_entry *entry, size_t overload,
                      uint64_t *random, sample_call *call, rf_error *error) {
    function_entry alone = *entry;
    alone.overloads += overload;
    alone.count = 1;
    signature declared;
    RF_TRY(signature_parse(arena, alone.overloads[0], &declared, error));
    sampler from = {arena, random, STYLE_ROUND, NULL, DAY_IN_2015};
    rf_status status = RF_FAILED;
    for (int attempt = 0; attempt < BIND_ATTEMPTS && status != RF_OK; attempt++)
        status = try_to_bind(&from, &alone, &declared, call, error);
    return status;
}
