// What a split's statistics say of a condition.
#pragma once

#include "partition/format.h"
#include "runtime/plan/expression.h"

// False only if no row within the bounds, one for each of the condition's columns, makes it true.
bool condition_may_hold(const expression *condition, const column_bounds *columns, rf_arena *arena);
