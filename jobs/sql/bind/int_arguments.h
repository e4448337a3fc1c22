// Every whole number is a BIGINT here, but Spark's hashes tell an INT from a BIGINT.
#pragma once

#include "jobs/sql/bind/expression.h"

// Gives the type INT to each argument that Spark would compute as one.
void mark_int_arguments(rf_arena *arena, expression_list arguments);
