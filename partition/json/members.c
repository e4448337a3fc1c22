// Each key remembers the one that came after it last time, so that most need one comparison.
#include "partition/json/members.h"

#include "udaf/text/utf8.h"

enum { MOST_SPELLINGS = 1 << 14, LONGEST_SPELLING = 256 };

struct member_key {
    chunk head, head_mask; // the first bytes of `spelling`
    member_key *next;
    uint32_t *values;
    rf_text spelling; // with its quotes and its colon
    bool is_refused;
    bool yields; // to a key in the declared letter case
};

// Without a spelling it matches nothing.
static member_key *new_key(member_finder *finder, rf_text spelling) {
    member_key *key = ARENA_NEW(&finder->arena, member_key);
    key->spelling = arena_text(&finder->arena, spelling);
    key->head[0] = '"';
    memset(&key->head_mask, 0xFF, MIN(spelling.length, sizeof(chunk)));
    memcpy(&key->head, spelling.data, MIN(spelling.length, sizeof(chunk)));
    key->next = finder->unlisted ? finder->unlisted : key;
    return key;
}

void members_begin(member_finder *finder) {
    arena_reset(&finder->arena);
    *finder = (member_finder){.arena = finder->arena};
}

void members_prepare(member_finder *finder, size_t row_capacity) {
    finder->row_capacity = row_capacity;
    finder->values =
        ARENA_ARRAY(&finder->arena, uint32_t, (finder->wanted_count + 1) * row_capacity);
    finder->unlisted = new_key(finder, text_of(""));
    finder->record_start = new_key(finder, text_of(""));
}

// The values of keys that nobody wants go after those of the last wanted one.
static void identify(member_finder *finder, json_cursor at, member_key *key) {
    rf_arena scratch = {0};
    rf_text name = json_take_key(&at, &scratch);
    size_t number = name_find_exact(&finder->names, name);
    if (number == NAME_UNKNOWN && finder->ignores_case)
        number = name_find(&finder->names, name);
    key->yields = number < finder->wanted_count && !text_equal(name, finder->names.names[number]);
    key->is_refused =
        number == NAME_UNKNOWN && (finder->refuses_others || name_is_known(finder->awaited, name));
    key->values = finder->values + MIN(number, finder->wanted_count) * finder->row_capacity;
    arena_release(&scratch);
}

// NULL if the tokens are not a key and a colon.
__attribute__((noinline)) static member_key *look_up(member_finder *finder, const char *text,
                                                     const uint32_t *token) {
    if (text[token[0]] != '"' || text[token[1]] != ':')
        return NULL;
    rf_text spelling = {text + token[0], token[1] + 1 - token[0]};
    size_t number = name_find_exact(&finder->spellings, spelling);
    if (number != NAME_UNKNOWN)
        return finder->keys[number];
    member_key *key = finder->unlisted;
    if (finder->key_count < MOST_SPELLINGS && spelling.length <= LONGEST_SPELLING) {
        key = new_key(finder, spelling);
        name_add_exact(&finder->spellings, &finder->arena, key->spelling);
        ARENA_APPEND(&finder->arena, finder->keys, finder->key_count, key);
    }
    identify(finder, (json_cursor){text, .next = token}, key);
    return key;
}

ALWAYS_INLINE bool is_key(const member_key *key, const char *text, const uint32_t *token) {
    const char *start = text + token[0];
    if (chunk_signs((*(const chunk *)start & key->head_mask) == key->head) != UINT16_MAX)
        return false;
    return LIKELY(key->spelling.length <= sizeof(chunk)) ||
           padded_text_equal(key->spelling, (rf_text){start, token[1] + 1 - token[0]});
}

// From an object's opening brace to its closing one; NULL at a fault.
ALWAYS_INLINE const uint32_t *take_members(member_finder *finder, const record_walk *walk,
                                           const uint32_t *token, size_t row) {
    const char *text = walk->at.text;
    const uint32_t *end = walk->at.end;
    if (UNLIKELY(token + 1 < end && text[token[1]] == '}'))
        return token + 1;
    for (member_key *previous = finder->record_start, *key;; previous = key) {
        if (UNLIKELY(end - token <= 4)) // a key, a colon, a value and what follows it
            return NULL;
        key = previous->next;
        if (UNLIKELY(!is_key(key, text, token + 1))) {
            key = look_up(finder, text, token + 1);
            if (!key)
                return NULL;
            previous->next = key;
        }
        const uint32_t *value = token + 3;
        token = value + 1;
        if (text[*value] != '"' &&
            UNLIKELY(!json_is_common_word((rf_text){text + *value, *token - *value}))) {
            json_cursor at = {text, value, end};
            if (json_check_value(&at, 1) != JSON_FINE || at.next == end)
                return NULL;
            token = at.next;
        }
        if (UNLIKELY(key->is_refused | key->yields)) {
            if (key->is_refused) {
                finder->refused = (rf_text){text + value[-2], *token - value[-2]};
                return NULL;
            }
            value = key->values[row] ? walk->first_token + key->values[row] : value;
        }
        key->values[row] = (uint32_t)(value - walk->first_token);
        if (text[*token] != ',')
            return text[*token] == '}' ? token : NULL;
    }
}

// Where the record after one that runs from `brace` to `closing` starts; 0 if they share a line,
// or if it has several.
ALWAYS_INLINE size_t end_of_line(const record_walk *walk, size_t brace, const uint32_t *closing) {
    const char *text = walk->at.text;
    const char *line_end = memchr(text + brace, '\n', closing[1] - brace);
    if (!line_end)
        return closing + 1 == walk->at.end ? closing[1] : 0;
    return line_end > text + *closing ? (size_t)(line_end + 1 - text) : 0;
}

VECTORISED size_t members_find(member_finder *finder, record_walk *records, size_t most,
                               uint32_t *starts, uint32_t *braces) {
    record_walk walk = *records;
    const char *text = walk.at.text;
    bool is_multiline = walk.layout->is_multiline;
    size_t row = 0;
    finder->refused = (rf_text){0};
    for (; row < most && walk.at.next < walk.at.end; row++) {
        const uint32_t *token = walk.at.next;
        while (is_multiline && token + 1 < walk.at.end &&
               memchr(",[]", text[*token], walk.layout->is_array ? 3 : 1))
            token++;
        const uint32_t *closing =
            text[*token] == '{' ? take_members(finder, &walk, token, row) : NULL;
        size_t next = !closing       ? 0
                      : is_multiline ? *closing + 1
                                     : end_of_line(&walk, *token, closing);
        if (UNLIKELY(next == 0)) {
            walk.has_failed = true;
            break;
        }
        starts[row] = (uint32_t)walk.offset;
        braces[row] = *token;
        walk.offset = next;
        walk.at.next = closing + 1;
    }
    *records = walk;
    return row;
}
