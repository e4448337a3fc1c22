// The grammar of one statement. No keyword is reserved: parser.c passes a word as NAME wherever
// the grammar has no use for it as a keyword.

%require "3.7"
%define api.prefix {sql_}
%define api.pure full
%define api.push-pull push
%define api.token.prefix {TOKEN_}
%define api.token.raw
%define api.location.type {sql_span}
%define parse.error custom
%define parse.lac full
%locations
%parse-param {tree_builder *tree}
%expect 0

%code requires {
#include "jobs/sql/syntax/build.h"
}

%code provides {
enum { FIRST_KEYWORD = TOKEN_ADD, LAST_KEYWORD = TOKEN_UNIT };

// Whether a token of this kind may come next.
bool grammar_takes(sql_pstate *state, int kind);
}

%code {
#include "jobs/sql/names.h"
#include "partition/partition_names.h"
#include "udaf/base/memory.h"

#define YYMALLOC memory_allocate
#define YYFREE memory_free
#define YYLLOC_DEFAULT(whole, parts, count)                                                        \
    ((whole) = (sql_span){tree->token->span.script,                                                \
                          (count) ? YYRHSLOC(parts, 1).start : YYRHSLOC(parts, 0).end,             \
                          YYRHSLOC(parts, count).end})

#define NODE(kind, span, text, ...) build_node(tree, kind, span, text, LIST(tree, __VA_ARGS__))
#define OPERATOR(span, name, ...) NODE(AST_OPERATOR, span, name, __VA_ARGS__)
#define FROM(kind, span, ...) build_from(tree, (ast_from){kind, span, __VA_ARGS__})
#define REFUSE(span, message, hint) build_refuse(tree, span, message, hint)
#define STATEMENT (tree->statement)
#define TABLE (tree->statement->table)
#define FUNCTION (tree->statement->function)
#define APPEND(list, ...) ARENA_APPEND(tree->arena, (list).items, (list).count, __VA_ARGS__)

static const char *shift_function(const char *symbol) {
    return symbol[0] == '<' ? "shiftleft" : symbol[2] ? "shiftrightunsigned" : "shiftright";
}

static const char *format_of_hive_class(const char *name) {
    return strstr(name, "ParquetInputFormat") ? "parquet"
           : strstr(name, ".TextInputFormat") ? "textfile"
                                              : name;
}

// Bison calls this only when its stack is full.
static void sql_error(sql_span *span, tree_builder *tree, const char *message) {
    (void)message;
    tree->failed = nesting_error(*span, tree->error);
}
}

%union {
    const char *text;
    bool flag;
    ast_null_treatment nulls;
    ast_join_kind join;
    set_operator set;
    ast_expression *node;
    ast_list list;
    ast_words words;
    ast_name name;
    ast_alias alias;
    ast_range range;
    ast_from *from;
    ast_query *query;
    ast_definition *definition;
    const rf_type *type;
    ast_columns columns;
    rf_column column;
    ast_properties properties;
    table_option property;
}

%token YYEOF 0 "the end"
%token <text> NAME "a name" STRING "a string" NUMBER "a number"
%token <text> COMPARISON "a comparison" DIVISION "/" SHIFT "a shift"
%token OPEN "(" CLOSE ")" OPEN_BRACKET "[" CLOSE_BRACKET "]" COMMA "," DOT "." COLON ":" STAR "*"
%token EQUAL "=" UNEQUAL "<>" LESS "<" GREATER ">" PLUS "+" MINUS_SIGN "-" CONCAT "||"
%token AMPERSAND "&" BAR "|" CARET "^" TILDE "~" CAST_SIGN "::" ARROW "=>" LAMBDA "->"

// The keywords in alphabetical order, from FIRST_KEYWORD to LAST_KEYWORD.
%token ADD AGGREGATE ALL ALTER ANALYZE AND ANTI ANY AS ASC BETWEEN BOTH BY CACHE CASCADE CASE CAST
%token CLEAR CLUSTER CLUSTERED COLLECTION COMMENT CREATE CROSS CUBE CURRENT DATA DATABASE DATABASES
%token DEFINED DELIMITED DESC DESCRIBE DESCRIPTOR DIRECTORY DISTINCT DISTRIBUTE DIV DROP ELSE END
%token ESCAPE ESCAPED EXCEPT EXCLUDE EXISTS EXPLAIN EXTENDED EXTERNAL FALSE FIELDS FILTER FIRST
%token FOLLOWING FOR FORMAT FORMATTED FROM FULL FUNCTION FUNCTIONS GROUP GROUPING HAVING IF IGNORE
%token ILIKE IN INCLUDE INNER INPATH INSERT INTERSECT INTERVAL INTO INVALIDATE IS ITEMS JAR JOIN
%token KEYS LAST LATERAL LAZY LEADING LEFT LIKE LIMIT LINES LOAD LOCAL LOCATION MAP MINUS MSCK
%token NATURAL NOT NULL NULLS OFFSET ON OPTIONS OR ORDER OUTER OVER OVERWRITE PARTITION PARTITIONED
%token PARTITIONS PIVOT PLACING PLUGIN POSITION PRECEDING PURGE QUALIFY QUERY RANGE RECOVER REFRESH
%token REGEXP RELOAD RENAME REPAIR REPLACE RESPECT RESTRICT RETURNS RIGHT RLIKE ROLLUP ROW ROWS
%token SCHEMA SCHEMAS SELECT SEMI SERDE SERDEPROPERTIES SET SETS SHOW SORT SORTED STORED SUMMARIZE
%token SYMBOL SYSTEM TABLE TABLES TABLESAMPLE TBLPROPERTIES TEMP TEMPORARY TERMINATED THEN TO
%token TRAILING TRUE TRUNCATE TRY_CAST UNBOUNDED UNCACHE UNION UNKNOWN UNPIVOT USE USER USING VALUES
%token VIEW WHEN WHERE WINDOW WITH WITHIN
%token <text> UNIT "a unit of time"

