// The paths of get_json_object, such as $.a[0]['b c'][*].
#pragma once

#include "udaf/json/syntax.h"

typedef struct json_step json_step;

// NULL if the text is no path. The steps point into it.
const json_step *json_path_compile(rf_arena *arena, rf_text text);
// Appends what the path finds in a checked value, as Spark writes it. False if it finds nothing.
bool json_path_append(const json_step *path, json_cursor at, rf_arena *scratch, rf_bytes *out);
