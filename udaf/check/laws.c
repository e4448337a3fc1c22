// The laws. A new one is a line here, and perhaps a new step in recipe.h.
#include "udaf/check/laws.h"

#define RUNS                                                                                       \
    "the same input gives different results",                                                      \
        "look for static variables and memory that is not set, or declare RF_NONDETERMINISTIC"
#define BATCHES                                                                                    \
    "the result depends on how the rows are batched",                                              \
        "keep no state outside the buffer, no pointer to it, and none into a row's text"
#define SPLIT                                                                                      \
    "the result depends on how the rows are split between buffers",                                \
        "merging two buffers must give what one buffer gets from updating with all their rows"
#define BRACKETS                                                                                   \
    "the result depends on how merges are bracketed",                                              \
        "a merged buffer must be as good as any other, to be merged or updated further"
#define EMPTY                                                                                      \
    "merging with an empty buffer changes the result",                                             \
        "a rank may have no rows of a group, so either side of a merge may be as initialized"
#define TRAVEL                                                                                     \
    "a buffer does not survive serialize and deserialize",                                         \
        "serialize must write every field, and deserialize read them in the same order"
#define LENT                                                                                       \
    "a buffer changes when it is merged into another or serialized",                               \
        "window frames go on using such a buffer, so leave what is const as it is"
#define ORDER                                                                                      \
    "the result depends on the order of the rows, which is not declared",                          \
        "if that is intended, add .flags = RF_ORDER_SENSITIVE; Rankfold then keeps input order"
#define COUNTS                                                                                     \
    "the result depends on how buffers of very many rows are merged",                              \
        "look for a count, a sum or a product that outgrows its type, in merge or the serializer"

const law laws[] = {
    {{PLAIN_RECIPE, PLAIN_RECIPE}, RUNS, LAW_OF_ROW_FUNCTIONS | LAW_EXACT},
    {{PLAIN_RECIPE, "01"}, BATCHES, LAW_OF_ROW_FUNCTIONS | LAW_EXACT},
    {{PLAIN_RECIPE, "0A0Lm"}, SPLIT, 0},
    {{PLAIN_RECIPE, "0A0Bm0Cm"}, BRACKETS, 0},
    {{PLAIN_RECIPE, "0A0B0Cmm"}, BRACKETS, 0},
    {{PLAIN_RECIPE, "0A0BmC"}, BRACKETS, 0},
    {{PLAIN_RECIPE, "0*0m"}, EMPTY, LAW_EXACT},
    {{PLAIN_RECIPE, "00*m"}, EMPTY, 0},
    {{PLAIN_RECIPE, "00m*"}, EMPTY, 0},
    {{PLAIN_RECIPE, "0f"}, SPLIT, 0},
    {{PLAIN_RECIPE, "0*s"}, TRAVEL, LAW_EXACT | LAW_BROAD},
    {{PLAIN_RECIPE, "0AsL"}, TRAVEL, 0},
    {{PLAIN_RECIPE, "0s*"}, TRAVEL, 0},
    {{PLAIN_RECIPE, "0As0Lsms"}, TRAVEL, 0},
    {{PLAIN_RECIPE, "00Asm0BsmsC"}, TRAVEL, LAW_BROAD},
    {{PLAIN_RECIPE, "0As0B0Csmsm0sm"}, TRAVEL, LAW_BROAD},
    {{PLAIN_RECIPE, "t"}, BRACKETS, LAW_BROAD},
    {{PLAIN_RECIPE, "0*k"}, LENT, LAW_EXACT},
    {{PLAIN_RECIPE, "0AkL"}, LENT, 0},
    {{PLAIN_RECIPE, "0r"}, ORDER, LAW_OF_ORDER},
    {{PLAIN_RECIPE, "0LA"}, ORDER, LAW_OF_ORDER},
    {{PLAIN_RECIPE, "0u"}, ORDER, LAW_OF_ORDER},
    {{PLAIN_RECIPE, "0L0Am"}, ORDER, LAW_OF_ORDER | LAW_BROAD},

    // No `update` could see so many rows. So the last copy comes by `update` on one side, and that
    // is when the count passes the limit that the trial aims at.
    {{"0*y*", "0*y0*m"}, COUNTS, LAW_OF_COPIES},
    {{"0*y*", "0*0*ym"}, COUNTS, LAW_OF_COPIES},
    {{"0*y*", "0*y*s"}, COUNTS, LAW_OF_COPIES | LAW_EXACT},
    {{"0*y*", "0*x"}, COUNTS, LAW_OF_COPIES},
    {{"0*y*", "0Ax0Lxm"}, COUNTS, LAW_OF_COPIES | LAW_OF_ORDER},
    {{"0Ax0Bxm0Cxm", "0Ax0Bx0Cxmm"}, COUNTS, LAW_OF_COPIES},
};
const size_t law_count = COUNT_OF(laws);

bool law_applies(const law *rule, const trial *attempt) {
    const rf_function *function = attempt->function->function;
    return (function->update || rule->flags & LAW_OF_ROW_FUNCTIONS) &&
           !(rule->flags & LAW_OF_ORDER && function->flags & RF_ORDER_SENSITIVE) &&
           !(rule->flags & LAW_OF_COPIES) == (attempt->copies == 1) &&
           recipe_has_rows(rule->recipes[1], attempt);
}
