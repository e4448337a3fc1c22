// Finds the places of a name in a list where names may repeat.
#pragma once

#include "udaf/base/bytes.h"
#include "udaf/base/name_index.h"

#define NO_PLACE SIZE_MAX

// Zeroed, it is empty.
typedef struct {
    name_index distinct;
    size_t *last;    // for each distinct name
    size_t *earlier; // for each place, the one before it with its name, or NO_PLACE
    size_t count;
} name_list;

static inline void name_list_add(rf_arena *arena, name_list *list, const char *name) {
    size_t known = list->distinct.count, number = name_add(&list->distinct, arena, text_of(name));
    if (number == known)
        ARENA_APPEND(arena, list->last, known, NO_PLACE);
    ARENA_APPEND(arena, list->earlier, list->count, list->last[number]);
    list->last[number] = list->count - 1;
}

static inline size_t name_list_last(const name_list *list, const char *name) {
    size_t number = name_find(&list->distinct, text_of(name));
    return number == NAME_UNKNOWN ? NO_PLACE : list->last[number];
}

// From the last to the first.
#define FOR_EACH_PLACE(place, list, name)                                                          \
    for (size_t place = name_list_last(list, name); (place) != NO_PLACE;                           \
         (place) = (list)->earlier[place])
