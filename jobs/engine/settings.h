// The settings of Spark, Hive and their kin that a script may bring along.
#pragma once

#include "udaf/base/error.h"

// Refuses a setting under which its engine would answer otherwise than Rankfold does, or might.
// A name that belongs to no engine passes.
MUST_CHECK rf_status setting_check(const char *name, const char *value, rf_error *error);
// Whether it tells its engine only how to do the work.
bool setting_is_tuning(const char *name);
