"""The SQL dialect: answers, refusals, plans and scripts."""

import re

import pytest
from sql_examples import EXAMPLES, TABLES

VIEWS = "".join(f"CREATE TEMPORARY VIEW {name} AS SELECT * FROM '{name}.csv';\n" for name in TABLES)


@pytest.fixture
def tables(rankfold):
    for name, text in TABLES.items():
        rankfold.write(f"{name}.csv", text)
    return rankfold


@pytest.mark.parametrize("ranks", [1, 3])
def test_examples_give_spark_s_answers(tables, ranks):
    script = VIEWS + "".join(f"{query}; SELECT '=' AS `=`;\n" for query, _ in EXAMPLES)
    results = tables.sql(script, ranks=ranks).split("\n=\n=\n")[:-1]
    assert [(query, got.replace("\n", "|")) for (query, _), got in zip(EXAMPLES, results, strict=True)] == EXAMPLES


REFUSALS = [
    ("SELECT k, FROM t", "syntax error at FROM"),
    ("SELECT k FROM t GROUP k", "expected BY"),
    ("SELECT 'open", "never closed"),
    ("SELECT lable FROM n", "did you mean label?"),
    ("SELECT t.nothing FROM t", "the columns are k, g, v, w, d"),
    ("SELECT g FROM t JOIN n ON t.g = n.g", "write t.g or n.g"),
    ("SELECT k, v FROM t GROUP BY k", "v is neither in GROUP BY"),
    ("SELECT k FROM t WHERE sum(v) > 1", "HAVING"),
    ("SELECT sum(max(v)) FROM t", "another aggregate"),
    ("SELECT k FROM t GROUP BY 2", "position 2"),
    ("SELECT DISTINCT k FROM t ORDER BY v", "DISTINCT"),
    ("SELECT k FROM t WHERE v", "WHERE needs a BOOLEAN"),
    ("SELECT k FROM t LIMIT -1", "0 or more"),
    ("SELECT coalesce(d, v) FROM t", "DATE and BIGINT have no common type"),
    ("SELECT nvl(v) FROM t", "nvl cannot take 1 argument"),
    ("SELECT upper(DISTINCT k) FROM t", "not an aggregate"),
    ("SELECT grouping(k) FROM t GROUP BY k", "ROLLUP"),
    ("SELECT k FROM t UNION ALL SELECT g, rank FROM n", "has 2 columns"),
    ("SELECT (SELECT v FROM t)", "more than one row"),
    ("SELECT k FROM t WHERE v IN (SELECT g, rank FROM n WHERE n.g = t.g)", "must have 1 column"),
    ("SELECT sum(DISTINCT v) OVER (PARTITION BY k) FROM t", "only count takes DISTINCT"),
    ("SELECT * FROM t RIGHT JOIN LATERAL (SELECT v) ON true", "LEFT join"),
    ("SELECT label FROM t ANTI JOIN n USING (g)", "unknown column"),
    ("SELECT k FROM t EXCEPT SELECT g, rank FROM n", "has 2 columns"),
    ("INSERT INTO t VALUES (1)", "INSERT OVERWRITE DIRECTORY"),
    ("SELECT first(k), listagg(DISTINCT k ORDER BY v) FROM t", "can only use the call's arguments"),
    ("SELECT TUMBLE_END(d, INTERVAL 2 DAYS) FROM t GROUP BY TUMBLE(d, INTERVAL 1 DAY)", "no window of GROUP BY"),
    ("SELECT count(*) FROM t GROUP BY TUMBLE(d, INTERVAL 1 MONTH)", "date_trunc"),
    ("SELECT * FROM TABLE(SESSION(TABLE t, DESCRIPTOR(d), INTERVAL 1 DAY))", "GROUP BY window_start"),
    ("SELECT * FROM read_csv('t.csv', heder => true)", "header"),
    ("ALTER TABLE t ADD PARTITION (p = 1) LOCATION 'x'", "key=value"),
    ("SET a = 1\nSELECT 2", "syntax error at SELECT"),
    ("SELECT * FROM read_csv('t.csv', header = true)", "header => true"),
    ("SELECT * FROM `t.csv`", "FROM 't.csv'"),
    ("SELECT * FROM orc.`t`", "Parquet"),
    ("SELECT TOP 2 k FROM t", "LIMIT n"),
    ("WITH RECURSIVE r AS (SELECT 1) SELECT * FROM r", "recursive queries"),
    ("SELECT k FROM t TABLESAMPLE (5 PERCENT)", "TABLESAMPLE is not supported"),
    ("SELECT k FROM t WHERE k = \u2018a\u2019", "curly quote"),
    ("SET spark.sql.session.timeZone = Asia/Tokyo", "always UTC"),
    ("SET TIME ZONE 'UTC'; SET TIME ZONE '+09:00'", "always UTC"),
    ("SELECT :missing", "--set missing="),
    ("CREATE OR REPLACE TEMPORARY VIEW t AS SELECT * FROM t; SELECT * FROM t", "no view may use itself"),
    ("SELECT v AS a0, " + ", ".join(f"a{i} + a{i} AS a{i + 1}" for i in range(40)) + " FROM t", "too large"),
    ("SELECT 1 FROM t GROUP BY CUBE(" + ", ".join(f"v + {i}" for i in range(13)) + ")", "at most 12"),
]


