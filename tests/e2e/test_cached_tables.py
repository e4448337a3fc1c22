"""CACHE TABLE and UNCACHE TABLE."""

import pytest

RANKS = pytest.mark.parametrize("options, ranks", [([], 1), (["-n", 3], 1), ([], 3)], ids=["alone", "forked", "mpirun"])


@RANKS
def test_a_pipe_is_parsed_once_and_keeps_its_order(rankfold, options, ranks):
    values = [v * 7919 % 100003 for v in range(100000)]
    text = "v,s\n" + "".join(f"{v},word{v}\n" for v in values) + "0.5,last\n"
    script = """CACHE TABLE t AS SELECT v, array(s) AS a FROM '-'; SELECT count(*) AS n FROM t x JOIN t y ON x.v = y.v;
                SELECT first(v) AS f, last(a[0]) AS l FROM t; SELECT v FROM t LIMIT 2 OFFSET 70000;
                SELECT a[0] AS s FROM t"""
    lines = rankfold.sql(script, *options, ranks=ranks, stdin=text).splitlines()
    assert lines[:8] == ["n", "100001", "f,l", "0.0,last", "v", f"{values[70000]}.0", f"{values[70001]}.0", "s"]
    assert lines[8:] == [f"word{v}" for v in values] + ["last"]


@RANKS
def test_many_groups_are_cached_in_key_order(rankfold, options, ranks):
    rankfold.write("in.csv", "k\n" + "".join(f"{v * 7919 % 200003}\n" for v in range(200003)))
    script = "CACHE TABLE t AS SELECT k, count(*) AS n FROM 'in.csv' GROUP BY k; SELECT k FROM t"
    assert rankfold.sql(script, *options, ranks=ranks).split()[1:] == list(map(str, range(200003)))


def test_an_iteration_keeps_only_what_it_needs(rankfold):
    steps = "".join(f"CACHE TABLE s{i + 1} AS SELECT v * 2 AS v FROM s{i}; DROP VIEW s{i};" for i in range(20))
    script = f"CACHE TABLE s0 AS SELECT * FROM '-'; {steps} SELECT v FROM s20"
    assert rankfold.rows(script, stdin="v\n1\n") == [["1048576"]]


def test_a_cache_follows_the_statements_that_change_its_tables(rankfold):
    def rewrite(number):
        return f"INSERT OVERWRITE DIRECTORY 'd' SELECT {number};"

    script = f"""{rewrite(1)} CREATE TABLE t (v INT) LOCATION 'd'; CACHE TABLE t;
        CACHE LAZY TABLE s SELECT sum(v) AS v FROM t;
        {rewrite(2)} SELECT v FROM s; REFRESH TABLE t; SELECT v FROM s; INSERT INTO t VALUES 5; SELECT v FROM s;
        {rewrite(3)} UNCACHE TABLE t; SELECT v FROM t; SELECT v FROM s; CLEAR CACHE; SELECT v FROM s"""
    assert rankfold.sql(script).split()[1::2] == ["2", "2", "7", "3", "3", "3"]


def test_a_cache_is_larger_than_the_memory_limit(rankfold):
    script = """CACHE TABLE t AS SELECT repeat('x', 1000) || n AS s FROM explode(sequence(1, 100000)) AS e(n);
                SELECT count(*), max(length(s)) FROM t"""
    assert rankfold.rows(script, "--memory", "32MB") == [["100000", "1006"]]


@pytest.mark.parametrize(
    "script, cause",
    [
        ("CACHE TABLE t AS SELECT * FROM 'in.csv'; SELECT max(v) FROM t", "1,200"),
        ("CACHE TABLE t AS SELECT * FROM random_stream()", "no end"),
        ("CACHE TABLE t AS SELECT 1; CACHE TABLE t AS SELECT 2", "exists already"),
        ("CACHE TABLE t AS SELECT 1; DROP VIEW t; SELECT * FROM t", "unknown table"),
        (
            "CREATE DATABASE d; CREATE VIEW d.t AS SELECT 1; CACHE TABLE d.t; DROP DATABASE d CASCADE; DESC d.t",
            "unknown database",
        ),
        ("UNCACHE TABLE t", "unknown table"),
    ],
)
def test_refusals(rankfold, script, cause):
    rankfold.write("in.csv", 'k,v\na,"1,200"\nb,900\n')
    assert cause in rankfold.error(script)


def test_no_checkpoint_outlives_the_cached_rows_that_it_was_joined_with(rankfold):
    rankfold.write("in.csv", "k\n1\n1\n")
    query = "CACHE TABLE c AS SELECT 1 AS k, {} AS v; SELECT sum(v) FROM 'in.csv' JOIN c USING (k)"
    assert [rankfold.rows(query.format(v), "--checkpoint", "saved") for v in (3, 4)] == [[["6"]], [["8"]]]
