// Java's regular expressions, compiled to machine code by PCRE2.
#include "udaf/builtin/regex/translate.h"
#include "udaf/builtin/scalar/nested.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

// The pattern is always the second argument. It is compiled again only when it changes.
typedef struct {
    rf_bytes source;
    bool is_literal; // the source is plain text, which a search finds faster
    bool is_machine_code;
    pcre2_code *code;
    translation translated;
    rf_arena arena; // of the translation
    rf_bytes cased_letters;
    pcre2_match_data *match;
    size_t *bounds;  // the start and end of each group in the last match
    size_t last_end; // for \G
    pcre2_jit_stack *stack;
    pcre2_match_context *context;
} regex;

static void release_code(regex *compiled) {
    pcre2_code_free(compiled->code);
    pcre2_match_data_free(compiled->match);
    compiled->code = NULL;
    compiled->match = NULL;
}

static void release_regex(void *data) {
    regex *compiled = data;
    release_code(compiled);
    pcre2_jit_stack_free(compiled->stack);
    pcre2_match_context_free(compiled->context);
    bytes_release(&compiled->source);
    bytes_release(&compiled->cased_letters);
    arena_release(&compiled->arena);
}

// ---- Callouts ----

static size_t previous_character(rf_text text, size_t at) {
    while (utf8_is_continuation(text.data[--at])) {
    }
    return at;
}

// To Java's \b, letters and digits of any script are part of a word, as are the accents on them.
static bool is_in_word(rf_text text, size_t at) {
    if (text.data[at] == '_')
        return true;
    for (;; at = previous_character(text, at)) {
        utf8proc_category_t category = utf8proc_category(utf8_decode(text_from(text, at)));
        if (category != UTF8PROC_CATEGORY_MN || at == 0)
            return category == UTF8PROC_CATEGORY_ND ||
                   (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO);
    }
}

static bool is_word_boundary(rf_text text, size_t at) {
    return (at > 0 && is_in_word(text, previous_character(text, at))) !=
           (at < text.length && is_in_word(text, at));
}

static bool follows_copy(rf_text text, size_t at, const size_t *group) {
    for (size_t end = group[1]; end > group[0];)
        if (at == 0 || ascii_lower(text.data[--at]) != ascii_lower(text.data[--end]))
            return false;
    return true;
}

// 0 lets the match go on.
static int answer_callout(pcre2_callout_block *asked, void *compiled) {
    rf_text text = {(const char *)asked->subject, asked->subject_length};
    size_t at = asked->current_position, number = asked->callout_number;
    if (number == CALLOUT_END_OF_LAST_MATCH)
        return at != ((const regex *)compiled)->last_end;
    if (number >= CALLOUT_SAME_AS_GROUP)
        return !follows_copy(text, at, &asked->offset_vector[2 * (number - CALLOUT_SAME_AS_GROUP)]);
    return is_word_boundary(text, at) != (number == CALLOUT_WORD_BOUNDARY);
}

// ---- Compiling ----

static rf_status regex_failed(rf_call *call, const regex *compiled, const char *what,
                              const char *reason) {
    rf_value source = {.text = bytes_text(&compiled->source)};
    return rf_fail(call, "the regular expression %s %s: %s",
                   shown_value(call, type_of(RF_STRING), &source), what, reason);
}

static rf_status pcre_failed(rf_call *call, const regex *compiled, const char *what, int problem) {
    PCRE2_UCHAR reason[200];
    pcre2_get_error_message(problem, reason, sizeof reason);
    return regex_failed(call, compiled, what, (const char *)reason);
}

static rf_status compile(rf_call *call, regex *compiled, rf_text source) {
    release_code(compiled);
    arena_reset(&compiled->arena);
    translation *java = &compiled->translated;
    *java = regex_translate(&compiled->arena, source, &compiled->cased_letters);
    if (java->is_valid_in_java)
        return regex_failed(call, compiled, "uses what is not supported", java->problem);
    if (java->problem)
        return with_hint(call, regex_failed(call, compiled, "is not valid", java->problem),
                         "in a SQL string, write each backslash twice: '\\\\d+'");
    int problem;
    size_t offset;
    compiled->code = pcre2_compile((PCRE2_SPTR)java->pattern.data, java->pattern.length, PCRE2_UTF,
                                   &problem, &offset, NULL);
    if (!compiled->code)
        return pcre_failed(call, compiled, "uses what is not supported", problem);
    compiled->is_machine_code = pcre2_jit_compile(compiled->code, PCRE2_JIT_COMPLETE) == 0;
    compiled->match = pcre2_match_data_create_from_pattern(compiled->code, NULL);
    compiled->bounds = pcre2_get_ovector_pointer(compiled->match);
    compiled->is_literal = strcspn(compiled->source.data, "\\^$.|?*+()[{") == source.length;
    return RF_OK;
}

