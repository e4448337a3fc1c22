"""Subqueries, WITH queries and views as parts of one plan: what runs, how often, and at what size."""

import re

import pytest

LATE_FRACTION = "k,v\n" + "a,2\n" * 20000 + "b,0.5\n" + "a,2\n" * 20000

# seen(x) gives x, and adds a byte to the file `seen` for each row. scaled(x, factor) wants its factor in `bind`.
PLUGIN = r"""
#include <rankfold.h>
#include <stdio.h>
#include <stdlib.h>
static rf_status see(rf_call *call, rf_row row, rf_value *result) {
    FILE *log = fopen("seen", "a");
    fputc('.', log);
    fclose(log);
    result->bigint = rf_bigint(row, 0);
    return RF_OK;
}
RF_SCALAR(compute_seen, see)
static rf_status bind_factor(rf_call *call, const rf_value *const *constants) {
    return constants[1] && !constants[1]->is_null ? RF_OK : rf_fail(call, "no factor");
}
static rf_status bind_here(rf_call *call, const rf_value *const *constants) {
    const char *rank = getenv(getenv("PMI_RANK") ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK");
    return rank && *rank == '1' ? rf_fail(call, "no table on this host") : RF_OK;
}
static rf_status scale(rf_call *call, rf_row row, rf_value *result) {
    result->real = rf_double(row, 0) * rf_double(row, 1);
    return RF_OK;
}
RF_SCALAR(compute_scaled, scale)
static rf_status count_up(rf_call *call, rf_row row, rf_value *result) {
    static int64_t count;
    result->bigint = ++count;
    return RF_OK;
}
RF_SCALAR(compute_next, count_up)
static const rf_function seen = {.name = "seen", .arguments = "x BIGINT", .returns = "BIGINT", .compute = compute_seen};
static const rf_function scaled = {.name = "scaled", .arguments = "x DOUBLE, factor DOUBLE", .returns = "DOUBLE",
                                   .bind = bind_factor, .compute = compute_scaled};
static const rf_function local = {.name = "local", .arguments = "x BIGINT", .returns = "BIGINT", .bind = bind_here,
                                  .compute = compute_seen};
static const rf_function next = {.name = "next", .arguments = "", .returns = "BIGINT", .flags = RF_NONDETERMINISTIC,
                                 .compute = compute_next};
RF_PLUGIN(&seen, &scaled, &local, &next)
"""


@pytest.fixture
def job(rankfold):
    rankfold.write("p.c", PLUGIN)
    rankfold.write("late.csv", LATE_FRACTION)
    rankfold.write("t.csv", "k,n\na,1\nb,2\na,3\n")
    return rankfold


def rows_seen(job):
    return (job.folder / "seen").stat().st_size


@pytest.mark.parametrize("how", [{}, {"ranks": 2}], ids=["alone", "mpirun"])
def test_a_subquery_has_its_widened_type_wherever_it_is_used(job, how):
    script = """SELECT (SELECT sum(v) FROM 'late.csv') AS t, t + 1 AS u, 0.5 IN (SELECT v FROM 'late.csv') AS found;
        SELECT scaled(n, (SELECT min(v) FROM 'late.csv')) AS s FROM 't.csv' LIMIT (SELECT max(n) - 1 FROM 't.csv');
        VALUES ((SELECT min(v) FROM 'late.csv'))"""
    assert job.sql(script, "--load", "p.c", **how) == "t,u,found\n80000.5,80001.5,true\ns\n0.5\n1.0\ncol1\n0.5\n"


def test_forked_ranks_run_a_subquery_that_binding_needs(job):
    query = "SELECT percentile(n, (SELECT min(v) FROM 'late.csv')) AS p FROM 't.csv'"
    assert job.sql(query, "-n", 3) == "p\n2.0\n"
    assert job.rows(f"DESCRIBE {query}") == [["p", "DOUBLE"]]


def test_a_bind_that_fails_on_one_rank_ends_the_job(job):
    said = job.error("SELECT sum(local(n)), now() FROM 't.csv'", "--load", "p.c", ranks=2, timeout=30)
    assert said.count("no table on this host") == 1


def test_a_widening_reruns_only_what_read_that_table(job):
    query = """WITH w AS (SELECT k, sum(seen(n)) AS s FROM 't.csv' GROUP BY k)
        SELECT sum(v) + (SELECT sum(seen(n)) FROM 't.csv') + (SELECT max(s) FROM w) + (SELECT min(s) FROM w) AS x
        FROM 'late.csv'"""
    assert job.sql(query, "--load", "p.c") == "x\n80012.5\n"
    assert rows_seen(job) == 6


