// Turns a plugin's C or C++ source into a shared library, with the system's compiler and a cache.
#pragma once

#include "udaf/base/bytes.h"
#include "udaf/base/error.h"

// Whether the name is that of a C or C++ file.
bool plugin_is_source(const char *path);

typedef enum {
    BUILD_FAST,   // the compiler's own messages go to stderr
    BUILD_TRACED, // for the checker: see probe.h
} build_kind;

// Fills the empty `library`.
MUST_CHECK rf_status plugin_compile(const char *path, build_kind kind, rf_bytes *library,
                                    rf_error *error);