%precedence SHORTEST
%precedence "," EXCEPT WITH IGNORE RESPECT
%left OR
%left AND
%precedence NOT
%left "=" "<>" "<" ">" COMPARISON
%left "|"
%left "^"
%left "&"
%left SHIFT
%left "+" "-" "||"
%left "*" DIVISION DIV
%precedence UNARY

%type <text> like trim_side property_text key_value
%type <nulls> null_treatment
%type <flag> quantifier negation distinct descending outer all keeps_nulls
%type <join> join_kind
%type <set> union_operator intersect
%type <node> expression optional_expression predicate value primary call plain_call argument
%type <node> select_item order_item group_item where having otherwise length limit offset
%type <node> lambda interval_amount interval_first pivot_key
%type <list> expressions arguments optional_arguments select_items order_by order_items group_by
%type <list> call_order sort_by group_items branches interval_amounts except window_keys key_columns
%type <list> pivot_keys
%type <words> names column_names unpivot_names
%type <name> qualified_name
%type <flag> frame_unit
%type <text> base_window
%type <node> window window_definition edge qualify
%type <list> windows window_definitions partition_by window_order frame
%type <alias> alias
%type <range> range
%type <from> from relations joined relation partner table values_table window_input
%type <query> query plain_query body plain_body nested_body term simple_term nested_term
%type <query> insert summary intersection plain_intersection nested_intersection subquery
%type <query> bracketed_query bracketed_body bracketed_term bracketed_intersection
%type <definition> definitions definition
%type <type> type long_type
%type <columns> columns column_list
%type <column> column
%type <properties> properties property_list
%type <property> property

%%

statement:
  query                         { build_statement_query(tree, STATEMENT_QUERY, $1); }
| EXPLAIN detail query          { build_statement_query(tree, STATEMENT_EXPLAIN, $3); }
| describe described
| summary                       { build_statement_query(tree, STATEMENT_QUERY, $1); }
| describe FUNCTION detail function_name { STATEMENT->kind = STATEMENT_DESCRIBE_FUNCTION; }
| insert                        { build_statement_query(tree, STATEMENT->kind, $1); }
| WITH definitions insert {
      ast_query *whole = build_nested(tree, $3);
      whole->with = $2;
      build_statement_query(tree, STATEMENT->kind, whole); }
| SET setting                   { STATEMENT->kind = STATEMENT_SET; }
| upkeep                        { STATEMENT->kind = STATEMENT_UPKEEP; }
| cache as query                { STATEMENT->temporary = true;
                                  build_statement_query(tree, STATEMENT_CACHE, $3); }
| cache {
      ast_from *table = FROM(FROM_NAME, @1, .name = STATEMENT->name);
      build_statement_query(tree, STATEMENT_CACHE, build_select_all(tree, table)); }
| truncate {
      ast_from *table = FROM(FROM_NAME, @1, .name = STATEMENT->name);
      STATEMENT->overwrite = STATEMENT->truncates = true;
      build_statement_query(tree, STATEMENT_INSERT, build_select_all(tree, table)); }
| ALTER TABLE object RENAME TO qualified_name { STATEMENT->kind = STATEMENT_RENAME_TABLE;
                                  STATEMENT->other = $6; }
| UNCACHE TABLE if_exists object { STATEMENT->kind = STATEMENT_UNCACHE; }
| CLEAR CACHE                   { STATEMENT->kind = STATEMENT_UNCACHE; }
| REFRESH table_word object     { STATEMENT->kind = STATEMENT_REFRESH; }
| SHOW PARTITIONS object partition { STATEMENT->kind = STATEMENT_SHOW_PARTITIONS; }
| ADD plugin path               { STATEMENT->kind = STATEMENT_ADD_PLUGIN; }
| create aggregate FUNCTION if_not_exists object signature returns function_source {
      STATEMENT->kind = STATEMENT_CREATE_FUNCTION; }
| DROP temporary aggregate FUNCTION if_exists object signature {
      STATEMENT->kind = STATEMENT_DROP_FUNCTION; }
| SHOW function_scope FUNCTIONS in_database pattern { STATEMENT->kind = STATEMENT_SHOW_FUNCTIONS; }
| create database if_not_exists single_name comment { STATEMENT->kind = STATEMENT_CREATE_DATABASE; }
| DROP database if_exists single_name cascade { STATEMENT->kind = STATEMENT_DROP_DATABASE; }
| SHOW databases pattern        { STATEMENT->kind = STATEMENT_SHOW_DATABASES; }
| USE single_name               { STATEMENT->kind = STATEMENT_USE; }
| create_table table_columns table_clauses { STATEMENT->kind = STATEMENT_CREATE_TABLE; }
| create_table table_columns table_clauses AS query {
      build_statement_query(tree, STATEMENT_CREATE_TABLE_AS, $5); }
| create_table LIKE qualified_name location {
      STATEMENT->kind = STATEMENT_CREATE_TABLE; STATEMENT->other = $3; }
| create_view table_columns provider table_clauses { STATEMENT->kind = STATEMENT_CREATE_TABLE; }
| create_view comment AS query  { build_statement_query(tree, STATEMENT_CREATE_VIEW, $4); }
| create_view "(" names ")" comment AS query {
      build_statement_query(tree, STATEMENT_CREATE_VIEW,
                            build_renamed(tree, $7, (ast_alias){STATEMENT->name.name, $3})); }
| DROP temporary TABLE if_exists object purge { STATEMENT->kind = STATEMENT_DROP_TABLE; }
| DROP temporary VIEW if_exists object { STATEMENT->kind = STATEMENT_DROP_VIEW; }
| SHOW TABLES in_database pattern { STATEMENT->kind = STATEMENT_SHOW_TABLES; }
| LOAD DATA local INPATH path overwrite INTO TABLE object partition {
      STATEMENT->kind = STATEMENT_LOAD_DATA; }
;

truncate:
  TRUNCATE table_word object partition
| ALTER TABLE object DROP if_exists PARTITION "(" partition_values ")" purge {
      STATEMENT->drops_partitions = true; }
