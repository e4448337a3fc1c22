// The aggregate behind nth_value, and behind lag and lead with IGNORE NULLS.
#pragma once

#include "udaf/function/registry.h"

// nth(value, n) is the value in the nth row, counted from the last if n is negative.
extern const function_entry nth_aggregate;
