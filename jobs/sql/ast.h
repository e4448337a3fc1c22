// Statements as they were written, with their parameters filled in. Absent text is NULL.
#pragma once

#include "jobs/sql/script.h"
#include "partition/table.h"
#include "udaf/value/value.h"

enum { MAX_NESTING = 256 };

typedef struct ast_expression ast_expression;
typedef struct ast_query ast_query;

typedef struct {
    const char *database, *name;
} ast_name;

typedef struct {
    const char **items;
    size_t count;
} ast_words;

typedef struct {
    ast_expression **items;
    size_t count;
} ast_list;

// ---- Expressions ----

typedef enum {
    AST_NULL,
    AST_BOOLEAN,  // `text` is true or false
    AST_NUMBER,   // `text` as written, with any suffix
    AST_STRING,   // also a parameter
    AST_TYPED,    // DATE '2015-01-01': `type` and `text`
    AST_INTERVAL, // operands: one AST_STRING, or amounts named by units; `text` follows TO
    AST_COLUMN,
    AST_POSITION, // a column that the binder has already found, as for a `*`
    AST_FIELD,    // operand.text
    AST_STAR,     // `text` is the table, if one is named; operands: the columns after EXCEPT
    AST_CALL,     // of the function `text`
    AST_OPERATOR, // of the built-in `text`, which no user's function shadows
    AST_CASE,     // operands: when, then, ..., else
    AST_CAST,     // `text` is cast or try_cast
    AST_ROW,      // (a, b)
    AST_SUBQUERY, // `text` is scalar, exists or in; for the last, the operand is the value sought
    AST_NAMED,    // operand AS text, or text => operand
    AST_ORDER,    // operand, as an item of ORDER BY
    AST_OVER,     // operands: an AST_CALL and an AST_WINDOW
    // `text` names the window that it builds on. Operands: the keys of PARTITION BY, the AST_ORDERs
    // and, if it has a frame, two AST_EDGEs.
    AST_WINDOW,
    AST_EDGE,      // `edge`; the operand is its offset, unless it is UNBOUNDED or CURRENT ROW
    AST_LAMBDA,    // operands: an AST_COLUMN for each parameter, then the body
    AST_PARAMETER, // a lambda's, whose `value` the binder has found
    AST_SUMMARY,   // an array with a struct of statistics for each column of its AST_STAR
    AST_ROLLUP,
    AST_CUBE,
    AST_GROUPING_SETS,
} ast_kind;

typedef enum { NULLS_UNSAID, NULLS_IGNORED, NULLS_RESPECTED } ast_null_treatment;

struct ast_expression {
    ast_kind kind;
    sql_span span;
    size_t depth;
    const char *text;
    ast_list operands;
    union {
        const rf_type *type;
        const ast_query *query;
        const ast_expression *subject; // CASE subject WHEN ...; may be NULL
        size_t position;
        const struct expression *value;
        ast_words column_names; // AS (a, b), after a table function
        ast_list listed_keys;   // GROUP BY a, b GROUPING SETS (...)
        struct {
            bool descending, nulls_first;
        } order;
        struct {
            bool is_range;
            int direction; // -1 for PRECEDING, 0 for CURRENT ROW, 1 for FOLLOWING
        } edge;
        struct {
            const char *database;
            bool distinct;
            ast_null_treatment nulls;
            const ast_expression *filter;
            ast_list within_group;
        } call;
    };
};

// ---- Queries ----

typedef enum {
    FROM_NAME,
    FROM_FUNCTION, // `call`: read_csv(...), explode(...); a bare 'path' is read_csv too
    FROM_QUERY,
    FROM_JOIN,    // `input` with `right`
    FROM_PIVOT,   // `input` PIVOT (measures FOR keys IN (cases))
    FROM_UNPIVOT, // `input` UNPIVOT ((all of `made` but the last) FOR the last IN (cases))
    FROM_LATERAL, // `input` with `call`
    FROM_WINDOW,  // `call` is TUMBLE, HOP or SESSION of `input`, from the time column on
} ast_from_kind;

typedef enum {
    AST_INNER_JOIN,
    AST_LEFT_JOIN,
    AST_RIGHT_JOIN,
    AST_FULL_JOIN,
    AST_SEMI_JOIN,
    AST_ANTI_JOIN,
} ast_join_kind;

typedef struct {
    const char *name;
    ast_words columns;
} ast_alias;

typedef struct ast_from {
    ast_from_kind kind;
    sql_span span;
    size_t depth;
    ast_alias alias;
    ast_name name;
    const ast_expression *call;
    const ast_query *query;
    const struct ast_from *input, *right;
    ast_join_kind join;
    bool is_natural;
    bool is_lateral; // it sees the columns of the tables to its left
    bool outer;      // LATERAL VIEW OUTER, or UNPIVOT INCLUDE NULLS
    const ast_expression *on;
    ast_list keys; // of USING, or of a window's PARTITION BY
    ast_list measures, cases;
    ast_words made;
} ast_from;

typedef struct {
    bool distinct;
    ast_list items;
    const ast_from *from;
    const ast_expression *where;
    ast_list group_by;
    const ast_expression *having;
    ast_list windows; // each an AST_NAMED
    const ast_expression *qualify;
} ast_select;

// WITH name AS (query). Each sees those before it.
typedef struct ast_definition {
    ast_alias alias;
    const ast_query *query;
    const struct ast_definition *earlier;
} ast_definition;

typedef struct {
    const ast_expression *limit, *offset; // either may be NULL
} ast_range;