;

upkeep:
  MSCK REPAIR TABLE object | RELOAD NAME
| INVALIDATE NAME | INVALIDATE NAME object // Impala's INVALIDATE METADATA
| ALTER TABLE object RECOVER PARTITIONS
| ANALYZE TABLE object partition statistics
| ALTER TABLE object ADD if_not_exists PARTITION properties
| ALTER TABLE object ADD if_not_exists PARTITION properties LOCATION {
      REFUSE(@8, "a partition cannot have a location of its own",
             "put its files, or a link to them, in a key=value folder under the table's"); }
;

insert:
  INSERT OVERWRITE local DIRECTORY path table_clauses query {
      $$ = $7; STATEMENT->kind = STATEMENT_INSERT_DIRECTORY; }
| insert_table query            { $$ = $2; }
| insert_table "(" names ")" query { $$ = $5; STATEMENT->columns = $3; }
| insert_table BY NAME query {
      $$ = $4;
      STATEMENT->by_name = true;
      if (!same_name($3, "name"))
          REFUSE(@3, "expected BY NAME", NULL); }
;

insert_table: INSERT insert_kind table_word object partition if_not_exists {
      STATEMENT->kind = STATEMENT_INSERT; };
insert_kind: INTO | OVERWRITE   { STATEMENT->overwrite = true; };
table_word: %empty | TABLE;
cache: CACHE lazy TABLE object cache_options;
lazy: %empty | LAZY;
cache_options: %empty | OPTIONS properties; // Spark's storage level

partition: %empty | PARTITION "(" partition_values ")";
partition_values: partition_value | partition_values "," partition_value;

partition_value:
  property_text                 { APPEND(STATEMENT->partition, (table_option){$1, NULL}); }
| property_text optional_equal key_value { APPEND(STATEMENT->partition, (table_option){$1, $3}); }
;

key_value:
  property_text
| NAME STRING                   { $$ = $2; } // DATE '2016-07-01'
| "-" NUMBER                    { $$ = arena_printf(tree->arena, "-%s", $2); }
| NULL                          { $$ = NULL_PARTITION; }
;

statistics: NAME | statistics NAME | statistics "," NAME;

described:
  query                         { build_statement_query(tree, STATEMENT_DESCRIBE, $1); }
| QUERY query                   { build_statement_query(tree, STATEMENT_DESCRIBE, $2); }
| detail table {
      build_statement_query(tree, STATEMENT_DESCRIBE, build_select_all(tree, $2)); }
| TABLE detail table {
      build_statement_query(tree, STATEMENT_DESCRIBE, build_select_all(tree, $3)); }
;

summary:
  SUMMARIZE query               { $$ = build_summary(tree, $2); }
| SUMMARIZE table               { $$ = build_summary(tree, build_select_all(tree, $2)); }
| SUMMARIZE TABLE table         { $$ = build_summary(tree, build_select_all(tree, $3)); }
;

setting:
  %empty
| STRING                        { STATEMENT->name.name = $1; }
| STRING STRING                 { build_time_zone(tree, @$, $1, $2); }
| STRING "="                    { STATEMENT->name.name = $1; STATEMENT->value = ""; }
| STRING "=" STRING             { STATEMENT->name.name = $1; STATEMENT->value = $3; }
;

describe: DESC | DESCRIBE;
detail: %empty | FORMATTED | EXTENDED { STATEMENT->extended = true; };
plugin: JAR | PLUGIN;
database: DATABASE | SCHEMA;
databases: DATABASES | SCHEMAS;
local: %empty | LOCAL;
purge: %empty | PURGE;
comment: %empty | COMMENT STRING;
create: CREATE or_replace temporary;
or_replace: %empty | OR REPLACE { STATEMENT->or_replace = true; };
temporary: %empty | temporary_word { STATEMENT->temporary = true; };
temporary_word: TEMPORARY | TEMP;
aggregate: %empty | AGGREGATE   { FUNCTION.aggregate = true; };
external: %empty | EXTERNAL     { TABLE.external = true; };
if_not_exists: %empty | IF NOT EXISTS { STATEMENT->if_not_exists = true; };
if_exists: %empty | IF EXISTS   { STATEMENT->if_exists = true; };
overwrite: %empty | OVERWRITE   { STATEMENT->overwrite = true; };
cascade: %empty | RESTRICT | CASCADE { STATEMENT->cascade = true; };
path: STRING                    { STATEMENT->path = $1; };
object: qualified_name          { STATEMENT->name = $1; };
single_name: NAME               { STATEMENT->name.name = $1; };
function_name: object | STRING  { STATEMENT->name.name = $1; };
in_database: %empty | in_word NAME { STATEMENT->name.database = $2; };
in_word: IN | FROM;
pattern: %empty | like_word property_text { STATEMENT->pattern = $2; };
like_word: %empty | LIKE;

function_scope:
  %empty | ALL
| USER                          { STATEMENT->value = "USER"; }
| SYSTEM                        { STATEMENT->value = "SYSTEM"; }
;

signature: %empty | "(" optional_argument_types ")" { FUNCTION.has_signature = true; };
optional_argument_types: %empty | argument_types;
argument_types: argument_type | argument_types "," argument_type;
argument_type: type {
      ARENA_APPEND(tree->arena, FUNCTION.argument_types, FUNCTION.argument_count, $1); };
returns: %empty | RETURNS type  { FUNCTION.result_type = $2; };

function_source:
  AS STRING                     { FUNCTION.symbol = $2; }
| AS STRING USING plugin path   { FUNCTION.symbol = $2; }
| LOCATION path SYMBOL "=" STRING { FUNCTION.symbol = $5; }
;

create_table: create external TABLE if_not_exists object;
create_view: create VIEW if_not_exists object;
table_columns: %empty | columns { TABLE.columns = $1; };
table_clauses: %empty | table_clauses table_clause;
provider: USING NAME            { TABLE.provider = $2; };

location: %empty | LOCATION STRING { TABLE.location = $2; };

