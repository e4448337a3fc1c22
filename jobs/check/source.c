// Finds a function's source, and builds it for tracing.
#include "jobs/check/source.h"

#include "udaf/base/files.h"
#include "udaf/plugin/compile.h"

#include <dlfcn.h>
#include <unistd.h>
#include <xxhash.h>

enum { LONGEST_WORD = 24, MOST_WORDS = 200 };

const char *source_of(const bound_function *bound) {
    const loaded_plugin *plugin = plugin_of(bound);
    if (!plugin || !plugin_is_source(plugin->path) || access(plugin->path, R_OK) != 0)
        return NULL;
    rf_bytes library = {0};
    rf_error ignored;
    bool is_current = plugin_compile(plugin->path, BUILD_FAST, &library, &ignored) == RF_OK &&
                      XXH3_64bits(library.data, library.size) == plugin->content_hash;
    bytes_release(&library);
    return is_current ? plugin->path : NULL;
}

void source_add_words(rf_arena *arena, const char *path, dictionary *known) {
    rf_bytes source = {0};
    rf_error ignored;
    rf_text *words = NULL;
    const char *next = file_read(path, &source, &ignored) == RF_OK ? bytes_string(&source) : "";
    while ((next = strchr(next, '"')) && known->word_count < MOST_WORDS) {
        rf_text word = {next + 1, strcspn(next + 1, "\"\\\n")};
        next = word.data + word.length;
        if (*next == '"' && word.length <= LONGEST_WORD)
            ARENA_APPEND(arena, words, known->word_count, arena_text(arena, word));
        next += *next != '\0';
    }
    known->words = words;
    bytes_release(&source);
}

static void stop_listening(void *probe) { ((plugin_probe *)probe)->listener = NULL; }

rf_status source_trace(rf_arena *arena, const bound_function *bound, coverage *traces,
                       traced_build *traced, rf_error *error) {
    const loaded_plugin *fast = plugin_of(bound), *plugin = NULL;
    rf_bytes library = {0};
    rf_status status = plugin_compile(fast->path, BUILD_TRACED, &library, error);
    if (status == RF_OK)
        status = plugin_load(fast->path, bytes_text(&library), &plugin, error);
    bytes_release(&library);
    RF_TRY(status);
    plugin_probe *probe = dlsym(plugin->handle, PROBE_SYMBOL);
    Dl_info place;
    if (!probe || !dladdr(probe, &place) || plugin->function_count != fast->function_count)
        return error_set(error, "its traced build is not like the other");
    traces->base = (uintptr_t)place.dli_fbase;
    coverage_listen(traces, probe);
    arena_defer(arena, stop_listening, probe);
    size_t index = (size_t)((const plugin_function *)bound->function - fast->functions);
    *traced = (traced_build){&plugin->functions[index].function,
                             arena_printf(arena, "/proc/%d/fd/%d", getpid(), plugin->file)};
    return RF_OK;
}
