// Faults hide at limits, so sizes are often drawn next to the numbers that the function knows.
#include "udaf/check/shapes.h"

#include <math.h>

enum { GENERIC_ROWS = 32 };

// Each power of two is as likely as any other.
static uint64_t spread_between(uint64_t *random, uint64_t least, uint64_t most) {
    double ratio = ((double)most + 2) / ((double)least + 1);
    uint64_t drawn = (uint64_t)(((double)least + 1) * pow(ratio, random_fraction(random))) - 1;
    return MIN(MAX(drawn, least), most);
}

// A number that the function compares with or was given, or else a power of two, give or take one.
static uint64_t draw_limit(const shaper *how, uint64_t least, uint64_t most) {
    uint64_t *random = how->random;
    const rf_call *call = &how->call->function->call;
    size_t known = how->known->number_count, seen = 0;
    double limit = exp2(floor(log2((double)spread_between(random, least, most) + 1)));
    bool takes_power = one_in(random, 4);
    for (size_t i = 0; !takes_power && i < known + call->argument_count; i++) {
        double number = i < known ? how->known->numbers[i] : 0;
        if (i >= known && how->call->constants[i - known] &&
            call->argument_types[i - known]->kind == RF_BIGINT)
            number = (double)how->call->constants[i - known]->bigint *
                     PICK(random, (const int[]){1, 1, 1, 2});
        if (number >= (double)MAX(least, 2) && number <= (double)most && one_in(random, ++seen))
            limit = number;
    }
    uint64_t drawn = (uint64_t)limit + (uint64_t)PICK(random, (const int[]){-1, 0, 0, 1, 1, 2});
    return MIN(MAX(drawn, least), most);
}

void shape_draw_parts(const shaper *how, size_t part_rows[PARTS]) {
    uint64_t *random = how->random;
    size_t least = how->least_rows, most = how->most_rows;
    size_t total =
        one_in(random, 3) ? draw_limit(how, least, most) : spread_between(random, least, most);
    size_t first = total / 2, second = total / 4;
    switch (how->is_thorough ? 5 : random_below(random, 6)) {
    case 0:
        first = second = total / 3;
        break;
    case 1: // lopsided
        first = spread_between(random, 0, total);
        first = one_in(random, 2) ? first : total - first;
        second = spread_between(random, 0, total - first);
        break;
    case 2: // a part, or two together, just reach a limit
        first = draw_limit(how, least / 3, most / 2);
        second = one_in(random, 2) ? first : spread_between(random, 0, first);
        total = first + second + spread_between(random, 0, first);
        total = MAX(least, MIN(most, total));
        if (one_in(random, 3))
            first -= MIN(first, second);
        break;
    case 3:
        first = random_below(random, total + 1);
        second = random_below(random, total - first + 1);
        break;
    default:
        break;
    }
    // An empty part would leave most laws untried.
    part_rows[0] = total < 2 ? total : MIN(MAX(first, 1), total - MIN(total - 1, 2));
    size_t left = total - part_rows[0];
    part_rows[1] = left < 2 ? left : MIN(MAX(second, 1), left - 1);
    part_rows[2] = left - part_rows[1];
}

static value_style draw_style(const shaper *how) {
    static const value_style often[] = {
        STYLE_SMALL,  STYLE_SMALL,  STYLE_COUNTING, STYLE_COUNTING, STYLE_COUNTING, STYLE_SMOOTH,
        STYLE_SMOOTH, STYLE_SMOOTH, STYLE_CLUSTERS, STYLE_CLUSTERS, STYLE_WIDE,     STYLE_WIDE,
        STYLE_BOUNDS, STYLE_BOUNDS, STYLE_HUGE,     STYLE_EXTREME,  STYLE_EXTREME};
    for (;;) {
        value_style style = PICK(how->random, often);
        if (how->styles >> style & 1)
            return style;
    }
}

static uint32_t draw_distinct(const shaper *how, size_t rows) {
    switch (random_below(how->random, 6)) {
    case 0:
        return 1 + (uint32_t)random_below(how->random, 4);
    case 1:
        return (uint32_t)draw_limit(how, 1, rows + 1);
    case 2:
        return (uint32_t)spread_between(how->random, 1, 4 * rows + 1);
    case 3:
        return (uint32_t)spread_between(how->random, rows / 8 + 1, 2 * rows + 1);
    default:
        return ALL_DISTINCT;
    }
}

enum {
    TRAIT_STYLE,
    TRAIT_ORDER,
    TRAIT_DISTINCT,
    TRAIT_MOVES,
    TRAIT_NULLS,
    TRAIT_LENGTH,
    TRAIT_SALT
};

