#include "udaf/json/path.h"

#include "udaf/json/values.h"
#include "udaf/text/parse_number.h"
#include "udaf/text/utf8.h"

struct json_step {
    enum { STEP_END, STEP_KEY, STEP_INDEX, STEP_EACH } kind;
    rf_text key;
    int64_t index;
};

static bool is_in_bare_key(char c) { return c != '.' && c != '['; }
static bool is_in_quoted_key(char c) { return c != '\''; }

static bool take_step(rf_text *rest, json_step *step) {
    *step = (json_step){.kind = STEP_KEY};
    if (text_take_char(rest, '.'))
        return (step->key = text_take_while(rest, is_in_bare_key)).length > 0;
    if (!text_take_char(rest, '['))
        return false;
    if (text_take_char(rest, '\'')) {
        step->key = text_take_while(rest, is_in_quoted_key);
        text_take_char(rest, '\'');
    } else {
        step->kind = text_take_char(rest, '*') ? STEP_EACH : STEP_INDEX;
    }
    return (step->kind != STEP_INDEX || parse_bigint(text_take_digits(rest), &step->index)) &&
           text_take_char(rest, ']');
}

const json_step *json_path_compile(rf_arena *arena, rf_text text) {
    json_step *steps = NULL, step;
    size_t count = 0;
    if (!text_take_char(&text, '$'))
        return NULL;
    while (text.length > 0) {
        if (!take_step(&text, &step))
            return NULL;
        ARENA_APPEND(arena, steps, count, step);
    }
    ARENA_APPEND(arena, steps, count, (json_step){.kind = STEP_END});
    return steps;
}

typedef enum {
    STYLE_BARE,   // a string loses its quotes, and a lone match of [*] its brackets
    STYLE_LISTED, // inside the matches of a [*]
    STYLE_FLAT,   // after [*][*]: arrays give up their elements
} match_style;

typedef struct {
    rf_arena *scratch;
    rf_bytes *out;
    size_t start;
} path_search;

static bool follow(path_search *search, const json_step *step, json_cursor at, match_style style);

static void separate(path_search *search) {
    rf_bytes *out = search->out;
    if (out->size > search->start && out->data[out->size - 1] != '[')
        bytes_append_char(out, ',');
}

static size_t follow_elements(path_search *search, const json_step *step, json_cursor at,
                              match_style style) {
    size_t matches = 0;
    for (; json_next_item(&at); json_skip(&at))
        matches += follow(search, step, at, style);
    return matches;
}

static bool follow_each(path_search *search, const json_step *step, json_cursor at,
                        match_style style) {
    rf_bytes *out = search->out;
    bool flattens = step[1].kind == STEP_EACH;
    size_t before = out->size;
    separate(search);
    size_t opening = out->size;
    bytes_append_char(out, '[');
    size_t matches = follow_elements(search, step + 1 + flattens, at,
                                     flattens || style == STYLE_FLAT ? STYLE_FLAT : STYLE_LISTED);
    if (matches > 1 || flattens || style == STYLE_LISTED)
        bytes_append_char(out, ']');
    else if (matches == 1)
        memmove(out->data + opening, out->data + opening + 1, --out->size - opening);
    else
        out->size = before;
    return matches > 0;
}

static bool append_match(path_search *search, json_cursor at, match_style style) {
    rf_text text;
    if (style == STYLE_BARE && json_peek(&at) == '"' &&
        json_unquote(json_token(&at), search->scratch, &text)) {
        bytes_append(search->out, text.data, text.length);
    } else {
        separate(search);
        json_append(&at, JSON_AS_SPARK, search->out);
    }
    return true;
}

static bool follow(path_search *search, const json_step *step, json_cursor at, match_style style) {
    char first = json_peek(&at);
    if (step->kind == STEP_END)
        return style == STYLE_FLAT && first == '[' ? follow_elements(search, step, at, style) > 0
                                                   : append_match(search, at, style);
    if (first != (step->kind == STEP_KEY ? '{' : '['))
        return false;
    if (step->kind == STEP_EACH)
        return follow_each(search, step, at, style);
    for (int64_t index = 0; json_next_item(&at); index++, json_skip(&at)) {
        if (step->kind == STEP_INDEX && index == step->index)
            return follow(search, step + 1, at, step[1].kind == STEP_EACH ? STYLE_LISTED : style);
        if (step->kind == STEP_KEY && text_equal(json_take_key(&at, search->scratch), step->key) &&
            json_peek(&at) != 'n' && follow(search, step + 1, at, style))
            return true;
    }
    return false;
}

bool json_path_append(const json_step *path, json_cursor at, rf_arena *scratch, rf_bytes *out) {
    return follow(&(path_search){scratch, out, out->size}, path, at, STYLE_BARE);
}
