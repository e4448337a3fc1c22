// Loads a library from memory, so that no file has to exist on this rank's host.
#include "udaf/plugin/loader.h"

#include "udaf/base/files.h"
#include "udaf/function/host.h"
#include "udaf/function/signature.h"
#include "udaf/plugin/compile.h"
#include "udaf/plugin/readers.h"

#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>
#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#define HOW_TO_START "`rankfold new aggregate NAME` writes a plugin to start from"

static rf_arena forever;
static const loaded_plugin **loaded;
static size_t loaded_count;

static rf_status refuse_java(const char *path, rf_error *error) {
    error_set(error, "'%s' is a Java jar, and Rankfold has no JVM", path);
    return error_hint(error, "port the function to C and give the .c or .so file; " HOW_TO_START);
}

rf_status plugin_read(const char *path, rf_bytes *library, rf_error *error) {
    if (path_is_url(path)) {
        error_set(error, "cannot load '%s': a plugin must be a local .so, .c or .cpp file", path);
        return error_hint(error, "copy it to this machine, as with `hdfs dfs -get`, and give that "
                                 "path; Rankfold sends it to the other ranks itself");
    }
    if (plugin_is_source(path))
        return plugin_compile(path, BUILD_FAST, library, error);
    rf_status status = file_read(path, library, error);
    return status != RF_OK && path_has_suffix(path, ".jar") ? refuse_java(path, error) : status;
}

// dlopen crashes on a library that is cut short, so that is looked for first.
static rf_status check_format(const char *path, rf_text library, rf_error *error) {
    if (text_has_prefix(library, text_of("PK\3\4")) ||
        text_has_prefix(library, text_of("\xca\xfe\xba\xbe")) ||
        (path_has_suffix(path, ".jar") && !text_has_prefix(library, text_of(ELFMAG))))
        return refuse_java(path, error);
    Elf64_Ehdr header;
    if (!text_has_prefix(library, text_of(ELFMAG)) || library.length < sizeof header) {
        error_set(error, "'%s' is not a plugin: it is not a shared library", path);
        return error_hint(error, "give a .so file, or source named *.c or *.cpp; " HOW_TO_START);
    }
    memcpy(&header, library.data, sizeof header);
    if (header.e_ident[EI_CLASS] == ELFCLASS64 &&
        header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > library.length) {
        error_set(error, "the plugin '%s' is cut short", path);
        return error_hint(error, "build or copy it again");
    }
    return RF_OK;
}

// dlopen tells libraries apart by name, so each keeps its file descriptor open for good.
static rf_status open_library(loaded_plugin *plugin, rf_text library, rf_error *error) {
    const char *path = plugin->path;
    int fd = plugin->file = memfd_create("rankfold-plugin", MFD_CLOEXEC);
    if (fd < 0 || !fd_write(fd, library.data, library.length))
        return error_from_errno(error, "cannot load the plugin '%s'", path);
    const char *name = arena_printf(&forever, "/proc/self/fd/%d", fd);
    plugin->handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (plugin->handle)
        return RF_OK;
    const char *reason = dlerror();
    close(fd);
    if (has_prefix(reason, name))
        reason += strlen(name) + strlen(": ");
    error_set(error, "cannot load the plugin '%s': %s", path, reason);
    return error_hint(error, "build it for this machine, with all the libraries that it calls");
}

static rf_status find_declarations(loaded_plugin *made, rf_text library, const rf_plugin **plugin,
                                   rf_error *error) {
    const char *path = made->path;
    RF_TRY(open_library(made, library, error));
    void *symbol = dlsym(made->handle, "rankfold_plugin");
    const rf_plugin *(*entry)(void) = (const rf_plugin *(*)(void))symbol;
    static const rf_plugin no_functions = {RF_ABI_VERSION, sizeof(rf_function), 0, NULL};
    const rf_reader_list *(*readers)(void) =
        (const rf_reader_list *(*)(void))dlsym(made->handle, "rankfold_readers");
    if (readers && plugin_list_readers(&forever, readers(), made, error) != RF_OK)
        return error_prefix(error, "the plugin '%s': ", path);
    *plugin = entry ? entry() : readers ? &no_functions : NULL;
    if (!*plugin) {
        error_set(error, "'%s' is not a plugin: it has no rankfold_plugin symbol", path);
        return error_hint(error, "end its source with RF_PLUGIN(&your_function) or RF_READERS");
    }
    if ((*plugin)->abi_version != RF_ABI_VERSION) {
        error_set(error, "the plugin '%s' was built for ABI version %u, but this is version %d",
                  path, (*plugin)->abi_version, RF_ABI_VERSION);
        return error_hint(error,
                          "compile it against this Rankfold's rankfold.h, or load its .c file");
    }
    return RF_OK;
}

