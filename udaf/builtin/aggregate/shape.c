// skewness and kurtosis, from central moments that are merged by Pébay's formulas.
#include "udaf/builtin/aggregate/aggregate.h"

#include <math.h>

// The mean is kept as an offset from the first value, so that a large one loses no digits.
typedef struct {
    double count, origin, offset;
    double m2, m3, m4; // sums of powers of the deviations
} central_moments;

ALWAYS_INLINE void combine(central_moments *a, const central_moments *b) {
    if (a->count == 0 || b->count == 0) {
        *a = a->count == 0 ? *b : *a;
        return;
    }
    double count = a->count + b->count, pairs = a->count * b->count;
    double gap = (b->origin - a->origin) + (b->offset - a->offset), step = gap / count;
    double between = gap * step * pairs;
    a->m4 += b->m4 + between * step * step * (a->count * a->count - pairs + b->count * b->count) +
             6 * step * step * (a->count * a->count * b->m2 + b->count * b->count * a->m2) +
             4 * step * (a->count * b->m3 - b->count * a->m3);
    a->m3 += b->m3 + between * step * (a->count - b->count) +
             3 * step * (a->count * b->m2 - b->count * a->m2);
    a->m2 += b->m2 + between;
    a->offset += step * b->count;
    a->count = count;
}

static rf_status add_row(rf_call *call, void *buffer, rf_row row) {
    (void)call;
    double value = rf_double(row, 0);
    combine(buffer,
            &(central_moments){.count = 1, .origin = value, .m2 = isfinite(value) ? 0 : NAN});
    return RF_OK;
}
RF_UPDATE(update, add_row)

static rf_status merge(rf_call *call, void *into, const void *from) {
    (void)call;
    combine(into, from);
    return RF_OK;
}

static rf_status skewness(rf_call *call, void *buffer, rf_value *result) {
    (void)call;
    const central_moments *moments = buffer;
    result->is_null = moments->m2 == 0;
    result->real = sqrt(moments->count) * (moments->m3 / moments->m2) / sqrt(moments->m2);
    return RF_OK;
}

static rf_status kurtosis(rf_call *call, void *buffer, rf_value *result) {
    (void)call;
    const central_moments *moments = buffer;
    result->is_null = moments->m2 == 0;
    result->real = moments->count * (moments->m4 / moments->m2) / moments->m2 - 3;
    return RF_OK;
}

#define SHAPE(function, what)                                                                      \
    .name = #function, .arguments = "value DOUBLE", .returns = "DOUBLE",                           \
    .description = what "; NULL where all values are equal. Its last digits may differ between "   \
                        "rank counts.",                                                            \
    .buffer_size = sizeof(central_moments), .update = update, .merge = merge,                      \
    .evaluate = (function)

static const rf_function functions[] = {
    {SHAPE(skewness, "The population skewness"),
     .example = "SELECT round(skewness(x), 6) FROM VALUES (1), (2), (6) AS t(x) -> 0.59517"},
    {SHAPE(kurtosis, "The population's excess kurtosis"),
     .example = "SELECT round(kurtosis(x), 6) FROM VALUES (1), (2), (6) AS t(x) -> -1.5"},
};

AGGREGATE_SET(shape_functions, "Statistics", functions);