typedef enum {
    QUERY_SELECT,
    QUERY_VALUES,
    QUERY_UNION,
    QUERY_INTERSECT,
    QUERY_EXCEPT,
    QUERY_NESTED,
} ast_query_kind;

struct ast_query {
    ast_query_kind kind;
    sql_span span;
    const ast_definition *with; // the last one
    ast_select select;
    ast_list rows;
    const ast_query **branches; // of a set operation; a nested query has one
    size_t branch_count;
    size_t distinct_branches; // so many first branches are joined by an operator without ALL
    ast_list order_by;
    ast_range range;
    // On a statement's outermost query: the names in it that may be columns of files, and its
    // bytes.
    ast_words mentioned;
    size_t statement_size;
};

// ---- Statements ----

typedef struct {
    table_option *items;
    size_t count;
} ast_properties;

typedef struct {
    rf_column *items;
    size_t count;
} ast_columns;

// ROW FORMAT DELIMITED ..., or ROW FORMAT SERDE 'class' WITH SERDEPROPERTIES (...).
typedef struct {
    const char *field_delimiter, *escape, *line_delimiter, *null_text;
    const char *serde;
    ast_properties serde_properties;
} ast_row_format;

typedef struct {
    bool external;
    ast_columns columns, partition_columns; // one of the latter may have only a name
    ast_row_format row_format;
    const char *stored_as; // TEXTFILE, PARQUET, ...
    const char *provider;  // USING csv
    const char *location;
    ast_properties properties; // TBLPROPERTIES
    ast_properties options;    // OPTIONS
} ast_table_definition;

typedef struct {
    bool aggregate;
    bool has_signature; // the name has a list of types, which may be empty
    const rf_type **argument_types;
    size_t argument_count;
    const rf_type *result_type; // may be NULL
    const char *symbol;         // AS 'name' or SYMBOL='name'
} ast_function_definition;

typedef enum {
    // The engine runs these.
    STATEMENT_QUERY,
    STATEMENT_DESCRIBE, // `query`; DESCRIBE t is DESCRIBE SELECT * FROM t
    STATEMENT_EXPLAIN,
    STATEMENT_SET,    // `name`, and `value` unless it only asks
    STATEMENT_UPKEEP, // MSCK REPAIR TABLE and its like, which need no work
    // The catalog runs these.
    STATEMENT_ADD_PLUGIN,        // `path`
    STATEMENT_CREATE_FUNCTION,   // `name`, `function`, and `path` from USING JAR or LOCATION
    STATEMENT_DROP_FUNCTION,     // `name`, `function` for the signature
    STATEMENT_SHOW_FUNCTIONS,    // `name.database` from IN, `pattern`, `value`: USER or SYSTEM
    STATEMENT_DESCRIBE_FUNCTION, // `name`, `extended`
    STATEMENT_CREATE_DATABASE,   // `name.name`
    STATEMENT_DROP_DATABASE,     // `name.name`, `cascade`
    STATEMENT_SHOW_DATABASES,    // `pattern`
    STATEMENT_USE,               // `name.name`
    STATEMENT_CREATE_TABLE,      // `name`, `table`, `other` for LIKE; also a VIEW with USING
    STATEMENT_RENAME_TABLE,      // `name`, `other`
    STATEMENT_CREATE_VIEW,       // `name`, `query`
    STATEMENT_DROP_TABLE,        // `name`
    STATEMENT_DROP_VIEW,         // `name`
    STATEMENT_SHOW_TABLES,       // `name.database` from IN, `pattern`
    STATEMENT_LOAD_DATA,         // `path`, `name`, `overwrite`, `partition`
    STATEMENT_SHOW_PARTITIONS,   // `name`, `partition`
    STATEMENT_CREATE_TABLE_AS,   // `name`, `table`, `query`
    STATEMENT_INSERT,           // `name`, `overwrite`, `partition`, `columns` or `by_name`, `query`
    STATEMENT_INSERT_DIRECTORY, // `path`, `table` for the format, `query`
    STATEMENT_CACHE,            // `name`, `query`; `temporary` if that defines the name
    STATEMENT_UNCACHE,          // `name`, which is absent for all
    STATEMENT_REFRESH,          // `name`
} ast_statement_kind;

// SET TIME ZONE sets this.
#define TIME_ZONE_SETTING "spark.sql.session.timeZone"

typedef struct ast_statement {
    ast_statement_kind kind;
    sql_span span;
    ast_name name, other;
    bool temporary, or_replace, if_exists, if_not_exists, extended, overwrite, cascade, by_name;
    bool truncates;        // TRUNCATE TABLE is an INSERT OVERWRITE whose query is not run
    bool drops_partitions; // so is ALTER TABLE ... DROP PARTITION
    const char *path, *pattern, *value;
    const ast_query *query;
    ast_table_definition table;
    ast_function_definition function;
    ast_properties partition; // PARTITION (ds = '2016-07-01', zone); a value may be absent
    ast_words columns;
    ast_words tables; // the names in its FROM clauses
} ast_statement;

static inline const ast_expression *ast_unnamed(const ast_expression *item) {
    return item->kind == AST_NAMED ? item->operands.items[0] : item;
}

// Whether the expression is this one word, without backticks, as in GROUP BY ALL.
bool ast_is_keyword(const ast_expression *node, const char *word);

// Whether it is :name or ${name}, outside quotes.
bool ast_is_parameter(const ast_expression *node);

// The refusal of what is more than MAX_NESTING deep. Returns RF_FAILED.
rf_status nesting_error(sql_span span, rf_error *error);
