// Functions that the binder turns into something else, because they are lazy or need to know the
// query.
#include "jobs/sql/bind/grouping.h"
#include "jobs/sql/bind/lambdas.h"
#include "udaf/base/clock.h"

static rf_status bind_coalesce(const scope *names, const ast_expression *call,
                               const expression **out) {
    expression_list values;
    RF_TRY(bind_each(names, call->operands, &values));
    const rf_type *type = type_of(RF_NULL);
    for (size_t i = 0; i < values.count; i++)
        RF_TRY(widen_type(names->binder, call->span, values.items[i]->type, &type));
    for (size_t i = 0; i < values.count; i++)
        RF_TRY(coerce(names, call->span, type, &values.items[i]));
    *out = make_lazy(names, EXPRESSION_COALESCE, type, values);
    return RF_OK;
}

static rf_status bind_if(const scope *names, const ast_expression *call, const expression **out) {
    expression_list operands;
    RF_TRY(bind_each(names, call->operands, &operands));
    if (same_name(call->text, "nvl2"))
        RF_TRY(make_builtin(names, call->span, "isnotnull", EXPRESSIONS(operands.items[0]),
                            &operands.items[0]));
    return make_case(names, call->span, operands, out);
}

static rf_status bind_nullif(const scope *names, const ast_expression *call,
                             const expression **out) {
    const expression *value, *other, *equal;
    RF_TRY(bind_expression(names, call->operands.items[0], &value));
    RF_TRY(bind_expression(names, call->operands.items[1], &other));
    const expression *subject = subject_of(names, value);
    RF_TRY(make_operator(names, call->span, "=", EXPRESSIONS(subject, other), &equal));
    const expression *null = expression_constant(names->binder->arena, value->type, NULL_VALUE);
    RF_TRY(make_case(names, call->span, EXPRESSIONS(equal, null, subject), out));
    *out = make_let(names, value, *out);
    return RF_OK;
}

static rf_status bind_typeof(const scope *names, const ast_expression *call,
                             const expression **out) {
    rf_arena *arena = names->binder->arena;
    const expression *value, *name;
    RF_TRY(bind_expression(names, call->operands.items[0], &value));
    RF_TRY(make_builtin(names, call->span, "lower",
                        EXPRESSIONS(expression_string(arena, type_name(arena, value->type))),
                        &name));
    // The value is never evaluated. It stays so that an aggregate in it still groups the rows.
    RF_TRY(make_cast(names, call->span, name->type, false, &value));
    *out = make_lazy(names, EXPRESSION_COALESCE, name->type, EXPRESSIONS(name, value));
    return RF_OK;
}

static rf_status read_clock(void *context, rf_bytes *fact, rf_error *error) {
    (void)context, (void)error;
    bytes_write_u64(fact, clock_timestamp());
    return RF_OK;
}

rf_status query_start_time(binder *binder, const expression **out) {
    if (!binder->facts->now) {
        rf_bytes fact = {0};
        rf_status status = comm_share(binder->host->ranks, read_clock, NULL, &fact, binder->error);
        rf_cursor shared = cursor_over(bytes_text(&fact));
        binder->facts->now = (int64_t)cursor_u64(&shared);
        bytes_release(&fact);
        RF_TRY(status);
    }
    *out = expression_constant(binder->arena, type_of(RF_TIMESTAMP),
                               (rf_value){.bigint = binder->facts->now});
    return RF_OK;
}

static rf_status bind_now(const scope *names, const ast_expression *call, const expression **out) {
    RF_TRY(query_start_time(names->binder, out));
    return strcasestr(call->text, "date") ? coerce(names, call->span, type_of(RF_DATE), out)
                                          : RF_OK;
}

static rf_status bind_file_name(const scope *names, const ast_expression *call,
                                const expression **out) {
    *out = scope_file_name(names);
    if (*out)
        return RF_OK;
    return refuse(names->binder, call->span, "these rows do not come straight from files",
                  "select input_file_name() in the query that reads the files");
}

static rf_status bind_window_key(const scope *names, const ast_expression *call,
                                 const expression **out) {
    (void)out;
    span_error(call->span, names->binder->error, "%s can only be a key of a plain GROUP BY",
               call->text);
    return error_hint(names->binder->error,
                      "%s_START(...) and %s_END(...) give the window's bounds", call->text,
                      call->text);
}

// No plan ever calls this. It marks the registry's entries as special forms, and as scalar.
static rf_status compute_special_form(rf_call *call, const rf_vector *arguments, size_t count,
                                      rf_vector *result) {
    (void)arguments, (void)count, (void)result;
    return rf_fail(call, "it can only be used in SQL");
}

#define TIMES "FROM VALUES (TIMESTAMP '2020-04-15 08:07:00') AS v(t) "
#define TUMBLE_ARGUMENTS "time TIMESTAMP, size CONSTANT ANY, offset OPTIONAL CONSTANT ANY"
#define HOP_ARGUMENTS                                                                              \
    "time TIMESTAMP, slide CONSTANT ANY, size CONSTANT ANY, offset OPTIONAL CONSTANT ANY"
