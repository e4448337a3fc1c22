// Builds the tree from libyaml's events, within limits that keep a wrong file quick to refuse.
#include "jobs/descriptor/document.h"

#include "udaf/base/files.h"

#include <limits.h>
#include <yaml.h>

enum { MAX_DEPTH = 16, MAX_NODES = 1000000, MAX_KEYS = 4096, MAX_ANCHORS = 256 };

typedef struct {
    rf_arena *arena;
    const char *file;
    rf_text text;
    rf_error *error;
    yaml_parser_t parser;
    yaml_event_t event;
    struct {
        const char *name;
        const document_node *node;
    } anchors[MAX_ANCHORS];
    size_t anchor_count;
} document_reader;

rf_status node_locate(const document_node *node, rf_status status, rf_error *error) {
    if (status == RF_OK)
        return RF_OK;
    return error_prefix(error, "%s:%zu:%zu: ", node->file, node->line, node->column);
}

static document_node node_at(const document_reader *reader, yaml_mark_t mark) {
    return (document_node){
        .file = reader->file, .line = mark.line + 1, .column = mark.column + 1, .weight = 1};
}

static rf_status refuse(const document_reader *reader, const char *problem) {
    document_node place = node_at(reader, reader->event.start_mark);
    return node_locate(&place, error_set(reader->error, "%s", problem), reader->error);
}

static rf_status next_event(document_reader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return RF_OK;

    yaml_mark_t mark = parser->problem_mark;
    // A byte that is not text comes with an offset alone.
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++) {
        bool ends_line = reader->text.data[i] == '\n';
        mark.line += ends_line;
        mark.column = ends_line ? 0 : mark.column + 1;
    }
    document_node place = node_at(reader, mark);
    node_locate(&place, error_set(reader->error, "not valid YAML: %s", parser->problem),
                reader->error);
    if (parser->context)
        error_detail(reader->error, "%s that starts on line %zu", parser->context,
                     parser->context_mark.line + 1);
    return error_hint(reader->error, "indent with spaces, put SQL below `query: |`, and quote a "
                                     "value that holds any of : # * { } [ ]");
}

static rf_status read_scalar(document_reader *reader, document_node *node) {
    yaml_scalar_style_t style = reader->event.data.scalar.style;
    rf_text text = {(const char *)reader->event.data.scalar.value,
                    reader->event.data.scalar.length};
    node->text = arena_text(reader->arena, text).data;
    node->is_block = style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
    // A block has its mark on a line of its own, and ends at the start of a later one.
    size_t breaks = reader->event.end_mark.line - reader->event.start_mark.line;
    bool ends_line = reader->event.end_mark.column == 0;
    node->is_folded =
        style != YAML_LITERAL_SCALAR_STYLE && breaks > (size_t)node->is_block + ends_line;
    node->is_null = style == YAML_PLAIN_SCALAR_STYLE &&
                    (!text.length || !strcmp(node->text, "~") || !strcmp(node->text, "null"));
    return strlen(node->text) == text.length ? RF_OK : refuse(reader, "a value holds a NUL");
}

static rf_status check_key(const document_node *map, const document_node *key, rf_error *error) {
    if (key->kind != NODE_TEXT) {
        error_set(error, "a key must be plain text");
        return error_hint(error, "inside { } or [ ], quote a value that holds ${name}");
    }
    if (strcmp(key->text, "<<") == 0) {
        error_set(error, "the merge key << is not supported");
        return error_hint(error, "write the keys out; an alias can stand for any one value");
    }
    if (map->child_count / 2 == MAX_KEYS)
        return error_set(error, "more than %d keys", MAX_KEYS);
    for (size_t i = 0; i < map->child_count; i += 2)
        if (strcmp(map->children[i]->text, key->text) == 0)
            return error_set(error, "the key '%s' is given twice, first on line %zu", key->text,
                             map->children[i]->line);
    return RF_OK;
}

static rf_status read_node(document_reader *reader, size_t depth, const document_node **read);

static rf_status read_children(document_reader *reader, size_t depth, document_node *node) {
    if (depth == MAX_DEPTH)
        return refuse(reader, "nested more deeply than any descriptor is");
    for (;;) {
        RF_TRY(next_event(reader));
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT)
            return RF_OK;
        const document_node *child = NULL;
        RF_TRY(read_node(reader, depth + 1, &child));
        if (node->kind == NODE_MAP && node->child_count % 2 == 0)
            RF_TRY(node_locate(child, check_key(node, child, reader->error), reader->error));
        ARENA_APPEND(reader->arena, node->children, node->child_count, child);
        node->weight += child->weight;
        if (node->weight > MAX_NODES)
            return refuse(reader, "more than a million values");
    }
}