static void draw_trait(const shaper *how, size_t rows, int trait, column_shape *column) {
    uint64_t *random = how->random;
    bool is_special = one_in(random, 3);
    switch (trait) {
    case TRAIT_STYLE:
        column->style = draw_style(how);
        break;
    case TRAIT_ORDER:
        column->order = one_in(random, 3) ? KEYS_RANDOM : random_below(random, KEY_ORDER_COUNT);
        column->follows_first = one_in(random, 6);
        break;
    case TRAIT_DISTINCT:
        column->distinct = draw_distinct(how, rows);
        break;
    case TRAIT_MOVES:
        for (size_t part = 0; part < PARTS; part++)
            column->halves_moved[part] =
                is_special ? PICK(random, (const uint8_t[]){0, 1, 2, 4, 40}) : 0;
        break;
    case TRAIT_NULLS:
        for (size_t part = 0; part < PARTS; part++)
            column->null_eighths[part] =
                is_special ? PICK(random, (const uint8_t[]){0, 1, 1, 1, 4, 8}) : 0;
        break;
    case TRAIT_LENGTH:
        column->length = is_special || how->styles == SMALL_STYLES ? 0
                         : one_in(random, 12)                      ? 1 << 16
                                              : (uint32_t)draw_limit(how, 2, 1100);
        break;
    default:
        column->salt = random_next(random);
    }
}

static void make_generic(column_shape *column) {
    *column = (column_shape){STYLE_SMOOTH,
                             KEYS_RANDOM,
                             ALL_DISTINCT,
                             {0, column->halves_moved[1] % 3, column->halves_moved[2] % 3},
                             .length = column->length,
                             .salt = column->salt};
}

table_shape shape_draw(const shaper *how) {
    table_shape shape = {.seed = random_next(how->random)};
    shape_draw_parts(how, shape.part_rows);
    bool is_generic =
        how->styles >> STYLE_SMOOTH & 1 && (how->is_thorough || one_in(how->random, 4));
    for (size_t i = 0; i < SHAPED_COLUMNS; i++) {
        for (int trait = 0; trait <= TRAIT_SALT; trait++)
            draw_trait(how, shape_row_count(&shape), trait, &shape.columns[i]);
        if (is_generic)
            make_generic(&shape.columns[i]);
    }
    return shape;
}

static size_t shaped_column_count(const sample_call *call) {
    size_t varying = 0;
    for (size_t i = 0; i < call->function->call.argument_count; i++)
        varying += !call->constants[i];
    return MIN(varying, SHAPED_COLUMNS);
}

table_shape shape_vary(const shaper *how, table_shape shape) {
    uint64_t *random = how->random;
    size_t rows = shape_row_count(&shape), *part = &shape.part_rows[random_below(random, PARTS)];
    shape.seed = random_next(random);
    if (rows < how->least_rows || rows > how->most_rows || one_in(random, 4))
        shape_draw_parts(how, shape.part_rows);
    else if (one_in(random, 4))
        *part += MIN(*part + 1, how->most_rows - rows);
    else if (one_in(random, 3))
        *part += rows < how->most_rows;
    else if (one_in(random, 2))
        *part -= *part > 1;
    size_t columns = MAX(shaped_column_count(how->call), 1);
    for (uint64_t changes = random_below(random, 3); changes > 0; changes--)
        draw_trait(how, shape_row_count(&shape), (int)random_below(random, TRAIT_SALT + 1),
                   &shape.columns[random_below(random, columns)]);
    for (size_t i = 0; i < SHAPED_COLUMNS; i++)
        if (!(how->styles >> shape.columns[i].style & 1))
            shape.columns[i].style = draw_style(how);
    return shape;
}

uint64_t shape_draw_copies(const shaper *how, size_t rows, uint64_t most_total) {
    uint64_t *random = how->random;
    uint64_t limit =
        UINT64_C(1) << PICK(random, (const int[]){8, 15, 16, 24, 31, 32, 32, 32, 33, 34});
    if (one_in(random, 3))
        limit = draw_limit(how, 256, UINT64_C(1) << 34);
    // The count of all rows passes the limit, or that of each.
    uint64_t copies = rows < 8 && one_in(random, 2) ? limit : (limit + rows - 1) / rows;
    return MAX(MIN(copies, most_total / rows), 2);
}

value_class shape_values(const table_shape *shape, const sample_call *call) {
    bool is_small = true, is_generic = shape_row_count(shape) >= GENERIC_ROWS;
    for (size_t i = 0; i < shaped_column_count(call); i++) {
        const column_shape *column = &shape->columns[i];
        if (column->style == STYLE_HUGE)
            return VALUES_HARSH;
        is_small &= column->style == STYLE_SMALL;
        is_generic &= column->style == STYLE_SMOOTH && column->order == KEYS_RANDOM &&
                      column->distinct == ALL_DISTINCT && !column->follows_first;
        for (size_t part = 0; part < PARTS; part++)
            is_generic &= column->null_eighths[part] == 0 && column->halves_moved[part] <= 2;
    }
    return is_small ? VALUES_SMALL : is_generic ? VALUES_GENERIC : VALUES_ANY;
}