table_clause:
  provider | COMMENT STRING
| PARTITIONED BY "(" partition_columns ")"
| CLUSTERED BY "(" names ")" sorted_by INTO NUMBER NAME // buckets, which are read as any files
| ROW FORMAT DELIMITED delimiters
| ROW FORMAT SERDE STRING serde_properties { TABLE.row_format.serde = $4; }
| STORED AS NAME                { TABLE.stored_as = $3; }
| STORED AS NAME STRING NAME STRING { TABLE.stored_as = format_of_hive_class($4); } // INPUTFORMAT
| LOCATION STRING               { TABLE.location = $2; }
| TBLPROPERTIES properties      { TABLE.properties = $2; }
| OPTIONS properties            { TABLE.options = $2; }
;

partition_columns: partition_column | partition_columns "," partition_column;

partition_column:
  column                        { APPEND(TABLE.partition_columns, $1); }
| NAME                          { APPEND(TABLE.partition_columns, (rf_column){$1, NULL}); }
;

sorted_by: %empty | SORTED BY "(" order_items ")";

serde_properties:
  %empty %prec SHORTEST
| WITH SERDEPROPERTIES properties { TABLE.row_format.serde_properties = $3; }
;

delimiters: %empty | delimiters delimiter;

delimiter:
  FIELDS TERMINATED BY STRING   { TABLE.row_format.field_delimiter = $4; }
| ESCAPED BY STRING             { TABLE.row_format.escape = $3; }
| LINES TERMINATED BY STRING    { TABLE.row_format.line_delimiter = $4; }
| NULL DEFINED AS STRING        { TABLE.row_format.null_text = $4; }
| COLLECTION ITEMS TERMINATED BY STRING
| MAP KEYS TERMINATED BY STRING
;

columns: "(" column_list ")"    { $$ = $2; };
column: NAME type not_null comment { $$ = (rf_column){$1, $2}; };
not_null: %empty | NOT NULL;

column_list:
  column                        { $$ = (ast_columns){0}; APPEND($$, $1); }
| column_list "," column        { $$ = $1; APPEND($$, $3); }
;

properties: "(" property_list ")" { $$ = $2; };
property: property_text optional_equal property_text { $$ = (table_option){$1, $3}; };
property_text: NAME | STRING | NUMBER;
optional_equal: %empty | "=";

property_list:
  property                      { $$ = (ast_properties){0}; APPEND($$, $1); }
| property_list "," property    { $$ = $1; APPEND($$, $3); }
;

// The grammar only finds where a type ends; type_parse reads it.
type: type_text                 { $$ = build_type(tree, @1); };
type_text: NAME %prec SHORTEST | NAME "(" type_sizes ")" | NAME "<" type_parts ">";
long_type: type_text type_words { $$ = build_type(tree, @$); };
type_words: %empty | type_words NAME; // as in DOUBLE PRECISION
type_sizes: NUMBER | NUMBER "," NUMBER;
type_parts: type_part | type_parts "," type_part;
type_part: type_text | NAME type_text | NAME ":" type_text;

qualified_name:
  NAME                          { $$ = (ast_name){NULL, $1}; }
| NAME "." NAME                 { $$ = (ast_name){$1, $3}; }
;

names:
  NAME                          { $$ = build_word(tree, (ast_words){0}, $1); }
| names "," NAME                { $$ = build_word(tree, $1, $3); }
;

// ---- Queries ----

query:
  plain_query
| nested_body order_by range    { $$ = $1; $$->order_by = $2; $$->range = $3; }
;

plain_query:
  plain_body order_by range     { $$ = $1; $$->order_by = $2; $$->range = $3; }
| WITH definitions body order_by range {
      $$ = $3; $$->with = $2; $$->order_by = $4; $$->range = $5; }
;

definitions: definition | definitions "," definition { $$ = $3; $$->earlier = $1; };

definition: NAME column_names AS "(" query ")" {
      $$ = ARENA_NEW(tree->arena, ast_definition);
      *$$ = (ast_definition){{$1, $2}, .query = $5}; };

column_names: %empty { $$ = (ast_words){0}; } | "(" names ")" { $$ = $2; };

// A query inside an expression starts with a parenthesis only if a set operator follows that.
subquery: plain_query | bracketed_query;
bracketed_query: bracketed_body order_by range { $$ = $1; $$->order_by = $2; $$->range = $3; };
bracketed_term: "(" plain_query ")" { $$ = build_nested(tree, $2); };

bracketed_body:
  bracketed_intersection
| bracketed_term union_operator intersection { $$ = build_set_operation(tree, $1, $2, $3); }
| bracketed_body union_operator intersection { $$ = build_set_operation(tree, $1, $2, $3); }
;

bracketed_intersection:
  bracketed_term intersect term { $$ = build_set_operation(tree, $1, $2, $3); }
| bracketed_intersection intersect term { $$ = build_set_operation(tree, $1, $2, $3); }
;

body: plain_body | nested_body;
intersection: plain_intersection | nested_intersection;
term: simple_term | nested_term;
nested_term: "(" query ")"      { $$ = build_nested(tree, $2); };

plain_body:
  plain_intersection
| plain_body union_operator intersection { $$ = build_set_operation(tree, $1, $2, $3); }
;

nested_body:
  nested_intersection
| nested_body union_operator intersection { $$ = build_set_operation(tree, $1, $2, $3); }
;

plain_intersection:
  simple_term | plain_intersection intersect term { $$ = build_set_operation(tree, $1, $2, $3); };
nested_intersection:
  nested_term | nested_intersection intersect term { $$ = build_set_operation(tree, $1, $2, $3); };

union_operator:
  UNION all                     { $$ = (set_operator){QUERY_UNION, $2}; }
| except_word all               { $$ = (set_operator){QUERY_EXCEPT, $2}; }
;

intersect: INTERSECT all        { $$ = (set_operator){QUERY_INTERSECT, $2}; };
except_word: EXCEPT | MINUS;
all: %empty { $$ = false; } | quantifier { $$ = !$1; };

