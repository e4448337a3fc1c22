#include "partition/plugin/plugin_format.h"

// "a, b" as "a", "b" and NULL.
static const char *const *split_list(rf_arena *arena, const char *list) {
    const char **names = NULL;
    size_t count = 0;
    while (list && *(list += strspn(list, ", ."))) {
        rf_text name = {list, strcspn(list, ", ")};
        ARENA_APPEND(arena, names, count, arena_text(arena, name).data);
        list += name.length;
    }
    ARENA_APPEND(arena, names, count, NULL);
    return names;
}

// This call cannot tell one reader from another, so the names are checked when a table is opened.
static rf_status accept_option(const table_option *option, rf_error *error) {
    (void)option, (void)error;
    return RF_OK;
}

static void write_details(rf_bytes *out, const input_table *table) {
    const plugin_details *details = table->details;
    bytes_write_u64(out, details->option_count);
    for (size_t i = 0; i < details->option_count; i++) {
        bytes_write_string(out, details->options[i].name);
        bytes_write_string(out, details->options[i].value);
    }
}

static void read_details(rf_cursor *in, input_table *table) {
    plugin_details *details = table->details = ARENA_NEW(&table->arena, plugin_details);
    details->option_count = cursor_u64(in);
    details->options = ARENA_ARRAY(&table->arena, table_option, details->option_count);
    for (size_t i = 0; i < details->option_count; i++) {
        details->options[i].name = cursor_string(in, &table->arena);
        details->options[i].value = cursor_string(in, &table->arena);
    }
}

rf_status plugin_format_add(const rf_reader *reader, uint64_t code_hash, bool keeps_namesake,
                            rf_error *error) {
    const table_format *namesake = table_format_named(reader->name);
    if (namesake && namesake->open != plugin_table_open)
        return error_set(error, "a reader cannot be called %s, as a built-in one is", reader->name);
    if (namesake && (keeps_namesake || ((const plugin_format *)namesake)->reader == reader))
        return RF_OK;
    rf_arena *arena = &current_context->arena;
    plugin_format *added = ARENA_NEW(arena, plugin_format);
    *added = (plugin_format){{.name = reader->name,
                              .extensions = split_list(arena, reader->extensions),
                              .check_option = accept_option,
                              .open = plugin_table_open,
                              .write_details = write_details,
                              .read_details = read_details,
                              .new_split_reader = plugin_new_split_reader,
                              .count_rows = plugin_count_rows},
                             reader,
                             code_hash,
                             arena_printf(arena, "read_%s", reader->name),
                             split_list(arena, reader->options),
                             current_context->readers};
    current_context->readers = added;
    return RF_OK;
}