@pytest.mark.parametrize("define", ["WITH w AS ({})", "CREATE TEMPORARY VIEW w AS {};", "CREATE VIEW w AS {};"])
def test_an_aggregate_that_is_used_twice_runs_once(job, define):
    query = define.format("SELECT k, sum(seen(n)) AS s FROM 't.csv' GROUP BY k")
    query += " SELECT a.k, a.s - b.s AS d FROM w a JOIN w b ON a.k <> b.k"
    assert job.sql(query, "--load", "p.c", "-n", 2) == "k,d\na,2\nb,-2\n"
    assert rows_seen(job) == 3


def test_what_every_reader_drops_is_not_computed(rankfold):
    for day in (1, 2, 3):
        rankfold.write(f"d/day={day}/part.csv", f"v\n{day - 3}\n")
    query = """WITH w AS (SELECT day, sum(6 DIV v) AS s FROM 'd' GROUP BY day)
        SELECT a.s - b.s AS d FROM w a, w b WHERE a.day = 1 AND b.day = 2"""
    assert rankfold.sql(query) == "d\n3\n"
    plan = rankfold.sql(f"EXPLAIN {query}")
    assert plan.count("Read #1") == 2 and plan.count("Scan") == 1 and "files where ((day = 1) OR (day = 2))" in plan


def test_a_with_query_gives_each_use_the_same_rows(job):
    query = "WITH w AS (SELECT next() AS id FROM 't.csv') SELECT count(*) AS n FROM w a JOIN w b USING (id)"
    assert job.sql(query, "--load", "p.c") == "n\n3\n"
    assert job.sql("SELECT (SELECT next()) = (SELECT next()) AS same", "--load", "p.c") == "same\nfalse\n"
    piped = "WITH w AS (SELECT * FROM '-') SELECT v / (SELECT sum(v) FROM w) AS share FROM w"
    assert job.sql(piped, "-n", 2, stdin="v\n1\n3\n") == "share\n0.25\n0.75\n"


@pytest.mark.parametrize("ranks", [1, 3])
def test_held_rows_spill_and_keep_their_order(rankfold, ranks):
    count = 300000
    rankfold.write("t.csv", "k\n" + "".join(f"{i * 7919 % count}\n" for i in range(count)))
    query = """WITH w AS (SELECT k, max(repeat('x', 300)) AS pad FROM 't.csv' GROUP BY k)
        SELECT first(k) AS a, last(k) AS b FROM w UNION ALL SELECT count(*), sum(length(pad)) FROM w"""
    assert rankfold.rows(query, "-n", ranks, "--memory", "64M") == [["0", "299999"], ["300000", "90000000"]]


def test_a_repeated_subquery_is_one_key(job):
    query = """SELECT n > (select AVG(n) from 't.csv') AS above, count(*) AS c FROM 't.csv'
        GROUP BY n > (SELECT avg( n ) FROM 't.csv')"""
    assert job.sql(query) == "above,c\nfalse,2\ntrue,1\n"
    shadowed = """WITH w AS (SELECT 1 AS x)
        SELECT (SELECT x FROM w), y FROM (WITH w AS (SELECT 2 AS x) SELECT (SELECT x FROM w) AS y)"""
    assert job.rows(shadowed) == [["1", "2"]]


def test_a_subquery_chooses_files(rankfold):
    rankfold.write("d/day=1/part.csv", "v\n0\n")
    rankfold.write("d/day=2/part.csv", "v\n3\n")
    query = "SELECT 6 DIV v AS q FROM 'd' WHERE day = (SELECT 1 + max(x) FROM VALUES (1) AS t(x))"
    assert rankfold.sql(query) == "q\n2\n"
    assert "files where (day = #1)" in rankfold.sql(f"EXPLAIN {query}")


def test_estimates_follow_the_plan(rankfold):
    rows = ", ".join(f"({i})" for i in range(100))
    plan = rankfold.sql(f"EXPLAIN WITH t AS (VALUES {rows}) SELECT count(*) FROM t a, t b WHERE a.col1 = 7")
    estimates = re.findall(r"(Aggregate|Join|Filter).*~(\d+) rows", plan)
    assert estimates == [("Aggregate", "1"), ("Join", "1000"), ("Filter", "10")]


def test_a_file_s_estimate_is_near_its_rows(rankfold):
    rankfold.write("t.csv", "a,b\n" + "1234567,7654321\n" * 100)
    assert "(~100 rows)" in rankfold.sql("EXPLAIN SELECT * FROM 't.csv'")