@pytest.mark.parametrize("query, text", REFUSALS, ids=[query[:50] for query, _ in REFUSALS])
def test_refusal_says_why_and_where(tables, query, text):
    message = tables.error(VIEWS + query)
    assert text in message and "^" in message


def test_nothing_runs_before_a_syntax_error(rankfold):
    rankfold.write("job.sql", "SELECT 1;\n\nSELEC 2;\n")
    done = rankfold.run("run", "job.sql")
    assert (done.returncode, done.stdout) == (1, "")
    assert "job.sql:3" in done.stderr and "did you mean SELECT" in done.stderr


def test_nothing_runs_before_a_missing_parameter(rankfold):
    done = rankfold.run("sql", "SET a = 1; SELECT :a; SELECT :b")
    assert (done.returncode, done.stdout) == (1, "") and "'b' is not set" in done.stderr


def test_parameters_are_values_of_the_type_that_is_needed(tables):
    script = """SET hivevar:table = t; SET least = 1.5;
        SELECT v + :one AS x, :text AS y FROM '${hivevar:table}.csv' WHERE v > :least AND d >= :day LIMIT :one"""
    rows = tables.rows(script, "--set", "one=1", "--set", "day=2015-01-01", "--set", "text=' OR ${one} --")
    assert rows == [["5", "' OR ${one} --"]]


def test_parameters_that_spell_numbers_compare_as_numbers(rankfold):
    script = """SET low = 2 -- a comment
        ; SET high = 10; SET word = b;
        SELECT :low < :high, :low BETWEEN :low AND :high, :low * :high, -:low, :word > :low, '${low}' < '${high}',
            greatest(:low, :high)"""
    assert rankfold.rows(script) == [["true", "true", "20", "-2", "true", "false", "10"]]


def test_ids_keep_their_digits_beside_text(rankfold):
    rankfold.write("ids.csv", f"id,tag\n{2**53},n{2**53}\n{2**53 + 1},n{2**53 + 1}\n1,n1.00001\n")
    rankfold.write("zips.csv", "zip\n01234\n")
    script = """SELECT count(*) AS n FROM 'ids.csv' a JOIN 'ids.csv' b ON a.id = substr(b.tag, 2);
        SELECT zip FROM 'zips.csv' UNION ALL SELECT 99 ORDER BY 1"""
    assert rankfold.sql(script).split() == ["n", "2", "zip", "99", "01234"]


def test_a_listagg_in_its_own_order_stands_beside_other_orders(tables):
    query = """SELECT listagg(v * 3, '/') WITHIN GROUP (ORDER BY v * 3 DESC), first(v),
        listagg(DISTINCT g) WITHIN GROUP (ORDER BY g), listagg(k) WITHIN GROUP (ORDER BY k) FILTER (WHERE v > 4)
        FROM 't.csv' GROUP BY k"""
    assert tables.rows(query, "-n", "3") == [["12/6/3", "1", "xy", ""], ["27/12", "4", "x", "b"]]


def test_only_the_last_result_goes_to_the_output_file(rankfold):
    assert rankfold.sql("SELECT 1 AS a; SELECT 2 AS b; SET x = 1", "--output", "out.csv") == "a\n1\n"
    assert (rankfold.folder / "out.csv").read_text() == "b\n2\n"


def test_a_directory_takes_its_format_and_a_leading_with(tables):
    tables.sql(f"""{VIEWS} WITH big AS (SELECT k, w FROM t WHERE v = 4)
        INSERT OVERWRITE DIRECTORY 'hive' SELECT * FROM big;
        INSERT OVERWRITE DIRECTORY 'spark' USING csv OPTIONS (header true, sep ';') SELECT k, w FROM t WHERE v = 4""")
    for folder, text in (("hive", "a\1\\N\nb\0011.5\n"), ("spark", "k;w\na;\nb;1.5\n")):
        assert [part.read_text() for part in (tables.folder / folder).glob("part*")] == [text]


