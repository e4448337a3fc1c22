// Window functions: the operator behind OVER.
#pragma once

#include "runtime/execution.h"

COLLECTIVE MUST_CHECK rf_status over_run(execution *run, const plan *node, row_sink *out);