def test_a_small_parquet_table_is_sampled_all_over(rankfold):
    rankfold.sql("SELECT id AS day, id DIV 3650 AS decade FROM range(73000)", "-o", "days.parquet")
    for decade in [0, 7, 19]:
        plan = rankfold.sql(f"EXPLAIN SELECT * FROM 'days.parquet' JOIN range(9) ON day = id WHERE decade = {decade}")
        assert 3650 / 1.5 < int(re.search(r"Filter.*~(\d+) rows", plan)[1]) < 3650 * 1.5


def test_rows_that_the_sample_missed_are_not_joined_without_a_key(rankfold):
    rankfold.write("days.csv", "day,year,month\n" + "".join(f"{d},{d // 360},{d // 30 % 12}\n" for d in range(72000)))
    rankfold.write("t.csv", "a,b\n" + "".join(f"{n * 7 % 72000},{n * 11 % 72000}\n" for n in range(90000)))
    query = """SELECT count(*) FROM 't.csv', 'days.csv' x, 'days.csv' y
        WHERE a = x.day AND b = y.day AND x.year = -1 AND x.month = 3 AND y.year = -1 AND y.month = 4"""
    assert "without a key" not in rankfold.sql("EXPLAIN " + query)


def test_a_stored_view_may_not_use_itself(rankfold):
    rankfold.sql("CREATE VIEW a AS SELECT 1 AS x; CREATE VIEW b AS SELECT * FROM a")
    rankfold.sql("CREATE OR REPLACE VIEW a AS SELECT * FROM b")
    assert "no view may use itself" in rankfold.error("SELECT * FROM a")


def test_names_that_differ_in_case_are_two_columns(rankfold):
    table = "FROM VALUES (1, 20), (2, 10) AS v(t, T)"
    assert rankfold.sql(f"SELECT sum(t) AS a, sum(T) AS b {table}") == "a,b\n3,30\n"
    assert rankfold.sql(f"SELECT t {table} ORDER BY T") == "t\n2\n1\n"
    assert "ambiguous" in rankfold.error("SELECT k FROM VALUES (1) AS a(k), VALUES (2) AS b(K)")


def long_scripts(count):
    """Each gives `count`."""
    steps, last = range(1, count + 1), f"SELECT x FROM w{count}"
    start = "SELECT n - 1 AS x FROM 't.csv' WHERE k = 'a' AND n = 1"
    return {
        "with_chain": f"WITH w0 AS ({start}), "
        + ", ".join(f"w{i} AS (SELECT x + 1 AS x FROM w{i - 1} WHERE x >= 0)" for i in steps) + last,
        "view_chain": f"CREATE TEMPORARY VIEW w0 AS {start};"
        + "".join(f"CREATE TEMPORARY VIEW w{i} AS SELECT x + 1 AS x FROM w{i - 1};" for i in steps) + last,
        "subquery_chain": f"WITH w0 AS ({start}), "
        + ", ".join(f"w{i} AS (SELECT (SELECT x FROM w{i - 1}) + 1 AS x)" for i in steps) + last,
        "each_used_twice": f"WITH w0 AS ({start}), "
        + ", ".join(f"w{i} AS (SELECT max(a.x) + 1 AS x FROM w{i - 1} a, w{i - 1} b)" for i in steps) + last,
        "join_chain": f"WITH w0 AS ({start}), "
        + ", ".join(f"w{i} AS (SELECT x + y AS x FROM w{i - 1}, (SELECT 1 AS y))" for i in steps) + last,
        "with_list": "WITH " + ", ".join(f"w{i} AS (SELECT 1 AS x)" for i in steps)
        + " SELECT sum(x) FROM (" + " UNION ALL ".join(f"SELECT x FROM w{i}" for i in steps) + ")",
        "union": "SELECT count(*) FROM (" + " UNION ".join(f"SELECT {i} AS x" for i in steps) + ") WHERE x > 0",
        "or": f"SELECT {count} FROM 't.csv' WHERE " + " OR ".join(f"n = {i + 2}" for i in steps),
        "subqueries": "SELECT size(array(" + ", ".join(f"(SELECT {i})" for i in steps) + "))",
    }


@pytest.mark.parametrize("count", [2000, pytest.param(30000, marks=pytest.mark.full)])
@pytest.mark.parametrize("shape", long_scripts(1))
def test_long_scripts_run(job, shape, count):
    done = job.run("run", "--no-header", job.write("long.sql", long_scripts(count)[shape]), timeout=600)
    assert (done.stdout, done.stderr) == (f"{count}\n", "")


def test_rows_that_double_at_each_step_are_refused(rankfold):
    steps = ", ".join(f"w{i + 1} AS (SELECT x FROM w{i} UNION ALL SELECT x FROM w{i})" for i in range(40))
    assert "too large" in rankfold.error(f"WITH w0 AS (SELECT 1 AS x), {steps} SELECT count(*) FROM w40")