simple_term:
  SELECT distinct select_items from where group_by having windows qualify {
      $$ = build_select(tree, @$, (ast_select){$2, $3, $4, $5, $6, $7, $8, $9}); }
| values_table                  { $$ = build_select_all(tree, $1); }
;

distinct: %empty { $$ = false; } | quantifier;

select_items:
  select_item                   { $$ = LIST(tree, $1); }
| select_items "," select_item  { $$ = build_append(tree, $1, $3); }
;

select_item:
  expression
| expression as NAME            { $$ = NODE(AST_NAMED, @$, $3, $1); }
| expression AS STRING          { $$ = NODE(AST_NAMED, @$, $3, $1); }
| expression AS "(" names ")" {
      $$ = NODE(AST_NAMED, @$, $4.items[0], $1); $$->column_names = $4; }
;

as: %empty | AS;
from: %empty { $$ = NULL; } | FROM relations { $$ = $2; };
where: %empty { $$ = NULL; } | WHERE expression { $$ = $2; };
having: %empty { $$ = NULL; } | HAVING expression { $$ = $2; };
qualify: %empty { $$ = NULL; } | QUALIFY expression { $$ = $2; };
limit: %empty { $$ = NULL; } | LIMIT expression { $$ = ast_is_keyword($2, "all") ? NULL : $2; };
offset: %empty { $$ = NULL; } | OFFSET expression { $$ = $2; };

range:
  limit offset                  { $$ = (ast_range){$1, $2}; }
| LIMIT expression "," expression { $$ = (ast_range){.offset = $2, .limit = $4}; }
;

relations: relation | joined;

joined:
  relations "," partner         { $$ = build_join(tree, @3, $1, AST_INNER_JOIN, $3); }
| relations join_kind partner   { $$ = build_join(tree, @3, $1, $2, $3); }
| relations join_kind partner ON expression { $$ = build_join(tree, @5, $1, $2, $3); $$->on = $5; }
| relations join_kind partner USING "(" key_columns ")" {
      $$ = build_join(tree, @6, $1, $2, $3); $$->keys = $6; }
| relations NATURAL join_kind relation {
      $$ = build_join(tree, @4, $1, $3, $4); $$->is_natural = true; }
| relations PIVOT "(" select_items FOR pivot_keys IN "(" select_items ")" ")" alias {
      $$ = FROM(FROM_PIVOT, @2, .input = $1, .measures = $4, .keys = $6, .cases = $9,
                .alias = $12); }
| relations UNPIVOT keeps_nulls "(" unpivot_names FOR NAME IN "(" select_items ")" ")" alias {
      $$ = FROM(FROM_UNPIVOT, @2, .input = $1, .outer = $3, .made = build_word(tree, $5, $7),
                .cases = $10, .alias = $13); }
| relations TABLESAMPLE {
      $$ = $1;
      REFUSE(@2, "TABLESAMPLE is not supported", "choose rows by a key, as in id % 100 < 5"); }
| relations LATERAL VIEW outer plain_call NAME %prec SHORTEST {
      $$ = FROM(FROM_LATERAL, @5, .input = $1, .outer = $4, .call = $5, .alias = {.name = $6}); }
| relations LATERAL VIEW outer plain_call NAME as names %prec SHORTEST {
      $$ = FROM(FROM_LATERAL, @5, .input = $1, .outer = $4, .call = $5, .alias = {$6, $8}); }
| relations LATERAL VIEW outer plain_call AS names %prec SHORTEST {
      $$ = FROM(FROM_LATERAL, @5, .input = $1, .outer = $4, .call = $5, .alias = {NULL, $7}); }
;

outer: %empty { $$ = false; } | OUTER { $$ = true; };
keeps_nulls: %empty { $$ = false; } | EXCLUDE NULLS { $$ = false; } | INCLUDE NULLS { $$ = true; };
unpivot_names: NAME { $$ = build_word(tree, (ast_words){0}, $1); } | "(" names ")" { $$ = $2; };
pivot_keys: pivot_key { $$ = LIST(tree, $1); } | "(" expressions ")" { $$ = $2; };

pivot_key:
  NAME                          { $$ = build_column(tree, @1, NULL, $1); }
| pivot_key "." NAME            { $$ = build_column(tree, @$, $1, $3); }
;

join_kind:
  inner JOIN                    { $$ = AST_INNER_JOIN; }
| LEFT outer JOIN               { $$ = AST_LEFT_JOIN; }
| RIGHT outer JOIN              { $$ = AST_RIGHT_JOIN; }
| FULL outer JOIN               { $$ = AST_FULL_JOIN; }
| left SEMI JOIN                { $$ = AST_SEMI_JOIN; }
| left ANTI JOIN                { $$ = AST_ANTI_JOIN; }
;

inner: %empty | INNER | CROSS;
left: %empty | LEFT;

partner:
  relation
| LATERAL plain_call alias {
      $$ = FROM(FROM_FUNCTION, @2, .call = $2, .alias = $3, .is_lateral = true); }
| LATERAL "(" query ")" alias {
      $$ = FROM(FROM_QUERY, @$, .query = $3, .alias = $5, .is_lateral = true); }
;

key_columns:
  NAME                          { $$ = LIST(tree, build_column(tree, @1, NULL, $1)); }
| key_columns "," NAME          { $$ = build_append(tree, $1, build_column(tree, @3, NULL, $3)); }
;

relation:
  table alias                   { $$ = $1; $$->alias = $2; }
| "(" query ")" alias           { $$ = FROM(FROM_QUERY, @$, .query = $2, .alias = $4); }
| "(" summary ")" alias         { $$ = FROM(FROM_QUERY, @$, .query = $2, .alias = $4); }
| "(" joined ")" alias          { $$ = $2; $$->alias = $4.name ? $4 : $$->alias; }
| values_table
| TABLE "(" NAME "(" TABLE window_input window_keys "," DESCRIPTOR "(" expression ")" ","
  expressions ")" ")" alias {
      ast_expression *call = build_call(tree, @3, $3, build_prepend(tree, $11, $14));
      $$ = FROM(FROM_WINDOW, @3, .input = $6, .keys = $7, .call = call, .alias = $17); }
