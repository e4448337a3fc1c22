// The parser alone: tokens, keywords as names, parameters, limits and error messages.
#include "jobs/sql/parser.h"

#include "jobs/sql/interval.h"
#include "jobs/sql/names.h"
#include "udaf/value/calendar.h"

#include <criterion/criterion.h>

static rf_arena arena;
static rf_error error;

static void release(void) { arena_release(&arena); }

TestSuite(parser, .fini = release);

static rf_status fill_with_sql(const void *context, rf_arena *into, const char *text,
                               const char **expanded, rf_error *failure) {
    (void)context, (void)failure;
    *expanded = strstr(text, "${") ? arena_string(into, "x'; DROP TABLE t; --") : text;
    return RF_OK;
}

// NULL for an error.
static const ast_statement *parse(const char *text) {
    sql_script *script = ARENA_NEW(&arena, sql_script);
    *script = (sql_script){text, "job.sql", 1};
    const ast_statement *statement;
    size_t offset = 0;
    parameter_source parameters = {.expand = fill_with_sql};
    return sql_parse_next(&arena, script, &offset, &parameters, &statement, &error) ? NULL
                                                                                    : statement;
}

static const ast_expression *first_item(const char *text) {
    const ast_statement *statement = parse(text);
    cr_assert(statement, "%s: %s", text, error.message);
    return statement->query->select.items.items[0];
}

static const char *repeated(const char *before, const char *part, size_t times, const char *after) {
    rf_bytes text = {0};
    bytes_append_string(&text, before);
    for (size_t i = 0; i < times; i++)
        bytes_append_string(&text, part);
    bytes_append_string(&text, after);
    const char *copy = arena_string(&arena, bytes_string(&text));
    bytes_release(&text);
    return copy;
}

Test(parser, nearly_every_keyword_is_a_column_name) {
    static const char *const reserved[] = {"SELECT", "WHERE", "NOT", "NULL", "TRUE", "FALSE", NULL};
    size_t checked = 0;
    for (const char *word; (word = sql_keyword(checked)); checked++) {
        cr_expect(checked == 0 || strcasecmp(sql_keyword(checked - 1), word) < 0,
                  "%s is out of order", word);
        if (name_is_one_of(word, reserved))
            continue;
        const ast_expression *item = first_item(arena_printf(
            &arena, "SELECT %s, sum(%s), t.%s AS %s FROM t WHERE %s = 1 GROUP BY %s, 1", word, word,
            word, word, word, word));
        cr_expect(item->kind == AST_COLUMN && strcmp(item->text, word) == 0, "%s", word);
    }
    cr_expect_gt(checked, 100);
}

