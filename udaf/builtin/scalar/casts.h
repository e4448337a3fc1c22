// For functions that cast their argument to their result type.
#pragma once

#include "udaf/builtin/scalar/kernel.h"

rf_status bind_strict_cast(rf_call *call, const rf_value *const *constants);
rf_status bind_lenient_cast(rf_call *call, const rf_value *const *constants);
rf_status kernel_cast(rf_call *call, const rf_vector *arguments, size_t count, rf_vector *result);