static void prepare_regex(rf_call *call, regex *compiled) {
    compiled->stack = pcre2_jit_stack_create(32 * KIB, 16 * MIB, NULL);
    compiled->context = pcre2_match_context_create(NULL);
    pcre2_jit_stack_assign(compiled->context, NULL, compiled->stack);
    pcre2_set_callout(compiled->context, answer_callout, compiled);
    arena_defer(call_arena(call), release_regex, compiled);
}

BIND(bind_regex) {
    prepare_regex(call, NEW_SETTINGS(call, regex));
    return RF_OK;
}

// ---- Functions ----

// The matches in a row's text, one after another.
typedef struct {
    rf_call *call;
    regex *compiled;
    rf_text text;
    size_t from;
    rf_status status;
} search;

ALWAYS_INLINE search search_text(rf_call *call, regex *compiled, rf_text text, rf_text source) {
    bool is_stale = source_changed(&compiled->source, source) || !compiled->code;
    compiled->last_end = 0;
    return (search){call, compiled, text, 0, is_stale ? compile(call, compiled, source) : RF_OK};
}

ALWAYS_INLINE search search_row(rf_call *call, rf_row row) {
    return search_text(call, call->settings, rf_string(row, 0), rf_string(row, 1));
}

ALWAYS_INLINE bool next_match(search *state) {
    regex *compiled = state->compiled;
    rf_text text = state->text;
    if (state->status != RF_OK || state->from > text.length)
        return false;
    size_t *bounds = compiled->bounds;
    if (compiled->is_literal) {
        size_t found = text_find(text_from(text, state->from), bytes_text(&compiled->source));
        if (found == NOT_FOUND)
            return false;
        bounds[0] = state->from + found;
        bounds[1] = bounds[0] + compiled->source.size;
    } else {
        int outcome = (compiled->is_machine_code ? pcre2_jit_match : pcre2_match)(
            compiled->code, (PCRE2_SPTR)text.data, text.length, state->from, PCRE2_NO_UTF_CHECK,
            compiled->match, compiled->context);
        if (outcome < 0 && outcome != PCRE2_ERROR_NOMATCH)
            state->status = pcre_failed(state->call, compiled, "gave up on a value", outcome);
        if (outcome < 0)
            return false;
    }
    state->from = compiled->last_end = bounds[1];
    if (bounds[0] == bounds[1]) // as in Java, the search goes on after the next character
        state->from += MAX(utf8_offset(text_from(text, bounds[1]), 1), 1);
    return true;
}

// Empty where the group took no part.
static inline rf_text group_text(const search *state, size_t group) {
    const size_t *bounds = &state->compiled->bounds[2 * group];
    if (bounds[0] == PCRE2_UNSET)
        return (rf_text){state->text.data, 0};
    return (rf_text){state->text.data + bounds[0], bounds[1] - bounds[0]};
}

static rf_status check_group(const search *state, int64_t group) {
    if (LIKELY((uint64_t)group <= state->compiled->translated.group_count))
        return RF_OK;
    return with_hint(
        state->call,
        rf_fail(state->call, "the regular expression has no group %lld", (long long)group),
        "put brackets around the part that you want; group 0 is the whole match");
}

PER_ROW(regexp_like, bool) {
    search state = search_row(call, row);
    *out = next_match(&state);
    return state.status;
}

PER_ROW(regexp_count, int64_t) {
    search state = search_row(call, row);
    for (*out = 0; next_match(&state);)
        ++*out;
    return state.status;
}

PER_ROW(regexp_instr, int64_t) {
    search state = search_row(call, row);
    *out = next_match(&state)
               ? 1 + (int64_t)utf8_length((rf_text){state.text.data, state.compiled->bounds[0]})
               : 0;
    return state.status;
}

