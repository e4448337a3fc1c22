// Casts that are written as functions, such as int(x).
#include "udaf/builtin/scalar/casts.h"

#include "udaf/function/cast.h"

static rf_status bind_cast(rf_call *call, cast_mode mode) {
    const bound_function *cast;
    RF_TRY(cast_bind(call_arena(call), call->argument_types[0], call->result_type, mode, &cast,
                     call_error(call)));
    call->settings = (void *)cast;
    return RF_OK;
}

rf_status bind_strict_cast(rf_call *call, UNUSED const rf_value *const *constants) {
    return bind_cast(call, CAST_OR_FAIL);
}
rf_status bind_lenient_cast(rf_call *call, UNUSED const rf_value *const *constants) {
    return bind_cast(call, CAST_OR_NULL);
}

rf_status kernel_cast(rf_call *call, const rf_vector *arguments, size_t count, rf_vector *result) {
    const bound_function *cast = call->settings;
    call->settings = cast->call.settings;
    rf_status status = cast->function->compute(call, arguments, count, result);
    call->settings = (void *)cast;
    return status;
}

#define CAST(name, type, ...)                                                                      \
    FUNCTION(name, "value ANY", type, kernel_cast, "The same as CAST(value AS " type ").",         \
             __VA_ARGS__, .bind = bind_strict_cast)

static const rf_function functions[] = {
    CAST("boolean", "BOOLEAN", "boolean('yes') -> true"),
    CAST("bigint", "BIGINT", "bigint(-2.9) -> -2", .aliases = "int, smallint, tinyint"),
    CAST("double", "DOUBLE", "double('1e3') -> 1000.0", .aliases = "float"),
    CAST("decimal", "DECIMAL(10,0)", "decimal(2.5) -> 3"),
    CAST("string", "STRING", "string(1e7) -> 1.0E7"),
    CAST("binary", "BINARY", "binary('é') -> \\xC3\\xA9"),
    CAST("date", "DATE", "date('2016-12-31 23:00:00') -> 2016-12-31"),
    CAST("timestamp", "TIMESTAMP", "timestamp('2016-12-31') -> 2016-12-31 00:00:00"),
};
FUNCTION_SET(cast_functions, "Casts", functions);
