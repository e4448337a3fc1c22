// Turns a plugin's C source into a shared library, with the system's compiler and a cache.
#pragma once

#include "udaf/base/bytes.h"
#include "udaf/base/error.h"

// Fills the empty `library`. The compiler's own messages go to stderr.
MUST_CHECK rf_status plugin_compile(const char *path, rf_bytes *library, rf_error *error);