;

table:
  qualified_name                { $$ = build_table_name(tree, @1, $1); }
| STRING                        { $$ = build_path(tree, @1, $1); }
| plain_call                    { $$ = FROM(FROM_FUNCTION, @1, .call = $1); }
;

window_input: table | "(" query ")" { $$ = FROM(FROM_QUERY, @$, .query = $2); };

window_keys:
  %empty                        { $$ = (ast_list){0}; }
| PARTITION BY NAME             { $$ = LIST(tree, build_column(tree, @3, NULL, $3)); }
| PARTITION BY "(" key_columns ")" { $$ = $4; }
;

values_table: VALUES expressions alias {
      ast_query *rows = build_query(tree, (ast_query){QUERY_VALUES, @$, .rows = $2});
      $$ = FROM(FROM_QUERY, @$, .query = rows, .alias = $3); };

alias:
  %empty %prec SHORTEST         { $$ = (ast_alias){0}; }
| as NAME column_names          { $$ = (ast_alias){$2, $3}; }
;

group_by:
  %empty                        { $$ = (ast_list){0}; }
| GROUP BY group_items          { $$ = $3; }
| GROUP BY group_items WITH ROLLUP { $$ = LIST(tree, build_node(tree, AST_ROLLUP, @$, NULL, $3)); }
| GROUP BY group_items WITH CUBE { $$ = LIST(tree, build_node(tree, AST_CUBE, @$, NULL, $3)); }
| GROUP BY group_items GROUPING SETS "(" group_items ")" {
      $$ = LIST(tree, build_node(tree, AST_GROUPING_SETS, @$, NULL, $7));
      $$.items[0]->listed_keys = $3; }
;

group_items:
  group_item                    { $$ = LIST(tree, $1); }
| group_items "," group_item    { $$ = build_append(tree, $1, $3); }
;

group_item:
  expression
| "(" ")"                       { $$ = build_leaf(tree, AST_ROW, @$, NULL); }
| ROLLUP "(" expressions ")"    { $$ = build_node(tree, AST_ROLLUP, @$, NULL, $3); }
| CUBE "(" expressions ")"      { $$ = build_node(tree, AST_CUBE, @$, NULL, $3); }
| GROUPING SETS "(" group_items ")" { $$ = build_node(tree, AST_GROUPING_SETS, @$, NULL, $4); }
;

// A result is one partition, so there is nothing to distribute.
order_by:
  sort_by
| ORDER BY order_items          { $$ = $3; }
| CLUSTER BY order_items        { $$ = $3; }
| DISTRIBUTE BY expressions sort_by { $$ = $4; }
;

sort_by: %empty { $$ = (ast_list){0}; } | SORT BY order_items { $$ = $3; };

order_items:
  order_item                    { $$ = LIST(tree, $1); }
| order_items "," order_item    { $$ = build_append(tree, $1, $3); }
;

order_item:
  expression descending {
      $$ = NODE(AST_ORDER, @1, NULL, $1); $$->order.descending = $2; $$->order.nulls_first = !$2; }
| order_item NULLS FIRST        { $$ = $1; $$->order.nulls_first = true; }
| order_item NULLS LAST         { $$ = $1; $$->order.nulls_first = false; }
;

descending: %empty { $$ = false; } | ASC { $$ = false; } | DESC { $$ = true; };

// ---- Windows ----

windows: %empty { $$ = (ast_list){0}; } | WINDOW window_definitions { $$ = $2; };
window_definition: NAME AS window { $$ = NODE(AST_NAMED, @1, $1, $3); };

window_definitions:
  window_definition             { $$ = LIST(tree, $1); }
| window_definitions "," window_definition { $$ = build_append(tree, $1, $3); }
;

window:
  NAME                          { $$ = build_leaf(tree, AST_WINDOW, @1, $1); }
| "(" base_window partition_by window_order frame ")" {
      ast_list parts = $3;
      for (size_t i = 0; i < $4.count + $5.count; i++)
          parts = build_append(tree, parts, i < $4.count ? $4.items[i] : $5.items[i - $4.count]);
      $$ = build_node(tree, AST_WINDOW, @$, $2, parts); }
;

base_window: %empty { $$ = NULL; } | NAME;
partition_by: %empty { $$ = (ast_list){0}; } | partition_word BY expressions { $$ = $3; };
partition_word: PARTITION | DISTRIBUTE | CLUSTER;
window_order: sort_by | ORDER BY order_items { $$ = $3; };
frame_unit: ROWS { $$ = false; } | RANGE { $$ = true; };

frame:
  %empty                        { $$ = (ast_list){0}; }
| frame_unit edge {
      $$ = LIST(tree, $2, build_leaf(tree, AST_EDGE, @2, NULL));
      $$.items[0]->edge.is_range = $$.items[1]->edge.is_range = $1; }
| frame_unit BETWEEN edge AND edge {
      $$ = LIST(tree, $3, $5); $3->edge.is_range = $5->edge.is_range = $1; }
;

edge:
  CURRENT ROW                   { $$ = build_leaf(tree, AST_EDGE, @$, NULL); }
| UNBOUNDED PRECEDING { $$ = build_leaf(tree, AST_EDGE, @$, NULL); $$->edge.direction = -1; }
| UNBOUNDED FOLLOWING { $$ = build_leaf(tree, AST_EDGE, @$, NULL); $$->edge.direction = 1; }
| value PRECEDING               { $$ = NODE(AST_EDGE, @$, NULL, $1); $$->edge.direction = -1; }
| value FOLLOWING               { $$ = NODE(AST_EDGE, @$, NULL, $1); $$->edge.direction = 1; }
;

// ---- Expressions ----

expressions:
  expression                    { $$ = LIST(tree, $1); }
