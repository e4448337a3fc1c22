// Reads a command's words against a table of its options.
#include "jobs/cli/arguments.h"

#include "udaf/base/suggest.h"

#include <stdio.h>

rf_status usage_error(rf_error *error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    error_vset(error, format, values);
    va_end(values);
    return STATUS_USAGE;
}

// SQL that opens with a `-- comment` is an operand, and so is "-".
static bool is_option(const char *word) {
    size_t name_length = strcspn(word, "=");
    return word[0] == '-' && word[1] && strcspn(word, " \t\r\n") >= name_length;
}

// `value` is set if the word holds it: --output=PATH, -n4.
static bool option_matches(const option_spec *option, const char *word, const char **value) {
    size_t length = strlen(option->name);
    if (has_prefix(word, option->name) && (!word[length] || word[length] == '=')) {
        *value = word[length] ? word + length + 1 : NULL;
        return true;
    }
    if (!option->short_name || strncmp(word, option->short_name, 2) != 0)
        return false;
    *value = word[2] ? word + 2 : NULL;
    return true;
}

static rf_status find_option(rf_arena *arena, const option_spec *const *tables, const char *word,
                             const option_spec **found, const char **value, rf_error *error) {
    suggestion nearest = {.wanted = arena_text(arena, (rf_text){word, strcspn(word, "=")}).data};
    for (; *tables; tables++) {
        for (*found = *tables; (*found)->name; ++*found) {
            if (option_matches(*found, word, value))
                return RF_OK;
            suggestion_offer(&nearest, (*found)->name);
        }
    }
    usage_error(error, "unknown option %s", nearest.wanted);
    if (nearest.best)
        error_hint(error, "did you mean %s?", nearest.best);
    return STATUS_USAGE;
}

rf_status arguments_parse(rf_arena *arena, const option_spec *const *tables, char *const *words,
                          arguments *parsed, rf_error *error) {
    *parsed = (arguments){0};
    for (bool options_ended = false; *words; words++) {
        if (options_ended || !is_option(*words)) {
            ARENA_APPEND(arena, parsed->operands, parsed->operand_count, *words);
            continue;
        }
        if (strcmp(*words, "--") == 0) {
            options_ended = true;
            continue;
        }
        const option_spec *option = NULL;
        const char *value = NULL;
        RF_TRY(find_option(arena, tables, *words, &option, &value, error));
        if (!option->value_name && value)
            return usage_error(error, "%s takes no value", option->name);
        if (!value)
            value = option->value_name ? *++words : "";
        if (!value)
            return usage_error(error, "%s needs a value: %s", option->name, option->value_name);
        ARENA_APPEND(arena, parsed->options, parsed->option_count,
                     (given_option){option->name, option, value});
    }
    return RF_OK;
}

const char *arguments_value(const arguments *given, const char *name) {
    for (size_t i = given->option_count; i-- > 0;)
        if (strcmp(given->options[i].name, name) == 0)
            return given->options[i].value;
    return NULL;
}

void options_print(const option_spec *table) {
    for (; table->name; table++) {
        char form[64];
        snprintf(form, sizeof form, "%s%s%s %s", table->short_name ? table->short_name : "  ",
                 table->short_name ? ", " : "  ", table->name,
                 table->value_name ? table->value_name : "");
        if (table->help)
            printf("  %-26s %s\n", form, table->help);
    }
}