Test(parser, strings_are_decoded) {
    static const char *const cases[][2] = {
        {"'it''s'", "it's"},          {"\"a\\\"b\"", "a\"b"},    {"'a' 'b'", "ab"},
        {"'\\t\\001\\\\'", "\t\1\\"}, {"'\\u00e9'", "é"},        {"'\\uD83D\\uDE00'", "😀"},
        {"'50\\%'", "50\\%"},         {"r'\\d${x}'", "\\d${x}"}, {"'\\${x}'", "${x}"},
        {"'a;--b'", "a;--b"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(first_item(arena_printf(&arena, "SELECT %s", cases[i][0]))->text,
                         cases[i][1]);
}

Test(parser, a_parameter_is_never_sql) {
    static const char *const uses[] = {"SELECT :p", "SELECT ${p}", "SELECT '${p}'"};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        const ast_expression *item = first_item(uses[i]);
        cr_expect_eq(item->kind, AST_STRING);
        cr_expect_str_eq(item->text, "x'; DROP TABLE t; --");
    }
    cr_expect_eq(first_item("SELECT CAST(a AS STRUCT<x:INT,y:ARRAY<INT>>)")->type->child_count, 2);
}

Test(parser, paths_and_settings_need_no_quotes) {
    cr_expect_str_eq(parse("ADD JAR /opt/my-udfs/a.so ;")->path, "/opt/my-udfs/a.so");
    const ast_statement *set =
        parse("/* a /* nested */ note */ set hivevar:day = 2016-07-01 10:00 ;");
    cr_expect_str_eq(set->name.name, "hivevar:day");
    cr_expect_str_eq(set->value, "2016-07-01 10:00");
}

Test(parser, long_chains_are_flat) {
    enum { TERMS = 5000 };
    cr_expect_eq(first_item(repeated("SELECT a", " OR a = 1", TERMS, ""))->operands.count,
                 TERMS + 1);
    cr_expect_eq(first_item(repeated("SELECT a IN (1", ", 1", TERMS, ")"))->operands.count,
                 TERMS + 2);
    cr_expect_eq(parse(repeated("SELECT 1", " UNION ALL SELECT 1", TERMS, ""))->query->branch_count,
                 TERMS + 1);
}

Test(parser, nesting_stops_at_the_limit) {
    cr_expect(parse(repeated("SELECT 1", " + 1", MAX_NESTING, "")));
    const char *too_deep[] = {
        repeated("SELECT 1", " + 1", MAX_NESTING + 1, ""),
        repeated("SELECT ", "(", 100000, ""),
        repeated("SELECT ", "NOT ", 20000, "a"),
        repeated("SELECT ", "CASE WHEN ", 20000, ""),
        repeated("SELECT a", "[0]", 1000, ""),
        repeated("SELECT 1 FROM t", " JOIN t USING (k)", 1000, ""),
    };
    for (size_t i = 0; i < COUNT_OF(too_deep); i++)
        cr_expect(!parse(too_deep[i]) && strstr(error.message, "256"), "%zu: %s", i, error.message);
}

Test(parser, an_error_points_at_its_place) {
    cr_assert_null(parse("SELECT a,\n  '广州' AS b FORM t"));
    cr_expect_str_eq(error.message, "job.sql:2: syntax error at FORM");
    cr_expect_str_eq(error.detail, "  '广州' AS b FORM t\n              ^~~~");
    cr_expect_str_eq(error.hint, "did you mean FROM for FORM?");
}

Test(parser, knows_when_typing_is_done) {
    cr_expect(sql_is_complete("SELECT 1; -- done"));
    cr_expect(sql_is_complete("  "));
    cr_expect_not(sql_is_complete("SELECT ';"));
    cr_expect_not(sql_is_complete("SELECT 1; /* ;"));
    cr_expect_not(sql_is_complete("SELECT 1; SELECT 2"));
}

Test(parser, intervals) {
    static const struct {
        const char *literal;
        rf_kind kind; // RF_NULL where it is refused
        int64_t value;
    } cases[] = {
        {"1 YEAR 2 MONTHS", RF_MONTHS, 14},
        {"'-1-2' YEAR TO MONTH", RF_MONTHS, -14},
        {"-'1' DAY", RF_DURATION, -MICROS_PER_DAY},
        {"'1 week 1.5 seconds'", RF_DURATION, 7 * MICROS_PER_DAY + 1500000},
        {"'1 00:01:02.5' DAY TO SECOND", RF_DURATION, MICROS_PER_DAY + 62500000},
        {"'1:60' HOUR TO MINUTE", RF_NULL, 0},
        {"1 MONTH 1 DAY", RF_NULL, 0},
        {"'0.1' MONTH", RF_NULL, 0},
        {"9999999999999 DAYS", RF_NULL, 0},
        {"'soon'", RF_NULL, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ast_expression *literal =
            first_item(arena_printf(&arena, "SELECT INTERVAL %s", cases[i].literal));
        const rf_type *type = type_of(RF_NULL);
        rf_value value = {0};
        cr_expect_eq(interval_read(literal, &type, &value, &error) == RF_OK,
                     cases[i].kind != RF_NULL);
        cr_expect(type->kind == cases[i].kind && value.bigint == cases[i].value, "%s",
                  cases[i].literal);
    }
}
