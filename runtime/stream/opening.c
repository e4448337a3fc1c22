// The start of read_stream: its own options, and the wait for its first rows.
#include "runtime/stream/stream.h"

#include "udaf/base/context.h"
#include "udaf/base/files.h"
#include "udaf/base/suggest.h"

#include <strings.h>

static const char *const OWN_OPTIONS[] = {"follow", "lateness", "late_rows"};

bool stream_is_option(const char *name) {
    for (size_t i = 0; i < COUNT_OF(OWN_OPTIONS); i++)
        if (strcasecmp(name, OWN_OPTIONS[i]) == 0)
            return true;
    return false;
}

static rf_status check_file_option(const char *format, const table_option *option,
                                   rf_error *error) {
    if (table_check_option(format, option, error) == RF_OK)
        return RF_OK;
    suggestion nearest = {.wanted = option->name};
    for (size_t i = 0; i < COUNT_OF(OWN_OPTIONS); i++)
        suggestion_offer(&nearest, OWN_OPTIONS[i]);
    return nearest.best ? error_hint(error, "did you mean %s?", nearest.best) : RF_FAILED;
}

rf_status stream_configure(plan_stream *stream, const table_spec *spec, rf_arena *arena,
                           rf_error *error) {
    table_option *for_files = ARENA_ARRAY(arena, table_option, spec->option_count);
    stream->files = *spec;
    stream->files.options = for_files;
    stream->files.option_count = 0;
    for (const table_option *option = spec->options; option < spec->options + spec->option_count;
         option++) {
        if (!stream_is_option(option->name)) {
            RF_TRY(check_file_option(spec->format, option, error));
            for_files[stream->files.option_count++] = *option;
        } else if (strcasecmp(option->name, "late_rows") == 0) {
            stream->late_rows_path = path_join(arena, spec->base_folder, option->value);
        } else if (strcasecmp(option->name, "follow") == 0) {
            stream->follows = strcasecmp(option->value, "true") == 0;
            if (!stream->follows && strcasecmp(option->value, "false") != 0)
                return error_set(error, "follow is true or false, not '%s'", option->value);
        }
    }
    return RF_OK;
}

rf_status stream_open_source(const plan_stream *stream, const table_context *context,
                             input_table **source, rf_error *error) {
    table_context wanted = *context;
    wanted.is_stream = true;
    wanted.follows = stream->follows;
    interrupt_meaning usual = context_expect_interrupt(INTERRUPT_CANCELS);
    rf_status status = table_open(&stream->files, &wanted, source, error);
    bool was_interrupted = current_context->is_interrupted;
    context_expect_interrupt(usual);
    if (!was_interrupted)
        return status;
    table_free(*source);
    *source = NULL;
    return STATUS_ENOUGH;
}
