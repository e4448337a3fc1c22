// Rows that one query keeps for later ones, which must treat them as they would the query itself.
#pragma once

#include "jobs/sql/bind/context.h"

// The plan of a statement's result, which is noted in `binder->facts->kept` if that is asked for.
const plan *result_plan(binder *binder, const relation *result);
// For a PLAN_VALUES, which may be of a cached table.
relation relation_of_rows(binder *binder, const plan *rows);