PER_ROW(regexp_substr, rf_text) {
    search state = search_row(call, row);
    bool found = next_match(&state) && (*out = group_text(&state, 0), out->length > 0);
    return found || state.status != RF_OK ? state.status : GIVES_NULL;
}

PER_ROW(regexp_extract, rf_text) {
    search state = search_row(call, row);
    int64_t group = optional_bigint(call, row, 2, 1);
    *out = (rf_text){state.text.data, 0};
    if (!next_match(&state))
        return state.status;
    RF_TRY(check_group(&state, group));
    *out = group_text(&state, group);
    return RF_OK;
}

ALWAYS_INLINE void append_item(rf_call *call, rf_items *items, rf_text text) {
    enum { FIRST_CAPACITY = 4 };
    if (items->count == 0)
        items->values = arena_allocate(call_arena(call), FIRST_CAPACITY * sizeof(rf_value));
    else if (items->count >= FIRST_CAPACITY)
        items->values = arena_grow(call_arena(call), items->values, items->count, sizeof(rf_value));
    rf_value *item = (rf_value *)&items->values[items->count++];
    item->text = text;
    item->is_null = false;
}

PER_ROW(regexp_extract_all, rf_items) {
    search state = search_row(call, row);
    int64_t group = optional_bigint(call, row, 2, 1);
    for (*out = (rf_items){NULL, 0}; next_match(&state);) {
        RF_TRY(check_group(&state, group));
        append_item(call, out, group_text(&state, group));
    }
    return state.status;
}

ALWAYS_INLINE rf_status split_text(search state, uint64_t limit, rf_items *out) {
    rf_call *call = state.call;
    size_t done = 0;
    *out = (rf_items){NULL, 0};
    while (out->count + 1 != limit && next_match(&state)) {
        const size_t *bounds = state.compiled->bounds;
        // An empty match gives no empty first part, and an empty pattern no empty last one.
        if (bounds[1] == 0 || (state.compiled->source.size == 0 && bounds[1] == state.text.length))
            continue;
        append_item(call, out, (rf_text){state.text.data + done, bounds[0] - done});
        done = bounds[1];
    }
    append_item(call, out, text_from(state.text, done));
    return state.status;
}

PER_ROW(split, rf_items) {
    return split_text(search_row(call, row), optional_bigint(call, row, 2, 0), out);
}

BIND(bind_str_to_map) {
    regex *both = call->settings = ARENA_ARRAY(call_arena(call), regex, 2);
    prepare_regex(call, &both[0]);
    prepare_regex(call, &both[1]);
    return RF_OK;
}

PER_ROW(str_to_map, rf_items) {
    regex *both = call->settings;
    rf_text between = optional_text(call, row, 1, PADDED_TEXT(","));
    rf_text within = optional_text(call, row, 2, PADDED_TEXT(":"));
    rf_items pairs, parts;
    RF_TRY(split_text(search_text(call, &both[0], rf_string(row, 0), between), 0, &pairs));
    RF_TRY(reserve_items(call, 2 * pairs.count, out));
    for (size_t i = 0; i < pairs.count; i++) {
        RF_TRY(split_text(search_text(call, &both[1], pairs.values[i].text, within), 2, &parts));
        add_item(out, parts.values[0]);
        add_item(out, parts.count > 1 ? parts.values[1] : NULL_VALUE);
    }
    return check_keys(call, *out);
}

static bool is_name_character(char c) { return c != '}'; }

// After the $: a name in braces, or as many digits as still name a group.
static rf_status take_group(const search *state, rf_text *rest, int64_t *group) {
    if (text_take_char(rest, '{')) {
        rf_text name = text_take_while(rest, is_name_character);
        *group = (int64_t)regex_group_named(&state->compiled->translated, name);
        if (*group == 0 || !text_take_char(rest, '}'))
            return rf_fail(state->call, "the regular expression has no group named '%.*s'",
                           TEXT_ARGS(utf8_prefix(name, 100)));
        return RF_OK;
    }
    if (rest->length == 0 || !ascii_is_digit(rest->data[0]))
        return rf_fail(state->call,
                       "in a replacement, $ needs a group's number; '\\\\$' is a dollar sign");
    *group = 0;
    do
        *group = *group * 10 + *text_advance(rest, 1).data - '0';
    while (rest->length && ascii_is_digit(rest->data[0]) &&
           *group * 10 + rest->data[0] - '0' <= (int64_t)state->compiled->translated.group_count);
    return check_group(state, *group);
}