static rf_status read_alias(document_reader *reader, const document_node **read) {
    for (size_t i = reader->anchor_count; i-- > 0;) {
        *read = reader->anchors[i].node;
        if (strcmp(reader->anchors[i].name, (const char *)reader->event.data.alias.anchor) == 0)
            return RF_OK;
    }
    refuse(reader, "this alias has no anchor");
    return error_hint(reader->error, "quote a value that starts with *");
}

// Starts at the node's first event, and ends at its last.
static rf_status read_node(document_reader *reader, size_t depth, const document_node **read) {
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, read);
    document_node *node = ARENA_NEW(reader->arena, document_node);
    *node = node_at(reader, event->start_mark);
    *read = node;
    const yaml_char_t *anchor = event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = NODE_LIST;
        anchor = event->data.sequence_start.anchor;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        node->kind = NODE_MAP;
        anchor = event->data.mapping_start.anchor;
    }
    const char *name = anchor ? arena_string(reader->arena, (const char *)anchor) : NULL;
    RF_TRY(node->kind == NODE_TEXT ? read_scalar(reader, node)
                                   : read_children(reader, depth, node));
    if (!name)
        return RF_OK;
    if (reader->anchor_count == MAX_ANCHORS)
        return refuse(reader, "too many anchors");
    reader->anchors[reader->anchor_count].name = name;
    reader->anchors[reader->anchor_count++].node = node;
    return RF_OK;
}

static rf_status read_document(document_reader *reader, const document_node **root) {
    RF_TRY(next_event(reader));
    RF_TRY(next_event(reader));
    if (reader->event.type == YAML_STREAM_END_EVENT) {
        refuse(reader, "the file is empty");
        return error_hint(reader->error, "a job needs at least `query: SELECT ...`");
    }
    RF_TRY(next_event(reader));
    RF_TRY(read_node(reader, 0, root));
    RF_TRY(next_event(reader));
    RF_TRY(next_event(reader));
    if (reader->event.type != YAML_STREAM_END_EVENT)
        return refuse(reader, "a second document starts here, but a file holds one job");
    return RF_OK;
}

// The UTF-16 unit that a \uXXXX at the start of the text stands for, or 0.
static unsigned escaped_unit(const char *text) {
    if (strncmp(text, "\\u", 2) != 0)
        return 0;
    char digits[5] = "", *end;
    memcpy(digits, text + 2, strnlen(text + 2, 4));
    unsigned unit = (unsigned)strtoul(digits, &end, 16);
    return end == digits + 4 ? unit : 0;
}

// JSON writes a character past U+FFFF as two escapes, which YAML refuses; its own form is one.
static rf_text join_surrogates(rf_arena *arena, rf_text json) {
    enum { HIGH = 0xd800, LOW = 0xdc00, BITS = 10, ESCAPE = 6 };
    char *text = (char *)arena_text(arena, json).data;
    size_t length = 0;
    for (size_t at = 0; at < json.length;) {
        unsigned high = escaped_unit(text + at) - HIGH;
        unsigned low = high >> BITS ? UINT_MAX : escaped_unit(text + at + ESCAPE) - LOW;
        if (low >> BITS == 0) {
            length +=
                snprintf(text + length, ESCAPE + ESCAPE, "\\U%08x", 0x10000 + (high << BITS) + low);
            at += ESCAPE + ESCAPE;
            continue;
        }
        if (text[at] == '\\' && text[at + 1] == '\\')
            text[length++] = text[at++];
        text[length++] = text[at++];
    }
    return (rf_text){text, length};
}

rf_status document_parse(rf_arena *arena, const char *file, rf_text text,
                         const document_node **root, rf_error *error) {
    if (path_has_suffix(file, ".json"))
        text = join_surrogates(arena, text);
    document_reader reader = {.arena = arena, .file = file, .text = text, .error = error};
    if (!yaml_parser_initialize(&reader.parser))
        return error_set(error, "out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.data, text.length);
    rf_status status = read_document(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return status;
}
