// The engine trusts a value to fit its type, so a plugin's is looked over first.
#include "udaf/function/result.h"

#include "udaf/function/decimal.h"
#include "udaf/function/host.h"
#include "udaf/value/calendar.h"

static rf_status check_value(rf_call *call, const rf_type *type, const rf_value *value);

static rf_status check_items(rf_call *call, const rf_type *type, rf_items items) {
    bool is_map = type->kind == RF_MAP;
    if (type->kind == RF_STRUCT ? items.count != type->child_count : is_map && items.count % 2)
        return rf_fail(call, "its result has an items.count of %zu, which no %s has", items.count,
                       type_name(call_arena(call), type));
    for (size_t i = 0; i < items.count; i++) {
        if (is_map && i % 2 == 0 && items.values[i].is_null)
            return rf_fail(call, "its result has a MAP with a NULL key");
        RF_TRY(check_value(call, type_of_item(type, i), &items.values[i]));
    }
    return RF_OK;
}

static rf_status check_value(rf_call *call, const rf_type *type, const rf_value *value) {
    if (value->is_null)
        return RF_OK;
    if (type->kind == RF_DECIMAL && !decimal_fits(value->decimal, type->precision))
        return rf_fail(call, "overflow: the result does not fit in %s",
                       type_name(call_arena(call), type));
    if (type->kind == RF_DATE && !date_fits(value->bigint))
        return rf_fail(call, "overflow: the result is out of the range of DATE");
    return type_is_nested(type) ? check_items(call, type, value->items) : RF_OK;
}

rf_status result_adopt(rf_call *call, rf_value *value) {
    RF_TRY(check_value(call, call->result_type, value));
    *value = value_copy(call_arena(call), call->result_type, value);
    return RF_OK;
}
