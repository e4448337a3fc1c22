// Calls of read_csv and its like: from their arguments to a table's paths and options.
#include "jobs/sql/bind/expression.h"
#include "partition/format.h"
#include "udaf/text/print.h"

#include <inttypes.h>

// NULL unless the function is read_FORMAT.
static const char *format_read_by(const char *function) {
    static const char prefix[] = "read_";
    const table_format *format =
        name_has_prefix(function, prefix) ? table_format_named(function + strlen(prefix)) : NULL;
    return format ? format->name : NULL;
}

static bool is_stream_reader(const ast_expression *call) {
    return same_name(call->text, "read_stream") || same_name(call->text, "random_stream");
}

bool is_reader(const ast_expression *call) {
    return format_read_by(call->text) || same_name(call->text, "read_files") ||
           is_stream_reader(call);
}

static const char *text_of_value(rf_arena *arena, const rf_type *type, const rf_value *value) {
    if (type->kind == RF_DURATION)
        return arena_printf(arena, "%" PRId64 " microseconds", value->bigint);
    rf_bytes text = {0};
    print_value(&text, type, value);
    return bytes_keep(&text, arena);
}

// A path, or an array of them.
static rf_status add_paths(binder *binder, const ast_expression *node, ast_words *paths) {
    if (node->kind == AST_OPERATOR && same_name(node->text, "="))
        return refuse(binder, node->span, "an option takes =>, not =", "write header => true");
    const expression *value;
    RF_TRY(bind_constant(binder, node, "a path", &value));
    bool is_array = value->type->kind == RF_ARRAY;
    const rf_type *type = is_array ? value->type->children[0] : value->type;
    rf_items items = is_array ? value->constant.items : (rf_items){&value->constant, 1};
    for (size_t i = 0; i < items.count; i++) {
        if (type->kind != RF_STRING || items.values[i].is_null)
            return refuse(binder, node->span, "a path must be a string",
                          "options go by name, as in header => false");
        ARENA_APPEND(binder->arena, paths->items, paths->count,
                     text_of_value(binder->arena, type, &items.values[i]));
    }
    return RF_OK;
}

static rf_status add_option(binder *binder, const ast_expression *node, bool is_stream,
                            const char **format, ast_properties *options) {
    const expression *value;
    RF_TRY(bind_constant(binder, node->operands.items[0], node->text, &value));
    table_option option = {node->text, text_of_value(binder->arena, value->type, &value->constant)};
    if (!*format && same_name(option.name, "format")) {
        *format = option.value;
        return RF_OK;
    }
    for (size_t i = 0; i < options->count; i++)
        if (same_name(options->items[i].name, option.name))
            return span_error(node->span, binder->error, "the option %s is given twice",
                              option.name);
    ARENA_APPEND(binder->arena, options->items, options->count, option);
    return is_stream
               ? RF_OK
               : located(binder, node->span, table_check_option(*format, &option, binder->error));
}

rf_status bind_reader(binder *binder, const ast_expression *call, relation *out) {
    bool is_stream = is_stream_reader(call);
    const char *format = format_read_by(call->text);
    ast_words paths = {0};
    ast_properties options = {0};
    for (size_t i = 0; i < call->operands.count; i++) {
        const ast_expression *argument = call->operands.items[i];
        RF_TRY(argument->kind == AST_NAMED
                   ? add_option(binder, argument, is_stream, &format, &options)
                   : add_paths(binder, argument, &paths));
    }
    if ((paths.count == 0) != same_name(call->text, "random_stream"))
        return span_error(call->span, binder->error,
                          paths.count ? "%s takes no path" : "%s needs a path", call->text);
    table_spec spec = {paths.items,
                       paths.count,
                       binder->base_folder,
                       options.items,
                       .option_count = options.count,
                       .format = format};
    return is_stream ? bind_stream(binder, &spec, out) : bind_files(binder, &spec, out);
}
