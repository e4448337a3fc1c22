// Time windows, in GROUP BY and as tables.
#include "jobs/sql/bind/grouping.h"
#include "jobs/sql/interval.h"

enum { MAX_WINDOWS_PER_ROW = 100000 };

static bool is_sparks(const char *name) {
    return same_name(name, "window") || same_name(name, "session_window");
}

window_kind window_kind_of(const ast_expression *call, const char *suffix) {
    static const char *const kinds[] = {
        [WINDOW_TUMBLE] = "tumble", [WINDOW_HOP] = "hop", [WINDOW_SESSION] = "session"};
    if (same_name(call->text, "window"))
        return call->operands.count > 2 ? WINDOW_HOP : WINDOW_TUMBLE;
    if (same_name(call->text, "session_window"))
        return WINDOW_SESSION;
    for (window_kind kind = WINDOW_TUMBLE; kind <= WINDOW_SESSION; kind++) {
        size_t length = strlen(kinds[kind]);
        if (strncasecmp(call->text, kinds[kind], length) == 0 &&
            same_name(call->text + length, suffix))
            return kind;
    }
    return WINDOW_NONE;
}

// An interval, or text such as '10 minutes', which is how a parameter gives one.
static rf_status bind_length(binder *binder, const ast_expression *node, int64_t *microseconds) {
    const expression *length;
    RF_TRY(bind_constant(binder, node, "a window's length", &length));
    const rf_type *type = length->type;
    rf_value value = length->constant;
    if (type->kind == RF_STRING)
        RF_TRY(located(binder, node->span,
                       interval_parse(arena_text(binder->arena, value.text).data, &type, &value,
                                      binder->error)));
    if (type->kind != RF_DURATION)
        return refuse(binder, node->span,
                      "a window's length must be an interval of days or shorter units",
                      "write INTERVAL '10' MINUTE; for months, GROUP BY date_trunc('month', t)");
    *microseconds = value.bigint;
    return RF_OK;
}

rf_status bind_window(const scope *names, const ast_expression *call, window_kind kind,
                      time_window *window) {
    binder *binder = names->binder;
    RF_TRY(check_special_arguments(binder, call, find_builtin(binder, call->text)));
    ast_expression *const *next = call->operands.items, *const *end = next + call->operands.count;
    scope inside = *names;
    inside.clause = "a window's time";
    inside.aliases = ALIASES_LAST;
    window->kind = kind;
    RF_TRY(bind_as(&inside, *next++, RF_TIMESTAMP, "a window", &window->time));
    // Flink puts the slide before the size, and Spark after it.
    bool slide_is_first = kind == WINDOW_HOP && !is_sparks(call->text);
    RF_TRY(bind_length(binder, *next++, &window->size));
    window->slide = window->size;
    if (kind == WINDOW_HOP)
        RF_TRY(bind_length(binder, *next++, slide_is_first ? &window->size : &window->slide));
    if (next < end)
        RF_TRY(bind_length(binder, *next, &window->offset));
    if (window->size <= 0 || window->slide <= 0)
        return span_error(call->span, binder->error, "a window's lengths must be more than 0");
    if (window->size / window->slide > MAX_WINDOWS_PER_ROW)
        return span_error(call->span, binder->error,
                          "the slide is too short: a row may be in at most %d windows",
                          MAX_WINDOWS_PER_ROW);
    return RF_OK;
}

static rf_status check_grouped_by(const scope *names, const ast_expression *call,
                                  window_kind kind) {
    time_window asked = {0};
    RF_TRY(bind_window(names, call, kind, &asked));
    const time_window *grouped = names->clause ? NULL : &names->grouping->window;
    if (!grouped || grouped->kind != kind || grouped->size != asked.size ||
        grouped->slide != asked.slide || grouped->offset != asked.offset ||
        !expression_equal(grouped->time, asked.time))
        return refuse(names->binder, call->span, "no window of GROUP BY has these arguments",
                      "TUMBLE_START(t, size) goes with GROUP BY TUMBLE(t, size), outside any "
                      "aggregate; likewise HOP and SESSION");
    return RF_OK;
}

static const expression *bound_column(rf_arena *arena, bool is_end) {
    return expression_column(arena, GROUPED_COLUMN + is_end, type_of(RF_TIMESTAMP));
}

rf_status bind_window_bound(const scope *names, const ast_expression *call,
                            const expression **out) {
    bool is_end = window_kind_of(call, "_end") != WINDOW_NONE;
    *out = bound_column(names->binder->arena, is_end);
    return check_grouped_by(names, call, window_kind_of(call, is_end ? "_end" : "_start"));
}

bool is_window_column(const scope *names, const ast_expression *name) {
    return is_sparks(name->text) && !names->clause && names->grouping->window.kind != WINDOW_NONE;
}

rf_status bind_window_struct(const scope *names, const ast_expression *node,
                             const expression **out) {
    rf_arena *arena = names->binder->arena;
    if (node->kind == AST_CALL)
        RF_TRY(check_grouped_by(names, node, window_kind_of(node, "")));
    return make_builtin(names, node->span, "named_struct",
                        EXPRESSIONS(expression_string(arena, "start"), bound_column(arena, false),
                                    expression_string(arena, "end"), bound_column(arena, true)),
                        out);
}

rf_status bind_window_table(binder *binder, const ast_from *from, relation *out) {
    window_kind kind = window_kind_of(from->call, "");
    if (kind == WINDOW_NONE)
        return refuse(binder, from->span, "this kind of window is not supported",
                      "the kinds are TUMBLE, HOP and SESSION");
    if (from->keys.count && kind != WINDOW_SESSION)
        return span_error(from->span, binder->error, "only SESSION takes PARTITION BY");
    relation input;
    RF_TRY(bind_from(binder, from->input, &input));
    scope names = scope_new(binder, &input, "a window");
    rf_arena *arena = binder->arena;
    window_table *table = ARENA_NEW(arena, window_table);
    time_window *window = &table->window;
    RF_TRY(bind_window(&names, from->call, kind, window));
    RF_TRY(bind_each(&names, from->keys, &table->partition));
    const expression *call;
    RF_TRY(make_builtin(&names, from->span, "time_windows",
                        EXPRESSIONS(window->time, expression_bigint(arena, window->size),
                                    expression_bigint(arena, window->slide),
                                    expression_bigint(arena, window->offset)),
                        &call));
    *out = relation_generated(binder, &input, call, false);
    table->function = call->function;
    out->window = table;
    if (kind == WINDOW_SESSION && binder->open_sessions++ == 0)
        binder->session_span = from->span;
    return RF_OK;
}