#define SESSION_ARGUMENTS "time TIMESTAMP, gap CONSTANT ANY"
#define BOUNDS "STRUCT<start: TIMESTAMP, end: TIMESTAMP>"
#define TUMBLING "(t, INTERVAL '10' MINUTE) "
#define HOPPING "(t, INTERVAL '5' MINUTE, INTERVAL '10' MINUTE) "

// name, aliases, least and most arguments, binder, arguments, result, description, example
#define SPECIAL_FORMS(FORM)                                                                        \
    FORM("coalesce", NULL, 1, SIZE_MAX, bind_coalesce, "values T...", "T",                         \
         "The first argument that is not NULL. Later ones are not evaluated.",                     \
         "coalesce(NULL, 2, 3) -> 2")                                                              \
    FORM("nvl", "ifnull", 2, 2, bind_coalesce, "value T, otherwise T", "T",                        \
         "The value, or the second argument where it is NULL.", "nvl(NULL, 2) -> 2")               \
    FORM("nvl2", NULL, 3, 3, bind_if, "value ANY, if_present T, if_null T", "T",                   \
         "The second argument where the value is not NULL, else the third.",                       \
         "nvl2(NULL, 1, 2) -> 2")                                                                  \
    FORM("if", NULL, 3, 3, bind_if, "condition BOOLEAN, if_true T, otherwise T", "T",              \
         "The second argument where the condition is true, else the third. The other is not "      \
         "evaluated.",                                                                             \
         "if(1 < 2, 'a', 'b') -> a")                                                               \
    FORM("nullif", NULL, 2, 2, bind_nullif, "value ANY, other ANY", "ANY",                         \
         "NULL where the two are equal, else the first.", "nullif(2, 3) -> 2")                     \
    FORM("typeof", NULL, 1, 1, bind_typeof, "value ANY", "STRING",                                 \
         "The name of the value's type.", "typeof(1.5e0) -> double")                               \
    FORM("transform", NULL, 2, 2, bind_transform, "items ARRAY, lambda ANY", "ARRAY",              \
         "What x -> ... gives for each element. With (x, i) -> ..., i counts from 0.",             \
         "transform(array(1, 2), x -> x * 10) -> [10,20]")                                         \
    FORM("filter", NULL, 2, 2, bind_transform, "items ARRAY, lambda ANY", "ARRAY",                 \
         "The elements for which x -> ... or (x, i) -> ... is true.",                              \
         "filter(array(1, 2, 3), x -> x > 1) -> [2,3]")                                            \
    FORM("exists", NULL, 2, 2, bind_exists, "items ARRAY, lambda ANY", "BOOLEAN",                  \
         "The OR of x -> ... over the elements.", "exists(array(1, 2), x -> x > 1) -> true")       \
    FORM("forall", NULL, 2, 2, bind_exists, "items ARRAY, lambda ANY", "BOOLEAN",                  \
         "The AND of x -> ... over the elements.", "forall(array(1, 2), x -> x > 1) -> false")     \
    FORM(                                                                                          \
        "aggregate", "reduce", 3, 4, bind_fold,                                                    \
        "items ARRAY, start ANY, step ANY, finish OPTIONAL ANY", "ANY",                            \
        "Takes a state through (state, x) -> ... for each element, and then through state -> ...", \
        "aggregate(array(1, 2, 3), 0, (s, x) -> s + x, s -> s * 10) -> 60")                        \
    FORM("zip_with", NULL, 3, 3, bind_zip_with, "left ARRAY, right ARRAY, lambda ANY", "ARRAY",    \
         "What (x, y) -> ... gives at each place. The shorter array is filled up with NULLs.",     \
         "zip_with(array(1, 2), array(10), (x, y) -> x + y) -> [11,null]")                         \
    FORM("map_filter", NULL, 2, 2, bind_map_entries, "entries MAP, lambda ANY", "MAP",             \
         "The entries for which (key, value) -> ... is true.",                                     \
         "map_filter(map('a', 1, 'b', 2), (k, v) -> v > 1) -> {\"b\":2}")                          \
    FORM("transform_keys", NULL, 2, 2, bind_map_entries, "entries MAP, lambda ANY", "MAP",         \
         "The map with the keys that (key, value) -> ... gives.",                                  \
         "transform_keys(map('a', 1), (k, v) -> upper(k)) -> {\"A\":1}")                           \
    FORM("transform_values", NULL, 2, 2, bind_map_entries, "entries MAP, lambda ANY", "MAP",       \
         "The map with the values that (key, value) -> ... gives.",                                \
         "transform_values(map('a', 1), (k, v) -> v + 1) -> {\"a\":2}")                            \
    FORM("current_date", "curdate", 0, 0, bind_now, "", "DATE",                                    \
         "The date in UTC when the query began.", "current_date > DATE '2020-01-01' -> true")      \
    FORM("current_timestamp", "now,localtimestamp", 0, 0, bind_now, "", "TIMESTAMP",               \
         "The time in UTC when the query began, the same on all ranks.",                           \
         "now() = current_timestamp -> true")                                                      \
    FORM("input_file_name", NULL, 0, 0, bind_file_name, "", "STRING",                              \
         "The path of the row's file, as the query spells it.", NO_EXAMPLE)                        \
    FORM("grouping", NULL, 1, 1, bind_grouping_bits, "key ANY", "BIGINT",                          \
         "1 in a row that totals over the key, under ROLLUP, CUBE or GROUPING SETS; else 0.",      \
         "grouping(k) FROM VALUES (7) AS v(k) GROUP BY ROLLUP(k) HAVING k IS NULL -> 1")           \
    FORM("grouping_id", "grouping__id", 0, 63, bind_grouping_bits, "keys OPTIONAL ANY...",         \
         "BIGINT", "The grouping() of each key as a bit, the first key highest.",                  \
         "grouping_id() FROM VALUES (7, 8) AS v(a, b) GROUP BY CUBE(a, b) ORDER BY 1 DESC "        \
         "LIMIT 1 -> 3")                                                                           \
    FORM("window", NULL, 2, 4, bind_window_struct,                                                 \
         "time TIMESTAMP, size CONSTANT ANY, slide OPTIONAL CONSTANT ANY, offset OPTIONAL "        \
         "CONSTANT ANY",                                                                           \
         BOUNDS,                                                                                   \
         "Spark's spelling of TUMBLE and HOP in GROUP BY. It gives the query a column named "      \
         "window.",                                                                                \
         "window.end " TIMES "GROUP BY window(t, '10 minutes') -> 2020-04-15 08:10:00")            \
    FORM("session_window", NULL, 2, 2, bind_window_struct, SESSION_ARGUMENTS, BOUNDS,              \
         "Spark's spelling of SESSION in GROUP BY. It gives the query a column named "             \
         "session_window.",                                                                        \
         "session_window.end " TIMES                                                               \
         "GROUP BY session_window(t, '10 minutes') -> 2020-04-15 08:17:00")                        \
    WINDOW(FORM, "tumble", 2, 3, TUMBLE_ARGUMENTS, TUMBLING, "one after another",                  \
           "2020-04-15 08:00:00", "2020-04-15 08:10:00", "")                                       \
    WINDOW(FORM, "hop", 3, 4, HOP_ARGUMENTS, HOPPING, "that start every slide, and may overlap",   \
           "2020-04-15 08:00:00", "2020-04-15 08:10:00", "LIMIT 1 ")                               \
    WINDOW(FORM, "session", 2, 2, SESSION_ARGUMENTS, TUMBLING, "that end after a gap in the rows", \
           "2020-04-15 08:07:00", "2020-04-15 08:17:00", "")