| expressions "," expression    { $$ = build_append(tree, $1, $3); }
;

optional_expression: %empty { $$ = NULL; } | expression;

expression:
  predicate
| NOT expression                { $$ = OPERATOR(@$, "not", $2); }
| expression AND expression     { $$ = build_chain(tree, @$, "and", $1, $3); }
| expression OR expression      { $$ = build_chain(tree, @$, "or", $1, $3); }
;

predicate:
  value
| value negation BETWEEN value AND value {
      $$ = build_not_if(tree, $2, OPERATOR(@$, "between", $1, $4, $6)); }
| value negation IN "(" expressions ")" {
      ast_list operands = build_prepend(tree, $1, $5);
      $$ = build_not_if(tree, $2, build_node(tree, AST_OPERATOR, @$, "in", operands)); }
| value negation IN "(" subquery ")" {
      $$ = build_not_if(tree, $2, build_subquery(tree, @$, "in", $5, $1)); }
| value negation like value     { $$ = build_not_if(tree, $2, OPERATOR(@$, $3, $1, $4)); }
| value negation like value ESCAPE value {
      $$ = build_not_if(tree, $2, OPERATOR(@$, $3, $1, $4, $6)); }
| value negation like ANY "(" expressions ")" {
      $$ = build_like_each(tree, @$, $3, $2, "or", $1, $6); }
| value negation like ALL "(" expressions ")" {
      $$ = build_like_each(tree, @$, $3, $2, "and", $1, $6); }
| value IS negation unknown     { $$ = OPERATOR(@$, $3 ? "isnotnull" : "isnull", $1); }
| value IS negation TRUE {
      $$ = build_not_if(tree, $3,
                        OPERATOR(@$, "<=>", $1, build_leaf(tree, AST_BOOLEAN, @4, "true"))); }
| value IS negation FALSE {
      $$ = build_not_if(tree, $3,
                        OPERATOR(@$, "<=>", $1, build_leaf(tree, AST_BOOLEAN, @4, "false"))); }
| value IS negation DISTINCT FROM value {
      $$ = build_not_if(tree, !$3, OPERATOR(@$, "<=>", $1, $6)); }
;

negation: %empty { $$ = false; } | NOT { $$ = true; };
like: LIKE { $$ = "like"; } | ILIKE { $$ = "ilike"; } | regular_like { $$ = "rlike"; };
regular_like: RLIKE | REGEXP;
unknown: NULL | UNKNOWN;

value:
  primary
| "-" value %prec UNARY         { $$ = build_negative(tree, @$, $2); }
| "+" value %prec UNARY         { $$ = $2; }
| "~" value %prec UNARY         { $$ = OPERATOR(@$, "~", $2); }
| value "*" value               { $$ = OPERATOR(@$, "*", $1, $3); }
| value DIVISION value          { $$ = OPERATOR(@$, $2, $1, $3); }
| value DIV value               { $$ = OPERATOR(@$, "div", $1, $3); }
| value "+" value               { $$ = OPERATOR(@$, "+", $1, $3); }
| value "-" value               { $$ = OPERATOR(@$, "-", $1, $3); }
| value "||" value              { $$ = build_chain(tree, @$, "concat", $1, $3); }
| value SHIFT value             { $$ = OPERATOR(@$, shift_function($2), $1, $3); }
| value "&" value               { $$ = OPERATOR(@$, "&", $1, $3); }
| value "^" value               { $$ = OPERATOR(@$, "^", $1, $3); }
| value "|" value               { $$ = OPERATOR(@$, "|", $1, $3); }
| value "=" value               { $$ = OPERATOR(@$, "=", $1, $3); }
| value "<>" value              { $$ = OPERATOR(@$, "!=", $1, $3); }
| value "<" value               { $$ = OPERATOR(@$, "<", $1, $3); }
| value ">" value               { $$ = OPERATOR(@$, ">", $1, $3); }
| value COMPARISON value        { $$ = OPERATOR(@$, $2, $1, $3); }
;

primary:
  NULL                          { $$ = build_leaf(tree, AST_NULL, @1, "NULL"); }
| TRUE                          { $$ = build_leaf(tree, AST_BOOLEAN, @1, "true"); }
| FALSE                         { $$ = build_leaf(tree, AST_BOOLEAN, @1, "false"); }
| NUMBER                        { $$ = build_leaf(tree, AST_NUMBER, @1, $1); }
| STRING                        { $$ = build_leaf(tree, AST_STRING, @1, $1); }
| NAME STRING                   { $$ = build_typed(tree, @$, $1, $2); }
| INTERVAL STRING { $$ = NODE(AST_INTERVAL, @$, NULL, build_leaf(tree, AST_STRING, @2, $2)); }
| INTERVAL interval_amounts     { $$ = build_node(tree, AST_INTERVAL, @$, NULL, $2); }
| INTERVAL interval_first TO UNIT { $$ = NODE(AST_INTERVAL, @$, $4, $2); }
| NAME %prec SHORTEST           { $$ = build_column(tree, @1, NULL, $1); }
| primary "." NAME              { $$ = build_column(tree, @$, $1, $3); }
| "*" except                    { $$ = build_node(tree, AST_STAR, @$, NULL, $2); }
| primary "." "*" except { $$ = build_node(tree, AST_STAR, @$, build_qualifier(tree, $1), $4); }
| primary "[" value "]"         { $$ = OPERATOR(@$, "subscript", $1, $3); }
| primary "::" type             { $$ = build_cast(tree, @$, "cast", $1, $3); }
| CAST "(" expression AS long_type ")" { $$ = build_cast(tree, @$, "cast", $3, $5); }
| TRY_CAST "(" expression AS long_type ")" { $$ = build_cast(tree, @$, "try_cast", $3, $5); }
| CASE optional_expression branches otherwise END { $$ = build_case(tree, @$, $2, $3, $4); }
| "(" expression ")"            { $$ = $2; }
| "(" expression "," expressions ")" {
      $$ = build_node(tree, AST_ROW, @$, NULL, build_prepend(tree, $2, $4)); }
