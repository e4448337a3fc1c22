// Reads a command's words against a table of its options, which also gives its help.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/base/error.h"

// A failure that is the command line's fault: exit status 2.
enum { STATUS_USAGE = 64 };
rf_status usage_error(rf_error *error, const char *format, ...) PRINTF_LIKE(2);

// A table of these ends with a zeroed one.
typedef struct {
    const char *name;       // "--output"
    const char *value_name; // "PATH"; NULL for a switch
    const char *help;       // NULL for an option that only tests use
    const char *short_name; // "-o"; may be NULL
} option_spec;

typedef struct {
    const char *name; // as in its option_spec
    const option_spec *spec;
    const char *value; // "" for a switch
} given_option;

typedef struct {
    given_option *options; // in the order given
    size_t option_count;
    const char **operands;
    size_t operand_count;
} arguments;

// `tables` and `words` end with NULL. Options and operands may come in any order, until "--".
MUST_CHECK rf_status arguments_parse(rf_arena *arena, const option_spec *const *tables,
                                     char *const *words, arguments *parsed, rf_error *error);
// The last value given, or NULL.
const char *arguments_value(const arguments *given, const char *name);
void options_print(const option_spec *table);
