// The built-in scalar and table functions.
#pragma once

#include "udaf/function/registry.h"

// Ends with NULL.
extern const function_set *const scalar_function_sets[];