| "(" plain_query ")"           { $$ = build_subquery(tree, @$, "scalar", $2, NULL); }
| "(" bracketed_query ")"       { $$ = build_subquery(tree, @$, "scalar", $2, NULL); }
| EXISTS "(" subquery ")"       { $$ = build_subquery(tree, @$, "exists", $3, NULL); }
| EXISTS "(" expression ")" { // a query in more parentheses
      if ($3->kind != AST_SUBQUERY || strcmp($3->text, "scalar") != 0)
          REFUSE(@3, "EXISTS takes a query, or an array and a lambda", NULL);
      $$ = $3; $$->text = "exists"; }
| NAME "(" expression FROM expression length ")" { $$ = build_from_call(tree, @$, $1, $3, $5, $6); }
| NAME "(" expression PLACING expression FROM expression length ")" {
      $$ = build_call(tree, @$, $1, LIST(tree, $3, $5, $7, $8)); }
| NAME "(" trim_side optional_expression FROM expression ")" { $$ = OPERATOR(@$, $3, $4, $6); }
| POSITION "(" value IN value ")" { $$ = OPERATOR(@$, "position", $3, $5); }
| POSITION "(" value "," expressions ")" {
      $$ = build_call(tree, @$, "position", build_prepend(tree, $3, $5)); }
| call %prec SHORTEST
| call OVER window              { $$ = NODE(AST_OVER, @$, NULL, $1, $3); }
;

except: %empty %prec SHORTEST { $$ = (ast_list){0}; } | EXCEPT "(" expressions ")" { $$ = $3; };
trim_side: BOTH { $$ = "trim"; } | LEADING { $$ = "ltrim"; } | TRAILING { $$ = "rtrim"; };
length: %empty { $$ = NULL; } | FOR expression { $$ = $2; };
otherwise: %empty { $$ = NULL; } | ELSE expression { $$ = $2; };

branches:
  WHEN expression THEN expression { $$ = LIST(tree, $2, $4); }
| branches WHEN expression THEN expression {
      $$ = build_append(tree, build_append(tree, $1, $3), $5); }
;

interval_amounts:
  interval_first                { $$ = LIST(tree, $1); }
| interval_amounts interval_amount { $$ = build_append(tree, $1, $2); }
;

interval_first:
  interval_amount
| "+" interval_amount           { $$ = $2; }
| "-" interval_amount           { $$ = $2; build_flip_sign(tree, $2->operands.items[0]); }
;

interval_amount:
  NUMBER UNIT {
      $$ = NODE(AST_NAMED, @$, $2, build_leaf(tree, AST_NUMBER, @1, $1)); }
| STRING UNIT {
      $$ = NODE(AST_NAMED, @$, $2, build_leaf(tree, AST_NUMBER, @1, $1)); }
;

call:
  plain_call
| primary "." NAME "(" distinct optional_arguments ")" {
      $$ = build_call(tree, @$, $3, $6);
      $$->call.database = build_qualifier(tree, $1);
      $$->call.distinct = $5; }
| NAME "(" quantifier arguments call_order ")" {
      $$ = build_call(tree, @$, $1, $4); $$->call.distinct = $3; $$->call.within_group = $5; }
| NAME "(" arguments null_treatment call_order ")" {
      $$ = build_call(tree, @$, $1, $3); $$->call.nulls = $4; $$->call.within_group = $5; }
| NAME "(" arguments ORDER BY order_items ")" {
      $$ = build_call(tree, @$, $1, $3); $$->call.within_group = $6; }
| EXISTS "(" expression "," lambda ")" { $$ = build_call(tree, @$, "exists", LIST(tree, $3, $5)); }
| call null_treatment           { $$ = $1; $$->call.nulls = $2; }
| call WITHIN GROUP "(" ORDER BY order_items ")" {
      if ($1->call.within_group.count)
          REFUSE(@2, "a call takes one ORDER BY", NULL);
      $$ = $1; $$->call.within_group = $7; }
| call FILTER "(" WHERE expression ")" { $$ = build_filtered(tree, $1, $5); }
;

plain_call: NAME "(" optional_arguments ")" { $$ = build_call(tree, @$, $1, $3); };
call_order: %empty { $$ = (ast_list){0}; } | ORDER BY order_items { $$ = $3; };
quantifier: ALL { $$ = false; } | DISTINCT { $$ = true; };
null_treatment: IGNORE NULLS { $$ = NULLS_IGNORED; } | RESPECT NULLS { $$ = NULLS_RESPECTED; };
optional_arguments: %empty { $$ = (ast_list){0}; } | arguments;

arguments:
  argument                      { $$ = LIST(tree, $1); }
| arguments "," argument        { $$ = build_append(tree, $1, $3); }
;

argument:
  expression
| expression AS NAME            { $$ = NODE(AST_NAMED, @3, $3, $1); }
| NAME "=>" expression          { $$ = NODE(AST_NAMED, @1, $1, $3); }
| lambda
;

lambda: expression "->" expression { $$ = build_lambda(tree, @$, $1, $3); };

%%

const char *sql_keyword(size_t index) {
    return index < TOKEN_UNIT - FIRST_KEYWORD ? yysymbol_name(FIRST_KEYWORD + index) : NULL;
}

// This is the check that yypstate_expected_tokens makes for each of several hundred kinds.
bool grammar_takes(sql_pstate *state, int kind) {
    return yy_lac(state->yyesa, &state->yyes, &state->yyes_capacity, state->yyssp, kind) == 0;
}

// A long list of what could come next helps nobody.
static int yyreport_syntax_error(const yypcontext_t *context, tree_builder *tree) {
    yysymbol_kind_t expected[4];
    const char *names[COUNT_OF(expected)];
    int count = yypcontext_expected_tokens(context, expected, COUNT_OF(expected));
    for (int i = 0; i < count; i++)
        names[i] = yysymbol_name(expected[i]);
    build_syntax_error(tree, names, MAX(count, 0));
    return 0;
}
