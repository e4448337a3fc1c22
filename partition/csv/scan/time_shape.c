// Finds out whether a date_format or timestamp_format is one that the vector decoder can read.
#include "partition/csv/scan/time_shape.h"

#include "udaf/value/calendar.h"

#include <stdio.h>

// The two differ in every digit, and between them catch a swapped day and month, a 12-hour clock
// and a short year.
static const struct {
    rf_civil_date date;
    int hour, minute, second;
} probes[] = {{{1987, 11, 23}, 14, 56, 39}, {{0, 2, 5}, 0, 7, 8}};

static bool reads_probes(const csv_spelling *spelling, const csv_column *column, time_shape shape) {
    bool is_date = column->type->kind == RF_DATE;
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        static const char *const formats[] = {
            [DATE_ORDER_NONE] = "%1$04d%4$c%2$02d%4$c%3$02d %5$02d:%6$02d:%7$02d",
            [DATE_ORDER_DAY_FIRST] = "%3$02d%4$c%2$02d%4$c%1$04d %5$02d:%6$02d:%7$02d",
            [DATE_ORDER_MONTH_FIRST] = "%2$02d%4$c%3$02d%4$c%1$04d %5$02d:%6$02d:%7$02d"};
        rf_civil_date date = probes[i].date;
        char text[TIME_LENGTH + READ_PADDING] = "";
        snprintf(text, sizeof text, formats[shape.order], date.year, date.month, date.day,
                 shape.mark, probes[i].hour, probes[i].minute, probes[i].second);
        int64_t seconds = (probes[i].hour * 60 + probes[i].minute) * 60 + probes[i].second;
        int64_t days = date_from_civil(date);
        csv_field field = {.text = {text, is_date ? DATE_LENGTH : TIME_LENGTH}};
        rf_value value;
        if (!csv_decode_field(spelling, column, field, &value) ||
            value.bigint != (is_date ? days : days * MICROS_PER_DAY + seconds * MICROS_PER_SECOND))
            return false;
    }
    return true;
}

time_shape time_shape_of(const csv_spelling *spelling, const csv_column *column) {
    rf_kind kind = column->type->kind;
    if (!(kind == RF_DATE && spelling->date_format) &&
        !(kind == RF_TIMESTAMP && (spelling->date_format || spelling->timestamp_format)))
        return (time_shape){.order = column->order};
    for (date_order order = DATE_ORDER_NONE; order <= DATE_ORDER_MONTH_FIRST; order++) {
        for (const char *mark = "/-."; *mark; mark++) {
            time_shape shape = {.order = order, .mark = *mark};
            if (reads_probes(spelling, column, shape))
                return shape;
        }
    }
    return (time_shape){.is_unknown = true};
}