def test_the_output_cannot_be_a_subquery_s_input(tables):
    tables.error("SELECT (SELECT 1), (SELECT max(v) FROM 't.csv')", "--output", "t.csv")
    assert (tables.folder / "t.csv").read_text() == TABLES["t"]


def test_the_output_cannot_be_an_earlier_statement_s_input(tables):
    assert "also an input" in tables.error("SELECT count(*) FROM 't.csv'; SELECT 1", "--output", "t.csv")
    assert (tables.folder / "t.csv").read_text() == TABLES["t"]


@pytest.mark.parametrize(
    "query, rows",
    [
        ("SELECT v FROM t LIMIT 3, 5", "v 9 2"),
        ("SELECT v FROM t DISTRIBUTE BY k SORT BY v DESC LIMIT 2", "v 9 4"),
        ("SELECT v FROM t CLUSTER BY v LIMIT 2", "v 1 2"),
        ("SELECT x FROM t, LATERAL explode(array(k, g)) AS e(x) WHERE v = 2", "x a x"),
        ("CACHE TABLE c AS SELECT max(v) AS v FROM t; CACHE TABLE c; SELECT * FROM c; UNCACHE TABLE c", "v 9"),
        ("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS k, v; SELECT 1 AS analyze, 2 cache", "analyze,cache 1,2"),
        (
            """CREATE TEMPORARY TABLE b (k STRING) CLUSTERED BY (k) SORTED BY (k DESC) INTO 4 BUCKETS LOCATION 'n.csv';
            REFRESH b; INVALIDATE METADATA; RELOAD FUNCTIONS; ALTER TABLE b ADD PARTITION (p = 1); SELECT 1 AS x""",
            "x 1",
        ),
        ("SELECT\u00a0v\u2003AS\u3000é€ぁ FROM t LIMIT 1", "é€ぁ 1"),
        ("SELECT mode() WITHIN GROUP (ORDER BY w) a, mode() WITHIN GROUP (ORDER BY w DESC) b FROM t", "a,b 0.5,7.25"),
    ],
)
def test_spellings_from_hive_and_spark_manuals(tables, query, rows):
    assert tables.sql(VIEWS + query).split() == rows.split()


def test_text_that_was_meant_as_a_column_is_an_error(tables):
    assert tables.sql("""SELECT 'k', 'v', "x" FROM 't.csv' LIMIT 1""") == "k,v,x\nk,v,x\n"
    for clause in ('WHERE "k" > \'\'', 'WHERE "K" > \'\'', 'GROUP BY "k"', 'ORDER BY "k"'):
        said = tables.error(f"SELECT count(*) FROM 't.csv' {clause}").lower()
        assert "`k` for the column" in said and "'k' for the text" in said
    assert "`n` for the column" in tables.error("""SELECT count(*) AS n FROM 't.csv' HAVING "n" > ''""" + " ")
    assert "sorts nothing" in tables.error("SELECT k FROM 't.csv' ORDER BY :by", "--set", "by=v")


def test_long_chains_run(tables):
    numbers = range(4, 5004)
    script = tables.write(
        "long.sql",
        f"""SELECT count(*) AS n FROM 't.csv' WHERE ({" OR ".join(f"v = {i}" for i in numbers)})
            AND v IN ({", ".join(map(str, numbers))});
            SELECT sum(x) AS s FROM ({" UNION ALL ".join(f"SELECT {i} AS x" for i in numbers)})""",
    )
    assert tables.run("run", script).stdout == f"n\n3\ns\n{sum(numbers)}\n"


def test_forms_that_use_a_value_twice_nest_to_the_limit(tables):
    forms = [
        "nullif(" * 250 + "v + 0" + ", 4)" * 250,
        "CASE " * 250 + "v + 0" + " WHEN 1 THEN 2 WHEN 2 THEN 1 END" * 250,
        "(" * 250 + "v > 2" + " BETWEEN true AND true)" * 250,
        "CASE v + 1 WHEN nullif(v * 2, 4) THEN nullif(v - 1, 1) WHEN 3 THEN nullif(v + 5, 0) END",
    ]
    rows = tables.rows(f"SELECT {', '.join(f'{form} AS x' for form in forms)} FROM 't.csv'")
    assert ["/".join(row) for row in rows] == ["1/1/false/0", "//true/", "//true/", "9//true/", "2/2/false/7"]


