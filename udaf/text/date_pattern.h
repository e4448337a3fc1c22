// Spark's datetime patterns, such as "dd/MM/yyyy HH:mm".
#pragma once

#include "udaf/base/arena.h"
#include "udaf/base/bytes.h"
#include "udaf/base/error.h"

typedef struct date_pattern date_pattern;

MUST_CHECK rf_status date_pattern_compile(rf_arena *arena, rf_text pattern,
                                          const date_pattern **compiled, rf_error *error);
// An offset in the text is applied, so the timestamp is in UTC.
bool date_pattern_parse(const date_pattern *pattern, rf_text text, int64_t *timestamp);
void date_pattern_print(const date_pattern *pattern, int64_t timestamp, rf_bytes *out);
