#include "udaf/base/suggest.h"

#include <ctype.h>

enum { LONGEST_NAME = 63 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Edits between two names, where swapping two neighbours is one edit.
static size_t edit_distance(rf_text a, rf_text b) {
    uint8_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = cost[i - 1][j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a.length][b.length];
}

void suggestion_offer(suggestion *search, const char *name) {
    rf_text wanted = text_of(search->wanted), offered = text_of(name);
    size_t longer = MAX(wanted.length, offered.length);
    if (longer > LONGEST_NAME)
        return;
    size_t distance = edit_distance(wanted, offered);
    bool is_close = distance <= (longer + 2) / 3 && distance < longer;
    if (is_close && (!search->best || distance < search->distance)) {
        search->best = name;
        search->distance = distance;
    }
}
