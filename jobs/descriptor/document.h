// A YAML or JSON file as a tree whose nodes know their place.
#pragma once

#include "udaf/base/arena.h"
#include "udaf/base/error.h"

typedef enum { NODE_TEXT, NODE_LIST, NODE_MAP } node_kind;

typedef struct document_node {
    node_kind kind;
    const char *file;
    size_t line, column;
    const char *text;
    bool is_null;   // nothing, ~ or null, unquoted
    bool is_block;  // its text starts on the next line
    bool is_folded; // written on several lines, which YAML may have joined
    // A map's keys, which are distinct texts, alternate with its values.
    const struct document_node **children;
    size_t child_count;
    size_t weight; // the nodes in it, with aliases written out
} document_node;

MUST_CHECK rf_status document_parse(rf_arena *arena, const char *file, rf_text text,
                                    const document_node **root, rf_error *error);

// If `status` is a failure, puts the node's file, line and column in front of the message.
rf_status node_locate(const document_node *node, rf_status status, rf_error *error);