static rf_status append_replacement(const search *state, rf_text rest, rf_bytes *out,
                                    size_t start) {
    while (rest.length > 0) {
        int64_t group = 0;
        if (text_take_char(&rest, '$')) {
            RF_TRY(take_group(state, &rest, &group));
            append_text(out, group_text(state, group));
        } else if (text_take_char(&rest, '\\') && rest.length == 0) {
            return rf_fail(state->call, "the replacement ends in a lone backslash");
        } else {
            bytes_append_char(out, *text_advance(&rest, 1).data);
        }
        RF_TRY(check_text_size(state->call, out, start));
    }
    return RF_OK;
}

PER_ROW_TEXT(regexp_replace) {
    search state = search_row(call, row);
    int64_t position = optional_bigint(call, row, 3, 1);
    if (position < 1)
        return rf_fail(call, "the start is counted from 1");
    size_t start = out->size, done = 0;
    // As in Spark, the pattern does not see what stands before the start.
    append_text(out, text_advance(&state.text, utf8_offset(state.text, position - 1)));
    while ((position == 1 || state.text.length > 0) && next_match(&state)) {
        append_text(out, (rf_text){state.text.data + done, state.compiled->bounds[0] - done});
        RF_TRY(append_replacement(&state, rf_string(row, 2), out, start));
        done = state.compiled->bounds[1];
    }
    append_text(out, text_from(state.text, done));
    return state.status;
}

#define REGEX(name, more_arguments, ...)                                                           \
    FUNCTION(name, "text STRING, pattern STRING" more_arguments, __VA_ARGS__, .bind = bind_regex)

static const rf_function functions[] = {
    REGEX("rlike", "", "BOOLEAN", regexp_like,
          "Whether the regular expression matches anywhere in the text.",
          "'rank 12' RLIKE '[0-9]+$' -> true", .aliases = "regexp, regexp_like"),
    REGEX("regexp_count", "", "BIGINT", regexp_count, "The number of matches.",
          "regexp_count('banana', 'an') -> 2"),
    REGEX("regexp_instr", "", "BIGINT", regexp_instr,
          "Where the first match starts, from 1; otherwise 0.",
          "regexp_instr('banana', 'n.') -> 3"),
    REGEX("regexp_substr", "", "STRING", regexp_substr, "The first match; otherwise NULL.",
          "regexp_substr('rank 12', '[0-9]+') -> 12"),
    REGEX("regexp_extract", ", group OPTIONAL BIGINT", "STRING", regexp_extract,
          "A group of the first match, by default the first group; empty without a match.",
          "regexp_extract('100-200', '([0-9]+)-([0-9]+)', 2) -> 200"),
    REGEX("regexp_extract_all", ", group OPTIONAL BIGINT", "ARRAY<STRING>", regexp_extract_all,
          "A group of every match.", "regexp_extract_all('a1 b22', '([0-9]+)') -> [\"1\",\"22\"]"),
    REGEX("regexp_replace", ", replacement STRING, start OPTIONAL BIGINT", "STRING", regexp_replace,
          "Replaces every match. In the replacement, $1 is the first group.",
          "regexp_replace('100-200', '([0-9]+)', '<$1>') -> <100>-<200>"),
    REGEX("split", ", limit OPTIONAL BIGINT", "ARRAY<STRING>", split,
          "The parts between the matches of a regular expression. With a positive limit, the last "
          "part holds the rest.",
          "split('a1b22c', '[0-9]+') -> [\"a\",\"b\",\"c\"]"),
    FUNCTION("str_to_map",
             "text STRING, between_pairs OPTIONAL STRING, within_pair OPTIONAL STRING",
             "MAP<STRING, STRING>", str_to_map,
             "A map from text that two regular expressions split: by default a comma and a colon.",
             "str_to_map('a:1,b') -> {\"a\":\"1\",\"b\":null}", .bind = bind_str_to_map),
};
FUNCTION_SET(regex_functions, "Patterns", functions);
