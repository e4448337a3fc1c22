#include "udaf/value/calendar.h"

// Well inside the calendar's shift, and beyond the years that a TIMESTAMP reaches.
enum { FARTHEST_YEAR = 1000000 };

bool date_make(rf_civil_date civil, int64_t *date) {
    if (civil.year < -FARTHEST_YEAR || civil.year > FARTHEST_YEAR || civil.month < 1 ||
        civil.month > 12 || civil.day < 1 || civil.day > days_in_month(civil.year, civil.month))
        return false;
    *date = date_from_civil(civil);
    return true;
}

int64_t date_add_months(int64_t date, int64_t months) {
    rf_civil_date civil = date_to_civil(date);
    int64_t month_number = INT64_C(12) * civil.year + civil.month - 1 + months;
    int64_t year = floor_divide(month_number, 12);
    int month = (int)(month_number - 12 * year) + 1;
    return date_from_civil(
        (rf_civil_date){(int32_t)year, month, MIN(civil.day, days_in_month(year, month))});
}
