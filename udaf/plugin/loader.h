// Loads plugins. Reading and loading are apart so that one rank can read for all of them.
#pragma once

#include "udaf/function/bind.h"
#include "udaf/include/rankfold_reader.h"

// Gives the bytes of a shared library. A source file is compiled, or taken from the cache.
MUST_CHECK rf_status plugin_read(const char *path, rf_bytes *library, rf_error *error);

typedef struct loaded_plugin loaded_plugin;

// Each overload of a plugin's entries is the first member of one of these.
typedef struct {
    rf_function function;
    const loaded_plugin *plugin;
} plugin_function;

// It stays loaded for the life of the process.
struct loaded_plugin {
    const char *path; // for messages
    uint64_t content_hash;
    const function_entry *entries;
    size_t count;
    const plugin_function *functions; // as declared
    size_t function_count;
    const rf_reader *readers;
    size_t reader_count;
    void *handle; // from dlopen
    int file;     // that holds the library
};

// Checks the version and every declaration. The same bytes load once; other bytes never share code.
MUST_CHECK rf_status plugin_load(const char *path, rf_text library, const loaded_plugin **plugin,
                                 rf_error *error);
// In this process, by any engine.
bool plugin_any_is_loaded(void);

// Checks the declarations, and fills in the functions and entries of a plugin that has its path.
MUST_CHECK rf_status plugin_describe(rf_arena *arena, const rf_plugin *declared,
                                     loaded_plugin *plugin, rf_error *error);

// The plugin that declares the function; NULL for a built-in.
static inline const loaded_plugin *plugin_of(const bound_function *bound) {
    return bound->is_plugin ? ((const plugin_function *)bound->function)->plugin : NULL;
}
