#include "udaf/base/suggest.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_NAME = 63, SHORT_NAME = 4, LONG_NAME = 12 };

// What each slip costs. A swap is the surest sign of one, so FORM means FROM rather than FOR.
enum { SWAP = 2, SLIP = 3, NO_SLIP = 3 * SLIP };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static bool are_neighbouring_keys(char a, char b) {
    static const char rows[] = "qwertyuiop\nasdfghjkl\nzxcvbnm";
    const char *first = strchr(rows, tolower((unsigned char)a));
    const char *second = strchr(rows, tolower((unsigned char)b));
    return first && second && labs(first - second) == 1;
}

// A name with another digit is another thing: log3 is not log2, nor sales_2021 sales_2020.
static int cost_of_stray(char c) { return isdigit((unsigned char)c) ? NO_SLIP : SLIP; }

// So is a short name with another letter, such as sem beside sum, unless a finger slipped.
static int cost_of_change(char a, char b, bool is_short) {
    if (same_letter(a, b))
        return 0;
    if (is_short && !are_neighbouring_keys(a, b))
        return NO_SLIP;
    return MAX(cost_of_stray(a), cost_of_stray(b));
}

static size_t cost_of_slips(rf_text a, rf_text b) {
    bool is_short = MAX(a.length, b.length) <= SHORT_NAME;
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            int best = i + j == 0 ? 0 : NO_SLIP;
            if (i > 0)
                best = MIN(best, cost[i - 1][j] + cost_of_stray(a.data[i - 1]));
            if (j > 0)
                best = MIN(best, cost[i][j - 1] + cost_of_stray(b.data[j - 1]));
            if (i > 0 && j > 0)
                best = MIN(best, cost[i - 1][j - 1] +
                                     cost_of_change(a.data[i - 1], b.data[j - 1], is_short));
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1]) &&
                !(isdigit((unsigned char)a.data[i - 1]) && isdigit((unsigned char)a.data[i - 2])))
                best = MIN(best, cost[i - 2][j - 2] + SWAP);
            cost[i][j] = best;
        }
    }
    return (size_t)cost[a.length][b.length];
}

void suggestion_offer(suggestion *search, const char *name) {
    rf_text wanted = text_of(search->wanted), offered = text_of(name);
    size_t longer = MAX(wanted.length, offered.length);
    if (longer > LONGEST_NAME)
        return;
    size_t cost = cost_of_slips(wanted, offered);
    size_t allowed = longer <= 2 ? 0 : longer < LONG_NAME ? SLIP : 2 * SLIP;
    if (cost > allowed || (search->nearest && cost > search->cost))
        return;
    if (!search->nearest || cost < search->cost)
        *search = (suggestion){search->wanted, name, name, cost, (cost + SLIP - 1) / SLIP};
    else if (strcasecmp(search->nearest, name) != 0)
        search->best = NULL;
}
