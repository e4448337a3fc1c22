// Loads plugins. Reading and loading are apart so that one rank can read for all of them.
#pragma once

#include "udaf/function/registry.h"

// Gives the bytes of a shared library. A `.c` file is compiled, or taken from the cache.
MUST_CHECK rf_status plugin_read(const char *path, rf_bytes *library, rf_error *error);

// It stays loaded for the life of the process.
typedef struct {
    const char *path; // for messages
    uint64_t content_hash;
    const function_entry *entries;
    size_t count;
} loaded_plugin;

// Checks the version and every declaration. The same bytes load once; other bytes never share code.
MUST_CHECK rf_status plugin_load(const char *path, rf_text library, const loaded_plugin **plugin,
                                 rf_error *error);

// The content_hash of the plugin that declares the function; 0 for a built-in.
uint64_t plugin_hash_of(const rf_function *function);