#define WINDOW(FORM, name, least, most, arguments, call, kind, start, end, limit)                  \
    FORM(name, NULL, least, most, bind_window_key, arguments, "ANY",                               \
         "In GROUP BY: time windows " kind ". Lengths are intervals.",                             \
         "count(*) " TIMES "GROUP BY " name call limit "-> 1")                                     \
    FORM(name "_start", NULL, least, most, bind_window_bound, arguments, "TIMESTAMP",              \
         "The start of the group's window.",                                                       \
         name "_start" call TIMES "GROUP BY " name call limit "-> " start)                         \
    FORM(name "_end", NULL, least, most, bind_window_bound, arguments, "TIMESTAMP",                \
         "The end of the group's window, which is not part of it.",                                \
         name "_end" call TIMES "GROUP BY " name call limit "-> " end)

#define NO_EXAMPLE ""
#define DESCRIBED(name_, aliases_, least, most, bind_, arguments_, result, text, example_)         \
    {.name = (name_),                                                                              \
     .aliases = (aliases_),                                                                        \
     .arguments = (arguments_),                                                                    \
     .returns = (result),                                                                          \
     .description = (text),                                                                        \
     .example = sizeof(example_) > 1 ? "SELECT " example_ : NULL,                                  \
     .compute = compute_special_form},
#define RULE(name, aliases, least, most, bind, ...) {least, most, bind},

static const rf_function descriptions[] = {SPECIAL_FORMS(DESCRIBED)};

static const struct {
    size_t least_arguments, most_arguments;
    rf_status (*bind)(const scope *, const ast_expression *, const expression **);
} rules[] = {SPECIAL_FORMS(RULE)};

const function_set special_forms = {"Conditions, lambdas, grouping and windows", descriptions,
                                    COUNT_OF(descriptions)};

bool is_special_form(const function_entry *entry) {
    return entry->overloads[0]->compute == compute_special_form;
}

rf_status check_special_arguments(binder *binder, const ast_expression *call,
                                  const function_entry *entry) {
    const rf_function *form = entry->overloads[0];
    size_t count = call->operands.count;
    if (count >= rules[form - descriptions].least_arguments &&
        count <= rules[form - descriptions].most_arguments)
        return RF_OK;
    return refuse_argument_count(binder, call, form);
}

rf_status bind_special_form(const scope *names, const ast_expression *call,
                            const function_entry *entry, const expression **out) {
    RF_TRY(check_special_arguments(names->binder, call, entry));
    return rules[entry->overloads[0] - descriptions].bind(names, call, out);
}