static const char *declaration_fault(const rf_function *function) {
    bool aggregates = function->update || function->merge || function->evaluate;
    if ((function->compute != NULL) + (function->generate != NULL) + aggregates != 1)
        return "needs exactly one of .compute (scalar), .generate (table) and .update (aggregate)";
    if (!function->returns && !function->bind)
        return "has no .returns";
    if (!aggregates)
        return function->agree ? "is no aggregate, so it cannot have .agree" : NULL;
    if (!function->update || !function->merge || !function->evaluate)
        return "is an aggregate, so it needs all of .update, .merge and .evaluate";
    if (!function->serialize != !function->deserialize)
        return "needs both .serialize and .deserialize, or neither";
    return function->buffer_size == 0 && !function->bind ? "has no .buffer_size" : NULL;
}

static rf_status check_declaration(rf_arena *arena, const rf_function *function, rf_error *error) {
    if (!function->name || !*function->name)
        return error_set(error, "a function has no .name");
    const char *fault = declaration_fault(function);
    if (fault)
        return error_set(error, "%s %s", function->name, fault);
    signature parsed;
    return signature_parse(arena, function, &parsed, error);
}

rf_status plugin_describe(rf_arena *arena, const rf_plugin *declared, loaded_plugin *plugin,
                          rf_error *error) {
    size_t count = plugin->function_count = declared->function_count;
    plugin_function *functions = ARENA_ARRAY(arena, plugin_function, count);
    const function_set **sets = ARENA_ARRAY(arena, const function_set *, count);
    plugin->functions = functions;
    for (size_t i = 0; i < count; i++) {
        // A plugin built against an earlier header has a shorter rf_function.
        memcpy(&functions[i].function, declared->functions[i],
               MIN(declared->function_size, sizeof(rf_function)));
        functions[i].plugin = plugin;
        RF_TRY(check_declaration(arena, &functions[i].function, error));
        const rf_function *previous = &functions[i - (i > 0)].function;
        if (!functions[i].function.aliases &&
            strcmp(previous->name, functions[i].function.name) == 0)
            functions[i].function.aliases = previous->aliases;
        sets[i] = arena_copy(arena, &(function_set){NULL, &functions[i].function, 1},
                             sizeof(function_set));
    }
    function_entry *entries = function_entries(arena, sets, count, &plugin->count);
    plugin->entries = entries;
    for (function_entry *entry = entries; entry < entries + plugin->count; entry++) {
        entry->resource = plugin->path;
        for (size_t i = 1; i < entry->count; i++)
            if (function_kind_of(entry->overloads[i]) != function_kind_of(entry->overloads[0]))
                return error_set(error, "the overloads of %s are not all of one kind", entry->name);
    }
    return RF_OK;
}

static rf_status load_once(const char *path, rf_text library, const loaded_plugin **plugin,
                           rf_error *error) {
    uint64_t hash = XXH3_64bits(library.data, library.length);
    for (size_t i = 0; i < loaded_count; i++) {
        *plugin = loaded[i];
        if (loaded[i]->content_hash == hash)
            return RF_OK;
    }
    RF_TRY(check_format(path, library, error));
    loaded_plugin *made = ARENA_NEW(&forever, loaded_plugin);
    *made = (loaded_plugin){.path = arena_string(&forever, path), .content_hash = hash};
    const rf_plugin *declared = NULL;
    current_context->running = (running_callback){made->path, "loading"};
    rf_status status = find_declarations(made, library, &declared, error);
    if (status == RF_OK && plugin_describe(&forever, declared, made, error) != RF_OK)
        status = error_prefix(error, "the plugin '%s': ", path);
    current_context->running = (running_callback){0};
    RF_TRY(status);
    ARENA_APPEND(&forever, loaded, loaded_count, made);
    *plugin = made;
    return RF_OK;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // engines may be on several threads

bool plugin_any_is_loaded(void) {
    pthread_mutex_lock(&lock);
    bool any = loaded_count > 0;
    pthread_mutex_unlock(&lock);
    return any;
}

// A library belongs to the process, and so does what describes it.
rf_status plugin_load(const char *path, rf_text library, const loaded_plugin **plugin,
                      rf_error *error) {
    current_context->needs_child |= current_context->refuses_plugins;
    if (current_context->refuses_plugins)
        return error_set(error, "the plugin '%s' may not be loaded in this process", path);
    pthread_mutex_lock(&lock);
    engine_context *outer = context_enter(NULL);
    rf_status status = load_once(path, library, plugin, error);
    context_enter(outer);
    pthread_mutex_unlock(&lock);
    return status;
}