def test_a_join_that_matches_nulls_is_hashed_and_tells_them_from_zeros(rankfold):
    rankfold.write("z.csv", 'id,n,s\n1,0,""\n2,,\n3,7,x\n4,,""\n')
    for condition, pairs in (("a.n <=> b.n", "11 22 24 33 42 44"), ("b.s <=> a.s", "11 14 22 33 41 44")):
        for join in ("LEFT JOIN 'z.csv' b ON", ", 'z.csv' b WHERE"):
            query = f"SELECT a.id || b.id FROM 'z.csv' a {join} {condition}"
            assert rankfold.sql(query).split()[2:] == pairs.split()
            assert re.search(r"oin on \w <=> \w", rankfold.sql(f"EXPLAIN {query}"))


def test_the_plan_reads_and_sorts_only_what_it_needs(rankfold):
    for day in (1, 2):
        rankfold.write(f"d/day={day}/part.csv", "k,v,unused\na,1,x\n")
    query = """EXPLAIN SELECT f, s FROM (SELECT upper(input_file_name()) AS f, day, sum(v) AS s, max(unused) AS m
        FROM 'd' WHERE v > 1 + 1 GROUP BY ALL) WHERE day = 2 ORDER BY s DESC LIMIT 3"""
    plan = "\n".join(line for line, in rankfold.rows(query))
    assert "unused" not in plan and "k STRING" not in plan
    for text in ("Filter (v > 2)", "files where (day = 2)", "once per file upper(", "keep the first 3", "in key order"):
        assert text in plan


def test_a_comparison_with_text_waits_for_the_column_s_real_type(rankfold):
    rankfold.write("t.csv", "code\n" + "7\n" * 400001 + "x7\n" + "7\n" * 100000)
    assert rankfold.rows("SELECT count(*) FROM 't.csv' WHERE code = 'x7' AND code IN ('x7', 'y')") == [["1"]]


def test_a_small_left_table_is_built_only_where_order_cannot_show(tables):
    tables.write("big.csv", "g,v\n" + "".join(f"{'xyz'[i % 3]},{i}\n" for i in range(9000)))
    join = "FROM 'n.csv' n JOIN 'big.csv' b ON n.g = b.g AND v > 100 * rank - 5"
    plans = [tables.sql(f"EXPLAIN SELECT {call} {join}") for call in ("sum(v)", "last(v)")]
    assert ["builds the left" in plan for plan in plans] == [True, False]
    sums = [[label, str(sum(range(first, 9000, 3)))] for label, first in (("cross", 198), ("ex", 96), ("zed", 296))]
    assert tables.rows(f"SELECT label, sum(v) {join} GROUP BY label", ranks=2) == sums


def test_doubt_follows_a_column_through_subqueries(rankfold):
    rankfold.write("t.csv", "v\n9\n10\n#DIV/0!\n200\n")
    for query in ("SELECT x + 1 FROM u", "SELECT * FROM u WHERE x > '5'", "SELECT max_by(1, x) FROM u"):
        assert "t.csv:4" in rankfold.error(f"WITH u AS (SELECT v AS x FROM 't.csv') {query}")
    query = "SELECT v, try_cast(v AS INT) AS n FROM 't.csv' ORDER BY {} DESC LIMIT 1"
    assert "t.csv:4" in rankfold.error(query.format(1))
    assert rankfold.sql(query.format("CAST(v AS STRING)")) == "v,n\n9,9\n"


def test_many_groups_are_seen_in_key_order(rankfold):
    rankfold.write("t.csv", "k\n" + "".join(f"{i * 7919 % 70001}\n" for i in range(70001)))
    script = """SELECT k FROM 't.csv' GROUP BY k LIMIT 2;
        SELECT k FROM 't.csv' GROUP BY k ORDER BY count(*) LIMIT 1 OFFSET 69000;
        SELECT first(k) AS f, last(k) AS l FROM (SELECT DISTINCT k FROM 't.csv')"""
    assert rankfold.sql(script, ranks=2) == "k\n0\n1\nk\n69000\nf,l\n0,70000\n"


def test_a_window_table_gives_the_same_groups_however_it_is_planned(tables):
    hop = "TABLE(HOP(TABLE t, DESCRIPTOR(d), INTERVAL 200 DAYS, INTERVAL 500 DAYS, INTERVAL 3 DAYS))"
    query = "SELECT k, window_end, sum(v) FROM {} WHERE window_start > '2014-01-01' AND v > 1 GROUP BY k, window_end"
    direct, row_by_row = query.format(hop), query.format(f"(SELECT * FROM {hop})")
    assert "HOP windows" in tables.sql(f"{VIEWS} EXPLAIN {direct}")
    assert "Generate time_windows" in tables.sql(f"{VIEWS} EXPLAIN {row_by_row}")
    rows = tables.rows(VIEWS + direct)
    assert len(rows) > 3 and rows == tables.rows(VIEWS + row_by_row)
